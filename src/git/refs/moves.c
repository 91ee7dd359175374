#include "git/refs/moves.h"

#include <string.h>

#include "git/names.h"

struct git_move git_move_copy(const struct git_move *move)
{
	return (struct git_move){text_copy(move->name), text_copy_optional(move->old),
				 text_copy_optional(move->new), text_copy_optional(move->message)};
}

void git_move_cleanup(struct git_move *move)
{
	free(move->name);
	free(move->old);
	free(move->new);
	free(move->message);
}

void git_moves_add(struct git_moves *moves, const char *name, const char *old, const char *new,
		   const char *message)
{
	git_moves_add_copy(
		moves, &(struct git_move){(char *)name, (char *)old, (char *)new, (char *)message});
}

void git_moves_add_copy(struct git_moves *moves, const struct git_move *move)
{
	*ARRAY_PUSH(moves) = git_move_copy(move);
}

void git_moves_list_ids(const struct git_moves *moves, struct strings *ids)
{
	ARRAY_EACH(move, moves)
		if (git_is_object_id(move->new))
			strings_add(ids, move->new);
}

void git_moves_put(struct bytes *out, const struct git_moves *moves)
{
	table_put_number(out, moves->count);
	ARRAY_EACH(move, moves) {
		table_put_text(out, move->name);
		table_put_text(out, move->old);
		table_put_text(out, move->new);
		table_put_text(out, move->message);
	}
}

void git_moves_get(struct table *table, struct git_moves *moves)
{
	for (uint64_t left = table_number(table); left > 0 && !table->unsound; left--) {
		struct git_move *move = ARRAY_PUSH(moves);

		move->name = text_copy(table_text(table));
		move->old = table_optional_text(table);
		move->new = table_optional_text(table);
		move->message = table_optional_text(table);
		table->unsound |= !(move->old || move->new) || !(git_is_ref_name(move->name) ||
								 git_is_root_ref_name(move->name));
	}
}

void git_moves_cleanup(struct git_moves *moves)
{
	ARRAY_EACH(move, moves)
		git_move_cleanup(move);
	free(moves->items);
	*moves = (struct git_moves){0};
}

bool git_move_is_stash(const struct git_move *move)
{
	return text_equal(move->name, STASH_REF);
}

bool git_move_is_note(const struct git_move *move)
{
	return git_name_kind_of(move->name) == NAME_NOTE;
}

const char *git_symbolic_target(const char *value)
{
	return value ? text_after(value, "ref: ") : NULL;
}

bool git_is_object_id(const char *text)
{
	size_t length = text ? strspn(text, "0123456789abcdef") : 0;

	return (length == 40 || length == 64) && text[length] == '\0';
}

bool git_is_ref_name(const char *name)
{
	for (const char *at = name; *at; at++)
		if ((unsigned char)*at <= ' ')
			return false;
	return text_after(name, "refs/") && !strstr(name, "/.") && !strstr(name, "//") &&
	       !text_ends_with(name, "/");
}

bool git_is_root_ref_name(const char *name)
{
	return *name && *name != '-' && !name[strspn(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_-")];
}

const char *git_brief_name(const char *name)
{
	const char *branch = text_after(name, "refs/heads/");

	return branch ? branch : name;
}
