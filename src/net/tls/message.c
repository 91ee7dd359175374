#include "net/tls/message.h"

#include <string.h>
#include <strings.h>

#include "net/http.h"

#ifdef HAVE_LLHTTP
typedef llhttp_t parser_type;
typedef llhttp_settings_t settings_type;
#define method_name(parser) llhttp_method_name((parser)->method)
#define pause_parser(parser) HPE_PAUSED
#define HAS_LENGTH F_CONTENT_LENGTH
#else
typedef http_parser parser_type;
typedef http_parser_settings settings_type;
#define method_name(parser) http_method_str((parser)->method)
#define pause_parser(parser) (http_parser_pause(parser, 1), 0)
#define HAS_LENGTH F_CONTENTLENGTH
#endif

bool field_is(const struct field *field, const char *name)
{
	return strcasecmp(bytes_text(&field->name), name) == 0;
}

const char *head_value(const struct message_head *head, const char *name)
{
	const char *value = NULL;

	ARRAY_EACH(field, &head->fields)
		if (field_is(field, name))
			value = value ? "," : bytes_text(&field->value);
	return value;
}

void field_add(struct bytes *out, const struct field *field)
{
	bytes_printf(out, "%s: %s\r\n", bytes_text(&field->name), bytes_text(&field->value));
}

void message_add_body(struct bytes *out, bool is_chunked, const char *data, size_t size)
{
	if (size == 0)
		return;
	if (is_chunked)
		bytes_printf(out, "%zx\r\n", size);
	bytes_add(out, data, size);
	if (is_chunked)
		bytes_add_text(out, "\r\n");
}

void message_add_end(struct bytes *out, bool is_chunked)
{
	if (is_chunked)
		bytes_add_text(out, "0\r\n\r\n");
}

static int add_to_head(struct message_reader *reader, struct bytes *part, const char *data,
		       size_t size)
{
	reader->head_size += size;
	if (reader->head_size > MESSAGE_HEAD_LIMIT)
		return -1;
	for (size_t i = 0; i < size; i++)
		if ((unsigned char)data[i] < ' ' && data[i] != '\t')
			return -1;
	bytes_add(part, data, size);
	return 0;
}

static int on_text(parser_type *parser, const char *data, size_t size)
{
	struct message_reader *reader = parser->data;

	return add_to_head(reader, &reader->head.text, data, size);
}

static struct field *last_field(const struct message_reader *reader)
{
	return &reader->head.fields.items[reader->head.fields.count - 1];
}

static int on_name(parser_type *parser, const char *data, size_t size)
{
	struct message_reader *reader = parser->data;

	if (reader->place == READER_IN_BODY)
		return 0;
	if (reader->place != READER_IN_NAME)
		(void)ARRAY_PUSH(&reader->head.fields);
	reader->place = READER_IN_NAME;
	return add_to_head(reader, &last_field(reader)->name, data, size);
}

static int on_value(parser_type *parser, const char *data, size_t size)
{
	struct message_reader *reader = parser->data;

	if (reader->place == READER_IN_BODY)
		return 0;
	if (reader->head.fields.count == 0)
		return -1;
	reader->place = READER_IN_VALUE;
	return add_to_head(reader, &last_field(reader)->value, data, size);
}

static void trim(struct bytes *value)
{
	while (value->size > 0 && strchr(" \t", value->data[value->size - 1]))
		bytes_truncate(value, value->size - 1);
}

/* The parsers are more lenient than this, and another reader might be so in another way. */
static bool has_one_reading(const parser_type *parser, struct message_head *head)
{
	ARRAY_EACH(field, &head->fields) {
		trim(&field->value);
		if (!http_is_token(bytes_text(&field->name)))
			return false;
	}

	const char *coding = head_value(head, "Transfer-Encoding");
	const char *length = head_value(head, "Content-Length");

	if (parser->http_major != 1 || parser->http_minor > 1)
		return false;
	if (coding)
		return head->is_chunked && strcasecmp(coding, "chunked") == 0 && !length &&
		       parser->http_minor == 1;
	if (length)
		return !head->is_chunked && *length && !length[strspn(length, "0123456789")];
	return !head->is_chunked && !(parser->flags & HAS_LENGTH);
}

static int on_head(parser_type *parser)
{
	struct message_reader *reader = parser->data;
	struct message_head *head = &reader->head;

	reader->place = READER_IN_BODY;
	head->method = reader->reads_replies ? NULL : method_name(parser);
	head->status = parser->status_code;
	head->minor_version = parser->http_minor;
	head->is_chunked = parser->flags & F_CHUNKED;
	if (!has_one_reading(parser, head))
		return -1;

	enum head_verdict verdict = reader->handler->head(reader->context, head);

	return verdict == HEAD_REFUSED ? -1 : verdict == HEAD_HAS_NO_BODY;
}

static int on_body(parser_type *parser, const char *data, size_t size)
{
	struct message_reader *reader = parser->data;

	return reader->handler->body(reader->context, data, size) ? 0 : -1;
}

static int on_end(parser_type *parser)
{
	struct message_reader *reader = parser->data;

	if (!reader->handler->end(reader->context))
		return -1;
	reader->place = READER_BETWEEN;
	return pause_parser(parser);
}

static const settings_type callbacks = {.on_url = on_text,
					.on_status = on_text,
					.on_header_field = on_name,
					.on_header_value = on_value,
					.on_headers_complete = on_head,
					.on_body = on_body,
					.on_message_complete = on_end};

#ifdef HAVE_LLHTTP
static void parser_begin(parser_type *parser, bool reads_replies)
{
	llhttp_init(parser, reads_replies ? HTTP_RESPONSE : HTTP_REQUEST, &callbacks);
}

/* A size of 0 is the end of the input. */
static long parser_feed(parser_type *parser, const char *data, size_t size)
{
	llhttp_errno_t code = size ? llhttp_execute(parser, data, size) : llhttp_finish(parser);

	if (code == HPE_PAUSED && size)
		return llhttp_get_error_pos(parser) - data;
	return code == HPE_OK ? (long)size : -1;
}
#else
static void parser_begin(parser_type *parser, bool reads_replies)
{
	http_parser_init(parser, reads_replies ? HTTP_RESPONSE : HTTP_REQUEST);
}

static long parser_feed(parser_type *parser, const char *data, size_t size)
{
	size_t taken = http_parser_execute(parser, &callbacks, data, size);

	return parser->http_errno == HPE_OK || parser->http_errno == HPE_PAUSED ? (long)taken : -1;
}
#endif

long message_feed(struct message_reader *reader, const char *data, size_t size)
{
	if (reader->place == READER_BETWEEN) {
		message_reader_cleanup(reader);
		parser_begin(&reader->parser, reader->reads_replies);
		reader->parser.data = reader;
		reader->place = READER_IN_VALUE;
	}
	return parser_feed(&reader->parser, data, size);
}

bool message_finish(struct message_reader *reader)
{
	if (reader->place == READER_IN_BODY)
		parser_feed(&reader->parser, "", 0);
	return reader->place == READER_BETWEEN;
}

void message_reader_cleanup(struct message_reader *reader)
{
	ARRAY_EACH(field, &reader->head.fields) {
		bytes_cleanup(&field->name);
		bytes_cleanup(&field->value);
	}
	free(reader->head.fields.items);
	bytes_cleanup(&reader->head.text);
	reader->head = (struct message_head){0};
	reader->head_size = 0;
}
