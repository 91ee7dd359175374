#include "baseline/texts.h"

#include <errno.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/failure.h"
#include "base/fs/attrs.h"
#include "session/table.h"

#define TEXTS_FILE "texts"

enum {
	BINARY_PROBE = 8000, /* as in git */
	TOTAL_LIMIT = 512 << 20,
	/* The hash, the size of the content, and that of the attributes. The two follow. */
	HEAD_SIZE = HASH_SIZE + 2 * 8
};

struct head {
	uint8_t hash[HASH_SIZE];
	uint64_t content_size, attrs_size;
};

static struct text_place *place_for(const struct texts *texts, const uint8_t hash[HASH_SIZE])
{
	size_t at;

	memcpy(&at, hash, sizeof(at));
	for (;; at++) {
		struct text_place *place = &texts->places[at % texts->capacity];

		if (!place->offset || memcmp(place->hash, hash, HASH_SIZE) == 0)
			return place;
	}
}

static void make_room(struct texts *texts)
{
	if (3 * texts->count < 2 * texts->capacity)
		return;

	AUTO(mem) struct text_place *old = texts->places;
	size_t capacity = texts->capacity;

	texts->capacity = 2 * capacity + 64;
	texts->places = mem_zeroed(texts->capacity, sizeof(*old));
	for (size_t i = 0; i < capacity; i++)
		if (old[i].offset)
			*place_for(texts, old[i].hash) = old[i];
}

/* The record that starts at the end of those known so far. */
static void note_record(struct texts *texts, const struct head *head)
{
	make_room(texts);

	struct text_place *place = place_for(texts, head->hash);

	texts->count += !place->offset;
	memcpy(place->hash, head->hash, HASH_SIZE);
	place->offset = texts->size;
	texts->size += HEAD_SIZE + head->content_size + head->attrs_size;
}

static bool read_at(struct texts *texts, void *data, size_t size, uint64_t offset)
{
	ssize_t got = pread(texts->fd, data, size, (off_t)offset);

	if (got < 0) {
		texts->failure = errno;
		failure_note_read("the base texts");
	}
	return got == (ssize_t)size;
}

static bool read_head(struct texts *texts, uint64_t offset, struct head *head)
{
	char raw[HEAD_SIZE];
	struct table table = {.data = {raw, sizeof(raw), 0}, .at = HASH_SIZE};

	if (!read_at(texts, raw, sizeof(raw), offset))
		return false;
	memcpy(head->hash, raw, HASH_SIZE);
	head->content_size = table_number(&table);
	head->attrs_size = table_number(&table);
	return head->content_size <= TEXT_LIMIT && head->attrs_size <= TEXT_LIMIT;
}

/* Notes the records that are not known yet. Gives the size of the file. */
static uint64_t catch_up(struct texts *texts)
{
	AUTO(bytes) struct bytes header = {0};
	struct entry file;
	struct head head;
	char found[64];

	table_begin(&header, "texts");
	if (fs_stat(texts->fd, "", &file) < 0) {
		texts->failure = errno;
		failure_note_read("the base texts");
		return 0;
	}
	if (texts->size == 0 && file.mode && read_at(texts, found, header.size, 0) &&
	    memcmp(found, header.data, header.size) == 0)
		texts->size = header.size;
	while (texts->size > 0 && texts->size < file.size && read_head(texts, texts->size, &head) &&
	       texts->size + HEAD_SIZE + head.content_size + head.attrs_size <= file.size)
		note_record(texts, &head);
	return file.size;
}

/* A moment shares the file with its running session. */
static void load(struct texts *texts)
{
	if (texts->is_open)
		return;
	texts->is_open = true;
	texts->fd = fs_open_file(session_lasting(texts->session)->fd, TEXTS_FILE);
	make_room(texts);
	catch_up(texts);
}

static int open_for_adding(struct texts *texts)
{
	errno = texts->failure;
	if (texts->is_writable || texts->failure)
		return texts->failure ? -1 : 0;

	int fd = openat(session_lasting(texts->session)->fd, TEXTS_FILE,
			O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0600);

	if (fd < 0)
		return -1;
	fd_cleanup(&texts->fd);
	texts->fd = fd;
	texts->is_writable = true;
	return 0;
}

