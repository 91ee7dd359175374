#include "agents/turn_hooks.h"

#include <string.h>
#include <unistd.h>

#include "agents/turn_settings.h"
#include "base/fs/fs.h"
#include "base/notice.h"
#include "base/path.h"

/*
 * With any plugin, opencode waits for an npm install, which without a network tries for 79 s. The
 * plugin knows our value by its spelling, and keeps it from the shell.
 */
#define NO_RETRIES "npm_config_fetch_retries"
#define PLUGIN "ephemeral-turns.js"

enum {
	SITE_FILE_LIMIT = 16 << 20
};

static const struct {
	const char *name, *text;
} plugins[] = {
#include "agents/plugins.inc"
};

static const struct turn_event_name claudes_events[] = {
	{"UserPromptSubmit", TURN_HOOK_BEGINS, NULL, 0},
	{"PostToolUse", TURN_HOOK_WORKS, NULL, 0},
	{"PostToolUseFailure", TURN_HOOK_WORKS, NULL, 0},
	{"Stop", TURN_HOOK_WAITS, NULL, 0},
	{"StopFailure", TURN_HOOK_WAITS, NULL, 0},
	{"Notification", TURN_HOOK_WAITS, "permission_prompt|idle_prompt|elicitation_dialog", 0},
	{0},
};

static const struct turn_event_name codexs_events[] = {
	{"UserPromptSubmit", TURN_HOOK_BEGINS, NULL, 0}, {"PostToolUse", TURN_HOOK_WORKS, NULL, 0},
	{"PermissionRequest", TURN_HOOK_WAITS, NULL, 0}, {"Stop", TURN_HOOK_WAITS, NULL, 0},
	{"Interrupt", TURN_HOOK_WAITS, NULL, 3},	 {0},
};

static const struct turn_event_name geminis_events[] = {
	{"BeforeAgent", TURN_HOOK_BEGINS, NULL, 0},
	{"AfterTool", TURN_HOOK_WORKS, NULL, 0},
	{"AfterAgent", TURN_HOOK_WAITS, NULL, 0},
	{"Notification", TURN_HOOK_WAITS, NULL, 0},
	{0},
};

static const struct turn_event_name copilots_events[] = {
	{"userPromptSubmitted", TURN_HOOK_BEGINS, NULL, 0},
	{"postToolUse", TURN_HOOK_WORKS, NULL, 0},
	{"agentStop", TURN_HOOK_WAITS, NULL, 0},
	{"notification", TURN_HOOK_WAITS, "permission_prompt|elicitation_dialog", 0},
	{0},
};

struct hook_request {
	struct turn_hook_files *files;
	const struct layout *layout;
	const struct hook_form *form;
	const char *path;
};

struct hook_form {
	const char *agent;
	/* Gives false if the site's own files leave no room for the hooks. */
	bool (*add)(const struct hook_request *request);
	struct turn_settings settings;
};

static struct bytes *add_file(const struct hook_request *request, const char *name)
{
	struct turn_hook_file *file = ARRAY_PUSH(request->files);

	file->path = name ? path_join(request->path, name) : text_copy(request->path);
	return &file->content;
}

/* The path is a file of our own, among others that the agent reads. */
static bool add_drop_in(const struct hook_request *request)
{
	return turn_settings_write(add_file(request, NULL), &request->form->settings,
				   &(struct bytes){0});
}

/* Gives 1, or 0 if the sandbox is shown no such file in the request's directory, or -1. */
static int read_sites(const struct hook_request *request, const char *name, struct bytes *out)
{
	AUTO(mem) char *path = path_join(request->path, name);
	const struct rule *rule = layout_rule_for(request->layout, path);

	if (!rule || rule->access == ACCESS_HIDE || rule->access == ACCESS_PRIVATE)
		return 0;

	AUTO(fd) int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);

	if (fd < 0)
		return fs_is_missing(errno) ? 0 : -1;
	return fd_read_all(fd, SITE_FILE_LIMIT, out) < 0 ? -1 : 1;
}

/* The site has no such file, or it is the one that an outer sandbox of ours has added. */
static bool is_free(const struct hook_request *request, const char *name, const char *our_sign)
{
	AUTO(bytes) struct bytes sites = {0};

	return read_sites(request, name, &sites) == 0 || strstr(bytes_text(&sites), our_sign);
}

/* Codex warns at each start if both config.toml and hooks.json have hooks. */
static bool has_hooks_in_toml(const struct hook_request *request)
{
	AUTO(bytes) struct bytes sites = {0};

	return read_sites(request, "config.toml", &sites) > 0 &&
	       strstr(bytes_text(&sites), "hooks");
}

