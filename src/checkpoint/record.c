#include "checkpoint/record.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "base/advice.h"
#include "base/notice.h"

#define KIND "checkpoint"

static char *file_of(uint64_t number)
{
	return text_format(CHECKPOINTS_DIR "/%" PRIu64, number);
}

static void note_number(const char *name, uint64_t inode, int type, void *context)
{
	const size_t most_digits =
		18; /* a large file is named by its hash, which may have no letter */
	uint64_t *highest = context;
	size_t digits = strspn(name, "0123456789");

	(void)inode;
	(void)type;
	if (!name[digits] && digits <= most_digits)
		*highest = MAX(*highest, strtoull(name, NULL, 10));
}

int checkpoint_find_latest(const struct session *session, uint64_t *number, struct error *err)
{
	AUTO(fd) int dir = fs_open_dir(session_lasting(session)->fd, CHECKPOINTS_DIR);

	*number = 0;
	if (dir != FS_ABSENT && fs_each(dir, note_number, number) < 0)
		return error_errno(err, "cannot list the checkpoints of session %s", session->name);
	return 0;
}

static void get_fields(struct table *table, struct checkpoint *checkpoint)
{
	uint64_t kind = table_number(table);
	size_t size;

	table->unsound |= kind == 0 || kind >= CHECKPOINT_KIND_END;
	checkpoint->kind = (enum checkpoint_kind)kind;
	checkpoint->label = table_optional_text(table);
	checkpoint->time = (int64_t)table_number(table);
	checkpoint->was_running = table_number(table);
	checkpoint->has_own_files = table_number(table);
	checkpoint->started = (int64_t)table_number(table);
	checkpoint->booted = (int64_t)table_number(table);

	const void *flags = table_blob(table, &size);

	bytes_add(&checkpoint->is_unsure, flags, size);
	checkpoint->pack_size = table_number(table);

	struct content_id top = content_id_get(table);

	checkpoint->top = tree_top(&top);
}

int checkpoint_load(struct checkpoint *checkpoint, const struct session *session, uint64_t number,
		    struct error *err)
{
	AUTO(mem) char *file = file_of(number);
	AUTO(table) struct table table = {0};
	int found = table_load(&table, session_lasting(session), file, KIND, err);

	*checkpoint = (struct checkpoint){.number = number};
	if (found < 0 && err->code)
		return -1;
	if (found == 0) {
		(void)error_set(err, "session %s has no checkpoint @%" PRIu64, session->name,
				number);
		return error_advise(err, "see its checkpoints:", "log", session->name, NULL);
	}
	if (found > 0)
		get_fields(&table, checkpoint);
	if (found > 0 && !table.unsound)
		return 0;
	checkpoint_cleanup(checkpoint);
	return error_set(
		err, "checkpoint @%" PRIu64 " of session %s is damaged, or of a newer ephemeral",
		number, session->name);
}

int checkpoints_load(struct checkpoints *all, const struct session *session, struct error *err)
{
	uint64_t latest;

	if (checkpoint_find_latest(session, &latest, err) < 0)
		return -1;
	for (uint64_t number = 1; number <= latest; number++) {
		struct checkpoint checkpoint;

		if (checkpoint_load(&checkpoint, session, number, err) == 0)
			*ARRAY_PUSH(all) = checkpoint;
		else if (err->code)
			return -1;
		else
			notice("%s", err->message);
	}
	return 0;
}

int checkpoint_save(const struct checkpoint *checkpoint, const struct session *session,
		    struct error *err)
{
	AUTO(mem) char *file = file_of(checkpoint->number);
	AUTO(bytes) struct bytes out = {0};

	table_begin(&out, KIND);
	table_put_number(&out, checkpoint->kind);
	table_put_text(&out, checkpoint->label);
	table_put_number(&out, (uint64_t)checkpoint->time);
	table_put_number(&out, checkpoint->was_running);
	table_put_number(&out, checkpoint->has_own_files);
	table_put_number(&out, (uint64_t)checkpoint->started);
	table_put_number(&out, (uint64_t)checkpoint->booted);
	table_put_blob(&out, bytes_text(&checkpoint->is_unsure), checkpoint->is_unsure.size);
	table_put_number(&out, checkpoint->pack_size);
	content_id_put(&out, &checkpoint->top.content);
	return table_save(session, file, &out, err);
}

struct tree_node *checkpoint_layer(const struct checkpoint *checkpoint, size_t layer,
				   const char *part)
{
	AUTO(mem) char *name = text_format("layers/%zu.%s", layer, part);

	return checkpoint ? tree_find(&checkpoint->top, name) : NULL;
}

void checkpoint_cleanup(struct checkpoint *checkpoint)
{
	free(checkpoint->label);
	bytes_cleanup(&checkpoint->is_unsure);
	tree_node_cleanup(&checkpoint->top);
	*checkpoint = (struct checkpoint){0};
}

void checkpoints_cleanup(struct checkpoints *all)
{
	ARRAY_EACH(checkpoint, all)
		checkpoint_cleanup(checkpoint);
	free(all->items);
	*all = (struct checkpoints){0};
}

int checkpoint_store_failed(const struct checkpoint_store *store, struct error *err)
{
	if (errno == EBADMSG)
		return error_set(err, "the checkpoints of session %s are damaged",
				 store->session->name);
	return error_errno(err, "cannot use %s/" CHECKPOINTS_DIR, store->session->path);
}

int checkpoint_store_open(struct checkpoint_store *store, const struct session *session,
			  struct error *err)
{
	if (store->dir >= 0)
		return 0;
	store->session = session;
	store->dir = fs_open_dir(session->fd, CHECKPOINTS_DIR);
	if (store->dir < 0 || content_store_open(&store->content, store->dir) < 0)
		return checkpoint_store_failed(store, err);
	return 0;
}

int checkpoint_open(struct checkpoint *checkpoint, const struct checkpoint_store *store,
		    struct error *err)
{
	return tree_load(&checkpoint->top, &store->content) < 0
		       ? checkpoint_store_failed(store, err)
		       : 0;
}

void checkpoint_close(struct checkpoint *checkpoint)
{
	struct content_id top = checkpoint->top.content;

	tree_node_cleanup(&checkpoint->top);
	checkpoint->top = tree_top(&top);
}

void checkpoint_store_cleanup(struct checkpoint_store *store)
{
	content_store_cleanup(&store->content);
	fd_cleanup(&store->dir);
}
