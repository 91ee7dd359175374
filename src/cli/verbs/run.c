/* ephemeral run, and ephemeral resume. */
#include <sys/param.h>
#include <unistd.h>

#include "archive/destination.h"
#include "base/path.h"
#include "base/process.h"
#include "base/zone.h"
#include "changes/settle/settle.h"
#include "cli/verbs/verbs.h"
#include "git/repository.h"
#include "run/continuing.h"
#include "run/git/prepare.h"
#include "run/launch.h"
#include "run/report.h"
#include "run/state_dir.h"
#include "run/throwaway.h"

static int check_outputs(const struct settings *settings, struct error *err)
{
	if (settings->output && destination_check(settings->output, err) < 0)
		return -1;
	if (settings->output && settings->report &&
	    destination_is(settings->output, settings->report))
		return error_set(err, "the report and the archive cannot go to the same place");
	return report_check(settings->report, err);
}

/*
 * An archive or a check that cannot hold the workspace's changes would seem to say there are none.
 */
static int check_reviewed(const struct settings *settings, const struct layout *layout,
			  struct error *err)
{
	if ((!settings->output && !settings->fail_on_change) ||
	    zone_reaches_review(layout, layout->workspace))
		return 0;
	return error_set(err, "%s: --live or a rule keeps the workspace from review",
			 settings->output ? "--export would carry nothing"
					  : "--fail-on-change would see nothing");
}

static int run_to_its_end(struct settings *settings, struct store *store, struct launch launch,
			  struct error *err);

int verb_run(struct settings *settings, struct error *err)
{
	AUTO(store) struct store store = STORE_INIT;
	AUTO(session) struct session session = SESSION_INIT;
	AUTO(policy) struct policy policy = {0};
	AUTO(frozen_base) struct frozen_base from = {0};

	if ((settings->name && session_check_name(settings->name, err) < 0) ||
	    check_outputs(settings, err) < 0 || state_open(settings, &store, true, err) < 0 ||
	    policy_build(&policy, settings, NULL, err) < 0 ||
	    check_reviewed(settings, &policy.layout, err) < 0 ||
	    (settings->from && frozen_base_find(&from, &policy.layout, settings->from, err) < 0) ||
	    lifecycle_recover_aside(&store, policy.layout.workspace, err) < 0 ||
	    launch_create_session(&session, &store, &policy, settings->name, err) < 0)
		return -1;
	return run_to_its_end(
		settings, &store,
		(struct launch){settings, &session, &policy, .from = settings->from ? &from : NULL},
		err);
}

static int settle_if_killed(void *session, struct error *err)
{
	return lifecycle_load(session, err);
}

static int run_on_top(struct settings *settings, struct session *beneath,
		      const struct policy *policy, struct error *err)
{
	AUTO(session) struct session session = SESSION_INIT;
	const struct rule *workspace = layout_rule_for(&policy->layout, policy->layout.workspace);
	bool keeps_changes = settings->ending == END_COMMIT || settings->ending == END_KEEP;
	bool reads_changes = settings->report || settings->output || settings->fail_on_change;

	if (keeps_changes || reads_changes)
		return error_set(
			err, "--throwaway keeps and reviews nothing, so it takes no end option");

	AUTO(fd) int lent = session_lend(beneath, err);

	if (lent < 0 || session_load(beneath, err) < 0)
		return -1;
	if (beneath->state == SESSION_RUNNING)
		return error_set(err, "session %s is still running", beneath->name);
	if (workspace && workspace->access == ACCESS_RW)
		return error_set(err,
				 "session %s writes to the real workspace, so --throwaway could "
				 "drop nothing",
				 beneath->name);
	if (launch_create_session(&session, beneath->store, policy, NULL, err) < 0)
		return -1;
	session.is_throwaway = true;
	return launch_run(&(struct launch){settings, &session, policy, .beneath = beneath}, err);
}

/*
 * What a partial commit wrote stays in the layer, and would cover the user's later edits. Settling
 * drops it, as before a resume, and the host's newer commits are kept out. That cannot be done
 * while the session is in use: by the commit whose hook runs this throwaway, or by another
 * throwaway.
 */
static int settle_if_unused(void *context, struct error *err)
{
	struct session *session = context;
	int has_commits = commit_can_undo(session, err);
	int locked = has_commits < 0 ? -1 : session_try_lock(session, err);

	if (locked <= 0 || session_load(session, err) < 0)
		return locked == 0 ? 0 : -1;
	if (session->state != SESSION_KEPT || commit_is_interrupted(session))
		return 0;
	if (session_check_not_lent(session, err) < 0)
		return err->code == EBUSY ? 0 : -1;
	if (lifecycle_take_rights(err) < 0 || frozen_restore(session, err) < 0 ||
	    (has_commits && settle_again(session, err) < 0))
		return -1;
	return prepare_for_throwaway(session, err);
}

