/*
 * Narrow doors to the user's desktop, for a run on a terminal: a web address goes out, and an image
 * or a file comes in. Each opens only at something that the user has done on that terminal.
 */
#pragma once

#include "policy/policy.h"
#include "sandbox/tty/doors.h"
#include "session/session.h"

/* Where the session's directory of that name is shown, read-only. */
#define DESKTOP_DIR "desktop"
#define DESKTOP_INSIDE "/run/ephemeral"
#define DESKTOP_IMAGE "clipboard.png"

struct desktop {
	const struct session *session;
	const struct policy *policy;
	struct doors doors;
	int dir;	 /* -1 while the doors are shut */
	char *path;	 /* of dir */
	int64_t entered; /* monotonic: when the user last pressed Enter */
	unsigned opened; /* addresses since then */
	char *unopened;	 /* the latest that was refused, with the reason */
};

#define DESKTOP_INIT ((struct desktop){.dir = -1, .doors.requests = -1})

/* Does nothing without a terminal. env is the command's, and gains what leads to the doors. */
MUST_CHECK int desktop_open(struct desktop *desktop, const struct session *session,
			    const struct policy *policy, struct strings *env, struct error *err);
void desktop_cleanup(struct desktop *desktop);

/* browser.c */
bool browser_is_there(void);
/* Gives the reason if it was not opened. */
const char *browser_open(struct desktop *desktop, const char *url);

/* clipboard.c */
bool clipboard_is_there(void);
/* Makes DESKTOP_IMAGE the image on the host's clipboard, or absent. */
void clipboard_fetch_image(const struct desktop *desktop);

/* dropped.c: if keys are a paste of files that are not shown, they name copies afterwards. */
void dropped_bring_in(const struct desktop *desktop, struct bytes *keys);
