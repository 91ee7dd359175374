/*
 * Steps through the text of a JSON object without reading its values. A JSON library would refuse a
 * whole file for one lone surrogate, which JavaScript writes when it cuts a prompt short, and would
 * rewrite its numbers.
 */
#pragma once

#include "base/text.h"

struct json_member {
	const char *start, *value, *end;
	char *key; /* NULL if it cannot be decoded */
};

/* Where a file's first value starts, after any byte order mark and spaces. */
const char *json_members_start(const char *text);
/* *at is at the "{" or "," before it. Gives 1, 0 at the object's end, or -1. */
int json_members_next(const char **at, struct json_member *member);
/* The value of key in the object that starts there; NULL if there is none, or no object. */
const char *json_members_find(const char *object, const char *key);
/*
 * Puts value at the end of a path of keys, which ends with NULL, and makes the objects on the way.
 * Gives false, and changes nothing, if the text has something else there.
 */
MUST_CHECK bool json_members_set(struct bytes *text, const char *const *keys, const char *value);
void json_member_cleanup(struct json_member *member);
