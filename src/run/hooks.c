#include "run/hooks.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "base/failure.h"
#include "base/fs/fs.h"
#include "base/notice.h"
#include "base/path.h"
#include "base/programs.h"
#include "base/userns.h"
#include "run/dispatch.h"
#include "session/moment.h"

static const struct {
	const char *name;
	const char *refused; /* what a failure prevents; NULL if it prevents nothing */
} events[HOOK_EVENT_COUNT] = {
	[HOOK_PRE_RUN] = {"pre-run", "the command was not run"},
	[HOOK_WAITING] = {"waiting", NULL},
	[HOOK_POST_RUN] = {"post-run", NULL},
	[HOOK_PRE_COMMIT] = {"pre-commit", "nothing was committed"},
	[HOOK_POST_COMMIT] = {"post-commit", NULL},
	[HOOK_POST_DISCARD] = {"post-discard", NULL},
};

static char *directory_of(const struct settings *settings, enum hook_event event)
{
	return text_format("%s/hooks/%s.d", settings->config_dir, events[event].name);
}

/* A dangling link counts: a guard that went missing must fail, not pass. */
static bool is_hook(const char *path)
{
	struct stat status;

	if (*path_name(path) == '.' || text_ends_with(path, "~"))
		return false;
	return stat(path, &status) < 0 || (S_ISREG(status.st_mode) && (status.st_mode & 0111));
}

/* Gives -1 and sets errno. */
static int list_hooks(const struct settings *settings, enum hook_event event, struct strings *paths)
{
	if (!settings->config_dir)
		return 0;

	AUTO(mem) char *path = directory_of(settings, event);
	AUTO(strings) struct strings names = {0};
	AUTO(fd) int dir = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (dir < 0)
		return errno == ENOENT || errno == ENOTDIR ? 0 : -1;
	if (fs_list(dir, &names) < 0)
		return -1;
	ARRAY_EACH(name, &names) {
		AUTO(mem) char *hook = path_join(path, *name);

		if (is_hook(hook))
			strings_add(paths, hook);
	}
	return 0;
}

bool hooks_exist(const struct settings *settings, enum hook_event event)
{
	AUTO(strings) struct strings paths = {0};

	return list_hooks(settings, event, &paths) < 0 || paths.count > 0;
}

static void build_environment(const struct settings *settings, const struct session *session,
			      enum hook_event event, struct strings *env)
{
	AUTO(mem) char *launcher = dispatch_launcher_path();

	strings_take(env, text_format("EPHEMERAL=%s", launcher ? launcher : "ephemeral"));
	strings_take(env, text_format("EPHEMERAL_EVENT=%s", events[event].name));
	strings_take(env, text_format("EPHEMERAL_SESSION=%s", session->name));
	strings_take(env, text_format("EPHEMERAL_WORKSPACE=%s", session->layout.workspace));
	strings_take(env, text_format("EPHEMERAL_STATE_DIR=%s", settings->state_dir));
	strings_take(env, text_format("EPHEMERAL_CONFIG_DIR=%s", settings->config_dir));
	if (event == HOOK_PRE_COMMIT && session->running)
		strings_take(env, text_format(MOMENT_VARIABLE "=%s", moment_id(session)));
	if (event == HOOK_PRE_RUN || session->exit_status < 0)
		strings_add(env, "EPHEMERAL_EXIT_STATUS");
	else
		strings_take(env, text_format("EPHEMERAL_EXIT_STATUS=%d", session->exit_status));
}

static int run_hook(const char *path, const char *workspace, const struct strings *env,
		    const struct bytes *status, struct error *err)
{
	AUTO(fd) int input = fd_from_memory(bytes_text(status), status->size);
	struct process process = {.argv = (const char *[]){path, NULL},
				  .env = (const char *const *)env->items,
				  .dir = access(workspace, X_OK) == 0 ? workspace : "/",
				  .fds = {input, STDERR_FILENO, -1}};

	if (input < 0)
		return error_errno(err, "cannot run %s", path);
	fflush(NULL);
	if (userns_start_outside(&process, err) < 0)
		return -1;

	int exit_status = userns_wait_outside();

	return exit_status ? error_set(err, "the hook %s exited %d", path, exit_status) : 0;
}

/* Turns a failure into what it means for the event. */
static int weigh_failure(enum hook_event event, struct error *err)
{
	if (!events[event].refused) {
		notice_error(err);
		return 0;
	}
	err->status = STATUS_REFUSED;
	return error_prefix(err, "%s", events[event].refused);
}

int hooks_run(const struct settings *settings, const struct session *session, enum hook_event event,
	      const struct bytes *status, struct error *err)
{
	const char *workspace = session->layout.workspace;
	AUTO(strings) struct strings paths = {0}, env = {0};

	if (list_hooks(settings, event, &paths) < 0) {
		error_fill(err, STATUS_FAILED, errno, "cannot list the %s hooks",
			   events[event].name);
		return weigh_failure(event, err);
	}
	if (paths.count > 0)
		build_environment(settings, session, event, &env);
	ARRAY_EACH(path, &paths) {
		if (programs_is_writable(&session->layout, *path))
			notice("the hook %s is not run, because a session can write to it", *path);
		else if ((failure_check(err) < 0 ||
			  run_hook(*path, workspace, &env, status, err) < 0) &&
			 weigh_failure(event, err) < 0)
			return -1;
	}
	return 0;
}
