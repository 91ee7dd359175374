#include "base/fs/tree_walk.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "base/path.h"

enum {
	/* Below these, only the two innermost levels are open. */
	LEVELS_KEPT_OPEN = 16
};

struct tree_name {
	char *name;
	uint64_t inode;
	int type;
};

/* One directory on the way down. */
struct tree_level {
	struct tree_name *items;
	size_t count, capacity;
	size_t next;
	int fd;
	uint64_t inode; /* noted when fd is closed, to check the way back */
	size_t path_length, depth;
	bool returns;
};

struct postponed_dir {
	char *path;
	size_t depth;
};

struct tree_walk_state {
	int top_dir, top_type;
	char *top_name, *top_path;
	bool has_begun;
	struct bytes path;
	struct {
		struct tree_level *items;
		size_t count, capacity;
	} levels;
	struct {
		struct postponed_dir *items;
		size_t count, capacity;
		size_t next;
	} postponed;
	int failure; /* errno */
};

/* A fault outranks a directory that is merely closed to the user. */
static void note_failure(struct tree_walk_state *state)
{
	if (!fs_is_missing(errno) && (!state->failure || !fs_is_fault(state->failure)))
		state->failure = errno;
}

static void level_cleanup(struct tree_level *level)
{
	ARRAY_EACH(item, level)
		free(item->name);
	free(level->items);
	fd_cleanup(&level->fd);
}

static void add_name(const char *name, uint64_t inode, int type, void *context)
{
	struct tree_level *level = context;

	*ARRAY_PUSH(level) = (struct tree_name){text_copy(name), inode, type};
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(((const struct tree_name *)a)->name, ((const struct tree_name *)b)->name);
}

/* The level two above the innermost, if that is one which does not stay open. */
static struct tree_level *closable_level(const struct tree_walk_state *state)
{
	size_t count = state->levels.count;

	return count > LEVELS_KEPT_OPEN + 2 ? &state->levels.items[count - 3] : NULL;
}

/* state->path is the directory's. */
static bool descend(struct tree_walk_state *state, int dir, const char *name, size_t depth)
{
	struct tree_level level = {
		.fd = fs_open_dir(dir, name), .path_length = state->path.size, .depth = depth};
	struct entry entry;

	if (level.fd < 0 || fs_each(level.fd, add_name, &level) < 0) {
		note_failure(state);
		level_cleanup(&level);
		return false;
	}
	mem_sort(level.items, level.count, sizeof(*level.items), compare_names);
	*ARRAY_PUSH(&state->levels) = level;

	struct tree_level *above = closable_level(state);

	if (above && fs_stat(above->fd, "", &entry) == 0) {
		above->inode = entry.inode;
		fd_cleanup(&above->fd);
	}
	return true;
}

