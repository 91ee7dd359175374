/* The outside of --trace: which of the paths that the command missed the host has. */
#pragma once

#include "policy/policy.h"
#include "sandbox/sandbox.h"

/* In the order in which they are listed. */
enum miss_kind {
	MISS_FILE,
	MISS_DIRECTORY,
	MISS_WRITTEN,
	/* For these, no rule is suggested. */
	MISS_SPECIAL,
	MISS_TOO_WIDE,
	MISS_HIDDEN,
	MISS_CREDENTIAL,
	MISS_COVERED, /* by the rule for another one */
};

struct miss {
	char *path; /* as the command spelled it, after the links that it could follow */
	enum need need;
	bool is_dir;
	/* Set by missing_judge. */
	enum miss_kind kind;
	enum access access; /* of the rule that would show it */
};

struct missing {
	struct miss *items;
	size_t count, capacity;
	bool overflowed; /* there were more than are kept */
};

void missing_note(struct missing *missing, const char *path, enum need need);
/* Sorts them, gives each its kind, and puts a directory in the place of many of its entries. */
void missing_judge(struct missing *missing, const struct policy *policy);
void missing_cleanup(struct missing *missing);
