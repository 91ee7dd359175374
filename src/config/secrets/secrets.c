#include "config/secrets/secrets.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "config/secrets/assignments.h"
#include "config/secrets/code.h"
#include "config/secrets/extent.h"
#include "config/secrets/signs.h"

enum {
	BARE_TOKEN_LEAST = 12,
};

enum secret_syntax secrets_syntax_of(const char *path)
{
	static const char *const endings[] = {
		".toml",   ".conf",	      ".ini",	     ".cfg",  ".yml",
		".yaml",   ".json",	      ".properties", "npmrc", "/config",
		"/rc",	   "yarnrc",	      "condarc",     "gemrc", "hgrc",
		"/go/env", "conda-meta/state"};
	static const char *const code_endings[] = {".gradle", ".kts", ".lua", ".vim",
						   "vimrc",   ".md",  ".py",  ".js",
						   ".mjs",    ".cjs", ".ts"};

	for (size_t i = 0; i < LENGTH(endings); i++)
		if (text_ends_with(path, endings[i]))
			return SYNTAX_KEYS;
	for (size_t i = 0; i < LENGTH(code_endings); i++)
		if (text_ends_with(path, code_endings[i]))
			return SYNTAX_CODE;
	if (text_ends_with(path, ".xml"))
		return SYNTAX_XML;
	return text_ends_with(path, ".fish") ? SYNTAX_FISH : SYNTAX_SHELL;
}

static const char *take_login(struct scan *scan, const char *word, const char *word_end)
{
	const char *authority = text_after(word_end, "://");
	const char *end = authority ? scan_find_login_end(word, authority) : NULL;

	return end ? scan_add(scan, authority, end, "a login in a URL", "") : NULL;
}

static const char *take_private_key(struct scan *scan, const char *word)
{
	size_t room =
		(size_t)(scan->end - word) < VALUE_LIMIT ? (size_t)(scan->end - word) : VALUE_LIMIT;
	const char *mark = "PRIVATE KEY-----";
	const char *head = scan_is_word(word, "-----BEGIN")
				   ? memmem(word, strnlen(word, 64), mark, strlen(mark))
				   : NULL;

	if (!head)
		return NULL;

	const char *body = head + strlen(mark);
	const char *foot =
		memmem(body, room - (size_t)(body - word), "-----END", strlen("-----END"));

	return foot ? scan_add(scan, body, foot, "a private key", "") : NULL;
}

/* curl -u me:abc, and mysql -pabc. */
static const char *take_option(struct scan *scan, const char *word, const char *word_end)
{
	bool is_short = word[1] != '-';
	size_t size = is_short ? strnlen(word, 2) : (size_t)(word_end - word);
	AUTO(mem) char *option = text_copy_n(word, size);
	const char *start = word + size + strspn(word + size, SPACES "=");

	/* With a space, mysql's -p is followed by the database. And its -P is the port. */
	if (!signs_option_takes_password(scan->program, option) ||
	    isupper((unsigned char)option[1]) ||
	    (text_after(scan->program, "m") && start > word + size))
		return NULL;

	const char *end = extent_of_shell_word(start, scan->open_quote);

	if (end == start || *start == '-' || memchr(start, '$', (size_t)(end - start)) ||
	    text_after(start, SIGNS_NO_SECRET))
		return NULL;
	return scan_add(scan, start, end, "a password in a command", SIGNS_NO_SECRET);
}

static void note_context(struct scan *scan, const char *word, size_t size)
{
	char name[PROGRAM_LIMIT] = "";

	scan->command = word;
	if (scan->search.syntax == SYNTAX_GIT && word > scan->text && word[-1] == '[' &&
	    word >= scan->plain_until && !scan->open_quote)
		scan->is_in_aliases = strncasecmp(word, "alias]", strlen("alias]")) == 0;
	if (size < sizeof(name))
		memcpy(name, word, size);
	if (signs_option_takes_password(name, NULL))
		memcpy(scan->program, name, sizeof(name));
}

