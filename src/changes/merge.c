/*
 * Where both sides edited a text file, merges their changes as git merge-file would. Nothing is
 * stored: each reading merges anew, with what the host has then.
 */
#include <string.h>

#include "changes/given.h"
#include "changes/internal.h"
#include "changes/threeway.h"
#include "overlay/servers.h"

static bool is_candidate(const struct change *change)
{
	bool are_files = S_ISREG(change->host.mode) && S_ISREG(change->upper.mode);
	bool stands_alone =
		!change->unit_kind && change->git == GIT_NONE && change->upper.links == 1;

	return change->base && are_files && stands_alone && !change->attrs_differ;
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
	return changes_read_side(changes, change, side, TEXT_LIMIT, text) &&
	       texts_is_text(text->data, text->size);
}

/* While a session runs, git's blob is not among its texts yet. */
static bool read_base(struct changes *changes, const struct base *base, struct bytes *text)
{
	uint8_t hash[HASH_SIZE];

	if (texts_find(&changes->state->texts, base, text))
		return true;
	if (!base->has_hash ||
	    !git_base_read_file(&changes->state->evidence.git, changes->session, base->path, text))
		return false;
	base_hash_bytes(text->data, text->size, hash);
	return memcmp(hash, base->hash, HASH_SIZE) == 0 && texts_is_text(text->data, text->size);
}

/* An unknown base can be merged only with the version of the host's that its entry names. */
static bool can_serve(const struct base *base, const struct entry *host)
{
	return !base->is_unknown || entry_is_untouched(&base->entry, host);
}

/* Gives false if the host has all that the session did to the file. */
static bool adopt(struct change *change, const struct bytes *host_text)
{
	const struct merge *merge = change->merge;

	change->conflict = CONFLICT_NONE;
	change->merged = true;
	change->upper.mode = merge->mode;
	change->upper.size = merge->text.size;
	change->same_content = bytes_equal(&merge->text, host_text);
	change->kind = change->same_content ? CHANGE_MODE : CHANGE_MODIFIED;
	return !change->same_content || merge->mode != change->host.mode;
}

/* By lines, two lists of servers would become two members of one name, and one would be lost. */
static enum threeway_result merge_texts(const struct session *session, const char *path,
					const struct bytes *base, const struct bytes *host,
					const struct bytes *ours, struct bytes *text)
{
	const struct layout *layout = &session->layout;
	const struct rule *rule = layout_rule_for(layout, path);

	if (!rule || !rule->of_agent || !servers_text_is_whole(host) ||
	    !servers_are_all_that_differs(layout, base, ours))
		return threeway_merge(base, host, ours, session->name, text);
	bytes_add(text, bytes_text(host), host->size);
	if (servers_carry(layout, base, ours, text))
		return THREEWAY_CLEAN;
	bytes_cleanup(text);
	return THREEWAY_FAILED;
}

bool merge_with_base(struct changes *changes, struct change *change, uint32_t base_mode,
		     const struct bytes *base_text)
{
	uint32_t mode = merge_modes(base_mode, change->host.mode, change->upper.mode);
	AUTO(bytes) struct bytes host = {0};
	AUTO(bytes) struct bytes ours = {0};
	struct bytes text = {0};

	if (!mode || !read_text(changes, change, SIDE_HOST, &host) ||
	    !read_text(changes, change, SIDE_SESSION, &ours))
		return true;

	enum threeway_result result =
		merge_texts(changes->session, change->path, base_text, &host, &ours, &text);

	if (result == THREEWAY_FAILED)
		return true;
	change->merge = mem_zeroed(1, sizeof(*change->merge));
	*change->merge = (struct merge){.text = text,
					.mode = mode,
					.has_markers = result == THREEWAY_MARKED,
					.own = change->upper};
	bytes_add(&change->merge->base, bytes_text(base_text), base_text->size);
	return result == THREEWAY_MARKED || adopt(change, &host);
}

static bool try_merge(struct changes *changes, struct change *change, const struct base *base)
{
	AUTO(bytes) struct bytes base_text = {0};

	if (!can_serve(base, &change->host) || !read_base(changes, base, &base_text))
		return true;
	return merge_with_base(changes, change, base->entry.mode, &base_text);
}

void merge_conflicts(struct changes *changes)
{
	size_t count = 0;

	ARRAY_EACH(change, changes) {
		bool remains = !is_candidate(change) || try_merge(changes, change, change->base);

		if (remains)
			changes->items[count++] = *change;
		else if (change->is_given)
			given_set_aside(changes, change);
		else
			change_release(change);
	}
	changes->count = count;
}

void merge_keep_result(const struct changes *changes, const struct bytes *text)
{
	struct error ignored;

	/* Without it, a later edit is a conflict to the undo. */
	best_effort(texts_add(&changes->state->texts, bytes_text(text), text->size, &ignored));
}

void merge_keep_split_base(const struct changes *changes, const struct change *change,
			   const struct bytes *written, uint8_t *hash)
{
	AUTO(bytes) struct bytes host = {0};
	AUTO(bytes) struct bytes next = {0};
	struct error ignored;

	if (read_text(changes, change, SIDE_HOST, &host) &&
	    threeway_merge(&host, &change->merge->base, written, "", &next) == THREEWAY_CLEAN &&
	    texts_add(&changes->state->texts, bytes_text(&next), next.size, &ignored) == 0)
		base_hash_bytes(next.data, next.size, hash);
}
