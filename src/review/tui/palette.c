#include "review/tui/palette.h"

#include <stdlib.h>
#include <string.h>

enum shade {
	SHADE_UNKNOWN,
	SHADE_DARK,
	SHADE_LIGHT,
	SHADE_COUNT
};

enum {
	DEFAULT_COLOR = -1,
	MANY_COLORS = 256
};

/* The numbers above 15 are those of xterm's 256 colours. A tint of 0 is none. */
static const struct {
	short inks[SHADE_COUNT], tints[SHADE_COUNT];
	attr_t look, without_tint;
} looks[TEXT_STYLE_COUNT] = {
	[TEXT_STYLE_HEADER] = {.look = A_BOLD},
	[TEXT_STYLE_NOTE] = {.inks = {COLOR_YELLOW, COLOR_YELLOW, 130}},
	[TEXT_STYLE_WARNING] = {.inks = {COLOR_RED, 203, 160}, .look = A_BOLD},
	[TEXT_STYLE_HUNK] = {.inks = {COLOR_CYAN, 110, 25}, .tints = {0, 236, 255}},
	[TEXT_STYLE_ADDED] = {.inks = {COLOR_GREEN, 114, 28}, .tints = {0, 22, 194}},
	[TEXT_STYLE_REMOVED] = {.inks = {COLOR_RED, 203, 160}, .tints = {0, 52, 224}},
	[TEXT_STYLE_ADDED_WORDS] = {.inks = {COLOR_GREEN, 114, 28},
				    .tints = {0, 28, 120},
				    .without_tint = A_REVERSE},
	[TEXT_STYLE_REMOVED_WORDS] = {.inks = {COLOR_RED, 203, 160},
				      .tints = {0, 124, 217},
				      .without_tint = A_REVERSE},
	[TEXT_STYLE_REMARK] = {.inks = {COLOR_MAGENTA, 183, 91},
			       .tints = {0, 60, 230},
			       .without_tint = A_BOLD},
	[TEXT_STYLE_FAINT] = {.look = A_DIM},
};

static bool colored;
static enum shade shade;

/* Each style has two pairs: its ink, and after all of those, its tint. */
static void set_shade(enum shade wanted)
{
	shade = wanted;
	for (int style = 1; style < TEXT_STYLE_COUNT; style++) {
		int ink = looks[style].inks[shade] ? looks[style].inks[shade] : DEFAULT_COLOR;
		int ink_on_tint = style == TEXT_STYLE_HUNK ? ink : DEFAULT_COLOR;

		init_pair((short)style, (short)ink, DEFAULT_COLOR);
		init_pair((short)(TEXT_STYLE_COUNT + style), (short)ink_on_tint,
			  looks[style].tints[shade]);
	}
}

/* COLORFGBG ends with the number of the background among the first 16 colours. */
static enum shade shade_by_environment(void)
{
	const char *colors = getenv("COLORFGBG"), *last = colors ? strrchr(colors, ';') : NULL;
	char *end;
	long color = last ? strtol(last + 1, &end, 10) : -1;

	if (color < 0 || color > 15 || end == last + 1)
		return SHADE_UNKNOWN;
	return color == COLOR_WHITE || color > 8 ? SHADE_LIGHT : SHADE_DARK;
}

bool palette_begin(void)
{
	colored = has_colors() && start_color() == OK && use_default_colors() == OK;

	bool has_tints = colored && COLORS == MANY_COLORS;

	if (colored)
		set_shade(has_tints ? shade_by_environment() : SHADE_UNKNOWN);
	return has_tints;
}

void palette_set_background(const char *answer)
{
	static const double weights[] = {0.3, 0.59, 0.11};
	const char *at = strchr(answer, ':');
	double brightness = 0;

	for (size_t i = 0; i < 3; i++) {
		size_t digits = at && *at ? strspn(at + 1, "0123456789abcdefABCDEF") : 0;

		if (digits == 0 || digits > 4)
			return;
		brightness +=
			weights[i] * (double)strtol(at + 1, NULL, 16) / ((1 << 4 * digits) - 1);
		at += 1 + digits;
	}
	if (colored && COLORS == MANY_COLORS)
		set_shade(brightness > 0.5 ? SHADE_LIGHT : SHADE_DARK);
}

attr_t palette_ink(enum text_style text_style)
{
	return looks[text_style].look | (colored ? (attr_t)COLOR_PAIR(text_style) : A_NORMAL);
}

attr_t palette_look(enum text_style text_style)
{
	if (colored && looks[text_style].tints[shade])
		return looks[text_style].look | (attr_t)COLOR_PAIR(TEXT_STYLE_COUNT + text_style);
	return palette_ink(text_style) | looks[text_style].without_tint;
}
