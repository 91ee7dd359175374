#include "git/state.h"

#include <limits.h>
#include <string.h>

#include "base/failure.h"
#include "base/fd.h"
#include "base/hash.h"
#include "base/path.h"
#include "git/repository.h"
#include "git/run.h"

/*
 * Status 1 answers "no" to a question. Any other ends the script, or a part would be missing. With
 * paranoia, a ref whose object is missing is listed, and is not taken for deleted.
 */
static const char script[] =
	"set -e\n"
	"[ ! -d \"$1/reftable\" ] || root=--include-root-refs\n"
	"no() { status=$?; [ $status = 1 ] || [ $status = \"$1\" ] || exit $status; }\n"
	"GIT_REF_PARANOIA=1 git for-each-ref $root --format="
	"'%(refname) %(if)%(symref)%(then)ref: %(symref)%(else)%(objectname)%(end)'\n"
	"if head=$(git symbolic-ref -q HEAD); then head=\"ref: $head\"\n"
	"else no; head=$(git rev-parse --verify HEAD); fi\n"
	"printf 'head %s\\n' \"$head\"\n"
	"stash=$(git for-each-ref --format='%(refname)' " STASH_REF ")\n"
	"if [ \"$stash\" = " STASH_REF " ]; then\n"
	"  git log -g --no-show-signature --format='stash %H %gs' " STASH_REF " --\n"
	"fi\n"
	/* 128: there is no commit to compare with. */
	"if git diff-index --cached --quiet HEAD --; then echo clean; else no 128; fi\n"
	"note() { if [ -f \"$2\" ] && read -r name <\"$2\"; then printf '%s%s\\n' \"$1\" "
	"\"$name\"; fi; }\n"
	"for file in \"$GIT_DIR\"/rebase-*/head-name; do note 'rebased ' \"$file\"; done\n"
	"note 'rebased refs/heads/' \"$GIT_DIR/BISECT_START\"\n"
	"if [ -d \"$1/worktrees\" ] || [ -n \"$2\" ]; then\n"
	"  worktrees=$(git worktree list --porcelain)\n"
	"  printf '%s\\n' \"$worktrees\" | sed -n 's,^branch refs/,busy refs/,p'\n"
	"  for file in \"$1\"/rebase-*/head-name \"$1\"/worktrees/*/rebase-*/head-name; do\n"
	"    note 'busy ' \"$file\"\n"
	"  done\n"
	"  for file in \"$1\"/BISECT_START \"$1\"/worktrees/*/BISECT_START; do\n"
	"    note 'busy refs/heads/' \"$file\"\n"
	"  done\n"
	"fi\n"
	"echo index\n"
	"git ls-files -z --stage -v\n";

static bool parse_line(struct git_state *state, char *line)
{
	const char *name = strsep(&line, " ");

	if (!line) {
		state->clean = true;
		return text_equal(name, "clean");
	}
	if (text_equal(name, "rebased")) {
		state->rebased = line;
		return true;
	}
	if (text_equal(name, "busy")) {
		strings_add(&state->busy, line);
		return true;
	}
	if (text_equal(name, "stash")) {
		const char *id = strsep(&line, " ");

		*ARRAY_PUSH(&state->stash) = (struct git_ref){line ? line : "", id};
		return git_is_object_id(id);
	}

	const char *target = git_symbolic_target(line);

	/* Git lists HEAD among the root refs only if it leads to a commit. */
	if (text_equal(name, "head"))
		name = "HEAD";
	else if (text_equal(name, "HEAD") || text_equal(name, STASH_REF))
		return true;
	*ARRAY_PUSH(&state->refs) = (struct git_ref){name, line};
	return (git_is_ref_name(name) || git_is_root_ref_name(name)) &&
	       (target ? git_is_ref_name(target) : git_is_object_id(line));
}

static int compare_refs(const void *a, const void *b)
{
	return strcmp(((const struct git_ref *)a)->name, ((const struct git_ref *)b)->name);
}

/* Once the refs are all there. Gives false if HEAD is not. */
static bool find_checkout(struct git_state *state)
{
	struct checkout *checkout = &state->checkout;

	mem_sort(state->refs.items, state->refs.count, sizeof(struct git_ref), compare_refs);

	const char *head = git_state_ref(state, "HEAD");
	const char *branch = git_symbolic_target(head);

	free(checkout->head);
	free(checkout->tip);
	checkout->head = text_copy_optional(head);
	checkout->tip = text_copy_optional(branch ? git_state_ref(state, branch) : head);
	return head != NULL;
}

static int parse(struct git_state *state, struct error *err)
{
	size_t at = 0;
	char *line;

	while ((line = bytes_next(&state->text, &at, '\n')) && !text_equal(line, "index"))
		if (!parse_line(state, line))
			return error_set(err, "git listed a malformed ref");
	if (!line || !find_checkout(state))
		return error_set(err, "git did not list the refs");
	state->entries_start = at;
	hash_text(state->text.data + at, state->text.size - at, state->checkout.index);
	return 0;
}

void git_state_apply(struct git_state *state, struct git_moves *moves)
{
	size_t known = state->refs.count, count = 0;

	state->applied = *moves;
	*moves = (struct git_moves){0};
	ARRAY_EACH(move, &state->applied) {
		const struct git_ref key = {move->name, move->new};
		struct git_ref *ref =
			bsearch(&key, state->refs.items, known, sizeof(key), compare_refs);

		*(ref ? ref : ARRAY_PUSH(&state->refs)) = key;
	}
	ARRAY_EACH(ref, &state->refs)
		if (ref->value)
			state->refs.items[count++] = *ref;
	state->refs.count = count;
	find_checkout(state);
}

