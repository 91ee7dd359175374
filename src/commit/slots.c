#include "commit/slots.h"

#include <stdio.h>
#include <unistd.h>

#include "base/fs/copy.h"
#include "base/fs/remove.h"
#include "base/path.h"
#include "base/progress.h"
#include "base/zone.h"
#include "changes/outside.h"

/* Up to here an fsync each is quicker than a syncfs, which also waits for unrelated data. */
enum {
	FEW_STEPS = 48
};

const char *slot_name(const struct transaction *transaction, const struct step *step,
		      char name[SLOT_NAME_SIZE])
{
	snprintf(name, SLOT_NAME_SIZE, "%zu", (size_t)(step - transaction->steps.items));
	return name;
}

static char *nearby_path(const struct session *session, int layer)
{
	return text_format("%s/" NEARBY_SLOTS "%s", session->layout.layers.items[layer].root,
			   session->id);
}

static bool on_one_mount(const char *a, const char *b)
{
	struct statx left, right;

	return statx(AT_FDCWD, a, 0, STATX_MNT_ID, &left) == 0 &&
	       statx(AT_FDCWD, b, 0, STATX_MNT_ID, &right) == 0 &&
	       left.stx_mnt_id == right.stx_mnt_id && left.stx_dev_major == right.stx_dev_major &&
	       left.stx_dev_minor == right.stx_dev_minor;
}

void slots_place(struct transaction *transaction, bool all_nearby)
{
	const struct session *session = transaction->session;

	for (size_t layer = 0; layer < session->layout.layers.count; layer++) {
		fd_cleanup(&transaction->slots[layer]);
		transaction->nearby[layer] =
			all_nearby ||
			!on_one_mount(session->path, session->layout.layers.items[layer].root);
	}
}

char *slots_path(const struct transaction *transaction, const struct step *step)
{
	if (transaction->nearby[step->layer])
		return nearby_path(transaction->session, step->layer);
	return text_format("%s/%s/" SLOTS_DIR, transaction->session->path, transaction->dir);
}

int slots_open(struct transaction *transaction, const struct step *step, bool create)
{
	int *fd = &transaction->slots[step->layer];

	if (*fd >= 0)
		return *fd;

	AUTO(mem) char *path = slots_path(transaction, step);

	if (create && mkdir(path, 0700) < 0 && errno != EEXIST)
		return -1;
	*fd = fs_open_dir(AT_FDCWD, path);
	/*
	 * After a kill it holds the old versions, which "git clean" and "git stash -u" must not
	 * take.
	 */
	if (*fd >= 0 && create && transaction->nearby[step->layer] &&
	    fs_create(*fd, ".gitignore", "*\n", 2, 0600) < 0 && errno != EEXIST)
		return -1;
	return *fd;
}

/* With few steps, only the directories of slots; else their whole filesystems. */
static int sync_slot_dirs(struct transaction *transaction)
{
	AUTO(progress) struct progress progress = progress_begin("writing to disk");

	for (size_t layer = 0; layer < transaction->session->layout.layers.count; layer++) {
		int fd = transaction->slots[layer];

		if (fd < 0)
			continue;
		if (transaction->steps.count > FEW_STEPS ? syncfs(fd) < 0 : fsync(fd) < 0)
			return -1;
	}
	return 0;
}

static int sync_entry(int dir, const char *name, uint32_t mode)
{
	if (!S_ISREG(mode) && !S_ISDIR(mode))
		return 0;

	AUTO(fd) int fd = fs_open(dir, name, O_RDONLY | O_NONBLOCK);

	if (fd < 0 && errno == EACCES)
		return syncfs(dir);
	if (fd < 0)
		return fs_is_missing(errno) ? 0 : -1;
	return fsync(fd);
}

int slots_sync_staged(struct transaction *transaction, struct error *err)
{
	char name[SLOT_NAME_SIZE];

	for (size_t i = 0; transaction->steps.count <= FEW_STEPS && i < transaction->steps.count;
	     i++) {
		const struct step *step = &transaction->steps.items[i];

		if (!(step->flags & STEP_IN_PLACE) &&
		    sync_entry(transaction->slots[step->layer], slot_name(transaction, step, name),
			       step->new.mode) < 0)
			return error_errno(err, "cannot write %s to disk", step->path);
	}
	for (size_t layer = 0; layer < transaction->session->layout.layers.count; layer++)
		if (transaction->slots[layer] >= 0 && transaction->nearby[layer] &&
		    sync_entry(AT_FDCWD, transaction->session->layout.layers.items[layer].root,
			       S_IFDIR) < 0)
			return error_errno(err, "cannot write the new files to disk");
	return sync_slot_dirs(transaction) < 0
		       ? error_errno(err, "cannot write the new files to disk")
		       : 0;
}

int slots_sync_swapped(struct transaction *transaction, struct error *err)
{
	AUTO(cursor) struct cursor cursor = CURSOR_AT(-1);

	for (size_t i = 0; transaction->steps.count <= FEW_STEPS && i < transaction->steps.count;
	     i++) {
		const struct step *step = &transaction->steps.items[i];
		int dir = step_open_parent(transaction, step, &cursor);

		if (dir < 0 && fs_is_missing(errno))
			continue; /* a later step removed it */
		if (dir < 0 ||
		    (step->flags & STEP_IN_PLACE
			     ? sync_entry(dir, step_name(transaction, step), step->new.mode)
			     : fsync(dir)) < 0)
			return error_errno(err, "cannot write %s to disk", step->path);
	}
	return sync_slot_dirs(transaction) < 0
		       ? error_errno(err, "cannot write the changes to disk")
		       : 0;
}

static int bring_home(int nearby, int home, const char *name)
{
	struct entry entry;

	if (fs_stat(nearby, name, &entry) < 0)
		return -1;
	if (!entry.mode)
		return 0;
	return remove_tree(home, name) < 0 ? -1 : copy_entry(nearby, name, home, name, &entry);
}

int slots_bring_home(struct transaction *transaction, struct error *err)
{
	AUTO(fd) int home = -1;
	char name[SLOT_NAME_SIZE];

	ARRAY_EACH(step, &transaction->steps) {
		if (!transaction->nearby[step->layer] || !step->old.mode ||
		    (step->flags & (STEP_IN_PLACE | STEP_TRAVELS)))
			continue;
		if (home < 0)
			home = fs_make_dirs(transaction->fd, SLOTS_DIR, 0700);
		if (home < 0 || bring_home(transaction->slots[step->layer], home,
					   slot_name(transaction, step, name)) < 0)
			return error_errno(err, "cannot keep the old %s for undo", step->path);
	}
	if (home >= 0 && syncfs(home) < 0)
		return error_errno(err, "cannot keep the old files for undo");
	return 0;
}

int slots_remove_nearby(const struct session *session, struct error *err)
{
	for (int layer = 0; layer < (int)session->layout.layers.count; layer++) {
		AUTO(mem) char *path = nearby_path(session, layer);
		struct entry entry;

		if (!zone_layer_is_reviewed(&session->layout, layer) &&
		    !outside_is_in_layer(session, layer))
			continue;
		if (fs_stat(AT_FDCWD, path, &entry) < 0 ||
		    (entry.mode && remove_tree(AT_FDCWD, path) < 0))
			return error_errno(err, "cannot remove %s", path);
	}
	return 0;
}
