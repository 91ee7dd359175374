#include "review/memory/files.h"

#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/fs/lock.h"
#include "base/path.h"
#include "review/diff/comparison.h"

#define MEMORY_DIR "review"
#define TEXTS "texts"

int memory_lock(const struct session *session, struct error *err)
{
	const struct session *lasting = session_lasting(session);
	AUTO(fd) int dir = fs_make_dirs(lasting->fd, MEMORY_DIR, 0700);

	if (dir < 0 || lock_wait(dir, LOCK_EX, "another review of the session") < 0)
		return error_errno(err, "cannot write to %s/" MEMORY_DIR, lasting->path);
	return fd_take(&dir);
}

int memory_damaged(const struct session *session, const char *name, struct error *err)
{
	return error_set(err, "%s/" MEMORY_DIR "/%s is damaged", session_lasting(session)->path,
			 name);
}

int memory_load(struct table *table, const struct session *session, const char *name,
		struct error *err)
{
	AUTO(mem) char *path = path_join(MEMORY_DIR, name);
	AUTO(mem) char *kind = text_format("review-%s", name);
	int found = table_load(table, session_lasting(session), path, kind, err);

	return found < 0 && err->code == 0 ? memory_damaged(session, name, err) : found;
}

int memory_set_aside(int lock, const char *name, struct error *err)
{
	AUTO(mem) char *aside = text_format("%s.damaged", name);

	if (err->code != 0)
		return -1;
	if (renameat(lock, name, lock, aside) < 0)
		return error_errno(err, "cannot set the review's damaged %s aside", name);
	return 0;
}

void memory_begin(struct bytes *out, const char *name)
{
	AUTO(mem) char *kind = text_format("review-%s", name);

	table_begin(out, kind);
}

int memory_save(const struct session *session, const char *name, struct bytes *out,
		struct error *err)
{
	AUTO(mem) char *path = path_join(MEMORY_DIR, name);

	return table_save(session_lasting(session), path, out, err);
}

int memory_keep_text(const struct session *session, const struct bytes *text, bool durable,
		     struct error *err)
{
	const struct session *lasting = session_lasting(session);
	AUTO(fd) int dir = fs_make_dirs(lasting->fd, MEMORY_DIR "/" TEXTS, 0700);
	AUTO(bytes) struct bytes kept = {0};
	char sum[HASH_TEXT_SIZE];
	int result = dir;

	hash_text(bytes_text(text), text->size, sum);
	if (dir >= 0 && durable) {
		result = fs_save(dir, sum, bytes_text(text), text->size);
	} else if (dir >= 0 && !memory_find_text(session, sum, &kept)) {
		unlinkat(dir, sum, 0);
		result = fs_create(dir, sum, bytes_text(text), text->size, 0600);
	}
	return result < 0 ? error_errno(err, "cannot write to %s/" MEMORY_DIR, lasting->path) : 0;
}

bool memory_find_text(const struct session *session, const char *sum, struct bytes *text)
{
	AUTO(mem) char *path = path_join(MEMORY_DIR "/" TEXTS, sum);
	char found[HASH_TEXT_SIZE];

	bytes_truncate(text, 0);
	if (fs_read(session_lasting(session)->fd, path, EXACT_LIMIT, text) < 0)
		return false;
	hash_text(bytes_text(text), text->size, found);
	return text_equal(found, sum);
}

void memory_prune_texts(int lock, const struct strings *sums)
{
	AUTO(fd) int dir = fs_open_dir(lock, TEXTS);
	AUTO(strings) struct strings names = {0};

	/* What stays goes with the session. */
	best_effort(fs_list(dir, &names));
	ARRAY_EACH(name, &names)
		if (!strings_search(sums, *name))
			unlinkat(dir, *name, 0);
}