/* By "..", which is checked, in case the tree was moved meanwhile. */
static int reopen(struct tree_level *level, const struct tree_level *below)
{
	struct entry entry;

	level->fd = openat(below->fd, "..", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (level->fd < 0 || fs_stat(level->fd, "", &entry) < 0)
		return -1;
	errno = ESTALE;
	return entry.inode == level->inode ? 0 : -1;
}

/* Gives false if the way back is lost. */
static bool ascend(struct tree_walk_state *state)
{
	struct tree_level *above = closable_level(state);

	if (above && above->fd < 0 && reopen(above, above + 1) < 0) {
		state->failure = errno;
		return false;
	}
	level_cleanup(&state->levels.items[--state->levels.count]);
	return true;
}

/* Makes the entry at hand the one that the innermost level gave last, or else the top. */
static void show_current(struct tree_walk *walk, bool is_leaving)
{
	struct tree_walk_state *state = walk->state;

	if (state->levels.count == 0) {
		bytes_truncate(&state->path, 0);
		bytes_add_text(&state->path, state->top_path);
		*walk = (struct tree_walk){
			.dir = state->top_dir, .name = state->top_name, .type = state->top_type};
	} else {
		const struct tree_level *level = &state->levels.items[state->levels.count - 1];
		const struct tree_name *item = &level->items[level->next - 1];

		bytes_truncate(&state->path, level->path_length);
		if (level->path_length > 0 && state->path.data[level->path_length - 1] != '/')
			bytes_add_text(&state->path, "/");
		bytes_add_text(&state->path, item->name);
		*walk = (struct tree_walk){.dir = level->fd,
					   .name = item->name,
					   .type = item->type,
					   .inode = item->inode,
					   .depth = level->depth + 1};
	}
	walk->path = bytes_text(&state->path);
	walk->is_leaving = is_leaving;
	walk->state = state;
}

static bool begin(struct tree_walk *walk)
{
	struct tree_walk_state *state = walk->state;
	struct entry top = {0};

	state->has_begun = true;
	if (fs_stat(state->top_dir, state->top_name, &top) < 0)
		note_failure(state);
	state->top_type = IFTODT(top.mode);
	show_current(walk, false);
	return top.mode != 0;
}

static void enter_postponed(struct tree_walk_state *state)
{
	const struct postponed_dir *dir = &state->postponed.items[state->postponed.next++];
	AUTO(mem) char *name = path_join(state->top_name, path_below(dir->path, state->top_path));

	bytes_truncate(&state->path, 0);
	bytes_add_text(&state->path, dir->path);
	descend(state, state->top_dir, name, dir->depth);
}

struct tree_walk tree_walk_at(int dir, const char *name, const char *path)
{
	struct tree_walk_state *state = mem_zeroed(1, sizeof(*state));

	state->top_dir = dir;
	state->top_name = text_copy(name);
	state->top_path = text_copy(path);
	return (struct tree_walk){.state = state};
}

struct tree_walk tree_walk_below(int dir, const char *name, const char *path)
{
	struct tree_walk walk = tree_walk_at(dir, name, path);

	walk.state->has_begun = true;
	bytes_add_text(&walk.state->path, path);
	descend(walk.state, dir, name, 0);
	return walk;
}

bool tree_walk_next(struct tree_walk *walk)
{
	struct tree_walk_state *state = walk->state;

	if (!state->has_begun)
		return begin(walk);
	for (;;) {
		if (state->levels.count == 0) {
			if (state->postponed.next == state->postponed.count)
				return false;
			enter_postponed(state);
			continue;
		}

		struct tree_level *level = &state->levels.items[state->levels.count - 1];
		bool returns = level->returns;

		if (level->next < level->count) {
			level->next++;
			show_current(walk, false);
			return true;
		}
		if (!ascend(state))
			return false;
		if (returns) {
			show_current(walk, true);
			return true;
		}
	}
}

bool tree_walk_enter(struct tree_walk *walk)
{
	return descend(walk->state, walk->dir, walk->name, walk->depth);
}

bool tree_walk_enter_and_return(struct tree_walk *walk)
{
	if (!tree_walk_enter(walk))
		return false;
	walk->state->levels.items[walk->state->levels.count - 1].returns = true;
	return true;
}

void tree_walk_enter_later(struct tree_walk *walk)
{
	*ARRAY_PUSH(&walk->state->postponed) =
		(struct postponed_dir){text_copy(walk->path), walk->depth};
}

/* The ".." of each subdirectory is one more link. Filesystems that do not count those say 1. */
bool tree_walk_is_at_leaf(const struct tree_walk *walk)
{
	struct entry entry;

	return fs_stat(walk->dir, walk->name, &entry) == 0 && entry.links == 2;
}

int tree_walk_check(const struct tree_walk *walk)
{
	errno = walk->state->failure;
	return walk->state->failure ? -1 : 0;
}

void tree_walk_cleanup(struct tree_walk *walk)
{
	struct tree_walk_state *state = walk->state;
	int code = errno;

	ARRAY_EACH(level, &state->levels)
		level_cleanup(level);
	ARRAY_EACH(dir, &state->postponed)
		free(dir->path);
	free(state->levels.items);
	free(state->postponed.items);
	free(state->top_name);
	free(state->top_path);
	bytes_cleanup(&state->path);
	free(state);
	errno = code;
}
