#include "review/json/repository_json.h"

#include "base/path.h"
#include "changes/content/content.h"
#include "changes/git/refs.h"
#include "review/json/fields.h"

void json_put_kind(struct bytes *out, enum change_kind kind)
{
	static const char *const kinds[] = {[CHANGE_ADDED] = "added",
					    [CHANGE_MODIFIED] = "modified",
					    [CHANGE_DELETED] = "deleted",
					    [CHANGE_MODE] = "mode",
					    [CHANGE_TYPE] = "type"};

	field_text(out, "kind", kinds[kind]);
}

void json_put_entry(struct bytes *out, const struct entry *entry, const char *mode_key,
		    const char *size_key)
{
	if (!entry->mode)
		return;
	field_key(out, mode_key);
	bytes_printf(out, "\"%04o\"", entry->mode & 07777);
	if (S_ISREG(entry->mode))
		field_number(out, size_key, entry->size);
}

void json_put_concerns(struct bytes *out, bool is_ignored, const char *sensitive,
		       enum conflict conflict, bool is_merged)
{
	field_flag(out, "ignored", is_ignored);
	field_flag(out, "sensitive", sensitive);
	if (sensitive)
		field_text(out, "sensitive_reason", sensitive);
	field_flag(out, "conflict", conflict != CONFLICT_NONE);
	if (conflict)
		field_text(out, "conflict_reason", conflict_name(conflict));
	field_flag(out, "merged", is_merged);
}

static struct bytes *begin_entry(struct json_entries *entries, const struct changes *changes,
				 const char *path, enum change_kind kind)
{
	struct json_entry *entry = ARRAY_PUSH(entries);

	entry->path = path;
	bytes_add_text(&entry->text, "{");
	field_path(&entry->text, "path", changes_name_of(changes, path));
	json_put_kind(&entry->text, kind);
	field_text(&entry->text, "type", "file");
	return &entry->text;
}

static void add_ref(struct json_entries *entries, const struct changes *changes,
		    const struct ref_change *ref, const struct content_tip *tip)
{
	const char *sensitive =
		tip && tip->is_sensitive ? "its commits hold a sensitive file" : NULL;
	struct bytes *out = begin_entry(entries, changes, ref->path, ref_change_kind(ref));

	field_key(out, "ref");
	bytes_add_text(out, "{");
	field_path(out, "name", ref->move.name);
	field_text(out, "old", ref->move.old);
	field_text(out, "new", ref->move.new);
	field_number(out, "gained", ref->gained);
	field_number(out, "lost", ref->lost);
	field_number(out, "made", tip ? tip->made : 0);
	field_number(out, "fetched", tip ? tip->fetched : 0);
	field_number(out, "files", tip ? tip->files : 0);
	field_number(out, "added", tip ? tip->added : 0);
	field_number(out, "removed", tip ? tip->removed : 0);
	field_list(out, "subjects", &ref->subjects);
	field_list(out, "lost_subjects", &ref->dropped);
	if (ref->move.message)
		field_text(out, "message", ref->move.message);
	bytes_add_text(out, "}");
	json_put_concerns(out, false, ref->sensitive ? ref->sensitive : sensitive, ref->conflict,
			  false);
	field_text(out, "git", git_move_is_note(&ref->move) ? "note" : "ref");
	bytes_add_text(out, "}");
}

static void add_pack(struct json_entries *entries, const struct changes *changes,
		     const struct pack_file *pack)
{
	struct bytes *out = begin_entry(entries, changes, pack->path, CHANGE_ADDED);

	json_put_entry(out, &pack->entry, "mode", "size");
	json_put_concerns(out, false, NULL, CONFLICT_NONE, false);
	field_text(out, "git", "file");
	bytes_add_text(out, "}");
}

static int compare_entries(const void *a, const void *b)
{
	return path_compare(((const struct json_entry *)a)->path,
			    ((const struct json_entry *)b)->path);
}

struct json_entries repository_json_list(const struct selection *selection)
{
	const struct changes *changes = selection->changes;
	struct json_entries entries = {0};

	ARRAY_EACH(repository, &changes->repositories) {
		if (!selection_has_repository(selection, repository))
			continue;
		ARRAY_EACH(ref, &repository->refs)
			add_ref(&entries, changes, ref,
				content_find_tip(content_of_repository(changes, repository->index),
						 ref));
		ARRAY_EACH(pack, &repository->packs)
			add_pack(&entries, changes, pack);
	}
	mem_sort(entries.items, entries.count, sizeof(struct json_entry), compare_entries);
	return entries;
}

void json_entries_cleanup(struct json_entries *entries)
{
	ARRAY_EACH(entry, entries)
		bytes_cleanup(&entry->text);
	free(entries->items);
}
