/*
 * Files that only make sense together: a database with its log, or the store of a version control
 * system. Such a unit is a directory, or a main file with the files whose names it starts.
 */
#pragma once

#include "base/fs/fs.h"

enum {
	UNIT_SUFFIXES = 4,
	UNIT_DERIVED = 4
};

struct unit_kind {
	const char *what;
	bool is_store;
	/* A directory is known by its name, or by entries that it has. */
	const char *name, *markers[2];
	/* A main file is known by bytes that it has, or by having company. */
	const char *magic;
	unsigned magic_at;
	const char *suffixes[UNIT_SUFFIXES]; /* the first is "", for the main file */
	/*
	 * What follows the unit's path in members that hold nothing of their own. These are
	 * patterns.
	 */
	const char *derived[UNIT_DERIVED];
};

struct unit_place {
	const struct unit_kind *kind; /* NULL outside any unit */
	size_t length;		      /* of the unit's path, with which each member's starts */
};

/* Finds the units of one layer. It is quickest on paths in tree order. */
struct unit_finder {
	const char *root;
	int host, upper; /* borrowed */
	char *plain;	 /* the last directory that was found to be in no unit */
	char *unit;	 /* the last directory that was found to be one */
	const struct unit_kind *kind;
};

/* Kinds are numbered from 1; 0 stands for none. */
const struct unit_kind *unit_kind_at(unsigned number);
unsigned unit_kind_number(const struct unit_kind *kind);
bool unit_is_directory(const struct unit_kind *kind);
bool unit_is_derived(struct unit_place place, const char *path);
/* Whether an entry of that size could be a main file. That spares most files a look inside. */
bool unit_may_be_main(const struct entry *entry);
/* The kind of which name has a suffix, and the length without it. */
struct unit_place unit_by_suffix(const char *name);

/* old and new are the versions that path has on the two sides. */
struct unit_place unit_find(struct unit_finder *finder, const char *path, const struct entry *old,
			    const struct entry *new);
void unit_finder_cleanup(struct unit_finder *finder);
