#include "sandbox/root/identity.h"

#include <fcntl.h>
#include <grp.h>
#include <pwd.h>
#include <string.h>
#include <unistd.h>

#include "base/failure.h"
#include "base/fd.h"

enum {
	NOBODY = 65534, /* how the kernel shows every id that is not mapped */
	HOST_FILE_LIMIT = 64 << 20
};

const char *const identity_paths[IDENTITY_COUNT] = {
	[IDENTITY_PASSWD] = "/etc/passwd",
	[IDENTITY_GROUP] = "/etc/group",
	[IDENTITY_NSSWITCH] = "/etc/nsswitch.conf",
	[IDENTITY_HOSTNAME] = "/etc/hostname",
	[IDENTITY_HOSTS] = "/etc/hosts",
	[IDENTITY_RESOLVER] = "/etc/resolv.conf",
};

static const char *field_or(const char *text, const char *fallback)
{
	return text && *text && !strpbrk(text, ":\n") ? text : fallback;
}

/* A service's account has none, and yet its user is at work. Sshd runs all through that shell. */
static const char *shell_of(const struct passwd *user)
{
	const char *shell = field_or(user->pw_shell, "/bin/sh");

	return text_ends_with(shell, "/nologin") || text_ends_with(shell, "/false") ? "/bin/sh"
										    : shell;
}

static void make_passwd(struct bytes *out, const struct sandbox *sandbox)
{
	const char *home = sandbox->layout->home;
	bool root_has_bash = sandbox->system.dir && access("/bin/bash", X_OK) == 0;
	uid_t uid = geteuid();
	const struct passwd *known = getpwuid(uid);
	const struct passwd user = known ? *known : (struct passwd){0};

	bytes_printf(out, "%s:x:%u:%u:%s:%s:%s\n", field_or(user.pw_name, "user"), uid, getegid(),
		     field_or(user.pw_gecos, ""), field_or(home, "/"), shell_of(&user));
	if (uid != 0)
		bytes_printf(out, "root:x:0:0:root:/root:/bin/%s\n", root_has_bash ? "bash" : "sh");
	if (uid != NOBODY)
		bytes_printf(out, "nobody:x:%d:%d:nobody:/nonexistent:/bin/false\n", NOBODY,
			     NOBODY);
}

static void make_group(struct bytes *out)
{
	gid_t gid = getegid();
	const struct group *group = getgrgid(gid);

	bytes_printf(out, "%s:x:%u:\n", field_or(group ? group->gr_name : NULL, "user"), gid);
	if (gid != 0)
		bytes_add_text(out, "root:x:0:\n");
	if (gid != NOBODY)
		bytes_printf(out, "nogroup:x:%d:\n", NOBODY);
}

/* Follows links: resolv.conf often leads into /run. A host without the file is no failure. */
static void add_host_file(struct bytes *out, const char *path)
{
	AUTO(fd) int fd = open(path, O_RDONLY | O_CLOEXEC);

	could_read(fd < 0 ? -1 : fd_read_all(fd, HOST_FILE_LIMIT, out), path);
}

void identity_make(struct identity *identity, const struct sandbox *sandbox)
{
	struct bytes *files = identity->files;

	make_passwd(&files[IDENTITY_PASSWD], sandbox);
	make_group(&files[IDENTITY_GROUP]);
	/* The host's other name services sit behind sockets that are not shown. */
	bytes_add_text(&files[IDENTITY_NSSWITCH],
		       "passwd: files\ngroup: files\nhosts: files dns\nnetworks: files\n"
		       "protocols: files\nservices: files\n");
	bytes_printf(&files[IDENTITY_HOSTNAME], "%s\n", sandbox->hostname);
	bytes_printf(&files[IDENTITY_HOSTS], "127.0.0.1 localhost\n127.0.1.1 %s\n",
		     sandbox->hostname);
	if (!sandbox->host_network) {
		bytes_add_text(&files[IDENTITY_HOSTS], "::1 localhost\n");
		return;
	}
	add_host_file(&files[IDENTITY_HOSTS], "/etc/hosts");
	add_host_file(&files[IDENTITY_RESOLVER], "/etc/resolv.conf");
}

const struct bytes *identity_file(const struct identity *identity, const char *path)
{
	size_t i = 0;

	while (i < IDENTITY_COUNT - 1 && !text_equal(identity_paths[i], path))
		i++;
	return &identity->files[i];
}

void identity_cleanup(struct identity *identity)
{
	for (size_t i = 0; i < IDENTITY_COUNT; i++)
		bytes_cleanup(&identity->files[i]);
}
