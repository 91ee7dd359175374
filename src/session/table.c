#include "session/table.h"

#include <endian.h>
#include <string.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/path.h"
#include "session/relocate.h"

enum {
	TABLE_FORMAT = 1,
	BLOCK = 65536
};

void table_begin_version(struct bytes *out, const char *kind, int version)
{
	bytes_printf(out, "ephemeral %s %d\n", kind, version);
}

void table_begin(struct bytes *out, const char *kind)
{
	table_begin_version(out, kind, TABLE_FORMAT);
}

void table_put_number(struct bytes *out, uint64_t number)
{
	number = htole64(number);
	bytes_add(out, &number, sizeof(number));
}

void table_put_text(struct bytes *out, const char *text)
{
	bytes_add_field(out, text ? text : "");
}

void table_put_blob(struct bytes *out, const void *data, size_t size)
{
	table_put_number(out, size);
	bytes_add(out, data, size);
}

void table_put_strings(struct bytes *out, const struct strings *strings)
{
	table_put_number(out, strings->count);
	ARRAY_EACH(text, strings)
		table_put_text(out, *text);
}

void table_put_entry(struct bytes *out, const struct entry *entry)
{
	table_put_number(out, entry->mode);
	if (!entry->mode)
		return;
	table_put_number(out, entry->inode);
	table_put_number(out, entry->size);
	table_put_number(out, (uint64_t)entry->mtime);
	table_put_number(out, (uint64_t)entry->ctime);
	table_put_number(out, (uint64_t)entry->btime);
}

struct saving {
	struct bytes *out;
	const struct table_records *records;
};

static int write_table(int fd, void *context)
{
	const struct saving *saving = context;
	struct bytes *out = saving->out;
	struct hash hash = hash_begin();
	uint8_t sum[HASH_SIZE];

	for (size_t i = 0; i < saving->records->count; i++) {
		saving->records->put(out, i, saving->records->context);
		if (out->size < BLOCK)
			continue;
		hash_add(&hash, out->data, out->size);
		if (fd_write(fd, out->data, out->size) < 0)
			return -1;
		bytes_truncate(out, 0);
	}
	hash_add(&hash, out->data, out->size);
	hash_end(&hash, sum);
	bytes_add(out, sum, sizeof(sum));
	return fd_write(fd, out->data, out->size);
}

int table_save_unsynced(const struct session *session, const char *path, struct bytes *out,
			struct error *err)
{
	AUTO(mem) char *parent = path_parent(path);
	AUTO(fd) int dir = fs_make_dirs(session->fd, parent, 0700);
	AUTO(fd)
	int fd = dir < 0 ? -1
			 : openat(dir, path_name(path), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC,
				  0600);

	if (fd < 0 || write_table(fd, &(struct saving){out, &(struct table_records){0}}) < 0)
		return error_errno(err, "cannot write %s/%s", session->path, path);
	return 0;
}

int table_save_with(const struct session *session, const char *path, struct bytes *out,
		    const struct table_records *records, struct error *err)
{
	AUTO(mem) char *parent = path_parent(path);
	AUTO(fd) int dir = fs_make_dirs(session->fd, parent, 0700);

	if (dir < 0 ||
	    fs_save_with(dir, path_name(path), write_table, &(struct saving){out, records}) < 0)
		return error_errno(err, "cannot write %s/%s", session->path, path);
	return 0;
}

int table_save(const struct session *session, const char *path, struct bytes *out,
	       struct error *err)
{
	return table_save_with(session, path, out, &(struct table_records){0}, err);
}

static bool has_checksum(const struct bytes *data)
{
	struct hash hash = hash_begin();
	uint8_t sum[HASH_SIZE];

	if (data->size < HASH_SIZE)
		return false;
	hash_add(&hash, data->data, data->size - HASH_SIZE);
	hash_end(&hash, sum);
	return memcmp(sum, data->data + data->size - HASH_SIZE, HASH_SIZE) == 0;
}

int table_load(struct table *table, const struct session *session, const char *path,
	       const char *kind, struct error *err)
{
	return table_load_up_to(table, session, path, kind, TABLE_FORMAT, err);
}

int table_load_up_to(struct table *table, const struct session *session, const char *path,
		     const char *kind, int newest, struct error *err)
{
	*table = (struct table){.session = session};
	if (fs_read(session->fd, path, SIZE_MAX, &table->data) < 0)
		return errno == ENOENT ? 0
				       : error_errno(err, "cannot read %s/%s", session->path, path);
	if (!has_checksum(&table->data))
		return session_damaged(session, path, err);
	bytes_truncate(&table->data, table->data.size - HASH_SIZE);
	for (int version = TABLE_FORMAT; version <= newest; version++) {
		AUTO(bytes) struct bytes header = {0};

		table_begin_version(&header, kind, version);
		if (text_after(bytes_text(&table->data), header.data)) {
			table->at = header.size;
			return 1;
		}
	}
	return session_damaged(session, path, err);
}

bool table_has_more(const struct table *table)
{
	return !table->unsound && table->at < table->data.size;
}

static const char *take(struct table *table, size_t size)
{
	if (!table_has_more(table) || size > table->data.size - table->at) {
		table->unsound = true;
		return NULL;
	}
	table->at += size;
	return table->data.data + table->at - size;
}

uint64_t table_number(struct table *table)
{
	const char *field = take(table, sizeof(uint64_t));
	uint64_t number = 0;

	if (field)
		memcpy(&number, field, sizeof(number));
	return le64toh(number);
}

const char *table_text(struct table *table)
{
	const char *field = take(table, strlen(bytes_text(&table->data) + table->at) + 1);

	return field ? field : "";
}

const char *table_path(struct table *table)
{
	const char *stored = table_text(table);

	if (!table->session || table->session->relocations.count == 0)
		return stored;

	char *path = relocate_stored_path(table->session, stored);

	strings_take(&table->relocated, path);
	return path;
}

void table_paths(struct table *table, struct strings *paths)
{
	for (uint64_t left = table_number(table); left > 0 && !table->unsound; left--)
		strings_add(paths, table_path(table));
}

char *table_optional_text(struct table *table)
{
	const char *text = table_text(table);

	return *text ? text_copy(text) : NULL;
}

const void *table_blob(struct table *table, size_t *size)
{
	*size = table_number(table);

	const char *field = *size ? take(table, *size) : NULL;

	if (!field)
		*size = 0;
	return field ? field : "";
}

void table_strings(struct table *table, struct strings *strings)
{
	for (uint64_t left = table_number(table); left > 0 && !table->unsound; left--)
		strings_add(strings, table_text(table));
}

struct entry table_entry(struct table *table)
{
	struct entry entry = {.mode = (uint32_t)table_number(table)};

	if (!entry.mode)
		return entry;
	entry.inode = table_number(table);
	entry.size = table_number(table);
	entry.mtime = (int64_t)table_number(table);
	entry.ctime = (int64_t)table_number(table);
	entry.btime = (int64_t)table_number(table);
	return entry;
}

void table_cleanup(struct table *table)
{
	bytes_cleanup(&table->data);
	strings_cleanup(&table->relocated);
}
