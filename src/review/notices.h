/* What deserves a look but needs no yes, and what a commit will leave out. */
#pragma once

#include "changes/selection.h"

/* Adds whole sentences, most important first. They are not escaped. */
void notices_collect(const struct selection *selection, struct strings *notices);
