/*
 * Preloaded into ephemeral by harness/sweep.py, to make one call fail: a call that reads, an
 * allocation, or a git child. Any other program that inherits the library is left alone.
 *
 *   FAULT_LOG   a file that all of ephemeral's processes map: a struct log
 *   FAULT       "STACK CALLER PASSES ERRNO": which call fails. Without it, every call is logged
 *   FAULT_GIT   the shell words that go before a git command that is to fail
 *
 * A call is known by a hash of its stack, not by its number among all calls, because a run's
 * processes race with each other. The log has a line for the call that failed, and for a crash:
 *
 *   name TAB STACK TAB CALLER TAB module+offset module+offset ... TAB path
 */
#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <link.h>
#include <signal.h>
#include <spawn.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
	MOST_MODULES = 128,
	MOST_FRAMES = 64,
	MOST_WORDS = 256,
	PATH_SIZE = 1024,
	LINE_SIZE = 4096,
	/* Address randomisation leaves the bits within a page as they are. */
	PAGE_BITS = 0xfff,
	LISTXATTRAT = SYS_openat2 + 28,
};

struct log {
	atomic_ulong used;
	atomic_ulong arrivals; /* at the chosen stack */
	char text[];
};

struct module {
	const char *name;
	uintptr_t base, start, end;
};

struct call {
	const char *name;
	void *caller;
	int dir;	  /* or the file itself, if there is no path */
	const char *path; /* for git, the command */
};

static struct log *shared;
static size_t log_size;
static struct module modules[MOST_MODULES];
static size_t module_count;
static struct {
	unsigned long stack, caller, passes, code;
	const char *git;
} fault;
static __thread bool is_busy __attribute__((tls_model("initial-exec")));

