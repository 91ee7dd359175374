/*
 * It runs the installed programs as a user would, so it meets what a user would meet. The command
 * inside is this program, because mv(1) hides a failed rename by copying.
 */
#include "cli/verbs/doctor_session.h"

#include <netdb.h>
#include <string.h>
#include <unistd.h>

#include "base/fs/fs.h"
#include "base/fs/remove.h"
#include "base/path.h"
#include "base/process.h"
#include "cli/verbs/verbs.h"
#include "net/dial.h"
#include "sandbox/remedy.h"

#define SESSION "doctor"
/* The host resolves it to its loopback. Inside, it takes the way that a public name takes. */
#define SERVER_NAME "doctor.localhost"

static bool can_connect(const char *name, uint16_t port)
{
	const struct addrinfo hints = {.ai_socktype = SOCK_STREAM};
	struct address_list list = {.count = 1};
	struct addrinfo *found;
	size_t chosen;

	errno = EHOSTUNREACH;
	if (getaddrinfo(name, NULL, &hints, &found) != 0)
		return false;
	address_from_socket(found->ai_addr, &list.items[0]);
	freeaddrinfo(found);

	AUTO(fd) int fd = dial_connect(&list, port, dial_socket, &chosen);

	return fd >= 0;
}

static int use_network(uint16_t port)
{
	if (can_connect("127.0.0.1", port)) {
		errno = EISCONN;
		return -1;
	}
	return can_connect(SERVER_NAME, port) ? 0 : -1;
}

static int act(const char *step)
{
	const char *number = text_after(step, "connect to port ");
	uint16_t port;

	if (number && port_parse(number, &port))
		return use_network(port);
	if (text_equal(step, "write"))
		return fs_create(AT_FDCWD, "written", "", 0, 0600);
	if (text_equal(step, "rename"))
		return rename("old", "new");
	/* Making it again takes an opaque mark, which some filesystems cannot store. */
	return unlink("emptied/file") < 0 || rmdir("emptied") < 0 ? -1 : mkdir("emptied", 0700);
}

int trial_inside(const char *step)
{
	AUTO(mem) char *here = getcwd(NULL, 0);

	/* Started by hand in a project, it must not touch that. */
	if (!here || !strstr(here, "/.ephemeral-doctor-"))
		say("this is a step of: ephemeral doctor");
	else if (act(step) < 0)
		say("cannot %s in the sandbox: %s", step, strerror(errno));
	else
		return 0;
	return STATUS_FAILED;
}

static char *nearest_existing(const char *path)
{
	AUTO(mem) char *parent = path_parent(path);

	if (access(path, F_OK) == 0 || errno != ENOENT || !*path_name(path))
		return fs_real_path(path);
	return nearest_existing(parent);
}

static int add_directory(int workspace, const char *name)
{
	AUTO(fd) int dir = fs_make_dirs(workspace, name, 0700);

	return dir < 0 ? -1 : fs_create(dir, "file", "", 0, 0600);
}

/* A copy, because the original may lie where a sandbox cannot reach: in a closed home, for root. */
static int add_program(int workspace)
{
	AUTO(fd) int self = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
	AUTO(bytes) struct bytes program = {0};

	if (self < 0 || fd_read_all(self, SIZE_MAX, &program) < 0)
		return -1;
	return fs_create(workspace, "program", program.data, program.size, 0700);
}

int trial_begin(struct trial *trial, const char *state_dir, struct error *err)
{
	AUTO(mem) char *sessions = path_join(state_dir, "sessions");
	AUTO(mem) char *parent = nearest_existing(sessions);
	AUTO(mem) char *root = path_join(parent, ".ephemeral-doctor-XXXXXX");

	if (mkdtemp(root)) {
		AUTO(mem) char *workspace = path_join(root, "home/workspace");

		trial->root = text_copy(root);
		trial->workspace = fs_make_dirs(AT_FDCWD, workspace, 0700);
	}
	if (trial->workspace >= 0 && add_directory(trial->workspace, "old") == 0 &&
	    add_directory(trial->workspace, "emptied") == 0 && add_program(trial->workspace) == 0)
		return 0;
	(void)error_errno(err, "cannot write in %s", parent);
	return error_hint(err, "choose another with --state-dir DIR");
}

/* The last message that ephemeral printed becomes the error, and the lines under it the hint. */
static int adopt_complaint(struct bytes *complaint, int status, struct error *err)
{
	size_t at = 0;

	(void)error_set(err, "ephemeral exited %d", status);
	for (const char *line; (line = bytes_next(complaint, &at, '\n'));) {
		const char *message = text_after(line, "ephemeral: ");
		const char *advice = text_after(line, "  ");

		if (message)
			(void)error_set(err, "%s", message);
		else if (*line)
			error_add_hint(err, "%s", advice ? advice : line);
	}
	return -1;
}

