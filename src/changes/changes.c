#include <errno.h>
#include <string.h>

#include "base/advice.h"
#include "base/failure.h"
#include "base/path.h"
#include "base/zone.h"
#include "baseline/compare.h"
#include "changes/content/content.h"
#include "changes/internal.h"
#include "changes/units/unit_kinds.h"
#include "session/moment.h"

int changes_open_layer(struct changes *changes, int layer, struct error *err)
{
	const struct session *session = changes->session;
	const char *root = session->layout.layers.items[layer].root;
	int **roots = changes->state->roots;

	roots[SIDE_HOST][layer] = fs_open_dir(AT_FDCWD, root);
	if (roots[SIDE_HOST][layer] < 0 && !fs_is_missing(errno))
		return error_errno(err, "cannot open %s", root);
	roots[SIDE_SESSION][layer] = session_open_layer(session, (size_t)layer, "upper");
	if (roots[SIDE_SESSION][layer] == -1)
		return error_errno(err, "cannot open a layer of session %s", session->name);
	/* A run that was killed while it set up may lack layers; one that was settled may not. */
	if (roots[SIDE_SESSION][layer] < 0 &&
	    (errno != ENOENT || baseline_find_row(&changes->state->baseline, root)))
		return session_damaged(session, "one of its layers", err);
	return 0;
}

static bool is_walked(const struct changes *changes, int layer)
{
	const struct layout *layout = &changes->session->layout;

	return zone_layer_is_reviewed(layout, layer) ||
	       (outside_is_in_layer(changes->session, layer) &&
		strings_search(&changes->state->outside.ancestors,
			       layout->layers.items[layer].root));
}

int changes_begin(struct changes *changes, const struct session *session, struct error *err)
{
	struct changes_state *state = mem_zeroed(1, sizeof(*state));
	size_t layers = session->layout.layers.count;

	*changes = (struct changes){.session = session, .state = state};
	state->evidence.log.session = session;
	state->texts.session = session;
	state->stored = FS_ABSENT;
	state->layer_count = layers;
	state->repository_count = session->repositories.count;
	state->recreated = mem_zeroed(state->repository_count, sizeof(bool));
	state->work = mem_zeroed(state->repository_count, sizeof(*state->work));
	for (size_t side = 0; side < LENGTH(state->roots); side++) {
		state->roots[side] = mem_resize(NULL, layers, sizeof(int));
		for (size_t layer = 0; layer < layers; layer++)
			state->roots[side][layer] = FS_ABSENT;
	}
	if (session->running && baseline_load(&state->originals, session, ORIGINALS_FILE, err) < 0)
		return -1;
	if (baseline_load(&state->baseline, session, BASELINE_FILE, err) < 0 ||
	    outside_find(&state->outside, session, err) < 0)
		return -1;
	for (int layer = 0; layer < (int)layers; layer++)
		if (is_walked(changes, layer) && changes_open_layer(changes, layer, err) < 0)
			return -1;
	return 0;
}

const struct entry *changes_original(const struct changes *changes, const char *path,
				     const struct entry *copy)
{
	const struct base *original = baseline_find(&changes->state->originals, path);

	return original && copy->mode && !copy->whiteout ? &original->entry : copy;
}

static int compare_changes(const void *a, const void *b)
{
	return path_compare(((const struct change *)a)->path, ((const struct change *)b)->path);
}

void changes_sort(struct changes *changes)
{
	mem_sort(changes->items, changes->count, sizeof(struct change), compare_changes);
}

void change_release(struct change *change)
{
	if (change->restored)
		bytes_cleanup(change->restored);
	free(change->restored);
	if (change->merge) {
		bytes_cleanup(&change->merge->text);
		bytes_cleanup(&change->merge->base);
	}
	free(change->merge);
	free(change->base);
	free(change->link_to);
	free(change->stored_as);
	free(change->given_at);
	free(change->path);
}

