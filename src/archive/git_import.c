/*
 * Takes another clone's work into a new session. A ref moves only from the value that it had
 * there; any other tip is saved under refs/ephemeral/, as a commit does it.
 */
#include <string.h>

#include "archive/git_export.h"
#include "base/escape.h"
#include "base/path.h"
#include "git/refs/plan.h"
#include "git/repository.h"
#include "git/run.h"

enum {
	MESSAGE_LIMIT =
		131000 /* of a stash entry: it is one argument, and the kernel takes 128 KiB */
};

/* The script may be of any length, so it comes on standard input. */
#define RUN_INPUT "cat >/tmp/replay && . /tmp/replay"

/* Prints those of the ids on its input that lead to something that is not here. */
static const char find_incomplete[] =
	"check() { git rev-list --objects --quiet --missing=allow-promisor \"$@\" --not --all; }\n"
	"cat >/tmp/tips\n"
	"check --stdin </tmp/tips || while read -r id; do check $id || echo $id; done </tmp/tips\n";

/* An entry that is replaced loses its mark, and a file that is left out here would look deleted. */
static const char edit_index[] =
	"marked() { git ls-files -z -t | sed -zn \"s/^$1 //p\"; }\n"
	"marked S >/tmp/skipped\n"
	"git update-index -z --index-info\n"
	"marked H | comm -z -12 - /tmp/skipped | git update-index -z --skip-worktree --stdin\n";

struct replay {
	const struct git_transfer *transfer;
	const struct session *session;
	const struct repository *repository;
	struct git_state host;
	bool stays; /* the session ended on the branch that it began on, or detached as it began */
	bool follows; /* HEAD and the index here can do what the session's did */
	struct ref_planner planner;
	struct strings incomplete; /* tips that build on commits that are not here */
	struct bytes updates;	   /* for git update-ref --stdin */
	struct bytes script;	   /* what comes after that */
	struct strings *notices;
};

static void replay_cleanup(struct replay *replay)
{
	git_state_cleanup(&replay->host);
	ref_planner_cleanup(&replay->planner);
	strings_cleanup(&replay->incomplete);
	bytes_cleanup(&replay->updates);
	bytes_cleanup(&replay->script);
}

static const struct repository *find_repository(const struct session *session, const char *dir)
{
	AUTO(mem) char *path = path_join(session->layout.workspace, dir);

	return *dir ? repository_find(session, path) : repository_of_workspace(session);
}

static bool is_left_out(struct replay *replay, const char *name, const char *id)
{
	if (!id || !strings_search(&replay->incomplete, id))
		return false;
	strings_take(
		replay->notices,
		text_format("the archive's %s is left out: it builds on commits that %s lacks; "
			    "fetch those, and import again",
			    git_brief_name(name), git_transfer_name(replay->transfer)));
	return true;
}

static void save_aside(struct replay *replay, const char *name, const char *id)
{
	AUTO(mem) char *aside = ref_name_aside(&replay->host, replay->session->name, name, id);

	if (!git_state_ref(&replay->host, aside))
		bytes_printf(&replay->updates, "create %s %s\n", aside, id);
	strings_take(replay->notices,
		     text_format("%s is not as it was where the archive was made; the session's is "
				 "saved as %s",
				 git_brief_name(name), aside));
}

static bool can_move(const struct replay *replay, const struct git_move *move)
{
	return ref_planner_judge(&replay->planner, move) == REF_FITS;
}

/* Whether the branch that the session switched to will stand where the session left it. */
static bool branch_will_fit(const struct replay *replay)
{
	const struct checkout *after = &replay->transfer->after;
	const char *branch = git_symbolic_target(after->head);

	if (!branch || text_equal(git_state_ref(&replay->host, branch), after->tip))
		return true;
	ARRAY_EACH(move, &replay->transfer->moves)
		if (text_equal(move->name, branch))
			return can_move(replay, move);
	return false;
}

