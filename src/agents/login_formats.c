/*
 * A login reaches the host unreviewed, so it may hold tokens and nothing that steers the agent.
 * Several agents use the same file names: what a file holds says whose it is.
 */
#include "agents/login_formats.h"

#include <jansson.h>
#include <string.h>
#include <time.h>

#define INVALID "it holds no valid login"
#define BEHIND "the host's is newer"
#define LOGGED_OUT "the host has logged out meanwhile"
#define STEERS "it names a server or a program, so log in outside the sandbox"
#define SERVERS "mcpOAuth"
#define HEX "0123456789abcdef"

static const struct shape {
	const char *object; /* the member that holds the tokens; NULL for the top */
	const char *tokens[2];
	const char *stamp;   /* beside them or at the top; each refresh makes it later */
	const char *keys[3]; /* at the top; each will do in place of tokens */
} shapes[] = {
	{"claudeAiOauth", {"accessToken", "refreshToken"}, "expiresAt", {NULL}},
	{"tokens",
	 {"access_token", "refresh_token"},
	 "last_refresh",
	 {"OPENAI_API_KEY", "personal_access_token", "agent_identity"}},  /* codex */
	{NULL, {"access_token", "refresh_token"}, "expiry_date", {NULL}}, /* gemini, qwen */
	{NULL, {"access_token", "refresh_token"}, "expires_at", {NULL}},  /* claude's Console */
	{NULL, {"access", "refresh"}, "expires", {"key"}}, /* a provider of opencode's or pi's */
};

/* Where one of these has another value than on the host, the agent would go there or run that. */
static const char *const steering_members[] = {"enterpriseUrl", "credential_source", "token_url",
					       "resource_url",	"baseUrl",	     "env"};

static bool has_text(json_t *object, const char *member)
{
	return member && json_string_length(json_object_get(object, member)) > 0;
}

static json_t *holder_in(json_t *login, const struct shape *shape)
{
	return shape->object ? json_object_get(login, shape->object) : login;
}

static bool has_key(json_t *login, const struct shape *shape)
{
	for (size_t i = 0; i < LENGTH(shape->keys) && shape->keys[i]; i++)
		if (has_text(login, shape->keys[i]) ||
		    json_object_size(json_object_get(login, shape->keys[i])) > 0)
			return true;
	return false;
}

/* Of two that differ only in their stamps, the one whose stamp is there; else the first. */
static const struct shape *shape_of(json_t *login)
{
	const struct shape *found = NULL;

	for (const struct shape *shape = shapes; shape < shapes + LENGTH(shapes); shape++) {
		bool fits = json_object_get(holder_in(login, shape), shape->tokens[1]) ||
			    (shape->keys[0] && json_object_get(login, shape->keys[0])) ||
			    has_key(login, shape);

		if (fits && (!found || (!found->object && json_object_get(login, shape->stamp))))
			found = shape;
	}
	return found;
}

/* A number, or a time in UTC as RFC 3339 has it. Gives -1 if there is neither. */
static double stamp_of(json_t *login, const struct shape *shape)
{
	json_t *beside = json_object_get(holder_in(login, shape), shape->stamp);
	json_t *stamp = beside ? beside : json_object_get(login, shape->stamp);
	struct tm time = {0};
	const char *rest = json_is_string(stamp)
				   ? strptime(json_string_value(stamp), "%Y-%m-%dT%H:%M:%S", &time)
				   : NULL;

	if (rest)
		return (double)timegm(&time) + (*rest == '.' ? strtod(rest, NULL) : 0);
	return json_is_number(stamp) ? json_number_value(stamp) : -1;
}

static bool has_tokens(json_t *login, const struct shape *shape)
{
	json_t *holder = holder_in(login, shape);

	return has_text(holder, shape->tokens[0]) && has_text(holder, shape->tokens[1]) &&
	       stamp_of(login, shape) >= 0;
}

/*
 * A file of no known shape must have the form of the host's: no text in it may have become empty.
 */
static bool fits_hosts_form(json_t *login, json_t *host_login)
{
	const char *key;
	json_t *value;

	if (json_string_length(host_login) > 0)
		return json_string_length(login) > 0;
	json_object_foreach(
		host_login, key,
		value) if (!fits_hosts_form(json_object_get(login, key), value)) return false;
	return true;
}

/* opencode loads settings, and with them programs, from the address of a "wellknown" login. */
static bool steers(json_t *login, json_t *host_login)
{
	const char *key;
	json_t *value, *secret = json_object_get(login, "key");

	/* pi runs a key that starts so, and puts variables into one with the other sign. */
	if (json_is_string(secret) && strpbrk(json_string_value(secret), "!$") &&
	    !json_equal(secret, json_object_get(host_login, "key")))
		return true;
	if (text_equal(json_string_value(json_object_get(login, "type")), "wellknown") &&
	    !(json_equal(json_object_get(login, "type"), json_object_get(host_login, "type")) &&
	      json_equal(json_object_get(login, "key"), json_object_get(host_login, "key"))))
		return true;
	json_object_foreach(login, key, value)
	{
		for (size_t i = 0; i < LENGTH(steering_members); i++)
			if (text_equal(key, steering_members[i]) &&
			    !json_equal(value, json_object_get(host_login, key)))
				return true;
		if (steers(value, json_object_get(host_login, key)))
			return true;
	}
	return false;
}

