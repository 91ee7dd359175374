/* The keys that act within the full screen. Each function gives whether the key is one of its own.
 */
#pragma once

#include "review/tui/dialog.h"

/* view_keys.c */
bool keys_move(struct view *view, int key);
/* Searching, and the forms of the diff. */
bool keys_look(struct dialog *dialog, int key);

/* mark_keys.c: taking and leaving, what is read, and the notes. */
bool keys_mark(struct dialog *dialog, int key);
/* Whether the file under the cursor is unread, and the screen shows what makes it read. */
bool keys_would_read(const struct view *view);
void keys_count_as_read(struct dialog *dialog);
