/*
 * The fallback state directory lies in a directory that all users share, where anyone may have
 * taken its name. Only a real directory that is ours and closed to others is used. The search
 * depends on no variable, so every later command finds the same one.
 */
#include "session/fallback_dir.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/escape.h"
#include "base/failure.h"
#include "base/fs/fs.h"
#include "session/filesystem.h"

enum {
	NAMES_TRIED = 32
};

/* The longest-lived first. */
static const char *const parents[] = {"/var/tmp", "/tmp", "/dev/shm"};

/* Without the sticky bit, another user could swap our directory after it was checked. */
static bool is_usable(const char *parent)
{
	struct stat status;

	if (!could_read(stat(parent, &status), parent) || !S_ISDIR(status.st_mode))
		return false;

	bool is_open_to_swaps =
		(status.st_mode & (S_IWGRP | S_IWOTH)) && !(status.st_mode & S_ISVTX);

	return !is_open_to_swaps && access(parent, W_OK | X_OK) == 0 && !filesystem_of(parent).flaw;
}

static void list_names(struct strings *paths)
{
	for (size_t i = 0; i < LENGTH(parents); i++) {
		if (!is_usable(parents[i]))
			continue;

		AUTO(mem) char *parent = fs_real_path(parents[i]);

		strings_take(paths, text_format("%s/ephemeral-%u", parent, geteuid()));
		for (unsigned number = 1; number < NAMES_TRIED; number++)
			strings_take(paths,
				     text_format("%s/ephemeral-%u.%u", parent, geteuid(), number));
	}
}

/*
 * Gives 1 if the directory is ours. If its mode lets others in, that is an error: to pass it over
 * would hide the sessions in it.
 */
static int is_ours(const char *path, struct error *err)
{
	struct stat status;

	if (!could_read(lstat(path, &status), path) || !S_ISDIR(status.st_mode) ||
	    status.st_uid != geteuid())
		return 0;
	if (!(status.st_mode & (S_IRWXG | S_IRWXO)))
		return 1;

	AUTO(mem) char *quoted = escape_shell(path);

	(void)error_set(err, "the state directory %s is open to other users", path);
	return error_hint(err, "if all in it is yours, run: chmod 700 %s", quoted);
}

/* A name that is taken may be ours by now: another run may have started at the same moment. */
static int claim(const char *path, bool create, struct error *err)
{
	struct stat status;

	if (!create)
		return lstat(path, &status) < 0 && errno == ENOENT;
	return mkdir(path, 0700) == 0 ? 1 : is_ours(path, err);
}

int fallback_dir_find(bool create, char **path, bool *exists, struct error *err)
{
	AUTO(strings) struct strings paths = {0};

	list_names(&paths);
	/*
	 * Our directory is first looked for under every name, since a name that another user held
	 * may be free again.
	 */
	for (int claiming = 0; claiming < 2; claiming++) {
		ARRAY_EACH(name, &paths) {
			int found = claiming ? claim(*name, create, err) : is_ours(*name, err);

			if (found > 0) {
				*path = text_copy(*name);
				*exists = !claiming || create;
			}
			if (found != 0)
				return found;
		}
	}
	return 0;
}
