#include "git/history.h"

#include <string.h>
#include <sys/param.h>

#include "base/failure.h"
#include "git/objects.h"
#include "git/repository.h"
#include "git/run.h"

enum {
	SUBJECTS_KEPT = 5,
	LEADS_TO_TIP = 1 << 0,
	LEADS_TO_OTHER = 1 << 1,
};

static int compare_ids(const void *a, const void *b)
{
	return strcmp((*(struct history_commit *const *)a)->id,
		      (*(struct history_commit *const *)b)->id);
}

int history_load(struct history_graph *graph, const struct session *session, size_t repository,
		 const struct bytes *revisions, bool but_hosts, struct error *err)
{
	size_t at = 0;

	*graph = (struct history_graph){0};
	if (revisions->size == 0)
		return 0;
	/* Where the host moved a ref too, it may have pruned the old value. */
	if (objects_ask(session, repository,
			GIT("rev-list", "--date-order", "--format==%H %P=%s", "--ignore-missing",
			    "--stdin", but_hosts ? "--not" : NULL, "--all"),
			revisions, &graph->text, err) != 0)
		return -1;
	for (char *line; (line = bytes_next(&graph->text, &at, '\n'));) {
		if (*line++ != '=')
			continue;

		struct history_commit *commit = ARRAY_PUSH(graph);

		commit->id = strsep(&line, " ");
		commit->parents = strsep(&line, "=");
		commit->subject = line ? line : "";
	}
	graph->by_id = mem_zeroed(graph->count, sizeof(struct history_commit *));
	for (size_t i = 0; i < graph->count; i++)
		graph->by_id[i] = &graph->items[i];
	mem_sort(graph->by_id, graph->count, sizeof(struct history_commit *), compare_ids);
	return 0;
}

static struct history_commit *find(const struct history_graph *graph, const char *id)
{
	const struct history_commit key = {.id = id}, *wanted = &key;

	if (!id || graph->count == 0)
		return NULL;

	struct history_commit **found = bsearch(&wanted, graph->by_id, graph->count,
						sizeof(struct history_commit *), compare_ids);

	return found ? *found : NULL;
}

/* A walk down the graph. Its marks are taken off again as it passes. */
struct descent {
	struct history_commit *first, *last; /* that have a mark */
	size_t open;			     /* marked commits that lead only to the tip */
};

static void mark(struct descent *descent, struct history_commit *commit, unsigned marks)
{
	if (!commit)
		return;
	descent->open -= commit->marks == LEADS_TO_TIP;
	commit->marks |= marks;
	descent->open += commit->marks == LEADS_TO_TIP;
	if (!descent->first || commit < descent->first)
		descent->first = commit;
	if (!descent->last || commit > descent->last)
		descent->last = commit;
}

static void mark_parents(const struct history_graph *graph, struct descent *descent,
			 const struct history_commit *commit)
{
	AUTO(mem) char *parents = text_copy_optional(commit->parents);

	for (char *rest = parents, *id; (id = strsep(&rest, " "));)
		mark(descent, find(graph, id), commit->marks);
}

size_t history_count(struct history_graph *graph, const char *tip, const char *other,
		     struct strings *subjects)
{
	const char *newest[SUBJECTS_KEPT];
	struct descent descent = {0};
	size_t count = 0;

	mark(&descent, find(graph, tip), LEADS_TO_TIP);
	mark(&descent, find(graph, other), LEADS_TO_OTHER);
	for (struct history_commit *commit = descent.first; commit && commit <= descent.last;
	     commit++) {
		if (commit->marks && descent.open > 0)
			mark_parents(graph, &descent, commit);
		if (commit->marks == LEADS_TO_TIP && count++ < SUBJECTS_KEPT)
			newest[count - 1] = commit->subject;
		descent.open -= commit->marks == LEADS_TO_TIP;
		commit->marks = 0;
	}
	for (size_t i = MIN(count, (size_t)SUBJECTS_KEPT); subjects && i-- > 0;)
		strings_add(subjects, newest[i]);
	return count;
}

