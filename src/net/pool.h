/*
 * The proxy's connections, each from its request to its close. Looking a name up and dialling
 * block, so for that moment a connection has a thread, which touches nothing but its attempt.
 *
 * Nothing here has a timeout. A stream may be silent for as long as it likes; TCP's keepalive finds
 * peers that are gone; and clients that never ask for anything give way when room runs out.
 */
#pragma once

#include <sys/queue.h>

#include "net/packets.h"
#include "net/proxy.h"

enum {
	LANE_COUNT = 1021
};

enum stage {
	STAGE_ASKING,
	STAGE_REFUSED,
	STAGE_QUEUED,
	STAGE_DIALLING,
	STAGE_JOINING, /* see packets_join */
	STAGE_OPEN,
	STAGE_HANDED_OVER, /* to the TLS helper; its server is then the channel to that */
	STAGE_COUNT
};

struct pool {
	const struct proxy *proxy;
	struct ways_out ways_out; /* for the connections to come */
	struct packets packets;
	int epoll;	/* the event of a connection's socket is about that connection's address */
	int dialled[2]; /* a pipe, on which a thread that is done sends its connection */
	TAILQ_HEAD(, connection) stages[STAGE_COUNT]; /* the oldest first */
	LIST_HEAD(, connection) flows[LANE_COUNT];    /* those from a SYN, by the client's port */
	size_t count, dialling, limit;
	uint8_t lanes[LANE_COUNT];
};

/* It takes as many descriptors as the process may have. Gives -1 and sets errno. */
int pool_open(struct pool *pool, const struct proxy *proxy);
/* For a descriptor that is watched already, this reports its state anew. */
int pool_watch(const struct pool *pool, int operation, int fd, uint32_t events, uintptr_t about);
void pool_welcome(struct pool *pool, const struct listener *listener, int client);
/* For each SYN that comes by WAY_ROUTE or WAY_HOST_PORT. One that is repeated changes nothing. */
void pool_welcome_flow(struct pool *pool, enum way way, const struct flow *flow);
/* For when dialled[0] is readable. */
void pool_finish_dial(struct pool *pool);
/* This may free the connection. */
void connection_attend(struct connection *connection, uint32_t events);
/* Whether something that the command sent may still be on its way out. */
bool pool_has_last_words(const struct pool *pool);
/* Notes the connections that are not decided yet, as failed. */
void pool_note_unfinished(const struct pool *pool);
