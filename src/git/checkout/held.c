#include "git/checkout/held.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/failure.h"
#include "base/fs/remove.h"
#include "base/path.h"
#include "base/zone.h"
#include "git/history.h"
#include "git/objects.h"
#include "git/pin.h"
#include "git/rejected.h"
#include "git/run.h"
#include "git/smudge.h"
#include "overlay/lowers.h"
#include "overlay/marks.h"

#define KIND "git-held"
#define STAGING "holding"

struct holding {
	const struct session *session;
	const struct repository *repository;
	char *tree;
	int64_t since;
	struct strings env;	/* by which git reads the index that the session started with */
	struct strings entries; /* of that index: the name, a NUL, then its tag and mode; sorted */
	struct strings known, wanted; /* absolute paths; sorted */
	struct strings files, absent; /* what is newly wanted: names, and absolute paths */
	struct strings foreign;	      /* the host's versions of those */
};

static void holding_cleanup(struct holding *holding)
{
	free(holding->tree);
	strings_cleanup(&holding->env);
	strings_cleanup(&holding->entries);
	strings_cleanup(&holding->known);
	strings_cleanup(&holding->wanted);
	strings_cleanup(&holding->files);
	strings_cleanup(&holding->absent);
	strings_cleanup(&holding->foreign);
}

static char *file_of(size_t repository)
{
	return text_format("git/%zu.held", repository);
}

int held_list(const struct session *session, size_t repository, struct strings *paths,
	      struct error *err)
{
	AUTO(mem) char *file = file_of(repository);
	AUTO(table) struct table table = {0};
	int found = table_load(&table, session, file, KIND, err);

	if (found <= 0)
		return found;
	table_paths(&table, paths);
	strings_sort(paths);
	ARRAY_EACH(path, paths)
		table.unsound |= layout_overlay_for(&session->layout, *path) < 0;
	return table.unsound ? session_damaged(session, file, err) : 0;
}

static int save_list(const struct session *session, size_t repository, const struct strings *paths,
		     struct error *err)
{
	AUTO(mem) char *file = file_of(repository);
	AUTO(bytes) struct bytes out = {0};

	table_begin(&out, KIND);
	table_put_strings(&out, paths);
	return table_save(session, file, &out, err);
}

static int open_pin_of(const struct session *session, const char *path, const char **relative)
{
	size_t layer = (size_t)layout_overlay_for(&session->layout, path);

	*relative = path_below(path, session->layout.layers.items[layer].root);
	return session_open_layer(session, layer, LAYER_PIN);
}

static bool is_pinned(const struct session *session, const char *path)
{
	const char *relative;
	AUTO(fd) int pin = open_pin_of(session, path, &relative);
	struct entry entry;

	return could_read_own(fs_stat(pin, relative, &entry), path) && entry.mode &&
	       !S_ISDIR(entry.mode);
}

static int release(const struct session *session, const char *path, struct error *err)
{
	const char *relative;
	AUTO(fd) int pin = open_pin_of(session, path, &relative);
	AUTO(fd) int dir = fs_open_parent(pin, relative);
	AUTO(mem) char *parent = path_parent(path);

	if (is_pinned(session, path) && unlinkat(dir, path_name(path), 0) < 0)
		return error_errno(err, "cannot show the host's %s again", path);
	/* A directory that is in use inside cannot be listed once one of its layers is gone. */
	if (session->state != SESSION_RUNNING || !git_dir_has(AT_FDCWD, parent))
		lowers_remove_empty(session, LAYER_PIN, parent);
	return 0;
}

int held_release_all(const struct session *session, size_t repository, struct error *err)
{
	AUTO(strings) struct strings known = {0};

	if (held_list(session, repository, &known, err) < 0)
		return -1;
	ARRAY_EACH(path, &known)
		if (release(session, *path, err) < 0)
			return -1;
	return known.count == 0 ? 0 : save_list(session, repository, &(struct strings){0}, err);
}

static int read_entries(struct holding *holding, struct error *err)
{
	AUTO(mem) char *index = pin_index_path(holding->session, holding->repository);
	AUTO(bytes) struct bytes listed = {0};
	size_t at = 0;

	strings_take(&holding->env, text_format("GIT_INDEX_FILE=%s", index));
	objects_add_environment(holding->session,
				repository_index(holding->session, holding->repository),
				OBJECTS_KNOWN, &holding->env);

	struct git_call call = {.git_dir = holding->repository->git_dir,
				.env = (const char *const *)holding->env.items,
				.out = &listed};

	if (git_dir_has(AT_FDCWD, index) &&
	    git_run(&call, GIT("ls-files", "-z", "-t", "--stage"), err) < 0)
		return -1;
	for (char *line; (line = bytes_next(&listed, &at, '\0'));) {
		const char *facts = strsep(&line, "\t");

		struct bytes entry = {0};

		if (!line)
			continue;
		bytes_add_field(&entry, line);
		bytes_printf(&entry, "%.8s", facts);
		strings_take(&holding->entries, entry.data);
	}
	strings_sort(&holding->entries);
	return 0;
}

static bool has_entries_below(const struct holding *holding, const char *dir)
{
	AUTO(mem) char *prefix = text_format("%s/", dir);
	size_t rank = strings_rank(&holding->entries, prefix);

	return rank < holding->entries.count && text_after(holding->entries.items[rank], prefix);
}

/*
 * A file that the start lacks goes with the highest directory that the host made for it. Gives NULL
 * where a held file takes the place of that, or the other way round.
 */
