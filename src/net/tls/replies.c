#include "net/tls/replies.h"

#include <strings.h>

#include "config/values.h"

enum {
	SWITCHING_PROTOCOLS = 101,
	BULK_SIZE = 16 << 10,
	UNPACK_SIZE = 64 << 10,
	GZIP_OR_ZLIB = MAX_WBITS + 32
};

static enum request_kind kind_asked(const struct exchange *exchange)
{
	return exchange->unanswered[exchange->answered % UNANSWERED_LIMIT];
}

static bool has_body(const struct message_head *head, enum request_kind kind)
{
	const char *length = head_value(head, "Content-Length");

	return kind != REQUEST_HEAD && head->status >= 200 && head->status != 204 &&
	       head->status != 304 && !text_equal(length, "0");
}

static bool choose_coding(struct replies *replies, const struct message_head *head)
{
	const char *coding = head_value(head, "Content-Encoding");

	if (!coding || !*coding || strcasecmp(coding, "identity") == 0)
		return true;
	if (!value_is_among(coding, "gzip|x-gzip|deflate"))
		return false;
	replies->body = BODY_PACKED;
	return inflateReset(&replies->unpacker) == Z_OK;
}

/* After a refused WebSocket the client's bytes are no longer read, so no secret would be put in. */
static bool is_last(const struct message_head *head, enum request_kind kind)
{
	return head->status >= 200 && (kind == REQUEST_WEBSOCKET || head->minor_version == 0);
}

static void add_head(struct replies *replies, const struct message_head *head,
		     enum request_kind kind)
{
	struct bytes *out = &replies->outlet->pending;
	bool is_packed = replies->body == BODY_PACKED, closes = is_last(head, kind);
	size_t start = out->size;

	bytes_printf(out, "HTTP/1.%u %03u %s\r\n", is_packed ? 1 : head->minor_version,
		     head->status, bytes_text(&head->text));
	ARRAY_EACH(field, &head->fields) {
		bool is_of_packed = field_is(field, "Content-Encoding") ||
				    field_is(field, "Content-Length") ||
				    field_is(field, "Transfer-Encoding");

		/* Alt-Svc would lead the client to a port where nothing is swapped. */
		if ((is_packed && is_of_packed) || (closes && field_is(field, "Connection")) ||
		    field_is(field, "Alt-Svc"))
			continue;
		field_add(out, field);
	}
	if (is_packed)
		bytes_add_text(out, "Transfer-Encoding: chunked\r\n");
	if (closes)
		bytes_add_text(out, "Connection: close\r\n");
	bytes_add_text(out, "\r\n");
	spellings_replace(&replies->spellings, out->data + start, out->size - start);
}

static enum head_verdict take_head(void *context, struct message_head *head)
{
	struct replies *replies = context;

	/* Some servers say 408 before they close an idle connection. */
	if (replies->exchange->asked == replies->exchange->answered) {
		replies->state = REPLIES_OVER;
		return HEAD_REFUSED;
	}

	enum request_kind kind = kind_asked(replies->exchange);
	bool with_body = has_body(head, kind);

	if (head->status == SWITCHING_PROTOCOLS && kind != REQUEST_WEBSOCKET)
		return HEAD_REFUSED;
	replies->body = BODY_AS_IT_IS;
	if (with_body && !choose_coding(replies, head)) {
		replies->problem = "a reply is compressed in a way that was not asked for";
		return HEAD_REFUSED;
	}
	replies->is_chunked = with_body && (head->is_chunked || replies->body == BODY_PACKED);
	add_head(replies, head, kind);
	return with_body ? HEAD_TAKEN : HEAD_HAS_NO_BODY;
}

static void add_scrubbed(struct replies *replies, const char *data, size_t size, bool is_end)
{
	struct bytes clean = scrubber_feed(&replies->scrubber, data, size, is_end);

	message_add_body(&replies->outlet->pending, replies->is_chunked, clean.data, clean.size);
}

