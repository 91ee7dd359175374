#include "config/secrets/secrets.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "config/secrets/code.h"
#include "config/secrets/extent.h"
#include "config/secrets/signs.h"

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define IDENTIFIER LETTERS "0123456789_"
#define WORD IDENTIFIER ".-"

enum {
	PROGRAM_LIMIT = 16,
	NAME_LIMIT = 200,
	REFERENCE_LIMIT = 1024,
	BARE_TOKEN_LEAST = 12,
};

/* The text ends with a NUL, at which every search stops. */
struct scan {
	const char *text, *end;
	struct secret_search search;
	struct secrets *found;
	char open_quote;	     /* on this line, before the present word; or 0 */
	const char *command;	     /* the latest word on this line that is no option; or NULL */
	char program[PROGRAM_LIMIT]; /* the latest on this line that takes a password as an option
				      */
	bool is_in_aliases;	     /* in git's section of them */
	const char *plain_until;     /* the end of a value that is no secret as a whole */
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

static bool is_shell(const struct scan *scan)
{
	return scan->search.syntax == SYNTAX_SHELL || scan->search.syntax == SYNTAX_FISH;
}

static bool is_word(const char *at, const char *word)
{
	const char *rest = at ? text_after(at, word) : NULL;

	return rest && !is_one_of(*rest, WORD);
}

/* Gives end, which is where the scan goes on. */
static const char *add(struct scan *scan, const char *start, const char *end, const char *name,
		       const char *substitute)
{
	*ARRAY_PUSH(scan->found) = (struct secret){.start = (size_t)(start - scan->text),
						   .end = (size_t)(end - scan->text),
						   .name = text_copy(name),
						   .substitute = text_copy(substitute)};
	return end;
}

/* The end of USER:PASSWORD@ in a URL, or NULL. Over HTTP, a token often stands as the user. */
static const char *find_login_end(const char *scheme, const char *authority)
{
	const char *sign = memrchr(authority, '@', strcspn(authority, "/?#\"'`<>\r\n" SPACES));

	if (!sign)
		return NULL;

	const char *colon = memchr(authority, ':', (size_t)(sign - authority));
	const char *hidden = colon ? colon + 1 : authority;

	if (!colon && strncasecmp(scheme, "http", strlen("http")) != 0)
		return NULL;
	return hidden[0] == '$' && is_one_of(hidden[1], "{(_" LETTERS) ? NULL : sign + 1;
}

static const char *take_login(struct scan *scan, const char *word, const char *word_end)
{
	const char *authority = text_after(word_end, "://");
	const char *end = authority ? find_login_end(word, authority) : NULL;

	return end ? add(scan, authority, end, "a login in a URL", "") : NULL;
}

static const char *take_private_key(struct scan *scan, const char *word)
{
	size_t room =
		(size_t)(scan->end - word) < VALUE_LIMIT ? (size_t)(scan->end - word) : VALUE_LIMIT;
	const char *mark = "PRIVATE KEY-----";
	const char *head = is_word(word, "-----BEGIN")
				   ? memmem(word, strnlen(word, 64), mark, strlen(mark))
				   : NULL;

	if (!head)
		return NULL;

	const char *body = head + strlen(mark);
	const char *foot =
		memmem(body, room - (size_t)(body - word), "-----END", strlen("-----END"));

	return foot ? add(scan, body, foot, "a private key", "") : NULL;
}

enum assignment_form {
	FORM_VARIABLE, /* NAME=VALUE or fish's "set NAME VALUE", in a shell's file */
	FORM_KEY,      /* a line KEY = VALUE */
	FORM_WORD,     /* NAME=VALUE within a command or a URL */
	FORM_DEFAULT,  /* ${NAME:=VALUE} */
	FORM_ARGUMENT, /* --NAME VALUE, Bearer VALUE */
	FORM_HEADER,   /* NAME: VALUE within a command */
};

struct assignment {
	enum assignment_form form;
	const char *start, *end; /* of the value */
};

static bool may_be_variable(const struct scan *scan, const char *word, size_t size)
{
	/* As in a URL's query, or in "Server=db;Password=abc". */
	bool is_in_value =
		word > scan->text && is_one_of(word[-1], scan->open_quote ? "?&;" : "?&");

	return is_shell(scan) && strspn(word, IDENTIFIER) == size &&
	       !isdigit((unsigned char)*word) && !is_in_value;
}

static bool find_form(const struct scan *scan, const char *word, const char *after,
		      struct assignment *assignment)
{
	bool is_quoted_key = scan->open_quote && *after == scan->open_quote && word[-1] == *after;
	const char *gap = after + is_quoted_key, *sign = gap + strspn(gap, SPACES);
	bool is_variable = may_be_variable(scan, word, (size_t)(after - word));
	bool is_set = is_word(scan->command, "set") || is_word(scan->command, "setenv");
	bool has_argument = sign > after && !is_quoted_key && !is_one_of(*sign, "-#");
	/* In git's config, a value holds no further keys, but may be a command. */
	bool is_in_command =
		scan->search.syntax == SYNTAX_GIT && word < scan->plain_until && sign == after;
	bool may_be_key = !is_shell(scan) && !is_in_command && (!scan->open_quote || is_quoted_key);
	bool names_alias = scan->is_in_aliases ? may_be_key
					       : is_shell(scan) && is_word(scan->command, "alias");

