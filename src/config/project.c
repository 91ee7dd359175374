/*
 * A line narrows only if the command can do strictly less with it, and the review loses nothing.
 * So "scratch" does not (it drops work unseen), nor "env" with a fixed value (PATH, a base URL),
 * nor "allow-host" (it lengthens the user's list). Every other line waits for trust.
 */
#include "config/project.h"

#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "base/advice.h"
#include "base/fs/fs.h"
#include "base/path.h"
#include "config/conf.h"
#include "config/expand.h"
#include "config/options.h"
#include "config/values.h"
#include "config/workspace.h"

#define NETS_BY_WIDTH "none|allow|public|host"

enum {
	PROJECT_LIMIT = 32 << 10, /* a person has to read it */
	VALUE_LIMIT = 1 << 10,	  /* each level of a path is looked up, trusted or not */
	LINES_NAMED = 5
};

/* A link could show any file's lines in a message, and a FIFO would never end. */
static int explain_unreadable(const char *path, struct error *err)
{
	if (errno == EFBIG)
		(void)error_set(err, "%s is larger than %d KiB", path, PROJECT_LIMIT >> 10);
	else if (errno == ELOOP || errno == EINVAL || errno == ENXIO)
		(void)error_set(err, "%s is not a regular file", path);
	else
		(void)error_errno(err, "cannot read %s", path);
	return error_hint(err, "it may be meant to hide something, so nothing runs until you "
			       "mend or remove it");
}

static int check_line(const struct setting *line, struct error *err)
{
	if (line->workspace)
		return error_set(err, "%s: only your own config can have [workspace] sections",
				 line->origin);
	if (strlen(line->value) > VALUE_LIMIT && !text_equal(line->key, "env"))
		return error_set(err, "%s: the value of %s is longer than %d bytes", line->origin,
				 line->key, VALUE_LIMIT);
	if (!option_find(line->key)->in_project)
		return error_set(err, "%s: %s can only be set in your own config", line->origin,
				 line->key);
	return 0;
}

int project_read(struct project *project, const char *config_dir, const char *workspace,
		 struct error *err)
{
	AUTO(mem) char *path = path_join(workspace, PROJECT_FILE);
	AUTO(bytes) struct bytes text = {0};
	char hash[HASH_TEXT_SIZE];

	*project = (struct project){.workspace = workspace};
	if (fs_read(AT_FDCWD, path, PROJECT_LIMIT, &text) < 0)
		return errno == ENOENT ? 0 : explain_unreadable(path, err);
	if (conf_parse(path, bytes_text(&text), text.size, &project->lines, err) < 0)
		return -1;
	ARRAY_EACH(line, &project->lines)
		if (check_line(line, err) < 0)
			return -1;
	hash_text(bytes_text(&text), text.size, hash);
	project->path = text_copy(path);
	project->approval = approval_for(config_dir, workspace, hash);
	project->trust = approval_look_up(&project->approval);
	return 0;
}

/*
 * With a part of a repository missing or frozen, a commit would carry other refs than were meant.
 */
static bool splits_repository(const char *workspace, const char *path)
{
	AUTO(git_dirs) struct git_dirs git = {0};
	const char *part = strstr(path, "/.git/");

	git_dirs_find(&git, workspace);
	if (part)
		part += strlen("/.git/");
	else if (git.common)
		part = path_below(path, git.common);
	return part && *part && !path_below(part, "hooks");
}

static bool rule_narrows(const char *workspace, const struct setting *line)
{
	/* The value of a variable, which may be a secret, would end up in the session's record. */
	if (strchr(line->value, '$'))
		return false;

	AUTO(mem) char *home = expand_home();
	AUTO(mem) char *written = expand_tilde(home, line->value);
	AUTO(mem) char *path = path_absolute(workspace, written);
	AUTO(mem) char *real = fs_real_path(path);
	const char *inside = path_below(path, workspace);

	if (text_equal(line->key, "hide"))
		return !splits_repository(workspace, real);
	return inside && text_equal(path, real) &&
	       (text_equal(inside, ".git/config") || !splits_repository(workspace, real));
}

static int net_width(const char *net)
{
	int width = 0;

	value_choice(net, NETS_BY_WIDTH, &width);
	return width;
}

bool project_always_narrows(const struct project *project, const struct setting *line)
{
	if (text_equal(line->key, "hide") || text_equal(line->key, "ro"))
		return rule_narrows(project->workspace, line);
	if (text_equal(line->key, "publish"))
		return strcasecmp(line->value, "none") == 0;
	return text_equal(line->key, "net") && net_width(line->value) == 0;
}

bool project_sets(const struct project *project, const char *key)
{
	ARRAY_EACH(line, &project->lines)
		if (text_equal(line->key, key))
			return true;
	return false;
}

