#include "changes/between.h"

#include <string.h>
#include <unistd.h>

#include "base/failure.h"
#include "base/fs/tree_walk.h"
#include "base/path.h"
#include "baseline/compare.h"
#include "changes/internal.h"
#include "changes/reviewed.h"
#include "overlay/lowers.h"
#include "overlay/marks.h"

enum {
	SIDES = 2
};

struct between_walk {
	const struct between *between;
	struct changes *sides[SIDES]; /* for their bases and texts; the new one gets the result */
	int layers[SIDES];	      /* -1 if that session has no layer with this root */
	size_t texts_written;
	struct error *err;
};

/* One directory, as one session sees it. */
struct seen_dir {
	int upper;
	struct lowers lowers;
	bool is_covered;
	enum zone zone;
	uint32_t git_from; /* as in a change */
};

/* One entry, likewise. */
struct seen_entry {
	struct entry entry;
	char *location;
	bool is_own; /* the session made or removed it */
};

static void seen_dir_cleanup(struct seen_dir *dir)
{
	fd_cleanup(&dir->upper);
	lowers_cleanup(&dir->lowers);
}

static void seen_entry_cleanup(struct seen_entry *seen)
{
	free(seen->location);
}

static void set_entry(struct seen_entry *seen, struct entry entry, char *location)
{
	free(seen->location);
	seen->entry = entry;
	seen->location = location;
}

static struct version version_of(const struct seen_entry *seen)
{
	return version_at(AT_FDCWD, seen->location, &seen->entry);
}

static struct seen_entry look(const struct between_walk *walk, enum side side,
			      const struct seen_dir *dir, const char *path)
{
	const struct session *session = walk->between->sessions[side];
	struct seen_entry seen = {.location = text_copy(path)};
	struct version found;

	could_read_own(version_find(&found, dir->upper, path_name(path)), path);
	seen.is_own = found.entry.mode || dir->is_covered;
	if (found.entry.mode && !found.entry.whiteout)
		set_entry(&seen, found.entry,
			  session_upper_path_of(session, (size_t)walk->layers[side], path));
	if (seen.is_own)
		return seen;
	if (!lowers_find(&dir->lowers, path_name(path), &found))
		could_read(fs_stat(AT_FDCWD, path, &seen.entry), path);
	else if (found.entry.mode)
		set_entry(&seen, found.entry, lowers_locate(session, path, &found.entry));
	return seen;
}

static size_t first_replaced_after(const struct replaced_files *files, const char *path)
{
	return path_table_position(
		(struct path_table){files->items, files->count, sizeof(*files->items)}, path);
}

/* The first commit to the path after time; or NULL. */
static const struct replaced_file *find_replaced(const struct replaced_files *files,
						 const char *path, int64_t time)
{
	const struct replaced_file *found = NULL;

	for (size_t i = first_replaced_after(files, path); i-- > 0;) {
		if (!text_equal(files->items[i].path, path) || files->items[i].time < time)
			break;
		found = &files->items[i];
	}
	return found;
}

/* The text is written into a moment, so that it can be read like any other file. */
static int recall_text(struct between_walk *walk, struct changes *knowing, const struct base *base,
		       struct seen_entry *seen)
{
	const struct session *moment = walk->between->sessions[SIDE_HOST]->running
					       ? walk->between->sessions[SIDE_HOST]
					       : walk->between->sessions[SIDE_SESSION];
	AUTO(mem) char *name = text_format("base-%zu", walk->texts_written++);
	AUTO(bytes) struct bytes text = {0};
	struct entry entry;

	if (!moment->running || !texts_find(&knowing->state->texts, base, &text))
		return 0;
	unlinkat(moment->fd, name, 0);
	if (fs_create(moment->fd, name, bytes_text(&text), text.size, base->entry.mode & ALLPERMS) <
		    0 ||
	    fs_stat(moment->fd, name, &entry) < 0)
		return error_errno(walk->err, "cannot write to %s", moment->path);
	set_entry(seen, entry, path_join(moment->path, name));
	return 0;
}

/* For a path that this side has left alone: what the host had there at its time. */
static int recall(struct between_walk *walk, enum side side, const char *path,
		  struct seen_entry *seen)
{
	const struct between *between = walk->between;
	const struct replaced_file *replaced =
		find_replaced(between->replaced, path, between->times[side]);
	struct changes *other = walk->sides[!side];
	const struct base *base = baseline_find(&other->state->baseline, path);

