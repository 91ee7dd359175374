#include "run/system/public_files.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <nettle/md5.h>
#include <nettle/version.h>
#include <stdio.h>
#include <string.h>

#include "base/fd.h"
#include "base/fs/tree_walk.h"
#include "base/path.h"
#include "config/secrets/secrets.h"
#include "session/system/packages.h"
#include "session/system/system.h"

#define APT_SETTINGS "/etc/apt"

enum {
	FILE_LIMIT = 16 << 20,
	SUM_LENGTH = 2 * MD5_DIGEST_SIZE
};

/* Package scripts write these, and others rely on them. */
static const char *const generated[] = {
	"/etc/ca-certificates.conf",
	"/etc/default/locale",
	"/etc/dpkg",
	"/etc/locale.gen",
	"/etc/login.defs",
	"/etc/mtab",
	"/etc/pam.d/common-account",
	"/etc/pam.d/common-auth",
	"/etc/pam.d/common-password",
	"/etc/pam.d/common-session",
	"/etc/pam.d/common-session-noninteractive",
	"/etc/papersize",
	"/etc/sgml",
	"/etc/xml",
	"/var/lib/pam",
	"/var/lib/sgml-base",
	"/var/lib/shells.state",
	"/var/lib/xml-core",
	"/var/lock",
	"/var/run",
};

static bool is_for_everyone(int dir, const char *name)
{
	struct stat status;

	return fstatat(dir, name, &status, AT_SYMLINK_NOFOLLOW) == 0 && status.st_mode & S_IROTH;
}

/* Even for root, who could read more, it takes only what every user can. */
static int add_tree(struct seed *seed, const char *path,
		    int (*add_file)(struct seed *seed, const char *path))
{
	AUTO(tree_walk) struct tree_walk walk = tree_walk_at(AT_FDCWD, path, path);

	seed_depend_on(seed, path);
	while (tree_walk_next(&walk)) {
		if (!is_for_everyone(walk.dir, walk.name))
			continue;
		if (walk.type != DT_DIR) {
			if (add_file(seed, walk.path) < 0)
				return -1;
			continue;
		}
		if (seed_make_dir(seed, walk.path) < 0)
			return -1;
		seed_depend_on(seed, walk.path);
		tree_walk_enter(&walk);
	}
	return tree_walk_check(&walk) < 0 && fs_is_fault(errno) ? -1 : 0;
}

static bool is_keyring(const char *path)
{
	return fnmatch("*.@(gpg|asc|pgp|kbx)?(~)", path, FNM_EXTMATCH) == 0 ||
	       path_below(path, APT_SETTINGS "/keyrings");
}

/* Gives whether it had any. */
static bool add_without_secrets(struct bytes *clean, const char *start, const char *end)
{
	AUTO(bytes) struct bytes text = {0};
	AUTO(secrets) struct secrets found = {0};

	bytes_add(&text, start, (size_t)(end - start));
	secrets_find(&text, (struct secret_search){.syntax = SYNTAX_KEYS}, &found);
	secrets_leave_out(&text, 0, text.size, found.items, found.count, clean);
	return found.count > 0;
}

/* A source may hold its repository's public key, as a PPA's does, and that looks like a secret. */
static bool clean_apt_text(struct bytes *clean, const char *text)
{
	bool had_secret = false;

	for (;;) {
		const char *key = strstr(text, "-----BEGIN PGP PUBLIC KEY BLOCK-----");
		const char *end = key ? strstr(key, "-----END PGP PUBLIC KEY BLOCK-----") : NULL;

		had_secret |= add_without_secrets(clean, text, end ? key : strchr(text, '\0'));
		if (!end)
			return had_secret;
		bytes_add(clean, key, (size_t)(end - key));
		text = end;
	}
}

static int add_apt_file(struct seed *seed, const char *path)
{
	AUTO(bytes) struct bytes text = {0};
	AUTO(bytes) struct bytes clean = {0};

	if (text_after(path, APT_SETTINGS "/auth.conf"))
		return 0;
	if (is_keyring(path) || fs_read_link(AT_FDCWD, path, &text) == 0)
		return seed_copy(seed, path);
	seed_depend_on(seed, path);
	if (fs_read(AT_FDCWD, path, FILE_LIMIT, &text) < 0)
		return fs_is_fault(errno) ? -1 : 0;
	if (clean_apt_text(&clean, bytes_text(&text)) && seed_make_opaque_dir(seed, APT_LISTS) < 0)
		return -1;
	return seed_write(seed, path, &clean, 0644);
}

