#include "base/fs/swap.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "base/fs/copy.h"
#include "base/fs/remove.h"

static bool is_unsupported(int code)
{
	return code == EINVAL || code == ENOSYS || code == EOPNOTSUPP;
}

static int move_to_free_name(int from_dir, const char *from, int to_dir, const char *to)
{
	struct entry there;

	if (renameat2(from_dir, from, to_dir, to, RENAME_NOREPLACE) == 0)
		return 0;
	if (!is_unsupported(errno) || fs_stat(to_dir, to, &there) < 0)
		return -1;
	if (there.mode) {
		errno = EEXIST;
		return -1;
	}
	return renameat(from_dir, from, to_dir, to);
}

static int copy_aside(int dir, const char *name, int slots, const char *aside)
{
	struct entry entry;

	if (fs_stat(dir, name, &entry) < 0 || copy_entry(dir, name, slots, aside, &entry) < 0)
		return -1;
	return syncfs(slots);
}

/* A second name keeps the old file while the new one is renamed over it. */
static int swap_by_link(int slots, const char *slot, int dir, const char *name)
{
	AUTO(mem) char *aside = text_format("%s.linked", slot);

	if (linkat(dir, name, slots, aside, 0) < 0) {
		bool cannot_be_linked = errno == EPERM || errno == EMLINK || is_unsupported(errno);

		if (!cannot_be_linked || copy_aside(dir, name, slots, aside) < 0)
			return -1;
	}
	if (renameat(slots, slot, dir, name) < 0)
		return -1;
	return renameat(slots, aside, slots, slot);
}

/* A directory cannot take a file's place, or give up its own, in one step. */
static int swap_by_moving(int slots, const char *slot, int dir, const char *name)
{
	AUTO(mem) char *aside = text_format("%s.moved", slot);

	if (renameat(dir, name, slots, aside) < 0 || move_to_free_name(slots, slot, dir, name) < 0)
		return -1;
	return renameat(slots, aside, slots, slot);
}

static int swap(int slots, const char *slot, uint32_t slot_mode, int dir, const char *name,
		uint32_t mode)
{
	if (!mode)
		return move_to_free_name(slots, slot, dir, name);
	if (!slot_mode)
		return move_to_free_name(dir, name, slots, slot);
	if (renameat2(slots, slot, dir, name, RENAME_EXCHANGE) == 0)
		return 0;
	if (!is_unsupported(errno))
		return -1;
	if (S_ISDIR(slot_mode) || S_ISDIR(mode))
		return swap_by_moving(slots, slot, dir, name);
	return swap_by_link(slots, slot, dir, name);
}

/* Puts a copy in the place of an empty directory. The rename fails if that is empty no longer. */
static int renew_directory(int slots, const char *slot, int dir, const char *name)
{
	AUTO(mem) char *copy = text_format("%s.renewed", slot);
	struct entry entry;

	if (fs_stat(dir, name, &entry) < 0)
		return -1;
	if (!S_ISDIR(entry.mode)) {
		errno = ENOTDIR;
		return -1;
	}
	if (remove_tree(slots, copy) < 0 || copy_entry(dir, name, slots, copy, &entry) < 0)
		return -1;
	return renameat(slots, copy, dir, name);
}

int swap_entries(int slots, const char *slot, uint32_t slot_mode, int dir, const char *name,
		 uint32_t mode)
{
	if (swap(slots, slot, slot_mode, dir, name, mode) == 0)
		return 0;
	/* Where the host is an overlay itself, as in a container, only new directories can move. */
	if (errno != EXDEV || !S_ISDIR(mode) || renew_directory(slots, slot, dir, name) < 0)
		return -1;
	return swap(slots, slot, slot_mode, dir, name, mode);
}

int swap_repair(int slots, const char *slot, int dir, const char *name)
{
	AUTO(mem) char *linked = text_format("%s.linked", slot);
	AUTO(mem) char *moved = text_format("%s.moved", slot);
	struct entry in_slot, as_link, as_moved;

	if (fs_stat(slots, slot, &in_slot) < 0 || fs_stat(slots, linked, &as_link) < 0 ||
	    fs_stat(slots, moved, &as_moved) < 0)
		return -1;
	if (as_link.mode)
		return in_slot.mode ? unlinkat(slots, linked, 0)
				    : renameat(slots, linked, slots, slot);
	if (!as_moved.mode)
		return 0;
	if (in_slot.mode && dir >= 0 && move_to_free_name(slots, moved, dir, name) == 0)
		return 0;
	/* The host has filled the gap. The staged version can be made again; the old one cannot. */
	if (in_slot.mode && ((dir >= 0 && errno != EEXIST) || remove_tree(slots, slot) < 0))
		return -1;
	return renameat(slots, moved, slots, slot);
}
