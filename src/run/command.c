#include "run/command.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "agents/agents.h"
#include "agents/commands.h"
#include "base/clock.h"
#include "base/environment.h"
#include "base/notice.h"
#include "base/path.h"
#include "checkpoint/record.h"
#include "git/alternate.h"
#include "run/desktop/desktop.h"
#include "run/dispatch.h"
#include "run/helpers.h"
#include "run/system/setup.h"
#include "run/turns/door.h"
#include "run/warnings.h"
#include "run/withhold.h"
#include "sandbox/layer_paths.h"
#include "sandbox/tty/typist.h"

static void stack_layer(const struct launch *launch, size_t index, struct layer_paths *layer_paths)
{
	const struct session *session = launch->session, *beneath = launch->beneath;

	layer_paths->layers[index].upper = layer_paths_path(layer_paths, session, index, "upper");
	if (beneath)
		layer_paths_add(layer_paths, beneath, index, "upper");
	if (beneath || session->layout.layers.items[index].kind == LAYER_OVERLAY)
		layer_paths->layers[index].work =
			layer_paths_path(layer_paths, session, index, "work");
	if (session->layout.layers.items[index].kind == LAYER_PRIVATE)
		return;
	if (!beneath || index < beneath->layout.layers.count)
		layer_paths_add_lowers(layer_paths, beneath ? beneath : session, index);
	layer_paths_add_host_copies(layer_paths, session, index);
}

static void note_no_rename_helper(int code)
{
	notice("renaming a directory that exists already will fail inside: %s",
	       code == EBUSY ? "an outer sandbox has the only seccomp listener" : strerror(code));
	notice_more("mv copes with that; --no-rename-helper leaves this message out");
}

/* While init builds the root, the launcher would only wait. */
static void start_rest(void *context)
{
	struct run *run = context;

	helpers_start_rest(&run->helpers, run->launch, run->alive);
	if (!run->launch->settings->quiet)
		run->foreign = sample_foreign(run->launch->session);
	if (run->launch->interruption)
		interruption_release(run->launch->interruption);
}

static bool accept_interruption(void *context)
{
	const struct run *run = context;

	return interruption_accept(run->launch->interruption);
}

/* Only an agent can go on where it was ended. */
static bool can_be_interrupted(const struct launch *launch)
{
	return launch->interruption && !launch->session->ends_in_discard &&
	       command_agent(launch->session->program);
}

static void show_door(const struct session *session, struct layer_paths *layer_paths)
{
	AUTO(mem) char *program = dispatch_launcher_path();
	AUTO(mem) char *real = fs_real_path(program);
	AUTO(mem) char *socket = path_join(session->path, TURN_SOCKET);

	layer_paths_bind(layer_paths, real, TURN_HOOK_PROGRAM);
	layer_paths_bind(layer_paths, socket, TURN_SOCKET_INSIDE);
}

static void note_missing(const char *path, enum need need, void *context)
{
	struct run *run = context;

	missing_note(&run->missing, path, need);
}

static int run_sandbox(const struct launch *launch, struct run *run, struct sandbox_result *result,
		       struct error *err)
{
	const struct session *session = launch->session;
	const struct policy *policy = launch->policy;
	const struct helpers *helpers = &run->helpers;
	AUTO(layer_paths) struct layer_paths layer_paths = layer_paths_new(&policy->layout);
	AUTO(strings) struct strings env = {0};
	AUTO(desktop) struct desktop desktop = DESKTOP_INIT;
	AUTO(system_setup) struct system_setup sudo = SYSTEM_SETUP_INIT;

	for (size_t i = 0; i < policy->layout.layers.count; i++)
		stack_layer(launch, i, &layer_paths);
	if (alternate_add_binds(launch->beneath ? launch->beneath : session, &layer_paths, err) < 0)
		return -1;
	strings_add_all(&env, (const char *const *)policy->env.items);
	ARRAY_EACH(variable, &helpers->env)
		environment_allow(&env, *variable);
	strings_take(&env, text_format("EPHEMERAL_SESSION=%s",
				       (launch->beneath ? launch->beneath : session)->name));

	if (system_setup_make(&sudo, launch, &run->helpers, &layer_paths, &env, err) < 0 ||
	    desktop_open(&desktop, session, policy, &env, err) < 0)
		return -1;
	if (desktop.path)
		layer_paths_bind(&layer_paths, desktop.path, DESKTOP_INSIDE);

