#include "session/used_names.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/fs/fs.h"
#include "session/name.h"

#define NAMES_FILE "names"
#define NAMES_HEADER "ephemeral names 1\n"

/* A name that ephemeral picked is known by its form, so a run without --name leaves no trace. */
int used_names_contain(const struct store *store, const char *name, struct error *err)
{
	AUTO(bytes) struct bytes text = {0};
	AUTO(mem) char *line = text_format("\n%s\n", name);

	if (name_looks_picked(name))
		return 1;
	if (fs_read(store->fd, NAMES_FILE, SIZE_MAX, &text) == -1 && errno != ENOENT)
		return error_errno(err, "cannot read %s/" NAMES_FILE, store->path);
	return memmem(bytes_text(&text), text.size, line, strlen(line)) != NULL;
}

/* Each name has a newline on both sides, so that what a power cut left of one spoils no other. */
int used_names_add(const struct store *store, const char *name, struct error *err)
{
	int known = used_names_contain(store, name, err);

	if (known != 0)
		return known < 0 ? -1 : 0;

	AUTO(fd)
	int fd = openat(store->fd, NAMES_FILE,
			O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
	bool is_new = fd >= 0 && lseek(fd, 0, SEEK_END) == 0;
	AUTO(mem) char *line = text_format("%s\n%s\n", is_new ? NAMES_HEADER : "", name);

	if (fd < 0 || fd_append_whole(fd, line, strlen(line)) < 0)
		return error_errno(err, "cannot write %s/" NAMES_FILE, store->path);
	return 0;
}