/* The path is the directory of the site's settings, whose hooks codex runs without asking. */
static bool add_codexs_hooks(const struct hook_request *request)
{
	const struct turn_settings *settings = &request->form->settings;
	AUTO(bytes) struct bytes sites = {0};
	AUTO(bytes) struct bytes both = {0};

	if (has_hooks_in_toml(request) &&
	    is_free(request, "managed_config.toml", TURN_HOOK_PROGRAM)) {
		turn_settings_write_toml(add_file(request, "managed_config.toml"), settings);
		return true;
	}
	if (read_sites(request, "hooks.json", &sites) < 0)
		return false;
	if (strstr(bytes_text(&sites), TURN_HOOK_PROGRAM))
		return true; /* an outer sandbox of ours has added them */
	if (!turn_settings_write(&both, settings, &sites))
		return false;
	bytes_add_text(add_file(request, "hooks.json"), both.data);
	return true;
}

/* The path is the directory of an extension of our own. */
static bool add_extension(const struct hook_request *request)
{
	AUTO(mem) char *manifest = text_format("%s-extension.json", request->form->agent);

	bytes_add_text(add_file(request, manifest),
		       "{\"name\": \"ephemeral-turns\", \"version\": \"1.0.0\"}\n");
	return turn_settings_write(add_file(request, "hooks/hooks.json"), &request->form->settings,
				   &(struct bytes){0});
}

static void write_plugin(struct bytes *out, const char *name)
{
	for (size_t i = 0; i < LENGTH(plugins); i++)
		if (text_equal(plugins[i].name, "call") || text_equal(plugins[i].name, name))
			bytes_printf(out, "%s\n", plugins[i].text);
	bytes_add_text(out, "const PROGRAM = \"" TURN_HOOK_PROGRAM "\";\n"
			    "const OPTION = \"" TURN_HOOK_OPTION "\";\n"
			    "const NO_RETRIES = \"" NO_RETRIES "\";\n");
}

/* The path is a file of our own, among pi's extensions. */
static bool add_pis_plugin(const struct hook_request *request)
{
	write_plugin(add_file(request, NULL), "pi");
	return true;
}

/* Of the two files that opencode reads there, the one that the site does not use; or NULL. */
static char *find_free_name(const struct hook_request *request)
{
	static const char *const endings[] = {"jsonc", "json"};

	for (size_t i = 0; i < LENGTH(endings); i++) {
		AUTO(mem) char *name = text_format("%s.%s", request->form->agent, endings[i]);

		if (is_free(request, name, PLUGIN))
			return text_copy(name);
	}
	return NULL;
}

/* The path is the directory of the site's settings. */
static bool add_opencodes_plugin(const struct hook_request *request)
{
	AUTO(mem) char *name = find_free_name(request);

	if (!name)
		return false;
	bytes_add_text(add_file(request, name),
		       "{\"$schema\": \"https://opencode.ai/config.json\", "
		       "\"plugin\": [\"./" PLUGIN "\"]}\n");
	write_plugin(add_file(request, PLUGIN), "opencode");
	strings_add(&request->files->env, NO_RETRIES "=00");
	return true;
}

static const struct hook_form forms[] = {
	{"claude", add_drop_in, {claudes_events, 1, false, NULL}},
	{"codex", add_codexs_hooks, {codexs_events, 1, false, NULL}},
	{"copilot", add_drop_in, {copilots_events, 1, true, NULL}},
	{"gemini", add_extension, {geminis_events, 1000, false, "ephemeral"}},
	{"kilo", add_opencodes_plugin, {0}},
	{"opencode", add_opencodes_plugin, {0}},
	{"pi", add_pis_plugin, {0}},
	{"qwen", add_extension, {claudes_events, 1, false, NULL}},
};

int turn_hooks_add(struct turn_hook_files *files, const struct layout *layout, const char *agent,
		   const char *path, struct error *err)
{
	for (size_t i = 0; i < LENGTH(forms); i++) {
		if (!text_equal(forms[i].agent, agent))
			continue;
		if (!forms[i].add(&(struct hook_request){files, layout, &forms[i], path}))
			notice("%s gets no checkpoint before its turns: hooks cannot be added to "
			       "%s",
			       agent, path);
		return 0;
	}
	return error_set(err, "turn-hooks: the hooks of an agent \"%s\" are not known", agent);
}

void turn_hook_files_cleanup(struct turn_hook_files *files)
{
	ARRAY_EACH(file, files) {
		free(file->path);
		bytes_cleanup(&file->content);
	}
	free(files->items);
	strings_cleanup(&files->env);
}
