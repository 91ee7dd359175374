#include "policy/plain_variables.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>
#include <unistd.h>

#include "base/environment.h"
#include "base/escape.h"
#include "base/fs/symlinks.h"
#include "config/conf.h"
#include "config/secrets/signs.h"
#include "config/values.h"

#define DIGITS "0123456789"
#define SMALL "abcdefghijklmnopqrstuvwxyz"
#define SEPARATORS " \t=:,"

enum {
	NUMBER_MOST = 5,
	VERSION_MOST = 24,
	VALUE_MOST = 16 << 10,
};

/* The settings of one key. Each variable is held against them. */
struct patterns {
	struct choice *items;
	size_t count, capacity;
};

static struct patterns patterns_of(const struct active_settings *active, const char *key)
{
	struct patterns patterns = {0};

	ARRAY_EACH(choice, active)
		if (text_equal(choice->setting->key, key))
			*ARRAY_PUSH(&patterns) = *choice;
	return patterns;
}

static void patterns_cleanup(struct patterns *patterns)
{
	free(patterns->items);
}

/* The last one that fits name; or NULL. */
static const struct choice *find_pattern(const struct patterns *patterns, const char *name)
{
	for (size_t i = patterns->count; i-- > 0;)
		if (fnmatch(patterns->items[i].setting->value, name, 0) == 0)
			return &patterns->items[i];
	return NULL;
}

/* 3.12.1, v22.1.0-rc.1 */
static bool is_version(const char *value)
{
	const char *start = value + (*value == 'v'), *dot = start + strspn(start, DIGITS);

	return dot > start && *dot == '.' && isdigit((unsigned char)dot[1]) &&
	       strlen(value) <= VERSION_MOST && !value[strspn(value, DIGITS SMALL ".+-")];
}

static bool is_too_simple_for_secret(const char *value)
{
	size_t digits = strspn(value, DIGITS);

	return (!value[digits] && digits <= NUMBER_MOST) || value_boolean(value, &(bool){false}) ||
	       is_version(value);
}

struct path_count {
	size_t shown, unshown, words; /* the first two count only what exists */
};

/* A word may be an option with a path, as -I/opt/x. */
static struct path_count count_paths(const struct layout *layout, const char *value)
{
	AUTO(mem) char *copy = text_copy(value);
	struct path_count count = {0};

	for (char *rest = copy, *word; (word = strsep(&rest, SEPARATORS));) {
		const char *path = *word == '-' && word[1] ? word + 2 : word;

		count.words += *word && *word != '/';
		if (*path != '/' || path[1] == '/' || access(path, F_OK) < 0)
			continue;

		AUTO(mem) char *real = route_real_path(path, layout->home);

		if (layout_shows(layout, real))
			count.shown++;
		else
			count.unshown++;
	}
	return count;
}

/* Gives whether it had one. */
static bool leave_secrets_out(const char *value, struct bytes *clean)
{
	const struct bytes text = {.data = (char *)value, .size = strlen(value)};
	AUTO(secrets) struct secrets found = {0};

	secrets_find(&text, (struct secret_search){.syntax = SYNTAX_KEYS}, &found);
	secrets_leave_out(&text, 0, text.size, found.items, found.count, clean);
	return found.count > 0;
}

static void pass(struct policy *policy, const char *name, const char *value, const char *origin)
{
	environment_set(&policy->env, name, value);
	if (policy->explains)
		setting_list_add(&policy->origins, "env", name, origin);
}

static void pass_if_plain(struct policy *policy, const struct patterns *cleaned, const char *name,
			  const char *value)
{
	if (signs_name_is_secret(name, value, strlen(value)))
		return;

	const struct choice *setting = find_pattern(cleaned, name);
	struct path_count paths = count_paths(&policy->layout, value);
	AUTO(bytes) struct bytes clean = {0};

	if (is_too_simple_for_secret(value)) {
		pass(policy, name, value, "a switch, a number or a version");
	} else if (paths.shown > 0 && paths.words == 0) {
		pass(policy, name, value, "a path that is shown");
	} else if (setting && paths.unshown == 0 && !strchr(value, '\n')) {
		/* NODE_OPTIONS with a file that is not there would keep node from starting. */
		leave_secrets_out(value, &clean);
		pass(policy, name, bytes_text(&clean), setting->setting->origin);
	}
}

static void pass_named(struct policy *policy, const struct setting *named)
{
	const char *name = named->value, *value = getenv(name);

	if (!value)
		return;
	size_t size = strlen(value);
	AUTO(mem) char *file = escape_path(policy->layout.home, named->origin);
	AUTO(bytes) struct bytes clean = {0};
	AUTO(mem) char *origin = text_format("named by %s", file);

	if (text_equal(named->key, "secret") || signs_name_is_secret(name, value, size) ||
	    signs_is_random(value, size) || leave_secrets_out(value, &clean))
		strings_take(
			&policy->warnings,
			text_format("%s reads %s, which is withheld as a secret; in the config, "
				    "\"env = %s\" passes it, and \"no-env = %s\" ends this notice",
				    file, name, name, name));
	else
		pass(policy, name, value, origin);
}

static bool is_open(const struct policy *policy, const struct patterns *refused, const char *name)
{
	return !environment_get(&policy->env, name) && !find_pattern(refused, name);
}

void plain_variables_pass(struct policy *policy, const struct active_settings *active,
			  const struct setting_list *named)
{
	AUTO(strings) struct strings judged = {0};
	AUTO(patterns) struct patterns refused = patterns_of(active, "no-env");
	AUTO(patterns) struct patterns cleaned = patterns_of(active, "env-without-secrets");

	for (char **variable = environ; *variable; variable++) {
		AUTO(mem) char *name = text_copy_n(*variable, strcspn(*variable, "="));
		const char *value = text_after(*variable + strlen(name), "=");

		if (value && value_is_variable(name) && strlen(value) <= VALUE_MOST &&
		    is_open(policy, &refused, name))
			pass_if_plain(policy, &cleaned, name, value);
	}
	ARRAY_EACH(setting, named) {
		if (strings_contain(&judged, setting->value) ||
		    !is_open(policy, &refused, setting->value))
			continue;
		strings_add(&judged, setting->value);
		pass_named(policy, setting);
	}
}
