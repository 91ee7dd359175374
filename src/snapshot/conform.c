#include "snapshot/conform.h"

#include <nettle/base16.h>
#include <string.h>
#include <unistd.h>

#include "base/failure.h"
#include "base/fs/copy.h"
#include "base/path.h"
#include "git/blob.h"
#include "git/convert.h"
#include "git/run.h"

enum {
	CONVERTED_LIMIT = 32 << 20
};

/* A file whose base this checkout does not have, byte for byte. */
struct misfit {
	struct base *base;
	const char *name;
	struct bytes blob; /* in the index here */
};

struct conforming {
	struct restoring *restoring;
	const struct session *session;
	struct misfit *items;
	size_t count, capacity;
	struct strings skipped, modified; /* by the host's git; sorted */
	struct conversions smudged;
};

static void conforming_cleanup(struct conforming *conforming)
{
	ARRAY_EACH(misfit, conforming)
		bytes_cleanup(&misfit->blob);
	free(conforming->items);
	strings_cleanup(&conforming->skipped);
	strings_cleanup(&conforming->modified);
	conversions_cleanup(&conforming->smudged);
}

static bool is_base(const struct base *base, const struct bytes *text)
{
	uint8_t sum[HASH_SIZE];

	base_hash_bytes(bytes_text(text), text->size, sum);
	return memcmp(sum, base->hash, HASH_SIZE) == 0;
}

/* A pointer of LFS names its file by the same hash as a base does. */
static bool points_to(const struct bytes *blob, const struct base *base)
{
	char line[sizeof("\noid sha256:") + HASH_TEXT_SIZE] = "\noid sha256:";

	base16_encode_update(line + strlen(line), HASH_SIZE, base->hash);
	return text_after(bytes_text(blob), "version https://") && strstr(bytes_text(blob), line);
}

static struct version own_version(const struct conforming *conforming, const char *path)
{
	const struct layout *layout = &conforming->session->layout;
	int layer = layout_overlay_for(layout, path);
	struct version own;

	could_read(version_find(&own,
				changes_root(&conforming->restoring->changes, layer, SIDE_SESSION),
				path_below(path, layout->layers.items[layer].root)),
		   path);
	return own;
}

static bool read_own(const struct conforming *conforming, const char *path, struct bytes *text)
{
	struct version own = own_version(conforming, path);

	return S_ISREG(own.entry.mode) && own.entry.links == 1 &&
	       could_read(version_read(own, CONVERTED_LIMIT, text), path);
}

static int rewrite_own(const struct conforming *conforming, const char *path,
		       const struct bytes *text, struct error *err)
{
	struct version own = own_version(conforming, path);
	AUTO(fd) int fd = fs_open(own.dir, own.path, O_WRONLY | O_TRUNC);

	if (fd < 0 || fd_write(fd, bytes_text(text), text->size) < 0 ||
	    copy_set_mtime(fd, NULL, own.entry.mtime) < 0)
		return error_errno(err, "cannot write %s into the session", path);
	return 0;
}

static int set_endings_of_own(const struct conforming *conforming, const char *path, bool crlf,
			      struct error *err)
{
	AUTO(bytes) struct bytes text = {0};

	if (!read_own(conforming, path, &text) || !texts_is_text(bytes_text(&text), text.size))
		return 0;
	convert_endings(&text, crlf);
	return rewrite_own(conforming, path, &text, err);
}

static void take_hosts_as_base(struct base *base, const struct entry *host)
{
	*base = (struct base){.path = base->path, .entry = *host};
	base_add_hash(base, AT_FDCWD, base->path);
}

/* The session's version is new to this work tree, and so are the directories above it. */
static void make_absent(struct restoring *restoring, struct base *base)
{
	AUTO(mem) char *path = text_copy(base->path);
	struct entry host;

	while (base && could_read(fs_stat(AT_FDCWD, path, &host), path) && !host.mode) {
		AUTO(mem) char *below = path;

		*base = (struct base){.path = base->path};
		path = path_parent(below);
		base = baseline_find(&restoring->bases, path);
	}
}

/* The base as text: the archive's, or the blob that it turns out to be. */
static bool find_base_text(struct conforming *conforming, const struct misfit *misfit,
			   struct bytes *text)
{
	for (int crlf = 0; crlf <= 1; crlf++) {
		bytes_add(text, bytes_text(&misfit->blob), misfit->blob.size);
		if (crlf)
			convert_endings(text, true);
		if (is_base(misfit->base, text))
			return true;
		bytes_truncate(text, 0);
	}
	return texts_find(&conforming->restoring->texts, misfit->base, text);
}

static int conform_absent(struct conforming *conforming, const struct misfit *misfit,
			  struct bytes *base_text, struct error *err)
{
	const char *path = misfit->base->path;
	bool had_crlf = !bytes_equal(base_text, &misfit->blob) && convert_has_crlf(base_text);

	if (had_crlf)
		convert_endings(base_text, false);
	if (!strings_search(&conforming->skipped, misfit->name))
		return 0;
	if (!bytes_equal(base_text, &misfit->blob) && !points_to(&misfit->blob, misfit->base))
		return 0;
	make_absent(conforming->restoring, misfit->base);
	return had_crlf ? set_endings_of_own(conforming, path, false, err) : 0;
}