static char *find_top_of_absent(const struct holding *holding, const char *name)
{
	struct entry host;

	for (const char *slash = name; (slash = strchr(slash + 1, '/'));) {
		AUTO(mem) char *dir = text_copy_n(name, (size_t)(slash - name));
		AUTO(mem) char *path = path_join(holding->tree, dir);

		if (strings_search(&holding->entries, dir))
			return NULL;
		if (strings_search(&holding->known, path))
			return text_copy(path);
		if (has_entries_below(holding, dir) ||
		    lowers_are_written_over(holding->session, path))
			continue;
		if (could_read(fs_stat(AT_FDCWD, path, &host), path) &&
		    host.btime >= holding->since &&
		    !zone_has_rules_below(&holding->session->layout, path))
			return text_copy(path);
	}
	return has_entries_below(holding, name) ? NULL : path_join(holding->tree, name);
}

bool held_was_rewritten(const char *path, int64_t since)
{
	struct entry host;

	return could_read(fs_stat(AT_FDCWD, path, &host), path) &&
	       (!host.mode || host.ctime >= since);
}

static void consider(struct holding *holding, const char *version)
{
	const struct session *session = holding->session;
	const char *name = history_version_path(version);
	const char *entry = strings_find(&holding->entries, name);
	const char *facts = entry ? entry + strlen(entry) + 1 : NULL;
	AUTO(mem)
	char *path = entry ? path_join(holding->tree, name) : find_top_of_absent(holding, name);

	/* A submodule holds its own files, and a sparse checkout never had the others. */
	if (!path || (facts && (*facts != 'H' || text_ends_with(facts, "160000"))))
		return;
	if (!zone_is_reviewed(&session->layout, path) ||
	    layout_overlay_for(&session->layout, path) < 0)
		return;
	if (strings_search(&holding->known, path) && is_pinned(session, path)) {
		strings_add(&holding->wanted, path);
		return;
	}
	if (lowers_are_written_over(session, path) || !held_was_rewritten(path, holding->since))
		return;
	strings_add(&holding->wanted, path);
	strings_add(&holding->foreign, version);
	strings_add(entry ? &holding->files : &holding->absent, entry ? name : path);
}

/* A held file that the session has changed stays in the pin, as the base of that change. */
static int release_unwanted(struct holding *holding, struct error *err)
{
	AUTO(strings) struct strings staying = {0};

	strings_sort(&holding->wanted);
	ARRAY_EACH(path, &holding->known) {
		if (strings_search(&holding->wanted, *path))
			continue;
		if (lowers_are_written_over(holding->session, *path))
			strings_add(&staying, *path);
		else if (release(holding->session, *path, err) < 0)
			return -1;
	}
	strings_add_all(&holding->wanted, (const char *const *)staying.items);
	return 0;
}

static int check_out(const struct holding *holding, const char *staging, struct error *err)
{
	AUTO(strings) struct strings filtered = {0};
	AUTO(bytes) struct bytes names = {0};

	ARRAY_EACH(name, &holding->files)
		bytes_add_field(&names, *name);
	if (remove_tree(AT_FDCWD, staging) < 0 || mkdir(staging, 0700) < 0)
		return error_errno(err, "cannot make %s", staging);

	struct git_call call = {.git_dir = holding->repository->git_dir,
				.work_tree = staging,
				.env = (const char *const *)holding->env.items,
				.input = &names,
				.may_fetch = true};

	if (git_run(&call, GIT("checkout-index", "-z", "--stdin"), err) < 0)
		return -1;
	return smudge_checkout(holding->session, holding->repository, &call, &filtered, err);
}

static int hold_files(const struct holding *holding, struct strings *added, struct error *err)
{
	const struct session *session = holding->session;
	AUTO(mem) char *staging = path_join(session->path, STAGING);

	if (holding->files.count == 0)
		return 0;
	if (check_out(holding, staging, err) < 0)
		return -1;
	ARRAY_EACH(name, &holding->files) {
		AUTO(mem) char *path = path_join(holding->tree, *name);
		AUTO(mem) char *file = path_join(STAGING, *name);

		if (pin_replace(session, holding->repository, path, file, err) < 0)
			return -1;
		strings_add(added, path);
	}
	return remove_tree(AT_FDCWD, staging) < 0 ? error_errno(err, "cannot remove %s", staging)
						  : 0;
}

static int hold_absent(const struct holding *holding, struct strings *added, struct error *err)
{
	ARRAY_EACH(path, &holding->absent) {
		AUTO(mem) char *parent = path_parent(*path);
		AUTO(fd) int dir = lowers_make_dirs(holding->session, LAYER_PIN, parent);

		if (dir < 0 || marks_make_whiteout(dir, path_name(*path)) < 0)
			return error_errno(err, "cannot keep the host's %s out of the session",
					   *path);
		strings_add(added, *path);
	}
	return 0;
}

int held_set(const struct session *session, size_t index, const struct strings *versions,
	     struct strings *added, struct error *err)
{
	const struct repository *repository = &session->repositories.items[index];
	AUTO(holding) struct holding holding = {.session = session, .repository = repository};

	if (held_list(session, index, &holding.known, err) < 0)
		return -1;
	if (holding.known.count + versions->count == 0)
		return 0;
	holding.tree = repository_work_tree(session, repository->git_dir);
	holding.since = pin_time(session, repository);
	if (!holding.tree || (versions->count > 0 && read_entries(&holding, err) < 0))
		return holding.tree ? -1 : 0;
	ARRAY_EACH(version, versions)
		consider(&holding, *version);
	/* The list comes first, so that a kill leaves nothing in the pin that is not on it. */
	if (failure_check(err) < 0 || release_unwanted(&holding, err) < 0 ||
	    save_list(session, index, &holding.wanted, err) < 0)
		return -1;
	if (hold_absent(&holding, added, err) < 0 || hold_files(&holding, added, err) < 0)
		return -1;
	return rejected_add(session, index, REJECTED_AS_HOSTS, &holding.foreign, err);
}
