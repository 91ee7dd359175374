/* Paths as raw bytes. Nothing here touches the filesystem. */
#pragma once

#include <stdbool.h>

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
