/*
 * Reads an untrusted tar file as a stream, and never lets libarchive write to the disk. It is
 * decompressed in a step of its own, so that every byte is counted, also those that lie in headers
 * or after the end.
 */
#pragma once

#include "base/error.h"
#include "base/hash.h"
#include "base/text.h"

struct archive;
struct archive_entry;

struct reader {
	struct archive *raw, *tar;
	struct archive_entry *entry; /* the current member's */
	uint64_t allowance;	     /* the most that it may expand to */
	uint64_t expanded, zeros;    /* so far; zeros: how many of those at the end were 0 */
	bool is_ended, is_broken, is_overrun;
	int code; /* errno, where the file itself could not be read */
	int fd;
	char *input, *output;
};

/* A member that is sound in itself. The texts are valid until the next one is read. */
struct member {
	const char *name; /* NULL at the end; a directory's may end in a slash */
	uint32_t mode;
	uint64_t size;
	const char *symlink, *hardlink;
};

MUST_CHECK int reader_open(struct reader *reader, int fd, uint64_t allowance, struct error *err);
MUST_CHECK int reader_next(struct reader *reader, struct member *member, struct error *err);
/* Reads the member's content into fd (unless that is -1) and kept (unless NULL), and hashes it. */
MUST_CHECK int reader_copy(struct reader *reader, int fd, struct bytes *kept,
			   uint8_t sum[HASH_SIZE], struct error *err);
/* After the last member: checks that the file is whole, and that nothing follows. */
MUST_CHECK int reader_finish(struct reader *reader, struct error *err);
void reader_cleanup(struct reader *reader);
