#include "git/checkout/likeness.h"

#include <errno.h>
#include <pthread.h>
#include <sys/stat.h>

#include "base/fs/copy.h"
#include "base/fs/fs.h"
#include "base/path.h"

static int take_after_host(const struct index_entry *entry, struct cursor *hosts,
			   struct cursor *ours)
{
	const char *name = path_name(entry->name);
	struct entry host;

	if (cursor_stat(hosts, entry->name, &host) < 0)
		return fs_is_fault(errno) ? -1 : 0;
	if (!S_ISREG(host.mode))
		return 0;

	int dir = cursor_parent(ours, entry->name);
	bool differs_in_permissions =
		host.mode != entry->mode && !((host.mode ^ entry->mode) & S_IXUSR);

	if (dir < 0 || copy_set_mtime(dir, name, host.mtime) < 0 ||
	    (differs_in_permissions &&
	     fchmodat(dir, name, (host.mode & ACCESSPERMS) | S_IRUSR, 0) < 0))
		return -1;
	return index_entry_restamp(entry, dir, name);
}

/* It takes three system calls a file, so two threads share the entries. */
struct likeness_share {
	struct index_file index; /* a borrowed copy, at the share's first entry */
	int checkout, host;
	int failure; /* errno */
};

static void *do_share(void *context)
{
	struct likeness_share *share = context;
	AUTO(cursor) struct cursor ours = CURSOR_AT(share->checkout);
	AUTO(cursor) struct cursor hosts = CURSOR_AT(share->host);
	struct index_entry entry;

	while (!share->failure && index_file_next(&share->index, &entry))
		if (!entry.is_skipped && S_ISREG(entry.mode) &&
		    take_after_host(&entry, &hosts, &ours) < 0)
			share->failure = errno;
	return NULL;
}

int likeness_give(const struct index_file *index, int checkout, int host)
{
	struct likeness_share first = {*index, checkout, host, 0}, second = first;
	struct index_entry entry;
	pthread_t thread;

	first.index.left /= 2;
	for (uint32_t i = 0; i < first.index.left; i++)
		index_file_next(&second.index, &entry);

	bool is_shared = pthread_create(&thread, NULL, do_share, &second) == 0;

	do_share(&first);
	if (is_shared)
		pthread_join(thread, NULL);
	else
		do_share(&second);
	errno = first.failure ? first.failure : second.failure;
	return errno ? -1 : 0;
}
