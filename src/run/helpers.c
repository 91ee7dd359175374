#include "run/helpers.h"

#include "base/fs/fs.h"
#include "base/notice.h"
#include "baseline/watch/recorder.h"
#include "baseline/watch/refresher.h"
#include "baseline/watch/watcher.h"
#include "run/proxy_setup.h"
#include "agents/agents.h"

static int prepare_watcher(struct beside *beside, const struct session *session, struct error *err)
{
	if (companion_prepare(&beside->watcher, err) < 0)
		return -1;

	int socket = fcntl(beside->watcher.socket, F_DUPFD_CLOEXEC, 3);

	if (socket < 0)
		return error_errno(err, "cannot start to watch the workspace");
	beside->services[beside->service_count++] =
		(struct sandbox_service){socket, showing_send_views, &session->layout};
	return 0;
}

int beside_start(struct beside *beside, const struct launch *launch, bool is_reviewed, int alive,
		 struct error *err)
{
	const struct session *session = launch->session;

	if ((is_reviewed && companion_start(&beside->observer, observer_work, session, session->fd,
					    alive, err) < 0) ||
	    (login_is_used(session) &&
	     companion_start(&beside->logins, login_work, session, session->fd, alive, err) < 0))
		return -1;
	if (!launch->settings->no_watch && !launch->beneath &&
	    prepare_watcher(beside, session, err) < 0)
		return -1;
	return network_start(beside, launch, alive, err);
}

void beside_start_rest(struct beside *beside, const struct launch *launch, bool is_reviewed,
		       int alive)
{
	const struct watcher_task task = {launch->session, is_reviewed};
	struct error err;

	if (beside->watcher.theirs >= 0 && companion_fork(&beside->watcher, watcher_work, &task,
							  task.session->fd, alive, &err) < 0)
		notice("what you save during the run will not show inside: %s", err.message);
}

void beside_cleanup(struct beside *beside)
{
	for (size_t i = 0; i < beside->service_count; i++)
		fd_cleanup(&beside->services[i].fd);
	companion_cleanup(&beside->proxy);
	companion_cleanup(&beside->logins);
	companion_cleanup(&beside->watcher);
	companion_cleanup(&beside->observer);
	ARRAY_EACH(file, &beside->files)
		bytes_cleanup(&file->content);
	free(beside->files.items);
	strings_cleanup(&beside->env);
}
