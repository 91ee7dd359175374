/* Standard output. A failed write to it fails the verb, with the cause of the first failure. */
#pragma once

#include "base/error.h"

/* Before anything is opened or printed. */
void output_begin(void);
MUST_CHECK int output_flush(struct error *err);
