#include "session/name.h"

#include <ctype.h>
#include <string.h>
#include <sys/random.h>

#include "base/clock.h"
#include "session/session.h"

static const char *const adjectives[] = {
	"amber", "bold",  "brisk", "calm",   "clear",  "crisp", "deft",	 "dusky",
	"eager", "early", "fair",  "fleet",  "gentle", "glad",	"hardy", "hazel",
	"ivory", "jolly", "keen",  "lively", "lucid",  "merry", "misty", "nimble",
	"olive", "plain", "quiet", "rapid",  "sunny",  "tidy",	"vivid", "witty",
};

static const char *const animals[] = {
	"badger", "bison", "crane",  "dingo", "egret",	"ferret", "finch",  "gecko",
	"heron",  "ibis",  "jackal", "koala", "lemur",	"lynx",	  "marten", "moose",
	"newt",	  "okapi", "otter",  "panda", "plover", "quail",  "raven",  "robin",
	"seal",	  "stoat", "tapir",  "tern",  "vole",	"walrus", "wren",   "yak",
};

bool name_is_valid(const char *name)
{
	for (const char *at = name; *at; at++)
		if (!isascii(*at) || (!isalnum(*at) && !strchr("._-", *at)))
			return false;
	return isalnum(name[0]) && strlen(name) <= NAME_LONGEST && !strstr(name, "..") &&
	       !text_ends_with(name, ".") && !text_ends_with(name, ".lock");
}

int session_check_name(const char *name, struct error *err)
{
	if (name_is_valid(name))
		return 0;
	(void)error_set(err, "'%s' is not a valid session name", name);
	return error_hint(err,
			  "use up to %d letters, digits, '-', '_' and single inner dots, "
			  "starting with a letter or digit",
			  NAME_LONGEST);
}

/* What follows the word of the list with which text starts, or NULL. */
static const char *after_any(const char *text, const char *const *words, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (text_after(text, words[i]))
			return text_after(text, words[i]);
	return NULL;
}

bool name_looks_picked(const char *name)
{
	const char *rest = after_any(name, adjectives, LENGTH(adjectives));

	if (!rest || *rest != '-')
		return false;
	rest = after_any(rest + 1, animals, LENGTH(animals));
	if (rest && *rest == '-' && isdigit((unsigned char)rest[1]))
		rest += 1 + strspn(rest + 1, "0123456789");
	return rest && !*rest;
}

char *name_pick(unsigned attempt)
{
	uint32_t dice[3];

	if (getrandom(dice, sizeof(dice), 0) != sizeof(dice))
		dice[0] = dice[1] = dice[2] = (uint32_t)clock_now();

	const char *adjective = adjectives[dice[0] % LENGTH(adjectives)];
	const char *animal = animals[dice[1] % LENGTH(animals)];

	if (attempt < 8)
		return text_format("%s-%s", adjective, animal);
	return text_format("%s-%s-%u", adjective, animal, dice[2] % 10000);
}
