/* The full screen's keyboard: keys, questions, and a line of text. */
#pragma once

#include <stdio.h>

#include "review/tui/view.h"

#define CONTROL(letter) ((letter)&0x1f)

enum {
	KEY_ESCAPE = 27
};

struct dialog {
	struct view *view;
	FILE *out;
	char *message;	     /* in place of the footer, until the next key */
	bool is_interrupted; /* by Ctrl-C, or the terminal is gone */
};

/* It does not wait for the terminal to name its background: the answer is read among the keys. */
void dialog_begin(struct dialog *dialog, bool asks_for_background);
/* Gives ERR when there is nothing to act on but the screen is to be drawn again. */
int dialog_key(struct dialog *dialog);
/* Whether a key is there, or comes within that time. It stays to be read. */
bool dialog_has_key(int milliseconds);
bool dialog_is_enter(int key);
bool dialog_confirm(struct dialog *dialog, const char *question);
/* Lets the user change text, and gives whether Enter ended that. It holds no control bytes. */
bool dialog_read_line(struct dialog *dialog, const char *label, struct bytes *text);
/* The text is escaped for it. */
void dialog_say(struct dialog *dialog, const char *text);
