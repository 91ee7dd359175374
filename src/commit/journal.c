#include "commit/journal.h"

#include <limits.h>
#include <string.h>

#include "base/path.h"

enum {
	PLAIN_VERSION = 1,
	MOVING_VERSION = 2 /* an older program would take a moved directory for a copy */
};

struct transaction transaction_new(struct session *session, const char *dir,
				   struct strings *notices)
{
	size_t layers = session->layout.layers.count;
	struct transaction transaction = {.session = session,
					  .dir = text_copy(dir),
					  .run_started = session->started,
					  .nearby = mem_zeroed(layers, sizeof(bool)),
					  .roots = mem_resize(NULL, layers, sizeof(int)),
					  .slots = mem_resize(NULL, layers, sizeof(int)),
					  .fd = -1,
					  .notices = notices};

	for (size_t i = 0; i < layers; i++)
		transaction.roots[i] = transaction.slots[i] = -1;
	return transaction;
}

bool transaction_is_undo(const struct transaction *transaction)
{
	return text_equal(path_name(transaction->dir), UNDO_DIR);
}

struct step *transaction_add_step(struct transaction *transaction, const char *path, int layer,
				  uint32_t flags)
{
	char *copy = text_copy(path);

	strings_take(&transaction->paths, copy);
	return transaction_add_step_for(transaction, copy, layer, flags);
}

struct step *transaction_add_step_for(struct transaction *transaction, const char *path, int layer,
				      uint32_t flags)
{
	struct step *step = ARRAY_PUSH(&transaction->steps);

	*step = (struct step){.path = path, .layer = layer, .flags = flags};
	if (flags & STEP_IN_PLACE)
		step->attrs = mem_zeroed(2, sizeof(struct bytes));
	if (flags & STEP_MERGED)
		step->hash = mem_zeroed(STEP_HASHES_SIZE, 1);
	return step;
}

const char *step_relative(const struct transaction *transaction, const struct step *step)
{
	return path_below(step->path, transaction->session->layout.layers.items[step->layer].root);
}

const char *step_name(const struct transaction *transaction, const struct step *step)
{
	return path_name(step_relative(transaction, step));
}

int step_open_parent(struct transaction *transaction, const struct step *step,
		     struct cursor *cursor)
{
	int *root = &transaction->roots[step->layer];

	if (*root < 0)
		*root = fs_open_dir(AT_FDCWD,
				    transaction->session->layout.layers.items[step->layer].root);
	return *root < 0 ? *root
			 : cursor_parent_in(cursor, *root, step_relative(transaction, step));
}

bool step_is_index(const struct step *step)
{
	if (!text_equal(path_name(step->path), "index"))
		return false;

	AUTO(mem) char *git_dir = path_parent(step->path);
	bool is_nested = strstr(git_dir, ".git/worktrees/") || strstr(git_dir, ".git/modules/");

	return (step->flags & STEP_INDEX) || is_nested || text_equal(path_name(git_dir), ".git");
}

char *transaction_reason(const struct transaction *transaction)
{
	return text_format("ephemeral: %s %s", transaction_is_undo(transaction) ? "undo" : "commit",
			   transaction->session->name);
}

const struct repository *update_repository(const struct transaction *transaction,
					   const struct ref_update *update)
{
	return &transaction->session->repositories.items[update->repository];
}

void ref_update_cleanup(struct ref_update *update)
{
	git_moves_cleanup(&update->moves);
	free(update->head);
	free(update->index);
	strings_cleanup(&update->released);
}

void transaction_cleanup(struct transaction *transaction)
{
	for (size_t i = 0; transaction->roots && i < transaction->session->layout.layers.count;
	     i++) {
		fd_cleanup(&transaction->roots[i]);
		fd_cleanup(&transaction->slots[i]);
	}
	ARRAY_EACH(step, &transaction->steps) {
		for (size_t i = 0; step->attrs && i < 2; i++)
			bytes_cleanup(&step->attrs[i]);
		free(step->attrs);
		free(step->hash);
	}
	ARRAY_EACH(update, &transaction->updates)
		ref_update_cleanup(update);
	bytes_cleanup(&transaction->branch);
	strings_cleanup(&transaction->paths);
	strings_cleanup(&transaction->uncovered);
	fd_cleanup(&transaction->fd);
	free(transaction->steps.items);
	free(transaction->updates.items);
	free(transaction->nearby);
	free(transaction->roots);
	free(transaction->slots);
	free(transaction->dir);
}

static void put_step(struct bytes *out, size_t index, const void *steps)
{
	const struct step *step = (const struct step *)steps + index;

	table_put_text(out, step->path);
	table_put_number(out, (uint64_t)step->layer);
	table_put_number(out, step->flags);
	table_put_entry(out, &step->old);
	table_put_entry(out, &step->new);
	for (size_t i = 0; step->attrs && i < 2; i++)
		table_put_blob(out, step->attrs[i].data, step->attrs[i].size);
	if (step->hash)
		table_put_blob(out, step->hash, STEP_HASHES_SIZE);
}

