/* Reads a manifest. Anyone may have written it, so all that later steps rely on is checked here. */
#include <jansson.h>
#include <string.h>

#include "archive/manifest.h"
#include "archive/manifest_check.h"
#include "archive/manifest_strings.h"

enum {
	LINE_LIMIT = 1 << 20,
	ATTR_VALUE_LIMIT = 65536,
	PROGRAM_LIMIT = 255,
	REPOSITORY_LIMIT = 1024,
	MOVE_LIMIT = 20000,
	SECONDS_LIMIT = 1 << 30,
};

/* "." stands for the workspace. */
static int read_path(const char *text, char **path, struct error *err)
{
	if (!decode_text(text_equal(text, ".") ? "" : text, path))
		return check_malformed(err);
	return text_equal(text, ".") ? 0 : check_path(*path, err);
}

static int read_attrs(json_t *attrs, const char *path, struct fingerprint *fingerprint,
		      struct error *err)
{
	size_t last = 0;

	if (!json_is_array(attrs) || !(S_ISREG(fingerprint->mode) || S_ISDIR(fingerprint->mode)))
		return check_malformed(err);
	for (size_t i = 0; i < json_array_size(attrs); i++) {
		AUTO(bytes) struct bytes value = {0};
		AUTO(mem) char *name = NULL;
		const char *name_text, *value_text;

		if (json_unpack(json_array_get(attrs, i), "[s s !]", &name_text, &value_text) < 0 ||
		    !decode_text(name_text, &name) || !decode_bytes(value_text, &value))
			return check_malformed(err);
		if (check_attr(path, name, err) < 0)
			return -1;
		if (value.size > ATTR_VALUE_LIMIT ||
		    (i > 0 && strcmp(fingerprint->attrs.data + last, name) >= 0))
			return check_malformed(err);
		last = fingerprint->attrs.size;
		attrs_add(&fingerprint->attrs, name, &value);
	}
	return 0;
}

static int read_version(json_t *object, const char *path, struct fingerprint *fingerprint,
			struct error *err)
{
	const char *mode, *hash = NULL;
	json_int_t size = -1;
	json_t *attrs = NULL;

	if (!object)
		return 0;
	if (json_unpack(object, "{s:s s?I s?s s?o !}", "mode", &mode, "size", &size, "sha256",
			&hash, "attrs", &attrs) < 0 ||
	    !decode_octal(mode, &fingerprint->mode) || !(fingerprint->mode & S_IFMT))
		return check_malformed(err);
	fingerprint->is_known = S_ISDIR(fingerprint->mode);
	if ((hash || size != -1) &&
	    (S_ISDIR(fingerprint->mode) || !decode_content(size, hash, fingerprint)))
		return check_malformed(err);
	return attrs ? read_attrs(attrs, path, fingerprint, err) : 0;
}

static int read_change(struct snapshot_items *list, json_t *line, struct error *err)
{
	struct snapshot_item *item = ARRAY_PUSH(list);
	json_t *base = NULL, *new = NULL;
	const char *path, *link = NULL;
	json_int_t mtime = 0;
	int has_text = 0;

	if (json_unpack(line, "{s:s s?o s?o s?I s?s s?b !}", "path", &path, "base", &base, "new",
			&new, "mtime", &mtime, "link", &link, "text", &has_text) < 0 ||
	    (link && !decode_text(link, &item->link)))
		return check_malformed(err);
	item->mtime = mtime;
	item->has_text = has_text;
	if (read_path(path, &item->path, err) < 0 ||
	    read_version(base, item->path, &item->base, err) < 0 ||
	    read_version(new, item->path, &item->new, err) < 0)
		return -1;
	return check_last_change(list, err);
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
	    !decode_is_hash(index) || !decode_text(head, &checkout->head) || !is_id_or_none(tip))
		return false;
	memcpy(checkout->index, index, sizeof(checkout->index));
	checkout->tip = text_copy_optional(tip);

	const char *branch = git_symbolic_target(checkout->head);

	return branch ? git_is_ref_name(branch) : text_equal(checkout->head, tip);
}

