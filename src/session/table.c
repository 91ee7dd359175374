#include "session/table.h"

#include <endian.h>
#include <string.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/path.h"

enum {
	TABLE_FORMAT = 1,
	BLOCK = 65536,
	WINDOW = 8192
};

void table_begin(struct bytes *out, const char *kind)
{
	bytes_printf(out, "ephemeral %s %d\n", kind, TABLE_FORMAT);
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

/* Makes the window the size bytes at offset. */
static int move_window(struct table_file *file, uint64_t offset, size_t size)
{
	struct bytes *window = &file->window;

	if (size >= window->capacity) {
		window->capacity = size + 1;
		window->data = mem_resize(window->data, window->capacity, 1);
	}

	long got = lseek(file->fd, (off_t)offset, SEEK_SET) < 0
			   ? -1
			   : fd_read(file->fd, window->data, size);

	file->offset = offset;
	window->size = got == (long)size ? size : 0;
	window->data[window->size] = '\0';
	if (got >= 0 && got != (long)size)
		errno = ENODATA; /* it shrank */
	return got == (long)size ? 0 : -1;
}

static size_t up_to_end(const struct table_file *file, uint64_t offset, size_t size)
{
	return file->end - offset < size ? (size_t)(file->end - offset) : size;
}

/* Gives whether the file has the header and its checksum, or -1. */
static int verify(struct table_file *file, const char *header)
{
	struct hash hash = hash_begin();
	uint8_t sum[HASH_SIZE];

	for (uint64_t at = 0; at < file->end; at += file->window.size) {
		if (move_window(file, at, up_to_end(file, at, BLOCK)) < 0)
			return -1;
		if (at == 0 && !text_after(file->window.data, header))
			return 0;
		hash_add(&hash, file->window.data, file->window.size);
	}
	hash_end(&hash, sum);
	if (move_window(file, file->end, sizeof(sum)) < 0)
		return -1;
	return memcmp(sum, file->window.data, sizeof(sum)) == 0;
}

static int cannot_read(const struct session *session, const char *path, struct error *err)
{
	return error_errno(err, "cannot read %s/%s", session->path, path);
}

int table_open(struct table_file *file, const struct session *session, const char *path,
	       const char *kind, struct error *err)
{
	AUTO(bytes) struct bytes header = {0};
	struct entry entry;

	*file = (struct table_file){.fd = fs_open_file(session->fd, path), .is_open = true};
	if (file->fd < 0 && errno == ENOENT)
		return 0;
	if (file->fd < 0 || fs_stat(file->fd, "", &entry) < 0)
		return cannot_read(session, path, err);
	table_begin(&header, kind);
	if (entry.size < header.size + HASH_SIZE)
		return session_damaged(session, path, err);
	file->start = header.size;
	file->end = entry.size - HASH_SIZE;

	int sound = verify(file, header.data);

	if (sound < 0)
		return cannot_read(session, path, err);
	return sound ? 1 : session_damaged(session, path, err);
}

bool table_read_record(struct table_file *file, uint64_t *offset,
		       void (*get)(struct table *table, void *record), void *record)
{
	/* First from the window as it is, then from ever larger ones that begin with the record. */
	for (size_t size = WINDOW;; size *= 2) {
		if (*offset >= file->offset && *offset - file->offset < file->window.size) {
			struct table table = {.data = file->window, .at = *offset - file->offset};

			get(&table, record);
			if (!table.unsound) {
				*offset = file->offset + table.at;
				return true;
			}
		}
		bool is_cut_short = size > WINDOW && file->offset + file->window.size == file->end;

		if (is_cut_short ||
		    move_window(file, *offset, up_to_end(file, *offset, size)) < 0) {
			file->code = is_cut_short ? 0 : errno;
			file->unsound = true;
			return false;
		}
	}
}

void table_file_cleanup(struct table_file *file)
{
	if (file->is_open)
		fd_cleanup(&file->fd);
	bytes_cleanup(&file->window);
}

int table_load(struct table *table, const struct session *session, const char *path,
	       const char *kind, struct error *err)
{
	AUTO(table_file) struct table_file file = {0};
	int found = table_open(&file, session, path, kind, err);

	*table = (struct table){0};
	if (found <= 0)
		return found;
	if (move_window(&file, 0, file.end) < 0)
		return cannot_read(session, path, err);
	*table = (struct table){.data = file.window, .at = file.start};
	file.window = (struct bytes){0};
	return 1;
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
}