static void get_step(struct table *table, struct transaction *transaction)
{
	const struct layout *layout = &transaction->session->layout;
	const char *path = table_path(table);
	uint64_t layer = table_number(table);

	if (layer >= layout->layers.count || !path_below(path, layout->layers.items[layer].root)) {
		table->unsound = true;
		return;
	}

	struct step *step =
		transaction_add_step(transaction, path, (int)layer, (uint32_t)table_number(table));

	step->old = table_entry(table);
	step->new = table_entry(table);
	for (size_t i = 0, size; step->attrs && i < 2; i++) {
		const void *blob = table_blob(table, &size);

		bytes_add(&step->attrs[i], blob, size);
	}
	if (step->hash) {
		size_t size;
		const void *blob = table_blob(table, &size);

		memcpy(step->hash, blob, size < STEP_HASHES_SIZE ? size : STEP_HASHES_SIZE);
	}
}

static void put_update(struct bytes *out, const struct ref_update *update)
{
	table_put_number(out, update->repository);
	table_put_text(out, update->head);
	table_put_text(out, update->index);
	table_put_number(out, update->with_head);
	git_moves_put(out, &update->moves);
}

static void get_update(struct table *table, struct transaction *transaction)
{
	struct ref_update *update = ARRAY_PUSH(&transaction->updates);

	update->repository = table_number(table);
	update->head = table_optional_text(table);
	update->index = table_optional_text(table);
	update->with_head = table_number(table) != 0;
	git_moves_get(table, &update->moves);
	table->unsound |= update->repository >= transaction->session->repositories.count;
}

static int save_branch(const struct transaction *transaction, struct error *err)
{
	AUTO(mem) char *path = path_join(transaction->dir, BRANCH_FILE);
	AUTO(bytes) struct bytes out = {0};

	bytes_add(&out, transaction->branch.data, transaction->branch.size);
	return table_save(transaction->session, path, &out, err);
}

static int version_for(const struct transaction *transaction)
{
	ARRAY_EACH(step, &transaction->steps)
		if (step->flags & STEP_MOVED)
			return MOVING_VERSION;
	return PLAIN_VERSION;
}

int journal_save(const struct transaction *transaction, const char *name, struct error *err)
{
	AUTO(mem) char *path = path_join(transaction->dir, name);
	AUTO(bytes) struct bytes out = {0};
	struct table_records steps = {transaction->steps.count, put_step, transaction->steps.items};

	if (transaction->branch.size > 0 && save_branch(transaction, err) < 0)
		return -1;
	table_begin_version(&out, "journal", version_for(transaction));
	table_put_number(&out, transaction->is_partial);
	table_put_number(&out, (uint64_t)transaction->run_started);
	table_put_number(&out, (uint64_t)transaction->began);
	table_put_blob(&out, transaction->nearby, transaction->session->layout.layers.count);
	table_put_strings(&out, &transaction->uncovered);
	table_put_number(&out, transaction->updates.count);
	ARRAY_EACH(update, &transaction->updates)
		put_update(&out, update);
	return table_save_with(transaction->session, path, &out, &steps, err);
}

int journal_load(struct transaction *transaction, const char *name, struct error *err)
{
	AUTO(mem) char *path = path_join(transaction->dir, name);
	AUTO(table) struct table table = {0};
	int found = table_load_up_to(&table, transaction->session, path, "journal", MOVING_VERSION,
				     err);
	size_t layers;

	if (found <= 0)
		return found;
	transaction->is_partial = table_number(&table) != 0;
	transaction->run_started = (int64_t)table_number(&table);
	transaction->began = (int64_t)table_number(&table);

	const char *nearby = table_blob(&table, &layers);

	for (size_t i = 0; i < layers && i < transaction->session->layout.layers.count; i++)
		transaction->nearby[i] = nearby[i] != 0;
	table_paths(&table, &transaction->uncovered);
	for (uint64_t left = table_number(&table); left > 0 && !table.unsound; left--)
		get_update(&table, transaction);
	while (table_has_more(&table))
		get_step(&table, transaction);
	return table.unsound ? session_damaged(transaction->session, path, err) : 1;
}

int journal_latest(const struct session *session, struct error *err)
{
	AUTO(fd) int commits = fs_open_dir(session_lasting(session)->fd, "commits");
	AUTO(strings) struct strings names = {0};
	int latest = 0;

	if (fs_list(commits, &names) < 0)
		return error_errno(err, "cannot list %s/commits", session->path);
	ARRAY_EACH(name, &names) {
		long number = strtol(*name, NULL, 10);

		if (number > latest && number < INT_MAX)
			latest = (int)number;
	}
	return latest;
}
