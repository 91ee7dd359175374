/*
 * The index only spares a second copy, so it is not synced. It is written after what it names is
 * durable, and a record that a power cut has zeroed matches nothing.
 */
#include "snapshot/content_store.h"

#include <endian.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/fs/copy.h"
#include "base/fs/remove.h"

#define PACK_FILE "pack"
#define INDEX_FILE "index"
#define STAGED_FILE "incoming"
#define PACK_HEADER "ephemeral pack 1\n"

enum {
	LARGEST_IN_PACK = 1 << 20,
	BLOCK = 1 << 16
};

/* It is as long as a record, so that no number lies across two of the disk's sectors. */
static const char index_header[sizeof(struct content_id)] = "ephemeral pack-index 1\n";

bool content_id_equal(const struct content_id *a, const struct content_id *b)
{
	return a->size == b->size && memcmp(a->hash, b->hash, HASH_SIZE) == 0;
}

void content_id_put(struct bytes *out, const struct content_id *id)
{
	table_put_blob(out, id->hash, HASH_SIZE);
	table_put_number(out, id->size);
	table_put_number(out, id->offset);
}

struct content_id content_id_get(struct table *table)
{
	struct content_id id = {0};
	size_t size;
	const void *hash = table_blob(table, &size);

	table->unsound |= size != HASH_SIZE;
	memcpy(id.hash, hash, MIN(size, HASH_SIZE));
	id.size = table_number(table);
	id.offset = table_number(table);
	return id;
}

static uint32_t *find_slot(const struct content_store *store, const struct content_id *id)
{
	size_t at;

	memcpy(&at, id->hash, sizeof(at));
	for (;; at++) {
		uint32_t *slot = &store->slots[at & (store->slot_count - 1)];

		if (!*slot || content_id_equal(&store->known.items[*slot - 1], id))
			return slot;
	}
}

static void make_room_for_one_more(struct content_store *store)
{
	if (2 * store->known.count < store->slot_count)
		return;
	store->slot_count = MAX(store->slot_count, 1024);
	while (3 * store->known.count >= store->slot_count)
		store->slot_count *= 2;
	free(store->slots);
	store->slots = mem_zeroed(store->slot_count, sizeof(*store->slots));
	for (size_t i = 0; i < store->known.count; i++) {
		const struct content_id *id = &store->known.items[i];

		if (id->offset > 0 && id->offset <= store->size &&
		    id->size <= store->size - id->offset)
			*find_slot(store, id) = (uint32_t)i + 1;
	}
}

static int read_exactly(int fd, void *data, size_t size, uint64_t offset)
{
	ssize_t got = pread(fd, data, size, (off_t)offset);

	if (got >= 0 && (size_t)got < size)
		errno = ENODATA;
	return (size_t)got == size ? 0 : -1;
}

static int load_index(struct content_store *store)
{
	AUTO(fd) int index = fs_open_file(store->dir, INDEX_FILE);
	struct entry entry;

	if (fs_stat(index, "", &entry) < 0)
		return -1;
	if (entry.size < sizeof(index_header) + sizeof(struct content_id))
		return 0;

	size_t count = (entry.size - sizeof(index_header)) / sizeof(struct content_id);

	store->known.capacity = 2 * count;
	store->known.items = mem_resize(NULL, store->known.capacity, sizeof(struct content_id));
	if (read_exactly(index, store->known.items, count * sizeof(struct content_id),
			 sizeof(index_header)) < 0)
		return -1;
	store->known.count = store->indexed = count;
	ARRAY_EACH(id, &store->known) {
		id->size = le64toh(id->size);
		id->offset = le64toh(id->offset);
	}
	return 0;
}

static int check_header(const struct content_store *store)
{
	char header[sizeof(PACK_HEADER)] = "";

	if (pread(store->pack, header, strlen(PACK_HEADER), 0) < 0)
		return -1;
	errno = EBADMSG;
	return text_equal(header, PACK_HEADER) ? 0 : -1;
}

