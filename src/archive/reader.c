#include "archive/reader.h"

#include <archive.h>
#include <archive_entry.h>
#include <string.h>
#include <unistd.h>

#include "archive/manifest_check.h"

enum {
	BLOCK = 65536,
	TAR_RECORD = 512,
	TAR_END = 2 * TAR_RECORD, /* of zeros */
};

static la_ssize_t read_input(struct archive *raw, void *context, const void **data)
{
	struct reader *reader = context;
	long n = fd_read(reader->fd, reader->input, BLOCK);

	(void)raw;
	*data = reader->input;
	if (n < 0)
		reader->code = errno;
	return n;
}

static size_t count_last_zeros(const char *data, size_t size)
{
	size_t count = 0;

	while (count < size && data[size - 1 - count] == 0)
		count++;
	return count;
}

static la_ssize_t expand(struct archive *tar, void *context, const void **data)
{
	struct reader *reader = context;
	la_ssize_t n = reader->is_ended ? 0 : archive_read_data(reader->raw, reader->output, BLOCK);

	(void)tar;
	*data = reader->output;
	reader->is_ended = n <= 0;
	reader->is_broken |= n < 0;
	if (n <= 0)
		return n < 0 ? -1 : 0;

	size_t zeros = count_last_zeros(reader->output, (size_t)n);

	reader->zeros = zeros + (zeros == (size_t)n ? reader->zeros : 0);
	reader->expanded += (uint64_t)n;
	reader->is_overrun |= reader->expanded > reader->allowance;
	return reader->is_overrun ? -1 : n;
}

/* A decompressor cannot tell a file that was cut short from one that is damaged. */
static int failed(const struct reader *reader, struct error *err)
{
	errno = reader->code;
	if (reader->code)
		return error_errno(err, "it cannot be read");
	if (reader->is_overrun)
		return error_refuse(err, "it expands to more than its manifest says");
	if (!reader->entry && !reader->is_broken)
		return error_set(err, "it is not a tar file");
	return error_refuse(err, "it is cut short or damaged");
}

int reader_open(struct reader *reader, int fd, uint64_t allowance, struct error *err)
{
	struct archive_entry *whole;

	*reader = (struct reader){.raw = archive_read_new(),
				  .tar = archive_read_new(),
				  .allowance = allowance,
				  .fd = fd,
				  .input = mem_resize(NULL, BLOCK, 1),
				  .output = mem_resize(NULL, BLOCK, 1)};
	if (!reader->raw || !reader->tar)
		mem_exhausted();
	archive_read_support_filter_bzip2(reader->raw);
	archive_read_support_filter_gzip(reader->raw);
	archive_read_support_filter_xz(reader->raw);
	archive_read_support_filter_zstd(reader->raw);
	archive_read_support_format_empty(reader->raw);
	archive_read_support_format_raw(reader->raw);
	archive_read_support_format_tar(reader->tar);

	int status = archive_read_open(reader->raw, reader, NULL, read_input, NULL);

	/*
	 * Compression inside compression is refused, since only the last stage's output can be
	 * counted against the limit. libarchive counts the file itself as a filter too.
	 */
	if (status == ARCHIVE_OK && archive_filter_count(reader->raw) > 2)
		return error_refuse(err, "it is compressed more than once");
	if (status == ARCHIVE_OK)
		status = archive_read_next_header(reader->raw, &whole);
	if (status == ARCHIVE_EOF)
		return error_set(err, "it is empty");
	reader->is_broken = status != ARCHIVE_OK;
	if (reader->is_broken ||
	    archive_read_open(reader->tar, reader, NULL, expand, NULL) != ARCHIVE_OK)
		return failed(reader, err);
	return 0;
}

static int check_member(struct archive_entry *entry, const struct member *member, struct error *err)
{
	const char *name = member->name, *attr;
	AUTO(mem)
	char *path = text_copy_n(name, strlen(name) - (*name && text_ends_with(name + 1, "/")));
	const void *value;
	size_t size;

	if (check_path(path, err) < 0)
		return -1;
	if (S_ISCHR(member->mode) || S_ISBLK(member->mode))
		return error_refuse(err, "%.300s is a device", name);
	if (!S_ISREG(member->mode) && !S_ISDIR(member->mode) && !S_ISLNK(member->mode))
		return error_refuse(err, "%.300s is no file, directory or symlink", name);
	archive_entry_xattr_reset(entry);
	if (archive_entry_xattr_next(entry, &attr, &value, &size) != ARCHIVE_OK)
		return 0;
	if (check_attr(name, attr, err) < 0)
		return -1;
	return error_refuse(err, "%.300s has an attribute outside the manifest", name);
}

int reader_next(struct reader *reader, struct member *member, struct error *err)
{
	struct archive_entry *entry;
	int status = archive_read_next_header(reader->tar, &entry);

	*member = (struct member){0};
	if (status == ARCHIVE_EOF)
		return 0;
	/*
	 * libarchive warns of a name that does not fit the locale, and then hands the name over as
	 * it is.
	 */
	if ((status != ARCHIVE_OK && status != ARCHIVE_WARN) || !archive_entry_pathname(entry))
		return failed(reader, err);
	reader->entry = entry;
	*member = (struct member){.name = archive_entry_pathname(entry),
				  .mode = archive_entry_mode(entry),
				  .size = (uint64_t)archive_entry_size(entry),
				  .symlink = archive_entry_symlink(entry),
				  .hardlink = archive_entry_hardlink(entry)};
	if (member->hardlink)
		member->mode = S_IFREG | (member->mode & ALLPERMS);
	return check_member(entry, member, err);
}

/* A block of zeros becomes a hole, so that a sparse file stays one. */
static int write_block(int fd, const char *block, size_t size)
{
	if (size < BLOCK || count_last_zeros(block, size) < size)
		return fd_write(fd, block, size);

	off_t end = lseek(fd, BLOCK, SEEK_CUR);

	return end < 0 ? -1 : ftruncate(fd, end);
}

int reader_copy(struct reader *reader, int fd, struct bytes *kept, uint8_t sum[HASH_SIZE],
		struct error *err)
{
	uint64_t left = (uint64_t)archive_entry_size(reader->entry);
	struct hash hash = hash_begin();
	char block[BLOCK];

	while (left > 0) {
		la_ssize_t n = archive_read_data(reader->tar, block, left < BLOCK ? left : BLOCK);

		if (n <= 0)
			return failed(reader, err);
		hash_add(&hash, block, (size_t)n);
		if (kept)
			bytes_add(kept, block, (size_t)n);
		if (fd >= 0 && write_block(fd, block, (size_t)n) < 0)
			return error_errno(err, "cannot write to the session");
		left -= (uint64_t)n;
	}
	hash_end(&hash, sum);
	return 0;
}

int reader_finish(struct reader *reader, struct error *err)
{
	uint64_t end = (uint64_t)archive_read_header_position(reader->tar);
	const void *data;

	while (expand(NULL, reader, &data) > 0)
		continue;
	if (reader->is_broken || reader->is_overrun || reader->expanded < end + TAR_END)
		return failed(reader, err);
	if (reader->expanded - reader->zeros > end)
		return error_refuse(err, "something follows its end");
	return 0;
}

void reader_cleanup(struct reader *reader)
{
	archive_read_free(reader->tar);
	archive_read_free(reader->raw);
	free(reader->input);
	free(reader->output);
	*reader = (struct reader){0};
}
