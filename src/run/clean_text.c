#include "run/clean_text.h"

#include <string.h>

#include "config/gitconfig.h"
#include "config/secrets/projects.h"

enum {
	PIECES_LIMIT = 1000, /* each costs a pass over the text, so more become one */
	APPROVED_LENGTH = 20
};

struct secret_search clean_text_search_for(const struct policy *policy,
					   const struct mixed_file *file)
{
	return (struct secret_search){file->syntax,
				      .with_proxies = policy->network.mode != NETWORK_HOST};
}

/* Only then can git's reading of a value differ from its spelling. */
static bool has_quoting(const char *line, size_t size)
{
	return memchr(line, '\\', size) || (memchr(line, '=', size) && memchr(line, '"', size));
}

/* Gives the size of a line of git's config, with those that backslashes join to it. */
static size_t measure_line(const char *line)
{
	const char *end = strchrnul(line, '\n');

	while (*end && end > line &&
	       (end[-1] == '\\' || (end - line > 1 && text_after(end - 2, "\\\r"))))
		end = strchrnul(end + 1, '\n');
	return (size_t)(end - line);
}

/* Gives the line's size afterwards. */
static size_t take_line_if_git_finds_secret(struct withheld_file *withheld, struct bytes *text,
					    size_t start, size_t size)
{
	const char *line = text->data + start;
	const char *header = line[strspn(line, " \t")] == '[' ? "" : "[section]\n";
	AUTO(gitconfig) struct gitconfig config = {0};
	AUTO(bytes) struct bytes alone = {0};
	AUTO(bytes) struct bytes answer = {0};

	bytes_printf(&alone, "%s%.*s\n", header, (int)size, line);
	gitconfig_parse(&config, "a line of its config", &alone, NULL);
	if (!config.had_secret)
		return size;
	gitconfig_format(&config, &answer);
	if (answer.size <= strlen(header))
		return size;

	const struct bytes shown = {.data = answer.data + strlen(header),
				    .size = answer.size - strlen(header) - 1};

	withheld_take_out(withheld, text, start, size, &shown);
	return shown.size;
}

/* Quotes or a broken line can disguise a secret. Git says whether the copy still has one. */
static void take_disguised(const char *path, const char *state_dir, struct withheld_file *withheld,
			   struct bytes *text)
{
	AUTO(mem) char *label = text_format("the copy of %s", path);
	AUTO(gitconfig) struct gitconfig config = {0};
	bool is_asked = false;

	for (size_t start = 0, size; start < text->size; start += size + 1) {
		size = measure_line(text->data + start);
		if (!has_quoting(text->data + start, size))
			continue;
		if (!is_asked)
			gitconfig_parse(&config, label, text, state_dir);
		is_asked = true;
		if (!config.had_secret)
			return;
		size = take_line_if_git_finds_secret(withheld, text, start, size);
	}
}

/* The lines from start on hold one assignment of a shell's, and nothing else. */
static bool stands_alone(const struct bytes *text, size_t start, size_t end,
			 const struct secret *secret)
{
	const char *line = text->data + start;
	const char *rest = text->data + secret->end + strspn(text->data + secret->end, " \t\r");
	bool starts_plainly = text_after(line, "export ") || text_after(line, "set ") ||
			      text_after(line, secret->name);

	return secret->is_variable && starts_plainly && (rest == text->data + end || *rest == '#');
}

void clean_text_take_secrets(const struct secrets *found, struct withheld_file *withheld,
			     struct bytes *text)
{
	AUTO(bytes) struct bytes original = {0};

	bytes_add(&original, bytes_text(text), text->size);
	for (size_t i = 0, count; i < found->count; i += count) {
		const struct secret *first = &found->items[i];
		const char *before = memrchr(original.data, '\n', first->start);
		size_t start = before ? (size_t)(before + 1 - original.data) : 0,
		       end = first->start;
		AUTO(bytes) struct bytes shown = {0};

		for (count = 0;
		     i + count < found->count && (first[count].start <= end || i >= PIECES_LIMIT);
		     count++) {
			size_t from = first[count].end;

			if (from > end || count == 0) {
				const char *after =
					memchr(original.data + from, '\n', original.size - from);

				end = after ? (size_t)(after - original.data) : original.size;
			}
		}
		secrets_leave_out(&original, start, end, first, count, &shown);
		/* What lies behind this piece is still as it was. */
		withheld_take_out(withheld, text, text->size - (original.size - start), end - start,
				  &shown)
			->stands_alone = count == 1 && stands_alone(&original, start, end, first);
	}
}

/* Whatever name a proxied secret's value stands under, its line gets the placeholder. */
static void take_proxied(const struct proxied_secrets *secrets, struct withheld_file *withheld,
			 struct bytes *text)
{
	for (size_t start = 0, size; secrets->count > 0 && start < text->size; start += size + 1) {
		const char *end = memchr(text->data + start, '\n', text->size - start);
		bool is_rest = !end || withheld->pieces.count >= PIECES_LIMIT;
		AUTO(bytes) struct bytes shown = {0};

		size = is_rest ? text->size - start : (size_t)(end - text->data) - start;
		bytes_add(&shown, text->data + start, size);
		if (proxied_conceal(secrets, shown.data, size))
			withheld_take_out(withheld, text, start, size, &shown);
	}
}

/*
 * claude asks before it uses a key, and keeps the end of each that it has asked about. So the
 * answer is carried over to the placeholder, and that much of the key stays outside.
 */
static bool carry_approvals_over(const struct proxied_secrets *secrets, struct bytes *text)
{
	bool had_one = false;

	ARRAY_EACH(secret, secrets) {
		size_t length = strlen(secret->value);
		size_t start = length > APPROVED_LENGTH ? length - APPROVED_LENGTH : 0;
		AUTO(mem) char *value = text_format("\"%s\"", secret->value + start);
		AUTO(mem) char *placeholder = text_format("\"%s\"", secret->placeholder + start);

		had_one |= text_overwrite(text->data, text->size, value, placeholder);
	}
	return had_one;
}

bool clean_text_make(const struct policy *policy, const char *state_dir,
		     const struct mixed_file *file, struct withheld_file *withheld,
		     struct bytes *text)
{
	AUTO(secrets) struct secrets found = {0};

	if (file->lists_projects) {
		AUTO(bytes) struct bytes whole = *text;

		*text = (struct bytes){0};
		bool had_others = projects_keep_own(&whole, &policy->layout, text) > 0;
		bool had_value = proxied_conceal(&policy->proxied, text->data, text->size);

		return carry_approvals_over(&policy->proxied, text) || had_value || had_others;
	}
	secrets_find(text, clean_text_search_for(policy, file), &found);
	clean_text_take_secrets(&found, withheld, text);
	if (file->syntax == SYNTAX_GIT)
		take_disguised(file->path, state_dir, withheld, text);
	take_proxied(&policy->proxied, withheld, text);
	return withheld->pieces.count > 0;
}

void clean_text_repeat(const struct withheld *past, struct withheld_file *withheld,
		       struct bytes *text)
{
	ARRAY_EACH(file, past) {
		for (size_t i = 0; text_equal(file->path, withheld->path) && i < file->pieces.count;
		     i++) {
			const struct withheld_piece *piece = &file->pieces.items[i];
			size_t at = withheld_find_lines(text, &piece->original, 0);

			if (at != SIZE_MAX)
				withheld_take_out(withheld, text, at, piece->original.size,
						  &piece->shown)
					->stands_alone = piece->stands_alone;
		}
	}
}
