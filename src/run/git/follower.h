/*
 * The helper that keeps a running session apart from the host's git. It links the host's objects
 * (git/alternate.h), and acts whenever the host moves HEAD (run/git/follow.h).
 */
#pragma once

#include "baseline/watch/watcher.h"

/* A helper whose context is a struct watcher_task. Its socket brings the views, as the watcher's
 * does. */
void follower_work(const void *task, int socket);