/* The caller has locked the file. It cuts off the half of a record that a crash may have left. */
static int append(struct texts *texts, const struct head *head, const struct bytes *record)
{
	AUTO(bytes) struct bytes header = {0};
	uint64_t file_size = catch_up(texts);

	errno = texts->failure;
	if (texts->failure ||
	    (file_size > texts->size && ftruncate(texts->fd, (off_t)texts->size) < 0))
		return -1;
	if (texts->size == 0)
		table_begin(&header, "texts");
	if (fd_append_whole(texts->fd, header.data, header.size) < 0)
		return -1;
	texts->size += header.size;
	if (fd_append_whole(texts->fd, record->data, record->size) < 0)
		return -1;
	note_record(texts, head);
	return 0;
}

/* whole is the content, then the attributes. */
static int store(struct texts *texts, const struct head *head, const void *whole)
{
	AUTO(bytes) struct bytes record = {0};

	load(texts);
	if (place_for(texts, head->hash)->offset || texts->size > TOTAL_LIMIT ||
	    !texts_is_text(whole, head->content_size))
		return 0;
	bytes_add(&record, head->hash, HASH_SIZE);
	table_put_number(&record, head->content_size);
	table_put_number(&record, head->attrs_size);
	bytes_add(&record, whole, head->content_size + head->attrs_size);
	/* During a run, the recorder and a commit both add to it. */
	if (open_for_adding(texts) < 0 || flock(texts->fd, LOCK_EX) < 0)
		return -1;

	int result = append(texts, head, &record), code = errno;

	flock(texts->fd, LOCK_UN);
	errno = code;
	return result;
}

bool texts_is_text(const void *data, size_t size)
{
	return size == 0 || (size <= TEXT_LIMIT &&
			     !memchr(data, '\0', size < BINARY_PROBE ? size : BINARY_PROBE));
}

int texts_add(struct texts *texts, const void *data, size_t size, struct error *err)
{
	struct head head = {.content_size = size};

	base_hash_bytes(data, size, head.hash);
	if (store(texts, &head, data) < 0)
		return error_errno(err, "cannot write %s/" TEXTS_FILE, texts->session->path);
	return 0;
}

void texts_add_file(struct texts *texts, struct base *base, int dir, const char *name)
{
	if (!S_ISREG(base->entry.mode) || base->entry.size > TEXT_LIMIT) {
		base_add_hash(base, dir, name);
		return;
	}

	AUTO(fd) int fd = fs_open_file(dir, name);
	AUTO(bytes) struct bytes whole = {0};
	struct entry after;

	if (!could_read(fd < 0 ? -1 : fd_read_all(fd, TEXT_LIMIT, &whole), name))
		return;

	struct head head = {.content_size = whole.size};

	if (!could_read(attrs_read(fd, &whole), name) ||
	    !could_read(fs_stat(fd, "", &after), name) || after.inode != base->entry.inode ||
	    after.ctime != base->entry.ctime)
		return;
	head.attrs_size = whole.size - head.content_size;
	base_hash_bytes(whole.data, whole.size, head.hash);
	memcpy(base->hash, head.hash, HASH_SIZE);
	base->has_hash = true;
	store(texts, &head, bytes_text(&whole));
}

bool texts_have(struct texts *texts, const struct base *base)
{
	load(texts);
	return base->has_hash && place_for(texts, base->hash)->offset;
}

bool texts_find(struct texts *texts, const struct base *base, struct bytes *out)
{
	uint64_t offset = texts_have(texts, base) ? place_for(texts, base->hash)->offset : 0;
	uint8_t hash[HASH_SIZE];
	struct head head;

	if (!offset || !read_head(texts, offset, &head))
		return false;

	size_t size = head.content_size + head.attrs_size;
	AUTO(mem) char *whole = mem_zeroed(size + 1, 1);

	if (!read_at(texts, whole, size, offset + HEAD_SIZE))
		return false;
	base_hash_bytes(whole, size, hash);
	if (memcmp(hash, base->hash, HASH_SIZE) != 0)
		return false;
	bytes_add(out, whole, head.content_size);
	return true;
}

void texts_cleanup(struct texts *texts)
{
	if (texts->is_open)
		fd_cleanup(&texts->fd);
	free(texts->places);
	*texts = (struct texts){.session = texts->session};
}
