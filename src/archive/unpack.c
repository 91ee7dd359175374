/* The manifest decides what is written. Each member must be the one that it has next. */
#include "archive/unpack.h"

#include <string.h>
#include <unistd.h>

#include "base/path.h"
#include "base/progress.h"
#include "snapshot/restore.h"

enum {
	/* What counts against the limit besides content. */
	DIRECTORY_COST = 4096,
	ENTRY_COST = 256,
	/* What tar may add, besides names: for each member, and once. */
	MEMBER_SLACK = 4096,
	ARCHIVE_SLACK = 1 << 20,
};

static uint64_t sum_of(uint64_t a, uint64_t b)
{
	return a + b < a ? UINT64_MAX : a + b;
}

struct extent {
	uint64_t unpacked, slack;
};

static void add_member(struct extent *extent, const char *path, uint64_t cost, uint64_t size)
{
	extent->unpacked = sum_of(extent->unpacked, sum_of(cost, size));
	extent->slack += MEMBER_SLACK + 2 * strlen(path);
}

static struct extent measure(const struct manifest *manifest, uint64_t own_size)
{
	struct extent extent = {own_size, ARCHIVE_SLACK};

	ARRAY_EACH(item, &manifest->changes) {
		add_member(&extent, item->path,
			   S_ISDIR(item->new.mode) ? DIRECTORY_COST : ENTRY_COST,
			   item->link ? 0 : item->new.size);
		if (item->link)
			extent.slack += 2 * strlen(item->link);
		if (item->has_text)
			add_member(&extent, item->path, 0, item->base.size);
	}
	ARRAY_EACH(repository, &manifest->repositories)
		for (enum git_load load = 0; load < LOAD_COUNT; load++)
			add_member(&extent, "", 0, repository->loads[load].size);
	return extent;
}

uint64_t unpack_size(const struct manifest *manifest, uint64_t own_size)
{
	return measure(manifest, own_size).unpacked;
}

static int too_large(uint64_t size, uint64_t limit, struct error *err)
{
	(void)error_refuse(err, "it unpacks to at least %ju bytes, and the limit is %ju",
			   (uintmax_t)size, (uintmax_t)limit);
	return error_hint(err, "if you trust it, raise the limit with --max-size SIZE");
}

static int hint_at_order(struct error *err)
{
	return error_hint(err,
			  "if it was packed again, its members must keep their names and order");
}

static int find_manifest(struct reader *reader, struct member *member, struct error *err)
{
	/* "tar -c ." starts with "./", which is a mistake and no threat. */
	if (reader_next(reader, member, err) < 0 && !text_equal(member->name, "./"))
		return -1;
	if (text_equal(member->name, MANIFEST_MEMBER) && S_ISREG(member->mode) && !member->hardlink)
		return 0;
	(void)error_set(err,
			"it is no archive of ephemeral's: it does not start with " MANIFEST_MEMBER);
	return hint_at_order(err);
}

int unpack_begin(struct unpacking *unpacking, int fd, uint64_t limit, struct error *err)
{
	struct reader *reader = &unpacking->reader;
	AUTO(bytes) struct bytes text = {0};
	uint8_t sum[HASH_SIZE];
	struct member member;

	if (reader_open(reader, fd, ARCHIVE_SLACK, err) < 0 ||
	    find_manifest(reader, &member, err) < 0)
		return -1;
	if (member.size > MANIFEST_LIMIT)
		return error_refuse(err, "its manifest is larger than %d MiB",
				    MANIFEST_LIMIT >> 20);
	if (member.size > limit)
		return too_large(member.size, limit, err);
	reader->allowance += member.size;
	if (reader_copy(reader, -1, &text, sum, err) < 0 ||
	    manifest_parse(&unpacking->manifest, text.data, text.size, err) < 0)
		return -1;
	unpacking->checksum = manifest_checksum(&text);

	struct extent extent = measure(&unpacking->manifest, text.size);

	reader->allowance = sum_of(extent.unpacked, extent.slack);
	return extent.unpacked > limit ? too_large(extent.unpacked, limit, err) : 0;
}

/* A member that is being read. */
struct intake {
	struct unpacking *unpacking;
	const struct fingerprint *wanted;
	char *name;
	struct member member;
	bool is_read;
};

