/*
 * The format is GNU tar's, which takes a name of any length and any bytes as it is. What that
 * cannot hold (attributes, nanoseconds) is in the manifest.
 */
#include "archive/pack.h"

#include <archive.h>
#include <archive_entry.h>
#include <string.h>

#include "archive/manifest.h"
#include "archive/unpack.h"
#include "base/clock.h"
#include "base/progress.h"
#include "snapshot/capture.h"

struct packing {
	const struct destination *destination;
	struct archive *tar;
	struct archive_entry *entry;
	bool is_broken;
	int code; /* errno of the write that failed */
	struct capture capture;
	struct manifest manifest;
	struct {
		struct bytes (*items)[LOAD_COUNT]; /* for each of the manifest's repositories */
		size_t count, capacity;
	} loads;
	uint64_t size; /* as an import counts it */
	int64_t time;  /* for the members that are not the session's files */
};

static void packing_cleanup(struct packing *packing)
{
	packing->is_broken = true; /* an archive that was not finished must not get an end */
	archive_write_free(packing->tar);
	archive_entry_free(packing->entry);
	capture_cleanup(&packing->capture);
	manifest_cleanup(&packing->manifest);
	for (size_t i = 0; i < packing->loads.count; i++)
		for (enum git_load load = 0; load < LOAD_COUNT; load++)
			bytes_cleanup(&packing->loads.items[i][load]);
	free(packing->loads.items);
}

/*
 * After a failure the remaining output is dropped, since libarchive only frees an archive that it
 * could close.
 */
static la_ssize_t write_out(struct archive *tar, void *context, const void *data, size_t size)
{
	struct packing *packing = context;

	(void)tar;
	if (!packing->is_broken && fd_write(packing->destination->fd, data, size) < 0) {
		packing->is_broken = true;
		packing->code = errno;
	}
	return (la_ssize_t)size;
}

static int check(const struct packing *packing, bool went_well, struct error *err)
{
	const char *why = archive_error_string(packing->tar);

	errno = packing->code;
	if (packing->is_broken)
		return error_errno(err, "cannot write the archive");
	return went_well ? 0
			 : error_set(err, "cannot write the archive: %s", why ? why : "unknown");
}

static int open_tar(struct packing *packing, struct error *err)
{
	const char *filter = packing->destination->filter;
	struct archive *tar = packing->tar = archive_write_new();

	packing->entry = archive_entry_new();
	if (!tar || !packing->entry)
		mem_exhausted();
	if (archive_write_set_format_gnutar(tar) != ARCHIVE_OK)
		return check(packing, false, err);
	/* The warning says that libarchive will run the compressor as a program. */
	if (filter && archive_write_add_filter_by_name(tar, filter) < ARCHIVE_WARN)
		return check(packing, false, err);
	if (archive_write_set_bytes_in_last_block(tar, 1) != ARCHIVE_OK)
		return check(packing, false, err);
	return check(packing, archive_write_open(tar, packing, NULL, write_out, NULL) == ARCHIVE_OK,
		     err);
}

static void begin_member(struct packing *packing, const char *prefix, const char *path,
			 uint32_t mode, int64_t mtime)
{
	AUTO(mem) char *name = text_format("%s%s", prefix, path);

	archive_entry_clear(packing->entry);
	archive_entry_copy_pathname(packing->entry, name);
	archive_entry_set_mode(packing->entry, mode);
	archive_entry_set_mtime(packing->entry, mtime > 0 ? mtime / SECOND : 0, 0);
}

static int put_header(struct packing *packing, uint64_t size, struct error *err)
{
	archive_entry_set_size(packing->entry, (la_int64_t)size);
	return check(packing, archive_write_header(packing->tar, packing->entry) == ARCHIVE_OK,
		     err);
}

static int put_data(struct packing *packing, const void *data, size_t size, struct error *err)
{
	return check(packing,
		     size == 0 || archive_write_data(packing->tar, data, size) == (la_ssize_t)size,
		     err);
}

static int put_bytes(struct packing *packing, const char *prefix, const char *path,
		     const struct bytes *content, struct error *err)
{
	begin_member(packing, prefix, path, S_IFREG | 0644, packing->time);
	if (put_header(packing, content->size, err) < 0)
		return -1;
	return put_data(packing, content->data, content->size, err);
}

static int put_file(struct packing *packing, const struct snapshot_item *item, struct error *err)
{
	AUTO(fd) int fd = capture_open(&packing->capture, item, err);
	char block[65536];

	if (fd < 0 || put_header(packing, item->new.size, err) < 0)
		return -1;
	for (uint64_t left = item->new.size; left > 0;) {
		long n = fd_read(fd, block, left < sizeof(block) ? left : sizeof(block));

		if (n == 0)
			errno = ENODATA;
		if (n <= 0)
			return error_errno(err, "cannot read %s", item->path);
		if (put_data(packing, block, (size_t)n, err) < 0)
			return -1;
		left -= (uint64_t)n;
	}
	return 0;
}