	if (replaced) {
		set_entry(seen, replaced->entry, text_copy(replaced->location));
		return 0;
	}
	if (!base || S_ISDIR(base->entry.mode) || base_still_holds(base, version_of(seen)))
		return 0;
	if (!base->entry.mode)
		seen->entry = (struct entry){0};
	return S_ISREG(base->entry.mode) ? recall_text(walk, other, base, seen) : 0;
}

static void add_if_different(const struct between_walk *walk, const char *path, uint32_t git_from,
			     const struct seen_entry *old, const struct seen_entry *new)
{
	bool are_directories = S_ISDIR(old->entry.mode) && S_ISDIR(new->entry.mode);
	unsigned differences = 0;

	if (are_directories)
		differences = old->entry.mode == new->entry.mode ? 0 : DIFFER_MODE;
	else if (old->entry.mode != new->entry.mode || !text_equal(old->location, new->location))
		differences = compare_versions(version_of(new), version_of(old));
	if (!differences)
		return;
	*ARRAY_PUSH(walk->sides[SIDE_SESSION]) = (struct change){
		.path = text_copy(path),
		.given_at = text_copy(old->location),
		.stored_as = text_copy(new->location),
		.host = old->entry,
		.upper = new->entry,
		.layer = (int16_t)(walk->layers[SIDE_SESSION] < 0 ? 0 : walk->layers[SIDE_SESSION]),
		.repository = -1,
		.git_from = git_from,
		.git = git_from ? GIT_FILE : GIT_NONE,
		.kind = change_kind_of(&old->entry, &new->entry, differences),
		.attrs_differ = differences &DIFFER_ATTRS,
		.same_content = S_ISREG(new->entry.mode) &&
				!(differences & (DIFFER_TYPE | DIFFER_CONTENT))};
}

static bool is_gits(const struct between *between, const char *path)
{
	for (size_t side = 0; side < SIDES; side++)
		ARRAY_EACH(repository, &between->sessions[side]->repositories)
			if (text_equal(path, repository->common_dir))
				return true;
	return text_equal(path_name(path), ".git");
}

/* Of a git directory, only the names through which git can be made to run something. */
static bool may_run_something(const char *name_in_git)
{
	return path_below(name_in_git, "hooks") || text_equal(name_in_git, "config") ||
	       text_equal(name_in_git, "config.worktree") || text_equal(name_in_git, "commondir");
}

/* Sets the zones, and gives whether either session reviews anything there. */
static bool is_compared(const struct between_walk *walk, const struct seen_dir *parents,
			const char *path, enum zone zones[SIDES])
{
	bool is_reviewed = false;

	if (parents->git_from && !may_run_something(path + parents->git_from))
		return false;
	for (enum side side = SIDE_HOST; side <= SIDE_SESSION; side++) {
		const struct changes *changes = walk->sides[side];
		const struct layout *layout = &changes->session->layout;
		int layer = walk->layers[side];

		zones[side] = layer < 0 ? ZONE_FOREIGN
					: reviewed_zone(layout, &changes->state->outside, layer,
							parents[side].zone, path);
		is_reviewed |=
			reviewed_has(layout, &changes->state->outside, layer, zones[side], path);
	}
	return is_reviewed && !strings_search(walk->between->skipped, path);
}

/* A fault is noted at once, while errno still names it. */
static int note_opening(int dir, const char *path)
{
	if (dir == -1)
		could_read_own(dir, path);
	return dir;
}

static struct seen_dir enter(const struct seen_dir *parent, const char *path,
			     const struct seen_entry *seen, enum zone zone)
{
	const char *name = path_name(path);
	struct seen_dir dir = {.upper = note_opening(fs_open_dir(parent->upper, name), path),
			       .lowers = lowers_enter(&parent->lowers, name),
			       .zone = zone,
			       .git_from = parent->git_from};

	/* What is absent only because the host has moved on covers nothing. */
	dir.is_covered = parent->is_covered || marks_is_opaque(dir.upper) ||
			 (seen->is_own && !S_ISDIR(seen->entry.mode));
	return dir;
}

static int visit_entries(struct between_walk *walk, const struct seen_dir *dirs, const char *path,
			 int depth);

