/*
 * The launcher stays in the user's own namespaces, since it goes on to become the program that
 * prompts. Whatever needs the owner's rights is done in a child.
 */
#include "run/launch.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "agents/agents.h"
#include "agents/prompt_text.h"
#include "base/clock.h"
#include "base/failure.h"
#include "base/notice.h"
#include "base/path.h"
#include "base/process.h"
#include "changes/dropped_logins.h"
#include "changes/settle/layers.h"
#include "changes/settle/settle.h"
#include "checkpoint/record.h"
#include "commit/commit.h"
#include "git/find.h"
#include "overlay/host_copies.h"
#include "overlay/servers.h"
#include "review/json/session_json.h"
#include "review/traffic.h"
#include "run/checkpoints/open.h"
#include "run/checkpoints/take.h"
#include "run/command.h"
#include "run/dispatch.h"
#include "run/git/prepare.h"
#include "run/helpers.h"
#include "run/hooks.h"
#include "run/lifecycle.h"
#include "run/renamed.h"
#include "run/warnings.h"
#include "run/withhold.h"
#include "sandbox/exec/socket.h"
#include "session/system/system.h"
#include "session/visit.h"

int launch_create_session(struct session *session, const struct store *store,
			  const struct policy *policy, const char *name, struct error *err)
{
	if (session_create(session, store, name, err) < 0)
		return -1;
	strings_add_all(&session->argv, (const char *const *)policy->argv.items);
	session->cwd = text_copy(policy->cwd);
	return 0;
}

/* Whether the end of the run hands the changes to a file or a hook, even if there are none. */
static bool end_describes_changes(const struct settings *settings)
{
	if (settings->report || settings->output || hooks_exist(settings, HOOK_POST_RUN))
		return true;
	return settings->ending == END_DISCARD && hooks_exist(settings, HOOK_POST_DISCARD);
}

static bool will_be_reviewed(const struct launch *launch)
{
	const struct settings *settings = launch->settings;

	if (launch->beneath)
		return false;
	if (launch->is_resumed || settings->ending != END_DISCARD)
		return true;
	return settings->fail_on_change || end_describes_changes(settings);
}

bool launch_is_interrupted(const struct launch *launch)
{
	return launch->interruption && launch->interruption->is_asked && !launch->session->limit;
}

static void describe_run(const struct launch *launch)
{
	const struct settings *settings = launch->settings;
	const struct policy *policy = launch->policy;
	struct session *session = launch->session;

	if (settings->is_visit)
		visit_begin(session);
	strings_cleanup(&session->ending);
	settings_save_ending(settings, &session->ending);
	/* An archive is owed first, and a resumed session holds the work of earlier runs. */
	session->ends_in_discard =
		settings->ending == END_DISCARD && !settings->output && !launch->is_resumed;
	free(session->limit);
	session->limit = NULL;
	if (!settings->is_visit)
		session->was_forked_running = false;
	layout_cleanup(&session->layout);
	layout_copy(&session->layout, &policy->layout);
	strings_cleanup(&session->remembered);
	strings_add_all(&session->remembered, (const char *const *)policy->remembered.items);
	free(session->program);
	session->program = text_copy(settings->is_visit ? "ssh" : path_name(policy->argv.items[0]));
	session->state = SESSION_RUNNING;
	session->exit_status = -1;
	session->ended = 0;
	clock_read_boot_id(session->boot_id);
}

static int prepare_resume(struct session *session, struct error *err)
{
	if (lifecycle_take_rights(err) < 0 || frozen_restore(session, err) < 0 ||
	    settle_again(session, err) < 0)
		return -1;
	return prepare_unpin(session, err);
}

