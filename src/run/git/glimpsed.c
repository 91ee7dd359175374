#include "run/git/glimpsed.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/failure.h"
#include "base/path.h"
#include "git/checkout/held.h"
#include "git/history.h"
#include "git/objects.h"
#include "git/pin.h"
#include "git/rejected.h"
#include "git/run.h"
#include "git/work.h"

/* Adds a line for diff-tree, from start to each commit that HEAD has been at since then. */
static void list_visited(const struct repository *repository, const char *start, int64_t since,
			 struct bytes *pairs)
{
	AUTO(bytes) struct bytes log = {0};
	struct git_call call = {.git_dir = repository->git_dir, .out = &log};
	AUTO(mem)
	char *now = git_ask_line((struct git_call){.git_dir = repository->git_dir},
				 GIT("rev-parse", "-q", "--verify", "HEAD"));
	size_t at = 0;

	if (now && !text_equal(now, start))
		bytes_printf(pairs, "%s %s\n", now, start);
	if (!now || git_ask(&call, GIT("log", "-g", "--max-count=100", "--no-show-signature",
				       "--date=unix", "--format=%H %gd", "HEAD", "--")) != 0)
		return;
	for (char *line; (line = bytes_next(&log, &at, '\n'));) {
		const char *id = strsep(&line, " ");
		const char *time = line ? strchr(line, '{') : NULL;

		if (time && strtoll(time + 1, NULL, 10) >= since / SECOND &&
		    !text_equal(id, start) && !strstr(bytes_text(pairs), id))
			bytes_printf(pairs, "%s %s\n", id, start);
	}
}

static int note_repository(const struct session *session, size_t index, struct error *err)
{
	const struct repository *repository = &session->repositories.items[index];
	AUTO(git_work) struct git_work work = {0};
	AUTO(bytes) struct bytes pairs = {0};
	AUTO(bytes) struct bytes raw = {0};
	AUTO(strings) struct strings versions = {0};
	AUTO(strings) struct strings glimpsed = {0};

	if (git_work_load(&work, session, index, err) < 0)
		return -1;
	if (!git_work_is_pending(&work) || !work.before.tip ||
	    !pin_may_be_behind(session, repository))
		return 0;

	AUTO(mem) char *tree = repository_work_tree(session, repository->git_dir);

	if (tree)
		list_visited(repository, work.before.tip, session->started, &pairs);
	if (pairs.size == 0)
		return 0;
	if (objects_ask(session, index,
			GIT("diff-tree", "--stdin", "-z", "-r", "--no-renames", "--no-commit-id"),
			&pairs, &raw, err) != 0)
		return git_met_fault(err) ? -1 : 0;
	history_add_versions(&raw, &versions);
	ARRAY_EACH(version, &versions) {
		AUTO(mem) char *path = path_join(tree, history_version_path(*version));

		if (held_was_rewritten(path, session->started))
			strings_add(&glimpsed, *version);
	}
	return rejected_add(session, index, REJECTED_AS_HOSTS, &glimpsed, err);
}

int glimpsed_note(const struct session *session, struct error *err)
{
	for (size_t i = 0; i < session->repositories.count; i++)
		if (!session->repositories.items[i].is_frozen &&
		    note_repository(session, i, err) < 0)
			return -1;
	return failure_check(err);
}
