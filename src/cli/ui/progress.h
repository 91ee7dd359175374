/* One line on the terminal that shows how far long work has come. */
#pragma once

#include <stddef.h>

/* It stays silent for the first half second, and where standard error is no terminal. */
void progress_show(const char *phase, size_t done, size_t total);
/* Clears the line. The next progress_show starts anew. */
void progress_end(void);
