/*
 * The little of HTTP/1 that a proxy needs: where a request goes, and its head rewritten so that the
 * connection carries only that request. Of a body only the end is sought. All input is untrusted.
 */
#pragma once

#include "config/hosts/hosts.h"

enum {
	HTTP_HEAD_LIMIT = 32 << 10 /* it has to fit into the window of a socket that is not read */
};

#define HTTP_ENDLESS UINT64_MAX

struct http_request {
	struct host host;    /* with a port */
	bool is_tunnel;	     /* CONNECT; the rest is then empty */
	char *method, *path; /* the path starts with a slash, and has the query */
	struct bytes rest;   /* the head from the version on */
	uint64_t body_size;  /* HTTP_ENDLESS for a tunnel, an upgrade and an unknown coding */
	bool is_chunked;     /* body_size is then 0 */
	bool is_unaware; /* set by the caller: the client takes us for the server, and sends only a
			    path */
};

/* Whether it will do as a method, or as a field's name. */
bool http_is_token(const char *text);
/* The size of the head at the start of data, with its empty line; 0 if that has not come yet. */
size_t http_head_size(const char *data, size_t size);
/* Gives NULL, or what is wrong with it. */
const char *http_parse_request(const char *head, size_t size, struct http_request *request);
/* Adds the head for a server; or, with proxy_fields (which may be empty), for another proxy. */
void http_add_request(struct bytes *out, const struct http_request *request,
		      const char *proxy_fields);
void http_request_cleanup(struct http_request *request);

/* What the next line of a chunked body is. */
enum chunk_state {
	CHUNKS_NONE, /* the body is not chunked, or has ended */
	CHUNKS_SIZE,
	CHUNKS_END_OF_DATA,
	CHUNKS_TRAILER,
};

/*
 * Takes one line between the data of a chunked body, and adds it to out in a form that has only one
 * reading. *data_size gets how many bytes of data follow. Gives false if it is malformed.
 */
bool http_take_chunk_line(enum chunk_state *state, const char *line, size_t size, struct bytes *out,
			  uint64_t *data_size);

/* The status code of a response, or 0 if it is none. */
int http_status(const char *head, size_t size);
/* Adds a response's head, changed to say that the connection ends with it. */
void http_add_last_response(struct bytes *out, const char *head, size_t size);
/* Adds a whole response of our own. status is such as "403 Forbidden". */
void http_add_refusal(struct bytes *out, const char *status, const char *text);
