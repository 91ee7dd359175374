/*
 * Asks the host's git which changes it ignores. It reads only the host's rules, so a rule that the
 * agent added hides nothing. Where git cannot say, nothing is ignored, and a notice says so.
 */
#include <string.h>

#include "base/path.h"
#include "changes/internal.h"
#include "git/run.h"

/* Git tries each pathspec on each entry of the index. Beyond a few, printing all is quicker. */
enum {
	FEW_PATHSPECS = 4
};

/* From here on, it is worth a git of its own to spare that many questions. */
enum {
	MANY_QUESTIONS = 1000
};

/* The innermost work tree that holds path, itself excepted. */
static const char *work_tree_of(const struct changes *changes, const char *path)
{
	const char *found = NULL;

	ARRAY_EACH(tree, &changes->state->work_trees) {
		const char *rest = path_below(path, *tree);

		if (rest && *rest && (!found || strlen(*tree) > strlen(found)))
			found = *tree;
	}
	return found;
}

static void add_question(struct bytes *input, const char *path, size_t length, size_t tree_length,
			 bool is_dir)
{
	/* "./" keeps a leading colon from being pathspec magic; "/" says that it is a directory. */
	bytes_add_text(input, ".");
	bytes_add(input, path + tree_length, length - tree_length);
	bytes_add_field(input, is_dir ? "/" : "");
}

/* Each wanted change and, once, each directory on the way to it. Git refuses paths behind a
 * symlink. */
static void build_questions(const struct changes *changes, const char *tree, const bool *wanted,
			    struct bytes *input)
{
	const char *link = NULL, *last = tree;
	size_t tree_length = strlen(tree);

	ARRAY_EACH(change, changes) {
		const char *path = change->path;

		bool is_in_tree = path_below(path, tree) && !text_equal(path, tree);
		bool is_behind_link = link && path_below(path, link);
		bool is_in_git_dir = change->git != GIT_NONE && change->git_from;

		if (!is_in_tree || is_behind_link || is_in_git_dir)
			continue;
		link = S_ISLNK(change->host.mode) ? path : NULL;
		if (!wanted[change - changes->items])
			continue;
		for (const char *slash = path + tree_length; (slash = strchr(slash + 1, '/'));) {
			size_t length = (size_t)(slash - path);

			if (strncmp(last, path, length) != 0 ||
			    (last[length] && last[length] != '/'))
				add_question(input, path, length, tree_length, false);
		}
		add_question(input, path, strlen(path), tree_length,
			     !change->host.mode && S_ISDIR(change->upper.mode));
		last = path;
	}
}

/* The answers come in tree order. One below another says nothing more. */
static void read_answers(struct bytes *text, const char *tree, struct strings *ignored)
{
	size_t at = 0;

	for (const char *answer; (answer = bytes_next(text, &at, '\0'));) {
		AUTO(mem) char *path = path_absolute(tree, answer);

		if (ignored->count == 0 || !path_below(path, ignored->items[ignored->count - 1]))
			strings_add(ignored, path);
	}
	strings_sort(ignored);
	bytes_cleanup(text);
}

static uint32_t outermost(const struct strings *ignored, const char *tree, const char *path)
{
	AUTO(mem) char *prefix = text_copy(path);

	for (char *end = prefix + strlen(tree); *end;) {
		end += 1 + strcspn(end + 1, "/");

		char kept = *end;

		*end = '\0';
		if (strings_search(ignored, prefix))
			return (uint32_t)(end - prefix);
		*end = kept;
	}
	return 0;
}

/* Paths relative to a work tree. The index may be large, so they stay where git printed them. */
struct tracked {
	const char **items;
	size_t count, capacity;
	struct bytes text;
};

