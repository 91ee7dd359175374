#include "overlay/withheld.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/failure.h"
#include "base/fs/remove.h"
#include "base/path.h"
#include "base/zone.h"
#include "overlay/lowers.h"
#include "session/table.h"

#define KIND "withheld"
/* The first is renamed to the second once its lines are back. */
#define PRESENT_FILE "withheld"
#define PAST_FILE "withheld.past"
#define STAGED_FILE "withheld.next"

int withheld_save(const struct withheld *withheld, const struct session *session, bool is_durable,
		  struct error *err)
{
	AUTO(bytes) struct bytes out = {0};

	table_begin(&out, KIND);
	ARRAY_EACH(file, withheld) {
		table_put_text(&out, file->path);
		table_put_number(&out, file->is_placed);
		table_put_blob(&out, file->shown_hash, HASH_SIZE);
		table_put_number(&out, file->pieces.count);
		ARRAY_EACH(piece, &file->pieces) {
			table_put_blob(&out, bytes_text(&piece->shown), piece->shown.size);
			table_put_blob(&out, bytes_text(&piece->original), piece->original.size);
			table_put_number(&out, piece->rank);
			table_put_number(&out, piece->stands_alone);
		}
	}
	if (is_durable)
		return table_save(session, PRESENT_FILE, &out, err);
	if (table_save_unsynced(session, STAGED_FILE, &out, err) < 0)
		return -1;
	if (renameat(session->fd, STAGED_FILE, session->fd, PRESENT_FILE) < 0)
		return error_errno(err, "cannot write to %s", session->path);
	return 0;
}

static void read_bytes(struct table *table, struct bytes *out)
{
	size_t size = 0;
	const void *data = table_blob(table, &size);

	bytes_add(out, size ? data : "", size);
}

int withheld_load(struct withheld *withheld, const struct session *session, bool is_past,
		  struct error *err)
{
	const char *name = is_past ? PAST_FILE : PRESENT_FILE;
	AUTO(table) struct table table = {0};
	int found = table_load(&table, session, name, KIND, err);

	while (found > 0 && table_has_more(&table) && !table.unsound) {
		struct withheld_file *file = ARRAY_PUSH(withheld);
		AUTO(bytes) struct bytes hash = {0};

		file->path = text_copy(table_path(&table));
		file->is_placed = table_number(&table);
		read_bytes(&table, &hash);
		if (hash.size == HASH_SIZE)
			memcpy(file->shown_hash, hash.data, HASH_SIZE);
		for (uint64_t count = table_number(&table); count > 0 && !table.unsound; count--) {
			struct withheld_piece *piece = ARRAY_PUSH(&file->pieces);

			read_bytes(&table, &piece->shown);
			read_bytes(&table, &piece->original);
			piece->rank = table_number(&table);
			piece->stands_alone = table_number(&table);
		}

		const struct rule *rule = layout_rule_for(&session->layout, file->path);

		table.unsound |= !rule || rule->layer < 0;
	}
	if (found > 0 && table.unsound)
		return session_damaged(session, name, err);
	return found < 0 ? -1 : 0;
}

/* Opens the upper directory of the layer that holds path. */
static int open_upper(const struct session *session, const char *path, const char **relative)
{
	int layer = layout_rule_for(&session->layout, path)->layer;

	*relative = path_below(path, session->layout.layers.items[layer].root);
	return session_open_layer(session, (size_t)layer, "upper");
}

static bool is_in_overlay(const struct session *session, const char *path)
{
	const struct layout *layout = &session->layout;

	return layout->layers.items[layout_rule_for(layout, path)->layer].kind == LAYER_OVERLAY;
}

static int make_parent(const struct session *session, const char *path)
{
	AUTO(mem) char *parent = path_parent(path);
	const char *relative;

	if (is_in_overlay(session, path))
		return lowers_make_dirs(session, "upper", parent);

	AUTO(fd) int upper = open_upper(session, path, &relative);
	AUTO(mem) char *above = path_parent(relative);

	return fs_make_dirs(upper, above, 0700);
}

/*
 * A rename onto a file makes ext4 write the new one to disk, and its removal then waits for that.
 * An exchange is as atomic, and does neither.
 */
static int publish(const struct session *session, int dir, const char *name, bool may_hold_work)
{
	if (!may_hold_work && renameat2(session->fd, STAGED_FILE, dir, name, RENAME_EXCHANGE) == 0)
		return remove_tree(session->fd, STAGED_FILE);
	return renameat(session->fd, STAGED_FILE, dir, name);
}

