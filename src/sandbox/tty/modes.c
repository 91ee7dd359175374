#include "sandbox/tty/modes.h"

#include <string.h>

enum {
	BELL = 0x07,
	SHIFT_OUT = 0x0e,
	SHIFT_IN = 0x0f,
	CANCEL = 0x18,
	SUBSTITUTE = 0x1a,
	ESCAPE = 0x1b
};

/* The first three are the alternate screen. */
#define ALTERNATE_SCREEN 7U

static const struct {
	unsigned number;
	bool normally_on;
} private_modes[] = {
	{1049, false}, {1047, false}, {47, false},		    /* alternate screen */
	{1, false},						    /* cursor keys */
	{5, false},    {6, false},    {7, true},     {25, true},    /* display, cursor */
	{9, false},    {1000, false}, {1002, false}, {1003, false}, /* mouse events */
	{1005, false}, {1006, false}, {1015, false}, {1016, false}, /* mouse encodings */
	{1004, false}, {2031, false}, {2048, false},		    /* focus, theme, size */
	{2004, false},						    /* bracketed paste */
	{2026, false},						    /* synchronised output */
};

enum mode_setting {
	COLORS,
	KEYPAD,
	CHARSET,
	SHIFTED,
	INSERTING,
	MARGINS,
	CURSOR_SHAPE,
	OTHER_KEYS,
	KEY_FLAGS,
	SETTING_COUNT
};

static const char *const resets[SETTING_COUNT] = {
	[COLORS] = "\033[0m",
	[KEYPAD] = "\033>",
	[CHARSET] = "\033(B",
	[SHIFTED] = "\017",
	[INSERTING] = "\033[4l",
	[MARGINS] = "\0337\033[r\0338", /* the reset alone would move the cursor */
	[CURSOR_SHAPE] = "\033[0 q",
	[OTHER_KEYS] = "\033[>4m",
	[KEY_FLAGS] = "\033[=0u",
};

static void set_bit(uint32_t *bits, size_t index, bool on)
{
	*bits = on ? *bits | 1U << index : *bits & ~(1U << index);
}

static void switch_private_modes(struct modes *modes, const char *list, bool on)
{
	for (char *end; *list; list = end + (*end != '\0')) {
		unsigned long number = strtoul(list, &end, 10);

		for (size_t i = 0; i < LENGTH(private_modes); i++)
			if (private_modes[i].number == number)
				set_bit(&modes->flipped, i, on != private_modes[i].normally_on);
	}
}

static void switch_keyboard(struct modes *modes, const char *text)
{
	unsigned *levels = &modes->key_levels[(modes->flipped & ALTERNATE_SCREEN) != 0];
	unsigned long number = *text ? strtoul(text + 1, NULL, 10) : 0;
	unsigned long popped = number ? number : 1;

	if (*text == '>')
		++*levels;
	else if (*text == '<')
		*levels -= popped < *levels ? (unsigned)popped : *levels;
	else if (*text == '=' && *levels == 0)
		set_bit(&modes->changed, KEY_FLAGS, number != 0);
}

static bool is_all_zero(const char *text)
{
	return text[strspn(text, "0; ")] == '\0';
}

static void end_control(struct modes *modes, char final)
{
	const char *text = modes->parameters;
	bool plain = !*text || !strchr("<=>?", *text);

	if (*text == '?' && (final == 'h' || final == 'l'))
		switch_private_modes(modes, text + 1, final == 'h');
	else if (text_equal(text, "4") && (final == 'h' || final == 'l'))
		set_bit(&modes->changed, INSERTING, final == 'h');
	else if (final == 'u')
		switch_keyboard(modes, text);
	else if (final == 'm' && text_after(text, ">4"))
		set_bit(&modes->changed, OTHER_KEYS, !is_all_zero(text + 2));
	else if (final == 'm' && plain)
		set_bit(&modes->changed, COLORS, !is_all_zero(text));
	else if (final == 'r' && plain)
		set_bit(&modes->changed, MARGINS, !is_all_zero(text));
	else if (final == 'q' && text_ends_with(text, " "))
		set_bit(&modes->changed, CURSOR_SHAPE, !is_all_zero(text));
}

static void read_control(struct modes *modes, char byte)
{
	if (byte >= '@' && byte <= '~') {
		modes->parameters[modes->length] = '\0';
		modes->state = MODES_TEXT;
		end_control(modes, byte);
	} else if (byte >= ' ' && modes->length < sizeof(modes->parameters) - 1) {
		modes->parameters[modes->length++] = byte;
	}
}

static void read_escape(struct modes *modes, char byte)
{
	modes->state = MODES_TEXT;
	modes->length = 0;
	if (byte == '[')
		modes->state = MODES_CONTROL;
	else if (byte == '(')
		modes->state = MODES_CHARSET;
	else if (byte && strchr("]P^_X", byte))
		modes->state = MODES_STRING;
	else if (byte == '=' || byte == '>')
		set_bit(&modes->changed, KEYPAD, byte == '=');
	else if (byte == 'c')
		*modes = (struct modes){0};
}

static void read_byte(struct modes *modes, char byte)
{
	if (byte == ESCAPE) {
		modes->state = MODES_ESCAPE;
	} else if (byte == CANCEL || byte == SUBSTITUTE ||
		   (byte == BELL && modes->state == MODES_STRING)) {
		modes->state = MODES_TEXT;
	} else if (modes->state == MODES_ESCAPE) {
		read_escape(modes, byte);
	} else if (modes->state == MODES_CONTROL) {
		read_control(modes, byte);
	} else if (modes->state == MODES_CHARSET) {
		set_bit(&modes->changed, CHARSET, byte != 'B');
		modes->state = MODES_TEXT;
	} else if (byte == SHIFT_OUT || byte == SHIFT_IN) {
		set_bit(&modes->changed, SHIFTED, byte == SHIFT_OUT);
	}
}

void modes_watch(struct modes *modes, const char *data, size_t size)
{
	for (size_t i = 0; i < size; i++)
		read_byte(modes, data[i]);
}

bool modes_take_pastes(const struct modes *modes)
{
	for (size_t i = 0; i < LENGTH(private_modes); i++)
		if (private_modes[i].number == 2004)
			return modes->flipped & 1U << i;
	return false;
}

void modes_undo(const struct modes *modes, struct bytes *out)
{
	/* An unfinished sequence would swallow what is printed next. */
	if (modes->state != MODES_TEXT)
		bytes_add_text(out, "\030\033\\");
	if (modes->flipped & ALTERNATE_SCREEN && modes->key_levels[1] > 0)
		bytes_printf(out, "\033[<%uu", modes->key_levels[1]);
	for (size_t i = 0; i < LENGTH(private_modes); i++)
		if (modes->flipped & 1U << i)
			bytes_printf(out, "\033[?%u%c", private_modes[i].number,
				     private_modes[i].normally_on ? 'h' : 'l');
	if (modes->key_levels[0] > 0)
		bytes_printf(out, "\033[<%uu", modes->key_levels[0]);
	for (size_t i = 0; i < SETTING_COUNT; i++)
		if (modes->changed & 1U << i)
			bytes_add_text(out, resets[i]);
}
