/* ephemeral trust */
#include <string.h>
#include <unistd.h>

#include "base/escape.h"
#include "base/fs/fs.h"
#include "base/path.h"
#include "cli/ui/ask.h"
#include "cli/verbs/verbs.h"
#include "config/admissions.h"
#include "config/conf.h"
#include "config/project.h"
#include "policy/named_hosts.h"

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

/* It does not read the files, which may be gone or broken. */
static int revoke_approval(const struct settings *settings, const char *workspace,
			   struct admissions *trusted, struct error *err)
{
	AUTO(approval) struct approval approval = approval_for(settings->config_dir, workspace, "");
	AUTO(fd) int dir = fs_open_dir(AT_FDCWD, approval.dir);
	bool has_approval = approval_look_up(&approval) != TRUST_NONE,
	     has_hosts = trusted->hosts.count > 0;
	const char *is = settings->dry_run ? "would no longer be" : "is no longer";

	if (!has_approval && !has_hosts) {
		say("nothing was trusted in %s", workspace);
		return 0;
	}
	if (!settings->dry_run && has_approval &&
	    (unlinkat(dir, approval.name, 0) < 0 || fsync(dir) < 0))
		return error_errno(err, "cannot remove %s/%s", approval.dir, approval.name);
	if (!settings->dry_run && has_hosts &&
	    admissions_change(trusted, NULL, &trusted->hosts, err) < 0)
		return -1;
	if (!settings->quiet && has_approval)
		say("%s/" PROJECT_FILE " %s trusted", workspace, is);
	if (!settings->quiet && has_hosts)
		say("what the files of %s name %s trusted", workspace, is);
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

/* Adds those that are not trusted yet. */
static void print_hosts(const struct setting_list *hosts, const char *workspace,
			const struct admissions *trusted, struct strings *waiting)
{
	if (hosts->count > 0)
		puts("Named by the project's files, and to be open even if they are local");
	ARRAY_EACH(host, hosts) {
		const char *inside = path_below(host->origin, workspace);
		AUTO(mem) char *file = escape_text(inside ? inside : host->origin);

		printf("%5s  %s  (%s)\n", "", host->value, file);
		if (!strings_contain(&trusted->hosts, host->value) &&
		    !strings_contain(waiting, host->value))
			strings_add(waiting, host->value);
	}
}

static int approve(const struct settings *settings, const struct project *project,
		   const struct setting_list *hosts, struct admissions *trusted, struct error *err)
{
	const char *subject = project->path ? project->path : project->workspace;
	AUTO(strings) struct strings new_hosts = {0};

	print_lines(project, true, "Narrows the sandbox, and applies anyway");

	size_t widening = print_lines(project, false, "May widen the sandbox");
	size_t new_lines = project->trust == TRUST_GIVEN ? 0 : widening;

	print_hosts(hosts, project->workspace, trusted, &new_hosts);
	if (project->trust == TRUST_NEWER_FORMAT) {
		(void)error_set(err, "%s was trusted with a newer ephemeral", project->path);
		return error_hint(
			err, "upgrade, or take the approval back with --revoke and start over");
	}
	if (new_lines + new_hosts.count == 0) {
		if (!settings->quiet)
			say("%s %s", subject,
			    widening + hosts->count ? "is trusted already" : "needs no trust");
		return 0;
	}
	if (settings->dry_run)
		return 0;
	if (!is_confirmed(new_lines + new_hosts.count))
		return error_refuse(err, "%s is not trusted", subject);
	if ((new_lines > 0 && save(&project->approval, err) < 0) ||
	    (new_hosts.count > 0 && admissions_change(trusted, &new_hosts, NULL, err) < 0))
		return -1;
	if (!settings->quiet && new_lines > 0)
		say("%s is trusted, until it changes", project->path);
	if (!settings->quiet && new_hosts.count > 0)
		say("those hosts are open, for as long as the project's files name them");
	return 0;
}

int verb_trust(struct settings *settings, struct error *err)
{
	AUTO(mem) char *workspace = NULL;
	AUTO(project) struct project project = {0};
	AUTO(setting_list) struct setting_list hosts = {0};

	if (workspace_find(settings, &workspace, err) < 0)
		return -1;

	AUTO(admissions)
	struct admissions trusted =
		admissions_read(ADMITTED_BY_TRUST, settings->config_dir, workspace);

	if (settings->revoke)
		return revoke_approval(settings, workspace, &trusted, err);
	if (project_read(&project, settings->config_dir, workspace, err) < 0 ||
	    named_hosts_of_project(settings, workspace, &hosts, err) < 0)
		return -1;
	if (!project.path && hosts.count == 0)
		return error_set(err, "%s has no " PROJECT_FILE ", and its files name no host",
				 workspace);
	return approve(settings, &project, &hosts, &trusted, err);
}
