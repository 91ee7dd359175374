/* What a named file is, as far as its name and its first bytes tell. */
#pragma once

#include "config/secrets/secrets.h"
#include "policy/references/names.h"

enum file_kind {
	KIND_DATA, /* it may be anything, a key too, so it is never shown unasked */
	KIND_BINARY,
	KIND_SHELL,
	KIND_JAVASCRIPT,
	KIND_PYTHON,
	KIND_OTHER_CODE,
	KIND_SETTINGS,
	KIND_INSTRUCTIONS,
};

/* text is the file's, or its start. */
enum file_kind kind_of_named(const char *path, mode_t mode, const char *text, enum use use);
/* For a file that a "follow" setting names. */
enum file_kind kind_of_followed(const char *path, const char *text);
/* How its copy is to be searched for secrets. */
enum secret_syntax kind_syntax(enum file_kind kind, const char *path, enum use use);
void kind_find_names(enum file_kind kind, const char *text, const struct naming *naming,
		     struct names *names);
