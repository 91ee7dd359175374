/*
 * The limits are set on ephemeral-PID, and the processes are in a cgroup inside it. The command can
 * mount that inner one in namespaces of its own and write to its files, but cannot reach the outer.
 */
#include "sandbox/resources/cgroup.h"

#include <inttypes.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/fs/fs.h"
#include "base/path.h"
#include "sandbox/resources/kernel_files.h"

#define PREFIX "ephemeral-"
#define INNER "sandbox"

/* The kernel refuses while there are processes in it. */
static int remove_cgroup(const char *path)
{
	AUTO(mem) char *inner = path_join(path, INNER);

	return rmdir(inner) < 0 && errno != ENOENT ? -1 : rmdir(path);
}

/* Those of runs that were killed together with their removers. */
static void remove_abandoned(const char *parent)
{
	AUTO(fd) int dir = fs_open_dir(AT_FDCWD, parent);
	AUTO(strings) struct strings names = {0};

	best_effort(fs_list_dirs(dir, &names)); /* the next run tries again */
	ARRAY_EACH(name, &names) {
		const char *number = text_after(*name, PREFIX);

		if (!number || number[strspn(number, "0123456789")])
			continue;

		pid_t launcher = (pid_t)strtol(number, NULL, 10);
		AUTO(mem) char *path = path_join(parent, *name);

		if (launcher == getpid() || (kill(launcher, 0) < 0 && errno == ESRCH))
			remove_cgroup(path);
	}
}

/* Runs with all signals blocked. Init ends the sandbox as soon as the launcher is gone. */
static void remove_after_run(const char *path, pid_t launcher)
{
	const int milliseconds_between_tries = 10;
	sigset_t wanted;

	setsid();
	fd_silence_standard();
	fd_close_others(NULL, 0);
	sigemptyset(&wanted);
	sigaddset(&wanted, SIGUSR1);
	prctl(PR_SET_PDEATHSIG, SIGUSR1, 0, 0, 0);
	for (siginfo_t info = {0}; getppid() == launcher && info.si_pid != launcher;)
		sigwaitinfo(&wanted, &info);
	while (remove_cgroup(path) < 0 && errno == EBUSY)
		poll(NULL, 0, milliseconds_between_tries);
}

/* A process of its own, so that it is done also when the launcher is killed. */
static pid_t start_remover(const char *path)
{
	pid_t launcher = getpid();
	sigset_t all, before;

	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, &before);

	pid_t remover = fork();

	if (remover == 0) {
		remove_after_run(path, launcher);
		_exit(0);
	}
	sigprocmask(SIG_SETMASK, &before, NULL);
	return remover;
}

static int set_number(const char *path, const char *name, uint64_t number)
{
	AUTO(mem) char *text = text_format("%" PRIu64, number);

	return kernel_file_write(path, name, text);
}

/* A runaway is killed with all other processes, and does not go on in swap, if there is any. */
static int limit_memory(const char *path, uint64_t bytes)
{
	if (set_number(path, "memory.max", bytes) < 0 ||
	    set_number(path, "memory.oom.group", 1) < 0)
		return -1;
	return set_number(path, "memory.swap.max", 0) < 0 && errno != ENOENT ? -1 : 0;
}

static int set_limits(const char *path, uint64_t tasks, uint64_t memory, const char *processors)
{
	AUTO(mem) char *inner = path_join(path, INNER);

	if (mkdir(inner, 0755) < 0 || set_number(path, "cgroup.max.descendants", 1) < 0)
		return -1;
	if (tasks && set_number(path, "pids.max", tasks) < 0)
		return -1;
	if (processors && kernel_file_write(path, "cpuset.cpus", processors) < 0)
		return -1;
	if (!memory)
		return 0;
	if (limit_memory(path, memory) < 0 ||
	    kernel_file_write(path, "cgroup.subtree_control", "+memory") < 0)
		return -1;
	/* Again on the inner one, where the command can read it. */
	return limit_memory(inner, memory);
}

int cgroup_create(struct cgroup *cgroup, const struct delegation *delegation, uint64_t memory,
		  const char *processors, struct error *err)
{
	AUTO(cgroup)
	struct cgroup made = {.path = text_format("%s/" PREFIX "%d", delegation->path, getpid())};

	remove_abandoned(delegation->path);
	/* The name is taken by a run in another pid namespace, for which no remover may wait. */
	if (access(made.path, F_OK) == 0)
		return error_set(err, "the cgroup %s is in use", made.path);
	made.remover = start_remover(made.path);
	if (made.remover < 0 || mkdir(made.path, 0755) < 0 ||
	    set_limits(made.path, delegation->most_tasks, memory, processors) < 0)
		return error_errno(err, "cannot make a cgroup in %s", delegation->path);
	*cgroup = made;
	made = (struct cgroup){0};
	return 0;
}

int cgroup_join(const struct cgroup *cgroup, struct error *err)
{
	if (kernel_file_write(cgroup->path, INNER "/cgroup.procs", "0") < 0 ||
	    unshare(CLONE_NEWCGROUP) < 0)
		return error_errno(err, "cannot enter the cgroup %s", cgroup->path);
	return 0;
}

/* The kernel refuses to mount a filesystem right on top of itself, so a tmpfs goes between. */
void cgroup_show(void)
{
	const unsigned long flags = MS_RDONLY | MS_NOSUID | MS_NODEV | MS_NOEXEC;

	if (mount("tmpfs", CGROUP_MOUNT, "tmpfs", flags, NULL) == 0)
		best_effort(mount("cgroup2", CGROUP_MOUNT, "cgroup2", flags,
				  NULL)); /* the limits hold */
}

/* A kill without "oom" came from a shortage further up, such as the machine's. */
bool cgroup_ran_out_of_memory(const struct cgroup *cgroup)
{
	AUTO(bytes) struct bytes outer = kernel_file_read(cgroup->path, "memory.events");
	AUTO(bytes) struct bytes inner = kernel_file_read(cgroup->path, INNER "/memory.events");

	return kernel_file_number(&inner, "oom_kill ") > 0 &&
	       kernel_file_number(&inner, "oom ") + kernel_file_number(&outer, "oom ") > 0;
}

void cgroup_cleanup(struct cgroup *cgroup)
{
	if (cgroup->remover > 0) {
		kill(cgroup->remover, SIGUSR1);
		TEMP_FAILURE_RETRY(waitpid(cgroup->remover, NULL, 0));
	}
	free(cgroup->path);
	*cgroup = (struct cgroup){0};
}
