#include "config/secrets/assignments.h"

#include <ctype.h>

#include "config/secrets/extent.h"
#include "config/secrets/signs.h"

enum {
	REFERENCE_LIMIT = 1024
};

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

static bool is_shell(const struct scan *scan)
{
	return scan->search.syntax == SYNTAX_SHELL || scan->search.syntax == SYNTAX_FISH;
}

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
	bool is_set = scan_is_word(scan->command, "set") || scan_is_word(scan->command, "setenv");
	bool has_argument = sign > after && !is_quoted_key && !is_one_of(*sign, "-#");
	/* In git's config, a value holds no further keys, but may be a command. */
	bool is_in_command =
		scan->search.syntax == SYNTAX_GIT && word < scan->plain_until && sign == after;
	bool may_be_key = !is_shell(scan) && !is_in_command && (!scan->open_quote || is_quoted_key);
	bool names_alias = scan->is_in_aliases
				   ? may_be_key
				   : is_shell(scan) && scan_is_word(scan->command, "alias");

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
	else if (has_argument && (text_after(word, "--") || scan_is_word(word, "Bearer")))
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
	       (authority && scan_find_login_end(value, authority + strlen("://")));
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

const char *assignments_take(struct scan *scan, const char *word, const char *word_end)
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

	scan_add(scan, assignment.start, assignment.end, name, substitute);
	scan->found->items[scan->found->count - 1].is_variable = assignment.form == FORM_VARIABLE;
	if (assignment.form == FORM_KEY)
		scan->open_quote = 0;
	return assignment.end;
}