void history_graph_cleanup(struct history_graph *graph)
{
	free(graph->items);
	free(graph->by_id);
	bytes_cleanup(&graph->text);
	*graph = (struct history_graph){0};
}

/* Each is ":MODES... IDS... STATUS" and then the path. The last id is the new one. */
void history_add_versions(struct bytes *raw, struct strings *versions)
{
	size_t at = 0;

	for (char *line, *path;
	     (line = bytes_next(raw, &at, '\0')) && (path = bytes_next(raw, &at, '\0'));) {
		char *status = strrchr(line, ' ');
		const char *id = status ? memrchr(line, ' ', (size_t)(status - line)) : NULL;

		if (id)
			strings_take(versions,
				     text_format("%.*s %s", (int)(status - id - 1), id + 1, path));
	}
}

static int list_commits(const struct session *session, size_t repository, const char *const *argv,
			const struct strings *ids, struct bytes *commits, struct error *err)
{
	AUTO(bytes) struct bytes tips = {0};

	ARRAY_EACH(id, ids)
		bytes_printf(&tips, "%s\n", *id);
	return objects_ask(session, repository, argv, &tips, commits, err) == 0 ? 0 : -1;
}

/* With "-R" as the option, it lists what they replaced. */
static int add_written(const struct session *session, size_t repository,
		       const struct bytes *commits, const char *option, struct strings *versions,
		       struct error *err)
{
	AUTO(bytes) struct bytes raw = {0};

	if (objects_ask(session, repository,
			GIT("diff-tree", "--stdin", "-z", "-r", option, "--raw", "--root",
			    "--no-renames", "--no-commit-id"),
			commits, &raw, err) != 0)
		return -1;
	history_add_versions(&raw, versions);
	strings_sort(versions);
	return 0;
}

int history_list_versions(const struct session *session, size_t repository,
			  const struct strings *ids, struct strings *versions, struct error *err)
{
	AUTO(bytes) struct bytes commits = {0};

	if (ids->count == 0)
		return 0;
	if (list_commits(session, repository, GIT("rev-list", "--stdin", "--not", "--all"), ids,
			 &commits, err) < 0)
		return -1;
	return add_written(session, repository, &commits, "-c", versions, err);
}

int history_list_recent_versions(const struct session *session, size_t repository,
				 const struct strings *ids, struct strings *versions,
				 struct error *err)
{
	AUTO(bytes) struct bytes commits = {0};

	if (ids->count == 0)
		return 0;
	if (list_commits(session, repository, GIT("rev-list", "--stdin", "--max-count=200"), ids,
			 &commits, err) < 0 ||
	    add_written(session, repository, &commits, "-m", versions, err) < 0)
		return -1;
	return add_written(session, repository, &commits, "-R", versions, err);
}

int history_diff(const struct session *session, size_t repository, const char *from, const char *to,
		 struct bytes *raw, struct error *err)
{
	struct git_call call = {
		.git_dir = repository_host_dir(&session->repositories.items[repository])};
	AUTO(mem) char *empty = NULL;

	if (text_equal(from, to))
		return 0;
	if (!from || !to) {
		empty = git_ask_line(call, GIT("hash-object", "-t", "tree", "/dev/null"));
		if (!empty)
			return failure_check(err) < 0
				       ? -1
				       : error_set(err, "git cannot read %s", call.git_dir);
	}
	return objects_ask(session, repository,
			   GIT("diff-tree", "-r", "-z", "--no-renames", from ? from : empty,
			       to ? to : empty),
			   NULL, raw, err) == 0
		       ? 0
		       : -1;
}

bool history_contains(const struct session *session, size_t repository, const char *tip,
		      const char *commit)
{
	struct error err;
	int status = objects_ask(session, repository,
				 GIT("merge-base", "--is-ancestor", commit, tip), NULL, NULL, &err);

	if (status < 0)
		failure_note_fault(&err);
	return status == 0;
}

const char *history_version_path(const char *version)
{
	const char *space = strchr(version, ' ');

	return space ? space + 1 : "";
}
