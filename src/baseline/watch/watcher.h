/* Watches the host's side of the reviewed layers during a run, for baseline/watch/refresher.h. */
#pragma once

#include "session/session.h"

struct watcher_task {
	const struct session *session;
	bool is_reviewed;
};

/* A helper. Its socket also brings the views, from refresher_send_views. */
void watcher_work(const void *task, int socket);
