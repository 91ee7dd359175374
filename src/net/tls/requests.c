#include "net/tls/requests.h"

#include <openssl/evp.h>
#include <string.h>
#include <strings.h>

#include "config/hosts/urls.h"
#include "config/values.h"

#define BASIC "Basic "

/* No login goes by these, while servers act on them, store them and show them to others. */
#define NEVER_SWAPPED                                                                              \
	"Host|Content-Length|Content-Type|Content-Disposition|Transfer-Encoding|Origin|Referer|"   \
	"User-Agent"

static bool read_host_field(const struct message_head *head, bool has_tls, struct host *host)
{
	const char *value = head_value(head, "Host");

	if (!value || !host_parse(value, host))
		return false;
	if (!host->port)
		host->port = has_tls ? 443 : 80;
	return true;
}

/* A server or a CDN may carry other sites, and goes by the request for which one is meant. */
static bool is_addressed_to(const struct message_head *head, bool has_tls,
			    const struct secret_host *to)
{
	const char *target = bytes_text(&head->text);
	struct host host;

	if (!read_host_field(head, has_tls, &host) || !secret_host_is(to, &host))
		return false;
	if (*target == '/')
		return true;
	/* The user's proxy takes a whole URL. */
	return !has_tls && text_after(target, "http://") && !strpbrk(target, "@\\") &&
	       url_read_host(target, &host) && secret_host_is(to, &host);
}

static bool put_value(const struct proxied_secret *secret, char *data, size_t size)
{
	return text_overwrite(data, size, secret->placeholder, secret->value);
}

/* The digits stay as many, since a value is as long as its placeholder. */
static bool put_value_in_base64(const struct proxied_secret *secret, char *digits)
{
	size_t count = strlen(digits);
	AUTO(mem) unsigned char *login = mem_zeroed(count + 1, 1);
	int size = EVP_DecodeBlock(login, (unsigned char *)digits, (int)count);

	if (size <= 0)
		return false;
	size -= (digits[count - 1] == '=') + (digits[count - 2] == '=');
	if (!put_value(secret, (char *)login, (size_t)size))
		return false;
	EVP_EncodeBlock((unsigned char *)digits, login, size);
	return true;
}

/* Gives whether the head had the placeholder. */
static bool swap_fields(struct message_head *head, const struct proxied_secret *secret)
{
	bool had_placeholder = false;

	ARRAY_EACH(field, &head->fields) {
		char *value = field->value.data;

		if (!value || value_is_among(field->name.data, NEVER_SWAPPED))
			continue;
		had_placeholder |= put_value(secret, value, field->value.size);
		if (strncasecmp(value, BASIC, strlen(BASIC)) == 0)
			had_placeholder |= put_value_in_base64(secret, value + strlen(BASIC));
	}
	return had_placeholder;
}

static bool swap_secrets(struct requests *requests, struct message_head *head)
{
	const struct exchange *exchange = requests->exchange;

	ARRAY_EACH(secret, &exchange->secrets) {
		if (!is_addressed_to(head, exchange->has_tls, &secret->to) ||
		    !swap_fields(head, secret))
			continue;
		if (exchange->has_tls || secret->to.allows_plain)
			continue;

		AUTO(mem) char *host = host_format(&secret->to.host);

		requests->problem = text_format(
			"%s is not sent without TLS, unless it is named as %s@http://%s",
			secret->name, secret->name, host);
		return false;
	}
	return true;
}

static enum request_kind kind_of(const struct message_head *head)
{
	const char *upgrade = head_value(head, "Upgrade");

	if (text_equal(head->method, "HEAD"))
		return REQUEST_HEAD;
	return upgrade && strcasecmp(upgrade, "websocket") == 0 ? REQUEST_WEBSOCKET : REQUEST_PLAIN;
}

/* A reply is searched for secrets, so it has to come in a form that can be read here. */
static bool would_hide_reply(const struct field *field, enum request_kind kind)
{
	if (field_is(field, "Upgrade"))
		return kind != REQUEST_WEBSOCKET;
	return field_is(field, "Accept-Encoding") || field_is(field, "TE") ||
	       field_is(field, "Sec-WebSocket-Extensions") || field_is(field, "HTTP2-Settings");
}

/* The client gets it unpacked, so the sizes and ranges of a packed body would mean nothing to it.
 */
static bool may_come_packed(const struct message_head *head, enum request_kind kind)
{
	const char *accepted = head_value(head, "Accept-Encoding");

	return accepted && strcasestr(accepted, "gzip") && kind == REQUEST_PLAIN &&
	       head->minor_version == 1 && !head_value(head, "Range");
}

static enum head_verdict take_head(void *context, struct message_head *head)
{
	struct requests *requests = context;
	struct exchange *exchange = requests->exchange;
	struct bytes *out = &requests->outlet->pending;
	enum request_kind kind = kind_of(head);

	if (text_equal(head->method, "CONNECT") || strchr(bytes_text(&head->text), '\t') ||
	    exchange->asked - exchange->answered == UNANSWERED_LIMIT ||
	    !swap_secrets(requests, head))
		return HEAD_REFUSED;
	exchange->unanswered[exchange->asked % UNANSWERED_LIMIT] = kind;
	exchange->asked++;
	requests->asks_for_websocket = kind == REQUEST_WEBSOCKET;
	bytes_printf(out, "%s %s HTTP/1.%u\r\n", head->method, bytes_text(&head->text),
		     head->minor_version);
	ARRAY_EACH(field, &head->fields)
		if (!would_hide_reply(field, kind))
			field_add(out, field);
	bytes_printf(out, "Accept-Encoding: %s\r\n\r\n",
		     may_come_packed(head, kind) ? "gzip" : "identity");
	return HEAD_TAKEN;
}

static bool take_body(void *context, const char *data, size_t size)
{
	struct requests *requests = context;

	message_add_body(&requests->outlet->pending, requests->reader.head.is_chunked, data, size);
	return true;
}

static bool take_end(void *context)
{
	struct requests *requests = context;

	message_add_end(&requests->outlet->pending, requests->reader.head.is_chunked);
	return true;
}

void requests_begin(struct requests *requests, struct exchange *exchange, struct outlet *outlet)
{
	static const struct message_handler handler = {take_head, take_body, take_end};

	*requests = (struct requests){.exchange = exchange,
				      .outlet = outlet,
				      .reader = {.handler = &handler, .context = requests}};
}

/* What follows a request for a WebSocket passes unread. If that is refused, the connection ends. */
bool requests_feed(struct requests *requests, const char *data, size_t size)
{
	while (size > 0) {
		if (requests->asks_for_websocket && requests->reader.place == READER_BETWEEN) {
			bytes_add(&requests->outlet->pending, data, size);
			return true;
		}

		long taken = message_feed(&requests->reader, data, size);

		if (taken < 0)
			return false;
		data += taken;
		size -= (size_t)taken;
	}
	return true;
}

void requests_cleanup(struct requests *requests)
{
	message_reader_cleanup(&requests->reader);
	free(requests->problem);
}
