/* The arguments of a call that waits for the listener. On failure these give -1 and set errno. */
#pragma once

#include <limits.h>
#include <linux/seccomp.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>
#include <sys/types.h>

int caller_read_path(pid_t thread, uint64_t address, char path[PATH_MAX]);

enum {
	CALLER_WAY_SIZE = PATH_MAX + 64
};

/* Gives a path, relative to /proc, to what the thread names by dir and the path at address. */
int caller_find_way(pid_t thread, int dir, uint64_t address, char way[CALLER_WAY_SIZE]);

struct operand {
	char path[PATH_MAX];
	int base; /* where a relative path starts; else -1 */
	/* Set by operand_resolve. */
	int dir;
	const char *name;
	struct statx status; /* a mode of 0: there is nothing */
};

struct rename_call {
	int root;
	struct operand from, to;
	unsigned flags;
};

#define RENAME_CALL_INIT                                                                           \
	((struct rename_call){                                                                     \
		.root = -1, .from.base = -1, .from.dir = -1, .to.base = -1, .to.dir = -1})

/* proc is /proc. With CAP_SYS_PTRACE, neither Yama's default nor PR_SET_DUMPABLE is in the way. */
int rename_call_read(struct rename_call *call, int proc, const struct seccomp_notif *request);
/* Tells the usual rename, which needs no help, in two system calls. In doubt it gives false. */
bool rename_call_moves_a_file(int proc, const struct seccomp_notif *request);
void rename_call_cleanup(struct rename_call *call);
/* Finds the entry that the path names. Our root must be the caller's. */
int operand_resolve(struct operand *operand);