/* One packed stream may follow another. */
static bool unpack(struct replies *replies, const char *data, size_t size)
{
	z_stream *unpacker = &replies->unpacker;
	char plain[UNPACK_SIZE];

	unpacker->next_in = (Bytef *)data;
	unpacker->avail_in = (uInt)size;
	do {
		if (replies->body == BODY_UNPACKED && inflateReset(unpacker) != Z_OK)
			return false;
		unpacker->next_out = (Bytef *)plain;
		unpacker->avail_out = sizeof(plain);

		int code = inflate(unpacker, Z_SYNC_FLUSH);

		if (code != Z_OK && code != Z_STREAM_END && code != Z_BUF_ERROR)
			return false;
		replies->body = code == Z_STREAM_END ? BODY_UNPACKED : BODY_PACKED;
		add_scrubbed(replies, plain, sizeof(plain) - unpacker->avail_out, false);
		if (replies->outlet->pending.size >= UNPACK_SIZE &&
		    !outlet_flush(replies->outlet)) {
			replies->problem = NULL;
			return false;
		}
	} while (unpacker->avail_in > 0 ||
		 (unpacker->avail_out == 0 && replies->body == BODY_PACKED));
	return true;
}

static bool take_body(void *context, const char *data, size_t size)
{
	struct replies *replies = context;

	if (replies->body != BODY_AS_IT_IS)
		return size == 0 || unpack(replies, data, size);
	if (replies->is_chunked || size < BULK_SIZE) {
		add_scrubbed(replies, data, size, false);
		return true;
	}

	/* Bulk that needs no framing is not copied once more. */
	struct bytes clean = scrubber_feed(&replies->scrubber, data, size, false);
	struct outlet *outlet = replies->outlet;

	if (outlet_flush(outlet) && outlet->send(outlet->context, clean.data, clean.size))
		return true;
	replies->problem = NULL;
	return false;
}

static bool take_end(void *context)
{
	struct replies *replies = context;
	const struct message_head *head = &replies->reader.head;

	if (replies->body == BODY_PACKED && replies->unpacker.total_in > 0)
		return false;
	add_scrubbed(replies, "", 0, true);
	scrubber_cleanup(&replies->scrubber);
	message_add_end(&replies->outlet->pending, replies->is_chunked);
	if (head->status == SWITCHING_PROTOCOLS)
		replies->state = REPLIES_WEBSOCKET;
	else if (is_last(head, kind_asked(replies->exchange)))
		replies->state = REPLIES_OVER;
	if (head->status >= 200)
		replies->exchange->answered++;
	return true;
}

void replies_begin(struct replies *replies, struct exchange *exchange, struct outlet *outlet)
{
	static const struct message_handler handler = {take_head, take_body, take_end};

	*replies = (struct replies){
		.exchange = exchange,
		.outlet = outlet,
		.problem = "a reply cannot be read as HTTP/1",
		.reader = {.handler = &handler, .context = replies, .reads_replies = true},
		.scrubber.spellings = &replies->spellings};
	ARRAY_EACH(secret, &exchange->secrets)
		spellings_add(&replies->spellings, secret);
	if (inflateInit2(&replies->unpacker, GZIP_OR_ZLIB) != Z_OK)
		mem_exhausted();
}

bool replies_feed(struct replies *replies, const char *data, size_t size)
{
	while (size > 0 && replies->state == REPLIES_HTTP) {
		long taken = message_feed(&replies->reader, data, size);

		if (taken < 0)
			return replies->state == REPLIES_OVER;
		data += taken;
		size -= (size_t)taken;
	}
	return replies->state != REPLIES_WEBSOCKET ||
	       frames_feed(&replies->frames, &replies->scrubber, data, size,
			   &replies->outlet->pending);
}

bool replies_finish(struct replies *replies)
{
	return replies->state != REPLIES_HTTP || message_finish(&replies->reader);
}

void replies_cleanup(struct replies *replies)
{
	message_reader_cleanup(&replies->reader);
	scrubber_cleanup(&replies->scrubber);
	spellings_cleanup(&replies->spellings);
	inflateEnd(&replies->unpacker);
}