// NOLINTNEXTLINE(misc-no-recursion): to TWO_TREES_DEPTH_LIMIT
static int visit(struct between_walk *walk, const struct seen_dir *parents, const char *path,
		 int depth)
{
	enum zone zones[SIDES];

	if (!is_compared(walk, parents, path, zones))
		return 0;

	AUTO(seen_entry) struct seen_entry old = look(walk, SIDE_HOST, &parents[SIDE_HOST], path);
	AUTO(seen_entry)
	struct seen_entry new = look(walk, SIDE_SESSION, &parents[SIDE_SESSION], path);

	if (walk->between->replaced &&
	    old.is_own != new.is_own &&recall(walk, old.is_own ? SIDE_SESSION : SIDE_HOST, path,
					      old.is_own ? &new : &old) < 0)
		return -1;

	bool has_dir = S_ISDIR(old.entry.mode) || S_ISDIR(new.entry.mode);
	bool is_git_dir = has_dir && is_gits(walk->between, path);
	bool is_reviewed =
		zones[SIDE_HOST] != ZONE_UNREVIEWED || zones[SIDE_SESSION] != ZONE_UNREVIEWED;
	/*
	 * Where neither wrote, git's files differ only by when each session copied the host's. So
	 * do all files in two states of one session.
	 */
	bool is_only_pinned =
		(parents->git_from || walk->between->replaced) && !old.is_own && !new.is_own;
	bool is_link_to_git = S_ISREG(new.entry.mode) || S_ISLNK(new.entry.mode);

	if (is_reviewed && !is_only_pinned && (!is_git_dir || is_link_to_git))
		add_if_different(walk, path, parents->git_from, &old, &new);
	if (!has_dir || depth > TWO_TREES_DEPTH_LIMIT)
		return 0;

	AUTO(seen_dir)
	struct seen_dir first = enter(&parents[SIDE_HOST], path, &old, zones[SIDE_HOST]);
	AUTO(seen_dir)
	struct seen_dir second = enter(&parents[SIDE_SESSION], path, &new, zones[SIDE_SESSION]);

	if (is_git_dir)
		first.git_from = second.git_from = (uint32_t)strlen(path) + 1;
	return visit_entries(walk, (const struct seen_dir[]){first, second}, path, depth);
}

static bool is_frozen_here(const struct seen_dir *dir)
{
	return dir->lowers.dirs[LOWER_CHECKOUT] >= 0 || dir->lowers.dirs[LOWER_MASK] >= 0;
}

/* Whether the two may differ even where neither has written. */
static bool differ_below(const struct between *between, const struct seen_dir *dirs)
{
	bool have_same_checkout =
		text_equal(between->sessions[0]->checkout, between->sessions[1]->checkout);

	if (dirs[0].is_covered != dirs[1].is_covered ||
	    dirs[0].lowers.hides_host != dirs[1].lowers.hides_host)
		return true;
	return !have_same_checkout && (is_frozen_here(&dirs[0]) || is_frozen_here(&dirs[1]));
}

static void list_replaced(const struct replaced_files *files, const char *dir,
			  struct strings *names)
{
	for (size_t i = first_replaced_after(files, dir); i < files->count; i++) {
		const char *rest = path_below(files->items[i].path, dir);

		if (!rest)
			break;
		if (!strchr(rest, '/'))
			strings_add(names, rest);
	}
}

static int list_names(const struct between_walk *walk, const struct seen_dir *dirs,
		      const char *path, struct strings *names)
{
	bool needs_all = differ_below(walk->between, dirs);
	AUTO(fd) int host = needs_all ? fs_open_dir(AT_FDCWD, path) : FS_ABSENT;

	if (host != FS_ABSENT && could_read(host, path))
		could_read(fs_list(host, names), path);
	if (failure_check(walk->err) < 0)
		return -1;
	for (size_t side = 0; side < SIDES; side++) {
		if (fs_list(dirs[side].upper, names) < 0 ||
		    fs_list(dirs[side].lowers.dirs[LOWER_PIN], names) < 0)
			return error_errno(walk->err, "cannot list the session's %s", path);
		if (needs_all)
			lowers_list(&dirs[side].lowers, names);
	}
	if (needs_all && walk->between->replaced)
		list_replaced(walk->between->replaced, path, names);
	strings_sort(names);
	return 0;
}