int git_state_of_host(struct git_state *state, const struct repository *repository,
		      struct error *err)
{
	struct git_call call = {.git_dir = repository_host_dir(repository), .out = &state->text};

	*state = (struct git_state){.is_borrowed = call.git_dir != repository->git_dir};

	const char *const argv[] = {"/bin/sh",
				    "-c",
				    script,
				    "sh",
				    repository->common_dir,
				    state->is_borrowed ? "borrowed" : NULL,
				    NULL};

	if (git_run(&call, argv, err) < 0 || parse(state, err) < 0)
		return error_prefix(err, "cannot read %s", repository->git_dir);
	return 0;
}

int git_state_of_view(struct git_state *state, const struct session *session,
		      const struct repository *repository, enum git_view view, struct error *err)
{
	struct view_call call = {.view = view, .script = script, .out = &state->text};

	*state = (struct git_state){0};
	return view_run(session, repository, &call, err) < 0 ? -1 : parse(state, err);
}

char *git_read_head_file(const char *git_dir)
{
	AUTO(mem) char *path = path_join(git_dir, "HEAD");
	AUTO(bytes) struct bytes text = {0};

	if (!could_read(fs_read(AT_FDCWD, path, PATH_MAX, &text), path))
		return NULL;

	const char *head = bytes_next(&text, &(size_t){0}, '\n');
	const char *branch = git_symbolic_target(head);

	return (branch ? git_is_ref_name(branch) : git_is_object_id(head)) ? text_copy(head) : NULL;
}

int checkout_of_host(struct checkout *checkout, const struct repository *repository,
		     struct error *err)
{
	struct git_call call = {.git_dir = repository->git_dir};
	AUTO(mem) char *branch = git_ask_line(call, GIT("symbolic-ref", "-q", "HEAD"));
	char *tip = git_ask_line(call, GIT("rev-parse", "-q", "--verify", "HEAD"));

	*checkout = (struct checkout){.head = branch ? text_format("ref: %s", branch)
						     : text_copy_optional(tip),
				      .tip = tip};
	return failure_check(err);
}

size_t git_state_rank(const struct git_state *state, const char *name)
{
	size_t low = 0, high = state->refs.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (strcmp(state->refs.items[middle].name, name) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

void git_state_list_entries(const struct git_state *state, struct strings *entries)
{
	const char *text = bytes_text(&state->text);

	for (size_t at = state->entries_start; at < state->text.size; at += strlen(text + at) + 1) {
		const char *entry = text + at;

		if (strlen(entry) > 2 && strchr(entry + 2, ' ') && strchr(entry + 2, '\t'))
			strings_add(entries, entry + 2);
	}
	strings_sort(entries);
}

void git_state_list_marked(const struct git_state *state, struct strings *paths)
{
	const char *text = bytes_text(&state->text);

	for (size_t at = state->entries_start; at < state->text.size; at += strlen(text + at) + 1)
		if (!strchr("HM", text[at]) && strchr(text + at, '\t'))
			strings_add(paths, strchr(text + at, '\t') + 1);
	strings_sort(paths);
}

void git_state_hash_unmarked(const struct git_state *state, char text[HASH_TEXT_SIZE])
{
	const char *entries = bytes_text(&state->text);
	struct hash hash = hash_begin();

	for (size_t at = state->entries_start; at < state->text.size;
	     at += strlen(entries + at) + 1) {
		hash_add(&hash, strchr("Mm", entries[at]) ? "M" : "H", 1);
		hash_add(&hash, entries + at + 1, strlen(entries + at));
	}
	hash_end_text(&hash, text);
}

const char *git_state_ref(const struct git_state *state, const char *name)
{
	size_t rank = git_state_rank(state, name);

	if (rank == state->refs.count || !text_equal(state->refs.items[rank].name, name))
		return NULL;
	return state->refs.items[rank].value;
}

const char *git_state_branch(const struct git_state *state)
{
	const char *branch = git_symbolic_target(state->checkout.head);

	if (state->is_borrowed)
		return NULL;
	return branch ? branch : state->rebased;
}

bool git_state_is_busy_elsewhere(const struct git_state *state, const char *branch)
{
	size_t count = 0;

	ARRAY_EACH(name, &state->busy)
		count += text_equal(*name, branch);
	return count > (text_equal(git_state_branch(state), branch) ? 1 : 0);
}

long git_state_find_stash(const struct git_state *state, const char *id)
{
	for (size_t i = 0; i < state->stash.count; i++)
		if (text_equal(state->stash.items[i].value, id))
			return (long)i;
	return -1;
}

bool checkout_equal(const struct checkout *a, const struct checkout *b)
{
	return text_equal(a->head, b->head) && text_equal(a->tip, b->tip) &&
	       text_equal(a->index, b->index);
}

void checkout_copy(struct checkout *copy, const struct checkout *checkout)
{
	*copy = *checkout;
	copy->head = text_copy_optional(checkout->head);
	copy->tip = text_copy_optional(checkout->tip);
}

void checkout_cleanup(struct checkout *checkout)
{
	free(checkout->head);
	free(checkout->tip);
	*checkout = (struct checkout){0};
}

void git_state_cleanup(struct git_state *state)
{
	free(state->refs.items);
	free(state->stash.items);
	strings_cleanup(&state->busy);
	checkout_cleanup(&state->checkout);
	git_moves_cleanup(&state->applied);
	bytes_cleanup(&state->text);
	*state = (struct git_state){0};
}
