#include "net/http.h"

#include <string.h>
#include <strings.h>

#define DIGITS "0123456789"
#define TOKEN "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ" DIGITS "!#$%&'*+-.^_`|~"
#define BLANKS " \t"

/* These are about one connection, and end at the proxy. */
static const char *const hop_fields[] = {"Connection", "Keep-Alive", "Proxy-Connection",
					 "Proxy-Authorization"};

struct framing {
	const char *length, *coding;
	bool upgrades;
};

bool http_is_token(const char *text)
{
	return *text && !text[strspn(text, TOKEN)];
}

size_t http_head_size(const char *data, size_t size)
{
	for (const char *at = data, *end = data + size;
	     (at = memchr(at, '\n', (size_t)(end - at)));) {
		at += 1 + (at + 1 < end && at[1] == '\r');
		if (at < end && *at == '\n')
			return (size_t)(at + 1 - data);
	}
	return 0;
}

/* Cuts the next line off in place. Past the end, lines are empty. */
static char *next_line(char **rest)
{
	char *line = *rest, *end = strchrnul(line, '\n');

	*rest = end + (*end != '\0');
	*end = '\0';
	if (end > line && end[-1] == '\r')
		end[-1] = '\0';
	return line;
}

/* The value, if line is a field of that name. */
static const char *field_value(const char *line, const char *name)
{
	size_t length = strlen(name);

	if (strncasecmp(line, name, length) != 0 || line[length] != ':')
		return NULL;
	return line + length + 1 + strspn(line + length + 1, BLANKS);
}

static bool is_hop_field(const char *line)
{
	for (size_t i = 0; i < LENGTH(hop_fields); i++)
		if (field_value(line, hop_fields[i]))
			return true;
	return false;
}

/*
 * A server might take a lone carriage return for the end of a line, and see other fields than we.
 */
static bool has_control_bytes(const char *head, size_t size)
{
	for (size_t i = 0; i < size; i++) {
		bool starts_crlf = head[i] == '\r' && i + 1 < size && head[i + 1] == '\n';
		bool is_allowed = starts_crlf || head[i] == '\t' || head[i] == '\n';

		if ((unsigned char)head[i] < ' ' && !is_allowed)
			return true;
	}
	return false;
}

static const char *read_url(const char *url, struct http_request *request)
{
	if (strncasecmp(url, "http://", strlen("http://")) != 0)
		return "this is a proxy: it takes CONNECT, or a whole http:// URL";
	url += strlen("http://");

	AUTO(mem) char *authority = text_copy_n(url, strcspn(url, "/?#"));
	const char *path = url + strlen(authority);

	if (!host_parse(authority, &request->host))
		return "the URL has no valid host and port";
	if (!request->host.port)
		request->host.port = 80;
	request->path = text_format("%s%s", *path == '/' ? "" : "/", path);
	return NULL;
}

/* The URL that a client meant which sent only a path; or NULL. fields is the rest of its head. */
static char *complete_url(const char *path, const char *fields)
{
	AUTO(mem) char *copy = text_copy(fields);
	char *rest = copy;

	for (const char *line; *(line = next_line(&rest));) {
		const char *host = field_value(line, "Host");

		if (host)
			return text_format("http://%.*s%s", (int)strcspn(host, BLANKS), host, path);
	}
	return NULL;
}

static char *format_authority(struct host host)
{
	host.port = host.port == 80 ? 0 : host.port;
	return host_format(&host);
}

static const char *read_framing(const struct framing *framing, struct http_request *request)
{
	const char *length = framing->length ? framing->length : "0";
	size_t digits = strspn(length, DIGITS);

	bool is_number =
		digits > 0 && digits <= 18 && !length[digits + strspn(length + digits, BLANKS)];

	if (!is_number || (framing->length && framing->coding))
		return "the length of the body is not clear";

	/* A reader of HTTP/1.0 may know no chunks. */
	request->is_chunked = framing->coding && strcasecmp(framing->coding, "chunked") == 0 &&
			      !framing->upgrades &&
			      text_after(bytes_text(&request->rest), "HTTP/1.1");
	if (framing->upgrades || (framing->coding && !request->is_chunked))
		request->body_size = HTTP_ENDLESS;
	else
		request->body_size = strtoull(length, NULL, 10);
	return NULL;
}

static const char *read_fields(char *rest, struct http_request *request)
{
	struct framing framing = {0};

	for (const char *line; *(line = next_line(&rest));) {
		const char *length = field_value(line, "Content-Length");
		const char *coding = field_value(line, "Transfer-Encoding");
		size_t name = strspn(line, TOKEN);

		if (name == 0 || line[name] != ':')
			return "a header field is malformed";
		if (length && framing.length)
			return "the length of the body is given twice";
		framing.length = length ? length : framing.length;
		if (coding)
			framing.coding = framing.coding ? "several" : coding;
		framing.upgrades |= field_value(line, "Upgrade") != NULL;
		if (!is_hop_field(line) && !field_value(line, "Host") &&
		    !field_value(line, "HTTP2-Settings"))
			bytes_printf(&request->rest, "%s\r\n", line);
	}
	bytes_printf(&request->rest, "Connection: %sclose\r\n",
		     framing.upgrades ? "Upgrade, " : "");
	return read_framing(&framing, request);
}

