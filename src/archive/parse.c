/* Reads a manifest. Anyone may have written it, so all that later steps rely on is checked here. */
#include <jansson.h>
#include <limits.h>
#include <nettle/base16.h>
#include <string.h>

#include "archive/manifest.h"
#include "base/path.h"
#include "changes/texts.h"

enum {
	LINE_LIMIT = 1 << 20,
	DEPTH_LIMIT = 401, /* a file in the deepest directory that a review enters */
	ATTR_VALUE_LIMIT = 65536,
	PROGRAM_LIMIT = 255,
	REPOSITORY_LIMIT = 1024,
	MOVE_LIMIT = 20000,
	SECONDS_LIMIT = 1 << 30,
};

#define HEX_DIGITS "0123456789abcdef"

/* The readers of single values give false for one that is malformed. */

static bool read_hex(const char *text, size_t size, uint8_t *out)
{
	struct base16_decode_ctx decoder;
	size_t decoded;

	base16_decode_init(&decoder);
	return strnlen(text, 2 * size) == 2 * size &&
	       base16_decode_update(&decoder, &decoded, out, 2 * size, text) && decoded == size;
}

static bool read_bytes(const char *text, struct bytes *out)
{
	while (*text) {
		size_t plain = strcspn(text, "%");
		uint8_t byte;

		bytes_add(out, text, plain);
		text += plain;
		if (!*text)
			break;
		if (!read_hex(text + 1, 1, &byte))
			return false;
		bytes_add(out, &byte, 1);
		text += 3;
	}
	return true;
}

static bool read_text(const char *text, char **out)
{
	AUTO(bytes) struct bytes raw = {0};

	if (!read_bytes(text, &raw) || strlen(bytes_text(&raw)) != raw.size)
		return false;
	*out = text_copy(bytes_text(&raw));
	return true;
}

static bool read_octal(const char *text, uint32_t *number)
{
	size_t length = strspn(text, "01234567");

	*number = (uint32_t)strtoul(text, NULL, 8);
	return length > 0 && length <= 6 && !text[length];
}

static bool is_hash(const char *text)
{
	return strspn(text, HEX_DIGITS) == HASH_TEXT_SIZE - 1 && !text[HASH_TEXT_SIZE - 1];
}

static bool read_content(json_int_t size, const char *hash, struct version *version)
{
	version->is_known = true;
	version->size = (uint64_t)size;
	return size >= 0 && hash && is_hash(hash) && read_hex(hash, HASH_SIZE, version->hash);
}

static int malformed(struct error *err)
{
	return error_refuse(err, "its manifest is malformed");
}

int manifest_check_path(const char *path, struct error *err)
{
	size_t depth = 0;

	if (*path == '/')
		return error_refuse(err, "%.300s is an absolute path", path);
	for (const char *name = path;; name++) {
		size_t length = strcspn(name, "/");

		if (length == 2 && text_after(name, ".."))
			return error_refuse(err, "%.300s has \"..\" in its path", path);
		if (length == 0 || (length == 1 && *name == '.'))
			return error_refuse(err, "\"%.300s\" is not a plain path", path);
		if (length > NAME_MAX || ++depth > DEPTH_LIMIT)
			return error_refuse(err, "%.100s... has too long a path", path);
		name += length;
		if (!*name)
			return 0;
	}
}

/* "." stands for the workspace. */
static int read_path(const char *text, char **path, struct error *err)
{
	if (!read_text(text_equal(text, ".") ? "" : text, path))
		return malformed(err);
	return text_equal(text, ".") ? 0 : manifest_check_path(*path, err);
}

int manifest_check_attr(const char *path, const char *name, struct error *err)
{
	if (text_after(name, "user.overlay.") || text_after(name, "trusted.overlay."))
		return error_refuse(err, "%.300s has the overlay attribute %.300s", path, name);
	if (!text_after(name, "user.") || text_equal(name, "user.") || strlen(name) > NAME_MAX)
		return error_refuse(err,
				    "%.300s has the attribute %.300s, which no change may have",
				    path, name);
	return 0;
}

static int read_attrs(json_t *attrs, const char *path, struct version *version, struct error *err)
{
	size_t last = 0;

	if (!json_is_array(attrs) || !(S_ISREG(version->mode) || S_ISDIR(version->mode)))
		return malformed(err);
	for (size_t i = 0; i < json_array_size(attrs); i++) {
		AUTO(bytes) struct bytes value = {0};
		AUTO(mem) char *name = NULL;
		const char *name_text, *value_text;

		if (json_unpack(json_array_get(attrs, i), "[s s !]", &name_text, &value_text) < 0 ||
		    !read_text(name_text, &name) || !read_bytes(value_text, &value))
			return malformed(err);
		if (manifest_check_attr(path, name, err) < 0)
			return -1;
		if (value.size > ATTR_VALUE_LIMIT ||
		    (i > 0 && strcmp(version->attrs.data + last, name) >= 0))
			return malformed(err);
		last = version->attrs.size;
		version_add_attr(&version->attrs, name, &value);
	}
	return 0;
}

