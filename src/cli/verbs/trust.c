/* ephemeral trust */
#include <string.h>
#include <unistd.h>

#include "base/escape.h"
#include "base/fs/fs.h"
#include "cli/ui/ask.h"
#include "cli/verbs/verbs.h"
#include "config/project.h"
#include "policy/policy.h"

/* The lines as they were understood: no comment, blank or line ending can disguise one. */
static void print_line(const struct setting *line)
{
	AUTO(bytes) struct bytes text = {0};

	if (line->profile)
		bytes_printf(&text, "[profile %s] ", line->profile);
	bytes_printf(&text, "%s = ", line->key);
	/* A run of blanks could push the rest of a value off the screen, or pass for a new line. */
	for (const char *at = line->value; *at; at++)
		if (*at == ' ' && at[1] == ' ')
			bytes_add_text(&text, "\\x20");
		else
			bytes_add(&text, at, 1);

	AUTO(mem) char *safe = escape_text(bytes_text(&text));

	printf("%5s  %s\n", strrchr(line->origin, ':') + 1, safe);
}

/* Gives their number. */
static size_t print_lines(const struct project *project, bool narrowing, const char *heading)
{
	size_t count = 0;

	ARRAY_EACH(line, &project->lines) {
		if (project_always_narrows(project, line) != narrowing)
			continue;
		if (count++ == 0)
			puts(heading);
		print_line(line);
	}
	return count;
}

static int save(const struct approval *approval, struct error *err)
{
	AUTO(fd) int dir = fs_make_dirs(AT_FDCWD, approval->dir, 0700);

	if (dir < 0 && fs_is_missing(errno))
		return error_set(err, "%s must be a directory, and no link to one", approval->dir);
	if (dir < 0 || fs_save(dir, approval->name, approval->text, strlen(approval->text)) < 0)
		return error_errno(err, "cannot store the approval in %s", approval->dir);
	return 0;
}

/* It does not read the file, which may be gone or broken. */
static int revoke_approval(const struct settings *settings, const char *workspace,
			   struct error *err)
{
	AUTO(approval) struct approval approval = approval_for(settings->config_dir, workspace, "");
	AUTO(fd) int dir = fs_open_dir(AT_FDCWD, approval.dir);

	if (approval_look_up(&approval) == TRUST_NONE) {
		say("nothing was trusted in %s", workspace);
		return 0;
	}
	if (!settings->dry_run && (unlinkat(dir, approval.name, 0) < 0 || fsync(dir) < 0))
		return error_errno(err, "cannot remove %s/%s", approval.dir, approval.name);
	if (!settings->quiet)
		say("%s/" PROJECT_FILE " %s trusted", workspace,
		    settings->dry_run ? "would no longer be" : "is no longer");
	return 0;
}

static bool is_confirmed(size_t count)
{
	AUTO(mem)
	char *question = text_format("Let %zu %s apply to every run here?  [y]es  [n]o ?", count,
				     count == 1 ? "line" : "lines");

	fflush(stdout);
	return !isatty(STDIN_FILENO) || ask_key(question, "yn") == 'y';
}

static int approve(const struct settings *settings, const struct project *project,
		   struct error *err)
{
	print_lines(project, true, "Narrows the sandbox, and applies anyway");

	size_t count = print_lines(project, false, "May widen the sandbox");

	if (project->trust == TRUST_NEWER_FORMAT) {
		(void)error_set(err, "%s was trusted with a newer ephemeral", project->path);
		return error_hint(
			err, "upgrade, or take the approval back with --revoke and start over");
	}
	if (project->trust == TRUST_GIVEN || count == 0) {
		if (!settings->quiet)
			say("%s %s", project->path,
			    count ? "is trusted already" : "needs no trust");
		return 0;
	}
	if (settings->dry_run)
		return 0;
	if (!is_confirmed(count))
		return error_refuse(err, "%s is not trusted", project->path);
	if (save(&project->approval, err) < 0)
		return -1;
	if (!settings->quiet)
		say("%s is trusted, until it changes", project->path);
	return 0;
}

int verb_trust(struct settings *settings, struct error *err)
{
	AUTO(mem) char *workspace = NULL;
	AUTO(project) struct project project = {0};

	if (workspace_find(settings, &workspace, err) < 0)
		return -1;
	if (settings->revoke)
		return revoke_approval(settings, workspace, err);
	if (project_read(&project, settings->config_dir, workspace, err) < 0)
		return -1;
	if (!project.path)
		return error_set(err, "%s has no " PROJECT_FILE, workspace);
	return approve(settings, &project, err);
}