	if (names_alias)
		return false;
	if (word - scan->text >= 2 && text_after(word - 2, "${") && *after == ':' &&
	    is_one_of(after[1], "=-"))
		*assignment = (struct assignment){.form = FORM_DEFAULT, .start = after + 2};
	else if (may_be_key && is_one_of(*sign, "=:"))
		*assignment = (struct assignment){.form = FORM_KEY,
						  .start = sign + 1 + strspn(sign + 1, SPACES)};
	else if (*after == '=')
		*assignment = (struct assignment){.form = is_variable ? FORM_VARIABLE : FORM_WORD,
						  .start = after + 1};
	else if (*after == ':' && (is_one_of(after[1], SPACES) ||
				   (scan->open_quote && word[-1] == scan->open_quote)))
		*assignment = (struct assignment){.form = FORM_HEADER,
						  .start = after + 1 + strspn(after + 1, SPACES)};
	else if (has_argument && is_variable && is_set && scan->search.syntax == SYNTAX_FISH)
		*assignment = (struct assignment){.form = FORM_VARIABLE, .start = sign};
	else if (has_argument && (text_after(word, "--") || is_word(word, "Bearer")))
		*assignment = (struct assignment){.form = FORM_ARGUMENT, .start = sign};
	else
		return false;
	return true;
}

static const char *find_value_end(const struct scan *scan, const struct assignment *assignment)
{
	const char *at = assignment->start;

	if (assignment->form == FORM_KEY)
		return extent_of_value(at, scan->search.syntax == SYNTAX_GIT);
	if (assignment->form == FORM_DEFAULT)
		return at + strcspn(at, "}\n");
	if (assignment->form == FORM_HEADER)
		return at +
		       strcspn(at, scan->open_quote ? QUOTES "\\\r\n" : QUOTES "\\\r\n;&|)}<>");
	return extent_of_shell_word(at, scan->open_quote);
}

/* "$(pass show key)" and "$OTHER" hold no secret themselves; "${KEY:-abc}" does. */
static bool is_reference(const struct scan *scan, const struct assignment *assignment)
{
	const char *at = assignment->start + (*assignment->start == '"');
	size_t size = (size_t)(assignment->end - assignment->start);

	if (assignment->form == FORM_HEADER)
		return memchr(assignment->start, '$', size) != NULL;
	/* cargo and mise write a variable as { value = "abc" }. Other tables are searched key by
	 * key. */
	if (assignment->form == FORM_KEY && *assignment->start == '{')
		return !text_after(at + 1 + strspn(at + 1, SPACES), "value");
	if (assignment->form == FORM_KEY)
		return text_after(at, "${") || text_after(at, "{{") || *assignment->start == '[';
	if (text_after(at, "$(echo ") || text_after(at, "$(printf ") ||
	    (*at == '(' && scan->search.syntax == SYNTAX_SHELL))
		return memchr(at + 1, '$', size - 1) != NULL;
	if (text_after(at, "${")) {
		const char *rest = at + 2 + strspn(at + 2, IDENTIFIER ":");

		return !is_one_of(*rest, "-=") || is_one_of(rest[1], "$}`");
	}
	return *at == '`' || (*at == '$' && at[1] != '\'') ||
	       (*assignment->start == '(' && is_shell(scan));
}

/* Whether a variable of an innocent name holds a secret, and little else. */
static bool holds_secret(const char *value, size_t size)
{
	const char *authority = memmem(value, size, "://", strlen("://"));

	if (memchr(value, ' ', size))
		return false;
	return signs_is_token(value, size) || signs_is_random(value, size) ||
	       signs_has_random_run(value, size) ||
	       (authority && find_login_end(value, authority + strlen("://")));
}

/* A shell's variable "proxy" is the script's own. */
static bool is_proxy(const struct scan *scan, const char *name, enum assignment_form form)
{
	bool is_read_by_programs = form == FORM_KEY || (form == FORM_VARIABLE && strchr(name, '_'));

	return scan->search.with_proxies && is_read_by_programs && signs_name_is_proxy(name);
}

static bool is_secret(const struct scan *scan, const char *name,
		      const struct assignment *assignment)
{
	const char *value = assignment->start;
	size_t size = (size_t)(assignment->end - value);
	if (size >= 2 && is_one_of(*value, QUOTES) && value[size - 1] == *value) {
		value++;
		size -= 2;
	}
	if (size == 0)
		return false;
	if (is_proxy(scan, name, assignment->form))
		return true;
	/* Passing a long one over would mean reading it again for each such name within it. */
	if (size > REFERENCE_LIMIT && signs_name_is_secret(name, NULL, 0))
		return true;
	if (is_reference(scan, assignment) || signs_is_harmless(value, size))
		return false;
	return signs_name_is_secret(name, value, size) ||
	       (assignment->form == FORM_VARIABLE && holds_secret(value, size));
}

/* A variable keeps the value that it came in with, so that --env can still pass it. */
static char *substitute_for(const struct scan *scan, const char *name,
			    const struct assignment *assignment)
{
	if (assignment->form == FORM_VARIABLE && *assignment->start == '(' &&
	    scan->search.syntax == SYNTAX_SHELL)
		return text_copy("()");
	if (assignment->form == FORM_VARIABLE)
		return text_format(scan->search.syntax == SYNTAX_FISH ? "\"$%s\"" : "${%s-}", name);
	if (assignment->form == FORM_ARGUMENT)
		return text_copy(SIGNS_NO_SECRET);
	return text_copy(assignment->form == FORM_KEY && is_one_of(*assignment->start, QUOTES "{")
				 ? "\"\""
				 : "");
}

static const char *take_assignment(struct scan *scan, const char *word, const char *word_end)
{
	struct assignment assignment;

	if (word_end - word > NAME_LIMIT || !find_form(scan, word, word_end, &assignment))
		return NULL;

	AUTO(mem) char *name = text_copy_n(word, (size_t)(word_end - word));

	/* Looking at the rest of a value again for each of its words would take quadratic time. */
	if (word < scan->plain_until && !signs_name_is_secret(name, NULL, 0) &&
	    !is_proxy(scan, name, assignment.form))
		return NULL;
	assignment.end = find_value_end(scan, &assignment);
	if (!is_secret(scan, name, &assignment)) {
		scan->plain_until = assignment.end;
		return NULL;
	}

	AUTO(mem) char *substitute = substitute_for(scan, name, &assignment);

	add(scan, assignment.start, assignment.end, name, substitute);
	scan->found->items[scan->found->count - 1].is_variable = assignment.form == FORM_VARIABLE;
	if (assignment.form == FORM_KEY)
		scan->open_quote = 0;
	return assignment.end;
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
	return add(scan, start, end, "a password in a command", SIGNS_NO_SECRET);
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
	return add(scan, data ? data : start, end ? end : scan->end, name, "");
}

/* Yarn's "//host/:_authToken" "abc" has no sign, and conda's token is part of a path: /t/abc/. */
static const char *take_registry_token(struct scan *scan, const char *word, const char *word_end)
{
	const char *gap = word_end + is_one_of(*word_end, QUOTES),
		   *value = gap + strspn(gap, SPACES);
	bool is_yarns =
		is_word(word, "_authToken") || is_word(word, "_auth") || is_word(word, "_password");
	const char *in_path = word > scan->text && word[-1] == '/' ? text_after(word, "t/") : NULL;

	if (in_path && strspn(in_path, WORD) >= BARE_TOKEN_LEAST &&
	    in_path[strspn(in_path, WORD)] == '/')
		return add(scan, in_path, in_path + strspn(in_path, WORD), "a token",
			   SIGNS_NO_SECRET);
	if (is_yarns && value > gap && *value && !is_one_of(*value, "=:\r\n"))
		return add(scan, value, extent_of_value(value, false), "a token", "\"\"");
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
	return add(scan, word, word_end, "a token", SIGNS_NO_SECRET);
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
	add(scan, start, end, "a password for sudo", SIGNS_NO_SECRET);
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
		return add(scan, word, word_end, "a token", SIGNS_NO_SECRET);
	if (code_find_value(name, word_end, &value))
		return add(scan, value.start, value.end, name, SIGNS_NO_SECRET);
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
		next = add(scan, word, word_end, "a token", SIGNS_NO_SECRET);
	if (!next)
		next = take_private_key(scan, word);
	if (!next)
		next = text_after(word_end, "://") ? take_login(scan, word, word_end)
						   : take_assignment(scan, word, word_end);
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
			add(&scan, start, scan.end - (scan.end[-1] == '\n'), "everything",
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
