/* The small text files of /proc and of cgroups. */
#pragma once

#include "base/text.h"

/* Empty if it cannot be read: a process has ended, or the kernel lacks the feature. */
struct bytes kernel_file_read(const char *dir, const char *name);
/* Gives -1 and sets errno. */
MUST_CHECK int kernel_file_write(const char *dir, const char *name, const char *text);
/* The number after key, on the line that starts with it; 0 if there is none. */
uint64_t kernel_file_number(const struct bytes *text, const char *key);
