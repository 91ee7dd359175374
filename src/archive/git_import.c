/*
 * Takes another clone's work into a new session. A ref moves only from the value that it had
 * there; any other tip is saved under refs/ephemeral/, as a commit does it.
 */
#include <string.h>

#include "archive/git_export.h"
#include "base/escape.h"
#include "base/path.h"
#include "git/run.h"

enum {
	MESSAGE_LIMIT =
		131000 /* of a stash entry: it is one argument, and the kernel takes 128 KiB */
};

/* The script may be of any length, so it comes on standard input. */
#define RUN_INPUT "cat >/tmp/replay && . /tmp/replay"

struct replay {
	const struct git_transfer *transfer;
	const struct session *session;
	const struct repository *repository;
	struct git_state host;
	bool stays; /* the session ended on the branch that it began on, or detached as it began */
	bool follows;	      /* HEAD and the index here can do what the session's did */
	char *aside;	      /* a prefix that no ref here has */
	struct bytes updates; /* for git update-ref --stdin */
	struct bytes script;  /* what comes after that */
	struct strings *notices;
};

static void replay_cleanup(struct replay *replay)
{
	git_state_cleanup(&replay->host);
	free(replay->aside);
	bytes_cleanup(&replay->updates);
	bytes_cleanup(&replay->script);
}

static const struct repository *find_repository(const struct session *session, const char *dir)
{
	AUTO(mem) char *path = path_join(session->layout.workspace, dir);

	ARRAY_EACH(repository, &session->repositories)
		if (text_equal(repository->git_dir, *dir ? path : session->layout.git_dir))
			return repository;
	return NULL;
}

/* refs/heads/a and refs/heads/a/b cannot both exist. */
static bool is_in_the_way(const struct git_state *host, const char *name)
{
	ARRAY_EACH(ref, &host->refs)
		if (path_below(name, ref->name) || path_below(ref->name, name))
			return true;
	return false;
}

static void choose_aside(struct replay *replay)
{
	replay->aside = text_format("refs/ephemeral/%s", replay->session->name);
	for (unsigned number = 2; number < 1000 && is_in_the_way(&replay->host, replay->aside);
	     number++) {
		free(replay->aside);
		replay->aside = text_format("refs/ephemeral/%s-%u", replay->session->name, number);
	}
}

static void save_aside(struct replay *replay, const char *name, const char *id)
{
	const char *brief = text_after(name, "refs/heads/");

	if (!brief)
		brief = text_equal(name, "HEAD") ? name : name + strlen("refs/");
	bytes_printf(&replay->updates, "create %s/%s %s\n", replay->aside, brief, id);
	strings_take(replay->notices,
		     text_format("%s is not as it was where the archive was made; the session's is "
				 "saved as %s/%s",
				 brief, replay->aside, brief));
}

static bool can_move(const struct replay *replay, const struct git_move *move)
{
	return text_equal(git_state_ref(&replay->host, move->name), move->old) &&
	       (move->old || !is_in_the_way(&replay->host, move->name));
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

	if (move->new &&git_state_find_stash(&replay->host, move->new) < 0)
		bytes_printf(&replay->script, "git stash store -q -m %s %s\n", message, move->new);
}

static void add_move(struct replay *replay, const struct git_move *move)
{
	const struct git_transfer *transfer = replay->transfer;
	bool is_current = text_equal(move->name, git_state_branch(&replay->host));

	if ((replay->stays && text_equal(move->name, git_symbolic_target(transfer->after.head))) ||
	    text_equal(git_state_ref(&replay->host, move->name), move->new))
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

static void plan(struct replay *replay)
{
	const struct checkout *before = &replay->transfer->before,
			      *after = &replay->transfer->after;
	const struct checkout *host = &replay->host.checkout;

	replay->stays =
		text_equal(git_symbolic_target(before->head), git_symbolic_target(after->head));
	replay->follows = text_equal(host->tip, before->tip) &&
			  text_equal(host->index, before->index) &&
			  (replay->stays || branch_will_fit(replay));
	choose_aside(replay);
	ARRAY_EACH(move, &replay->transfer->moves)
		(text_equal(move->name, STASH_REF) ? add_stash : add_move)(replay, move);
	add_checkout(replay);
}

static int run_steps(const struct replay *replay, const int loads[LOAD_COUNT], int script,
		     struct error *err)
{
	const struct session *session = replay->session;
	const struct repository *repository = replay->repository;

	if (loads[LOAD_PACK] >= 0 &&
	    view_write(session, repository, "git index-pack --stdin --fsck-objects",
		       loads[LOAD_PACK], err) < 0)
		return -1;
	if (view_write(session, repository, RUN_INPUT, script, err) < 0)
		return -1;
	if (loads[LOAD_INDEX] < 0 || !replay->follows)
		return 0;
	return view_write(session, repository, "git update-index -z --index-info",
			  loads[LOAD_INDEX], err);
}

static int run(const struct replay *replay, const int loads[LOAD_COUNT], struct error *err)
{
	AUTO(mem)
	char *text = text_format(
		"set -e\ngit update-ref -m import --no-deref --stdin <<'END'\n%sEND\n%s",
		bytes_text(&replay->updates), bytes_text(&replay->script));
	AUTO(fd) int script = fd_from_memory(text, strlen(text));

	if (script < 0)
		return error_errno(err, "cannot run git");
	if (run_steps(replay, loads, script, err) < 0) {
		if (text_after(err->message, "git") &&
		    !git_met_fault(err)) /* and not the sandbox */
			err->status = STATUS_REFUSED;
		return error_prefix(err, "its commits cannot be taken");
	}
	return 0;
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
	if (git_state_of_host(&replay.host, replay.repository, err) < 0)
		return -1;
	plan(&replay);
	return run(&replay, loads, err);
}
