#include "config/secrets/placeholder.h"

#include <string.h>

#include "base/environment.h"
#include "base/hash.h"

#define DIGITS "0123456789"
#define SMALL "abcdefghijklmnopqrstuvwxyz"
#define CAPITAL "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define ANY DIGITS SMALL CAPITAL

/* A longer one comes before its own start. */
static const char *const prefixes[] = {
	"sk-ant-api03-", "sk-ant-oat01-", "sk-ant-",	 "sk-proj-", "sk-or-v1-", "sk-",
	"sk_live_",	 "sk_test_",	  "github_pat_", "ghp_",     "gho_",	  "ghs_",
	"ghu_",		 "glpat-",	  "npm_",	 "pypi-",    "hf_",	  "gsk_",
	"xai-",		 "xoxb-",	  "xoxp-",	 "AIza",     "eyJ"};

/* From the narrowest to the widest. */
static const char *const alphabets[] = {DIGITS,		DIGITS "abcdef", DIGITS "ABCDEF",
					DIGITS CAPITAL, DIGITS SMALL,	 ANY};

static size_t prefix_length(const char *value)
{
	for (size_t i = 0; i < LENGTH(prefixes); i++)
		if (text_after(value, prefixes[i]) && strlen(value) > strlen(prefixes[i]))
			return strlen(prefixes[i]);
	return 0;
}

static bool fits(const char *alphabet, const char *text)
{
	for (; *text; text++)
		if (strchr(ANY, *text) && !strchr(alphabet, *text))
			return false;
	return true;
}

static const char *alphabet_of(const char *text)
{
	size_t i = 0;

	while (!fits(alphabets[i], text))
		i++;
	return alphabets[i];
}

static char letter_for(const char *name, size_t position, const char *alphabet)
{
	AUTO(mem) char *seed = text_format("%s %zu", name, position);
	struct hash hash = hash_begin();
	uint8_t sum[HASH_SIZE];

	hash_add(&hash, seed, strlen(seed));
	hash_end(&hash, sum);
	return alphabet[sum[0] % strlen(alphabet)];
}

/* It goes into the first word that leaves room for letters which tell two placeholders apart. */
static void add_mark(char *text)
{
	const size_t length = strlen(PLACEHOLDER_MARK), room = length + 4;

	while (*text && strspn(text, ANY) < room)
		text++;
	for (size_t i = 0; *text && i < length; i++)
		text[i] = PLACEHOLDER_MARK[i];
}

char *placeholder_make(const char *name, const char *value)
{
	char *placeholder = text_copy(value), *rest = placeholder + prefix_length(value);
	const char *alphabet = alphabet_of(rest);

	for (size_t i = 0; rest[i]; i++)
		if (strchr(ANY, rest[i]) || (unsigned char)rest[i] > '~')
			rest[i] = letter_for(name, i, alphabet);
	if (fits(alphabet, PLACEHOLDER_MARK))
		add_mark(rest);
	return placeholder;
}
