#include "commit/refs.h"

#include <string.h>
#include <unistd.h>

#include "base/advice.h"
#include "base/escape.h"
#include "base/path.h"
#include "changes/git/refs.h"
#include "commit/transaction.h"
#include "git/objects.h"
#include "git/pin.h"

bool refs_move_checkout(const struct git_moves *moves)
{
	ARRAY_EACH(move, moves)
		if (text_equal(move->name, "HEAD") || text_after(move->name, "refs/heads/"))
			return true;
	return false;
}

static char *pack_dir_on_host(const struct repository *repository)
{
	return path_join(repository->common_dir, "objects/pack");
}

char *refs_pack_source(const struct transaction *transaction, const struct step *step)
{
	const struct session *session = transaction->session;

	for (size_t i = 0; (step->flags & STEP_FOREVER) && i < session->repositories.count; i++) {
		AUTO(mem) char *host = pack_dir_on_host(&session->repositories.items[i]);
		AUTO(mem) char *quarantine = objects_pack_dir(i);
		const char *name = path_below(step->path, host);

		if (name)
			return path_join(quarantine, name);
	}
	return NULL;
}

/* Git sees a pack once its index is there, so that comes last. */
static int add_pack(struct transaction *transaction, size_t index, struct error *err)
{
	const struct repository *repository = &transaction->session->repositories.items[index];
	AUTO(mem) char *quarantine = objects_pack_dir(index);
	AUTO(mem) char *host = pack_dir_on_host(repository);
	AUTO(fd) int from = fs_open_dir(transaction->session->fd, quarantine);
	AUTO(strings) struct strings names = {0};
	struct entry ours, theirs;

	if (fs_list(from, &names) < 0)
		return error_errno(err, "cannot list the session's git objects");
	if (names.count > 0)
		strings_take(&names, path_join(host, ""));
	for (size_t i = names.count; i-- > 0;) {
		bool is_dir = i == names.count - 1;
		const char *name = is_dir ? "" : names.items[i];
		AUTO(mem) char *path = path_join(host, name);

		if (fs_stat(from, name, &ours) < 0 || fs_stat(AT_FDCWD, path, &theirs) < 0)
			return error_errno(err, "cannot look at %s", path);
		if (!theirs.mode)
			transaction_add_step(transaction, path,
					     repository_layer(transaction->session, repository),
					     STEP_FOREVER)
				->new = ours;
	}
	return 0;
}

static bool is_taken(const struct git_state *host, const char *name)
{
	ARRAY_EACH(ref, &host->refs)
		if (path_below(ref->name, name) || path_below(name, ref->name))
			return true;
	return false;
}

char *refs_history_command(const struct session *session, size_t repository, const char *options)
{
	const char *dir = session->repositories.items[repository].common_dir;
	AUTO(mem) char *cwd = getcwd(NULL, 0);
	const char *below = cwd ? path_below(dir, cwd) : NULL;
	AUTO(bytes) struct bytes rest = {0};

	bytes_printf(&rest, "--on-conflict host%s --", options);
	advice_add_word(&rest, below && *below ? below : dir);
	return advice_command("commit", session->name, rest.data);
}

static bool writes_work_tree(const struct changes *changes, const struct commit_plan *plan)
{
	ARRAY_EACH(change, changes)
		if (commit_plan_fate(plan, change) == FATE_WRITE && change->git == GIT_NONE &&
		    !change->ignored_from && changes_in_workspace(changes, change))
			return true;
	return false;
}

/*
 * From anywhere but the top of its work tree, git might take another repository for the one meant.
 */
static char *merge_command(const struct session *session, size_t repository, const char *ref)
{
	const char *git_dir = session->repositories.items[repository].git_dir;
	bool is_workspaces = text_equal(git_dir, session->layout.git_dir);
	AUTO(mem)
	char *tree = is_workspaces ? text_copy(session->layout.workspace) : path_parent(git_dir);
	AUTO(mem) char *cwd = getcwd(NULL, 0);
	struct bytes command = {0};

	bytes_add_text(&command, "git");
	if (!is_workspaces && !text_equal(path_name(git_dir), ".git")) {
		advice_add_word(&command,
				"--git-dir"); /* a submodule's, which names its work tree */
		advice_add_word(&command, git_dir);
	} else if (!text_equal(cwd, tree)) {
		advice_add_word(&command, "-C");
		advice_add_word(&command, tree);
	}
	advice_add_word(&command, "merge");
	advice_add_word(&command, ref);
	return command.data;
}