int withheld_write(const struct session *session, const char *path, struct version model,
		   const struct bytes *text, bool may_hold_work, struct error *err)
{
	AUTO(fd) int dir = make_parent(session, path);

	model.content = text;
	if (dir < 0 || remove_tree(session->fd, STAGED_FILE) < 0 ||
	    version_copy(model, session->fd, STAGED_FILE) < 0 ||
	    publish(session, dir, path_name(path), may_hold_work) < 0)
		return error_errno(err, "cannot write the session's copy of %s", path);
	return 0;
}

bool withheld_is_as_shown(const struct withheld_file *file, const struct bytes *text)
{
	struct hash hash = hash_begin();
	uint8_t sum[HASH_SIZE];

	hash_add(&hash, bytes_text(text), text->size);
	hash_end(&hash, sum);
	return memcmp(sum, file->shown_hash, HASH_SIZE) == 0;
}

/* The command cannot have meant to remove what it never saw. A repository's config goes with it. */
static int restore_removed(const struct session *session, const struct withheld_file *file,
			   int upper, const char *relative, struct error *err)
{
	AUTO(fd) int dir = fs_open_parent(upper, relative);
	AUTO(bytes) struct bytes text = {0};
	struct version host;

	if (!could_read_own(dir, file->path) || strstr(file->path, ".git/") ||
	    !could_read(version_find(&host, AT_FDCWD, file->path), file->path) ||
	    !S_ISREG(host.entry.mode))
		return 0;
	withheld_put_back(file, &text);
	return withheld_write(session, file->path, host, &text, true, err);
}

static int restore_file(const struct session *session, const struct withheld_file *file,
			struct error *err)
{
	const char *relative;
	AUTO(fd) int upper = open_upper(session, file->path, &relative);
	AUTO(bytes) struct bytes text = {0};
	struct version own;

	if (version_find(&own, upper, relative) < 0)
		return error_errno(err, "cannot look at the session's copy of %s", file->path);
	/* A moment was given only what is reviewed. */
	if (session->running && !own.entry.mode && !zone_is_reviewed(&session->layout, file->path))
		return 0;
	if (own.entry.whiteout || (!own.entry.mode && !is_in_overlay(session, file->path)))
		return restore_removed(session, file, upper, relative, err);
	/* A file that has grown past the limit shows in the review, as it is. */
	if (!S_ISREG(own.entry.mode) || own.entry.size > WITHHELD_FILE_LIMIT)
		return 0;
	if (version_read(own, WITHHELD_FILE_LIMIT, &text) < 0)
		return error_errno(err, "cannot read the session's copy of %s", file->path);

	/* Settling drops an unchanged copy only where it is reviewed. */
	bool is_scratch = layout_rule_for(&session->layout, file->path)->access == ACCESS_SCRATCH;
	bool is_as_shown = withheld_is_as_shown(file, &text);
	/* A session that goes if it is empty has had no earlier run. */
	bool may_hold_work = !is_as_shown || !session->goes_if_empty;

	if (file->is_placed && is_scratch && is_as_shown) {
		AUTO(fd) int dir = fs_open_parent(upper, relative);

		if (dir < 0 || unlinkat(dir, path_name(relative), 0) < 0)
			return error_errno(err, "cannot remove the session's copy of %s",
					   file->path);
		return 0;
	}
	withheld_put_back(file, &text);
	return withheld_write(session, file->path, own, &text, may_hold_work, err);
}

int withheld_restore(const struct session *session, struct error *err)
{
	AUTO(withheld) struct withheld withheld = {0};

	if (withheld_load(&withheld, session, false, err) < 0) {
		/* A power cut took the list. The review then shows each line that would be
		 * replaced. */
		if (!session->unsynced || fs_is_fault(err->code))
			return -1;
		withheld_cleanup(&withheld);
	}
	ARRAY_EACH(file, &withheld)
		if (restore_file(session, file, err) < 0)
			return -1;
	if (failure_check(err) < 0)
		return -1;
	if (withheld.count > 0 && renameat(session->fd, PRESENT_FILE, session->fd, PAST_FILE) < 0)
		return error_errno(err, "cannot write to %s", session->path);
	return 0;
}

void withheld_cleanup(struct withheld *withheld)
{
	ARRAY_EACH(file, withheld) {
		ARRAY_EACH(piece, &file->pieces) {
			bytes_cleanup(&piece->shown);
			bytes_cleanup(&piece->original);
		}
		free(file->pieces.items);
		free(file->path);
	}
	free(withheld->items);
	*withheld = (struct withheld){0};
}
