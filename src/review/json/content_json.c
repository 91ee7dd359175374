#include "review/json/content_json.h"

#include "changes/content/content.h"
#include "review/json/fields.h"
#include "review/json/repository_json.h"

static void begin_item(struct bytes *out, const char *gap)
{
	bytes_printf(out, "%s%s{", out->data[out->size - 1] == '[' ? "" : ",", gap);
}

static void add_file(struct bytes *out, const struct changes *changes,
		     const struct git_content *content, const struct revision_file *file)
{
	begin_item(out, "");
	field_path(out, "path", changes_name_of(changes, content->paths.items[file->path].path));
	json_put_kind(out, revision_file_kind(file));
	if (file->raw.ids[SIDE_SESSION]) {
		field_text(out, "id", file->raw.ids[SIDE_SESSION]);
		field_key(out, "mode");
		bytes_printf(out, "\"%06o\"", file->raw.modes[SIDE_SESSION]);
	}
	bytes_add_text(out, "}");
}

static void add_revision(struct bytes *out, const struct changes *changes,
			 const struct git_content *content, const struct revision *revision)
{
	static const char *const kinds[] = {
		[REVISION_INDEX] = "index", [REVISION_TAG] = "tag", [REVISION_COMMIT] = "commit"};

	begin_item(out, "\n");
	field_text(out, "kind", kinds[revision->kind]);
	field_text(out, "id", revision->id);
	field_path(out, "repository",
		   changes_name_of(changes, content->source.repository->git_dir));
	if (revision->kind != REVISION_INDEX)
		field_path(out, "ref", content->tips.items[revision->tip].name);
	field_text(out, "subject", revision->subject);
	field_flag(out, "fetched", revision->is_fetched);
	field_key(out, "files");
	bytes_add_text(out, "[");
	for (size_t i = 0; i < revision->file_count; i++)
		add_file(out, changes, content, &content->files.items[revision->first_file + i]);
	bytes_add_text(out, "]}");
}

static void add_path(struct bytes *out, const struct changes *changes,
		     const struct content_path *path)
{
	begin_item(out, "\n");
	field_path(out, "path", changes_name_of(changes, path->path));
	field_text(out, "difference", difference_name(path->difference));
	field_flag(out, "sensitive", path->sensitive);
	if (path->sensitive)
		field_text(out, "sensitive_reason", path->sensitive);
	bytes_add_text(out, "}");
}

void content_json_add(struct bytes *out, const struct selection *selection)
{
	const struct changes *changes = selection->changes;

	field_key(out, "commits");
	bytes_add_text(out, "[");
	ARRAY_EACH(content, &changes->contents)
		if (selection->chosen[content_item(changes, *content)])
			ARRAY_EACH(revision, &(*content)->revisions)
				add_revision(out, changes, *content, revision);
	bytes_add_text(out, "]");
	field_key(out, "committed_paths");
	bytes_add_text(out, "[");
	ARRAY_EACH(content, &changes->contents)
		ARRAY_EACH(path, &(*content)->paths)
			if (selection_has_content(selection, *content, path->path))
				add_path(out, changes, path);
	bytes_add_text(out, "]");
}
