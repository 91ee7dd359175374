#include "git/view.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/failure.h"
#include "base/fs/remove.h"
#include "base/programs.h"
#include "git/alternate.h"
#include "git/filters.h"
#include "git/repository.h"
#include "git/run.h"
#include "sandbox/exec/client.h"
#include "sandbox/exec/socket.h"
#include "sandbox/layer_paths.h"

/* The session's config can make git wait forever; packing a large repository takes minutes. */
#define READ_TIMEOUT (60 * SECOND)
#define PACK_TIMEOUT (1800 * SECOND)

enum {
	OUTPUT_LIMIT = 1 << 30,
	COMPLAINT_LIMIT = 1 << 20
};

/* What was writable for real is read-only here, like all else. */
static void make_harmless(struct layout *layout)
{
	ARRAY_EACH(rule, &layout->rules)
		if (rule->access == ACCESS_RW)
			rule->access = ACCESS_RO;
}

static void stack_layer(struct layer_paths *layer_paths, const struct session *session,
			size_t layer, enum git_view view)
{
	struct sandbox_layer *stack = &layer_paths->layers[layer];

	if (view == VIEW_WRITABLE) {
		stack->upper = layer_paths_path(layer_paths, session, layer, "upper");
		stack->work = layer_paths_path(layer_paths, session, layer, "work");
	} else if (view == VIEW_SESSION || view == VIEW_WRITTEN) {
		layer_paths_add(layer_paths, session, layer, "upper");
	}
	stack->without_host = view == VIEW_WRITTEN;
	if (view == VIEW_WRITTEN)
		return;
	if (view != VIEW_HOST)
		layer_paths_add_lowers(layer_paths, session, layer);
	layer_paths_add_host_copies(layer_paths, session, layer);
}

/* The other layers show the session's files only to a script that asks for a work tree. */
static void stack_layers(struct layer_paths *layer_paths, const struct session *session, int git,
			 const struct view_call *call)
{
	bool shows_files = call->work_tree && call->view != VIEW_HOST;

	for (size_t layer = 0; layer < session->layout.layers.count; layer++) {
		if (session->layout.layers.items[layer].kind != LAYER_OVERLAY)
			continue;
		if ((int)layer == git)
			stack_layer(layer_paths, session, layer, call->view);
		else
			stack_layer(layer_paths, session, layer,
				    shows_files ? VIEW_SESSION : VIEW_HOST);
	}
}

/* A volatile mount leaves marks in its work directory that forbid the next one. */
static int clear_work(const struct session *session, int layer, struct error *err)
{
	AUTO(mem) char *work = session_layer_path(session, (size_t)layer, "work");

	if (remove_tree(AT_FDCWD, work) < 0 || mkdir(work, 0700) < 0)
		return error_errno(err, "cannot clear %s", work);
	return 0;
}

/* These two give the script's status. */

static int run_in_own_sandbox(const struct session *session, const struct repository *repository,
			      const struct view_call *call, const struct exec_request *request,
			      const int fds[3], struct error *err)
{
	AUTO(layer_paths) struct layer_paths layer_paths = layer_paths_new(&session->layout);
	AUTO(layout) struct layout layout = {0};
	int layer = repository_layer(session, repository);
	bool only_lists =
		!call->work_tree && (call->view == VIEW_START || call->view == VIEW_SESSION);
	struct sandbox_result result = {0};

	if (call->view == VIEW_WRITABLE && clear_work(session, layer, err) < 0)
		return -1;
	layout_copy(&layout, &session->layout);
	make_harmless(&layout);
	stack_layers(&layer_paths, session, layer, call);
	if (call->shown)
		layer_paths_bind(&layer_paths, call->shown, VIEW_SHOWN)->is_writable =
			call->writes_shown;
	if (alternate_add_binds(session, &layer_paths, err) < 0)
		return -1;

	struct sandbox sandbox = {
		.layout = &layout,
		.layers = layer_paths.layers,
		.binds = layer_paths.binds.items,
		.bind_count = layer_paths.binds.count,
		.argv = (const char *const *)request->argv.items,
		.env = (const char *const *)request->env.items,
		.cwd = request->cwd,
		.hostname = "ephemeral",
		.fds = {fds[0], fds[1], fds[2]},
		.timeout = only_lists ? READ_TIMEOUT : PACK_TIMEOUT,
		.alive_fd = -1,
	};

	if (sandbox_run(&sandbox, &result, err) < 0)
		return -1;
	if (call->view == VIEW_WRITABLE && clear_work(session, layer, err) < 0)
		return -1;
	return result.limit ? error_set(err, "git did not finish") : result.status;
}

