#include "base/advice.h"

#include "base/escape.h"

static char *state_dir;

void advice_set_state_dir(const char *dir)
{
	free(state_dir);
	state_dir = text_copy_optional(dir);
}

void advice_add_word(struct bytes *command, const char *word)
{
	AUTO(mem) char *shown = escape_text(word);
	AUTO(mem) char *quoted = escape_shell(word);

	if (text_equal(shown, word)) {
		bytes_printf(command, " %s", quoted);
		return;
	}
	/* Plain quotes would hold the escapes that stand for unsafe bytes, and not the bytes. */
	bytes_add_text(command, " $'");
	for (const unsigned char *at = (const unsigned char *)word; *at; at++) {
		if (*at < ' ' || *at > '~' || *at == '\\' || *at == '\'')
			bytes_printf(command, "\\%03o", *at);
		else
			bytes_add(command, at, 1);
	}
	bytes_add_text(command, "'");
}

char *advice_command(const char *verb, const char *session, const char *rest)
{
	struct bytes command = {0};

	bytes_printf(&command, "ephemeral %s", verb);
	if (session)
		advice_add_word(&command, session);
	if (state_dir) {
		advice_add_word(&command, "--state-dir");
		advice_add_word(&command, state_dir);
	}
	if (rest && *rest)
		bytes_printf(&command, " %s", rest + (*rest == ' '));
	return command.data;
}

void advice_add_hint(struct error *err, const char *label, const char *verb, const char *session,
		     const char *rest)
{
	AUTO(mem) char *command = advice_command(verb, session, rest);

	error_add_hint(err, "%s %s", label, command);
}