/* Gives whether the session is running, and has got the prompt that way. */
static int prompt_if_running(struct session *session, const struct settings *settings,
			     struct error *err)
{
	if (!settings->prompt || settings->throwaway)
		return 0;
	if (process_call(settle_if_killed, session, err) < 0 || session_load(session, err) < 0)
		return -1;
	if (!continuing_is_running(session))
		return 0;
	if (settings->rest.count > 0)
		return error_set(err, "session %s is running, so it takes a prompt but no command",
				 session->name);
	if (continuing_type(session, settings->prompt, err) < 0)
		return -1;
	if (!settings->quiet)
		say("session %s is running, and its agent has got the prompt", session->name);
	return 1;
}

static int open_for_resume(struct session *session, struct store *store, struct settings *settings,
			   struct error *err)
{
	if (!settings->throwaway &&
	    (pick_take_lock(session, err) < 0 || session_check_not_lent(session, err) < 0))
		return -1;
	if (process_call(settle_if_killed, session, err) < 0 || session_load(session, err) < 0)
		return -1;
	if (settings->throwaway) {
		throwaway_shield_workspace(settings, session);
		if (pick_moment(session, FOR_REVIEWING, err) < 0)
			return -1;
		return process_call(settle_if_unused, session, err);
	}
	if (lifecycle_recover_aside(store, session->layout.workspace, err) < 0 ||
	    session_load(session, err) < 0 || pick_check_recovered(session, err) < 0)
		return -1;
	return pick_check_pending(session, err);
}

/* Git would be asked about the host's repository, and the session's commits would be gone. */
static int check_repositories(const struct session *session, const struct layout *layout,
			      struct error *err)
{
	ARRAY_EACH(repository, &session->repositories) {
		if (repository_is_reviewed(layout, repository) ||
		    !repository_is_reviewed(&session->layout, repository))
			continue;
		(void)error_set(err,
				"session %s has its own state of %s, which a resume cannot put "
				"under another rule",
				session->name, repository->git_dir);
		return error_hint(err, "commit or discard it, and start a new run with that rule");
	}
	return 0;
}

/* usual is the command that stands for none. It is the session's own, unless a rewind ended
 * another. */
static int plan_resume(struct policy *policy, struct settings *settings,
		       const struct session *session, const struct strings *usual,
		       struct error *err)
{
	AUTO(mem) char *cwd = NULL;

	if (continuing_choose_command(settings, session, usual, &cwd, err) < 0)
		return -1;

	struct policy_origin origin = {&session->layout, &session->remembered, usual,
				       cwd ? cwd : session->cwd, .is_cwd_fixed = cwd != NULL};

	if (policy_build(policy, settings, &origin, err) < 0)
		return -1;
	if (settings->throwaway)
		return 0;
	if (check_reviewed(settings, &policy->layout, err) < 0)
		return -1;
	return check_repositories(session, &policy->layout, err);
}

/* The options are those of the first part, and the time that it took counts. */
static int resume_after_rewind(struct settings *settings, struct store *store,
			       const struct launch *first, struct error *err)
{
	struct session *session = first->session;
	AUTO(policy) struct policy policy = {0};

	if (settings->timeout > 0)
		settings->timeout = MAX(settings->timeout - (session->ended - session->started), 1);
	strings_cleanup(&settings->rest);
	free(settings->prompt);
	settings->prompt = NULL;
	first->interruption->is_asked = false;
	if (open_for_resume(session, store, settings, err) < 0 ||
	    plan_resume(&policy, settings, session, &first->policy->argv, err) < 0)
		return error_hint(err, "%s was ended for a rewind, and session %s is kept",
				  path_name(first->policy->argv.items[0]), session->name);
	if (!settings->quiet)
		say("%s was ended for a rewind, and goes on", session->program);
	return launch_run(&(struct launch){settings, session, &policy, .is_resumed = true,
					   .follows_rewind = true,
					   .interruption = first->interruption},
			  err);
}

static int run_to_its_end(struct settings *settings, struct store *store, struct launch launch,
			  struct error *err)
{
	AUTO(interruption) struct interruption interruption = INTERRUPTION_INIT;

	launch.interruption = &interruption;

	int status = launch_run(&launch, err);

	while (status == 0 && interruption.is_asked)
		status = resume_after_rewind(settings, store, &launch, err);
	return status;
}

int verb_resume(struct settings *settings, struct error *err)
{
	AUTO(store) struct store store = STORE_INIT;
	AUTO(session) struct session session = SESSION_INIT;
	AUTO(policy) struct policy policy = {0};

	if (check_outputs(settings, err) < 0 || state_open(settings, &store, false, err) < 0 ||
	    pick_directory(&session, &store, settings, FOR_WRITING, err) < 0)
		return -1;

	int prompted = prompt_if_running(&session, settings, err);

	if (prompted != 0)
		return prompted < 0 ? -1 : 0;
	if (open_for_resume(&session, &store, settings, err) < 0 ||
	    plan_resume(&policy, settings, &session, &session.argv, err) < 0)
		return -1;
	if (settings->throwaway)
		return run_on_top(settings, &session, &policy, err);
	return run_to_its_end(settings, &store,
			      (struct launch){settings, &session, &policy, .is_resumed = true},
			      err);
}