static int run_in_running(const struct session *session, struct exec_request *request,
			  const int fds[3], struct error *err)
{
	AUTO(fd) int channel = socket_file_connect(session->fd, EXEC_SOCKET);

	if (channel < 0)
		return error_errno(err, "cannot reach session %s", session->name);
	return exec_client_call(channel, request, fds, err);
}

/* A view has no home, where the user's filters are usually set up. */
static void describe(struct exec_request *request, const struct session *session,
		     const struct repository *repository, const struct view_call *call)
{
	AUTO(strings) struct strings config = {0};
	AUTO(bytes) struct bytes alternates = {0};
	AUTO(mem) char *path = programs_path_for_view(&session->layout);
	const struct repository *listed = repository_find(session, repository->git_dir);
	const char *git_dir =
		call->view == VIEW_HOST ? repository_host_dir(repository) : repository->git_dir;

	if (call->work_tree)
		filters_list_config(repository_host_dir(repository), &config);
	git_add_environment(&request->env,
			    &(struct git_call){.git_dir = git_dir,
					       .work_tree = call->work_tree,
					       .config = (const char *const *)config.items});
	strings_take(&request->env, text_format("PATH=%s", path));
	/* Without any, git dies on a ~ in the repository's config. */
	strings_take(&request->env,
		     text_format("HOME=%s", call->work_tree ? session->layout.home : "/dev/null"));
	/* The session may have changed its own list of them. */
	if (listed) {
		alternate_list(session, repository_index(session, listed), ':', &alternates);
		strings_take(&request->env,
			     text_format("GIT_ALTERNATE_OBJECT_DIRECTORIES=%s", alternates.data));
	}
	strings_add_all(&request->argv, (const char *const[]){"/bin/sh", "-ec", call->script, "sh",
							      repository->common_dir, NULL});
	strings_add_all(&request->argv, call->args);
	request->cwd = text_copy(call->work_tree ? call->work_tree : "/");
}

static int explain(int status, int errors, struct error *err)
{
	AUTO(bytes) struct bytes complaint = {0};

	if ((lseek(errors, 0, SEEK_SET) < 0 ||
	     fd_read_all(errors, COMPLAINT_LIMIT, &complaint) < 0) &&
	    errno != EFBIG)
		return error_errno(err, "cannot read what git printed");
	return git_failed("git", status, &complaint, err);
}

int view_run(const struct session *session, const struct repository *repository,
	     const struct view_call *call, struct error *err)
{
	const struct bytes *input = call->input ? call->input : &(struct bytes){0};
	AUTO(exec_request) struct exec_request request = {0};
	AUTO(fd) int in = fd_from_memory(bytes_text(input), input->size);
	AUTO(fd) int out = fd_from_memory("", 0);
	AUTO(fd) int errors = fd_from_memory("", 0);
	const int fds[] = {call->input_fd > 0 ? call->input_fd : in,
			   call->out_fd > 0 ? call->out_fd : out, errors};

	if (in < 0 || out < 0 || errors < 0)
		return error_errno(err, "cannot run git");
	describe(&request, session, repository, call);

	int status = call->view == VIEW_RUNNING
			     ? run_in_running(session, &request, fds, err)
			     : run_in_own_sandbox(session, repository, call, &request, fds, err);

	if (status < 0) {
		err->status = STATUS_FAILED; /* 126 and 127 are for the user's command */
		return -1;
	}
	if (status > 0)
		return explain(status, errors, err);
	if (lseek(fds[1], 0, SEEK_SET) < 0 ||
	    (call->out && fd_read_all(out, OUTPUT_LIMIT, call->out) < 0))
		return error_errno(err, "cannot read what git printed");
	return 0;
}
