#include "git/refs/start.h"

#include <errno.h>
#include <unistd.h>

#include "base/failure.h"
#include "git/repository.h"

#define KIND "git-followed"

static char *file_of(size_t repository)
{
	return text_format("git/%zu.followed", repository);
}

static int load(const struct session *session, size_t index, struct git_moves *moves,
		struct error *err)
{
	AUTO(mem) char *file = file_of(index);
	AUTO(table) struct table table = {0};
	int found = table_load(&table, session, file, KIND, err);

	if (found <= 0)
		return found;
	git_moves_get(&table, moves);
	return table.unsound ? session_damaged(session, file, err) : 0;
}

/* The refs that siblings share are noted for the first of them. */
static int load_all(const struct session *session, size_t index, struct git_moves *moves,
		    struct error *err)
{
	size_t first = repository_first(session, index);
	AUTO(git_moves) struct git_moves shared = {0};

	if (first != index && load(session, first, &shared, err) < 0)
		return -1;
	ARRAY_EACH(move, &shared)
		if (!git_ref_is_per_worktree(move->name))
			git_moves_add_copy(moves, move);
	return load(session, index, moves, err);
}

int start_read(struct git_state *state, const struct session *session, size_t index,
	       struct error *err)
{
	AUTO(git_moves) struct git_moves followed = {0};

	if (load_all(session, index, &followed, err) < 0 ||
	    git_state_of_view(state, session, &session->repositories.items[index], VIEW_START,
			      err) < 0)
		return -1;
	git_state_apply(state, &followed);
	ARRAY_EACH(move, &state->applied) {
		if (!text_equal(move->message, START_STAYS) ||
		    !text_equal(move->name, git_symbolic_target(state->checkout.head)))
			continue;
		free(state->checkout.tip);
		state->checkout.tip = text_copy_optional(move->old);
	}
	return 0;
}

/* Takes the later value of each ref. */
static int add_to_file(const struct session *session, size_t index, struct git_moves *moves,
		       struct error *err)
{
	AUTO(mem) char *file = file_of(index);
	AUTO(git_moves) struct git_moves earlier = {0};
	AUTO(strings) struct strings names = {0};
	AUTO(bytes) struct bytes out = {0};

	if (moves->count == 0)
		return 0;
	if (load(session, index, &earlier, err) < 0)
		return -1;
	ARRAY_EACH(move, moves)
		strings_add(&names, move->name);
	strings_sort(&names);
	ARRAY_EACH(move, &earlier)
		if (!strings_search(&names, move->name))
			git_moves_add_copy(moves, move);
	table_begin(&out, KIND);
	git_moves_put(&out, moves);
	return table_save(session, file, &out, err);
}

int start_move(const struct session *session, size_t index, const struct git_moves *moves,
	       struct error *err)
{
	size_t first = repository_first(session, index);
	AUTO(git_moves) struct git_moves own = {0};
	AUTO(git_moves) struct git_moves shared = {0};

	ARRAY_EACH(move, moves)
		git_moves_add_copy(first == index || git_ref_is_per_worktree(move->name) ? &own
											 : &shared,
				   move);
	return add_to_file(session, first, &shared, err) < 0
		       ? -1
		       : add_to_file(session, index, &own, err);
}

bool start_has_moved(const struct session *session, size_t index)
{
	AUTO(mem) char *file = file_of(index);

	return git_dir_has(session->fd, file);
}

int start_is_on_own_branch(const struct session *session, size_t index, struct error *err)
{
	AUTO(git_moves) struct git_moves followed = {0};

	if (load(session, index, &followed, err) < 0)
		return -1;
	ARRAY_EACH(move, &followed)
		if (text_equal(move->message, START_OWN_BRANCH))
			return 1;
	return 0;
}

int start_forget(const struct session *session, size_t index, struct error *err)
{
	AUTO(mem) char *file = file_of(index);

	if (unlinkat(session->fd, file, 0) < 0 && errno != ENOENT)
		return error_errno(err, "cannot remove %s/%s", session->path, file);
	return 0;
}

char *start_find_head(const struct session *session, size_t index)
{
	const struct repository *repository = &session->repositories.items[index];
	AUTO(mem)
	char *pin = repository_path_in(session, repository, LAYER_PIN, repository->git_dir);
	AUTO(git_state) struct git_state start = {0};
	char *head = start_has_moved(session, index) ? NULL : git_read_head_file(pin);
	struct error err;

	if (head)
		return head;
	if (start_read(&start, session, index, &err) == 0)
		return text_copy(start.checkout.head);
	failure_note_fault(&err);
	return NULL;
}