/* With a home directory of its own, it has none of the user's config, hooks or dot files. */
static int call_ephemeral(const struct trial *trial, const char *const *words, struct error *err)
{
	AUTO(mem) char *home = text_format("HOME=%s/home", trial->root);
	AUTO(mem) char *state = text_format("EPHEMERAL_STATE_DIR=%s/state", trial->root);
	AUTO(mem) char *workspace = path_join(trial->root, "home/workspace");
	AUTO(strings) struct strings argv = {0};
	AUTO(bytes) struct bytes complaint = {0};

	strings_take(&argv, dispatch_launcher_path());
	strings_add_all(&argv, (const char *const[]){words[0], "--quiet", "--workspace=.", NULL});
	strings_add_all(&argv, words + 1);

	struct process process = {
		.argv = (const char *const *)argv.items,
		.env = (const char *const[]){home, state, "XDG_CONFIG_HOME", "PWD", NULL},
		.dir = workspace};
	int status = process_capture(&process, NULL, NULL, &complaint, err);

	return status <= 0 ? status : adopt_complaint(&complaint, status, err);
}

static int run_step(const struct trial *trial, const char *verb, const char *session,
		    const char *step, struct error *err)
{
	const char *const words[] = {verb, session,	"--keep", "--net=none", "--timeout=60s",
				     "--", "./program", "trial",  step,		NULL};

	return call_ephemeral(trial, words, err);
}

static bool has(const struct trial *trial, const char *path)
{
	return faccessat(trial->workspace, path, F_OK, 0) == 0;
}

static bool shows(const struct trial *trial, bool committed)
{
	bool renamed = committed && trial->renamed;

	bool shows_write = has(trial, "written") == committed;
	bool shows_deletion = has(trial, "emptied") && has(trial, "emptied/file") != committed;
	bool shows_rename =
		has(trial, "old") != renamed && has(trial, renamed ? "new/file" : "old/file");

	return shows_write && shows_deletion && shows_rename;
}

int trial_run(struct trial *trial, struct error *err)
{
	return run_step(trial, "run", "--name=" SESSION, "write", err);
}

int trial_delete(struct trial *trial, struct error *err)
{
	if (run_step(trial, "resume", SESSION, "delete", err) == 0)
		return 0;
	return *err->hint ? -1 : remedy_for_state_dir(err);
}

int trial_rename(struct trial *trial, struct error *err)
{
	trial->renamed = run_step(trial, "resume", SESSION, "rename", err) == 0;
	if (trial->renamed)
		return 0;
	error_add_hint(err, "\"git mv\" will fail on a directory; mv works, by copying");
	return error_hint(err, "it takes a seccomp listener, and there can be only one: run "
			       "ephemeral outside any sandbox that has its own");
}

int trial_commit(struct trial *trial, struct error *err)
{
	if (!shows(trial, false))
		(void)error_set(err, "the real files changed before the commit");
	else if (call_ephemeral(trial, (const char *const[]){"commit", SESSION, NULL}, err) < 0)
		return -1;
	else if (shows(trial, true))
		return 0;
	else
		(void)error_set(err, "the commit did not give the files that the command left");
	return remedy_for_state_dir(err);
}

int trial_network(struct trial *trial, struct error *err)
{
	AUTO(fd) int server = dial_listen(&dial_loopback.items[0], 0, dial_socket);
	struct sockaddr_in at = {0};

	if (server < 0 || getsockname(server, (struct sockaddr *)&at, &(socklen_t){sizeof(at)}) < 0)
		return error_errno(err, "cannot listen on this machine's loopback");

	AUTO(mem) char *host = text_format(SERVER_NAME ":%u", ntohs(at.sin_port));
	AUTO(mem) char *step = text_format("connect to port %u", ntohs(at.sin_port));

	if (call_ephemeral(trial, (const char *const[]){"allow", "--always", host, NULL}, err) < 0)
		return -1;
	if (call_ephemeral(trial,
			   (const char *const[]){"run", "--discard", "--timeout=60s", "--",
						 "./program", "trial", step, NULL},
			   err) == 0)
		return 0;
	return *err->hint ? -1 : remedy_for_network(err);
}

int trial_end(struct trial *trial, struct error *err)
{
	AUTO(mem) char *root = trial->root;

	fd_cleanup(&trial->workspace);
	*trial = TRIAL_INIT;
	if (root && remove_tree(AT_FDCWD, root) < 0)
		return error_errno(err, "cannot remove %s", root);
	return 0;
}
