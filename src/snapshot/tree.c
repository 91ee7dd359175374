#include "snapshot/tree.h"

#include <errno.h>
#include <string.h>

struct tree_node tree_top(const struct content_id *list)
{
	return (struct tree_node){.original.mode = S_IFDIR, .content = *list};
}

static bool has_content(const struct tree_node *node)
{
	uint32_t mode = node->original.mode;

	return !(node->flags & TREE_LEFT_OUT) && (S_ISREG(mode) || S_ISLNK(mode) || S_ISDIR(mode));
}

static void get_node(struct table *table, struct tree_node *node)
{
	size_t size;

	node->name = text_copy(table_text(table));
	node->flags = (unsigned)table_number(table);
	node->original = table_entry(table);
	node->original.whiteout = node->flags & TREE_WHITEOUT;

	const void *attrs = table_blob(table, &size);

	if (size > 0)
		bytes_add(&node->attrs, attrs, size);
	if (has_content(node))
		node->content = content_id_get(table);
}

int tree_load(struct tree_node *dir, const struct content_store *store)
{
	AUTO(table) struct table table = {0};

	if (dir->is_loaded || !S_ISDIR(dir->original.mode) || !has_content(dir))
		return 0;
	if (content_store_read(store, &dir->content, &table.data) < 0)
		return -1;
	while (table_has_more(&table))
		get_node(&table, ARRAY_PUSH(&dir->entries));
	dir->is_loaded = true;
	errno = EBADMSG;
	return table.unsound ? -1 : 0;
}

int tree_save(struct tree_node *dir, struct content_store *store)
{
	AUTO(bytes) struct bytes out = {0};

	ARRAY_EACH(node, &dir->entries) {
		if (!node->original.mode)
			continue;
		table_put_text(&out, node->name);
		table_put_number(&out, node->flags);
		table_put_entry(&out, &node->original);
		table_put_blob(&out, bytes_text(&node->attrs), node->attrs.size);
		if (has_content(node))
			content_id_put(&out, &node->content);
	}
	return content_store_add(store, &out, &dir->content);
}

static int compare_name(const void *name, const void *node)
{
	return strcmp(name, ((const struct tree_node *)node)->name);
}

struct tree_node *tree_find(const struct tree_node *dir, const char *name)
{
	if (!dir || dir->entries.count == 0)
		return NULL;

	struct tree_node *node =
		bsearch(name, dir->entries.items, dir->entries.count, sizeof(*node), compare_name);

	return node && node->original.mode ? node : NULL;
}

bool tree_match_names(struct tree_node *dir, const struct strings *names)
{
	AUTO(tree_node) struct tree_node old = {.entries = dir->entries};
	size_t next = 0, kept = 0;

	memset(&dir->entries, 0, sizeof(dir->entries));
	dir->is_loaded = true;
	ARRAY_EACH(name, names) {
		struct tree_node *node = ARRAY_PUSH(&dir->entries);

		while (next < old.entries.count && strcmp(old.entries.items[next].name, *name) < 0)
			next++;
		if (next < old.entries.count && text_equal(old.entries.items[next].name, *name)) {
			*node = old.entries.items[next];
			old.entries.items[next++] = (struct tree_node){0};
			kept++;
		} else {
			node->name = text_copy(*name);
		}
	}
	return kept < old.entries.count;
}

bool tree_node_is_alike(const struct tree_node *a, const struct tree_node *b)
{
	const unsigned meaningful = TREE_OPAQUE | TREE_WHITEOUT | TREE_LEFT_OUT;

	if (a->original.mode != b->original.mode || ((a->flags ^ b->flags) & meaningful) ||
	    !bytes_equal(&a->attrs, &b->attrs))
		return false;
	return S_ISDIR(a->original.mode) || !has_content(a) ||
	       content_id_equal(&a->content, &b->content);
}

static bool counts(const struct tree_node *node, const char *skipped)
{
	return node->original.mode && !(node->flags & TREE_LEFT_OUT) &&
	       !text_equal(node->name, skipped);
}

// NOLINTNEXTLINE(misc-no-recursion): a tree is no deeper than TWO_TREES_DEPTH_LIMIT
int tree_differs(struct tree_node *a, struct tree_node *b, const char *skipped,
		 const struct content_store *store)
{
	if (!a || !b)
		return a != b;
	if (!tree_node_is_alike(a, b))
		return 1;
	if (!S_ISDIR(a->original.mode) || content_id_equal(&a->content, &b->content))
		return 0;
	if (tree_load(a, store) < 0 || tree_load(b, store) < 0)
		return -1;
	ARRAY_EACH(node, &b->entries)
		if (counts(node, skipped) && !tree_find(a, node->name))
			return 1;
	ARRAY_EACH(node, &a->entries) {
		int differs = counts(node, skipped)
				      ? tree_differs(node, tree_find(b, node->name), skipped, store)
				      : 0;

		if (differs != 0)
			return differs;
	}
	return 0;
}

// NOLINTNEXTLINE(misc-no-recursion)
void tree_node_clear(struct tree_node *node)
{
	ARRAY_EACH(entry, &node->entries)
		tree_node_cleanup(entry);
	free(node->entries.items);
	bytes_cleanup(&node->attrs);
	*node = (struct tree_node){.name = node->name};
}

// NOLINTNEXTLINE(misc-no-recursion)
void tree_node_cleanup(struct tree_node *node)
{
	tree_node_clear(node);
	free(node->name);
	node->name = NULL;
}