#define NEXT(name)                                                                                 \
	({                                                                                         \
		static __typeof__(wrap_##name) *next;                                              \
		if (!next)                                                                         \
			next = dlsym(RTLD_NEXT, #name);                                            \
		next;                                                                              \
	})

/* Under another C name, so that libc's declaration of the function does not matter. */
#define DEFINE(type, name, ...)                                                                    \
	type wrap_##name(__VA_ARGS__) __asm__(#name);                                              \
	type wrap_##name(__VA_ARGS__)

#define CALL(name, dir, path) (&(struct call){name, __builtin_return_address(0), dir, path})

static const struct module *module_of(const void *address)
{
	static const struct module unknown = {.name = "?"};

	for (size_t i = 0; i < module_count; i++)
		if ((uintptr_t)address >= modules[i].start && (uintptr_t)address < modules[i].end)
			return &modules[i];
	return &unknown;
}

static unsigned long mix(unsigned long hash, unsigned long value)
{
	return (hash ^ value) * 0x100000001b3;
}

static unsigned long hash_stack(const struct call *call, void *const *frames, int count)
{
	unsigned long hash = 1;

	for (const char *letter = call->name; *letter; letter++)
		hash = mix(hash, (unsigned char)*letter);
	for (int i = 0; i < count; i++)
		hash = mix(hash, (uintptr_t)frames[i] - module_of(frames[i])->base);
	return hash;
}

static void describe_path(const struct call *call, char *text, size_t size)
{
	const char *path = call->path ? call->path : "";
	char link[32], dir[PATH_SIZE] = "";

	snprintf(link, sizeof(link), "/proc/self/fd/%d", call->dir);
	if (call->dir >= 0 && *path != '/' && readlink(link, dir, sizeof(dir) - 1) < 0)
		dir[0] = '?';
	snprintf(text, size, "%s%s%.*s", dir, *dir && *path ? "/" : "", (int)strcspn(path, "\n"),
		 path);
}

static void record(const struct call *call, unsigned long stack, void *const *frames, int count)
{
	char line[LINE_SIZE];
	size_t size = (size_t)snprintf(line, sizeof(line), "%s\t%lu\t%lu\t", call->name, stack,
				       (uintptr_t)call->caller & PAGE_BITS);

	for (int i = 0; i < count && size < LINE_SIZE / 2; i++) {
		const struct module *module = module_of(frames[i]);

		/* One byte back is within the call instruction, and so on its line. */
		if (module != module_of(record))
			size += (size_t)snprintf(line + size, LINE_SIZE - size, "%s+%lx ",
						 module->name,
						 (uintptr_t)frames[i] - module->base - 1);
	}
	line[size++] = '\t';
	describe_path(call, line + size, PATH_SIZE);
	size += strlen(line + size);
	line[size++] = '\n';

	size_t at = atomic_fetch_add(&shared->used, size);

	if (sizeof(*shared) + at + size <= log_size)
		memcpy(shared->text + at, line, size);
}

/* No disk lies behind a pipe, a socket or a terminal. */
static bool is_on_disk(const struct call *call)
{
	struct stat status;

	if (call->dir < 0 || call->path)
		return true;
	return fstat(call->dir, &status) == 0 &&
	       (S_ISREG(status.st_mode) || S_ISDIR(status.st_mode));
}

/* libgit2 parses the system's certificates at its start, with many thousand allocations. */
static bool is_for_tls(const struct call *call)
{
	const char *name = module_of(call->caller)->name;

	return strstr(name, "libmbed") || strstr(name, "libcrypto") || strstr(name, "libssl");
}

static bool is_chosen(const struct call *call)
{
	void *frames[MOST_FRAMES];
	int count = backtrace(frames, MOST_FRAMES);
	unsigned long stack = hash_stack(call, frames, count);
	bool is_hit =
		stack == fault.stack && atomic_fetch_add(&shared->arrivals, 1) == fault.passes;

	if (is_hit || !fault.stack)
		record(call, stack, frames, count);
	return is_hit;
}

/* Sets errno if the call is to fail. */
static bool fails(const struct call *call)
{
	if (!shared || is_busy)
		return false;
	if (fault.stack && ((uintptr_t)call->caller & PAGE_BITS) != fault.caller)
		return false;

	int code = errno;

	is_busy = true;

	bool is_hit = !is_for_tls(call) && is_on_disk(call) && is_chosen(call);

	is_busy = false;
	errno = is_hit ? (int)fault.code : code;
	return is_hit;
}

/* A helper process that crashes would otherwise go unnoticed. */
static void record_crash(int number)
{
	void *frames[MOST_FRAMES];

	is_busy = true;
	record(CALL("crash", -1, strsignal(number)), 0, frames, backtrace(frames, MOST_FRAMES));
	raise(number);
}

static void watch_for_crashes(void)
{
	static const int signals[] = {SIGSEGV, SIGBUS, SIGABRT, SIGFPE, SIGILL};
	struct sigaction action = {.sa_handler = record_crash, .sa_flags = SA_RESETHAND}, old;

	/* A sanitizer's own handler says more. */
	for (size_t i = 0; i < sizeof(signals) / sizeof(*signals); i++)
		if (sigaction(signals[i], NULL, &old) == 0 && old.sa_handler == SIG_DFL)
			sigaction(signals[i], &action, NULL);
}

static int add_module(struct dl_phdr_info *info, size_t size, void *program)
{
	(void)size;
	for (int i = 0; i < info->dlpi_phnum && module_count < MOST_MODULES; i++) {
		const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
		uintptr_t start = info->dlpi_addr + segment->p_vaddr;

		if (segment->p_type == PT_LOAD && segment->p_flags & PF_X)
			modules[module_count++] = (struct module){
				*info->dlpi_name ? basename(info->dlpi_name) : program,
				info->dlpi_addr, start, start + segment->p_memsz};
	}
	return 0;
}

static void read_fault(void)
{
	char *text = getenv("FAULT");

	if (!text)
		return;
	fault.stack = strtoul(text, &text, 10);
	fault.caller = strtoul(text, &text, 10);
	fault.passes = strtoul(text, &text, 10);
	fault.code = strtoul(text, &text, 10);
	fault.git = getenv("FAULT_GIT");
}

static __attribute__((constructor)) void start(void)
{
	const char *path = getenv("FAULT_LOG");
	struct stat status;
	void *frame;

	if (!path || strncmp(program_invocation_short_name, "ephemeral", strlen("ephemeral")) != 0)
		return;

	int fd = open(path, O_RDWR | O_CLOEXEC);

	if (fd < 0 || fstat(fd, &status) < 0)
		abort();
	log_size = (size_t)status.st_size;

	void *memory = mmap(NULL, log_size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (memory == MAP_FAILED)
		abort();
	close(fd);
	backtrace(&frame, 1); /* the first use loads the unwinder */
	dl_iterate_phdr(add_module, program_invocation_short_name);
	read_fault();
	watch_for_crashes();
	shared = memory;
}

/* Calls that read. Arguments other than the descriptor and the path are passed on unread. */

#define WRAP(type, name, failure, dir, path, ...)                                                  \
	DEFINE(type, name, __VA_ARGS__, long c, long d, long e)                                    \
	{                                                                                          \
		return fails(CALL(#name, dir, path)) ? (failure) : NEXT(name)(a, b, c, d, e);      \
	}
#define ON_PATH(type, name, failure) WRAP(type, name, failure, -1, a, const char *a, long b)
#define ON_DIR_AND_PATH(type, name) WRAP(type, name, -1, a, b, int a, const char *b)
#define ON_FD(type, name) WRAP(type, name, -1, a, NULL, int a, long b)

ON_PATH(int, open, -1)
ON_PATH(int, open64, -1)
ON_PATH(int, __open_2, -1)
ON_PATH(int, __open64_2, -1)
ON_PATH(void *, fopen, NULL)
ON_PATH(void *, fopen64, NULL)
ON_PATH(void *, opendir, NULL)
ON_PATH(int, stat, -1)
ON_PATH(int, stat64, -1)
ON_PATH(int, lstat, -1)
ON_PATH(int, lstat64, -1)
ON_PATH(int, statfs, -1)
ON_PATH(int, access, -1)
ON_PATH(void *, realpath, NULL)
ON_PATH(void *, __realpath_chk, NULL)
ON_PATH(ssize_t, readlink, -1)
ON_PATH(ssize_t, getxattr, -1)
ON_PATH(ssize_t, lgetxattr, -1)
ON_PATH(ssize_t, listxattr, -1)
ON_PATH(ssize_t, llistxattr, -1)
ON_DIR_AND_PATH(int, openat)
ON_DIR_AND_PATH(int, openat64)
ON_DIR_AND_PATH(int, __openat_2)
ON_DIR_AND_PATH(int, fstatat)
ON_DIR_AND_PATH(int, fstatat64)
ON_DIR_AND_PATH(int, statx)
ON_DIR_AND_PATH(int, faccessat)
ON_DIR_AND_PATH(ssize_t, readlinkat)
ON_FD(ssize_t, read)
ON_FD(ssize_t, __read_chk)
ON_FD(ssize_t, pread)
ON_FD(ssize_t, pread64)
ON_FD(ssize_t, __pread_chk)
ON_FD(ssize_t, getdents64)
ON_FD(int, fstat)
ON_FD(int, fstat64)
ON_FD(int, fstatfs)
ON_FD(ssize_t, fgetxattr)
ON_FD(ssize_t, flistxattr)

DEFINE(long, syscall, long number, long a, const char *b, long c, long d, long e, long f)
{
	const char *name = NULL;

	if (number == SYS_openat2)
		name = "openat2";
	if (number == SYS_faccessat2)
		name = "faccessat2";
	if (number == LISTXATTRAT)
		name = "listxattrat";
	if (name && fails(CALL(name, (int)a, b)))
		return -1;
	return NEXT(syscall)(number, a, b, c, d, e, f);
}

/* No power is cut here, and a sweep would spend most of its time waiting for the disk. */

DEFINE(int, fsync, int fd)
{
	return fcntl(fd, F_GETFD) < 0 ? -1 : 0;
}

DEFINE(int, syncfs, int fd)
{
	return wrap_fsync(fd);
}

/* Allocations. dlsym allocates, so these go by the second names that glibc gives them. */

void *real_malloc(size_t size) __asm__("__libc_malloc");
void *real_calloc(size_t count, size_t size) __asm__("__libc_calloc");
void *real_realloc(void *memory, size_t size) __asm__("__libc_realloc");

DEFINE(void *, malloc, size_t size)
{
	return fails(CALL("malloc", -1, NULL)) ? NULL : real_malloc(size);
}

DEFINE(void *, calloc, size_t count, size_t size)
{
	return fails(CALL("calloc", -1, NULL)) ? NULL : real_calloc(count, size);
}

DEFINE(void *, realloc, void *memory, size_t size)
{
	return size && fails(CALL("realloc", -1, NULL)) ? NULL : real_realloc(memory, size);
}

/*
 * Git children. The choice is made before the program starts, because a git in a sandboxed view
 * can reach no counter. Each git command of a script counts as a call.
 */

static char *spoil_script(const char *script, void *caller)
{
	for (const char *at = script; (at = strstr(at, "git ")); at++) {
		bool starts_word = at == script || strchr(" \t\n(", at[-1]);
		char *spoiled;

		if (!starts_word || !fails(&(struct call){"git", caller, -1, at}))
			continue;
		if (asprintf(&spoiled, "%.*s%s %s", (int)(at - script), script, fault.git, at) < 0)
			abort();
		return spoiled;
	}
	return NULL;
}

/* The user's command is not ours to disturb. Only ephemeral's own gits get this variable. */
static bool is_ephemerals_git(char *const *env)
{
	for (; *env; env++)
		if (strcmp(*env, "GIT_OPTIONAL_LOCKS=0") == 0)
			return true;
	return false;
}

/* Gives argv, or the words of a command that takes its place. */
static char *const *spoil(char *const *argv, char *const *env, void *caller)
{
	static char *words[MOST_WORDS];
	static char *script;
	char command[PATH_SIZE];
	size_t count = 0;

	if (!shared || !is_ephemerals_git(env) || !argv[1])
		return argv;

	bool is_script = strcmp(argv[1], "-c") == 0 && strcmp(argv[0], "git") != 0;

	snprintf(command, sizeof(command), "git \"$@\" # %s", argv[1]);

	char *spoiled = spoil_script(is_script ? argv[2] : command, caller);

	if (!spoiled)
		return argv;
	/* A lone git is ephemeral's own child, with no shell to report how it died. */
	if (asprintf(&script, "%s%s", is_script ? "" : "exec ", spoiled) < 0)
		abort();
	free(spoiled);
	words[count++] = "/bin/sh";
	words[count++] = "-c";
	words[count++] = script;
	for (argv += is_script ? 3 : 0; *argv && count < MOST_WORDS - 1; argv++)
		words[count++] = *argv;
	words[count] = NULL;
	return words;
}

DEFINE(int, posix_spawnp, pid_t *pid, const char *file, const void *actions, const void *attributes,
       char *const *argv, char *const *env)
{
	char *const *words = spoil(argv, env, __builtin_return_address(0));

	return NEXT(posix_spawnp)(pid, words == argv ? file : words[0], actions, attributes, words,
				  env);
}

DEFINE(int, execvp, const char *file, char *const *argv)
{
	char *const *words = spoil(argv, environ, __builtin_return_address(0));

	return NEXT(execvp)(words == argv ? file : words[0], words);
}
