/*
 * Where both sides edited a text file, merges their changes as git merge-file would. Nothing is
 * stored: each reading merges anew, with what the host has then.
 */
#include "changes/state.h"
#include "git/libgit.h"

enum {
	BASE_TEXT,
	HOST_TEXT,
	SESSION_TEXT,
	TEXT_COUNT
};

static bool is_candidate(const struct change *change)
{
	return change->conflict == CONFLICT_EDITED && change->git == GIT_NONE &&
	       S_ISREG(change->host.mode) && S_ISREG(change->upper.mode) && !change->attrs_differ &&
	       !change->same_content && change->upper.links == 1;
}

/* 0 if both changed it, differently. */
static uint32_t merge_modes(uint32_t base, uint32_t host, uint32_t session)
{
	if (session == base || session == host)
		return host;
	return host == base ? session : 0;
}

static bool read_text(const struct changes *changes, const struct change *change, enum side side,
		      struct bytes *text)
{
	return fs_read(changes_root(changes, change->layer, side),
		       changes_relative(changes, change), TEXT_LIMIT, text) == 0 &&
	       texts_is_text(text->data, text->size);
}

static bool merge_texts(struct merge *merge, const struct bytes texts[TEXT_COUNT],
			const char *session)
{
	AUTO(mem) char *label = text_format("session %s", session);
	git_merge_file_input inputs[TEXT_COUNT];
	git_merge_file_options options = {.version = GIT_MERGE_FILE_OPTIONS_VERSION,
					  .our_label = "host",
					  .their_label = label,
					  .flags = GIT_MERGE_FILE_SIMPLIFY_ALNUM};
	git_merge_file_result result = {0};

	for (size_t i = 0; i < TEXT_COUNT; i++)
		inputs[i] = (git_merge_file_input){.version = GIT_MERGE_FILE_INPUT_VERSION,
						   .ptr = bytes_text(&texts[i]),
						   .size = texts[i].size};
	libgit_start();

	/* Input that it takes for binary gives success, "not automergeable" and no text. */
	bool merged = git_merge_file(&result, &inputs[BASE_TEXT], &inputs[HOST_TEXT],
				     &inputs[SESSION_TEXT], &options) == 0 &&
		      (result.automergeable || result.len > 0);

	merge->has_markers = !result.automergeable;
	if (merged && result.len > 0)
		bytes_add(&merge->text, result.ptr, result.len);
	git_merge_file_result_free(&result);
	return merged;
}

/* Gives false if the host has all that the session did to the file. */
static bool adopt(struct change *change, const struct merge *merge, const struct bytes *host_text)
{
	change->merge = mem_zeroed(1, sizeof(*merge));
	*change->merge = *merge;
	if (merge->has_markers)
		return true;
	change->conflict = CONFLICT_NONE;
	change->merged = true;
	change->upper.mode = merge->mode;
	change->upper.size = merge->text.size;
	change->same_content = bytes_equal(&merge->text, host_text);
	change->kind = change->same_content ? CHANGE_MODE : CHANGE_MODIFIED;
	return !change->same_content || merge->mode != change->host.mode;
}

static bool try_merge(struct changes *changes, struct change *change, const struct base *base)
{
	struct merge merge = {
		.own = change->upper,
		.mode = merge_modes(base->entry.mode, change->host.mode, change->upper.mode)};
	struct bytes texts[TEXT_COUNT] = {0};
	bool stays = true;

	if (merge.mode && texts_find(&changes->state->texts, base, &texts[BASE_TEXT]) &&
	    read_text(changes, change, SIDE_HOST, &texts[HOST_TEXT]) &&
	    read_text(changes, change, SIDE_SESSION, &texts[SESSION_TEXT]) &&
	    merge_texts(&merge, texts, changes->session->name))
		stays = adopt(change, &merge, &texts[HOST_TEXT]);
	for (size_t i = 0; i < TEXT_COUNT; i++)
		bytes_cleanup(&texts[i]);
	return stays;
}

void merge_conflicts(struct changes *changes)
{
	struct baseline *contested = &changes->state->contested;
	size_t count = 0;

	baseline_sort(contested);
	ARRAY_EACH(change, changes) {
		const struct base *base =
			is_candidate(change) ? baseline_find(contested, change->path) : NULL;

		if (!base || try_merge(changes, change, base))
			changes->items[count++] = *change;
		else
			change_release(change);
	}
	changes->count = count;
}