static int prepare(void *context, struct error *err)
{
	const struct launch *launch = context;
	struct session *session = launch->session;

	if (launch->is_resumed && prepare_resume(session, err) < 0)
		return -1;
	describe_run(launch);
	session->started = clock_now() + 1;
	session->booted = clock_boot_time();
	if (!launch->beneath)
		find_repositories(session, launch->is_reviewed);
	if (launch->from)
		frozen_name(session, launch->from);
	if (failure_check(err) < 0 || session_save(session, launch->is_resumed, err) < 0 ||
	    layers_prepare(session, launch->beneath, err) < 0)
		return -1;

	const char *servers = launch->is_reviewed ? launch->policy->mixed.servers_file : NULL;

	if ((servers && servers_begin(session, servers, launch->is_resumed, err) < 0) ||
	    login_copy_in(session, err) < 0 ||
	    history_prepare(session, launch->policy->cwd, err) < 0 ||
	    host_copies_prepare(session, launch->settings->adopt, err) < 0)
		return -1;
	if (prepare_repositories(session, launch->from, err) < 0)
		return -1;
	return withhold_in_layers(launch, err);
}

static int take_before_resume(void *context, struct error *err)
{
	const struct launch *launch = context;
	AUTO(bytes) struct bytes command = {0};
	uint64_t number;

	ARRAY_EACH(word, &launch->policy->argv)
		bytes_printf(&command, "%s%s", command.size ? " " : "",
			     command.size ? *word : path_name(*word));

	AUTO(mem)
	char *label = prompt_text_shorten(launch->settings->is_visit ? "ssh" : command.data);

	return take_checkpoint(launch->session, CHECKPOINT_RESUME, label, &number, err);
}

static void checkpoint_before_resume(const struct launch *launch)
{
	struct error err;

	if (launch->settings->no_checkpoints || launch->follows_rewind ||
	    take_check_possible(launch->session, &err) < 0)
		return;
	if (process_call(take_before_resume, (void *)launch, &err) < 0)
		notice("no checkpoint was made before this run: %s", err.message);
}

static int run_hooks_before(const struct launch *launch, struct error *err)
{
	AUTO(bytes) struct bytes status = {0};

	if (launch->beneath || !hooks_exist(launch->settings, HOOK_PRE_RUN))
		return 0;
	if (!launch->is_resumed)
		describe_run(launch);
	session_json_without_changes(launch->session, &status);
	return hooks_run(launch->settings, launch->session, HOOK_PRE_RUN, &status, err);
}

/* Whether nothing that is known before settling would keep a session without changes. */
static bool goes_if_empty(const struct launch *launch)
{
	if (launch->is_resumed || launch->settings->ending == END_KEEP ||
	    end_describes_changes(launch->settings))
		return false;
	return faccessat(launch->session->fd, CHECKPOINTS_DIR, F_OK, 0) < 0 && errno == ENOENT;
}

/* Gives 1 if the session is kept, for the second program to finish; 0 if it is to be removed. */
static int settle(void *context, struct error *err)
{
	const struct launch *launch = context;
	const struct settings *settings = launch->settings;
	struct session *session = launch->session;

	session->goes_if_empty = goes_if_empty(launch);

	int changed = lifecycle_after_run(session, err);
	bool may_be_unsettled = changed == 0 && session->goes_if_empty;

	session->goes_if_empty = false;

	int has_commits = changed < 0 ? -1 : commit_can_undo(session, err);

	if (has_commits < 0)
		return -1;

	AUTO(mem) char *login = dropped_login_find(session);
	bool is_kept_anyway = launch->is_resumed || settings->ending == END_KEEP || has_commits ||
			      login || launch_is_interrupted(launch) || system_is_changed(session);
	bool was_cut_short = session->limit && settings->ending != END_DISCARD;
	bool has_question = settings_can_prompt(settings) && traffic_has_local_denials(session);

	bool is_needed = changed || is_kept_anyway || was_cut_short || has_question ||
			 end_describes_changes(settings);
	uint64_t with_work = 0;

	/* The last turn may have wiped out the work of the earlier ones. */
	if (!is_needed && open_find_work(session, &with_work, err) < 0)
		return -1;
	if (is_needed || with_work > 0) {
		if (may_be_unsettled && lifecycle_settle(session, err) < 0)
			return -1;
		/* What is about to be discarded need not be waited for. */
		if (settings->ending == END_DISCARD && !launch->is_resumed)
			return session_set_state(session, SESSION_KEPT, err) < 0 ? -1 : 1;
		return lifecycle_keep(session, err) < 0 ? -1 : 1;
	}
	if (!settings->quiet && settings->ending != END_DISCARD)
		warn_of_dropped(session);
	return 0;
}

