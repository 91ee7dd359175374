#include "changes/units/unit_kinds.h"

#include <fnmatch.h>
#include <string.h>
#include <unistd.h>

#include "base/failure.h"
#include "base/path.h"

/* The size of every database file is a multiple of this. */
enum {
	SMALLEST_PAGE = 512
};

static const struct unit_kind kinds[] = {
	{"SQLite database", .magic = "SQLite format 3",
	 .suffixes = {"", "-wal", "-shm", "-journal"}, .derived = {"-shm"}},
	{"DuckDB database", .magic = "DUCK", .magic_at = 8, .suffixes = {"", ".wal"}},
	{"PostgreSQL cluster", .markers = {"PG_VERSION", "global/pg_control"}},
	{"MySQL data directory", .markers = {"ibdata1", "mysql"}},
	{"MongoDB data directory", .markers = {"WiredTiger.turtle"}},
	{"LevelDB or RocksDB database", .markers = {"CURRENT", "LOCK"}},
	{"LMDB database", .markers = {"data.mdb", "lock.mdb"}},
	{"Redis log", .name = "appendonlydir"},
	{"Mercurial store", .is_store = true, .name = ".hg",
	 .derived = {"/cache/*", "/wcache/*", "/blackbox.log*"}},
	{"Sapling store", .is_store = true, .name = ".sl", .derived = {"/blackbox/*", "/runlog/*"}},
	{"jj store", .is_store = true, .name = ".jj"},
	{"Subversion store", .is_store = true, .name = ".svn"},
	{"Bazaar store", .is_store = true, .name = ".bzr"},
	{"Darcs store", .is_store = true, .name = "_darcs"},
	{"Pijul store", .is_store = true, .name = ".pijul"},
};

const struct unit_kind *unit_kind_at(unsigned number)
{
	return number >= 1 && number <= LENGTH(kinds) ? &kinds[number - 1] : NULL;
}

unsigned unit_kind_number(const struct unit_kind *kind)
{
	return kind ? (unsigned)(kind - kinds) + 1 : 0;
}

bool unit_is_directory(const struct unit_kind *kind)
{
	return !kind->magic;
}

bool unit_is_derived(struct unit_place place, const char *path)
{
	for (size_t i = 0; i < UNIT_DERIVED && place.kind->derived[i]; i++)
		if (fnmatch(place.kind->derived[i], path + place.length, 0) == 0)
			return true;
	return false;
}

bool unit_may_be_main(const struct entry *entry)
{
	return S_ISREG(entry->mode) && entry->size > 0 && entry->size % SMALLEST_PAGE == 0;
}

struct unit_place unit_by_suffix(const char *name)
{
	for (const struct unit_kind *kind = kinds; kind < kinds + LENGTH(kinds); kind++)
		for (size_t i = 1; i < UNIT_SUFFIXES && kind->suffixes[i]; i++)
			if (text_ends_with(name, kind->suffixes[i]) &&
			    strlen(path_name(name)) > strlen(kind->suffixes[i]))
				return (struct unit_place){kind, strlen(name) -
									 strlen(kind->suffixes[i])};
	return (struct unit_place){0};
}

static bool has(int dir, const char *name)
{
	struct entry entry;

	return could_read(fs_stat(dir, name, &entry), name) && entry.mode;
}

/* Markers are only sought on the host. A directory that only the session has cannot conflict. */
static const struct unit_kind *kind_of_directory(const struct unit_finder *finder, const char *path)
{
	AUTO(fd)
	int dir = fs_open(finder->host, path_below(path, finder->root), O_PATH | O_DIRECTORY);

	for (const struct unit_kind *kind = kinds; kind < kinds + LENGTH(kinds); kind++) {
		const char *const *markers = kind->markers;

		if (text_equal(kind->name, path_name(path)))
			return kind;
		if (markers[0] && has(dir, markers[0]) && (!markers[1] || has(dir, markers[1])))
			return kind;
	}
	return NULL;
}

