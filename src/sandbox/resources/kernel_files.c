#include "sandbox/resources/kernel_files.h"

#include <fcntl.h>
#include <string.h>

#include "base/fd.h"
#include "base/path.h"

static int open_in(const char *dir, const char *name, int flags)
{
	AUTO(mem) char *path = path_join(dir, name);

	return open(path, flags | O_CLOEXEC);
}

struct bytes kernel_file_read(const char *dir, const char *name)
{
	AUTO(fd) int fd = open_in(dir, name, O_RDONLY);
	struct bytes text = {0};

	if (fd >= 0 && fd_read_all(fd, SIZE_MAX, &text) < 0)
		bytes_truncate(&text, 0);
	return text;
}

int kernel_file_write(const char *dir, const char *name, const char *text)
{
	AUTO(fd) int fd = open_in(dir, name, O_WRONLY);

	return fd < 0 ? -1 : fd_write(fd, text, strlen(text));
}

uint64_t kernel_file_number(const struct bytes *text, const char *key)
{
	for (const char *line = bytes_text(text); *line;) {
		const char *value = text_after(line, key);

		if (value)
			return strtoull(value, NULL, 10);
		line = strchrnul(line, '\n');
		line += *line == '\n';
	}
	return 0;
}
