#include "git/source.h"

#include <stdlib.h>
#include <string.h>

#include "git/objects.h"
#include "git/refs/moves.h"
#include "git/run.h"
#include "git/view.h"

enum {
	NAMES_AT_ONCE = 256 /* on one command line */
};

int source_ask_inside(const struct git_source *source, const char *const *argv,
		      const struct bytes *input, struct bytes *out, struct error *err)
{
	/* A commit graph could give a commit other parents than it has. */
	struct view_call call = {.view = VIEW_SESSION,
				 .script = "shift 2; exec git -c core.commitGraph=false \"$@\"",
				 .args = argv,
				 .input = input,
				 .out = out};

	return view_run(source->session, source->repository, &call, err);
}

int source_ask(const struct git_source *source, const char *const *argv, const struct bytes *input,
	       struct bytes *out, struct error *err)
{
	if (source->index < 0)
		return source_ask_inside(source, argv, input, out, err);
	return objects_ask(source->session, (size_t)source->index, argv, input, out, err) == 0 ? 0
											       : -1;
}

int source_find_empty_tree(const struct git_source *source, char **id, struct error *err)
{
	AUTO(bytes) struct bytes out = {0};

	if (source_ask(source, GIT("hash-object", "-t", "tree", "/dev/null"), NULL, &out, err) < 0)
		return -1;
	*id = text_copy_n(bytes_text(&out), strcspn(bytes_text(&out), "\n"));
	return 0;
}

/* It has a colon for each parent, then a mode for each and the new one, then as many ids. */
bool raw_file_parse(struct raw_file *file, char *field)
{
	size_t parents = strspn(field, ":");
	char *rest = field + parents;

	*file = (struct raw_file){0};
	for (size_t i = 0; i < 2 * (parents + 1); i++) {
		const char *word = strsep(&rest, " ");
		size_t place = i % (parents + 1), side = place == parents;
		bool is_mode = i <= parents;

		if (!word || (!is_mode && !git_is_object_id(word)))
			return false;
		if (place != 0 && place != parents)
			continue;
		if (is_mode)
			file->modes[side] = (uint32_t)strtoul(word, NULL, 8);
		else
			file->ids[side] = file->modes[side] ? word : NULL;
	}
	return parents > 0;
}

char *source_version(uint32_t mode, const char *id, const char *name)
{
	return text_format("%06o %s %s", mode, id, name);
}

/* Git repeats each pair of trees, with a newline, before its files. */
static void add_versions(struct bytes *raw, struct strings *versions)
{
	struct raw_file file;
	size_t at = 0;

	for (char *field, *name;
	     (field = bytes_next(raw, &at, '\0')) && (name = bytes_next(raw, &at, '\0'));)
		if (raw_file_parse(&file, field + strcspn(field, ":")) && file.ids[1])
			strings_take(versions, source_version(file.modes[1], file.ids[1], name));
}

int source_list_versions(const struct git_source *source, const struct strings *trees,
			 const struct strings *names, struct strings *versions, struct error *err)
{
	AUTO(bytes) struct bytes pairs = {0};
	AUTO(mem) char *empty = NULL;

	if (trees->count == 0 || names->count == 0)
		return 0;
	if (source_find_empty_tree(source, &empty, err) < 0)
		return -1;
	ARRAY_EACH(tree, trees)
		bytes_printf(&pairs, "%s %s\n", empty, *tree);
	for (size_t next = 0; next < names->count;) {
		AUTO(strings) struct strings argv = {0};
		AUTO(bytes) struct bytes raw = {0};

		strings_add_all(&argv,
				GIT("diff-tree", "--stdin", "-r", "-z", "--no-renames", "--"));
		while (next < names->count && argv.count < NAMES_AT_ONCE)
			strings_take(&argv, text_format(":(top,literal)%s", names->items[next++]));
		if (source_ask(source, (const char *const *)argv.items, &pairs, &raw, err) < 0)
			return -1;
		add_versions(&raw, versions);
	}
	strings_sort(versions);
	return 0;
}
