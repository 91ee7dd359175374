/*
 * The lines that are kept from a running command. While it runs, an upper directory has a copy of
 * their file with other lines in their place. After the run they are put back, so that all else
 * finds the file as the command would have left it had it seen them.
 */
#pragma once

#include "base/fs/version.h"
#include "session/session.h"

/* Whole lines, without the last one's end. */
struct withheld_piece {
	struct bytes shown, original;
	uint64_t rank;	   /* how many equal lines come before shown */
	bool stands_alone; /* original means the same anywhere in the file */
};

struct withheld_file {
	char *path;
	bool is_placed; /* the upper directory had no entry there before */
	struct {
		struct withheld_piece *items; /* in the order in which they were taken out */
		size_t count, capacity;
	} pieces;
	uint8_t shown_hash[HASH_SIZE]; /* of the copy */
};

struct withheld {
	struct withheld_file *items;
	size_t count, capacity;
};

/* The place of the rank-th run of whole lines in text that equals lines; or SIZE_MAX. */
size_t withheld_find_lines(const struct bytes *text, const struct bytes *lines, uint64_t rank);
/* Puts shown in the place of size bytes at start, and adds that to the file's pieces. */
struct withheld_piece *withheld_take_out(struct withheld_file *file, struct bytes *text,
					 size_t start, size_t size, const struct bytes *shown);
bool withheld_is_as_shown(const struct withheld_file *file, const struct bytes *text);
/* What the command has changed or removed of the pieces is added at the end. */
void withheld_put_back(const struct withheld_file *file, struct bytes *text);

/* Before any copy is written. */
MUST_CHECK int withheld_save(const struct withheld *withheld, const struct session *session,
			     bool is_durable, struct error *err);
/* Those of the present run; or with is_past, of the latest run that had any. */
MUST_CHECK int withheld_load(struct withheld *withheld, const struct session *session, bool is_past,
			     struct error *err);
/*
 * Puts a copy of model with other bytes at path, in the upper directory of its layer. What is there
 * may hold work, unless it is known to be a copy of the host's.
 */
MUST_CHECK int withheld_write(const struct session *session, const char *path, struct version model,
			      const struct bytes *text, bool may_hold_work, struct error *err);
/* After a run, before anything reads its layers. It can be repeated. */
MUST_CHECK int withheld_restore(const struct session *session, struct error *err);
void withheld_cleanup(struct withheld *withheld);

enum {
	WITHHELD_FILE_LIMIT = 64 << 20
};