static int conform_endings(struct conforming *conforming, const struct misfit *misfit,
			   struct bytes *base_text, bool crlf, struct error *err)
{
	convert_endings(base_text, crlf);
	base_hash_bytes(bytes_text(base_text), base_text->size, misfit->base->hash);
	misfit->base->entry.size = base_text->size;
	if (restore_text(conforming->restoring, base_text, err) < 0)
		return -1;
	return set_endings_of_own(conforming, misfit->base->path, crlf, err);
}

static int conform_file(struct conforming *conforming, const struct misfit *misfit,
			struct error *err)
{
	struct base *base = misfit->base;
	AUTO(bytes) struct bytes base_text = {0};
	AUTO(bytes) struct bytes host_text = {0};
	bool has_text = find_base_text(conforming, misfit, &base_text);
	bool is_clean = !strings_search(&conforming->modified, misfit->name) &&
			!strings_search(&conforming->skipped, misfit->name);
	struct version host;

	if (!could_read(version_find(&host, AT_FDCWD, base->path), base->path))
		return 0;
	if (!host.entry.mode)
		return conform_absent(conforming, misfit, &base_text, err);
	if (!S_ISREG(host.entry.mode))
		return 0;
	if (is_clean && points_to(&misfit->blob, base)) {
		take_hosts_as_base(base, &host.entry);
		return 0;
	}
	could_read(version_read(host, TEXT_LIMIT, &host_text), base->path);

	bool are_texts = has_text && texts_is_text(bytes_text(&base_text), base_text.size) &&
			 host_text.size > 0;

	if (are_texts && !convert_has_crlf(&misfit->blob) &&
	    convert_has_crlf(&host_text) != convert_has_crlf(&base_text))
		return conform_endings(conforming, misfit, &base_text, convert_has_crlf(&host_text),
				       err);
	if (!is_clean || !is_base(base, &misfit->blob))
		return 0;

	AUTO(bytes) struct bytes own = {0};

	take_hosts_as_base(base, &host.entry);
	if (read_own(conforming, base->path, &own))
		conversions_add(&conforming->smudged, misfit->name, &own);
	return 0;
}

/* A base that restore.c bound to the host's entry has that entry's birth time. */
static void find_misfits(struct conforming *conforming)
{
	ARRAY_EACH(row, &conforming->restoring->bases) {
		struct base *base = &row->base;
		const char *name = path_below(base->path, conforming->session->layout.workspace);

		if (S_ISREG(base->entry.mode) && base->has_hash && base->entry.btime == -1 &&
		    !strchr(name, '\n') && !path_below(name, ".git"))
			*ARRAY_PUSH(conforming) = (struct misfit){.base = base, .name = name};
	}
}

/* An assume-unchanged file has its tag in lower case, and may hold the user's edits. */
static void list_marked(struct conforming *conforming)
{
	AUTO(bytes) struct bytes out = {0};
	struct git_call call = {.work_tree = conforming->session->layout.workspace, .out = &out};
	size_t at = 0;

	if (git_ask(&call, GIT("ls-files", "-z", "-v", "--cached", "--modified")) != 0)
		return;
	for (const char *line; (line = bytes_next(&out, &at, '\0'));)
		if (strlen(line) > 2 && *line != 'H')
			strings_add(strchr("Ss", *line) ? &conforming->skipped
							: &conforming->modified,
				    line + 2);
	strings_sort(&conforming->skipped);
	strings_sort(&conforming->modified);
}

int conform_to_checkout(struct restoring *restoring, struct error *err)
{
	const struct session *session = restoring->changes.session;
	const char *workspace = session->layout.workspace;
	AUTO(conforming)
	struct conforming conforming = {.restoring = restoring, .session = session};
	AUTO(bytes) struct bytes wanted = {0};
	AUTO(bytes) struct bytes blobs = {0};
	size_t at = 0;

	if (session->layout.git_dir && blob_may_filter(workspace))
		find_misfits(&conforming);
	ARRAY_EACH(misfit, &conforming)
		bytes_printf(&wanted, ":0:%s\n", misfit->name);
	if (conforming.count == 0 ||
	    git_ask(&(struct git_call){.work_tree = workspace, .input = &wanted, .out = &blobs},
		    GIT("cat-file", "--batch")) != 0)
		return failure_check(err);
	list_marked(&conforming);
	ARRAY_EACH(misfit, &conforming)
		if (blob_next_of_batch(&blobs, &at, &misfit->blob) &&
		    conform_file(&conforming, misfit, err) < 0)
			return -1;
	if (convert_through_filters(session, &conforming.smudged, TO_WORK_TREE, err) < 0)
		return -1;
	ARRAY_EACH(file, &conforming.smudged) {
		AUTO(mem) char *path = path_join(workspace, file->name);

		if (rewrite_own(&conforming, path, &file->content, err) < 0)
			return -1;
	}
	return failure_check(err);
}
