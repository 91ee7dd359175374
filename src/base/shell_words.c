#include "base/shell_words.h"

#include <stdlib.h>
#include <string.h>

#include "base/path.h"

#define SEPARATORS " \t\r\n;|&<>()=!"

static void end_word(struct bytes *word, struct strings *words)
{
	if (word->size > 0)
		strings_add(words, word->data);
	bytes_truncate(word, 0);
}

/* The length of the command substitution that text starts with, or 0. */
static size_t substitution_length(const char *text)
{
	const char *end = NULL;

	if (text_after(text, "$("))
		end = text + strcspn(text, ")\n");
	else if (*text == '`')
		end = text + 1 + strcspn(text + 1, "`\n");
	return end && *end && *end != '\n' ? (size_t)(end + 1 - text) : 0;
}

/* Without keeps_groups, quotes and substitutions hold nothing together. */
static void split(const char *text, bool keeps_groups, struct strings *words)
{
	AUTO(bytes) struct bytes word = {0};
	char quote = '\0';

	for (; *text; text++) {
		size_t substitution = keeps_groups ? substitution_length(text) : 0;

		/* An apostrophe in a comment must not swallow the rest of a script. */
		if (*text == '\n')
			quote = '\0';
		if (substitution > 0) {
			bytes_add_text(&word, "$_");
			text += substitution - 1;
		} else if (*text == '\\' && text[1] && text[1] != '\n') {
			bytes_add(&word, ++text, 1);
		} else if (*text == quote) {
			quote = '\0';
		} else if (!quote && (*text == '"' || *text == '\'')) {
			if (keeps_groups)
				quote = *text;
		} else if (!quote && (strchr(SEPARATORS, *text) || *text == '`')) {
			end_word(&word, words);
		} else {
			bytes_add(&word, text, 1);
		}
	}
	end_word(&word, words);
}

void shell_words_split(const char *command, struct strings *words)
{
	split(command, true, words);
	if (strpbrk(command, "\"'`("))
		split(command, false, words);
}

char *shell_words_path(const char *word, const char *dir)
{
	static const char *const homes[] = {"~/", "$HOME/", "${HOME}/"};
	const char *home = getenv("HOME"), *slash = strchr(word, '/');

	for (size_t i = 0; home && i < LENGTH(homes); i++)
		if (text_after(word, homes[i]))
			return path_absolute(home, slash + 1);
	return path_absolute(dir, *word == '$' && slash ? slash + 1 : word);
}