static void tracked_cleanup(struct tracked *tracked)
{
	free(tracked->items);
	bytes_cleanup(&tracked->text);
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static bool is_tracked(const struct tracked *tracked, const char *tree, const char *path)
{
	const char *name = path_below(path, tree);

	return tracked->count > 0 &&
	       bsearch(&name, tracked->items, tracked->count, sizeof(name), compare_names);
}

/* At least all that is tracked at or below the ignored paths. With none, all that is tracked. */
static int list_tracked(const struct changes *changes, const char *tree,
			const struct strings *ignored, struct tracked *tracked, struct error *err)
{
	AUTO(strings) struct strings argv = {0};
	struct git_call call = {.work_tree = tree, .out = &tracked->text};
	size_t at = 0;

	strings_add_all(&argv, GIT("ls-files", "-z", "--"));
	for (size_t i = 0; ignored->count <= FEW_PATHSPECS && i < ignored->count; i++)
		strings_take(&argv,
			     text_format(":(literal)%s", path_below(ignored->items[i], tree)));
	if (git_run(&call, (const char *const *)argv.items, err) < 0)
		return -1;
	/* What the session added to the index is tracked as soon as that is committed. */
	for (size_t i = 0; i < changes->state->repository_count; i++)
		ARRAY_EACH(path, &changes->state->work[i].staged_paths)
			bytes_add_field(&tracked->text, *path);
	for (const char *name; (name = bytes_next(&tracked->text, &at, '\0'));)
		*ARRAY_PUSH(tracked) = name;
	mem_sort(tracked->items, tracked->count, sizeof(*tracked->items), compare_names);
	return 0;
}

/* Adds to ignored, which stays sorted. */
static int ask(const struct changes *changes, const char *tree, const bool *wanted,
	       struct strings *ignored, struct error *err)
{
	AUTO(bytes) struct bytes input = {0};
	AUTO(bytes) struct bytes out = {0};
	struct git_call call = {.work_tree = tree, .input = &input, .out = &out};

	build_questions(changes, tree, wanted, &input);
	if (input.size == 0)
		return 0;

	int status = git_try(&call, GIT("check-ignore", "--no-index", "-z", "--stdin"), err);

	if (status != 0)
		return status == 1 ? 0 : -1; /* 1: it ignores none */
	bytes_cleanup(&input);
	read_answers(&out, tree, ignored);
	return 0;
}

static bool are_many(const struct changes *changes, const char *tree, bool on_host)
{
	size_t count = 0;

	ARRAY_EACH(change, changes)
		if ((change->host.mode != 0) == on_host && path_below(change->path, tree) &&
		    ++count == MANY_QUESTIONS)
			return true;
	return false;
}

/* What is in an ignored directory is ignored, so the new directories are asked about first. */
static int spare_new_output(const struct changes *changes, const char *tree, bool *wanted,
			    struct strings *ignored, struct error *err)
{
	AUTO(mem) bool *is_new_dir = mem_zeroed(changes->count, sizeof(bool));
	const char *output = NULL;

	for (size_t i = 0; i < changes->count; i++)
		is_new_dir[i] =
			!changes->items[i].host.mode && S_ISDIR(changes->items[i].upper.mode);
	if (ask(changes, tree, is_new_dir, ignored, err) < 0)
		return -1;
	for (size_t i = 0; i < changes->count; i++) {
		const char *path = changes->items[i].path;

		if (is_new_dir[i] && (!output || !path_below(path, output)))
			output = path_below(path, tree) && outermost(ignored, tree, path) ? path
											  : NULL;
		if (is_new_dir[i] || (output && path_below(path, output)))
			wanted[i] = false;
	}
	return 0;
}

/* What is tracked is never ignored. */
static int spare_tracked(const struct changes *changes, const char *tree, bool *wanted,
			 struct tracked *tracked, struct error *err)
{
	if (list_tracked(changes, tree, &(struct strings){0}, tracked, err) < 0)
		return -1;
	for (size_t i = 0; i < changes->count; i++) {
		const char *path = changes->items[i].path;

		if (path_below(path, tree) && is_tracked(tracked, tree, path))
			wanted[i] = false;
	}
	return 0;
}

static int classify_tree(struct changes *changes, const char *tree, struct error *err)
{
	AUTO(mem) bool *wanted = mem_zeroed(changes->count, sizeof(bool));
	AUTO(strings) struct strings ignored = {0};
	AUTO(tracked) struct tracked tracked = {0};
	bool lists_first = are_many(changes, tree, true);

	memset(wanted, true, changes->count * sizeof(bool));
	if (lists_first && spare_tracked(changes, tree, wanted, &tracked, err) < 0)
		return -1;
	if (are_many(changes, tree, false) &&
	    spare_new_output(changes, tree, wanted, &ignored, err) < 0)
		return -1;
	if (ask(changes, tree, wanted, &ignored, err) < 0)
		return -1;
	if (ignored.count == 0)
		return 0;
	if (!lists_first && list_tracked(changes, tree, &ignored, &tracked, err) < 0)
		return -1;
	ARRAY_EACH(change, changes) {
		const char *name = path_below(change->path, tree);
		/* The work tree's own directory is for the tree around it to judge. */
		if (change->ignored_from || change->repository >= 0 || !name || !*name)
			continue;

		/* A nested clone has rules of its own, even where the outer repository ignores all
		 * of it. */
		if (!text_equal(work_tree_of(changes, change->path), tree))
			continue;
		if (!is_tracked(&tracked, tree, change->path))
			change->ignored_from = outermost(&ignored, tree, change->path);
		/*
		 * Git judged the host's directory, and "build/" does not cover a file in its place.
		 */
		if (change->kind == CHANGE_TYPE && S_ISDIR(change->host.mode) &&
		    change->ignored_from == strlen(change->path))
			change->ignored_from = 0;
	}
	return 0;
}

int ignored_classify(struct changes *changes, struct error *err)
{
	ARRAY_EACH(tree, &changes->state->work_trees) {
		if (classify_tree(changes, *tree, err) == 0)
			continue;
		if (git_met_fault(err))
			return -1;
		strings_take(
			&changes->notices,
			text_format("nothing in %s counts as ignored, since git cannot say (%s)",
				    *tree, err->message));
	}
	return 0;
}