static int settle_with_room(void *context, struct error *err)
{
	const struct launch *launch = context;

	return lifecycle_with_room(settle, context, launch->session, err);
}

/* The command never ran. A resumed session goes back to what it was. */
static int abandon(const struct launch *launch)
{
	struct session *session = launch->session;
	struct error second;

	if (!launch->is_resumed ? session_remove(session, &second) < 0
				: session->state == SESSION_RUNNING &&
					  process_call(settle, (void *)launch, &second) < 0)
		notice_error(&second);
	return -1;
}

static int start(const struct launch *launch, struct error *err)
{
	ARRAY_EACH(warning, &launch->policy->warnings)
		notice("%s", *warning);
	if (run_hooks_before(launch, err) < 0)
		return -1;
	if (!launch->is_resumed)
		return prepare((void *)launch, err);
	checkpoint_before_resume(launch);
	if (process_call(prepare, (void *)launch, err) < 0)
		return -1;
	return session_load(launch->session, err);
}

/* With --export -, standard output is the archive's, and the command's goes to standard error. */
static int reserve_output(const struct settings *settings, int *reserved, struct error *err)
{
	if (!text_equal(settings->output, "-"))
		return 0;
	*reserved = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
	if (*reserved < 0 || dup2(STDERR_FILENO, STDOUT_FILENO) < 0)
		return error_errno(err, "cannot keep standard output for the archive");
	return 0;
}

/* The socket of exec comes first, so that a session that says it is running can be entered. */
static int start_and_run(const struct launch *launch, struct error *err)
{
	const struct session *session = launch->session;
	AUTO(run)
	struct run run = {.launch = launch,
			  .exec_socket = socket_file_listen(session->fd, EXEC_SOCKET),
			  .alive = -1,
			  .helpers = HELPERS_INIT};

	if (run.exec_socket < 0)
		return error_errno(err, "cannot make a socket in %s", session->path);

	int result = start(launch, err) < 0 ? -1 : run_command(launch, &run, err);

	unlinkat(session->fd, EXEC_SOCKET, 0);
	if (result == 0 && !launch->settings->quiet)
		warn_of_foreign(session, run.foreign);
	return result;
}

int launch_run(struct launch *launch, struct error *err)
{
	struct session *session = launch->session;
	AUTO(fd) int output = -1;
	AUTO(fd)
	int workspace = fs_open(AT_FDCWD, launch->policy->layout.workspace, O_PATH | O_DIRECTORY);
	int kept = 0;

	launch->is_reviewed = will_be_reviewed(launch);
	if (reserve_output(launch->settings, &output, err) < 0 || start_and_run(launch, err) < 0)
		return abandon(launch);
	if (!launch->is_reviewed)
		lifecycle_save_agent_state(session);
	else if ((kept = renamed_follow_open(session, workspace, err)) == 0)
		kept = process_call(settle_with_room, launch, err);
	if (kept < 0)
		return error_hint(err, "nothing is lost: the session is %s", session->name);
	if (!kept && !launch->settings->quiet && launch->policy->network.mode != NETWORK_HOST)
		warn_of_traffic(session);
	if (!kept)
		return session_remove(session, err) < 0 ? -1 : session->exit_status;
	if (output >= 0)
		dup2(output, STDOUT_FILENO);
	if (launch_is_interrupted(launch)) {
		session_unlock(session);
		interruption_give_way(launch->interruption);
		return 0;
	}
	return dispatch_to_verbs(
		(const char *const[]){"finish", launch->is_resumed ? "resume" : "run",
				      session->name, session->store->path,
				      launch->settings->names_state_dir ? "named" : "usual", NULL},
		NULL, err);
}
