/* Of a variable, a session remembers only the name, or the path of the file that set it. */
#include "policy/env_rules.h"

#include <fcntl.h>
#include <jansson.h>
#include <string.h>
#include <unistd.h>

#include "base/environment.h"
#include "base/failure.h"
#include "base/fs/fs.h"
#include "base/path.h"
#include "base/programs.h"
#include "config/conf.h"
#include "config/envfile.h"
#include "config/expand.h"
#include "policy/placeholders.h"

#define OWN "ephemeral"
#define EARLIER "the session"

enum {
	DOCKER_CONFIG_LIMIT = 4 << 20
};

static void remember(struct policy *policy, const char *key, const char *value)
{
	strings_take_once(&policy->remembered, text_format("%s=%s", key, value));
}

static void note_origin(struct policy *policy, const char *assignment, const char *origin)
{
	AUTO(mem) char *name = text_copy_n(assignment, strcspn(assignment, "="));

	if (policy->explains)
		setting_list_add(&policy->origins, "env", name, origin);
}

static void allow(struct policy *policy, const char *request, const char *origin)
{
	AUTO(strings) struct strings found = {0};

	environment_allow(&found, request);
	ARRAY_EACH(assignment, &found) {
		environment_allow(&policy->env, *assignment);
		environment_allow(&policy->steering, *assignment);
		note_origin(policy, *assignment, origin);
	}
}

static void set(struct policy *policy, const char *name, const char *value)
{
	AUTO(mem) char *assignment = text_format("%s=%s", name, value);

	allow(policy, assignment, OWN);
}

static void set_basic_variables(struct policy *policy)
{
	AUTO(mem) char *written_home = expand_home();
	AUTO(mem) char *real_home = written_home ? fs_real_path(written_home) : NULL;
	AUTO(mem) char *runtime_dir = text_format("/run/user/%u", geteuid());
	const char *home = policy->layout.home;

	set(policy, "HOME", text_equal(real_home, home) ? written_home : home);
	set(policy, "PWD", policy->cwd);
	set(policy, "PATH", SYSTEM_PATH);
	set(policy, "XDG_RUNTIME_DIR", runtime_dir);
}

static bool is_outside(const char *workspace, const char *path)
{
	AUTO(route) struct route route = {0};

	route_find(&route, path, NULL);
	return !path_below(route.target, workspace) && !route_has_link_in(&route, workspace);
}

/* Gives what envfile_read gives. */
static int read_file(struct policy *policy, const char *path, bool may_wait, struct error *err)
{
	bool steers = is_outside(policy->layout.workspace, path);
	AUTO(setting_list) struct setting_list variables = {0};
	int is_regular = envfile_read(path, may_wait, &variables, err);

	strings_add(&policy->credentials, path);
	ARRAY_EACH(variable, &variables) {
		environment_allow(&policy->env, variable->value);
		note_origin(policy, variable->value, variable->origin);
		if (steers)
			environment_allow(&policy->steering, variable->value);
	}
	return is_regular;
}

/* Whoever can write the workspace could point a link in it at another project's secrets. */
static int read_standing_file(struct policy *policy, const char *path, struct error *err)
{
	AUTO(route) struct route route = {0};

	route_find(&route, path, NULL);
	if (route_leaves(&route, policy->layout.workspace)) {
		(void)error_set(err, "a link in the workspace leads from the env file %s to %s",
				path, route.target);
		return error_hint(err, "if that is the file you mean, name it itself");
	}
	return read_file(policy, path, false, err) < 0 ? -1 : 0;
}

static int add_configured_file(struct policy *policy, const struct setting *setting,
			       struct error *err)
{
	const char *workspace = policy->layout.workspace;
	AUTO(strings) struct strings locals = {0};

	environment_set(&locals, "workspace", workspace);
	placeholders_add_id(&locals, workspace);

	AUTO(mem)
	char *expanded =
		expand_text(&(struct expansion){policy->layout.home, &locals}, setting->value, err);
	AUTO(mem) char *path = expanded ? path_absolute(workspace, expanded) : NULL;

	if (!path || read_standing_file(policy, path, err) < 0)
		return error_prefix(err, "%s", setting->origin);
	return 0;
}

/* A pipe, as from <(pass show key), cannot be read again, and is remembered as an empty path. */
static int add_flagged_file(struct policy *policy, const char *text, struct error *err)
{
	AUTO(mem) char *path = expand_flag_path(text, err);
	int is_regular = path ? read_file(policy, path, true, err) : -1;
	AUTO(route) struct route route = {0};

	if (is_regular < 0)
		return -1;
	route_find(&route, path, NULL);
	if (!is_regular || !route.mode)
		remember(policy, "env-file", "");
	else if (route_leaves(&route, policy->layout.workspace) ||
		 route_has_link_in(&route, "/proc"))
		remember(policy, "env-file", route.target);
	else
		remember(policy, "env-file", path);
	return 0;
}

