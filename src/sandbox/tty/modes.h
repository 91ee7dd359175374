/* Follows what a program's output switches on in a terminal, so that it can be switched off. */
#pragma once

#include "base/text.h"

/* Zero-initialised is a terminal as a shell hands it over. */
struct modes {
	enum {
		MODES_TEXT,
		MODES_ESCAPE,
		MODES_CHARSET,
		MODES_CONTROL,
		MODES_STRING
	} state;
	char parameters[64]; /* of the control sequence being read */
	size_t length;
	uint32_t flipped;	/* one bit for each private mode that is not at its default */
	uint32_t changed;	/* one bit for each of the other settings */
	unsigned key_levels[2]; /* pushed on kitty's keyboard stack: main and alternate screen */
};

/* A sequence may be split anywhere between calls. */
void modes_watch(struct modes *modes, const char *data, size_t size);
/* Whether the program has switched bracketed paste on. */
bool modes_take_pastes(const struct modes *modes);
/* Adds what puts the terminal back; nothing if the program did that itself. */
void modes_undo(const struct modes *modes, struct bytes *out);
