#include "git/view.h"

#include <errno.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/fs/fs.h"
#include "base/fs/remove.h"
#include "git/pin.h"
#include "git/run.h"
#include "sandbox/layer_paths.h"

/* The session's config can make git wait forever; packing a large repository takes minutes. */
#define READ_TIMEOUT (60 * SECOND)
#define PACK_TIMEOUT (1800 * SECOND)

/* What was writable for real is read-only here, like all else. */
static void make_harmless(struct layout *layout)
{
	ARRAY_EACH(rule, &layout->rules)
		if (rule->access == ACCESS_RW)
			rule->access = ACCESS_RO;
}

static void stack_layers(struct layer_paths *layer_paths, const struct session *session, size_t git,
			 enum git_view view)
{
	if (view == VIEW_WRITABLE) {
		layer_paths->layers[git].upper =
			layer_paths_path(layer_paths, session, git, "upper");
		layer_paths->layers[git].work = layer_paths_path(layer_paths, session, git, "work");
	} else if (view != VIEW_START) {
		layer_paths_add(layer_paths, session, git, "upper");
	}
	if (view != VIEW_WRITTEN)
		layer_paths_add(layer_paths, session, git, "pin");
	layer_paths->layers[git].without_host = view == VIEW_WRITTEN;
	for (size_t layer = 0; layer < session->layout.layers.count; layer++)
		if (layer != git || view != VIEW_WRITTEN)
			layer_paths_add_host_copies(layer_paths, session, layer);
}

static int run_script(struct sandbox *sandbox, int in_fd, int out_fd, struct error *err)
{
	AUTO(fd) int nothing = fd_from_memory("", 0);
	AUTO(fd) int errors = fd_from_memory("", 0);
	AUTO(bytes) struct bytes complaint = {0};
	struct sandbox_result result = {0};

	if (nothing < 0 || errors < 0)
		return error_errno(err, "cannot run git");
	sandbox->fds[0] = in_fd < 0 ? nothing : in_fd;
	sandbox->fds[1] = out_fd;
	sandbox->fds[2] = errors;
	if (sandbox_run(sandbox, &result, err) < 0) {
		err->status = STATUS_FAILED; /* 126 and 127 are for the user's command */
		return -1;
	}
	if (result.limit)
		return error_set(err, "git did not finish");
	if (result.status == 0)
		return lseek(out_fd, 0, SEEK_SET) < 0 ? error_errno(err, "cannot run git") : 0;
	if ((lseek(errors, 0, SEEK_SET) < 0 || fd_read_all(errors, 1 << 20, &complaint) < 0) &&
	    errno != EFBIG)
		return error_errno(err, "cannot read what git printed");
	return git_failed("git", result.status, &complaint, err);
}

static int run_in(const struct session *session, const struct repository *repository,
		  enum git_view view, const char *script, int in_fd, int out_fd, struct error *err)
{
	size_t index = (size_t)repository_layer(session, repository);
	AUTO(layer_paths) struct layer_paths layer_paths = layer_paths_new(&session->layout);
	AUTO(layout) struct layout layout = {0};
	AUTO(strings) struct strings env = {0};
	const char *path = getenv("PATH");

	layout_copy(&layout, &session->layout);
	make_harmless(&layout);
	stack_layers(&layer_paths, session, index, view);
	git_add_environment(&env, repository->git_dir);
	strings_take(&env, text_format("PATH=%s:/usr/bin:/bin", path ? path : "/usr/local/bin"));

	struct sandbox sandbox = {
		.layout = &layout,
		.layers = layer_paths.layers,
		.argv = (const char *const[]){"/bin/sh", "-c", script, "sh", repository->common_dir,
					      NULL},
		.env = (const char *const *)env.items,
		.cwd = "/",
		.hostname = "ephemeral",
		.timeout =
			view == VIEW_WRITTEN || view == VIEW_WRITABLE ? PACK_TIMEOUT : READ_TIMEOUT,
		.alive_fd = -1,
	};

	return run_script(&sandbox, in_fd, out_fd, err);
}

int view_run(const struct session *session, const struct repository *repository, enum git_view view,
	     const char *script, int out_fd, struct error *err)
{
	return run_in(session, repository, view, script, -1, out_fd, err);
}

int view_write(const struct session *session, const struct repository *repository,
	       const char *script, int in_fd, struct error *err)
{
	size_t layer = (size_t)repository_layer(session, repository);
	AUTO(fd) int work = session_open_layer(session, layer, "work");
	AUTO(fd) int out = fd_from_memory("", 0);

	/* A volatile mount leaves marks there that forbid the next one. */
	if (work < 0 || out < 0 || remove_tree(work, "work") < 0)
		return error_errno(err, "cannot run git");
	return run_in(session, repository, VIEW_WRITABLE, script, in_fd, out, err);
}