/* Why login must not replace host_login, which is NULL if the host has none. */
static const char *objection(json_t *login, json_t *host_login, bool host_changed)
{
	const struct shape *shape = shape_of(host_login) ? shape_of(host_login) : shape_of(login);

	if (shape ? !has_tokens(login, shape) && !has_key(login, shape)
		  : !fits_hosts_form(login, host_login))
		return INVALID;
	if (steers(login, host_login))
		return STEERS;
	if (shape && !has_tokens(host_login, shape) && !has_key(host_login, shape))
		return NULL;
	if (!shape || !has_tokens(login, shape) || !has_tokens(host_login, shape))
		return host_changed ? BEHIND : NULL;

	double lead = stamp_of(login, shape) - stamp_of(host_login, shape);

	return lead < 0 || (host_changed && lead <= 0) ? BEHIND : NULL;
}

static bool is_provider(json_t *entry)
{
	const char *type = json_string_value(json_object_get(entry, "type"));

	return text_equal(type, "oauth") || text_equal(type, "api") ||
	       text_equal(type, "api_key") || text_equal(type, "wellknown");
}

static bool lists_providers(json_t *login)
{
	const char *name;
	json_t *entry;

	json_object_foreach(login, name, entry)
	{
		if (!is_provider(entry))
			return false;
	}
	return json_object_size(login) > 0;
}

static const char *provider_objection(json_t *entry, json_t *host_login, bool host_changed)
{
	if (!is_provider(entry) || !shape_of(entry))
		return INVALID;
	return !host_login && host_changed ? LOGGED_OUT
					   : objection(entry, host_login, host_changed);
}

/* Each provider's token is refreshed by itself, so each side may have the newest of another. */
static const char *merge_providers(json_t *login, json_t *host_login, bool host_changed,
				   struct bytes *merged)
{
	json_auto_t *result = json_is_object(host_login) ? json_copy(host_login) : json_object();
	const char *name, *reason = NULL;
	bool has_news = false;
	json_t *entry;

	json_object_foreach(login, name, entry)
	{
		json_t *theirs = json_object_get(host_login, name);

		if (json_equal(entry, theirs))
			continue;

		const char *refusal = provider_objection(entry, theirs, host_changed);

		reason = reason ? reason : refusal;
		has_news |= !refusal && json_object_set(result, name, entry) == 0;
	}

	AUTO(mem) char *text = has_news ? json_dumps(result, JSON_INDENT(2)) : NULL;

	if (text)
		bytes_add_text(merged, text);
	return reason;
}

/* Claude Code keeps the logins to MCP servers in the same file. Gives true if any was missing. */
static bool restore_servers(json_t *login, json_t *host_login)
{
	json_t *ours = json_object_get(login, SERVERS),
	       *theirs = json_object_get(host_login, SERVERS);
	size_t before = json_object_size(ours);

	if (json_object_size(theirs) == 0)
		return false;
	if (!json_is_object(ours))
		return json_object_set(login, SERVERS, theirs) == 0;
	return json_object_update_missing(ours, theirs) == 0 && json_object_size(ours) > before;
}

/* Gemini CLI's store: a nonce, a tag and the data. Only its form can be checked. */
static bool is_sealed(const struct bytes *content)
{
	const char *at = bytes_text(content);

	for (int part = 0; part < 2; part++) {
		size_t length = strspn(at, HEX);

		if (length == 0 || at[length] != ':')
			return false;
		at += length + 1;
	}
	return *at && strlen(at) % 2 == 0 && at + strspn(at, HEX) == content->data + content->size;
}

static bool is_readable(const struct login_pair *pair, json_t *login, json_t *host_login)
{
	if (text_equal(pair->name, "gemini-credentials.json"))
		return is_sealed(pair->ours);
	return login ||
	       (pair->ours->size > 0 && !host_login && !text_ends_with(pair->name, ".json"));
}

const char *login_formats_merge(const struct login_pair *pair, struct bytes *merged)
{
	const struct bytes *ours = pair->ours, *theirs = pair->theirs;
	json_auto_t *login = json_loadb(bytes_text(ours), ours->size, JSON_REJECT_DUPLICATES, NULL);
	json_auto_t *host_login = json_loadb(bytes_text(theirs), theirs->size, 0, NULL);

	if (!is_readable(pair, login, host_login))
		return INVALID;
	if (pair->host_changed && theirs->size == 0)
		return LOGGED_OUT;
	if (lists_providers(host_login) ||
	    (lists_providers(login) && json_object_size(host_login) == 0))
		return merge_providers(login, host_login, pair->host_changed, merged);

	bool is_restored = restore_servers(login, host_login);

	if (is_restored && json_equal(login, host_login))
		return NULL;

	const char *reason = objection(login, host_login, pair->host_changed);
	AUTO(mem) char *text = is_restored ? json_dumps(login, JSON_COMPACT) : NULL;

	if (!reason && text)
		bytes_add_text(merged, text);
	else if (!reason)
		bytes_add(merged, ours->data, ours->size);
	return reason;
}
