/* The options of a verb, as its help lists them. */
#pragma once

#include "config/settings.h"

/* Writes to standard output, in lines that fit 80 columns. */
void option_help_print(enum verb_mask verb);