int content_store_open(struct content_store *store, int dir)
{
	*store = (struct content_store){.dir = dir, .pack = fs_open_file(dir, PACK_FILE)};
	return store->pack < 0 ? -1 : check_header(store);
}

int content_store_open_to_add(struct content_store *store, int dir, uint64_t kept_size)
{
	struct entry entry;

	*store = (struct content_store){
		.dir = dir,
		.pack = openat(dir, PACK_FILE, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0600)};
	if (store->pack < 0 || fs_stat(store->pack, "", &entry) < 0)
		return -1;
	if (entry.size > 0 && kept_size > 0 && check_header(store) < 0)
		return -1;
	if (entry.size > kept_size && ftruncate(store->pack, (off_t)kept_size) < 0)
		return -1;
	store->size = store->kept_size = MIN(entry.size, kept_size);
	store->is_writable = true;
	if (store->size > 0)
		return load_index(store);
	store->size = strlen(PACK_HEADER);
	return fd_write(store->pack, PACK_HEADER, store->size);
}

static void hash_whole(const void *data, size_t size, uint8_t sum[HASH_SIZE])
{
	struct hash hash = hash_begin();

	hash_add(&hash, data, size);
	hash_end(&hash, sum);
}

int content_store_add(struct content_store *store, const struct bytes *content,
		      struct content_id *id)
{
	*id = (struct content_id){.size = content->size, .offset = store->size};
	hash_whole(bytes_text(content), content->size, id->hash);
	make_room_for_one_more(store);

	uint32_t *slot = find_slot(store, id);

	if (*slot) {
		*id = store->known.items[*slot - 1];
		return 0;
	}
	if (fd_append_whole(store->pack, bytes_text(content), content->size) < 0)
		return -1;
	store->size += content->size;
	*ARRAY_PUSH(&store->known) = *id;
	*slot = (uint32_t)store->known.count;
	return 0;
}

/* Blocks of zeroes count by their absence, so a terabyte of holes takes no time. */
static int hash_large(int fd, uint64_t size, uint8_t sum[HASH_SIZE])
{
	static const char zeroes[BLOCK];
	struct hash hash = hash_begin();
	char block[BLOCK];

	hash_add(&hash, &(uint64_t){htole64(size)}, sizeof(uint64_t));
	for (uint64_t at = 0; at < size; at += BLOCK) {
		off_t data = lseek(fd, (off_t)at, SEEK_DATA);

		if (data < 0 && errno == ENXIO)
			break;
		if (data < 0)
			return -1;
		at = (uint64_t)data / BLOCK * BLOCK;

		size_t length = MIN(size - at, BLOCK);

		if (read_exactly(fd, block, length, at) < 0)
			return -1;
		if (memcmp(block, zeroes, length) == 0)
			continue;
		hash_add(&hash, &(uint64_t){htole64(at)}, sizeof(uint64_t));
		hash_add(&hash, block, length);
	}
	hash_end(&hash, sum);
	return 0;
}

static char *name_of_large(const struct content_id *id)
{
	struct bytes name = {0};

	for (size_t i = 0; i < HASH_SIZE; i++)
		bytes_printf(&name, "%02x", id->hash[i]);
	return name.data;
}

/* The copy is hashed, since the original may be changing. A file is synced before it has its name.
 */
