/* Runs one command in namespaces, on a root that holds only what a layout puts there. */
#pragma once

#include "base/error.h"
#include "base/layout.h"

/*
 * The directories of one layer, as absolute paths without symlinks; NULL where there is none.
 * An overlay stacks, from the top: upper, lowers, the shim that hides paths, the host's directory.
 * Without an upper it is read-only. A private layer is its upper alone, or else a tmpfs.
 */
struct sandbox_layer {
	char *upper, *work; /* they exist, and work is empty */
	char *lowers[5];
	bool without_host;
};

/* Something outside that needs a step taken inside. */
struct sandbox_service {
	int fd; /* init keeps it open, and the command never gets it */
	/*
	 * Called in init, with its capabilities, once the root stands and before the command
	 * starts.
	 */
	int (*start)(int fd, const void *context, struct error *err);
	const void *context;
	/* Unless NULL, called in init before the root is built: for what can go on meanwhile. */
	int (*begin)(int fd, struct error *err);
};

enum {
	SANDBOX_SERVICE_LIMIT = 6
};

/* A directory of the system that is writable for sudo. What it takes is no change to review. */
struct sandbox_tree {
	const char *path;
	struct sandbox_layer layer; /* here the shims lie above the lowers */
};

struct sandbox_system {
	const char *dir; /* holds all their upper and work directories; NULL without --sudo */
	struct {
		struct sandbox_tree *items;
		size_t count, capacity;
	} trees;
	struct strings replaced; /* sorted: the paths of the rules whose place the trees take */
};

/* A read-only file with other bytes than the host's. */
struct sandbox_file {
	const char *path;
	struct bytes content;
	bool is_program;
	bool is_editable; /* where it lies in a tree of the system */
	bool is_added;	/* it is there even if the host has nothing at path, in a directory that is
			   shown */
	bool overrules; /* otherwise it gives way to a rule for its path, or to a writable one above
			 */
};

/* A directory of the host's, at a path that the host does not have. */
struct sandbox_bind {
	const char *source, *path;
	bool is_writable;
};

/* What the command wanted of a path, from the least to the most. */
enum need {
	NEED_LOOK,
	NEED_READ,
	NEED_WRITE
};

struct sandbox {
	const struct layout *layout;
	const struct sandbox_layer *layers; /* one for each of the layout's */
	const char *const *argv;
	const char *const *env;
	const char *cwd;
	const char *hostname;
	const struct sandbox_file *files;
	size_t file_count;
	const struct sandbox_bind *binds;
	size_t bind_count;
	struct sandbox_system system;
	bool host_network;
	const struct sandbox_service *services;
	size_t service_count;
	bool rename_helper;
	/* Called with an errno if the command has to run without the helper. */
	void (*on_no_rename_helper)(int code);
	/* Unless NULL, it is told of each path that the command misses where no rule shows any. */
	void (*on_missing)(const char *path, enum need need, void *context);
	/*
	 * Unless NULL, called in init at each call of listen; or, where there is no seccomp
	 * listener, once with is_deaf.
	 */
	void (*on_listen)(bool is_deaf);
	/* Unless NULL, it is called while init sets up, for work that can be done meanwhile. */
	void (*on_started)(void *context);
	/*
	 * Unless NULL, it is called when end_requests is readable. If it gives true, the command
	 * gets SIGTERM, and SIGKILL a little later.
	 */
	bool (*on_end_request)(void *context);
	int end_requests;
	void *context;
	/* Unless NULL, a directory whose growth counts towards max_disk too. */
	const char *also_counted;
	/*
	 * Attached, the command has our standard descriptors (terminals among them are relayed
	 * through a pty of its own) and our signals. Otherwise it has fds, and no terminal.
	 */
	bool attached;
	int fds[3];
	int64_t not_before;  /* the command starts once file times have reached this; 0: at once */
	int64_t timeout;     /* nanoseconds; 0: none */
	uint64_t max_procs;  /* processes and threads at one time; 0: any number */
	uint64_t max_disk;   /* bytes that the run may add to its layers and to memory; 0: any */
	uint64_t max_memory; /* bytes; 0: any */
	uint64_t max_cpus;   /* 0: all that the caller may use */
	int alive_fd;	     /* held open until every process of the sandbox is gone; or -1 */
	/* The layers will only be removed, so the run need not wait until they are unmounted. */
	bool ends_in_discard;
	/*
	 * The listening EXEC_SOCKET, or NULL. It is closed as soon as init has it, so it ends with
	 * init.
	 */
	int *exec_socket;
	/* Unless NULL, prompts can be typed into the command's terminal; see tty/typist.h. */
	const struct typist_setup *typist;
	const struct doors *doors; /* may be NULL; see tty/doors.h */
};

enum limit {
	LIMIT_NONE,
	LIMIT_TIME,
	LIMIT_PROCESSES,
	LIMIT_DISK,
	LIMIT_MEMORY
};

struct sandbox_result {
	int status;	  /* as a shell gives it */
	enum limit limit; /* the one that ended the run */
};

/*
 * Returns when the command has ended and no process of the sandbox is left; if the caller dies,
 * they all end. On -1 the command has not run. err->status is then 126 or 127 if the sandbox
 * stood but the command could not be started.
 */
MUST_CHECK int sandbox_run(const struct sandbox *sandbox, struct sandbox_result *result,
			   struct error *err);
