/* What the commits that a session would bring to the host hold. It runs no git for each of them. */
#pragma once

#include "git/refs/moves.h"

struct history_commit {
	const char *id, *subject;
	char *parents; /* ids, parted by spaces */
	unsigned marks;
};

/* Commits with each before its parents. */
struct history_graph {
	struct history_commit *items;
	size_t count, capacity;
	struct history_commit **by_id;
	struct bytes text;
};

/* Loads what "git rev-list --stdin" lists for revisions. With but_hosts, none that a ref has. */
MUST_CHECK int history_load(struct history_graph *graph, const struct session *session,
			    size_t repository, const struct bytes *revisions, bool but_hosts,
			    struct error *err);
/*
 * Counts the commits of the graph that lead to tip and not to other, which may be NULL. Unless
 * subjects is NULL, it adds those of the newest few, oldest first.
 */
size_t history_count(struct history_graph *graph, const char *tip, const char *other,
		     struct strings *subjects);
void history_graph_cleanup(struct history_graph *graph);

/*
 * Adds "ID PATH" for each version of a file in the commits that lead to ids and that no ref of the
 * host's has. A deletion has an id of zeros. The result is sorted.
 */
MUST_CHECK int history_list_versions(const struct session *session, size_t repository,
				     const struct strings *ids, struct strings *versions,
				     struct error *err);
/* The same for all that the latest commits up to ids wrote or replaced. */
MUST_CHECK int history_list_recent_versions(const struct session *session, size_t repository,
					    const struct strings *ids, struct strings *versions,
					    struct error *err);
/* Adds what "git diff-tree -z" prints for two commits. NULL stands for one without files. */
MUST_CHECK int history_diff(const struct session *session, size_t repository, const char *from,
			    const char *to, struct bytes *raw, struct error *err);
/* Adds the new versions in such output, unsorted. */
void history_add_versions(struct bytes *raw, struct strings *versions);
const char *history_version_path(const char *version);

/* Whether commit is tip, or one of its ancestors. A fault is noted. */
bool history_contains(const struct session *session, size_t repository, const char *tip,
		      const char *commit);