static void state_free(struct changes_state *state)
{
	for (size_t side = 0; side < LENGTH(state->roots); side++) {
		for (size_t layer = 0; layer < state->layer_count; layer++)
			fd_cleanup(&state->roots[side][layer]);
		free(state->roots[side]);
	}
	for (size_t i = 0; i < state->repository_count; i++)
		git_work_cleanup(&state->work[i]);
	ARRAY_EACH(name, &state->linked)
		change_release(&name->change);
	ARRAY_EACH(change, &state->on_host)
		change_release(change);
	free(state->on_host.items);
	baseline_cleanup(&state->baseline);
	baseline_cleanup(&state->originals);
	evidence_cleanup(&state->evidence);
	texts_cleanup(&state->texts);
	outside_cleanup(&state->outside);
	strings_cleanup(&state->work_trees);
	strings_cleanup(&state->encodings);
	free(state->linked.items);
	free(state->recreated);
	free(state->work);
	free(state);
}

void changes_cleanup(struct changes *changes)
{
	ARRAY_EACH(change, changes)
		change_release(change);
	free(changes->items);
	ARRAY_EACH(repository, &changes->repositories)
		repository_change_release(repository);
	free(changes->repositories.items);
	ARRAY_EACH(content, &changes->contents) {
		content_cleanup(*content);
		free(*content);
	}
	free(changes->contents.items);
	free(changes->branch);
	strings_cleanup(&changes->notices);
	if (changes->state)
		state_free(changes->state);
	*changes = (struct changes){0};
}

struct change *changes_find(const struct changes *changes, const char *path)
{
	const struct change key = {.path = (char *)path};

	if (changes->count == 0)
		return NULL;
	return bsearch(&key, changes->items, changes->count, sizeof(key), compare_changes);
}

