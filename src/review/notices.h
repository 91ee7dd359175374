/* What deserves a look but needs no yes, and what a commit will leave out. */
#pragma once

#include "changes/changes.h"

/* Adds whole sentences, most important first. They are not escaped. */
void notices_collect(const struct changes *changes, struct strings *notices);
