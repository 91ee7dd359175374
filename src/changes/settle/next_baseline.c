#include "changes/settle/next_baseline.h"

/*
 * A hash lets a file that the host only touched pass as unchanged, and a text lets it be merged.
 * Settling must not take long, so beyond these limits such a file is a conflict.
 */
enum {
	HASH_FILE_LIMIT = 16 << 20,
	HASH_TOTAL_LIMIT = 256 << 20,
	HASH_FILE_COST = 8 << 10 /* of opening one, as bytes */
};

struct next_baseline next_baseline_begin(struct changes *changes)
{
	struct next_baseline next = {.state = changes->state};

	changes->state->evidence.texts = &changes->state->texts;
	table_begin(&next.table, BASELINE_FILE);
	return next;
}

/* While the host still has the base of a changed file, its hash and text can be had from there. */
static void read_from_host(struct next_baseline *next, const struct node *node, struct base *base)
{
	struct texts *texts = &next->state->texts;
	bool is_in_git_dir = node->parent && node->parent->git.internal;
	bool can_be_merged =
		S_ISREG(node->upper.mode) && base->entry.size <= TEXT_LIMIT && !is_in_git_dir;
	bool is_affordable =
		base->entry.size <= HASH_FILE_LIMIT && next->hashed_bytes <= HASH_TOTAL_LIMIT;
	struct base now = *base;

	if (!is_affordable || !entry_is_untouched(&base->entry, &node->host))
		return;
	if (can_be_merged && !texts_have(texts, base))
		texts_add_file(texts, &now, node->host_dir, node->name);
	else if (!can_be_merged && base_is_bare(base) && !node->base_is_stored)
		base_add_hash(&now, node->host_dir, node->name);
	else
		return;
	next->hashed_bytes += base->entry.size + HASH_FILE_COST;
	if (!base->has_hash)
		*base = now;
}

static void add_base(struct next_baseline *next, const struct node *node)
{
	struct baseline_row row = {.base = node->base, .origin = node->origin};
	struct base *base = &row.base;
	bool is_new = !node->base_is_stored;

	base->path = node->path;
	if (is_new && base_is_bare(base))
		infer_hash(&next->state->evidence, base);
	if (is_new && base_is_bare(base) && !node->differences)
		base_add_hash(base, node->host_dir, node->name);
	if (node->differences && base_state(base) == BASE_KNOWN && !S_ISDIR(base->entry.mode))
		read_from_host(next, node, base);
	/* Its entries have their bases now, so a later run starts with the new directory. */
	if (node_is_remade(node)) {
		base->entry.inode = node->host.inode;
		base->entry.btime = node->host.btime;
	}
	row.is_covered = node->has_covered_row || (node->is_covered && S_ISDIR(base->entry.mode));
	baseline_put_row(&next->table, &row);
}

void next_baseline_hear(struct next_baseline *next, const struct node *node, enum finding finding)
{
	const struct node *parent = node->parent;
	bool is_in_covered = parent && (parent->is_covered || parent->was_covered);

	if (finding == FOUND_WORK)
		add_base(next, node);
	/* Without its name, the next walk would take it for one that the host has added since. */
	if (finding == FOUND_NO_WORK && is_in_covered)
		baseline_put_row(&next->table, &(struct baseline_row){.base.path = node->path,
								      .kind = ROW_NAME_ONLY});
}

void next_baseline_cleanup(struct next_baseline *next)
{
	bytes_cleanup(&next->table);
}
