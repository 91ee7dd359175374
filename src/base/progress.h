/*
 * How far work that may take long has come. Only src/cli knows how that is shown.
 *
 *	AUTO(progress) struct progress progress = progress_begin("exporting");
 *
 *	ARRAY_EACH(item, list) {
 *		progress_count(item - list->items, list->count);
 *		...
 *
 * A thread may show it meanwhile. So the process must not enter a namespace, or give the terminal
 * to another program, until the outermost phase has ended.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct progress {
	const char *outer; /* the phase that goes on after this one, or NULL */
};

struct progress_state {
	const char *phase;  /* NULL if there is none */
	size_t done, total; /* total is 0 if it is not known */
};

/* The listener hears when the outermost phase begins, and when it ends. */
void progress_listen(void (*listener)(bool is_at_work));
/* Any thread may call this one. */
struct progress_state progress_read(void);

/* phase is a constant text. */
struct progress progress_begin(const char *phase);
void progress_count(size_t done, size_t total);
/* One more of a number that is not known. */
void progress_tick(void);
void progress_cleanup(struct progress *progress);
