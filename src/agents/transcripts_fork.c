#include "agents/transcripts_fork.h"

#include <string.h>
#include <sys/random.h>

#include "agents/transcripts_find.h"
#include "agents/transcripts_save.h"
#include "base/path.h"

enum {
	UUID_LENGTH = 36,
	UUID_VERSION_AT = 14,
	UUID_VARIANT_AT = 19,
	SHORT_ID_LENGTH = 8, /* gemini puts only so much into a file's name */
	TRANSCRIPT_LIMIT = 1 << 30
};

/* Of the same version. Version 7 starts with its time, which stays. */
static char *make_id(const char *old)
{
	unsigned char dice[UUID_LENGTH];

	if (getrandom(dice, sizeof(dice), 0) != sizeof(dice))
		return NULL;

	char *id = text_copy(old);

	for (size_t i = id[UUID_VERSION_AT] == '7' ? UUID_VERSION_AT : 0; i < UUID_LENGTH; i++)
		if (id[i] != '-' && i != UUID_VERSION_AT && i != UUID_VARIANT_AT)
			id[i] = "0123456789abcdef"[dice[i] & 0xf];
	return id;
}

/* Or NULL, if the path does not hold the id. */
static char *make_path(const char *old_path, const char *old_id, const char *id)
{
	AUTO(mem) char *short_id = text_copy_n(old_id, SHORT_ID_LENGTH);
	const char *whole = strstr(old_path, old_id);
	const char *at = whole ? whole : strstr(path_name(old_path), short_id);
	int length = whole ? UUID_LENGTH : SHORT_ID_LENGTH;

	return at ? text_format("%.*s%.*s%s", (int)(at - old_path), old_path, length, id,
				at + length)
		  : NULL;
}

/* Only where it is a whole value. A path with the id in it goes on naming the original's file. */
static void replace_id(struct bytes *text, const char *old_id, const char *id)
{
	AUTO(mem) char *quoted = text_format("\"%s\"", old_id);
	char *end = text->data + text->size;

	for (char *at = text->data; (at = memmem(at, (size_t)(end - at), quoted, strlen(quoted)));
	     at += strlen(quoted))
		memcpy(at + 1, id, UUID_LENGTH);
}

/* A session's own copy is the later one. Gives FS_ABSENT if the host has none either. */
static int open_original(const struct session *source, int layer, const char *path)
{
	AUTO(fd) int upper = session_open_layer(source, (size_t)layer, "upper");
	int fd = fs_open_file(upper, path_below(path, source->layout.layers.items[layer].root));

	return fd == FS_ABSENT ? fs_open_file(AT_FDCWD, path) : fd;
}

/* A running agent may be in the middle of a line. */
static int read_whole_lines(int fd, struct bytes *text)
{
	if (fd_read_all(fd, TRANSCRIPT_LIMIT, text) < 0)
		return -1;

	const char *last = memrchr(bytes_text(text), '\n', text->size);

	bytes_truncate(text, last ? (size_t)(last + 1 - text->data) : 0);
	return 0;
}

static int put_in_layer(const struct session *fork, int layer, const char *path,
			const struct bytes *text)
{
	const char *root = fork->layout.layers.items[layer].root;
	AUTO(mem) char *parent = path_parent(path_below(path, root));
	AUTO(fd) int upper = session_open_layer(fork, (size_t)layer, "upper");
	AUTO(fd) int dir = fs_make_dirs(upper, parent, 0700);

	return dir < 0 ? -1 : fs_create(dir, path_name(path), text->data, text->size, 0600);
}

static const struct history *find_history(const struct session *session, const char *path)
{
	ARRAY_EACH(history, &session->layout.histories)
		if (path_below(path, history->dir) && text_ends_with(history->pattern, ".jsonl") &&
		    strchr(history->pattern, '*') && transcripts_layer(session, history) >= 0)
			return history;
	return NULL;
}

int transcripts_fork(const struct session *fork, const struct session *source,
		     const struct conversation *original, struct conversations *forks,
		     struct error *err)
{
	const struct history *history = find_history(fork, original->path);

	if (!history || strlen(original->id) != UUID_LENGTH)
		return error_set(err, "no rule of the session covers %s", original->path);

	int layer = transcripts_layer(fork, history);
	AUTO(fd) int fd = open_original(source, layer, original->path);
	AUTO(bytes) struct bytes text = {0};
	AUTO(strings) struct strings problems = {0};

	if (fd == FS_ABSENT)
		return 0;
	if (fd < 0 || read_whole_lines(fd, &text) < 0)
		return error_errno(err, "cannot read %s", original->path);

	AUTO(mem) char *id = make_id(original->id);
	AUTO(mem) char *path = id ? make_path(original->path, original->id, id) : NULL;

	if (!path || !path_below(path, history->dir) || text.size == 0)
		return error_set(err, "cannot give %s a new id", original->path);
	replace_id(&text, original->id, id);
	if (put_in_layer(fork, layer, path, &text) < 0)
		return error_errno(err, "cannot write to %s", fork->path);
	transcripts_save(fork, history, &(struct strings){0}, &problems);
	if (problems.count > 0)
		return error_set(err, "%s", problems.items[0]);
	conversations_set(forks, original->agent, id, path, original->cwd);
	return 0;
}
