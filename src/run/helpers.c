#include "run/helpers.h"

#include "agents/agents.h"
#include "base/fs/fs.h"
#include "base/notice.h"
#include "baseline/watch/recorder.h"
#include "baseline/watch/refresher.h"
#include "baseline/watch/watcher.h"
#include "run/git/follower.h"
#include "run/proxy_setup.h"
#include "run/secret_setup.h"
#include "run/turns/door.h"

/* For a helper that needs the sandbox's overlays. */
static int prepare_watcher(struct helpers *helpers, struct helper *helper,
			   const struct session *session, struct error *err)
{
	if (helper_prepare(helper, err) < 0)
		return -1;

	int socket = fcntl(helper->socket, F_DUPFD_CLOEXEC, 3);

	if (socket < 0)
		return error_errno(err, "cannot start to watch the workspace");
	helpers->services[helpers->service_count++] = (struct sandbox_service){
		.fd = socket, .start = refresher_send_views, .context = &session->layout};
	return 0;
}

int helpers_start(struct helpers *helpers, const struct launch *launch, int alive,
		  struct error *err)
{
	const struct session *session = launch->session;

	if ((launch->is_reviewed && helper_start(&helpers->recorder, recorder_work, session,
						 session->fd, alive, err) < 0) ||
	    (login_is_used(session) &&
	     helper_start(&helpers->logins, login_work, session, session->fd, alive, err) < 0))
		return -1;
	if (!launch->settings->no_watch && !launch->beneath &&
	    prepare_watcher(helpers, &helpers->watcher, session, err) < 0)
		return -1;
	if (session->repositories.count > 0 &&
	    prepare_watcher(helpers, &helpers->follower, session, err) < 0)
		return -1;
	if (door_open(helpers, launch, alive, err) < 0)
		return -1;
	secret_setup_clean_init(helpers, launch->policy);
	return proxy_setup_start(helpers, launch, alive, err);
}

void helpers_start_rest(struct helpers *helpers, const struct launch *launch, int alive)
{
	const struct watcher_task task = {launch->session, launch->is_reviewed};
	struct error err;

	if (helpers->watcher.theirs >= 0 &&
	    helper_fork(&helpers->watcher, watcher_work, &task, task.session->fd, alive, &err) < 0)
		notice("what you save during the run will not show inside: %s", err.message);
	if (helpers->follower.theirs >= 0 && helper_fork(&helpers->follower, follower_work, &task,
							 task.session->fd, alive, &err) < 0)
		notice("a pull or a switch of branch during the run will show inside as edits: %s",
		       err.message);
}

void helpers_cleanup(struct helpers *helpers)
{
	for (size_t i = 0; i < helpers->service_count; i++)
		fd_cleanup(&helpers->services[i].fd);
	helper_cleanup(&helpers->door);
	helper_ask_to_stop(&helpers->logins);
	helper_ask_to_stop(&helpers->follower);
	helper_ask_to_stop(&helpers->watcher);
	helper_ask_to_stop(&helpers->recorder);
	helper_cleanup(&helpers->proxy);
	helper_cleanup(&helpers->logins);
	helper_cleanup(&helpers->follower);
	helper_cleanup(&helpers->watcher);
	helper_cleanup(&helpers->recorder);
	ARRAY_EACH(file, &helpers->files)
		bytes_cleanup(&file->content);
	free(helpers->files.items);
	turn_hook_files_cleanup(&helpers->hook_files);
	strings_cleanup(&helpers->paths);
	strings_cleanup(&helpers->env);
}