static void add_stash(struct replay *replay, const struct git_move *move)
{
	const char *whole = move->message ? move->message : "imported";
	AUTO(mem) char *start = text_copy_n(whole, strnlen(whole, MESSAGE_LIMIT));
	AUTO(mem) char *message = escape_shell(start);

	if (move->new &&can_move(replay, move) && !is_left_out(replay, "stash", move->new))
		bytes_printf(&replay->script, "git stash store -q -m %s %s\n", message, move->new);
}

static void add_move(struct replay *replay, const struct git_move *move)
{
	const struct git_transfer *transfer = replay->transfer;
	bool is_current = text_equal(move->name, git_state_branch(&replay->host));

	if ((replay->stays && text_equal(move->name, git_symbolic_target(transfer->after.head))) ||
	    ref_move_is_made(move, &replay->host) || is_left_out(replay, move->name, move->new))
		return;
	/* The index here would not fit a branch that moved beneath it. */
	if (can_move(replay, move) && (!is_current || (replay->follows && !replay->stays)))
		bytes_printf(&replay->updates, "%s %s%s%s\n", move->new ? "update" : "delete",
			     move->name, move->new ? " " : "", move->new ? move->new : "");
	else if (move->new)
		save_aside(replay, move->name, move->new);
	else
		strings_take(
			replay->notices,
			text_format("%s stays: the session deleted it, but it is not as it was "
				    "where the archive was made",
				    move->name));
}

/*
 * CI often works on a detached HEAD, so the commits go on whatever is checked out here. But a
 * branch that the session was not on must lose none of its own: then HEAD is detached instead.
 */
static void add_tip(struct replay *replay)
{
	const struct checkout *before = &replay->transfer->before;
	const char *tip = replay->transfer->after.tip;

	if (before->tip && !text_equal(before->head, replay->host.checkout.head))
		bytes_printf(&replay->script,
			     "git merge-base --is-ancestor %s %s || detach=--no-deref\n",
			     before->tip, tip);
	bytes_printf(&replay->script, "git update-ref -m import $detach HEAD %s\n", tip);
}

static void add_checkout(struct replay *replay)
{
	const struct checkout *before = &replay->transfer->before,
			      *after = &replay->transfer->after;
	const char *branch = git_symbolic_target(after->head);
	bool has_news = after->tip && !text_equal(after->tip, before->tip) &&
			!text_equal(after->tip, replay->host.checkout.tip);
	AUTO(mem) char *quoted = escape_shell(branch ? branch : after->head);

	if (has_news && (replay->stays || !branch) &&
	    is_left_out(replay, branch ? branch : "HEAD", after->tip))
		return;
	if (replay->follows && replay->stays && has_news)
		add_tip(replay);
	else if (replay->follows && !replay->stays)
		bytes_printf(&replay->script, "git %s -m import HEAD %s\n",
			     branch ? "symbolic-ref" : "update-ref --no-deref", quoted);
	else if (!replay->follows && has_news && (replay->stays || !branch))
		save_aside(replay, branch ? branch : "HEAD", after->tip);
	else if (!replay->follows && !checkout_equal(before, after) &&
		 !checkout_equal(after, &replay->host.checkout))
		strings_take(replay->notices,
			     text_format("%s keeps its HEAD and index, which are not as they were "
					 "where the archive was made",
					 git_transfer_name(replay->transfer)));
}

static bool has_same_index(const struct replay *replay)
{
	const char *index = replay->transfer->before.index;
	char unmarked[HASH_TEXT_SIZE];

	git_state_hash_unmarked(&replay->host, unmarked);
	return text_equal(index, unmarked) || text_equal(index, replay->host.checkout.index);
}

