/*
 * What the launcher and the sandbox's init tell each other, over one socket pair. The launcher
 * of a guest and its keeper do the same.
 */
#pragma once

#include <limits.h>

#include "base/error.h"

enum message_kind {
	/* These two keep their numbers, for a guest from another version of ephemeral. */
	MESSAGE_FAILED, /* err; the command has not run */
	MESSAGE_KNOCK,	/* from a guest, with its pass; value is CHANNEL_VERSION */
	/* From init. */
	MESSAGE_ADMITTED, /* to a guest: its command may have run from here on */
	MESSAGE_TERMINAL, /* with the pty's master */
	MESSAGE_STREAM,	  /* with the file that stands in for standard descriptor number value */
	MESSAGE_STOPPED,  /* value is the signal that stopped the command */
	MESSAGE_NO_RENAME_HELPER, /* value is an errno */
	MESSAGE_MISSING,	  /* path was not found; value is what it was needed for */
	MESSAGE_LIMIT,		  /* value is the one that ends the run */
	MESSAGE_ENDED,		  /* value is the command's status */
	/* From the launcher. */
	MESSAGE_SIGNAL,	      /* value is for the command's process group */
	MESSAGE_FOREGROUND,   /* value says whether the command may use its terminal */
	MESSAGE_EXEC_REQUEST, /* from a guest, after a MESSAGE_STREAM for each that is no terminal
			       */
	/* From init, and never to a guest. */
	MESSAGE_KILLED, /* path says why init has killed the command */
	/* From a guest in place of a request, and again when it is ready; then from its keeper to
	 * init. */
	MESSAGE_PAUSE,
};

/* Raise it with any change to a guest's messages or to a request. */
enum {
	CHANNEL_VERSION = 2
};

struct message {
	enum message_kind kind;
	int value;
	union {
		struct error err;
		char path[PATH_MAX];
	};
};

/* A peer that is gone is no failure here: the next receive says so. fd may be -1. */
void channel_send(int channel, enum message_kind kind, int value, int fd);
void channel_send_error(int channel, const struct error *err);
/* A path that is too long is left out. */
void channel_send_path(int channel, enum message_kind kind, int value, const char *path);
/* Gives false once the peer is gone. fd may be NULL. */
bool channel_receive(int channel, struct message *message, int *fd);
