/* Every command counts, whatever condition it stands under. */
#include <string.h>

#include "base/environment.h"
#include "base/path.h"
#include "config/values.h"
#include "policy/references/patterns.h"

#define IDENTIFIER "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"
/* The command follows these. */
#define LEADING_WORDS                                                                              \
	"if|then|elif|else|do|while|!|{|and|or|not|begin|builtin|command|exec|env|export|local|"   \
	"declare|typeset|readonly"

enum {
	MOST_VARIABLES = 1000
};

static void add_matches(const char *pattern, enum use use, struct names *names)
{
	AUTO(strings) struct strings paths = {0};

	pattern_match(pattern, use != USE_ARGUMENT || names_has_shell_ending(pattern), &paths);
	ARRAY_EACH(path, &paths)
		names_add(names, "/", *path, use);
}

/* A value that cannot be told leaves the environment's, which the real shell has worked out. */
static void assign(const struct naming *naming, const char *name, char *const *values)
{
	AUTO(bytes) struct bytes pattern = {0};
	size_t count = 0;

	for (; *values; values++)
		if (!strchr(*values, PATTERN_UNKNOWN))
			bytes_printf(&pattern, "%s%s", count++ ? "," : "", *values);

	AUTO(mem) char *value = text_format(count > 1 ? "{%s}" : "%s", bytes_text(&pattern));

	if (count == 0)
		environment_unset(naming->variables, name);
	else if (naming->variables->count < MOST_VARIABLES)
		environment_set(naming->variables, name, value);
}

/* Gives whether the word is NAME=VALUE. */
static bool take_assignment(char *word, const struct naming *naming)
{
	size_t size = strspn(word, IDENTIFIER);

	if (size == 0 || word[size] != '=')
		return false;

	AUTO(mem) char *name = text_copy_n(word, size);

	assign(naming, name, (char *[]){word + size + 1, NULL});
	return true;
}

static void take_command(char **word, const struct naming *naming, struct names *names)
{
	while (*word && (value_is_among(*word, LEADING_WORDS) || **word == '-' ||
			 take_assignment(*word, naming)))
		word++;
	if (!*word)
		return;
	if (value_is_among(*word, "source|.")) {
		add_matches(word[1] ? word[1] : "", USE_SOURCED, names);
	} else if (text_equal(*word, "for") && word[1] && text_equal(word[2], "in")) {
		assign(naming, word[1], word + 3);
	} else if (text_equal(*word, "set")) {
		for (word++; *word && **word == '-';)
			word++;
		if (*word)
			assign(naming, *word, word + 1);
	} else if (!value_is_among(*word, "[|[[|test|case|echo|printf|cd")) {
		add_matches(*word, USE_RUN, names);
		while (*++word)
			add_matches(*word, USE_ARGUMENT, names);
	}
}

/* Gives the place after one command. A file that it writes to is not among its words. */
static const char *read_command(const char *at, const struct naming *naming, struct strings *words)
{
	bool is_output = false;

	for (;;) {
		AUTO(bytes) struct bytes word = {0};

		at += strspn(at, " \t\r");
		if (*at == '#')
			at += strcspn(at, "\n");
		if (!*at || strchr("\n;&|(", *at))
			return *at ? at + 1 : at;
		/* What stands before it may be the pattern of a case. */
		if (*at == ')') {
			if (words->count == 1 && !names_has_shell_ending(words->items[0]))
				strings_cleanup(words);
			return at + 1;
		}
		if (*at == '<' || *at == '>') {
			is_output = *at++ == '>';
			continue;
		}
		at = pattern_read_word(at, naming, &word);
		if (!is_output && word.size > 0)
			strings_add(words, word.data);
		is_output = false;
	}
}

/* zsh goes on in the directory that its first file names. */
static void add_zsh_files(const struct naming *naming, struct names *names)
{
	const char *dir = environment_get(naming->variables, "ZDOTDIR");

	if (!dir || !text_equal(path_name(naming->path), ".zshenv"))
		return;

	AUTO(mem) char *pattern = text_format("%s/.{zshenv,zprofile,zshrc,zlogin,zlogout}", dir);

	add_matches(pattern, USE_SOURCED, names);
}

void names_in_shell(const char *text, const struct naming *naming, struct names *names)
{
	while (*text) {
		AUTO(strings) struct strings words = {0};

		text = read_command(text, naming, &words);
		if (words.count > 0)
			take_command(words.items, naming, names);
	}
	add_zsh_files(naming, names);
}

void names_in_word(const char *word, enum use use, const struct naming *naming, struct names *names)
{
	AUTO(bytes) struct bytes pattern = {0};

	pattern_expand(word, naming, &pattern);
	add_matches(bytes_text(&pattern), use, names);
}
