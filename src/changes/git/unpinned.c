/* Repositories that are carried as plain files: those that had no pin (see git/pin.h). */
#include <string.h>

#include "base/path.h"
#include "changes/git/refs.h"
#include "changes/internal.h"

enum {
	BRANCHES_NAMED = 4
};

bool changes_is_git_state(const struct change *change)
{
	static const char *const parts[] = {"HEAD",	   "index",    "refs",
					    "packed-refs", "reftable", "logs"};

	for (size_t i = 0; change->git == GIT_FILE && change->git_from && i < LENGTH(parts); i++)
		if (path_below(change->path + change->git_from, parts[i]))
			return true;
	return change->git == GIT_CHECKOUT && change->repository < 0;
}

/*
 * The commits of such a repository cannot be counted, so each branch that moves is at least named.
 */
void plain_name_branches(struct changes *changes)
{
	size_t named = 0;

	ARRAY_EACH(change, changes) {
		if (!changes_is_git_state(change) ||
		    !(S_ISREG(change->upper.mode) || S_ISREG(change->host.mode)))
			continue;

		const char *branch = text_after(change->path + change->git_from, "refs/heads/");
		AUTO(mem) char *dir = text_copy_n(change->path, change->git_from - 1);

		if (branch && !changes_find(changes, dir) && named++ < BRANCHES_NAMED)
			strings_take(&changes->notices,
				     text_format("the session changed branch %s in %s, which is "
						 "carried as plain files",
						 branch, changes_name_of(changes, dir)));
	}
}

void plain_tie_repositories(struct changes *changes)
{
	AUTO(strings) struct strings troubled = {0};

	ARRAY_EACH(change, changes) {
		if (!change->conflict || !changes_is_git_state(change))
			continue;

		AUTO(mem) char *dir = text_copy_n(change->path, change->git_from);

		if (!strings_contain(&troubled, dir))
			strings_add(&troubled, dir);
	}
	ARRAY_EACH(dir, &troubled)
		ARRAY_EACH(change, changes)
			if (!change->conflict && change->git_from == strlen(*dir) &&
			    text_after(change->path, *dir) && changes_is_git_state(change))
				change->conflict = CONFLICT_CHECKOUT;
}
