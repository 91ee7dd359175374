#include "archive/manifest.h"

#include <jansson.h>
#include <nettle/base16.h>
#include <string.h>

#include "base/escape.h"

/* JSON has no room for other bytes than UTF-8, so those and the control characters become %XX. */
static json_t *pack_bytes(const char *data, size_t size)
{
	AUTO(bytes) struct bytes text = {0};
	uint32_t point;

	for (size_t at = 0, length; at < size; at += length ? length : 1) {
		length = utf8_decode(data + at, size - at, &point);
		if (length == 0 || point < ' ' || point == '%' || point == 0x7f)
			bytes_printf(&text, "%%%02X", (unsigned char)data[at]);
		else
			bytes_add(&text, data + at, length);
	}
	return json_string(bytes_text(&text));
}

static void set_text(json_t *object, const char *key, const char *text)
{
	if (text)
		json_object_set_new(object, key, pack_bytes(text, strlen(text)));
}

static void set_content(json_t *object, const struct fingerprint *fingerprint)
{
	char hash[HASH_TEXT_SIZE] = {0};

	base16_encode_update(hash, HASH_SIZE, fingerprint->hash);
	json_object_set_new(object, "size", json_integer((json_int_t)fingerprint->size));
	set_text(object, "sha256", hash);
}

static void set_version(json_t *line, const char *key, const struct fingerprint *fingerprint)
{
	if (!fingerprint->mode)
		return;

	json_t *object = json_pack("{s:o}", "mode", json_sprintf("%o", fingerprint->mode));
	json_auto_t *attrs = json_array();
	struct bytes value;
	size_t at = 0;

	if (fingerprint->is_known && !S_ISDIR(fingerprint->mode))
		set_content(object, fingerprint);
	for (const char *name; (name = attrs_next(&fingerprint->attrs, &at, &value));)
		json_array_append_new(attrs, json_pack("[o o]", pack_bytes(name, strlen(name)),
						       pack_bytes(value.data, value.size)));
	if (json_array_size(attrs) > 0)
		json_object_set(object, "attrs", attrs);
	json_object_set_new(line, key, object);
}

/* Takes over line. */
static void add_line(struct bytes *out, json_t *line)
{
	AUTO(mem) char *text = json_dumps(line, JSON_COMPACT);

	if (!text)
		mem_exhausted();
	bytes_add_text(out, text);
	bytes_add_text(out, "\n");
	json_decref(line);
}

static json_t *pack_change(const struct snapshot_item *item)
{
	json_t *line = json_object();

	set_text(line, "path", *item->path ? item->path : ".");
	set_version(line, "base", &item->base);
	set_version(line, "new", &item->new);
	if (item->new.mode)
		json_object_set_new(line, "mtime", json_integer(item->mtime));
	set_text(line, "link", item->link);
	if (item->has_text)
		json_object_set_new(line, "text", json_true());
	return line;
}

static json_t *pack_checkout(const struct checkout *checkout)
{
	json_t *object = json_object();

	set_text(object, "head", checkout->head);
	set_text(object, "tip", checkout->tip);
	set_text(object, "index", checkout->index);
	return object;
}

static const char *const load_names[LOAD_COUNT] = {[LOAD_PACK] = "pack", [LOAD_INDEX] = "index"};

static void add_repository(struct bytes *out, const struct manifest_repository *repository)
{
	const struct git_transfer *transfer = &repository->transfer;
	json_t *line = json_object();

	set_text(line, "git", *transfer->dir ? transfer->dir : ".");
	json_object_set_new(line, "before", pack_checkout(&transfer->before));
	json_object_set_new(line, "after", pack_checkout(&transfer->after));
	for (enum git_load load = 0; load < LOAD_COUNT; load++) {
		json_auto_t *object = json_object();

		set_content(object, &repository->loads[load]);
		if (repository->loads[load].size > 0)
			json_object_set(line, load_names[load], object);
	}
	add_line(out, line);
	ARRAY_EACH(move, &transfer->moves) {
		line = json_object();
		set_text(line, "ref", move->name);
		set_text(line, "old", move->old);
		set_text(line, "new", move->new);
		set_text(line, "message", move->message);
		add_line(out, line);
	}
}

static json_t *pack_ignored(const struct ignored_brief *ignored)
{
	json_t *places = json_array();

	ARRAY_EACH(place, &ignored->places)
		json_array_append_new(places, pack_bytes(*place, strlen(*place)));
	return json_pack("{s:I s:o s:b}", "count", (json_int_t)ignored->count, "places", places,
			 "more", ignored->has_more_places);
}

void manifest_write(const struct manifest *manifest, struct bytes *out)
{
	bool has_ignored = manifest->ignored.count > 0;
	json_t *heading =
		json_pack("{s:i s:o s:o s:i s:I}", "format",
			  has_ignored ? MANIFEST_FORMAT : MANIFEST_FORMAT_PLAIN, "umask",
			  json_sprintf("%03o", manifest->changes.umask), "program",
			  pack_bytes(manifest->program, strlen(manifest->program)), "exit_status",
			  manifest->exit_status, "seconds", (json_int_t)manifest->seconds);

	if (has_ignored)
		json_object_set_new(heading, "ignored", pack_ignored(&manifest->ignored));
	add_line(out, heading);
	ARRAY_EACH(item, &manifest->changes)
		add_line(out, pack_change(item));
	ARRAY_EACH(repository, &manifest->repositories)
		add_repository(out, repository);
}

void manifest_tell_of_ignored(const struct manifest *manifest, const char *remark,
			      struct strings *notices)
{
	size_t count = manifest->ignored.count;
	AUTO(mem) char *places = ignored_brief_places(&manifest->ignored);

	if (count > 0)
		strings_take(notices,
			     text_format("the archive leaves out %zu ignored change%s (%s): %s",
					 count, count > 1 ? "s" : "", remark, places));
}

char *manifest_load_member(size_t repository, enum git_load load)
{
	return text_format("git/%zu.%s", repository, load_names[load]);
}

char *manifest_checksum(const struct bytes *text)
{
	char hash[HASH_TEXT_SIZE];

	hash_text(text->data, text->size, hash);
	return text_format("%s  " MANIFEST_MEMBER "\n", hash);
}

void manifest_cleanup(struct manifest *manifest)
{
	snapshot_items_cleanup(&manifest->changes);
	ARRAY_EACH(repository, &manifest->repositories)
		git_transfer_cleanup(&repository->transfer);
	free(manifest->repositories.items);
	free(manifest->program);
	ignored_brief_cleanup(&manifest->ignored);
	*manifest = (struct manifest){0};
}