static bool has_apt_logins(void)
{
	AUTO(fd) int dir = fs_open_dir(AT_FDCWD, APT_SETTINGS "/auth.conf.d");
	AUTO(strings) struct strings names = {0};
	struct stat status;

	return lstat(APT_SETTINGS "/auth.conf", &status) == 0 || fs_list(dir, &names) < 0 ||
	       names.count > 0;
}

/* The indexes of a private repository are private too, so with any login there are none. */
static int add_apt(struct seed *seed)
{
	if (add_tree(seed, APT_SETTINGS, add_apt_file) < 0)
		return -1;
	return has_apt_logins() ? seed_make_opaque_dir(seed, APT_LISTS) : 0;
}

static int add_packaged_dirs_and_links(struct seed *seed, const char *prefix)
{
	AUTO(fd) int info = fs_open_dir(AT_FDCWD, DPKG_DIR "/info");
	AUTO(strings) struct strings paths = {0};

	if (packages_list_files(info, prefix, &paths) < 0)
		return -1;
	ARRAY_EACH(path, &paths) {
		struct entry entry;

		if (fs_stat(AT_FDCWD, *path, &entry) < 0 && fs_is_fault(errno))
			return -1;
		if (S_ISDIR(entry.mode) && seed_make_dir(seed, *path) < 0)
			return -1;
		if (S_ISLNK(entry.mode) && seed_copy(seed, *path) < 0)
			return -1;
	}
	return 0;
}

static bool has_sum(const struct bytes *content, const char *sum)
{
	struct md5_ctx state;
	uint8_t digest[MD5_DIGEST_SIZE];
	char text[SUM_LENGTH + 1];

	md5_init(&state);
	md5_update(&state, content->size, (const uint8_t *)bytes_text(content));
#if NETTLE_VERSION_MAJOR >= 4
	md5_digest(&state, digest);
#else
	md5_digest(&state, sizeof(digest), digest);
#endif
	for (size_t i = 0; i < sizeof(digest); i++)
		snprintf(text + 2 * i, 3, "%02x", digest[i]);
	return text_after(sum, text) != NULL;
}

/* line is " PATH SUM", as dpkg notes each configuration file that a package has shipped. */
static int add_if_unedited(struct seed *seed, char *line)
{
	AUTO(bytes) struct bytes content = {0};
	char *path = line + 1, *sum = strchr(path, ' ');
	struct entry entry;

	if (!sum || !text_after(path, "/etc/"))
		return 0;
	*sum++ = '\0';
	if (fs_stat(AT_FDCWD, path, &entry) < 0 ||
	    fs_read(AT_FDCWD, path, FILE_LIMIT, &content) < 0)
		return fs_is_fault(errno) ? -1 : 0;
	if (!has_sum(&content, sum))
		return 0;
	return seed_write(seed, path, &content, (entry.mode & ACCESSPERMS) | S_IWUSR);
}

static int add_unedited(struct seed *seed)
{
	AUTO(bytes) struct bytes status = {0};
	size_t offset = 0;

	if (fs_read(AT_FDCWD, DPKG_STATUS, PACKAGES_FILE_LIMIT, &status) < 0)
		return fs_is_fault(errno) ? -1 : 0;
	for (char *line; (line = bytes_next(&status, &offset, '\n'));)
		if (*line == ' ' && add_if_unedited(seed, line) < 0)
			return -1;
	return 0;
}

int public_files_add(struct seed *seed, const struct strings *shown)
{
	if (add_packaged_dirs_and_links(seed, "/etc/") < 0 ||
	    add_packaged_dirs_and_links(seed, "/var/") < 0 || add_unedited(seed) < 0)
		return -1;
	for (size_t i = 0; i < LENGTH(generated); i++)
		if (add_tree(seed, generated[i], seed_copy) < 0)
			return -1;
	ARRAY_EACH(path, shown)
		if (!text_equal(*path, DPKG_DIR) && add_tree(seed, *path, seed_copy) < 0)
			return -1;
	return add_apt(seed);
}
