/* Reads dpkg's status file and others of its syntax. The text may be an agent's. */
#pragma once

#include "base/text.h"

enum {
	PACKAGES_FILE_LIMIT = 64 << 20
};

struct package {
	char *name, *arch;	/* never NULL */
	char *version, *status; /* may be */
	bool is_automatic;
	const char *stanza; /* in the text; it ends before the empty line */
	size_t size;
};

struct packages {
	struct package *items; /* by name and architecture */
	size_t count, capacity;
	struct bytes text;
};

/* Gives -1 and sets errno, and packages then stays empty. */
MUST_CHECK int packages_read(struct packages *packages, int dir, const char *path);
/* Fills the items from the text. */
void packages_parse(struct packages *packages);
const struct package *packages_find(const struct packages *packages, const char *name,
				    const char *arch);
/* That of dpkg itself; "" without it. */
const char *packages_native_arch(const struct packages *packages);
/* Adds the paths that start with prefix from the lists in dpkg's info directory, and sorts. */
MUST_CHECK int packages_list_files(int info, const char *prefix, struct strings *paths);
void packages_cleanup(struct packages *packages);

/* Whether its files are there. These two take NULL for a package that is not listed. */
bool package_is_present(const struct package *package);
/* Whether both are absent, or present in the same version. */
bool package_is_same(const struct package *a, const struct package *b);
/* How apt is told of it, with no need for quotes. NULL for a name that dpkg would not accept. */
char *package_word(const struct package *package, const char *native);
