#include "config/secrets/signs.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "config/values.h"

enum {
	RUN_LEAST = 20,
	WEAK_LEAST = 6, /* characters of a value, for a name that is only a weak sign */
	TOKEN_LEAST = 20,
	RANDOM_LEAST = 32,
	NUMBER_MOST = 3,
};

/* A word of a name may merely end in one of these: PGPASSWORD. */
static const char *const strong_endings[] = {
	"token",       "secret",	"password",  "passwd",	"passphrase",
	"apikey",      "accesskey",	"secretkey", "authkey", "privatekey",
	"extraheader", "authorization", "webhook",   NULL};
#define STRONG_WORDS "pwd|pw|pat|creds|credential|credentials|secrets"
#define WEAK_WORDS "key|keys|tokens|auth|dsn|cookie|headers|jwt|bearer|license"
/* The last word says that the value is about a secret, and not one itself. */
#define ABOUT_WORDS                                                                                \
	"file|path|dir|home|sock|socket|cmd|command|helper|provider|providers|store|backend|"      \
	"id|name|user|username|type|mode|modes|method|timeout|ttl|length|limit|prompt|env|host|"   \
	"binding|bindings|map|style|color|format"
/* Before "key". */
#define OPEN_KEYS "signing|sign|public|pub|gpg|ssl|host|sort|cache|hot|prefix"

static const char *const token_starts[] = {
	"ghp_", "gho_",	    "ghs_",  "ghu_",	"ghr_",	 "github_pat_", "glpat-", "glcbt-",
	"sk-",	"sk_live_", "xoxb-", "xoxp-",	"xapp-", "AKIA",	"ASIA",	  "AIza",
	"npm_", "pypi-",    "hf_",   "dop_v1_", "eyJ",	 NULL};
static const char *const path_starts[] = {"~",	   "./",    "../",   "/home/", "/root/",
					  "/usr/", "/etc/", "/opt/", "/run/",  "/tmp/",
					  "/var/", "/nix/", "/dev/", "/mnt/",  NULL};

static const struct {
	const char *programs, *options;
} password_options[] = {
	{"curl", "-u|--user|--proxy-user"},
	{"mysql|mysqldump|mariadb|sshpass|login|mongo|mongosh", "-p"},
	{"redis-cli", "-a"},
};

static size_t count_of(const char *text, size_t size, int (*is_wanted)(int letter))
{
	size_t count = 0;

	for (size_t i = 0; i < size; i++)
		count += is_wanted((unsigned char)text[i]) != 0;
	return count;
}

/* At each character that is no letter or digit, and where camelCase starts a word. In lower case.
 */
static void split_name(const char *name, struct strings *words)
{
	AUTO(bytes) struct bytes word = {0};

	for (const char *at = name;; at++) {
		unsigned char letter = (unsigned char)*at;
		bool starts_word = at > name && isupper(letter) && islower((unsigned char)at[-1]);

		if ((!isalpha(letter) || starts_word) && word.size > 0) {
			strings_add(words, word.data);
			bytes_truncate(&word, 0);
		}
		if (!letter)
			return;
		if (isalpha(letter))
			bytes_add(&word, &(char){(char)tolower(letter)}, 1);
	}
}

static bool is_strong(const char *word)
{
	for (const char *const *ending = strong_endings; *ending; ending++)
		if (text_ends_with(word, *ending))
			return true;
	if (text_ends_with(word, "pass"))
		return !value_is_among(word, "askpass|bypass|compass");
	return value_is_among(word, STRONG_WORDS);
}

bool signs_name_is_secret(const char *name, const char *value, size_t size)
{
	bool takes_weak = !value || (size >= WEAK_LEAST && count_of(value, size, isdigit) < size);
	AUTO(strings) struct strings words = {0};

	split_name(name, &words);
	/* Scripts use "key" for anything. */
	if (words.count == 0 || text_equal(name, "key") ||
	    value_is_among(words.items[words.count - 1], ABOUT_WORDS))
		return false;
	for (size_t i = 0; i < words.count; i++) {
		bool is_open_key = i > 0 && text_equal(words.items[i], "key") &&
				   value_is_among(words.items[i - 1], OPEN_KEYS);

		AUTO(mem)
		char *joined = text_format("%s%s", i > 0 ? words.items[i - 1] : "", words.items[i]);

		if (is_strong(words.items[i]) ||
		    value_is_among(joined, "extraheader|sonarlogin|dsonarlogin"))
			return true;
		if (takes_weak && !is_open_key && value_is_among(words.items[i], WEAK_WORDS))
			return true;
	}
	return false;
}

bool signs_name_is_proxy(const char *name)
{
	return value_is_among(name,
			      "http_proxy|https_proxy|all_proxy|proxy|http-proxy|https-proxy");
}

static bool starts_with_any(const char *text, size_t size, const char *const *starts)
{
	for (; *starts; starts++)
		if (size >= strlen(*starts) && memcmp(text, *starts, strlen(*starts)) == 0)
			return true;
	return false;
}

/* npm_config_registry is a name: it has no digit, and its letters are of one case. */
bool signs_is_token(const char *word, size_t size)
{
	if (size < TOKEN_LEAST || !starts_with_any(word, size, token_starts))
		return false;
	return count_of(word, size, isdigit) > 0 || count_of(word, size, isupper) > 0;
}

/* A name in camelCase may have one number, but not several apart. */
bool signs_has_random_run(const char *word, size_t size)
{
	for (size_t start = 0, end; start < size; start = end + 1) {
		size_t numbers = 0;

		for (end = start; end < size && isalnum((unsigned char)word[end]); end++)
			numbers += isdigit((unsigned char)word[end]) &&
				   (end == start || !isdigit((unsigned char)word[end - 1]));
		if (end - start >= RUN_LEAST && numbers >= 2 &&
		    count_of(word + start, end - start, isupper) > 1 &&
		    count_of(word + start, end - start, islower) > 1)
			return true;
	}
	return false;
}

bool signs_option_takes_password(const char *program, const char *option)
{
	for (size_t i = 0; i < LENGTH(password_options); i++)
		if (value_is_among(program, password_options[i].programs) &&
		    (!option || value_is_among(option, password_options[i].options)))
			return true;
	return false;
}

bool signs_is_random(const char *value, size_t size)
{
	size_t run = 0, digits = 0;

	for (size_t i = 0; i < size; i++) {
		unsigned char letter = (unsigned char)value[i];

		if (!isalnum(letter) && !strchr("+/=_-", letter))
			return false;
		run += isalnum(letter) != 0;
		digits += isdigit(letter) != 0;
	}
	/* Paths, and names such as x86_64-unknown-linux-gnu, have more signs between their words.
	 */
	return run >= RANDOM_LEAST && run * 8 >= size * 7 && digits >= 2 && digits < run &&
	       *value != '/';
}

bool signs_is_harmless(const char *value, size_t size)
{
	AUTO(mem) char *copy = text_copy_n(value, size);

	if (size <= NUMBER_MOST && count_of(value, size, isdigit) == size)
		return true;
	return value_boolean(copy, &(bool){false}) || text_equal(copy, SIGNS_NO_SECRET) ||
	       starts_with_any(value, size, path_starts);
}
