/* Paths as raw bytes. Nothing here touches the filesystem. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Either part may be empty. */
char *path_join(const char *dir, const char *name) __attribute__((returns_nonnull));
/* What remains of path below dir ("" for dir itself), or NULL. An empty dir holds everything. */
const char *path_below(const char *path, const char *dir);
const char *path_name(const char *path);
/* "" for a single relative component, "/" for the root and its entries. */
char *path_parent(const char *path) __attribute__((returns_nonnull));
/* Makes path absolute against base, and removes ".", ".." and doubled slashes by spelling. */
char *path_absolute(const char *base, const char *path) __attribute__((returns_nonnull));
/* Whether it is as path_absolute gives them. NULL is not. */
bool path_is_plain(const char *path);
/* Tree order: what lies below a directory follows it directly. */
int path_compare(const char *a, const char *b);

/* An array in tree order, with one item for each path. An item's first member is its path. */
struct path_table {
	const void *items;
	size_t count, item_size;
};

/* The number of items that come before path, or are for it. */
size_t path_table_position(struct path_table table, const char *path);
/* The index of the innermost item that path lies at or below, or -1. */
ptrdiff_t path_table_covering(struct path_table table, const char *path);