/* <password>abc</password>. Maven keeps a header that carries a token in <value>. */
static const char *take_element(struct scan *scan, const char *word, const char *word_end)
{
	if (word == scan->text || word[-1] != '<' || *word_end != '>' ||
	    word_end - word > NAME_LIMIT)
		return NULL;

	AUTO(mem) char *name = text_copy_n(word, (size_t)(word_end - word));
	const char *start = word_end + 1 + strspn(word_end + 1, SPACES "\r\n");
	const char *data = text_after(start, "<![CDATA[");
	const char *end = data ? strstr(data, "]]>") : start + strcspn(start, "<");

	if (!text_equal(name, "value") && !signs_name_is_secret(name, NULL, 0))
		return NULL;
	if (end == start || text_after(start, "${"))
		return NULL;
	return scan_add(scan, data ? data : start, end ? end : scan->end, name, "");
}

/* Yarn's "//host/:_authToken" "abc" has no sign, and conda's token is part of a path: /t/abc/. */
static const char *take_registry_token(struct scan *scan, const char *word, const char *word_end)
{
	const char *gap = word_end + is_one_of(*word_end, QUOTES),
		   *value = gap + strspn(gap, SPACES);
	bool is_yarns = scan_is_word(word, "_authToken") || scan_is_word(word, "_auth") ||
			scan_is_word(word, "_password");
	const char *in_path = word > scan->text && word[-1] == '/' ? text_after(word, "t/") : NULL;

	if (in_path && strspn(in_path, WORD) >= BARE_TOKEN_LEAST &&
	    in_path[strspn(in_path, WORD)] == '/')
		return scan_add(scan, in_path, in_path + strspn(in_path, WORD), "a token",
				SIGNS_NO_SECRET);
	if (is_yarns && value > gap && *value && !is_one_of(*value, "=:\r\n"))
		return scan_add(scan, value, extent_of_value(value, false), "a token", "\"\"");
	return NULL;
}

/* A word alone on its line sets nothing. Somebody has pasted it there. */
static const char *take_stray_word(struct scan *scan, const char *word, const char *word_end)
{
	const char *start = word - scan->text >= 2 && text_after(word - 2, "# ") ? word - 2 : word;
	bool fills_line = (start == scan->text || start[-1] == '\n') &&
			  (!*word_end || is_one_of(*word_end, "\r\n"));
	size_t size = (size_t)(word_end - word);

	if (!fills_line || size < BARE_TOKEN_LEAST || strspn(word, LETTERS "_.-") == size)
		return NULL;
	return scan_add(scan, word, word_end, "a token", SIGNS_NO_SECRET);
}

/* echo PASSWORD | sudo -S, where at comes after the word echo. */
static const char *take_piped_password(struct scan *scan, const char *at)
{
	const char *word = at + strspn(at, SPACES);
	bool is_quoted = is_one_of(*word, QUOTES);
	const char *start = word + is_quoted;
	const char *ends = is_quoted ? (char[]){*word, '\n', 0} : "|\n" SPACES QUOTES;
	const char *end = start + strcspn(start, ends);
	const char *word_end = end + (is_quoted && *end == *word);
	const char *pipe = text_after(word_end + strspn(word_end, SPACES), "|");
	const char *options = pipe ? text_after(pipe + strspn(pipe, SPACES), "sudo -") : NULL;

	if (!options || word == at || start == end || is_one_of(*start, "$`") ||
	    (!memchr(options, 'S', strspn(options, LETTERS)) && !text_after(options, "-stdin")))
		return NULL;
	scan_add(scan, start, end, "a password for sudo", SIGNS_NO_SECRET);
	return word_end;
}

