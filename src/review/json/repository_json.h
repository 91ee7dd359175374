/* A repository's refs and packs as entries of "changes", each by the path that git would give it.
 */
#pragma once

#include "changes/selection.h"

struct json_entry {
	const char *path;
	struct bytes text;
};

struct json_entries {
	struct json_entry *items; /* in tree order */
	size_t count, capacity;
};

struct json_entries repository_json_list(const struct selection *selection);
void json_entries_cleanup(struct json_entries *entries);

/* Members that the entries of files have too. */
void json_put_kind(struct bytes *out, enum change_kind kind);
void json_put_entry(struct bytes *out, const struct entry *entry, const char *mode_key,
		    const char *size_key);
void json_put_concerns(struct bytes *out, bool is_ignored, const char *sensitive,
		       enum conflict conflict, bool is_merged);
