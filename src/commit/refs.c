#include "commit/refs.h"

#include <errno.h>

#include <string.h>
#include <unistd.h>

#include "base/advice.h"
#include "base/escape.h"
#include "base/path.h"
#include "changes/git/refs.h"
#include "commit/transaction.h"
#include "git/objects.h"
#include "git/refs/plan.h"
#include "git/repository.h"

/* Whether git's lock on the index is needed for these moves. */
static bool moves_checkout(const struct git_moves *moves)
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
		const char *name = path_below(step->path, host);

		for (enum pack_source source = 0; name && source <= PACKS_OF_COMMIT; source++) {
			AUTO(mem) char *dir = objects_pack_dir(session, i, source);
			AUTO(mem) char *path = path_join(dir, name);

			struct entry entry;

			if (fs_stat(session->fd, path, &entry) < 0)
				return NULL;
			if (entry.mode)
				return text_copy(path);
		}
	}
	errno = ENOENT;
	return NULL;
}

static bool has_step_for(const struct transaction *transaction, const char *path)
{
	ARRAY_EACH(step, &transaction->steps)
		if (text_equal(step->path, path))
			return true;
	return false;
}

/* Git sees a pack once its index is there, so that comes last. */
int refs_add_packs(struct transaction *transaction, size_t index, enum pack_source source,
		   struct error *err)
{
	const struct session *session = transaction->session;
	const struct repository *repository = &session->repositories.items[index];
	AUTO(mem) char *packs = objects_pack_dir(session, index, source);
	AUTO(mem) char *host = pack_dir_on_host(repository);
	AUTO(fd) int from = fs_open_dir(session->fd, packs);
	AUTO(strings) struct strings names = {0};
	struct entry ours, theirs;

	if (fs_list(from, &names) < 0)
		return error_errno(err, "cannot list the session's git objects");
	if (names.count > 0)
		strings_add(&names, ""); /* the directory itself */
	for (size_t i = names.count; i-- > 0;) {
		AUTO(mem) char *path = path_join(host, names.items[i]);

		if (fs_stat(from, names.items[i], &ours) < 0 ||
		    fs_stat(AT_FDCWD, path, &theirs) < 0)
			return error_errno(err, "cannot look at %s", path);
		if (!theirs.mode && !has_step_for(transaction, path))
			transaction_add_step(transaction, path,
					     repository_layer(session, repository), STEP_FOREVER)
				->new = ours;
	}
	return 0;
}

/* The command that commits a repository's history and no file. */
static char *history_command(const struct session *session, size_t repository, const char *options)
{
	const char *dir = session->repositories.items[repository].common_dir;
	AUTO(mem) char *cwd = getcwd(NULL, 0);
	const char *below = cwd ? path_below(dir, cwd) : NULL;
	AUTO(bytes) struct bytes rest = {0};

	bytes_printf(&rest, "--on-conflict host%s --", options);
	advice_add_word(&rest, below && *below ? below : dir);
	return advice_command("commit", session->name, rest.data);
}

static bool is_of_workspace(const struct session *session, size_t repository)
{
	return text_equal(session->repositories.items[repository].git_dir, session->layout.git_dir);
}