/* UINT64_MAX stands for no limit. Gives false for a key that is not a limit. */
static bool limit_of(const struct settings *settings, const char *key, uint64_t *limit)
{
	if (text_equal(key, "timeout"))
		*limit = (uint64_t)settings->timeout;
	else if (text_equal(key, "max-procs"))
		*limit = settings->max_procs;
	else if (text_equal(key, "max-disk"))
		*limit = settings->max_disk;
	else if (text_equal(key, "max-memory"))
		*limit = settings->max_memory;
	else if (text_equal(key, "max-cpus"))
		*limit = settings->max_cpus;
	else
		return false;
	*limit = *limit ? *limit : UINT64_MAX;
	return true;
}

static bool tightens_limit(const struct settings *settings, const struct setting *line)
{
	struct settings wished = {0};
	struct error ignored;
	uint64_t present = 0, wish = 0;

	return limit_of(settings, line->key, &present) &&
	       option_store(option_find(line->key), line->value, &wished, &ignored) == 0 &&
	       limit_of(&wished, line->key, &wish) && wish <= present;
}

static bool narrows(const struct project *project, const struct settings *settings,
		    enum network_mode net, const struct setting *line)
{
	if (text_equal(line->key, "net"))
		return net_width(line->value) <= net_width(network_mode_name(net));
	return project_always_narrows(project, line) || tightens_limit(settings, line);
}

/* A flag has the last word. The user's [workspace] section yields only to what narrows. */
static void store_line(struct settings *settings, struct setting *line, bool is_narrower)
{
	struct error ignored;

	ARRAY_EACH(earlier, &settings->stored)
		if (text_equal(earlier->key, line->key) &&
		    (earlier->is_flag || (earlier->workspace && !is_narrower)))
			return;
	/* Only a path can fail to be stored, and a project sets none here. */
	best_effort(option_store(option_find(line->key), line->value, settings, &ignored));
	setting_list_move(&settings->stored, line);
}

static void move_all(struct setting_list *list, struct setting_list *from)
{
	ARRAY_EACH(setting, from)
		setting_list_move(list, setting);
	setting_list_cleanup(from);
}

static void warn_of_untrusted(const struct project *project, const struct strings *lines,
			      struct strings *warnings)
{
	AUTO(bytes) struct bytes named = {0};

	for (size_t i = 0; i < lines->count && i < LINES_NAMED; i++)
		bytes_printf(&named, "%s%s", i ? ", " : "", lines->items[i]);
	if (lines->count > LINES_NAMED)
		bytes_printf(&named, " and %zu more", lines->count - LINES_NAMED);
	strings_take(warnings, text_format(PROJECT_FILE " %s, so this is left out: %s",
					   project->trust == TRUST_OTHER_BYTES
						   ? "has changed since you trusted it"
						   : "is not trusted",
					   bytes_text(&named)));
	AUTO(mem) char *workspace = path_parent(project->path);
	AUTO(mem) char *cwd = getcwd(NULL, 0);
	struct bytes advice = {0};

	bytes_add_text(&advice, "to see and approve that, run: ephemeral trust");
	if (!text_equal(cwd, workspace)) {
		advice_add_word(&advice, "--workspace");
		advice_add_word(&advice, workspace);
	}
	strings_take(warnings, advice.data);
}

/*
 * The lines count as a [workspace] section: trusted ones before the user's, narrowing ones after.
 */
void project_apply(struct project *project, struct settings *settings, enum network_mode net,
		   struct strings *warnings)
{
	AUTO(setting_list) struct setting_list ordered = {0};
	AUTO(setting_list) struct setting_list narrowing = {0};
	AUTO(strings) struct strings left_out = {0};
	bool is_trusted = project->trust == TRUST_GIVEN;

	ARRAY_EACH(line, &project->lines) {
		bool is_narrower = narrows(project, settings, net, line);

		if (!is_narrower && !is_trusted) {
			strings_take(&left_out, text_format("%s (line %s)", line->key,
							    strrchr(line->origin, ':') + 1));
		} else if (option_find(line->key)->kind != OPTION_SANDBOX) {
			store_line(settings, line, is_narrower);
		} else {
			line->workspace = text_copy(project->workspace);
			line->only_narrows = is_narrower;
			setting_list_move(is_narrower ? &narrowing : &ordered, line);
		}
	}
	move_all(&ordered, &settings->sandbox);
	move_all(&ordered, &narrowing);
	move_all(&settings->sandbox, &ordered);
	setting_list_cleanup(&project->lines);
	if (left_out.count > 0)
		warn_of_untrusted(project, &left_out, warnings);
}

void project_cleanup(struct project *project)
{
	free(project->path);
	setting_list_cleanup(&project->lines);
	approval_cleanup(&project->approval);
	*project = (struct project){0};
}
