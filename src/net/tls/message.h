/*
 * Reads one HTTP/1 message after the other, by llhttp or its forerunner http-parser. What is passed
 * on is written anew from what was read, so that the next reader cannot see other fields than we.
 */
#pragma once

#ifdef HAVE_LLHTTP
#include <llhttp.h>
#else
#include <http_parser.h>
#endif

#include "base/text.h"

enum {
	MESSAGE_HEAD_LIMIT = 80 << 10
};

struct field {
	struct bytes name, value;
};

struct message_head {
	const char *method; /* NULL in a reply */
	unsigned status, minor_version;
	struct bytes text; /* a request's target, or a reply's reason */
	struct {
		struct field *items;
		size_t count, capacity;
	} fields;
	bool is_chunked;
};

enum head_verdict {
	HEAD_REFUSED,
	HEAD_TAKEN,
	HEAD_HAS_NO_BODY /* whatever its fields say */
};

/* Each may end the reading, by HEAD_REFUSED or false. Trailers are dropped. */
struct message_handler {
	enum head_verdict (*head)(void *context, struct message_head *head);
	bool (*body)(void *context, const char *data, size_t size);
	bool (*end)(void *context);
};

struct message_reader {
	const struct message_handler *handler;
	void *context;
	bool reads_replies;

#ifdef HAVE_LLHTTP
	llhttp_t parser;
#else
	http_parser parser;
#endif
	enum {
		READER_BETWEEN,
		READER_IN_NAME,
		READER_IN_VALUE, /* or in the first line */
		READER_IN_BODY
	} place;
	struct message_head head;
	size_t head_size;
};

/* Reads up to the end of one message. Gives how many bytes it took, or -1. size is not 0. */
long message_feed(struct message_reader *reader, const char *data, size_t size);
/* At the end of the input. Gives false if that cuts a message short. */
bool message_finish(struct message_reader *reader);
void message_reader_cleanup(struct message_reader *reader);

bool field_is(const struct field *field, const char *name);
/* NULL if there is none, and "," if there are several. */
const char *head_value(const struct message_head *head, const char *name);
void field_add(struct bytes *out, const struct field *field);
/* Adds a part of a body. An empty one adds nothing. */
void message_add_body(struct bytes *out, bool is_chunked, const char *data, size_t size);
void message_add_end(struct bytes *out, bool is_chunked);