static bool read_load(json_t *object, struct fingerprint *load)
{
	const char *hash;
	json_int_t size;

	return !object ||
	       (json_unpack(object, "{s:I s:s !}", "size", &size, "sha256", &hash) == 0 &&
		decode_content(size, hash, load));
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
		return check_malformed(err);
	if (read_path(dir, &transfer->dir, err) < 0)
		return -1;
	ARRAY_EACH(other, &manifest->repositories)
		if (other != repository && text_equal(other->transfer.dir, transfer->dir))
			return check_malformed(err);
	return 0;
}

/* It belongs to the repository before it. */
static int read_move(struct manifest *manifest, json_t *line, struct error *err)
{
	const char *name, *old = NULL, *new = NULL, *message = NULL;
	size_t count = manifest->repositories.count;

	if (count == 0 || json_unpack(line, "{s:s s?s s?s s?s !}", "ref", &name, "old", &old, "new",
				      &new, "message", &message) < 0)
		return check_malformed(err);

	struct git_moves *moves = &manifest->repositories.items[count - 1].transfer.moves;
	struct git_move *move = ARRAY_PUSH(moves);

	if (moves->count > MOVE_LIMIT)
		return error_refuse(err, "it moves more than %d refs", MOVE_LIMIT);
	move->old = text_copy_optional(old);
	move->new = text_copy_optional(new);

	bool has_values = (old || new) && is_id_or_none(old) && is_id_or_none(new);

	if (!has_values || !decode_text(name, &move->name) || !git_is_ref_name(move->name))
		return check_malformed(err);
	if (message && !decode_text(message, &move->message))
		return check_malformed(err);
	return 0;
}

static bool read_ignored(json_t *object, struct ignored_brief *ignored)
{
	json_int_t count;
	json_t *places;
	int has_more;

	if (json_unpack(object, "{s:I s:o s:b !}", "count", &count, "places", &places, "more",
			&has_more) < 0 ||
	    count <= 0 || !json_is_array(places) || json_array_size(places) > IGNORED_NAMED_MOST)
		return false;
	ignored->count = (size_t)count;
	ignored->has_more_places = has_more;
	for (size_t i = 0; i < json_array_size(places); i++) {
		const char *text = json_string_value(json_array_get(places, i));
		AUTO(mem) char *place = NULL;

		if (!text || !decode_text(text, &place))
			return false;
		strings_add(&ignored->places, place);
	}
	return true;
}

static int read_heading(struct manifest *manifest, json_t *line, struct error *err)
{
	json_int_t format, status, seconds;
	const char *mask, *program;
	json_t *ignored = NULL;

	if (json_unpack(line, "{s:I s:s s:s s:I s:I s?o !}", "format", &format, "umask", &mask,
			"program", &program, "exit_status", &status, "seconds", &seconds, "ignored",
			&ignored) < 0 ||
	    (ignored && !read_ignored(ignored, &manifest->ignored)))
		return check_malformed(err);

	bool is_status = status >= -1 && status <= UINT8_MAX;
	bool is_duration = seconds >= 0 && seconds <= SECONDS_LIMIT;

	if (format != (ignored ? MANIFEST_FORMAT : MANIFEST_FORMAT_PLAIN) || !is_status ||
	    !is_duration)
		return check_malformed(err);
	if (!decode_octal(mask, &manifest->changes.umask) ||
	    !decode_text(program, &manifest->program) || strlen(manifest->program) > PROGRAM_LIMIT)
		return check_malformed(err);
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
		return check_malformed(err);
	if (!manifest->program && format > MANIFEST_FORMAT) {
		(void)error_set(err, "it has format %lld, from a newer ephemeral",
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
			 : check_malformed(err)) < 0)
			return *err->hint ? -1
					  : error_hint(err, "see line %zu of " MANIFEST_MEMBER,
						       number);
		at = (size_t)(end - data) + 1;
	} while (at < size);
	return 0;
}