/* Git refuses to merge over the files that this commit leaves uncommitted. */
static void advise_merge(const struct changes *changes, const struct commit_plan *plan,
			 size_t repository, const char *ref, struct strings *saved)
{
	AUTO(mem) char *merge = merge_command(changes->session, repository, ref);
	AUTO(mem) char *undo = advice_command("undo", changes->session->name, NULL);
	AUTO(mem)
	char *history = refs_history_command(changes->session, repository,
					     plan->skips_sensitive ? " --skip-sensitive" : "");

	if (!writes_work_tree(changes, plan)) {
		strings_take(saved, text_format("to join the two: %s", merge));
		return;
	}
	strings_add(saved, "its files are now uncommitted changes. To merge instead:");
	strings_take(saved, text_format("  %s", undo));
	strings_take(saved, text_format("  %s", history));
	strings_take(saved, text_format("  %s", merge));
}

static void save_aside(struct ref_update *update, const struct changes *changes,
		       const struct commit_plan *plan, const struct git_state *host,
		       const struct ref_move *move, struct strings *saved)
{
	const struct session *session = changes->session;
	const char *branch = text_after(move->name, "refs/heads/");
	const char *brief = branch ? branch : text_after(move->name, "refs/");
	AUTO(mem)
	char *name = text_format("refs/ephemeral/%s/%s", session->name, brief ? brief : move->name);

	for (unsigned number = 2;
	     is_taken(host, name) && !text_equal(git_state_ref(host, name), move->new); number++) {
		free(name);
		name = text_format("refs/ephemeral/%s-%u/%s", session->name, number,
				   brief ? brief : move->name);
	}
	if (!git_state_ref(host, name))
		git_moves_add(&update->moves, name, NULL, move->new, NULL);
	strings_take(saved, text_format("the host keeps its %s; the session's is saved as %s",
					branch ? branch : move->name, name));
	if (text_equal(move->name, "HEAD") ||
	    text_equal(move->name, git_symbolic_target(host->checkout.head)))
		advise_merge(changes, plan, update->repository, name, saved);
}

static void add_change(struct ref_update *update, const struct changes *changes,
		       const struct commit_plan *plan, const struct change *change,
		       const struct git_state *host, struct strings *saved)
{
	const struct ref_move *move = change->move;

	if (commit_plan_fate(plan, change) == FATE_YIELD) {
		if (move && move->saved_aside)
			save_aside(update, changes, plan, host, move, saved);
		else if (move && !change->conflict)
			strings_add(saved, "a stash entry that the session dropped stays, since "
					   "not all of its files were written");
		else if (move)
			strings_take(saved,
				     text_format("%s stays as the host has it: it %s", move->name,
						 conflict_describe(change->conflict)));
		return;
	}
	if (move)
		git_moves_add(&update->moves, move->name, move->old, move->new, move->message);
	if (move && text_equal(move->name, "HEAD")) {
		free(update->head);
		update->head = text_copy(move->new);
	}
	if (change->git == GIT_INDEX) {
		free(update->index);
		update->index = text_copy(repository_session_index(changes, change->repository));
	}
	update->with_head |=
		change->git == GIT_INDEX ||
		(move && (text_equal(move->name, "HEAD") ||
			  text_equal(move->name, git_symbolic_target(host->checkout.head))));
}

static int add_update(struct transaction *transaction, const struct changes *changes,
		      const struct commit_plan *plan, size_t index, struct strings *saved,
		      struct error *err)
{
	const struct repository *repository = &changes->session->repositories.items[index];
	AUTO(git_state) struct git_state host = {0};
	struct ref_update *update = ARRAY_PUSH(&transaction->updates);

	update->repository = index;
	if (git_state_of_host(&host, repository, err) < 0)
		return -1;
	update->head = text_copy(host.checkout.head);
	update->index = text_copy(host.checkout.index);
	for (size_t i = 0; i < changes->count; i++)
		if (changes->items[i].repository == (int)index && plan->fates[i] != FATE_LEAVE)
			add_change(update, changes, plan, &changes->items[i], &host, saved);
	if (update->with_head || refs_move_checkout(&update->moves))
		return transaction_lock_index(transaction, index, err);
	return 0;
}

int refs_add_to_commit(struct transaction *transaction, const struct changes *changes,
		       const struct commit_plan *plan, struct strings *saved, struct error *err)
{
	for (size_t index = 0; index < changes->session->repositories.count; index++) {
		bool has_unit = false;

		for (size_t i = 0; i < changes->count; i++)
			has_unit |= plan->fates[i] != FATE_LEAVE &&
				    changes->items[i].repository == (int)index &&
				    changes->items[i].conflict != CONFLICT_REPOSITORY;
		if (has_unit && (add_update(transaction, changes, plan, index, saved, err) < 0 ||
				 add_pack(transaction, index, err) < 0))
			return -1;
	}
	return 0;
}
