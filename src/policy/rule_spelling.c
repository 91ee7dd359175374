#include "policy/rule_spelling.h"

#include <string.h>
#include <sys/stat.h>

#include "base/failure.h"
#include "base/path.h"
#include "config/expand.h"

#define SEPARATORS " \t,;:|"

static bool exists(const char *path)
{
	struct stat status;

	return could_read(lstat(path, &status), path);
}

/* The braces of ${NAME} are no pattern. */
static bool has_pattern(const char *value)
{
	for (const char *at = value; (at = strpbrk(at, "*?[{\"'`\\")); at++)
		if (*at != '{' || at == value || at[-1] != '$')
			return true;
	return *value == '!' || *value == '^';
}

/* "My Documents" may just be absent on this machine. In ".env secrets", a part is there. */
static bool has_part_that_exists(const char *value, const char *workspace)
{
	AUTO(mem) char *copy = text_copy(value);
	AUTO(mem) char *home = expand_home();

	if (!strpbrk(value, SEPARATORS) || strchr(value, '$'))
		return false;
	for (char *rest = copy, *part; (part = strsep(&rest, SEPARATORS));) {
		AUTO(mem) char *written = expand_tilde(home, part);
		AUTO(mem) char *path = path_absolute(workspace, written);

		if (*part && exists(path))
			return true;
	}
	return false;
}

/* As .gitignore would read "/.env"; or a flag's ".env", given in a subdirectory. */
static int check_near_miss(const struct setting *setting, const char *path, const char *workspace,
			   struct error *err)
{
	AUTO(mem)
	char *meant = path_absolute(workspace, setting->value + strspn(setting->value, "/"));

	if (!exists(meant))
		return 0;
	(void)error_set(err, "%s: hide %s means %s, which does not exist", setting->origin,
			setting->value, path);
	return error_hint(err, "to hide the workspace's, write: %s%s",
			  setting->is_flag ? "--hide " : "hide = ",
			  setting->is_flag ? meant : setting->value + strspn(setting->value, "/"));
}

int rule_spelling_check(const struct choice *choice, const char *path, const char *workspace,
			struct error *err)
{
	const struct setting *setting = choice->setting;
	const char *value = setting->value;
	bool hides = text_equal(setting->key, "hide");

	if (choice->rank == RANK_BUILT_IN || exists(path))
		return 0;

	bool is_many = strchr(value, '*') || strstr(value, ", ");

	if (is_many || (hides && (has_pattern(value) || has_part_that_exists(value, workspace)))) {
		(void)error_set(err, "%s: %s takes one path, and there is no \"%s\"",
				setting->origin, setting->key, value);
		return error_hint(err,
				  "patterns and lists are not expanded; repeat %s for each path",
				  setting->key);
	}
	return hides ? check_near_miss(setting, path, workspace, err) : 0;
}
