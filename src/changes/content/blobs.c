#include "changes/content/blobs.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "changes/internal.h"
#include "git/blob.h"
#include "git/run.h"

enum {
	LOADED_AT_ONCE = 32 << 20 /* bytes */
};

/* A submodule's commit is in another repository. */
void blob_pairs_add_file(struct blob_pairs *pairs, const struct revision_file *file)
{
	struct blob_pair *pair = ARRAY_PUSH(pairs);

	for (size_t side = 0; side < 2; side++)
		pair->ids[side] =
			file->raw.modes[side] == GITLINK_MODE ? NULL : file->raw.ids[side];
}

void blob_pairs_add_object(struct blob_pairs *pairs, const char *id)
{
	ARRAY_PUSH(pairs)->ids[SIDE_SESSION] = id;
}

int blob_pairs_measure(struct blob_pairs *pairs, struct error *err)
{
	AUTO(bytes) struct bytes ids = {0};
	AUTO(bytes) struct bytes out = {0};
	size_t at = 0;

	ARRAY_EACH(pair, pairs)
		for (size_t side = 0; side < 2; side++)
			if (pair->ids[side])
				bytes_printf(&ids, "%s\n", pair->ids[side]);
	if (ids.size > 0 &&
	    source_ask(pairs->source, GIT("cat-file", "--batch-check=%(objectsize)"), &ids, &out,
		       err) < 0)
		return -1;
	ARRAY_EACH(pair, pairs) {
		for (size_t side = 0; side < 2; side++) {
			const char *line = pair->ids[side] ? bytes_next(&out, &at, '\n') : "0";

			if (!line || strchr(line, ' '))
				pair->is_missing = true;
			else
				pair->sizes[side] = strtoull(line, NULL, 10);
		}
	}
	return 0;
}

static bool is_read(const struct blob_pairs *pairs, const struct blob_pair *pair, size_t side)
{
	return pair->ids[side] && !pair->is_missing && pair->sizes[side] <= pairs->limit;
}

static void unload(struct blob_pairs *pairs)
{
	for (size_t i = pairs->first; i < pairs->end; i++)
		for (size_t side = 0; side < 2; side++)
			bytes_cleanup(&pairs->items[i].sides[side]);
	pairs->first = pairs->end = 0;
}

int blob_pairs_load(struct blob_pairs *pairs, size_t first, size_t end, struct error *err)
{
	AUTO(bytes) struct bytes ids = {0};
	AUTO(bytes) struct bytes out = {0};
	uint64_t size = 0;
	size_t at = 0;

	if (first >= pairs->first && first < pairs->end &&
	    (end <= pairs->end || first == pairs->first))
		return 0;
	unload(pairs);
	for (pairs->first = pairs->end = first; pairs->end < pairs->count && size < LOADED_AT_ONCE;
	     pairs->end++) {
		const struct blob_pair *pair = &pairs->items[pairs->end];

		for (size_t side = 0; side < 2; side++) {
			if (!is_read(pairs, pair, side))
				continue;
			bytes_printf(&ids, "%s\n", pair->ids[side]);
			size += pair->sizes[side];
		}
	}
	if (ids.size > 0 &&
	    source_ask(pairs->source, GIT("cat-file", "--batch"), &ids, &out, err) < 0)
		return -1;
	for (struct blob_pair *pair = &pairs->items[first]; pair < &pairs->items[pairs->end];
	     pair++)
		for (size_t side = 0; side < 2; side++)
			if (is_read(pairs, pair, side) &&
			    !blob_next_of_batch(&out, &at, &pair->sides[side]))
				return error_set(err, "git did not give the object %s",
						 pair->ids[side]);
	return 0;
}

void blob_pairs_cleanup(struct blob_pairs *pairs)
{
	unload(pairs);
	free(pairs->items);
}

/* What has no content to show gets a line in its place, which for a submodule is git's own. */
static struct entry entry_of(const struct raw_file *raw, struct blob_pair *pair, size_t side)
{
	uint32_t mode = raw->modes[side];
	struct bytes *text = &pair->sides[side];

	if (!raw->ids[side])
		return (struct entry){0};
	if (text->size == 0 && (mode == GITLINK_MODE || pair->is_missing)) {
		bytes_printf(text,
			     mode == GITLINK_MODE ? "Subproject commit %s\n"
						  : "Object %s, which was not fetched\n",
			     raw->ids[side]);
		pair->sizes[side] = text->size;
	}
	return (struct entry){.mode = S_ISLNK(mode) ? S_IFLNK | 0777
						    : S_IFREG | (mode & S_IXUSR ? 0755 : 0644),
			      .size = pair->sizes[side],
			      .links = 1};
}

void blobs_make_changes(struct changes *changes, const struct git_content *content, size_t first,
			struct blob_pair *pairs, size_t count)
{
	*changes = (struct changes){.session = content->source.session};
	for (size_t i = 0; i < count; i++) {
		const struct revision_file *file = &content->files.items[first + i];
		enum change_kind kind = revision_file_kind(file);

		*ARRAY_PUSH(changes) = (struct change){
			.path = text_copy(content->paths.items[file->path].path),
			.sensitive = file->sensitive,
			.blobs = pairs[i].sides,
			.host = entry_of(&file->raw, &pairs[i], SIDE_HOST),
			.upper = entry_of(&file->raw, &pairs[i], SIDE_SESSION),
			.repository = -1,
			.kind = kind,
			.same_content = kind == CHANGE_MODE,
		};
	}
	changes_sort(changes);
}