static const char *read_word_of_code(struct scan *scan, const char *word, const char *word_end)
{
	AUTO(mem) char *name = text_copy_n(word, (size_t)(word_end - word));
	const char *next = take_private_key(scan, word);
	struct literal value;

	if (next)
		return next;
	if (code_is_token(scan->text, word, strlen(name)))
		return scan_add(scan, word, word_end, "a token", SIGNS_NO_SECRET);
	if (code_find_value(name, word_end, &value))
		return scan_add(scan, value.start, value.end, name, SIGNS_NO_SECRET);
	next = take_login(scan, word, word_end);
	return next ? next : word_end;
}

/* Gives where the scan goes on. */
static const char *read_word(struct scan *scan, const char *word)
{
	const char *word_end = word + strspn(word, WORD), *next = NULL;
	size_t size = (size_t)(word_end - word);

	if (scan->search.syntax == SYNTAX_CODE)
		return read_word_of_code(scan, word, word_end);
	if (scan->search.syntax == SYNTAX_XML)
		next = take_element(scan, word, word_end);
	else if (scan->search.syntax == SYNTAX_KEYS)
		next = take_registry_token(scan, word, word_end);
	if (!next && (scan->search.syntax == SYNTAX_XML || scan->search.syntax == SYNTAX_KEYS))
		next = take_stray_word(scan, word, word_end);
	if (next)
		return next;

	/* Every public key of ssh's starts so. */
	if (text_after(word, "AAAA") && scan->command &&
	    (text_after(scan->command, "ssh-") || text_after(scan->command, "ecdsa-")))
		return word + strspn(word, WORD "+/");
	if (*word == '-' && *scan->program)
		next = take_option(scan, word, word_end);
	else if (text_after(word, "echo") == word_end)
		next = take_piped_password(scan, word_end);
	if (!next && *word != '-' &&
	    (*word_end != '=' || !is_one_of(word_end[1], WORD QUOTES "$")) &&
	    (signs_is_token(word, size) || signs_has_random_run(word, size)))
		next = scan_add(scan, word, word_end, "a token", SIGNS_NO_SECRET);
	if (!next)
		next = take_private_key(scan, word);
	if (!next)
		next = text_after(word_end, "://") ? take_login(scan, word, word_end)
						   : assignments_take(scan, word, word_end);
	if (*word != '-')
		note_context(scan, word, size);
	return next ? next : word_end;
}

void secrets_find(const struct bytes *text, struct secret_search search, struct secrets *found)
{
	const char *start = bytes_text(text);
	struct scan scan = {.text = start,
			    .end = start + text->size,
			    .search = search,
			    .found = found,
			    .plain_until = start};

	if (search.syntax == SYNTAX_ALL_SECRET) {
		if (text->size > 1)
			scan_add(&scan, start, scan.end - (scan.end[-1] == '\n'), "everything",
				 "# " SIGNS_NO_SECRET);
		return;
	}
	for (const char *at = start; at < scan.end;) {
		if (is_one_of(*at, WORD)) {
			at = read_word(&scan, at);
			continue;
		}
		if (*at == '\n') {
			scan.open_quote = 0;
			scan.command = NULL;
			*scan.program = '\0';
		} else if (*at == '\\' && is_one_of(at[1], QUOTES "\\") &&
			   scan.open_quote != '\'') {
			at++;
		} else if (*at == scan.open_quote) {
			scan.open_quote = 0;
		} else if (!scan.open_quote && is_one_of(*at, QUOTES)) {
			scan.open_quote = *at;
		}
		at++;
	}
}

void secrets_leave_out(const struct bytes *text, size_t start, size_t end,
		       const struct secret *first, size_t count, struct bytes *out)
{
	for (size_t i = 0; i < count; i++) {
		bytes_add(out, bytes_text(text) + start, first[i].start - start);
		bytes_add_text(out, first[i].substitute);
		start = first[i].end;
	}
	bytes_add(out, bytes_text(text) + start, end - start);
}

void secrets_cleanup(struct secrets *secrets)
{
	ARRAY_EACH(secret, secrets) {
		free(secret->name);
		free(secret->substitute);
	}
	free(secrets->items);
	*secrets = (struct secrets){0};
}
