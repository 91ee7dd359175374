#include "git/run.h"

#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/failure.h"
#include "base/fd.h"
#include "base/process.h"
#include "base/userns.h"
#include "git/filters.h"

/* Ephemeral may itself be running in a git hook, where these name some repository. */
static const char *const inherited[] = {
	"GIT_ALTERNATE_OBJECT_DIRECTORIES",
	"GIT_COMMON_DIR",
	"GIT_CONFIG",
	"GIT_DIR",
	"GIT_GLOB_PATHSPECS",
	"GIT_ICASE_PATHSPECS",
	"GIT_INDEX_FILE",
	"GIT_LITERAL_PATHSPECS",
	"GIT_NAMESPACE",
	"GIT_NOGLOB_PATHSPECS",
	"GIT_OBJECT_DIRECTORY",
	"GIT_PREFIX",
	"GIT_QUARANTINE_PATH",
	"GIT_SHALLOW_FILE",
	"GIT_WORK_TREE",
	NULL,
};

static void add_parameter(struct bytes *parameters, const char *setting)
{
	bytes_add_text(parameters, parameters->data[parameters->size - 1] == '=' ? "'" : " '");
	for (; *setting; setting++) {
		if (*setting == '\'')
			bytes_add_text(parameters, "'\\''");
		else
			bytes_add(parameters, setting, 1);
	}
	bytes_add_text(parameters, "'");
}

/* Every git reads this variable, and lets it win over the user's GIT_CONFIG_COUNT. */
static char *config_parameters(const char *const *more)
{
	static const char *const settings[] = {
		"core.fsmonitor=",
		"core.hooksPath=/dev/null",
		"hook.post-index-change.enabled=false",
		"hook.reference-transaction.enabled=false",
		"i18n.logOutputEncoding=UTF-8",
		"log.showSignature=false",
		"sparse.expectFilesOutsideOfPatterns=true",
	};
	const char *users = getenv("GIT_CONFIG_PARAMETERS");
	struct bytes parameters = {0};

	bytes_printf(&parameters, "GIT_CONFIG_PARAMETERS=%s", users ? users : "");
	for (size_t i = 0; i < LENGTH(settings); i++)
		add_parameter(&parameters, settings[i]);
	for (; more && *more; more++)
		add_parameter(&parameters, *more);
	return parameters.data;
}

void git_add_environment(struct strings *env, const struct git_call *call)
{
	static const char *const settings[] = {
		"GIT_NO_REPLACE_OBJECTS=1",
		"GIT_OPTIONAL_LOCKS=0",
		"GIT_REF_PARANOIA=0", /* or one stray file among the refs fails "rev-list --all" */
		"GIT_TERMINAL_PROMPT=0",
		"LC_ALL=C",
		NULL,
	};

	strings_add_all(env, settings);
	strings_add(env, call->answers_at_once ? "GIT_FLUSH=1" : "GIT_FLUSH=0");
	strings_take(env, config_parameters(call->config));
	if (!call->may_fetch)
		strings_add(env, "GIT_NO_LAZY_FETCH=1");
	if (!call->git_dir)
		return;
	strings_take(env, text_format("GIT_DIR=%s", call->git_dir));
	/* Git fails if the work tree is missing, even where it reads none, and the real one may be.
	 */
	strings_take(env, text_format("GIT_WORK_TREE=%s",
				      call->work_tree ? call->work_tree : call->git_dir));
}

/* EINTR stands for a git that was killed. */
static const int faults[] = {EIO,    ENOMEM, EMFILE, ENFILE, ENOSPC,
			     EDQUOT, EAGAIN, ESTALE, EBADF,  EINTR};

bool git_met_fault(const struct error *err)
{
	for (size_t i = 0; i < LENGTH(faults); i++)
		if (err->code == faults[i])
			return true;
	return false;
}

/* Git may only warn of a file that it could not read, and go on as if that were empty. */
static int fault_in(int status, const struct bytes *complaint)
{
	const char *text = bytes_text(complaint);

	if (status == 128 + SIGKILL || status == 128 + SIGTERM || status == 128 + SIGINT)
		return EINTR;
	/* The second comes from a view's sandbox, before git has started. */
	if (status != 0 &&
	    (strstr(text, "fatal: Out of memory") || strstr(text, "ephemeral: out of memory")))
		return ENOMEM;
	for (size_t i = 0; *text && i < LENGTH(faults); i++) {
		AUTO(mem) char *ending = text_format(": %s\n", strerror(faults[i]));

		if (strstr(text, ending))
			return faults[i];
	}
	return 0;
}

int git_failed(const char *what, int status, struct bytes *complaint, struct error *err)
{
	int fault = fault_in(status, complaint);
	const char *reason = NULL;
	size_t at = 0;

	for (const char *line; (line = bytes_next(complaint, &at, '\n'));)
		if (*line && !(reason && text_after(reason, "fatal: ")))
			reason = line;
	if (fault == EINTR && status > 128)
		(void)error_set(err, "%s was ended by a signal: %s", what, strsignal(status - 128));
	else if (!reason)
		(void)error_set(err, "%s ended with status %d", what, status);
	else if (fault && !strstr(reason, strerror(fault)))
		(void)error_set(err, "%s: %.400s (%s)", what, reason, strerror(fault));
	else
		(void)error_set(err, "%s: %.400s", what, reason);
	err->code = fault;
	return -1;
}

