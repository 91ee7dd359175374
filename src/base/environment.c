#include "base/environment.h"

#include <string.h>
#include <unistd.h>

static char **find(const struct strings *env, const char *name, size_t length)
{
	ARRAY_EACH(variable, env)
		if (strncmp(*variable, name, length) == 0 && (*variable)[length] == '=')
			return variable;
	return NULL;
}

static void put(struct strings *env, const char *assignment)
{
	char **present = find(env, assignment, strcspn(assignment, "="));

	if (!present) {
		strings_add(env, assignment);
		return;
	}
	free(*present);
	*present = text_copy(assignment);
}

const char *environment_get(const struct strings *env, const char *name)
{
	char **variable = find(env, name, strlen(name));

	return variable ? *variable + strlen(name) + 1 : NULL;
}

void environment_set(struct strings *env, const char *name, const char *value)
{
	AUTO(mem) char *assignment = text_format("%s=%s", name, value);

	put(env, assignment);
}

void environment_unset(struct strings *env, const char *name)
{
	size_t kept = 0;

	ARRAY_EACH(assignment, env) {
		const char *rest = text_after(*assignment, name);

		if (rest && *rest == '=')
			free(*assignment);
		else
			env->items[kept++] = *assignment;
	}
	if (kept < env->count)
		env->items[env->count = kept] = NULL;
}

void environment_allow(struct strings *env, const char *request)
{
	size_t length = strcspn(request, "=*");

	if (request[length] == '=') {
		put(env, request);
		return;
	}
	for (char **variable = environ; *variable; variable++)
		if (strncmp(*variable, request, length) == 0 && strchr(*variable, '=') &&
		    (request[length] == '*' || (*variable)[length] == '='))
			put(env, *variable);
}

void environment_set_in_git(struct strings *env, const char *key, const char *value)
{
	const char *given = environment_get(env, "GIT_CONFIG_COUNT");
	unsigned long count = given ? strtoul(given, NULL, 10) : 0;
	AUTO(mem) char *key_name = text_format("GIT_CONFIG_KEY_%lu", count);
	AUTO(mem) char *value_name = text_format("GIT_CONFIG_VALUE_%lu", count);
	AUTO(mem) char *total = text_format("%lu", count + 1);

	environment_set(env, key_name, key);
	environment_set(env, value_name, value);
	environment_set(env, "GIT_CONFIG_COUNT", total);
}
