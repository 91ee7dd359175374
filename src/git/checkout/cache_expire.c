#include "git/checkout/cache_expire.h"

#include <errno.h>
#include <sys/file.h>

#include "base/clock.h"
#include "base/failure.h"
#include "base/fs/fs.h"
#include "base/fs/remove.h"
#include "session/store_walk.h"

enum {
	UNUSED_KEPT = 3
};

struct unused_checkout {
	const char *name;
	int64_t used;
};

static int list_in_use(const struct store *store, struct strings *in_use, struct error *err)
{
	AUTO(store_walk) struct store_walk walk = store_walk_begin(store);

	while (store_walk_next(&walk))
		if (walk.session.checkout && !session_is_held(&walk.session))
			strings_add(in_use, walk.session.checkout);
	return failure_check(err);
}

static int last_used_first(const void *a, const void *b)
{
	int64_t left = ((const struct unused_checkout *)a)->used,
		right = ((const struct unused_checkout *)b)->used;

	return left > right ? -1 : left < right;
}

/* Gives 0 if a session has begun to use it since it was looked at, else 1. */
static int remove_checkout(int dir, const struct unused_checkout *checkout, struct error *err)
{
	AUTO(fd) int fd = fs_open_dir(dir, checkout->name);
	struct entry now;

	if (fd < 0 || flock(fd, LOCK_EX | LOCK_NB) < 0 || fs_stat(fd, "", &now) < 0 ||
	    now.mtime != checkout->used)
		return 0;
	/* Without its list of parts, what a kill leaves of it is not taken for whole. */
	if (remove_tree(fd, "parts") < 0 || remove_tree(dir, checkout->name) < 0)
		return error_errno(err, "cannot remove the cached checkout %s", checkout->name);
	return 1;
}

int cache_expire(const struct store *store, int64_t age, bool dry_run, struct removals *removed,
		 struct error *err)
{
	AUTO(fd) int dir = fs_open_dir(store->fd, CHECKOUTS_DIR);
	AUTO(strings) struct strings names = {0};
	AUTO(strings) struct strings in_use = {0};
	size_t kept = 0;
	struct entry entry;

	if (fs_list(dir, &names) < 0)
		return error_errno(err, "cannot list %s/" CHECKOUTS_DIR, store->path);

	/* The times are taken before the records are read: a start writes its record first. */
	AUTO(mem) struct unused_checkout *checkouts = mem_zeroed(names.count, sizeof(*checkouts));

	for (size_t i = 0; i < names.count; i++) {
		if (fs_stat(dir, names.items[i], &entry) < 0)
			return error_errno(err, "cannot look at %s/" CHECKOUTS_DIR, store->path);
		checkouts[i] = (struct unused_checkout){names.items[i], entry.mtime};
	}
	if (names.count > 0 && list_in_use(store, &in_use, err) < 0)
		return -1;
	mem_sort(checkouts, names.count, sizeof(*checkouts), last_used_first);
	for (const struct unused_checkout *checkout = checkouts; checkout < checkouts + names.count;
	     checkout++) {
		if (strings_contain(&in_use, checkout->name) ||
		    (clock_now() - checkout->used < age && kept++ < UNUSED_KEPT))
			continue;

		int result = dry_run ? 1 : remove_checkout(dir, checkout, err);

		if (result < 0)
			return -1;
		if (result > 0)
			*ARRAY_PUSH(removed) = (struct removal){
				text_format("the cached checkout %.12s (not in use)",
					    checkout->name),
				dry_run ? size_of_tree(dir, checkout->name, checkout->name) : 0};
	}
	return 0;
}
