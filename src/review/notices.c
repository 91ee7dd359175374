#include "review/notices.h"

#include <fnmatch.h>
#include <limits.h>
#include <string.h>

#include "base/advice.h"
#include "base/failure.h"
#include "base/path.h"
#include "changes/dropped_logins.h"
#include "changes/units/file_units.h"
#include "review/system_report.h"
#include "review/words.h"
#include "session/conversations.h"

enum {
	NAMED_AT_MOST = 3,
	MOST_HOPS = 40, /* as in the kernel */
};

/* Relative to the workspace; * also matches a slash. */
static const char *const workflow_patterns[] = {
	".github/workflows/*", ".github/actions/*", ".forgejo/workflows/*",
	".gitea/workflows/*",  ".gitlab-ci.yml",    ".gitlab/*.yml",
	".circleci/*",	       ".buildkite/*",	    ".woodpecker*",
	".travis.yml",	       ".drone.yml",	    ".cirrus.yml",
	".builds/*",	       "Jenkinsfile",	    "azure-pipelines.yml",
	"appveyor.yml",	       ".appveyor.yml",	    "bitbucket-pipelines.yml",
};

/* Names the first few, and counts the rest. */
struct mention {
	struct bytes names;
	size_t count;
};

static void mention(struct mention *list, const char *name, const char *target)
{
	if (list->count++ >= NAMED_AT_MOST)
		return;
	words_comma(&list->names);
	bytes_add_text(&list->names, name);
	if (target)
		bytes_printf(&list->names, " -> %s", target);
}

static void conclude(struct mention *list, const char *what, struct strings *notices)
{
	if (list->count > NAMED_AT_MOST) {
		bytes_add_text(&list->names, " and ");
		words_number(&list->names, list->count - NAMED_AT_MOST);
		bytes_add_text(&list->names, " more");
	}
	if (list->count > 0)
		strings_take(notices, text_format("%s: %s", what, bytes_text(&list->names)));
	bytes_cleanup(&list->names);
}

static bool is_workflow(const char *name)
{
	for (size_t i = 0; i < LENGTH(workflow_patterns); i++)
		if (*name == *workflow_patterns[i] && fnmatch(workflow_patterns[i], name, 0) == 0)
			return true;
	return false;
}

/* Whether path will be a symlink after a commit, and to what. */
static bool read_future_link(const struct changes *changes, const char *path, struct bytes *target)
{
	const struct change *change = changes_find(changes, path);
	struct error err;

	if (!change)
		return path_below(path, changes->session->layout.workspace) &&
		       could_read(fs_read_link(AT_FDCWD, path, target), path);
	if (!S_ISLNK(change->upper.mode))
		return false;
	if (changes_read_content(changes, change, SIDE_SESSION, PATH_MAX, target, &err) == 0)
		return true;
	failure_note_fault(&err);
	return false;
}

/* Resolves hop by hop: by its spelling, "here/.." stays inside even if here is a link to ".". */
static bool leads_outside(const struct changes *changes, const char *link, const char *target)
{
	AUTO(mem) char *at = path_parent(target[0] == '/' ? "/" : link);
	AUTO(mem) char *todo = text_copy(target);
	char *rest = todo;

	for (int hops = 0; rest && hops < MOST_HOPS;) {
		AUTO(bytes) struct bytes hop = {0};
		char *next = path_absolute(at, strsep(&rest, "/"));

		if (read_future_link(changes, next, &hop)) {
			char *longer = text_format("%s/%s", bytes_text(&hop), rest ? rest : "");

			free(todo);
			rest = todo = longer;
			free(next);
			next = text_copy(*rest == '/' ? "/" : at);
			hops++;
		}
		free(at);
		at = next;
	}
	return !path_below(at, changes->session->layout.workspace);
}

static void check_link(const struct changes *changes, const struct change *change,
		       struct mention *links)
{
	AUTO(bytes) struct bytes target = {0};

