#include "config/admissions.h"

#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/escape.h"
#include "base/failure.h"
#include "base/fs/fs.h"
#include "base/fs/lock.h"
#include "base/hash.h"
#include "base/path.h"

#define HEADING "ephemeral allowed 1"

enum {
	ADMISSIONS_LIMIT = 1 << 20
};

/* Gives false for a file of another version. */
static bool parse(struct bytes *text, struct strings *hosts)
{
	size_t at = 0;

	if (text->size == 0)
		return true;
	if (!text_equal(bytes_next(text, &at, '\n'), HEADING))
		return false;
	for (const char *line; (line = bytes_next(text, &at, '\n'));)
		if (*line && *line != '#')
			strings_add(hosts, line);
	return true;
}

/* No link is followed below the config directory: its target would not be hidden from sessions. */
struct admissions admissions_read(enum admission_scope scope, const char *config_dir,
				  const char *owner)
{
	struct admissions admissions = {.subject = escape_text(owner)};
	AUTO(mem) char *real = fs_real_path(scope == ADMITTED_FOR_SESSION ? owner : config_dir);
	AUTO(bytes) struct bytes text = {0};
	char hash[HASH_TEXT_SIZE];

	hash_text(owner, strlen(owner), hash);
	if (scope == ADMITTED_FOR_SESSION) {
		admissions.dir = text_copy(real);
		admissions.name = text_copy("allowed");
	} else {
		admissions.dir = path_join(real, "allowed");
		admissions.name =
			text_format("%s%s", hash, scope == ADMITTED_BY_TRUST ? ".trusted" : "");
	}

	AUTO(mem) char *path = path_join(admissions.dir, admissions.name);

	if (could_read(fs_read(AT_FDCWD, path, ADMISSIONS_LIMIT, &text), path))
		parse(&text, &admissions.hosts);
	return admissions;
}

static int save(const struct admissions *admissions, int dir)
{
	AUTO(bytes) struct bytes text = {0};

	if (admissions->hosts.count == 0)
		return unlinkat(dir, admissions->name, 0) < 0 && errno != ENOENT ? -1 : fsync(dir);
	bytes_printf(&text, HEADING "\n# %s\n", admissions->subject);
	ARRAY_EACH(host, &admissions->hosts)
		bytes_printf(&text, "%s\n", *host);
	return fs_save(dir, admissions->name, text.data, text.size);
}

int admissions_change(struct admissions *admissions, const struct strings *added,
		      const struct strings *removed, struct error *err)
{
	AUTO(fd) int dir = fs_make_dirs(AT_FDCWD, admissions->dir, 0700);
	AUTO(bytes) struct bytes text = {0};
	AUTO(strings) struct strings before = {0};
	AUTO(strings) struct strings after = {0};

	if (dir < 0 || lock_wait(dir, LOCK_EX, "another change to the allowed hosts") < 0 ||
	    (fs_read(dir, admissions->name, ADMISSIONS_LIMIT, &text) < 0 && errno != ENOENT))
		return error_errno(err, "cannot open the allowed hosts in %s", admissions->dir);
	if (!parse(&text, &before))
		return error_set(err, "%s/%s was written by a newer ephemeral", admissions->dir,
				 admissions->name);
	ARRAY_EACH(host, &before)
		if (!removed || !strings_contain(removed, *host))
			strings_add(&after, *host);
	for (size_t i = 0; added && i < added->count; i++)
		if (!strings_contain(&after, added->items[i]))
			strings_add(&after, added->items[i]);
	strings_cleanup(&admissions->hosts);
	admissions->hosts = after;
	after = (struct strings){0};
	if (save(admissions, dir) < 0)
		return error_errno(err, "cannot store the allowed hosts in %s", admissions->dir);
	return 0;
}

void admissions_cleanup(struct admissions *admissions)
{
	free(admissions->dir);
	free(admissions->name);
	free(admissions->subject);
	strings_cleanup(&admissions->hosts);
}