static int read_back(int fd, struct bytes *printed)
{
	return lseek(fd, 0, SEEK_SET) < 0 ? -1 : fd_read_all(fd, SIZE_MAX, printed);
}

static int run_on_descriptor(struct process *process, const struct git_call *call,
			     struct bytes *complaint, struct error *err)
{
	AUTO(fd) int out = fd_from_memory("", 0);
	AUTO(fd) int errors = fd_from_memory("", 0);

	if (out < 0 || errors < 0)
		return error_errno(err, "cannot run git");
	memcpy(process->fds, (int[]){call->input_fd, out, errors}, sizeof(process->fds));

	pid_t pid = process_start(process, err);

	if (pid < 0)
		return -1;

	int status = process_wait(pid);

	if (read_back(errors, complaint) < 0 || (call->out && read_back(out, call->out) < 0))
		return error_errno(err, "cannot read what git printed");
	return status;
}

/* Any other command may put a file through a filter: even writing an index can. */
static bool reads_no_content(const char *const *argv)
{
	if (text_equal(argv[1], "ls-files"))
		return !text_equal(argv[2], "-m");
	return text_after(argv[1], "check-") || text_equal(argv[1], "config");
}

/* Root, in CI, works on another user's checkout. Nothing that we ask runs a program of theirs. */
static void trust_owner(struct strings *env, const char *work_tree)
{
	struct stat status;

	if (geteuid() == 0 && work_tree && stat(work_tree, &status) == 0)
		strings_take(env, text_format("SUDO_UID=%u", status.st_uid));
}

/* The process borrows env. */
static int describe(struct process *process, const struct git_call *call, const char *const *argv,
		    struct strings *env, struct error *err)
{
	AUTO(strings) struct strings config = {0};
	struct git_call unfiltered = *call;

	strings_add_all(&config, call->config);
	if (call->work_tree && !reads_no_content(argv) &&
	    filters_switch_off(call->git_dir, call->work_tree, &config, err) < 0)
		return -1;
	unfiltered.config = (const char *const *)config.items;
	strings_add_all(env, inherited);
	git_add_environment(env, &unfiltered);
	strings_add_all(env, call->env);
	trust_owner(env, call->work_tree);
	*process = PROCESS_INIT;
	process->argv = argv;
	process->env = (const char *const *)env->items;
	process->dir = call->work_tree ? call->work_tree : "/";
	process->detached = true; /* a git that is killed leaves its locks behind */
	return 0;
}

pid_t git_start(const struct git_call *call, const char *const *argv, int out, struct error *err)
{
	AUTO(strings) struct strings env = {0};
	struct process process;

	if (describe(&process, call, argv, &env, err) < 0)
		return -1;

	process.fds[0] = call->input_fd > 0 ? call->input_fd : -1;
	process.fds[1] = out;
	process.fds[2] = call->complaint_fd > 0 ? call->complaint_fd : -1;
	return process_start(&process, err);
}

int git_try(const struct git_call *call, const char *const *argv, struct error *err)
{
	AUTO(strings) struct strings env = {0};
	AUTO(bytes) struct bytes complaint = {0};
	struct process process;

	if (describe(&process, call, argv, &env, err) < 0)
		return -1;

	int status = call->input_fd > 0
			     ? run_on_descriptor(&process, call, &complaint, err)
			     : process_capture(&process, call->input, call->out, &complaint, err);

	if (status < 0 || (status == 0 && !fault_in(status, &complaint)))
		return status;

	AUTO(mem)
	char *what = text_equal(argv[0], "git") ? text_format("git %s", argv[1]) : text_copy("git");

	git_failed(what, status, &complaint, err);
	return git_met_fault(err) ? -1 : status;
}

int git_run(const struct git_call *call, const char *const *argv, struct error *err)
{
	return git_try(call, argv, err) == 0 ? 0 : -1;
}

int git_ask(const struct git_call *call, const char *const *argv)
{
	struct error err;
	int status = git_try(call, argv, &err);

	if (status < 0 && git_met_fault(&err))
		failure_note(&err);
	return status;
}

char *git_ask_line(struct git_call call, const char *const *argv)
{
	AUTO(bytes) struct bytes out = {0};

	call.out = &out;
	if (git_ask(&call, argv) != 0)
		return NULL;
	return text_copy_n(bytes_text(&out), strcspn(bytes_text(&out), "\n"));
}

int git_run_for_user(const struct git_call *call, const char *const *argv, struct error *err)
{
	AUTO(strings) struct strings env = {0};
	AUTO(bytes) struct bytes complaint = {0};
	AUTO(fd) int out = fd_from_memory("", 0);
	AUTO(fd) int errors = fd_from_memory("", 0);
	AUTO(mem) char *what = text_format("git %s", argv[1]);
	struct process process;

	if (describe(&process, call, argv, &env, err) < 0)
		return -1;

	if (out < 0 || errors < 0)
		return error_errno(err, "cannot run git");
	process.detached = false;
	process.fds[1] = out;
	process.fds[2] = errors;
	if (userns_start_outside(&process, err) < 0)
		return -1;

	int status = userns_wait_outside();

	if (lseek(out, 0, SEEK_SET) < 0 || fd_read_all(out, SIZE_MAX, call->out) < 0 ||
	    lseek(errors, 0, SEEK_SET) < 0 || fd_read_all(errors, SIZE_MAX, &complaint) < 0)
		return error_errno(err, "cannot read what git printed");
	return status == 0 ? 0 : git_failed(what, status, &complaint, err);
}