/* In tree order, all that lies below a path comes right after it. */
bool changes_lie_at(const struct changes *changes, const char *path)
{
	size_t low = 0, high = changes->count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (path_compare(changes->items[middle].path, path) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	if (low < changes->count && path_below(changes->items[low].path, path))
		return true;
	ARRAY_EACH(repository, &changes->repositories)
		if (path_below(changes->session->repositories.items[repository->index].common_dir,
			       path))
			return true;
	return false;
}

const char *changes_name_of(const struct changes *changes, const char *path)
{
	const char *name = path_below(path, changes->session->layout.workspace);

	if (!name)
		return path;
	return *name ? name : ".";
}

const char *changes_name(const struct changes *changes, const struct change *change)
{
	return changes_name_of(changes, change->path);
}

bool changes_in_workspace(const struct changes *changes, const struct change *change)
{
	return path_below(change->path, changes->session->layout.workspace) != NULL;
}

const struct change *changes_find_worktree(const struct changes *changes,
					   const struct change *change)
{
	const struct outside *outside = &changes->state->outside;

	for (size_t i = 0; change->git != GIT_NONE && i < outside->worktrees.count; i++) {
		if (!path_below(change->path, outside->worktree_git_dirs.items[i]))
			continue;

		AUTO(mem) char *link = path_join(outside->worktrees.items[i], ".git");

		return changes_find(changes, link);
	}
	return NULL;
}

bool change_is_in_store(const struct change *change)
{
	return change->unit_kind && unit_kind_at(change->unit_kind)->is_store;
}

static bool is_notable(const struct change *change)
{
	if (change->is_beside)
		return false;
	if (change->sensitive || change->git == GIT_INDEX)
		return true;
	if (change->ignored_from)
		return false;
	if (change->git == GIT_FILE && change->git_from)
		return S_ISREG(change->upper.mode) &&
		       text_after(change->path + change->git_from, "refs/");

	/* As in git's own status, a directory counts by what is in it. */
	bool is_added_directory = change->kind == CHANGE_ADDED && S_ISDIR(change->upper.mode);
	bool is_deleted_directory = change->kind == CHANGE_DELETED && S_ISDIR(change->host.mode);

	return change->git == GIT_NONE && !is_added_directory && !is_deleted_directory;
}

bool changes_are_notable(const struct changes *changes)
{
	ARRAY_EACH(change, changes)
		if (is_notable(change))
			return true;
	ARRAY_EACH(repository, &changes->repositories)
		ARRAY_EACH(ref, &repository->refs)
			if (!git_move_is_note(&ref->move))
				return true;
	return false;
}

int changes_root(const struct changes *changes, int layer, enum side side)
{
	return changes->state->roots[side][layer];
}

const char *changes_relative(const struct changes *changes, const struct change *change)
{
	return path_below(change->path, changes->session->layout.layers.items[change->layer].root);
}

struct version changes_version(const struct changes *changes, const struct change *change,
			       enum side side)
{
	if (change->blobs)
		return (struct version){FS_ABSENT, change->path,
					side == SIDE_HOST ? change->host : change->upper,
					&change->blobs[side]};

	int root = changes_root(changes, change->layer, side);
	const char *relative = changes_relative(changes, change);

	if (side == SIDE_HOST && change->given_at)
		return version_at(AT_FDCWD, change->given_at, &change->host);
	if (side == SIDE_HOST)
		return version_at(root, relative, &change->host);

	struct version version = change->stored_as ? version_at(changes->state->stored,
								change->stored_as, &change->upper)
						   : version_at(root, relative, &change->upper);

	version.content = change->merged ? &change->merge->text : change->restored;
	return version;
}

/* In a running session, an entry may be removed, replaced or grow after the walk has seen it. */
static bool has_just_changed(const struct changes *changes)
{
	if (changes->session->state != SESSION_RUNNING)
		return false;
	return fs_is_missing(errno) || errno == EINVAL || errno == ENXIO || errno == EFBIG;
}

bool changes_read_side(const struct changes *changes, const struct change *change, enum side side,
		       size_t limit, struct bytes *out)
{
	struct version version = changes_version(changes, change, side);

	if (!S_ISREG(version.entry.mode))
		return false;
	if (could_read(version_read(version, limit, out), change->path))
		return true;
	/* A file of the host's may be closed to the user. None of the session's is. */
	if (side == SIDE_SESSION && errno == EACCES)
		failure_note_read(change->path);
	return false;
}

int changes_read_content(const struct changes *changes, const struct change *change, enum side side,
			 size_t limit, struct bytes *out, struct error *err)
{
	if (version_read(changes_version(changes, change, side), limit, out) == 0 ||
	    has_just_changed(changes))
		return 0;
	(void)error_errno(err, "cannot read %s", changes_name(changes, change));
	/* A file of the host's may be closed to the user. None of the session's is. */
	if (side == SIDE_SESSION && err->code != EFBIG)
		failure_note(err);
	return -1;
}

/* Both lists are in tree order, so one pass will do. */
void changes_find_spent_covers(const struct baseline *baseline, const struct changes *changes,
			       const bool *stays, struct strings *paths)
{
	size_t next = 0;

	ARRAY_EACH(row, baseline) {
		const char *dir = row->base.path;

		while (next < changes->count &&
		       (!stays[next] || path_compare(changes->items[next].path, dir) < 0))
			next++;

		bool holds_one_that_stays =
			next < changes->count && path_below(changes->items[next].path, dir);

		if (row->is_covered && !holds_one_that_stays)
			strings_add(paths, dir);
	}
}

enum change_kind change_kind_of(const struct entry *host, const struct entry *upper,
				unsigned differences)
{
	if (!host->mode)
		return CHANGE_ADDED;
	if (!upper->mode)
		return CHANGE_DELETED;
	if (differences & DIFFER_TYPE)
		return CHANGE_TYPE;
	return differences == DIFFER_MODE ? CHANGE_MODE : CHANGE_MODIFIED;
}
