/* Whether another process has a file open. A fault is noted; see base/failure.h. */
#pragma once

#include <stdbool.h>

enum opening {
	OPEN_AT_ALL,
	OPEN_FOR_WRITING
};

/* What is no regular file is not. */
bool open_files_include(int dir, const char *path, enum opening opening);
/* Whether surely nobody has fd's file open for writing. It notes nothing, so any thread may ask. */
bool open_files_rule_out_writer(int fd);