	if (S_ISLNK(change->upper.mode) && read_future_link(changes, change->path, &target) &&
	    leads_outside(changes, change->path, bytes_text(&target)))
		mention(links, changes_name(changes, change), bytes_text(&target));
}

static void add_own(const struct selection *selection, struct strings *notices)
{
	const struct changes *changes = selection->changes;
	struct mention links = {0}, ignored_links = {0}, workflows = {0}, saved = {0};

	ARRAY_EACH(change, changes) {
		if (!selection_has(selection, change) || !changes_in_workspace(changes, change))
			continue;
		/* Every virtual environment has such links, which must not crowd out the others. */
		check_link(changes, change, change->ignored_from ? &ignored_links : &links);
		if (!S_ISDIR(change->upper.mode ? change->upper.mode : change->host.mode) &&
		    is_workflow(changes_name(changes, change)))
			mention(&workflows, changes_name(changes, change), NULL);
		if (change->saved_meanwhile && S_ISREG(change->host.mode) && !change->conflict)
			mention(&saved, changes_name(changes, change), NULL);
	}
	conclude(&saved, "you saved it during the run, and the session changed it afterwards",
		 notices);
	conclude(&workflows, "CI workflow changed, which runs once it is pushed", notices);
	conclude(&links, "symlink leads outside the workspace", notices);
	conclude(&ignored_links, "ignored symlink leads outside the workspace", notices);
}

static void add_dropped(const struct changes *changes, struct strings *notices)
{
	const struct session *session = changes->session;
	struct mention dropped = {0};

	ARRAY_EACH(path, &session->dropped) {
		const char *rest = **path == '/' ? path_below(*path, session->layout.home) : *path;
		AUTO(mem) char *name = rest ? path_join("~", rest) : text_copy(*path);

		if (!changes_find(changes, *path))
			mention(&dropped, name, NULL);
	}
	if (dropped.count >= NAMED_AT_MOST && session->dropped_count > dropped.count)
		dropped.count = session->dropped_count;
	conclude(&dropped, "dropped from $HOME, where no rule keeps it", notices);
}

static void add_dropped_login(const struct session *session, struct strings *notices)
{
	AUTO(mem) char *path = dropped_login_find(session);

	if (!path)
		return;

	int layer = layout_rule_for(&session->layout, path)->layer;
	AUTO(mem) char *copy = session_upper_path(session, (size_t)layer, path);
	AUTO(bytes) struct bytes command = {0};

	bytes_add_text(&command, "install -D -m 600");
	advice_add_word(&command, copy);
	advice_add_word(&command, path);
	strings_take(notices,
		     text_format("%s looks like a login, and ends with the session; --trace "
				 "drafts a profile that saves it",
				 path));
	strings_take(notices, text_format("to keep this one: %s", command.data));
}

static void add_trust(const struct session *session, struct strings *notices)
{
	AUTO(conversations) struct conversations conversations = {0};
	struct error err;

	if (conversations_load(&conversations, session, &err) < 0)
		failure_note_fault(&err);
	ARRAY_EACH(folder, &conversations.trusted)
		strings_take(
			notices,
			text_format("claude now trusts %s in sessions; commit --allow-sensitive "
				    "has it trust that folder outside too",
				    *folder));
}

void notices_collect(const struct selection *selection, struct strings *notices)
{
	const struct changes *changes = selection->changes;
	if (changes->session->unsynced)
		strings_add(notices, "the machine went down before this session was synced: its "
				     "files may be incomplete");
	ARRAY_EACH(change, changes)
		if (change->hold && !change->conflict && selection_has(selection, change) &&
		    file_unit_starts_at(changes, change))
			strings_take(notices, file_unit_explain(changes, change));
	add_own(selection, notices);
	ARRAY_EACH(notice, &changes->notices)
		strings_add(notices, *notice);
	add_dropped(changes, notices);
	add_dropped_login(changes->session, notices);
	add_trust(changes->session, notices);
	system_report_describe(changes->session, notices);
}
