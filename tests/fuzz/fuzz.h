/* What the libFuzzer targets share. tests/fuzz/run starts each in a directory of its own. */
#pragma once

#include <assert.h>
#include <string.h>
#include <unistd.h>

#include "base/fs/fs.h"
#include "session/session.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The input up to its first NUL. */
static inline char *fuzz_text(const uint8_t *data, size_t size)
{
	return text_copy_n((const char *)data, size);
}

static inline void fuzz_write(const char *path, const void *data, size_t size)
{
	unlink(path);
	if (fs_create(AT_FDCWD, path, data, size, 0600) < 0)
		abort();
}

/* A session without a record, whose directory is the current one. */
static inline struct session fuzz_session(void)
{
	struct session session = SESSION_INIT;

	session.name = text_copy("fuzz");
	session.path = text_copy(".");
	session.fd = open(".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	return session;
}

static inline bool fuzz_is_printable(const char *text)
{
	while (*text >= ' ' && *text <= '~')
		text++;
	return !*text;
}
