/*
 * Makes a running command see what the host changed, and records each version that it is sure to
 * see, which is then the base of its edits.
 *
 * An overlay goes on showing a file that the host replaced or deleted, and would copy that one up.
 * Reconfiguring the mount makes it forget, but not what is open. So nothing is taken on trust: a
 * version counts once it was seen through the overlay itself, with the path still untouched.
 */
#pragma once

#include "baseline/watch/events.h"
#include "overlay/lowers.h"
#include "session/session.h"

enum host_edit_flag {
	HOST_EDIT_RENAMED =
		1 << 0, /* the last that happened to the path is that it came by a rename */
	HOST_EDIT_UNSEEN =
		1 << 1, /* no look tells whether the overlay knows: it must be refreshed */
};

/* The overlay of one layer. */
struct overlay_view {
	int root, context; /* as the command sees it, and from fspick; -1 until init sends them */
	int host, upper;
	struct lowers lowers;
	bool is_stale;
};

struct host_edit {
	char *path; /* relative to the layer's root */
	int layer;
	unsigned flags;
	bool is_outdated;   /* the overlay was seen to show an older version */
	int64_t due, pause; /* monotonic */
};

struct refresher {
	const struct session *session;
	struct overlay_view *views; /* for each layer */
	struct {
		struct host_edit *items;
		size_t count, capacity;
	} host_edit;
	struct file_events events;
	int log;	      /* -1 if nobody will review the run */
	int64_t next_refresh; /* monotonic: there is none before this */
};

/* Runs in the sandbox's init: sends the overlays of the reviewed layers, and closes socket. */
MUST_CHECK int refresher_send_views(int socket, const void *layout, struct error *err);

struct refresher refresher_new(const struct session *session, bool records);
/* Gives the layer of the view that it took from socket, or -1 at its end. */
int refresher_receive_view(struct refresher *refresher, int socket);
void refresher_add(struct refresher *refresher, int layer, const char *path, unsigned flags);
/* Has the overlay refreshed, and records nothing. */
void refresher_invalidate(struct refresher *refresher, int layer);
/* The same at once. */
void refresher_refresh_now(const struct refresher *refresher, int layer);
/* Does what is due. Gives the milliseconds until more is, or -1. */
int refresher_work(struct refresher *refresher);
/* The overlays stay mounted until this is done. */
void refresher_cleanup(struct refresher *refresher);
