#include "config/secrets/proxied.h"

#include <string.h>

#include "config/values.h"

static bool is_loopback(const struct host *host)
{
	return text_equal(host->name, "localhost") || text_equal(host->name, "127.0.0.1") ||
	       text_equal(host->name, "::1") || text_equal(host->name, "0.0.0.0");
}

struct secret_host secret_host_at(const struct host *host, bool is_http_url)
{
	return (struct secret_host){*host, is_http_url || host->port == 80 || is_loopback(host)};
}

bool secret_host_is(const struct secret_host *to, const struct host *host)
{
	if (to->host.port != host->port)
		return false;
	return text_equal(to->host.name, host->name) ||
	       (is_loopback(&to->host) && is_loopback(host));
}

static bool is_one_variable(const char *text)
{
	return value_is_variable(text) && !strpbrk(text, "=*");
}

static int explain_form(struct error *err)
{
	return error_hint(err,
			  "give the variable's name and one host, as in GH_TOKEN@api.github.com");
}

int proxied_parse(const char *text, char **name, struct secret_host *to, struct error *err)
{
	const char *sign = strchr(text, '@');
	AUTO(mem) char *variable = text_copy_n(text, strcspn(text, "@"));

	if (!sign || !is_one_variable(variable)) {
		(void)error_set(err, "that is not NAME@HOST[:PORT]");
		return explain_form(err);
	}

	const char *after_http = text_after(sign + 1, "http://");
	const char *after_https = text_after(sign + 1, "https://");
	const char *after_scheme = after_http ? after_http : after_https;
	AUTO(mem) char *authority = text_copy(after_scheme ? after_scheme : sign + 1);
	struct host host;

	if (text_ends_with(authority, "/"))
		authority[strlen(authority) - 1] = '\0';
	if (!host_parse(authority, &host)) {
		(void)error_set(err, "what follows the @ is not one host, with or without a port");
		return explain_form(err);
	}
	if (!host.port)
		host.port = after_http ? 80 : 443;
	*to = secret_host_at(&host, after_http != NULL);
	if (after_https)
		to->allows_plain = false;
	*name = text_copy(variable);
	return 0;
}

int proxied_check(const char *key, const char *value, struct error *err)
{
	bool is_agents = text_equal(key, "agent-key");
	AUTO(mem) char *name = NULL;
	struct secret_host to;

	if (is_agents ? is_one_variable(value) : !text_equal(key, "secret"))
		return 0;
	return proxied_parse(value, &name, &to, err);
}

bool proxied_conceal(const struct proxied_secrets *secrets, char *data, size_t size)
{
	bool had_one = false;

	ARRAY_EACH(secret, secrets)
		had_one |= text_overwrite(data, size, secret->value, secret->placeholder);
	return had_one;
}

void proxied_secrets_cleanup(struct proxied_secrets *secrets)
{
	ARRAY_EACH(secret, secrets) {
		free(secret->name);
		free(secret->value);
		free(secret->placeholder);
	}
	free(secrets->items);
	*secrets = (struct proxied_secrets){0};
}
