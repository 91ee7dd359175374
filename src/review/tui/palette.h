/*
 * The full screen's colours. Changed lines get tinted backgrounds once it is known whether the
 * terminal's own is light or dark. Until then, and with few colours, only their text is coloured.
 */
#pragma once

#include <curses.h>

#include "review/style.h"

/* Gives whether it is worth asking the terminal for its background. */
bool palette_begin(void);
/* The terminal's answer: "rgb:1e1e/1e1e/1e1e". */
void palette_set_background(const char *answer);
attr_t palette_look(enum text_style text_style);
/* The same without a tint: for a number or a word outside the diff. */
attr_t palette_ink(enum text_style text_style);