static int read_version(json_t *object, const char *path, struct version *version,
			struct error *err)
{
	const char *mode, *hash = NULL;
	json_int_t size = -1;
	json_t *attrs = NULL;

	if (!object)
		return 0;
	if (json_unpack(object, "{s:s s?I s?s s?o !}", "mode", &mode, "size", &size, "sha256",
			&hash, "attrs", &attrs) < 0 ||
	    !read_octal(mode, &version->mode) || !(version->mode & S_IFMT))
		return malformed(err);
	version->is_known = S_ISDIR(version->mode);
	if ((hash || size != -1) && (S_ISDIR(version->mode) || !read_content(size, hash, version)))
		return malformed(err);
	return attrs ? read_attrs(attrs, path, version, err) : 0;
}

static int check_sides(const struct portable *item, struct error *err)
{
	uint32_t base = item->base.mode, new = item->new.mode;

	if (S_ISCHR(new) || S_ISBLK(new))
		return error_refuse(err, "%.300s is a device", item->path);
	if (new && !S_ISREG(new) && !S_ISDIR(new) && !S_ISLNK(new))
		return error_refuse(err, "%.300s is no file, directory or symlink", item->path);
	if (!*item->path && !(S_ISDIR(base) && S_ISDIR(new)))
		return error_refuse(err, "it would replace the workspace itself");
	if ((new ? !item->new.is_known : !base) ||
	    (S_ISLNK(new) && (item->new.size == 0 || item->new.size >= PATH_MAX)) ||
	    (item->has_text &&
	     (!S_ISREG(base) || !item->base.is_known || item->base.size > TEXT_LIMIT)))
		return malformed(err);
	return 0;
}

/* item is the last of the list. */
static int check_place(const struct portables *list, const struct portable *item, struct error *err)
{
	AUTO(mem) char *dir = path_parent(item->path);

	if (list->count > 1 && path_compare(item[-1].path, item->path) >= 0)
		return error_refuse(err, "its manifest lists %.300s twice, or out of order",
				    item->path);
	if (!*dir)
		return 0;

	const struct portable *parent = portables_find(list, dir);

	if (parent && (S_ISDIR(parent->new.mode) || (!item->new.mode &&S_ISDIR(parent->base.mode))))
		return 0;
	if (parent && S_ISLNK(parent->new.mode))
		return error_refuse(err, "%.300s lies behind the symlink %.300s", item->path, dir);
	return error_refuse(err, "%.300s is in no directory of the archive's", item->path);
}

static int check_link(const struct portables *list, const struct portable *item, struct error *err)
{
	const struct portable *first = item->link ? portables_find(list, item->link) : NULL;

	if (item->link && (!first || first == item || first->link || !S_ISREG(first->new.mode)))
		return error_refuse(err,
				    "%.300s is a hard link to %.300s, which is no file of the "
				    "archive's",
				    item->path, item->link);
	if (first &&
	    (first->new.mode != item->new.mode || !version_same_content(&first->new, &item->new) ||
	     !bytes_equal(&first->new.attrs, &item->new.attrs)))
		return malformed(err);
	return 0;
}

static int read_change(struct portables *list, json_t *line, struct error *err)
{
	struct portable *item = ARRAY_PUSH(list);
	json_t *base = NULL, *new = NULL;
	const char *path, *link = NULL;
	json_int_t mtime = 0;
	int has_text = 0;

	if (json_unpack(line, "{s:s s?o s?o s?I s?s s?b !}", "path", &path, "base", &base, "new",
			&new, "mtime", &mtime, "link", &link, "text", &has_text) < 0 ||
	    (link && !read_text(link, &item->link)))
		return malformed(err);
	item->mtime = mtime;
	item->has_text = has_text;
	if (read_path(path, &item->path, err) < 0 ||
	    read_version(base, item->path, &item->base, err) < 0 ||
	    read_version(new, item->path, &item->new, err) < 0 || check_sides(item, err) < 0 ||
	    check_place(list, item, err) < 0)
		return -1;
	return check_link(list, item, err);
}

static bool is_id_or_none(const char *text)
{
	return !text || git_is_object_id(text);
}

static bool read_checkout(json_t *object, struct checkout *checkout)
{
	const char *head, *tip = NULL, *index;

	if (json_unpack(object, "{s:s s?s s:s !}", "head", &head, "tip", &tip, "index", &index) <
		    0 ||
	    !is_hash(index) || !read_text(head, &checkout->head) || !is_id_or_none(tip))
		return false;
	memcpy(checkout->index, index, sizeof(checkout->index));
	checkout->tip = text_copy_optional(tip);

	const char *branch = git_symbolic_target(checkout->head);

	return branch ? git_is_ref_name(branch) : text_equal(checkout->head, tip);
}

