#include "overlay/unfold.h"

#include <stdio.h>

#include "base/fs/copy.h"
#include "base/fs/remove.h"
#include "overlay/marks.h"

#define SPARE "spare"

static int make_spare(const struct session *session, int host, const char *name,
		      struct strings *names)
{
	struct entry entry;

	if (fs_stat(host, name, &entry) < 0 || remove_tree(session->fd, SPARE) < 0)
		return -1;
	if (!S_ISDIR(entry.mode))
		return mkdirat(session->fd, SPARE, 0777); /* only the lower layers have it */

	AUTO(fd) int from = fs_open_dir(host, name);

	if (fs_list(from, names) < 0 || copy_entry(host, name, session->fd, SPARE, &entry) < 0)
		return -1;
	return marks_clear_opaque(session->fd, SPARE);
}

int unfold_whiteout(const struct session *session, int upper, int host, const struct lowers *inside,
		    const char *name)
{
	AUTO(strings) struct strings names = {0};

	lowers_list(inside, &names);
	if (make_spare(session, host, name, &names) < 0)
		return -1;
	strings_sort(&names);

	AUTO(fd) int spare = fs_open_dir(session->fd, SPARE);

	ARRAY_EACH(child, &names)
		if ((child == names.items || !text_equal(child[-1], *child)) &&
		    marks_make_whiteout(spare, *child) < 0)
			return -1;
	if (renameat2(session->fd, SPARE, upper, name, RENAME_EXCHANGE) < 0)
		return -1;
	return remove_tree(session->fd, SPARE);
}
