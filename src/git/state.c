#include "git/state.h"

#include <string.h>

#include "base/fd.h"
#include "base/hash.h"
#include "git/run.h"

/* Status 1 answers "no" to a question. Any other ends the script, or a part would be missing. */
static const char script[] =
	"set -e\n"
	"no() { status=$?; [ $status = 1 ] || [ $status = \"$1\" ] || exit $status; }\n"
	"git for-each-ref --format="
	"'%(refname) %(if)%(symref)%(then)ref: %(symref)%(else)%(objectname)%(end)'\n"
	"if head=$(git symbolic-ref -q HEAD); then head=\"ref: $head\"\n"
	"else no; head=$(git rev-parse --verify HEAD); fi\n"
	"printf 'HEAD %s\\n' \"$head\"\n"
	"stash=$(git for-each-ref --format='%(refname)' " STASH_REF ")\n"
	"if [ \"$stash\" = " STASH_REF " ]; then\n"
	"  git log -g --no-show-signature --format='stash %H %gs' " STASH_REF " --\n"
	"fi\n"
	/* 128: there is no commit to compare with. */
	"if git diff-index --cached --quiet HEAD --; then echo clean; else no 128; fi\n"
	"note() { if [ -f \"$2\" ] && read -r name <\"$2\"; then printf '%s %s\\n' \"$1\" "
	"\"$name\"; fi; }\n"
	"for file in \"$GIT_DIR\"/rebase-*/head-name; do note rebased \"$file\"; done\n"
	"if [ -d \"$1/worktrees\" ]; then\n"
	"  worktrees=$(git worktree list --porcelain)\n"
	"  printf '%s\\n' \"$worktrees\" | sed -n 's,^branch refs/,busy refs/,p'\n"
	"  for file in \"$1\"/rebase-*/head-name \"$1\"/worktrees/*/rebase-*/head-name; do\n"
	"    note busy \"$file\"\n"
	"  done\n"
	"fi\n"
	"echo index\n"
	"git ls-files -z --stage -v\n";

const char *git_symbolic_target(const char *value)
{
	return value ? text_after(value, "ref: ") : NULL;
}

bool git_is_object_id(const char *text)
{
	size_t length = strspn(text, "0123456789abcdef");

	return text[length] == '\0' && (length == 40 || length == 64);
}

bool git_is_ref_name(const char *name)
{
	for (const char *at = name; *at; at++)
		if ((unsigned char)*at <= ' ')
			return false;
	return text_after(name, "refs/") && !strstr(name, "/.") && !strstr(name, "//") &&
	       !text_ends_with(name, "/");
}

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

	if (!text_equal(name, STASH_REF))
		*ARRAY_PUSH(&state->refs) = (struct git_ref){name, line};
	return (git_is_ref_name(name) || text_equal(name, "HEAD")) &&
	       (target ? git_is_ref_name(target) : git_is_object_id(line));
}

static int compare_refs(const void *a, const void *b)
{
	return strcmp(((const struct git_ref *)a)->name, ((const struct git_ref *)b)->name);
}

static int parse(struct git_state *state, struct error *err)
{
	struct checkout *checkout = &state->checkout;
	size_t at = 0;
	char *line;

	while ((line = bytes_next(&state->text, &at, '\n')) && !text_equal(line, "index"))
		if (!parse_line(state, line))
			return error_set(err, "git listed a malformed ref");
	mem_sort(state->refs.items, state->refs.count, sizeof(struct git_ref), compare_refs);

	const char *head = git_state_ref(state, "HEAD");

	if (!line || !head)
		return error_set(err, "git did not list the refs");

	const char *branch = git_symbolic_target(head);
	const char *tip = branch ? git_state_ref(state, branch) : head;

	checkout->head = text_copy(head);
	checkout->tip = tip ? text_copy(tip) : NULL;
	state->entries_start = at;
	hash_text(state->text.data + at, state->text.size - at, checkout->index);
	return 0;
}

int git_state_of_host(struct git_state *state, const struct repository *repository,
		      struct error *err)
{
	struct git_call call = {.git_dir = repository->git_dir, .out = &state->text};

	*state = (struct git_state){0};
	if (git_run(&call,
		    (const char *const[]){"/bin/sh", "-c", script, "sh", repository->common_dir,
					  NULL},
		    err) < 0 ||
	    parse(state, err) < 0)
		return error_prefix(err, "cannot read %s", repository->git_dir);
	return 0;
}

int git_state_of_view(struct git_state *state, const struct session *session,
		      const struct repository *repository, enum git_view view, struct error *err)
{
	AUTO(fd) int out = fd_from_memory("", 0);

	*state = (struct git_state){0};
	if (out < 0)
		return error_errno(err, "cannot run git");
	if (view_run(session, repository, view, script, out, err) < 0)
		return -1;
	if (fd_read_all(out, (size_t)1 << 30, &state->text) < 0)
		return error_errno(err, "cannot read what git printed");
	return parse(state, err);
}

const char *git_state_ref(const struct git_state *state, const char *name)
{
	const struct git_ref key = {.name = name};
	const struct git_ref *ref = state->refs.count == 0
					    ? NULL
					    : bsearch(&key, state->refs.items, state->refs.count,
						      sizeof(key), compare_refs);

	return ref ? ref->value : NULL;
}

const char *git_state_branch(const struct git_state *state)
{
	const char *branch = git_symbolic_target(state->checkout.head);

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
	bytes_cleanup(&state->text);
	*state = (struct git_state){0};
}
