/* The log of a session's connections. docs/formats.md has the format. */
#pragma once

#include "session/session.h"

/* In the order in which they are shown. */
enum outcome {
	OUTCOME_DENIED,
	OUTCOME_FAILED,
	OUTCOME_REACHED,
	OUTCOME_ACCEPTED, /* from the host, on a published port */
	OUTCOME_COUNT
};

/* Every text is printable ASCII, and empty where it does not apply. Only reason may hold spaces. */
struct contact {
	enum outcome outcome;
	const char *target;  /* HOST:PORT */
	const char *address; /* that was dialled or denied */
	const char *remedy;  /* the value for --allow-host that would admit it */
	const char *reason;
	uint64_t count, first, last; /* when read: how many, and when, in seconds since the epoch */
};

struct connection_log {
	int fd;
	uint64_t *seen; /* hashes of what was noted since the log grew long */
	size_t seen_count;
};

struct contacts {
	struct contact
		*items; /* one for each outcome and target, sorted; the texts are the latest */
	size_t count, capacity;
	bool is_incomplete; /* the log grew too long, or a part of it cannot be read */
	bool is_public;	    /* the session's mode admits every public host */
	struct bytes text;
};

extern const char *const outcome_names[OUTCOME_COUNT];

/* Gives a descriptor for appending. The caller holds the session's lock. */
MUST_CHECK int netlog_open(const struct session *session, struct error *err);
void netlog_note(struct connection_log *log, const struct contact *contact);
/* The session may be running. Without a log, there are no contacts. */
void netlog_read(const struct session *session, struct contacts *contacts);
/* The same for the log's text, which is in contacts->text. */
void netlog_parse(struct contacts *contacts);
/* NULL if there is none. */
const struct contact *netlog_find(const struct contacts *contacts, enum outcome outcome,
				  const char *target);
void contacts_cleanup(struct contacts *contacts);