/* The outermost one at or above dir, but never the layer's root. */
static struct unit_place find_directory(struct unit_finder *finder, const char *dir)
{
	if (finder->unit && path_below(dir, finder->unit))
		return (struct unit_place){finder->kind, strlen(finder->unit)};
	if (text_equal(finder->plain, dir))
		return (struct unit_place){0};
	for (const char *end = dir + strlen(finder->root); *end;) {
		end += 1 + strcspn(end + 1, "/");

		AUTO(mem) char *part = text_copy_n(dir, (size_t)(end - dir));

		if (finder->plain && path_below(finder->plain, part))
			continue;

		const struct unit_kind *kind = kind_of_directory(finder, part);
		char **remembered = kind ? &finder->unit : &finder->plain;

		free(*remembered);
		*remembered = text_copy(part);
		if (kind) {
			finder->kind = kind;
			return (struct unit_place){kind, strlen(part)};
		}
	}
	return (struct unit_place){0};
}

static bool has_magic(int fd, const struct unit_kind *kind, const char *name)
{
	char found[32] = {0};
	size_t length = strlen(kind->magic);

	return could_read(pread(fd, found, length, kind->magic_at), name) &&
	       memcmp(found, kind->magic, length) == 0;
}

/* The two sides of the directory that holds a file. */
struct parents {
	int host, upper;
};

/* An encrypted database starts with no known bytes. */
static bool has_company(struct parents parents, const struct unit_kind *kind, const char *name)
{
	for (size_t i = 1; i < UNIT_SUFFIXES && kind->suffixes[i]; i++) {
		AUTO(mem) char *other = text_format("%s%s", name, kind->suffixes[i]);

		if (has(parents.host, other) || has(parents.upper, other))
			return true;
	}
	return false;
}

static bool is_main_on(struct parents parents, int side, const struct unit_kind *kind,
		       const char *name)
{
	struct entry entry;

	if (!could_read(fs_stat(side, name, &entry), name) || !unit_may_be_main(&entry))
		return false;

	AUTO(fd) int fd = fs_open_file(side, name);

	return (could_read(fd, name) && has_magic(fd, kind, name)) ||
	       has_company(parents, kind, name);
}

static bool is_main(struct parents parents, const struct unit_kind *kind, const char *path)
{
	return is_main_on(parents, parents.host, kind, path_name(path)) ||
	       is_main_on(parents, parents.upper, kind, path_name(path));
}

static struct unit_place find_file(const struct unit_finder *finder, const char *path,
				   bool may_be_main)
{
	struct unit_place place = unit_by_suffix(path);

	if (!place.kind && !may_be_main)
		return place;

	AUTO(mem) char *main = place.kind ? text_copy_n(path, place.length) : NULL;
	AUTO(mem) char *dir = path_parent(path_below(path, finder->root));
	AUTO(fd) int host = fs_open(finder->host, dir, O_PATH | O_DIRECTORY);
	AUTO(fd) int upper = fs_open(finder->upper, dir, O_PATH | O_DIRECTORY);
	const struct parents parents = {host, upper};

	if (main && is_main(parents, place.kind, main))
		return place;
	for (const struct unit_kind *kind = kinds; may_be_main && kind < kinds + LENGTH(kinds);
	     kind++)
		if (kind->magic && is_main(parents, kind, path))
			return (struct unit_place){kind, strlen(path)};
	return (struct unit_place){0};
}

struct unit_place unit_find(struct unit_finder *finder, const char *path, const struct entry *old,
			    const struct entry *new)
{
	bool is_directory = S_ISDIR(old->mode) || S_ISDIR(new->mode);
	AUTO(mem) char *dir = is_directory ? text_copy(path) : path_parent(path);
	struct unit_place place = find_directory(finder, dir);

	if (place.kind || is_directory)
		return place;
	return find_file(finder, path, unit_may_be_main(old) || unit_may_be_main(new));
}

void unit_finder_cleanup(struct unit_finder *finder)
{
	free(finder->plain);
	free(finder->unit);
	*finder = (struct unit_finder){0};
}