static int add_chosen(struct policy *policy, const struct active_settings *active, bool flags,
		      struct error *err)
{
	ARRAY_EACH(choice, active) {
		const struct setting *setting = choice->setting;

		if (setting->is_flag != flags)
			continue;
		if (text_equal(setting->key, "env-file") && !policy->runs_nothing &&
		    (flags ? add_flagged_file(policy, setting->value, err)
			   : add_configured_file(policy, setting, err)) < 0)
			return -1;
		if (!text_equal(setting->key, "env"))
			continue;

		AUTO(mem) char *name = text_copy_n(setting->value, strcspn(setting->value, "="));

		allow(policy, setting->value, setting->origin);
		if (flags)
			remember(policy, "env", name);
	}
	return 0;
}

static bool has_flagged_file(const struct active_settings *active)
{
	ARRAY_EACH(choice, active)
		if (choice->setting->is_flag && text_equal(choice->setting->key, "env-file"))
			return true;
	return false;
}

/* A file that is gone must not keep the user from the work in the session. */
static int recall_file(struct policy *policy, const char *path, bool is_replaced, struct error *err)
{
	if (*path && (access(path, F_OK) == 0 || errno != ENOENT)) {
		remember(policy, "env-file", path);
		return read_standing_file(policy, path, err);
	}
	if (is_replaced)
		return 0;
	remember(policy, "env-file", path);
	strings_take(&policy->warnings,
		     text_format("the env file %s%s, and a session stores no values; "
				 "give it again with --env-file",
				 path, *path ? " is gone" : "was a pipe"));
	return 0;
}

static int add_remembered(struct policy *policy, const struct strings *remembered,
			  bool has_new_file, struct error *err)
{
	ARRAY_EACH(line, remembered) {
		const char *name = text_after(*line, "env="),
			   *path = text_after(*line, "env-file=");

		if (path && recall_file(policy, path, has_new_file, err) < 0)
			return -1;
		if (name) {
			allow(policy, name, EARLIER);
			remember(policy, "env", name);
		}
	}
	return 0;
}

static void warn_of_unset(struct policy *policy, const struct strings *remembered)
{
	ARRAY_EACH(line, remembered) {
		const char *name = text_after(*line, "env=");

		if (name && !strchr(name, '*') && !environment_get(&policy->env, name))
			strings_take(&policy->warnings,
				     text_format("%s is not set, and a session stores no values; "
						 "give it again with --env %s=VALUE",
						 name, name));
	}
}

/* The user's proxy cannot be reached from a network of the sandbox's own, and may have a password.
 */
static void withhold_proxies(struct policy *policy)
{
	for (const char *const *name = network_proxy_variables; *name; name++)
		environment_unset(&policy->env, *name);
}

/* What ".." passes through, as in ~/.local/share/../bin, need not be shown. */
static void straighten_path(struct strings *env)
{
	AUTO(mem) char *list = text_copy(environment_get(env, "PATH"));
	AUTO(bytes) struct bytes straight = {0};

	for (char *rest = list, *dir; (dir = strsep(&rest, ":"));) {
		AUTO(mem)
		char *real = *dir == '/' && strstr(dir, "/../") ? realpath(dir, NULL) : NULL;

		bytes_printf(&straight, "%s%s", real ? real : dir, rest ? ":" : "");
	}
	environment_set(env, "PATH", bytes_text(&straight));
}

static bool has_value(const char *value)
{
	return value && *value;
}

/*
 * "docker context use" writes its choice among the logins in config.json, which is hidden. Without
 * that choice, the client of a rootless engine would turn to the system's.
 */
static void keep_docker_context(struct policy *policy)
{
	bool is_overridden = has_value(environment_get(&policy->env, "DOCKER_CONTEXT")) ||
			     has_value(environment_get(&policy->env, "DOCKER_HOST")) ||
			     has_value(getenv("DOCKER_CONFIG"));

	if (is_overridden)
		return;

	AUTO(mem) char *path = path_join(policy->layout.home, ".docker/config.json");
	AUTO(mem) char *real = fs_real_path(path);
	AUTO(bytes) struct bytes text = {0};

	could_read(fs_read(AT_FDCWD, real, DOCKER_CONFIG_LIMIT, &text), path);

	json_auto_t *config = json_loadb(bytes_text(&text), text.size, 0, NULL);
	const char *context = json_string_value(json_object_get(config, "currentContext"));

	if (has_value(context))
		set(policy, "DOCKER_CONTEXT", context);
}

int env_rules_apply(struct policy *policy, const struct active_settings *active,
		    const struct strings *remembered, struct error *err)
{
	set_basic_variables(policy);
	if (add_chosen(policy, active, false, err) < 0 ||
	    add_remembered(policy, remembered, has_flagged_file(active), err) < 0 ||
	    add_chosen(policy, active, true, err) < 0)
		return -1;
	if (policy->network.mode != NETWORK_HOST)
		withhold_proxies(policy);
	if (strings_contain(&active->profiles, "docker"))
		keep_docker_context(policy);
	straighten_path(&policy->env);
	/* A directory that has a rule of its own is a mount point, where git would stop looking. */
	environment_set(&policy->env, "GIT_DISCOVERY_ACROSS_FILESYSTEM", "1");
	warn_of_unset(policy, remembered);
	return 0;
}
