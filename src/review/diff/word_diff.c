#include "review/diff/word_diff.h"

#include <string.h>
#include <sys/param.h>

#include "review/diff/edits.h"

enum {
	BUCKETS = 256
};

enum byte_class {
	CLASS_NAME,
	CLASS_SPACE,
	CLASS_NEWLINE,
	CLASS_SIGN
};

static enum byte_class class_of(unsigned char byte)
{
	bool is_letter = (byte | 0x20) >= 'a' && (byte | 0x20) <= 'z';

	if (is_letter || (byte >= '0' && byte <= '9') || byte == '_' || byte >= 0x80)
		return CLASS_NAME;
	if (byte == ' ' || byte == '\t' || byte == '\r')
		return CLASS_SPACE;
	return byte == '\n' ? CLASS_NEWLINE : CLASS_SIGN;
}

static bool is_space(char byte)
{
	return class_of((unsigned char)byte) == CLASS_SPACE || byte == '\n';
}

/* Cuts the first word off rest. Its size is 0 if there is none. */
static struct line next_word(struct line *rest, enum word_cut cut)
{
	const char *at = rest->text, *end = at + rest->size;

	while (cut == CUT_AT_SPACE && at < end && is_space(*at))
		at++;

	const char *start = at;
	enum byte_class class = at < end ? class_of((unsigned char)*at++) : CLASS_SIGN;
	bool is_run = class == CLASS_NAME || class == CLASS_SPACE;

	while (cut == CUT_AT_SPACE && at < end && !is_space(*at))
		at++;
	while (cut == CUT_FINELY && is_run && at < end && class_of((unsigned char)*at) == class)
		at++;
	*rest = (struct line){.text = at, .size = (uint32_t)(end - at)};
	return (struct line){.text = start, .size = (uint32_t)(at - start)};
}

/*
 * The words are counted from 1, after an empty one at the start of the text. listing gets a line
 * for each, so that lines can be compared in place of words.
 */
static void cut_words(struct line text, enum word_cut cut, struct word_pieces *words,
		      struct bytes *listing)
{
	*ARRAY_PUSH(words) = (struct line){.text = text.text};
	for (struct line word; (word = next_word(&text, cut)).size > 0;) {
		*ARRAY_PUSH(words) = word;
		bytes_add(listing, word.text, word.size);
		bytes_add(listing, "\n", word.text[0] != '\n');
	}
}

static void add_pieces(struct word_pieces *pieces, const char *at, const char *end, char origin)
{
	while (at < end) {
		const char *newline = memchr(at, '\n', (size_t)(end - at));
		const char *next = newline ? newline + 1 : end;

		*ARRAY_PUSH(pieces) = (struct line){at, (uint32_t)(next - at), origin};
		at = next;
	}
}

static const char *end_of(struct line word)
{
	return word.text + word.size;
}

int word_diff_find(struct word_pieces *pieces, struct line before, struct line after,
		   enum word_cut cut, struct error *err)
{
	AUTO(word_pieces) struct word_pieces old = {0}, new = {0};
	AUTO(bytes) struct bytes old_listing = {0}, new_listing = {0};
	AUTO(hunks) struct hunks hunks = {0};
	AUTO(edits) struct edits edits = {0};
	const char *done = after.text;

	if (after.size == 0) {
		add_pieces(pieces, before.text, before.text + before.size, '-');
		return 0;
	}
	cut_words(before, cut, &old, &old_listing);
	cut_words(after, cut, &new, &new_listing);
	if (hunks_find(&hunks, &old_listing, &new_listing, (struct hunk_rules){.is_of_words = true},
		       err) < 0)
		return -1;
	edits_of_hunks(&edits, &hunks);
	ARRAY_EACH(edit, &edits) {
		const char *end = end_of(new.items[edit->new_from + edit->new_count]);
		const char *start = edit->new_count > 0 ? new.items[edit->new_from + 1].text : end;

		add_pieces(pieces, done, start, ' ');
		if (edit->old_count > 0)
			add_pieces(pieces, old.items[edit->old_from + 1].text,
				   end_of(old.items[edit->old_from + edit->old_count]), '-');
		add_pieces(pieces, start, end, '+');
		done = end;
	}
	add_pieces(pieces, done, after.text + after.size, ' ');
	return 0;
}

int word_diff_of_hunk(struct word_pieces *pieces, const struct hunks *hunks,
		      const struct hunk *hunk, enum word_cut cut, struct error *err)
{
	const struct line *line = &hunks->lines.items[hunk->first], *end = line + hunk->count;

	while (line < end) {
		struct line before = {.text = ""}, after = {.text = ""};

		for (; line < end && line->origin == ' '; line++)
			*ARRAY_PUSH(pieces) = (struct line){line->text, line->size, '='};
		/* The lines of each side follow each other in their text. */
		for (; line < end && line->origin != ' '; line++) {
			struct line *side = line->origin == '-' ? &before : &after;

			if (side->size == 0)
				side->text = line->text;
			side->size += line->size;
		}
		if (word_diff_find(pieces, before, after, cut, err) < 0)
			return -1;
	}
	return 0;
}

const char *word_diff_opening(enum word_form form, char origin)
{
	bool is_porcelain = form == WORD_FORM_PORCELAIN;

	if (form == WORD_FORM_COLOR)
		return "";
	if (origin == '-')
		return is_porcelain ? "-" : "[-";
	if (origin == '+')
		return is_porcelain ? "+" : "{+";
	return is_porcelain ? " " : "";
}

const char *word_diff_closing(enum word_form form, char origin)
{
	if (form != WORD_FORM_PLAIN || (origin != '-' && origin != '+'))
		return "";
	return origin == '-' ? "-]" : "+}";
}

/* Adds the size of each word but white space to the bucket of its hash. Gives their sum. */
static size_t weigh_words(struct line text, uint32_t buckets[BUCKETS])
{
	size_t total = 0;

	for (struct line word; (word = next_word(&text, CUT_FINELY)).size > 0;) {
		uint32_t hash = 0;

		if (is_space(word.text[0]))
			continue;
		for (size_t i = 0; i < word.size; i++)
			hash = hash * 31 + (unsigned char)word.text[i];
		buckets[hash % BUCKETS] += word.size;
		total += word.size;
	}
	return total;
}

unsigned word_diff_likeness(struct line a, struct line b)
{
	uint32_t in_a[BUCKETS] = {0}, in_b[BUCKETS] = {0};
	size_t total = weigh_words(a, in_a) + weigh_words(b, in_b), shared = 0;

	for (size_t i = 0; i < BUCKETS; i++)
		shared += MIN(in_a[i], in_b[i]);
	return total > 0 ? (unsigned)(200 * shared / total) : 100;
}

void word_pieces_cleanup(struct word_pieces *pieces)
{
	free(pieces->items);
}
