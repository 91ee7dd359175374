#include "cli/ssh/keys.h"

#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/fs/lock.h"
#include "base/fs/remove.h"
#include "base/path.h"
#include "base/process.h"
#include "base/programs.h"

#define DRAFT_DIR KEYS_DIR "-draft"

enum {
	KEY_LIMIT = 16384
};

static int make_pair(const char *dir, const char *name, struct error *err)
{
	AUTO(bytes) struct bytes complaint = {0};
	AUTO(mem) char *program = programs_find("ssh-keygen");
	struct process process = PROCESS_INIT;

	if (!program) {
		(void)error_set(err, "ssh-keygen is not installed");
		return error_hint(
			err,
			"install OpenSSH's client: the package openssh-client, or openssh-clients");
	}
	process.argv = (const char *[]){program, "-q",	      "-t", "ed25519", "-N", "",
					"-C",	 "ephemeral", "-f", name,      NULL};
	process.dir = dir;

	int status = process_capture(&process, NULL, NULL, &complaint, err);

	return status > 0 ? error_set(err, "ssh-keygen failed: %s", bytes_text(&complaint))
			  : status;
}

static int make_keys(const struct store *store, struct error *err)
{
	AUTO(mem) char *path = path_join(store->path, DRAFT_DIR);
	AUTO(fd)
	int dir = remove_tree(store->fd, DRAFT_DIR) < 0 ? -1
							: fs_make_dirs(store->fd, DRAFT_DIR, 0700);
	AUTO(bytes) struct bytes known = {0};

	if (dir < 0)
		return error_errno(err, "cannot make %s", path);
	if (make_pair(path, "host", err) < 0 || make_pair(path, "client", err) < 0)
		return -1;
	bytes_add_text(&known, KEYS_HOST_ALIAS " ");
	if (fs_read(dir, "host.pub", KEY_LIMIT, &known) < 0 ||
	    fs_save(dir, path_name(KEYS_KNOWN_HOSTS), known.data, known.size) < 0 ||
	    syncfs(dir) < 0 || renameat(store->fd, DRAFT_DIR, store->fd, KEYS_DIR) < 0)
		return error_errno(err, "cannot write the keys in %s", path);
	return 0;
}

int keys_prepare(const struct store *store, struct error *err)
{
	AUTO(fd)
	int lock = openat(store->fd, KEYS_DIR ".lock", O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC,
			  0600);
	struct entry entry;

	if (lock < 0 || lock_wait(lock, LOCK_EX, "another command to make the keys for ssh") < 0 ||
	    fs_stat(store->fd, KEYS_DIR, &entry) < 0)
		return error_errno(err, "cannot look for the keys in %s", store->path);
	return entry.mode ? 0 : make_keys(store, err);
}

int keys_read(const struct store *store, struct bytes *host_key, struct bytes *authorized,
	      struct error *err)
{
	if (fs_read(store->fd, KEYS_DIR "/host", KEY_LIMIT, host_key) == 0 &&
	    fs_read(store->fd, KEYS_CLIENT ".pub", KEY_LIMIT, authorized) == 0)
		return 0;
	(void)error_errno(err, "cannot read the keys in %s/" KEYS_DIR, store->path);
	return error_hint(err, "remove that directory, and ephemeral ssh-config makes new ones");
}
