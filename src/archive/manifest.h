/*
 * The first member of an archive, which says what all the others are. docs/formats.md has the
 * format.
 */
#pragma once

#include "archive/git_export.h"
#include "changes/ignored_part.h"
#include "snapshot/item.h"

#define MANIFEST_MEMBER "manifest.jsonl"
#define CHECKSUM_MEMBER "manifest.sha256"
#define FILES_PREFIX "files/"
#define TEXTS_PREFIX "base/"

enum {
	MANIFEST_FORMAT = 2,
	MANIFEST_FORMAT_PLAIN = 1, /* serves where no ignored file was left out */
	MANIFEST_LIMIT = 256 << 20,
};

struct manifest_repository {
	struct git_transfer transfer;
	struct fingerprint loads[LOAD_COUNT]; /* only size and hash; an empty one has no member */
};

struct manifest {
	char *program; /* the name alone: arguments may hold secrets */
	int exit_status;
	int64_t seconds;	      /* of the latest run */
	struct ignored_brief ignored; /* what was left out */
	struct snapshot_items changes;
	struct {
		struct manifest_repository *items;
		size_t count, capacity;
	} repositories;
};

void manifest_write(const struct manifest *manifest, struct bytes *out);
/*
 * Reads untrusted bytes, and touches no file. What passes has only relative paths without "..", in
 * tree order, each in a directory that is listed before it, and hard links only to earlier files.
 * Whatever the result, manifest is to be cleaned up.
 */
MUST_CHECK int manifest_parse(struct manifest *manifest, const char *data, size_t size,
			      struct error *err);
/* Adds a sentence that ends with remark, if ignored files were left out. */
void manifest_tell_of_ignored(const struct manifest *manifest, const char *remark,
			      struct strings *notices);
/* The name of the member that holds a load. */
char *manifest_load_member(size_t repository, enum git_load load);
/* What the last member holds. */
char *manifest_checksum(const struct bytes *text);
void manifest_cleanup(struct manifest *manifest);
