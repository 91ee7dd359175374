#include "net/upstream.h"

#include <ctype.h>
#include <nettle/base64.h>
#include <string.h>
#include <strings.h>

#include "base/environment.h"

#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})

/* The first of the variables that is set and not empty, or NULL. */
static const char *first_set(const struct strings *env, const char *const *names)
{
	for (; *names; names++) {
		const char *value = environment_get(env, *names);

		if (value && *value)
			return *names;
	}
	return NULL;
}

static char *decode_percents(const char *text, size_t length)
{
	AUTO(bytes) struct bytes plain = {0};

	for (size_t i = 0; i < length; i++) {
		char byte = text[i];

		if (byte == '%' && i + 2 < length && isxdigit((unsigned char)text[i + 1]) &&
		    isxdigit((unsigned char)text[i + 2])) {
			byte = (char)strtoul((char[]){text[i + 1], text[i + 2], '\0'}, NULL, 16);
			i += 2;
		}
		bytes_add(&plain, &byte, 1);
	}
	return text_copy(bytes_text(&plain));
}

/* text is USER or USER:PASSWORD. */
static void read_login(struct upstream *upstream, const char *text, size_t length)
{
	const char *colon = memchr(text, ':', length), *end = text + length;

	upstream->user = decode_percents(text, (size_t)((colon ? colon : end) - text));
	upstream->password =
		colon ? decode_percents(colon + 1, (size_t)(end - colon - 1)) : text_copy("");

	AUTO(mem) char *plain = text_format("%s:%s", upstream->user, upstream->password);
	AUTO(mem) char *encoded = mem_zeroed(BASE64_ENCODE_RAW_LENGTH(strlen(plain)) + 1, 1);

	base64_encode_raw(encoded, strlen(plain), (const uint8_t *)plain);
	upstream->fields = text_format("Proxy-Authorization: Basic %s\r\n", encoded);
}

/* Gives what follows a scheme that is known, and otherwise all of url. */
static const char *read_scheme(struct upstream *upstream, const char *url)
{
	/* GNOME's settings write socks:// for version 5. */
	static const char *const schemes[] = {"http://", "socks5://", "socks5h://", "socks://"};

	for (size_t i = 0; i < LENGTH(schemes); i++) {
		if (strncasecmp(url, schemes[i], strlen(schemes[i])) == 0) {
			upstream->is_socks = i > 0;
			return url + strlen(schemes[i]);
		}
	}
	return url;
}

static int read_proxy(struct upstream *upstream, const struct strings *env,
		      const char *const *names, struct error *err)
{
	const char *name = first_set(env, names);

	if (!name)
		return 0;

	const char *url = read_scheme(upstream, environment_get(env, name));
	const char *at = strrchr(url, '@'), *start = at ? at + 1 : url;
	AUTO(mem) char *authority = text_copy_n(start, strcspn(start, "/"));

	if (strstr(url, "://") || !host_parse(authority, &upstream->host)) {
		(void)error_set(err, "%s is not a proxy that ephemeral can go out through", name);
		error_add_hint(err,
			       "give it as http://[USER:PASSWORD@]HOST:PORT, or with socks5://");
		return error_hint(err,
				  "or go out directly with --env %s=, or share this machine's "
				  "network with --net host",
				  name);
	}
	if (!upstream->host.port)
		upstream->host.port = upstream->is_socks ? 1080 : 80;
	if (at)
		read_login(upstream, url, (size_t)(at - url));
	else
		upstream->fields = text_copy("");
	return 0;
}

/* Here, unlike in a rule, an IPv6 address usually comes without brackets. */
static void add_exemption(struct host_rules *rules, const char *entry)
{
	const char *name = entry + strspn(entry, "*."), *range = strchrnul(name, '/');
	AUTO(mem) char *bracketed = text_format("[%.*s]%s", (int)(range - name), name, range);
	struct host_rule rule;

	if (!host_rule_parse(name, &rule) && !host_rule_parse(bracketed, &rule))
		return;
	*ARRAY_PUSH(rules) = rule;
	rule.is_suffix = true;
	if (!rule.host.is_address)
		*ARRAY_PUSH(rules) = rule;
}

int upstreams_read(struct upstreams *upstreams, const struct strings *env, struct error *err)
{
	const char *name = first_set(env, NAMES("no_proxy", "NO_PROXY"));
	AUTO(mem)
	char *list =
		text_format("localhost,127.0.0.0/8,::1,%s", name ? environment_get(env, name) : "");

	for (char *rest = list, *entry; (entry = strsep(&rest, ", \t"));) {
		if (text_equal(entry, "*"))
			return 0;
		add_exemption(&upstreams->exempt, entry);
	}
	if (read_proxy(&upstreams->tunnels, env,
		       NAMES("https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"), err) < 0)
		return -1;
	return read_proxy(&upstreams->plain, env,
			  NAMES("http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY"), err);
}

const struct upstream *upstreams_choose(const struct upstreams *upstreams, const struct host *host,
					bool is_tunnel)
{
	const struct upstream *upstream = is_tunnel ? &upstreams->tunnels : &upstreams->plain;

	ARRAY_EACH(rule, &upstreams->exempt)
		if ((!rule->host.port || rule->host.port == host->port) &&
		    host_rule_covers(rule, host))
			return NULL;
	return upstream->host.port ? upstream : NULL;
}

bool upstreams_exist(const struct upstreams *upstreams)
{
	return upstreams->plain.host.port || upstreams->tunnels.host.port;
}

static void upstream_cleanup(struct upstream *upstream)
{
	free(upstream->user);
	free(upstream->password);
	free(upstream->fields);
}

void upstreams_cleanup(struct upstreams *upstreams)
{
	upstream_cleanup(&upstreams->plain);
	upstream_cleanup(&upstreams->tunnels);
	free(upstreams->exempt.items);
	*upstreams = (struct upstreams){0};
}