static bool read_load(json_t *object, struct version *load)
{
	const char *hash;
	json_int_t size;

	return !object ||
	       (json_unpack(object, "{s:I s:s !}", "size", &size, "sha256", &hash) == 0 &&
		read_content(size, hash, load));
}

static int read_repository(struct manifest *manifest, json_t *line, struct error *err)
{
	struct manifest_repository *repository = ARRAY_PUSH(&manifest->repositories);
	struct git_transfer *transfer = &repository->transfer;
	json_t *before, *after, *pack = NULL, *index = NULL;
	const char *dir;

	if (manifest->repositories.count > REPOSITORY_LIMIT ||
	    json_unpack(line, "{s:s s:o s:o s?o s?o !}", "git", &dir, "before", &before, "after",
			&after, "pack", &pack, "index", &index) < 0 ||
	    !read_checkout(before, &transfer->before) || !read_checkout(after, &transfer->after) ||
	    !read_load(pack, &repository->loads[LOAD_PACK]) ||
	    !read_load(index, &repository->loads[LOAD_INDEX]))
		return malformed(err);
	if (read_path(dir, &transfer->dir, err) < 0)
		return -1;
	ARRAY_EACH(other, &manifest->repositories)
		if (other != repository && text_equal(other->transfer.dir, transfer->dir))
			return malformed(err);
	return 0;
}

/* It belongs to the repository before it. */
static int read_move(struct manifest *manifest, json_t *line, struct error *err)
{
	const char *name, *old = NULL, *new = NULL, *message = NULL;
	size_t count = manifest->repositories.count;

	if (count == 0 || json_unpack(line, "{s:s s?s s?s s?s !}", "ref", &name, "old", &old, "new",
				      &new, "message", &message) < 0)
		return malformed(err);

	struct git_moves *moves = &manifest->repositories.items[count - 1].transfer.moves;
	struct git_move *move = ARRAY_PUSH(moves);

	if (moves->count > MOVE_LIMIT)
		return error_refuse(err, "it moves more than %d refs", MOVE_LIMIT);
	move->old = text_copy_optional(old);
	move->new = text_copy_optional(new);
	if (!read_text(name, &move->name) || !git_is_ref_name(move->name) || (!old && !new) ||
	    !is_id_or_none(old) || !is_id_or_none(new) ||
	    (message && !read_text(message, &move->message)))
		return malformed(err);
	return 0;
}

static int read_heading(struct manifest *manifest, json_t *line, struct error *err)
{
	json_int_t format, status, seconds;
	const char *mask, *program;

	if (json_unpack(line, "{s:I s:s s:s s:I s:I !}", "format", &format, "umask", &mask,
			"program", &program, "exit_status", &status, "seconds", &seconds) < 0 ||
	    format != MANIFEST_FORMAT || !read_octal(mask, &manifest->changes.umask) ||
	    !read_text(program, &manifest->program) || strlen(manifest->program) > PROGRAM_LIMIT ||
	    status < -1 || status > UINT8_MAX || seconds < 0 || seconds > SECONDS_LIMIT)
		return malformed(err);
	manifest->exit_status = (int)status;
	manifest->seconds = seconds;
	return 0;
}

static int read_line(struct manifest *manifest, const char *data, size_t size, struct error *err)
{
	json_auto_t *line =
		size <= LINE_LIMIT ? json_loadb(data, size, JSON_REJECT_DUPLICATES, NULL) : NULL;
	json_int_t format = json_integer_value(json_object_get(line, "format"));

	if (!json_is_object(line))
		return malformed(err);
	if (!manifest->program && format > MANIFEST_FORMAT) {
		(void)error_refuse(err, "it has format %lld, from a newer ephemeral",
				   (long long)format);
		return error_hint(err, "upgrade ephemeral to import it");
	}
	if (!manifest->program)
		return read_heading(manifest, line, err);
	if (json_object_get(line, "git"))
		return read_repository(manifest, line, err);
	if (json_object_get(line, "ref"))
		return read_move(manifest, line, err);
	return read_change(&manifest->changes, line, err);
}

int manifest_parse(struct manifest *manifest, const char *data, size_t size, struct error *err)
{
	size_t at = 0, number = 0;

	*manifest = (struct manifest){0};
	do {
		const char *end = at < size ? memchr(data + at, '\n', size - at) : NULL;

		number++;
		if ((end ? read_line(manifest, data + at, (size_t)(end - data) - at, err)
			 : malformed(err)) < 0)
			return *err->hint ? -1
					  : error_hint(err, "see line %zu of " MANIFEST_MEMBER,
						       number);
		at = (size_t)(end - data) + 1;
	} while (at < size);
	return 0;
}