const char *http_parse_request(const char *head, size_t size, struct http_request *request)
{
	if (has_control_bytes(head, size))
		return "the request holds control characters";

	AUTO(mem) char *copy = text_copy_n(head, size);
	char *rest = copy, *version = next_line(&rest);
	const char *method = strsep(&version, " "), *target = strsep(&version, " "), *problem;

	bool is_method = http_is_token(method);
	bool is_target = target && !strchr(target, '\t');
	bool is_http_1 = text_equal(version, "HTTP/1.1") || text_equal(version, "HTTP/1.0");

	if (!is_method || !is_target || !is_http_1)
		return "this is no HTTP/1 request";
	if (text_equal(method, "CONNECT")) {
		request->is_tunnel = true;
		request->body_size = HTTP_ENDLESS;
		return host_parse(target, &request->host) && request->host.port
			       ? NULL
			       : "CONNECT has no valid host and port";
	}
	AUTO(mem)
	char *url = request->is_unaware && *target == '/' ? complete_url(target, rest) : NULL;

	if ((problem = read_url(url ? url : target, request)))
		return problem;

	/* The URL was checked, so it is the URL's host that the server is told. */
	AUTO(mem) char *authority = format_authority(request->host);

	request->method = text_copy(method);
	bytes_printf(&request->rest, "%s\r\nHost: %s\r\n", version, authority);
	return read_fields(rest, request);
}

void http_add_request(struct bytes *out, const struct http_request *request,
		      const char *proxy_fields)
{
	AUTO(mem) char *authority = format_authority(request->host);

	bytes_printf(out, "%s ", request->method);
	if (proxy_fields)
		bytes_printf(out, "http://%s", authority);
	bytes_printf(out, "%s %s%s\r\n", request->path, bytes_text(&request->rest),
		     proxy_fields ? proxy_fields : "");
}

void http_request_cleanup(struct http_request *request)
{
	free(request->method);
	free(request->path);
	bytes_cleanup(&request->rest);
	request->method = request->path = NULL;
}

static bool take_chunk_size(enum chunk_state *state, const char *line, struct bytes *out,
			    uint64_t *data_size)
{
	size_t digits = strspn(line, DIGITS "abcdefABCDEF");

	if (digits == 0 || digits > 15 || !strchr(";" BLANKS, line[digits]))
		return false;
	*data_size = strtoull(line, NULL, 16);
	*state = *data_size ? CHUNKS_END_OF_DATA : CHUNKS_TRAILER;
	bytes_printf(out, "%jx\r\n", (uintmax_t)*data_size);
	return true;
}

bool http_take_chunk_line(enum chunk_state *state, const char *line, size_t size, struct bytes *out,
			  uint64_t *data_size)
{
	AUTO(mem) char *copy = text_copy_n(line, size);
	char *rest = copy;
	const char *text = next_line(&rest);
	size_t name = strspn(text, TOKEN);

	if (has_control_bytes(line, size))
		return false;
	if (*state == CHUNKS_SIZE)
		return take_chunk_size(state, text, out, data_size);
	if (*text && (*state != CHUNKS_TRAILER || name == 0 || text[name] != ':'))
		return false;
	if (!*text)
		*state = *state == CHUNKS_TRAILER ? CHUNKS_NONE : CHUNKS_SIZE;
	bytes_printf(out, "%s\r\n", text);
	return true;
}

int http_status(const char *head, size_t size)
{
	char start[sizeof("HTTP/1.1 200 ")] = "";
	const char *code = start + strlen("HTTP/1.1 ");

	memcpy(start, head, size < sizeof(start) - 1 ? size : sizeof(start) - 1);
	if ((!text_after(start, "HTTP/1.1 ") && !text_after(start, "HTTP/1.0 ")) ||
	    strspn(code, DIGITS) != 3)
		return 0;
	return (int)strtol(code, NULL, 10);
}

void http_add_last_response(struct bytes *out, const char *head, size_t size)
{
	AUTO(mem) char *copy = text_copy_n(head, size);
	char *rest = copy;

	/* What to make of that is the client's business. */
	if (has_control_bytes(head, size)) {
		bytes_add(out, head, size);
		return;
	}
	for (const char *line; *(line = next_line(&rest));)
		if (!is_hop_field(line))
			bytes_printf(out, "%s\r\n", line);
	bytes_add_text(out, "Connection: close\r\n\r\n");
}

void http_add_refusal(struct bytes *out, const char *status, const char *text)
{
	AUTO(mem) char *body = text_format("ephemeral: %s\n", text);

	bytes_printf(out,
		     "HTTP/1.1 %s\r\nContent-Type: text/plain\r\nContent-Length: %zu\r\n"
		     "Connection: close\r\n\r\n%s",
		     status, strlen(body), body);
}