	if (helpers->door.socket >= 0)
		show_door(session, &layer_paths);
	if (can_be_interrupted(launch) &&
	    interruption_listen(launch->interruption, session, err) < 0)
		return -1;

	AUTO(mem) char *checkpoints = path_join(session->path, CHECKPOINTS_DIR);

	if (launch->settings->max_disk && mkdir(checkpoints, 0700) < 0 && errno != EEXIST)
		return error_errno(err, "cannot make %s", checkpoints);

	const struct typist_setup typist = {.dir = session->fd,
					    .is_agent = command_is_agent_process,
					    .first_prompt = launch->settings->prompt,
					    .was_typed = &run->was_prompted,
					    .has_resumed = history_is_loaded,
					    .context = session};
	struct sandbox sandbox = {
		.layout = &policy->layout,
		.layers = layer_paths.layers,
		.binds = layer_paths.binds.items,
		.bind_count = layer_paths.binds.count,
		.system = sudo.system,
		.argv = (const char *const *)policy->argv.items,
		.env = (const char *const *)env.items,
		.cwd = policy->cwd,
		.hostname = policy->hostname,
		.files = helpers->files.items,
		.file_count = helpers->files.count,
		.host_network = policy->network.mode == NETWORK_HOST,
		.services = helpers->services,
		.service_count = helpers->service_count,
		.rename_helper = !launch->settings->no_rename_helper,
		.on_no_rename_helper = note_no_rename_helper,
		.on_missing = launch->settings->trace ? note_missing : NULL,
		.on_listen = helpers->on_listen,
		.on_started = start_rest,
		.on_end_request = can_be_interrupted(launch) ? accept_interruption : NULL,
		.end_requests = launch->interruption ? launch->interruption->listener : -1,
		.context = run,
		.also_counted = checkpoints,
		.attached = true,
		.not_before = launch->is_reviewed ? session->started : 0,
		.timeout = launch->settings->timeout,
		.max_procs = launch->settings->max_procs,
		.max_disk = launch->settings->max_disk,
		.max_memory = launch->settings->max_memory,
		.max_cpus = launch->settings->max_cpus,
		.alive_fd = run->alive,
		.ends_in_discard = !launch->is_reviewed,
		.exec_socket = &run->exec_socket,
		.typist = &typist,
		.doors = desktop.path ? &desktop.doors : NULL,
	};

	return sandbox_run(&sandbox, result, err);
}

static const struct {
	const char *name, *text;
} limits[] = {
	[LIMIT_TIME] = {"time", "reached the --timeout"},
	[LIMIT_PROCESSES] = {"process", "had more processes and threads than --max-procs allows"},
	[LIMIT_DISK] = {"disk", "wrote more than --max-disk allows"},
	[LIMIT_MEMORY] = {"memory", "used more memory than --max-memory allows"},
};

int run_command(const struct launch *launch, struct run *run, struct error *err)
{
	struct session *session = launch->session;
	struct sandbox_result result = {0};

	if ((run->alive = session_mark_alive(session, err)) < 0 ||
	    withhold_elsewhere(&run->helpers, launch, err) < 0 ||
	    helpers_start(&run->helpers, launch, run->alive, err) < 0)
		return -1;

	int ran = run_sandbox(launch, run, &result, err);

	/* From here on, and in the second program, a reader that has gone must not stop the end. */
	signal(SIGPIPE, SIG_IGN);
	door_close(&run->helpers, session);
	if (launch->interruption)
		interruption_stop_listening(launch->interruption, session);
	session->ended = clock_now();
	session->exit_status = result.limit ? STATUS_LIMIT : result.status;
	if (ran < 0)
		session->exit_status = err->status;
	if (ran == 0 && result.limit) {
		session->limit = text_copy(limits[result.limit].name);
		notice("%s was ended: it %s", session->program, limits[result.limit].text);
	}
	if (ran == 0 && launch->settings->prompt && !run->was_prompted &&
	    !launch_is_interrupted(launch)) {
		notice("the prompt was not sent: %s was never ready for it", session->program);
		if (session->exit_status == 0)
			session->exit_status = STATUS_FAILED;
	}
	/* The path that is missing may be the command's own. */
	if (launch->settings->trace && (ran == 0 || run->missing.count > 0))
		warn_of_missing(&run->missing, launch->policy, launch->settings);
	return ran;
}

void run_cleanup(struct run *run)
{
	free(run->foreign);
	missing_cleanup(&run->missing);
	helpers_cleanup(&run->helpers);
	fd_cleanup(&run->alive);
	fd_cleanup(&run->exec_socket);
}
