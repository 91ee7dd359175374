/* What status prints for several sessions. */
#pragma once

#include "review/lineup/lineup.h"
#include "review/summary/summary.h"

void lineup_print(const struct lineup *lineup, const struct summary_style *style, FILE *out);