static int put_change(struct packing *packing, const struct snapshot_item *item, struct error *err)
{
	AUTO(bytes) struct bytes target = {0};

	begin_member(packing, FILES_PREFIX, item->path, item->new.mode, item->mtime);
	if (item->link) {
		bytes_printf(&target, FILES_PREFIX "%s", item->link);
		archive_entry_copy_hardlink(packing->entry, target.data);
	} else if (S_ISREG(item->new.mode)) {
		return put_file(packing, item, err);
	} else if (S_ISLNK(item->new.mode)) {
		if (capture_read_link(&packing->capture, item, &target, err) < 0)
			return -1;
		archive_entry_copy_symlink(packing->entry, bytes_text(&target));
	}
	return put_header(packing, 0, err);
}

static int put_text(struct packing *packing, const struct snapshot_item *item, struct error *err)
{
	AUTO(bytes) struct bytes text = {0};

	if (capture_read_text(&packing->capture, item, &text, err) < 0)
		return -1;
	return put_bytes(packing, TEXTS_PREFIX, item->path, &text, err);
}

static int put_loads(struct packing *packing, struct error *err)
{
	for (size_t i = 0; i < packing->loads.count; i++) {
		for (enum git_load load = 0; load < LOAD_COUNT; load++) {
			const struct bytes *content = &packing->loads.items[i][load];
			AUTO(mem) char *name = manifest_load_member(i, load);

			if (content->size > 0 && put_bytes(packing, "", name, content, err) < 0)
				return -1;
		}
	}
	return 0;
}

/*
 * The session may be discarded on the strength of this archive, so an import must be able to read
 * it.
 */
static int put_manifest(struct packing *packing, struct bytes *checksum, struct error *err)
{
	AUTO(bytes) struct bytes text = {0};
	AUTO(manifest) struct manifest again = {0};

	manifest_write(&packing->manifest, &text);
	if (text.size > MANIFEST_LIMIT)
		return error_set(err, "there are too many changes for one archive");
	if (manifest_parse(&again, text.data, text.size, err) < 0) {
		err->status = STATUS_FAILED;
		*err->hint = '\0';
		return error_prefix(err, "the archive could not be imported");
	}

	packing->size = unpack_size(&again, text.size);

	AUTO(mem) char *line = manifest_checksum(&text);

	bytes_add_text(checksum, line);
	return put_bytes(packing, "", MANIFEST_MEMBER, &text, err);
}

static int put_all(struct packing *packing, struct error *err)
{
	const struct snapshot_items *list = &packing->manifest.changes;
	AUTO(bytes) struct bytes checksum = {0};

	if (open_tar(packing, err) < 0 || put_manifest(packing, &checksum, err) < 0)
		return -1;
	ARRAY_EACH(item, list) {
		progress_count((size_t)(item - list->items), list->count);
		if (item->new.mode && put_change(packing, item, err) < 0)
			return -1;
	}
	ARRAY_EACH(item, list)
		if (item->has_text && put_text(packing, item, err) < 0)
			return -1;
	if (put_loads(packing, err) < 0 ||
	    put_bytes(packing, "", CHECKSUM_MEMBER, &checksum, err) < 0)
		return -1;
	return check(packing, archive_write_close(packing->tar) == ARCHIVE_OK, err);
}

static int add_repository(struct packing *packing, const struct session *session, size_t index,
			  struct strings *notices, struct error *err)
{
	struct manifest_repository *repository = ARRAY_PUSH(&packing->manifest.repositories);
	struct bytes *loads = *ARRAY_PUSH(&packing->loads);
	int made = git_transfer_make(&repository->transfer, loads, session, index, notices, err);

	for (enum git_load load = 0; load < LOAD_COUNT; load++) {
		repository->loads[load].size = loads[load].size;
		base_hash_bytes(loads[load].data, loads[load].size, repository->loads[load].hash);
	}
	if (made == 0) {
		git_transfer_cleanup(&repository->transfer);
		packing->manifest.repositories.count--;
		packing->loads.count--;
	}
	return made < 0 ? -1 : 0;
}

static void leave_ignored(struct selection *selection, struct manifest *manifest,
			  struct strings *notices)
{
	AUTO(selection) struct selection ignored = ignored_part_for_archive(selection->changes);

	ignored_part_remove(selection, &ignored);
	ignored_brief_make(&manifest->ignored, &ignored);
	manifest_tell_of_ignored(manifest, "--all adds them", notices);
}

int pack_changes(const struct changes *changes, bool with_ignored,
		 const struct destination *destination, struct strings *notices, struct error *err)
{
	const struct session *session = changes->session;
	AUTO(packing)
	struct packing packing = {
		.destination = destination, .capture = CAPTURE_INIT, .time = session->changed};
	struct manifest *manifest = &packing.manifest;
	AUTO(selection) struct selection selection = selection_new(changes, true);

	if (!with_ignored)
		leave_ignored(&selection, manifest, notices);
	manifest->program = text_copy(session->program);
	manifest->exit_status = session->exit_status;
	if (session->ended > session->started)
		manifest->seconds = (session->ended - session->started) / SECOND;
	if (capture_changes(&packing.capture, &selection, &manifest->changes, notices, err) < 0)
		return -1;
	for (size_t i = 0; i < session->repositories.count; i++)
		if (add_repository(&packing, session, i, notices, err) < 0)
			return -1;
	if (put_all(&packing, err) < 0)
		return -1;
	if (packing.size > UNPACK_DEFAULT_LIMIT)
		strings_take(
			notices,
			text_format("the archive is so large that its import needs --max-size %juG",
				    (uintmax_t)(packing.size >> 30) + 1));
	return 0;
}
