#include "config/hosts/urls.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#define WORD "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+"
#define URL_ENDS " \t\r\n\"'<>,|\\}"

enum {
	SSH_PORT = 22
};

/* A scheme may follow another and a plus, as in sparse+https. */
static const struct {
	const char *name;
	uint16_t port;
} schemes[] = {{"http", 80}, {"https", 443},	{"ws", 80},
	       {"wss", 443}, {"ssh", SSH_PORT}, {"git", 9418}};

static uint16_t port_of_scheme(const char *scheme, size_t size)
{
	const char *plus = memrchr(scheme, '+', size), *name = plus ? plus + 1 : scheme;

	size -= (size_t)(name - scheme);
	for (size_t i = 0; i < LENGTH(schemes); i++)
		if (strlen(schemes[i].name) == size &&
		    strncasecmp(name, schemes[i].name, size) == 0)
			return schemes[i].port;
	return 0;
}

bool url_read_host(const char *url, struct host *host)
{
	size_t scheme = strspn(url, WORD);
	const char *rest = text_after(url + scheme, "://");
	uint16_t port = rest ? port_of_scheme(url, scheme) : SSH_PORT;
	AUTO(mem)
	char *authority = text_copy_n(rest ? rest : url, strcspn(rest ? rest : url, "/?#"));
	char *sign = strrchr(authority, '@'), *name = sign ? sign + 1 : authority;

	if (!rest) {
		char *colon = strchr(*name == '[' ? strchrnul(name, ']') : name, ':');

		/* "helper::address" is for a program of git's, and anything without a colon is a
		 * path. */
		if (!colon || colon[1] == ':')
			return false;
		*colon = '\0';
	}
	if (!port || !host_parse(name, host))
		return false;
	if (!host->port)
		host->port = port;
	return true;
}

char *urls_fold_key(const char *key, size_t size)
{
	AUTO(bytes) struct bytes folded = {0};

	for (size_t i = 0; i < size; i++)
		if (isalnum((unsigned char)key[i]))
			bytes_add(&folded, &(char){(char)tolower((unsigned char)key[i])}, 1);
	return text_copy(bytes_text(&folded));
}

/* The end of a comment that starts here, or NULL. */
static const char *skip_comment(const char *text, const char *at)
{
	bool follows_space = at == text || isspace((unsigned char)at[-1]);
	const char *closing = NULL;

	if (text_after(at, "<!--"))
		closing = "-->";
	else if (follows_space && text_after(at, "/*"))
		closing = "*/";
	else if (follows_space && (*at == '#' || *at == ';' || text_after(at, "//")))
		closing = "\n";
	if (!closing)
		return NULL;

	const char *end = strstr(at, closing);

	return end ? end : at + strlen(at);
}

void urls_find(const char *text,
	       void (*visit)(const char *key, const char *url, const struct host *host,
			     void *context),
	       void *context)
{
	AUTO(mem) char *key = text_copy("");

	for (const char *at = text; *at;) {
		const char *comment_end = skip_comment(text, at), *after = at + strspn(at, WORD);
		const char *sign = after + strspn(after, "\"' \t");
		struct host host;

		if (text_after(at, "${")) {
			/* The default in ${NAME:-URL} stands under the same key. */
			at += 2 + strspn(at + 2, WORD);
			at += text_after(at, ":-") ? 2 : 0;
		} else if (comment_end || after == at) {
			at = comment_end ? comment_end : at + 1;
		} else if (text_after(after, "://") || (*after == '@' && text_equal(key, "url"))) {
			AUTO(mem) char *url = text_copy_n(at, strcspn(at, URL_ENDS));

			if (url_read_host(url, &host))
				visit(key, url, &host, context);
			at += strlen(url);
		} else {
			/* Yarn 1 has only a space between the two. */
			bool is_key = (*sign && strchr("=:>", *sign)) ||
				      (after[0] == ' ' && after[1] == '"');
			/* UV_INDEX=corp=https://... names its index. */
			bool is_label = at > text && at[-1] == '=';

			if (is_key && !is_label) {
				free(key);
				key = urls_fold_key(at, (size_t)(after - at));
			}
			at = after;
		}
	}
}