static void intake_cleanup(struct intake *intake)
{
	free(intake->name);
}

static int disagrees(const struct intake *intake, const char *what, struct error *err)
{
	return error_refuse(err, "the %s of %.300s is not what its manifest says", what,
			    intake->name);
}

static int unexpected(const struct unpacking *unpacking, const struct member *member,
		      const char *wanted, struct error *err)
{
	const char *path = text_after(member->name, FILES_PREFIX);
	AUTO(mem) char *dir = path_parent(path ? path : "");
	const struct snapshot_item *parent = snapshot_items_find(&unpacking->manifest.changes, dir);

	if (parent && S_ISLNK(parent->new.mode))
		return error_refuse(err, "%.300s lies behind the symlink %.300s", path, dir);
	(void)error_refuse(err, "it holds %.300s where its manifest has %.300s", member->name,
			   wanted);
	return hint_at_order(err);
}

/* Reads the next header, which must be that of intake->name. */
static int expect(struct intake *intake, struct error *err)
{
	struct reader *reader = &intake->unpacking->reader;
	struct member *member = &intake->member;

	if (reader_next(reader, member, err) < 0)
		return -1;
	if (!member->name)
		return reader_finish(reader, err) < 0
			       ? -1
			       : error_refuse(err, "it lacks %.300s", intake->name);

	const char *rest = text_after(member->name, intake->name);

	if (!rest || (*rest && !(S_ISDIR(member->mode) && text_equal(rest, "/"))))
		return unexpected(intake->unpacking, member, intake->name, err);
	return 0;
}

static int check_link(const struct intake *intake, const char *link, struct error *err)
{
	const char *found = intake->member.hardlink;

	if (found && !(link && text_equal(text_after(found, FILES_PREFIX), link)))
		return error_refuse(err,
				    "%.300s is a hard link to %.300s, which its manifest does "
				    "not say",
				    intake->name, found);
	return link && !found ? disagrees(intake, "type", err) : 0;
}

static int take_content(struct intake *intake, int fd, struct bytes *kept, struct error *err)
{
	uint8_t sum[HASH_SIZE];

	intake->is_read = true;
	if (intake->member.size != intake->wanted->size)
		return disagrees(intake, "size", err);
	if (reader_copy(&intake->unpacking->reader, fd, kept, sum, err) < 0)
		return -1;
	return memcmp(sum, intake->wanted->hash, HASH_SIZE) == 0
		       ? 0
		       : disagrees(intake, "content", err);
}

/* A member that is no file of the session's. It takes over name. */
static int take_plain(struct unpacking *unpacking, char *name, const struct fingerprint *wanted,
		      int fd, struct bytes *kept, struct error *err)
{
	AUTO(intake)
	struct intake intake = {.unpacking = unpacking, .wanted = wanted, .name = name};

	if (expect(&intake, err) < 0 || check_link(&intake, NULL, err) < 0)
		return -1;
	if (!S_ISREG(intake.member.mode))
		return disagrees(&intake, "type", err);
	return take_content(&intake, fd, kept, err);
}

static int fill(void *intake, int fd, struct error *err)
{
	return take_content(intake, fd, NULL, err);
}

static int check_header(const struct intake *intake, const struct snapshot_item *item,
			struct error *err)
{
	const struct member *member = &intake->member;
	const char *target = member->symlink ? member->symlink : "";
	uint8_t sum[HASH_SIZE];

	if (check_link(intake, item->link, err) < 0)
		return -1;
	if (member->mode != item->new.mode)
		return disagrees(intake, (member->mode ^ item->new.mode) & S_IFMT ? "type" : "mode",
				 err);
	if ((item->link || !S_ISREG(member->mode)) && member->size > 0)
		return disagrees(intake, "size", err);
	if (!S_ISLNK(member->mode))
		return 0;
	base_hash_bytes(target, strlen(target), sum);
	if (strlen(target) != item->new.size || memcmp(sum, item->new.hash, HASH_SIZE) != 0)
		return disagrees(intake, "target", err);
	return 0;
}

