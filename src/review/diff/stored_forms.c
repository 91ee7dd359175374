#include "review/diff/stored_forms.h"

#include <string.h>

#include "base/failure.h"
#include "git/attributes.h"
#include "git/blob.h"
#include "review/diff/patch.h"

static const struct change *file_of(const struct changes *changes, const struct delta *delta,
				    enum side side)
{
	const struct change *change = side == SIDE_HOST ? delta->old : delta->new;
	const struct entry *entry = delta_entry(delta, side);

	if (!change || change->blobs || !S_ISREG(entry->mode) || entry->size > EXACT_LIMIT)
		return NULL;
	return patch_can_name(changes, change) && !strchr(change->path, '\n') ? change : NULL;
}

/* LFS could not check out a pointer to content that it lacks, but passes the content itself
 * through. */
static void list_converted(const struct deltas *deltas, enum side side, struct strings *names)
{
	const struct changes *changes = deltas->changes;
	AUTO(bytes) struct bytes input = {0};
	AUTO(strings) struct strings found = {0};

	ARRAY_EACH(delta, deltas)
		if (file_of(changes, delta, side))
			bytes_add_field(&input,
					changes_name(changes, file_of(changes, delta, side)));
	attributes_find(changes->session->layout.workspace, &input,
			ATTRIBUTES("filter", "ident", "working-tree-encoding"), &found);
	ARRAY_EACH(entry, &found)
		if (!(side == SIDE_SESSION && text_equal(attributes_value(*entry), "lfs")))
			strings_add(names, *entry);
	strings_sort(names);
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(((const struct conversion *)a)->name, ((const struct conversion *)b)->name);
}

static int find_side(struct conversions *files, const struct deltas *deltas, enum side side,
		     struct error *err)
{
	const struct changes *changes = deltas->changes;
	AUTO(strings) struct strings names = {0};

	list_converted(deltas, side, &names);
	ARRAY_EACH(delta, deltas) {
		const struct change *change =
			names.count > 0 ? file_of(changes, delta, side) : NULL;
		AUTO(bytes) struct bytes content = {0};

		if (!change || !strings_search(&names, changes_name(changes, change)))
			continue;
		if (changes_read_content(changes, change, side, EXACT_LIMIT, &content, err) < 0)
			return -1;
		conversions_add(files, changes_name(changes, change), &content);
	}
	mem_sort(files->items, files->count, sizeof(struct conversion), compare_names);
	return convert_through_filters(changes->session, files, TO_BLOB, err);
}

int stored_forms_find(struct stored_forms *forms, const struct deltas *deltas, struct error *err)
{
	const struct layout *layout = &deltas->changes->session->layout;

	if (!layout->git_dir || !blob_may_filter(layout->workspace))
		return 0;
	for (enum side side = SIDE_HOST; side <= SIDE_SESSION; side++)
		if (find_side(&forms->sides[side], deltas, side, err) < 0)
			return -1;
	return failure_check(err);
}

/* Gives whether the content changed. */
static bool replace(const struct conversions *files, const struct changes *changes,
		    const struct change *change, struct bytes *content)
{
	if (!change || files->count == 0)
		return false;

	const struct conversion key = {.name = (char *)changes_name(changes, change)};
	const struct conversion *file =
		bsearch(&key, files->items, files->count, sizeof(key), compare_names);

	if (!file || bytes_equal(&file->content, content))
		return false;
	bytes_truncate(content, 0);
	bytes_add(content, bytes_text(&file->content), file->content.size);
	return true;
}

int stored_forms_apply(const struct stored_forms *forms, const struct changes *changes,
		       const struct delta *part, struct comparison *comparison, struct error *err)
{
	if (comparison->form != FORM_TEXT && comparison->form != FORM_BINARY)
		return 0;

	bool old_differs =
		replace(&forms->sides[SIDE_HOST], changes, part->old, &comparison->before);
	bool new_differs =
		replace(&forms->sides[SIDE_SESSION], changes, part->new, &comparison->after);

	if (!old_differs && !new_differs)
		return 0;
	return comparison_redo(comparison, part->change, EXACT_LIMIT, err) < 0 ? -1 : 1;
}

void stored_forms_cleanup(struct stored_forms *forms)
{
	for (enum side side = SIDE_HOST; side <= SIDE_SESSION; side++)
		conversions_cleanup(&forms->sides[side]);
}
