#include "git/ignore_query.h"

#include <string.h>

#include "git/run.h"

enum {
	FIELDS_IN_ANSWER = 4 /* the rule's file, its line and its pattern, and the path */
};

bool ignore_query_ask(struct ignore_query *query, const char *work_tree, const char *name,
		      bool is_dir)
{
	/* "./" keeps a leading colon from being pathspec magic; "/" says that it is a directory. */
	AUTO(mem) char *question = text_format("./%s%s", name, is_dir ? "/" : "");
	const char *const *argv = GIT("check-ignore", "-z", "--stdin", "--verbose",
				      "--non-matching", query->with_index ? NULL : "--no-index");
	struct bytes *answer = &query->dialogue.heard;
	size_t at = 0;

	if (!text_equal(query->work_tree, work_tree)) {
		ignore_query_cleanup(query);
		query->work_tree = text_copy(work_tree);
	}
	/* Git ends at a path that lies behind a symlink, so the next question starts another. */
	if (!dialogue_ask(&query->dialogue, work_tree, argv, question, strlen(question) + 1) ||
	    !dialogue_hear_fields(&query->dialogue, '\0', FIELDS_IN_ANSWER)) {
		ignore_query_cleanup(query);
		return false;
	}
	bytes_next(answer, &at, '\0');
	bytes_next(answer, &at, '\0');

	const char *pattern = bytes_next(answer, &at, '\0');

	return *pattern && *pattern != '!';
}

void ignore_query_cleanup(struct ignore_query *query)
{
	dialogue_cleanup(&query->dialogue);
	free(query->work_tree);
	*query = (struct ignore_query){.with_index = query->with_index};
}