char *refs_branch_command(const struct session *session, size_t repository, const char *options)
{
	AUTO(bytes) struct bytes rest = {0};

	if (!is_of_workspace(session, repository))
		return history_command(session, repository, options);
	bytes_add_text(&rest, "--branch");
	advice_add_word(&rest, session->name);
	bytes_add_text(&rest, options);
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
char *refs_merge_command(const struct session *session, size_t repository, const char *ref)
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
	const struct session *session = changes->session;
	bool would_be_branch =
		writes_work_tree(changes, plan) && is_of_workspace(session, repository);
	AUTO(mem)
	char *merge =
		refs_merge_command(session, repository, would_be_branch ? session->name : ref);
	AUTO(mem) char *undo = advice_command("undo", changes->session->name, NULL);
	AUTO(mem)
	char *history = refs_branch_command(changes->session, repository,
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

/* One repository's update, while it is put together. */
struct update_draft {
	const struct commit_plan *plan;
	const struct repository_change *repository;
	struct ref_update *update;
	struct git_state host;
	struct strings *saved;
};

static void update_draft_cleanup(struct update_draft *draft)
{
	git_state_cleanup(&draft->host);
}

static bool is_hosts_checkout(const struct update_draft *draft, const char *name)
{
	return text_equal(name, "HEAD") || text_equal(name, git_state_branch(&draft->host));
}

static void save_aside(struct update_draft *draft, const struct git_move *move)
{
	const struct changes *changes = draft->plan->selection->changes;
	AUTO(mem)
	char *name = ref_name_aside(&draft->host, changes->session->name, move->name, move->new);

	if (!git_state_ref(&draft->host, name))
		git_moves_add(&draft->update->moves, name, NULL, move->new, NULL);
	strings_take(draft->saved,
		     text_format("the host keeps its %s; the session's is saved as %s",
				 git_brief_name(move->name), name));
	if (is_hosts_checkout(draft, move->name))
		advise_merge(changes, draft->plan, draft->repository->index, name, draft->saved);
}

static void add_ref(struct update_draft *draft, const struct ref_change *ref)
{
	const struct git_move *move = &ref->move;
	struct ref_update *update = draft->update;

	if (commit_plan_ref_fate(draft->plan, draft->repository, ref) == FATE_WRITE) {
		bool only_gains = ref->gained > 0 && ref->lost == 0;

		if (git_is_object_id(move->old) && !only_gains)
			strings_add(&update->released, move->old);
		git_moves_add_copy(&update->moves, move);
		update->with_head |= is_hosts_checkout(draft, move->name);
		if (text_equal(move->name, "HEAD")) {
			free(update->head);
			update->head = text_copy(move->new);
		}
	} else if (ref->saved_aside) {
		save_aside(draft, move);
	} else if (!ref->conflict) {
		strings_add(draft->saved, "a stash entry that the session dropped stays, since not "
					  "all of its files were written");
	} else {
		strings_take(draft->saved,
			     text_format("%s stays as the host has it: it %s", move->name,
					 conflict_describe(ref->conflict)));
	}
}

static bool writes_index(const struct commit_plan *plan, size_t repository)
{
	ARRAY_EACH(change, plan->selection->changes)
		if (change->git == GIT_INDEX && change->repository == (int)repository)
			return commit_plan_fate(plan, change) == FATE_WRITE;
	return false;
}

/* What some ref still leads to afterwards needs no copy. */
static void exclude_remaining(struct ref_update *update, const struct git_state *host)
{
	AUTO(strings) struct strings moved = {0};

	if (update->released.count == 0 && !update->releases_staged)
		return;
	ARRAY_EACH(move, &update->moves) {
		strings_add(&moved, move->name);
		if (git_is_object_id(move->new) && git_is_ref_name(move->name))
			strings_take(&update->released, text_format("^%s", move->new));
	}
	strings_sort(&moved);
	ARRAY_EACH(ref, &host->refs)
		if (git_is_object_id(ref->value) && git_is_ref_name(ref->name) &&
		    !strings_search(&moved, ref->name))
			strings_take(&update->released, text_format("^%s", ref->value));
	if (update->releases_staged && host->checkout.tip &&
	    !strings_contain(&update->released, host->checkout.tip))
		strings_take(&update->released, text_format("^%s^{tree}", host->checkout.tip));
}

static int add_update(struct transaction *transaction, struct update_draft *draft,
		      struct error *err)
{
	const struct changes *changes = draft->plan->selection->changes;
	size_t index = draft->repository->index;
	struct ref_update *update = draft->update = ARRAY_PUSH(&transaction->updates);

	update->repository = index;
	if (git_state_of_host(&draft->host, &changes->session->repositories.items[index], err) < 0)
		return -1;
	update->with_head = writes_index(draft->plan, index);
	update->head = text_copy(draft->host.checkout.head);
	update->index = text_copy(update->with_head ? changes_git_work(changes, index)->after.index
						    : draft->host.checkout.index);
	ARRAY_EACH(ref, &draft->repository->refs)
		add_ref(draft, ref);
	update->releases_staged = !draft->host.clean && writes_index(draft->plan, index);
	exclude_remaining(update, &draft->host);
	if (!draft->host.is_borrowed && (update->with_head || moves_checkout(&update->moves)))
		return transaction_lock_index(transaction, index, err);
	return 0;
}

/* What the work builds on and the host has pruned comes back from the objects that were kept. */
static int add_objects(struct transaction *transaction, const struct commit_plan *plan,
		       size_t first, struct error *err)
{
	const struct session *session = transaction->session;
	AUTO(strings) struct strings ids = {0};
	bool is_updated = false;

	ARRAY_EACH(update, &transaction->updates) {
		const struct git_work *work =
			changes_git_work(plan->selection->changes, update->repository);

		if (repository_first(session, update->repository) != first)
			continue;
		is_updated = true;
		git_moves_list_ids(&update->moves, &ids);
		if (writes_index(plan, update->repository))
			strings_add_all(&ids, (const char *const *)work->staged_ids.items);
	}
	if (!is_updated)
		return 0;

	int complete = objects_are_complete(session, first, OBJECTS_ARRIVING, &ids, err);

	if (complete < 0 || refs_add_packs(transaction, first, PACKS_OF_SESSION, err) < 0)
		return -1;
	if (complete)
		return 0;
	if (objects_pack_for_commit(session, first, &ids, err) < 0)
		return -1;
	return refs_add_packs(transaction, first, PACKS_OF_COMMIT, err);
}

int refs_add_to_commit(struct transaction *transaction, const struct commit_plan *plan,
		       struct strings *saved, struct error *err)
{
	const struct changes *changes = plan->selection->changes;

	ARRAY_EACH(repository, &changes->repositories) {
		AUTO(update_draft)
		struct update_draft draft = {
			.plan = plan, .repository = repository, .saved = saved};

		if (plan->fates[changes_item_of(changes, repository)] == FATE_WRITE &&
		    add_update(transaction, &draft, err) < 0)
			return -1;
	}
	for (size_t i = 0; i < changes->session->repositories.count; i++)
		if (add_objects(transaction, plan, i, err) < 0)
			return -1;
	return 0;
}