static int take_change(struct unpacking *unpacking, struct restoring *restoring,
		       const struct snapshot_item *item, struct error *err)
{
	AUTO(intake) struct intake intake = {.unpacking = unpacking, .wanted = &item->new};

	intake.name = *item->path ? path_join(FILES_PREFIX, item->path) : path_parent(FILES_PREFIX);
	if (item->new.mode && (expect(&intake, err) < 0 || check_header(&intake, item, err) < 0))
		return -1;
	if (restore_item(restoring, item,
			 &(struct restored_item){intake.member.symlink, fill, &intake}, err) < 0)
		return -1;
	return S_ISREG(item->new.mode) && !item->link && !intake.is_read ? fill(&intake, -1, err)
									 : 0;
}

static int take_text(struct unpacking *unpacking, struct restoring *restoring,
		     const struct snapshot_item *item, struct error *err)
{
	AUTO(bytes) struct bytes text = {0};

	if (take_plain(unpacking, path_join(TEXTS_PREFIX, item->path), &item->base, -1, &text,
		       err) < 0)
		return -1;
	return restore_text(restoring, &text, err);
}

static int take_files(struct unpacking *unpacking, const struct session *session,
		      struct strings *notices, struct error *err)
{
	const struct snapshot_items *list = &unpacking->manifest.changes;
	AUTO(restoring) struct restoring restoring = RESTORING_INIT;

	if (restore_begin(&restoring, session, list, err) < 0)
		return -1;
	ARRAY_EACH(item, list) {
		progress_count((size_t)(item - list->items), list->count);
		if (take_change(unpacking, &restoring, item, err) < 0)
			return -1;
	}
	ARRAY_EACH(item, list)
		if (item->has_text && take_text(unpacking, &restoring, item, err) < 0)
			return -1;
	return restore_end(&restoring, notices, err);
}

static int take_load(struct unpacking *unpacking, const struct session *session, size_t repository,
		     enum git_load load, int *fd, struct error *err)
{
	const struct fingerprint *wanted =
		&unpacking->manifest.repositories.items[repository].loads[load];

	if (wanted->size == 0)
		return 0;
	*fd = openat(session->fd, "incoming", O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
	if (*fd < 0 || unlinkat(session->fd, "incoming", 0) < 0)
		return error_errno(err, "cannot write to %s", session->path);
	if (take_plain(unpacking, manifest_load_member(repository, load), wanted, *fd, NULL, err) <
	    0)
		return -1;
	return lseek(*fd, 0, SEEK_SET) < 0 ? error_errno(err, "cannot read %s", session->path) : 0;
}

static int take_repository(struct unpacking *unpacking, const struct session *session, size_t index,
			   struct strings *notices, struct error *err)
{
	AUTO(fd) int pack = -1;
	AUTO(fd) int edits = -1;

	if (take_load(unpacking, session, index, LOAD_PACK, &pack, err) < 0 ||
	    take_load(unpacking, session, index, LOAD_INDEX, &edits, err) < 0)
		return -1;
	return git_transfer_replay(&unpacking->manifest.repositories.items[index].transfer,
				   (int[]){[LOAD_PACK] = pack, [LOAD_INDEX] = edits}, session,
				   notices, err);
}

static int take_end(struct unpacking *unpacking, struct error *err)
{
	struct fingerprint wanted = {.size = strlen(unpacking->checksum)};
	struct member member;

	base_hash_bytes(unpacking->checksum, wanted.size, wanted.hash);
	if (take_plain(unpacking, text_copy(CHECKSUM_MEMBER), &wanted, -1, NULL, err) < 0 ||
	    reader_next(&unpacking->reader, &member, err) < 0)
		return -1;
	if (member.name)
		return unexpected(unpacking, &member, "nothing more", err);
	return reader_finish(&unpacking->reader, err);
}

int unpack_into(struct unpacking *unpacking, const struct session *session, struct strings *notices,
		struct error *err)
{
	manifest_tell_of_ignored(&unpacking->manifest, "it was exported without --all", notices);
	if (take_files(unpacking, session, notices, err) < 0)
		return -1;
	for (size_t i = 0; i < unpacking->manifest.repositories.count; i++)
		if (take_repository(unpacking, session, i, notices, err) < 0)
			return -1;
	return take_end(unpacking, err);
}

void unpacking_cleanup(struct unpacking *unpacking)
{
	reader_cleanup(&unpacking->reader);
	manifest_cleanup(&unpacking->manifest);
	free(unpacking->checksum);
}