static int add_large(struct content_store *store, int fd, uint64_t size, struct content_id *id)
{
	if (remove_tree(store->dir, STAGED_FILE) < 0)
		return -1;

	AUTO(fd)
	int copy = openat(store->dir, STAGED_FILE, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	struct entry there;

	*id = (struct content_id){.size = size};
	if (copy < 0 || copy_content(fd, copy, size) < 0 || ftruncate(copy, (off_t)size) < 0 ||
	    hash_large(copy, size, id->hash) < 0)
		return -1;

	AUTO(mem) char *name = name_of_large(id);

	if (fs_stat(store->dir, name, &there) < 0)
		return -1;
	if (there.mode)
		return unlinkat(store->dir, STAGED_FILE, 0);
	if (fsync(copy) < 0 || renameat(store->dir, STAGED_FILE, store->dir, name) < 0)
		return -1;
	strings_add(&store->large, name);
	return 0;
}

static int read_part(int fd, uint64_t offset, size_t size, struct bytes *out)
{
	*out = (struct bytes){mem_zeroed(size + 1, 1), size, size + 1};
	return read_exactly(fd, out->data, size, offset);
}

int content_store_add_file(struct content_store *store, int fd, uint64_t size,
			   struct content_id *id)
{
	AUTO(bytes) struct bytes content = {0};

	if (size > LARGEST_IN_PACK)
		return add_large(store, fd, size, id);
	return read_part(fd, 0, size, &content) < 0 ? -1 : content_store_add(store, &content, id);
}

int content_store_sync(struct content_store *store)
{
	bool has_new_names = store->kept_size == 0 || store->large.count > 0;

	if (store->size > store->kept_size && fdatasync(store->pack) < 0)
		return -1;
	if (has_new_names && fsync(store->dir) < 0)
		return -1;
	/* From here on a record may name it all. If none comes to, the next writer cuts it off. */
	store->kept_size = store->size;
	strings_cleanup(&store->large);
	return 0;
}

void content_store_keep(struct content_store *store)
{
	AUTO(fd) int index = openat(store->dir, INDEX_FILE, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
	AUTO(bytes) struct bytes records = {0};
	size_t at = store->indexed ? (store->indexed + 1) * sizeof(struct content_id) : 0;

	if (store->indexed == 0)
		bytes_add(&records, index_header, sizeof(index_header));
	for (; store->indexed < store->known.count; store->indexed++) {
		struct content_id id = store->known.items[store->indexed];

		id.size = htole64(id.size);
		id.offset = htole64(id.offset);
		bytes_add(&records, &id, sizeof(id));
	}
	if (index >= 0 && lseek(index, (off_t)at, SEEK_SET) >= 0)
		best_effort(fd_write(index, bytes_text(&records), records.size));
}

static int check_hash(const uint8_t sum[HASH_SIZE], const struct content_id *id)
{
	errno = EBADMSG;
	return memcmp(sum, id->hash, HASH_SIZE) == 0 ? 0 : -1;
}

/* What is missing of the store is damage too, and no answer about a file. */
static int fail_to_read(void)
{
	if (errno == ENODATA || errno == ENOENT)
		errno = EBADMSG;
	return -1;
}

int content_store_read(const struct content_store *store, const struct content_id *id,
		       struct bytes *out)
{
	uint8_t sum[HASH_SIZE];

	if (read_part(store->pack, id->offset, id->size, out) < 0)
		return fail_to_read();
	hash_whole(out->data, out->size, sum);
	return check_hash(sum, id);
}

static int copy_large(const struct content_store *store, const struct content_id *id, int to)
{
	AUTO(mem) char *name = name_of_large(id);
	AUTO(fd) int from = fs_open_file(store->dir, name);
	uint8_t sum[HASH_SIZE];

	if (from < 0 || hash_large(from, id->size, sum) < 0)
		return fail_to_read();
	return check_hash(sum, id) < 0 ? -1 : copy_content(from, to, id->size);
}

int content_store_copy(const struct content_store *store, const struct content_id *id, int fd)
{
	AUTO(bytes) struct bytes content = {0};

	if (id->offset == 0)
		return copy_large(store, id, fd);
	return content_store_read(store, id, &content) < 0
		       ? -1
		       : fd_write(fd, content.data, content.size);
}

void content_store_cleanup(struct content_store *store)
{
	/* What stays here by a failure is cut off by the next writer, or goes with the session. */
	if (store->is_writable && store->size > store->kept_size)
		best_effort(ftruncate(store->pack, (off_t)store->kept_size));
	if (store->is_writable)
		unlinkat(store->dir, STAGED_FILE, 0);
	ARRAY_EACH(name, &store->large)
		unlinkat(store->dir, *name, 0);
	fd_cleanup(&store->pack);
	strings_cleanup(&store->large);
	free(store->known.items);
	free(store->slots);
	*store = CONTENT_STORE_INIT;
}