static void plan(struct replay *replay)
{
	const struct checkout *before = &replay->transfer->before,
			      *after = &replay->transfer->after;
	bool is_complete = !after->tip || !strings_search(&replay->incomplete, after->tip);

	replay->planner = ref_planner_begin(&replay->host, &(struct git_moves){0});
	replay->stays =
		text_equal(git_symbolic_target(before->head), git_symbolic_target(after->head));
	replay->follows = is_complete && text_equal(replay->host.checkout.tip, before->tip) &&
			  has_same_index(replay) && (replay->stays || branch_will_fit(replay));
	ARRAY_EACH(move, &replay->transfer->moves)
		(git_move_is_stash(move) ? add_stash : add_move)(replay, move);
	add_checkout(replay);
}

static int run_script(const struct replay *replay, struct view_call call, struct error *err)
{
	call.view = VIEW_WRITABLE;
	if (view_run(replay->session, replay->repository, &call, err) == 0)
		return 0;
	if (text_after(err->message, "git") && !git_met_fault(err)) /* and not the sandbox */
		err->status = STATUS_REFUSED;
	return error_prefix(err, "its commits cannot be taken");
}

static int take_objects(struct replay *replay, int pack, struct error *err)
{
	AUTO(strings) struct strings tips = {0};
	AUTO(bytes) struct bytes input = {0};
	AUTO(bytes) struct bytes out = {0};
	size_t at = 0;

	git_moves_list_ids(&replay->transfer->moves, &tips);
	if (replay->transfer->after.tip)
		strings_add(&tips, replay->transfer->after.tip);
	ARRAY_EACH(tip, &tips)
		bytes_printf(&input, "%s\n", *tip);
	if (pack >= 0 &&
	    run_script(replay,
		       (struct view_call){.script = "git index-pack --stdin --fsck-objects",
					  .input_fd = pack},
		       err) < 0)
		return -1;
	if (run_script(replay,
		       (struct view_call){.script = find_incomplete, .input = &input, .out = &out},
		       err) < 0)
		return -1;
	for (const char *id; (id = bytes_next(&out, &at, '\n'));)
		strings_add(&replay->incomplete, id);
	strings_sort(&replay->incomplete);
	return 0;
}

static int run(const struct replay *replay, int edits, struct error *err)
{
	AUTO(bytes) struct bytes script = {0};

	bytes_printf(&script, "git update-ref -m import --no-deref --stdin <<'END'\n%sEND\n%s",
		     bytes_text(&replay->updates), bytes_text(&replay->script));
	if (run_script(replay, (struct view_call){.script = RUN_INPUT, .input = &script}, err) < 0)
		return -1;
	if (edits < 0 || !replay->follows)
		return 0;
	return run_script(replay, (struct view_call){.script = edit_index, .input_fd = edits}, err);
}

static bool has_commit(const struct repository *repository, const char *id)
{
	return git_ask(&(struct git_call){.git_dir = repository->git_dir},
		       GIT("cat-file", "-e", id)) == 0;
}

int git_transfer_replay(const struct git_transfer *transfer, const int loads[LOAD_COUNT],
			const struct session *session, struct strings *notices, struct error *err)
{
	AUTO(replay)
	struct replay replay = {.transfer = transfer,
				.session = session,
				.repository = find_repository(session, transfer->dir),
				.notices = notices};

	if (!replay.repository) {
		strings_take(notices,
			     text_format("the archive's commits are left out: %s is no git "
					 "repository here",
					 git_transfer_name(transfer)));
		return 0;
	}
	if (transfer->before.tip && !has_commit(replay.repository, transfer->before.tip)) {
		strings_take(
			notices,
			text_format("the archive's commits are left out: %s lacks %s, on which "
				    "they build; fetch that, and import again",
				    git_transfer_name(transfer), transfer->before.tip));
		return 0;
	}
	if (git_state_of_host(&replay.host, replay.repository, err) < 0 ||
	    take_objects(&replay, loads[LOAD_PACK], err) < 0)
		return -1;
	plan(&replay);
	return run(&replay, loads[LOAD_INDEX], err);
}
