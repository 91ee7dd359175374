#include "git/checkout/index_file.h"

#include <endian.h>
#include <nettle/sha1.h>
#include <nettle/version.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/failure.h"
#include "base/fs/remove.h"
#include "base/hash.h"

/* The numbers at the start of an entry, four bytes each. */
enum index_field {
	FIELD_CTIME,
	FIELD_CTIME_NANOSECONDS,
	FIELD_MTIME,
	FIELD_MTIME_NANOSECONDS,
	FIELD_DEVICE,
	FIELD_INODE,
	FIELD_MODE,
	FIELD_OWNER,
	FIELD_GROUP,
	FIELD_SIZE,
	FIELD_COUNT
};

enum {
	HEADER_SIZE = 12,
	FLAGS_SIZE = 2,
	ALIGNMENT = 8,
	HAS_MORE_FLAGS = 0x40,	/* in the first byte of the flags */
	SKIPS_WORK_TREE = 0x40, /* in the first byte of those further flags */
};

static uint32_t get_number(const uint8_t *numbers, size_t which)
{
	uint32_t value;

	memcpy(&value, numbers + which * sizeof(value), sizeof(value));
	return be32toh(value);
}

static void put_number(uint8_t *numbers, size_t which, uint64_t value)
{
	uint32_t stored = htobe32((uint32_t)value);

	memcpy(numbers + which * sizeof(stored), &stored, sizeof(stored));
}

int index_file_load(struct index_file *index, const char *path, const char *commit,
		    struct error *err)
{
	*index = (struct index_file){.id_size = strlen(commit) / 2, .at = HEADER_SIZE};
	if (fs_read(AT_FDCWD, path, SIZE_MAX, &index->data) < 0)
		return error_errno(err, "cannot read %s", path);

	const uint8_t *header = (const uint8_t *)bytes_text(&index->data);

	if (index->data.size < HEADER_SIZE + index->id_size || memcmp(header, "DIRC", 4) != 0 ||
	    get_number(header, 1) > 3)
		return error_set(err, "%s is no index of version 2 or 3", path);
	index->left = get_number(header, 2);
	return 0;
}

bool index_file_may_have_marks(const char *path)
{
	AUTO(fd) int fd = fs_open_file(AT_FDCWD, path);
	uint8_t header[HEADER_SIZE] = {0};

	return could_read(fd, path) && could_read((int)read(fd, header, sizeof(header)), path) &&
	       get_number(header, 1) >= 3;
}

bool index_file_next(struct index_file *index, struct index_entry *entry)
{
	size_t size = FIELD_COUNT * sizeof(uint32_t) + index->id_size + FLAGS_SIZE;

	if (index->left == 0 || index->at + size + FLAGS_SIZE >= index->data.size)
		return false;

	uint8_t *fields = (uint8_t *)index->data.data + index->at;
	bool has_more_flags = fields[size - FLAGS_SIZE] & HAS_MORE_FLAGS;

	*entry = (struct index_entry){
		.name = (const char *)fields + size + (has_more_flags ? FLAGS_SIZE : 0),
		.mode = get_number(fields, FIELD_MODE),
		.mtime = get_number(fields, FIELD_MTIME) * SECOND +
			 get_number(fields, FIELD_MTIME_NANOSECONDS),
		.is_skipped = has_more_flags && (fields[size] & SKIPS_WORK_TREE),
		.id = fields + FIELD_COUNT * sizeof(uint32_t),
		.fields = fields,
	};
	size = (size_t)((const uint8_t *)entry->name - fields) + strlen(entry->name);
	index->at += (size / ALIGNMENT + 1) * ALIGNMENT;
	index->left--;
	return true;
}

int index_entry_restamp(const struct index_entry *entry, int dir, const char *name)
{
	struct stat status;

	if (fstatat(dir, name, &status, AT_SYMLINK_NOFOLLOW) < 0)
		return -1;
	put_number(entry->fields, FIELD_CTIME, (uint64_t)status.st_ctim.tv_sec);
	put_number(entry->fields, FIELD_CTIME_NANOSECONDS, (uint64_t)status.st_ctim.tv_nsec);
	put_number(entry->fields, FIELD_MTIME, (uint64_t)status.st_mtim.tv_sec);
	put_number(entry->fields, FIELD_MTIME_NANOSECONDS, (uint64_t)status.st_mtim.tv_nsec);
	put_number(entry->fields, FIELD_INODE, status.st_ino);
	put_number(entry->fields, FIELD_SIZE, (uint64_t)status.st_size);
	return 0;
}

static void put_checksum(struct index_file *index)
{
	size_t size = index->data.size - index->id_size;
	uint8_t *data = (uint8_t *)index->data.data;
	struct hash sha256 = hash_begin();
	struct sha1_ctx sha1;

	if (index->id_size == HASH_SIZE) {
		hash_add(&sha256, data, size);
		hash_end(&sha256, data + size);
		return;
	}
	sha1_init(&sha1);
	sha1_update(&sha1, size, data);
#if NETTLE_VERSION_MAJOR >= 4
	sha1_digest(&sha1, data + size);
#else
	sha1_digest(&sha1, SHA1_DIGEST_SIZE, data + size);
#endif
}

int index_file_save(struct index_file *index, int dir, const char *name, struct error *err)
{
	put_checksum(index);
	if (remove_tree(dir, name) < 0 ||
	    fs_create(dir, name, index->data.data, index->data.size, 0644) < 0)
		return error_errno(err, "cannot write the index of a checkout");
	return 0;
}

void index_file_cleanup(struct index_file *index)
{
	bytes_cleanup(&index->data);
}