// NOLINTNEXTLINE(misc-no-recursion)
static int visit_entries(struct between_walk *walk, const struct seen_dir *dirs, const char *path,
			 int depth)
{
	AUTO(strings) struct strings names = {0};

	if (list_names(walk, dirs, path, &names) < 0)
		return -1;
	ARRAY_EACH(name, &names) {
		AUTO(mem) char *inner = path_join(path, *name);

		if ((name == names.items || !text_equal(name[-1], *name)) &&
		    visit(walk, dirs, inner, depth + 1) < 0)
			return -1;
	}
	return 0;
}

static int find_layer(const struct layout *layout, const char *root)
{
	ARRAY_EACH(layer, &layout->layers)
		if (text_equal(layer->root, root))
			return (int)(layer - layout->layers.items);
	return -1;
}

static struct seen_dir open_root(const struct session *session, int layer, const char *root)
{
	if (layer < 0)
		return (struct seen_dir){FS_ABSENT, LOWERS_INIT, .zone = ZONE_FOREIGN};
	return (struct seen_dir){
		note_opening(session_open_layer(session, (size_t)layer, "upper"), root),
		lowers_open(session, layer),
		.zone = zone_of(&session->layout, layer, ZONE_UNREVIEWED, root)};
}

static int visit_layer(struct between_walk *walk, const char *root)
{
	const struct session *const *sessions = walk->between->sessions;

	for (size_t side = 0; side < SIDES; side++)
		walk->layers[side] = find_layer(&sessions[side]->layout, root);

	AUTO(seen_dir) struct seen_dir first = open_root(sessions[0], walk->layers[0], root);
	AUTO(seen_dir) struct seen_dir second = open_root(sessions[1], walk->layers[1], root);

	if (is_gits(walk->between, root))
		first.git_from = second.git_from = (uint32_t)strlen(root) + 1;
	return visit_entries(walk, (const struct seen_dir[]){first, second}, root, 0);
}

int between_read(struct changes *changes, const struct between *between, struct error *err)
{
	const struct layout *old = &between->sessions[SIDE_HOST]->layout;
	const struct layout *new = &between->sessions[SIDE_SESSION]->layout;
	AUTO(changes) struct changes other = {0};
	struct between_walk walk = {between, {&other, changes}, .err = err};

	if (changes_begin(&other, between->sessions[SIDE_HOST], err) < 0 ||
	    changes_begin(changes, between->sessions[SIDE_SESSION], err) < 0)
		return -1;
	changes->state->stored = AT_FDCWD;
	ARRAY_EACH(layer, &new->layers)
		if (visit_layer(&walk, layer->root) < 0)
			return -1;
	ARRAY_EACH(layer, &old->layers)
		if (find_layer(new, layer->root) < 0 && visit_layer(&walk, layer->root) < 0)
			return -1;
	changes_sort(changes);
	if (new->git_dir)
		strings_add(&changes->state->work_trees, new->workspace);
	return ignored_classify(changes, err) < 0 ? -1 : failure_check(err);
}

int between_judge(struct changes *changes, struct error *err)
{
	size_t count = 0;

	caches_classify(changes);
	if (sensitive_classify(changes, err) < 0)
		return -1;
	ARRAY_EACH(change, changes) {
		if (change->git == GIT_NONE || change->sensitive)
			changes->items[count++] = *change;
		else
			change_release(change);
	}
	changes->count = count;
	return failure_check(err);
}

bool between_has_path(const struct changes *changes, const char *path)
{
	const struct session *session = changes->session;
	int layer = layout_overlay_for(&session->layout, path);
	struct entry entry = {0};

	if (could_read(fs_stat(AT_FDCWD, path, &entry), path) && entry.mode)
		return true;
	if (layer < 0)
		return false;

	AUTO(mem) char *own = session_upper_path_of(session, (size_t)layer, path);

	if (could_read(fs_stat(AT_FDCWD, own, &entry), path) && entry.mode)
		return true;
	free(lowers_locate(session, path, &entry));
	return entry.mode != 0;
}

bool between_is_same_result(const struct changes *first, const struct change *of_first,
			    const struct changes *second, const struct change *of_second)
{
	if (of_first->upper.mode != of_second->upper.mode)
		return false;
	if (!of_first->upper.mode || S_ISDIR(of_first->upper.mode))
		return true;
	return compare_versions(changes_version(first, of_first, SIDE_SESSION),
				changes_version(second, of_second, SIDE_SESSION)) == 0;
}

void replaced_files_cleanup(struct replaced_files *files)
{
	ARRAY_EACH(file, files) {
		free(file->path);
		free(file->location);
	}
	free(files->items);
	*files = (struct replaced_files){0};
}
