/* ephemeral diff */
#include "review/diff/diff.h"

#include <sys/param.h>
#include <unistd.h>

#include "base/fs/remove.h"
#include "base/path.h"
#include "base/programs.h"
#include "base/userns.h"
#include "changes/between.h"
#include "changes/given.h"
#include "cli/path_arguments.h"
#include "cli/pick_state.h"
#include "cli/ui/pager.h"
#include "cli/ui/scan.h"
#include "cli/verbs/verbs.h"
#include "review/diff/commits.h"
#include "review/diff/tool_dirs.h"
#include "review/json/json.h"
#include "run/checkpoints/compare.h"

/* In the session's directory: an editor may return at once, and read the files later. */
#define TREES "trees"

static struct diff_output output_to(const struct settings *settings, FILE *out)
{
	static const enum word_form forms[] = {[WORD_DIFF_PLAIN] = WORD_FORM_PLAIN,
					       [WORD_DIFF_COLOR] = WORD_FORM_COLOR,
					       [WORD_DIFF_PORCELAIN] = WORD_FORM_PORCELAIN};
	struct diff_output output = {
		.out = out,
		.form = DIFF_EXACT,
		.color = say_in_color(settings, STDOUT_FILENO),
		.rules = {USUAL_CONTEXT, .ignores_space = settings->ignore_all_space},
		.words = forms[settings->word_diff]};

	/* Nothing else would tell the old words from the new. */
	output.color |= output.words == WORD_FORM_COLOR;
	if (settings->unified) {
		unsigned long long context = strtoull(settings->unified, NULL, 10);

		output.rules.context = (size_t)MIN(context, MOST_CONTEXT);
	}
	if (settings->stat)
		output.form = DIFF_STAT;
	else if (output.color || isatty(STDOUT_FILENO))
		output.form = DIFF_READABLE;
	return output;
}

static int print_patch(const struct settings *settings, struct scope *scope, struct error *err)
{
	struct pager pager;
	struct error later;

	if (scope->shown.count == 0)
		return 0;
	if (pager_open(&pager, err) < 0)
		return -1;

	struct diff_output output = output_to(settings, pager.out);
	int result = diff_write(scope, &output, err);

	return pager_close(&pager, result < 0 ? &later : err) < 0 ? -1 : result;
}

static bool moves_refs(const struct selection *selection)
{
	const struct changes *changes = selection->changes;

	ARRAY_EACH(repository, &changes->repositories)
		ARRAY_EACH(ref, &repository->refs)
			if (selection->chosen[changes_item_of(changes, repository)] &&
			    !git_move_is_note(&ref->move))
				return true;
	return false;
}

/* Gives whether there are any, or a ref moved. */
static int show_commits(const struct settings *settings, const struct selection *selection,
			struct error *err)
{
	AUTO(strings) struct strings left_out = {0};
	struct pager pager;
	struct error later;

	if (pager_open(&pager, err) < 0)
		return -1;

	struct diff_output output = output_to(settings, pager.out);
	int result = commits_write(selection, &output, &left_out, err);

	if (pager_close(&pager, result < 0 ? &later : err) < 0)
		return -1;
	ARRAY_EACH(sentence, &left_out)
		say("%s", *sentence);
	if (result != 0 || !moves_refs(selection))
		return result;
	say("there are no new commits; status shows the refs that moved");
	return 1;
}

static int run_tool(const char *tool, const char *dir, const char *only, struct error *err)
{
	AUTO(mem) char *script = text_format("%s \"$@\"", tool);
	AUTO(mem)
	char *before = text_format("%s/before%s%s", dir, only ? "/" : "", only ? only : "");
	AUTO(mem) char *after = text_format("%s/after%s%s", dir, only ? "/" : "", only ? only : "");
	AUTO(mem) char *distrusted = programs_find_distrusted(tool);
	struct process process = PROCESS_INIT;

	if (distrusted)
		return error_set(err, "the diff tool is not run, because a session can write to %s",
				 distrusted);

	process.argv = (const char *[]){"/bin/sh", "-c", script, "sh", before, after, NULL};
	if (userns_start_outside(&process, err) < 0)
		return -1;

	/* Any other status is the tool's verdict on the files, as with diff(1). */
	int status = userns_wait_outside();

	if (status == STATUS_CANNOT_RUN || status == STATUS_NOT_FOUND)
		return error_set(err, "cannot run the diff tool: %s", tool);
	return 0;
}

static int open_tool(const struct settings *settings, const struct session *session,
		     struct scope *scope, struct error *err)
{
	/* A moment is gone as soon as this command is. */
	session = session_lasting(session);

	AUTO(mem) char *path = path_join(session->path, TREES);
	AUTO(mem) char *only = NULL;

	if (remove_tree(session->fd, TREES) < 0)
		return error_errno(err, "cannot remove %s", path);

	AUTO(fd) int dir = fs_make_dirs(session->fd, TREES, 0700);

	if (dir < 0)
		return error_errno(err, "cannot create %s", path);
	if (tool_dirs_write(scope, dir, &only, err) < 0)
		return -1;
	/* "code --diff" takes only files, so a file that was asked for by name comes as one. */
	bool by_name = only && settings->rest.count == 1 &&
		       text_equal(path_name(settings->rest.items[0]),
				  path_name(scope->shown.items->change->path));

	return run_tool(settings->tool, path, by_name ? only : NULL, err);
}

static bool has_changes(const struct scope *scope)
{
	return scope->changes_history || scope->shown.count > scope->only_space ||
	       scope->omitted[OMIT_DEEP].count > 0;
}

/* Gives whether there are changes. */
static int show(const struct settings *settings, const struct selection *selection,
		const struct strings *named, struct error *err)
{
	AUTO(scope) struct scope scope;
	AUTO(strings) struct strings left_out = {0};

	scope_build(&scope, selection, settings->all, named);

	int result = settings->tool ? open_tool(settings, selection->changes->session, &scope, err)
				    : print_patch(settings, &scope, err);

	if (result < 0)
		return -1;
	scope_explain(&scope, &left_out);
	ARRAY_EACH(sentence, &left_out)
		say("%s", *sentence);
	return has_changes(&scope);
}

int cli_diff(const struct settings *settings, const struct changes *changes, struct error *err)
{
	AUTO(selection) struct selection all = selection_new(changes, true);

	return show(settings, &all, &(struct strings){0}, err) < 0 ? -1 : 0;
}

/* The first of two operands is the old side. */
static int read_between(struct changes *changes, struct session *old, struct session *new,
			struct store *store, struct settings *settings, struct error *err)
{
	if (settings->commits || settings->base)
		return error_set(err, "--%s is for one session, and two are named",
				 settings->base ? "base" : "commits");
	if (pick_state(old, store, settings, settings->operands.items[0], FOR_REVIEWING, err) < 0)
		return -1;

	/* As in "diff s@2 @3". */
	const char *word = settings->operands.items[1];
	AUTO(mem) char *second = text_format("%s%s", *word == '@' ? old->name : "", word);

	if (pick_state(new, store, settings, second, FOR_REVIEWING, err) < 0 ||
	    pick_check_comparable(old, new, err) < 0)
		return -1;
	return compare_states_to_show(changes, old, new, err);
}

/* As with git diff, a path in which the two agree gives nothing. One that neither has is a slip. */
static int select_between(struct selection *selection, const struct changes *changes,
			  const struct strings *paths, struct error *err)
{
	AUTO(strings) struct strings unchanged = {0};

	*selection = selection_new(changes, paths->count == 0);
	selection_take_paths(selection, paths, &unchanged);
	ARRAY_EACH(path, &unchanged)
		if (!between_has_path(changes, *path))
			return error_set(err, "neither side has %s",
					 changes_name_of(changes, *path));
	if (paths->count > 0)
		selection_add_renames(selection);
	return 0;
}

static int read_of_one(struct changes *changes, struct session *session, struct store *store,
		       struct settings *settings, struct error *err)
{
	if (pick_state(session, store, settings, pick_first_word(settings), FOR_LOOKING, err) < 0)
		return -1;
	return scan_changes(changes, session, err);
}

static int check_options(const struct settings *settings, struct error *err)
{
	bool shapes_lines = settings->ignore_all_space || settings->unified || settings->word_diff;

	if (settings->tool && settings->stat)
		return error_set(err, "--tool and --stat cannot be used together");
	if (settings->tool && shapes_lines)
		return error_set(
			err,
			"--tool compares the files itself, so it takes no -w, -U or --word-diff");
	if (settings->commits && (settings->tool || settings->base))
		return error_set(err, "--commits and --%s cannot be used together",
				 settings->tool ? "tool" : "base");
	if (settings->json &&
	    (shapes_lines || settings->tool || settings->stat || settings->commits))
		return error_set(err, "--json lists the files, so it takes no --stat, --commits, "
				      "--tool, -w, -U or --word-diff");
	return 0;
}

/* For --exit-code, it gives what the patch would. */
static int show_json(const struct settings *settings, const struct selection *selection,
		     const struct session *old, const struct strings *named)
{
	AUTO(scope) struct scope scope = {0};

	json_print_diff(selection, old, stdout);
	if (!settings->exit_code)
		return 0;
	scope_build(&scope, selection, settings->all, named);
	return has_changes(&scope);
}

int verb_diff(struct settings *settings, struct error *err)
{
	AUTO(store) struct store store = STORE_INIT;
	AUTO(session) struct session old = SESSION_INIT;
	AUTO(session) struct session session = SESSION_INIT;
	AUTO(changes) struct changes changes = {0};
	AUTO(selection) struct selection selection = {0};
	AUTO(strings) struct strings named = {0};
	bool is_of_two = settings->operands.count > 1;

	if (check_options(settings, err) < 0 ||
	    (is_of_two ? read_between(&changes, &old, &session, &store, settings, err)
		       : read_of_one(&changes, &session, &store, settings, err)) < 0)
		return -1;
	if (settings->base)
		given_use_as_old_side(&changes);
	path_arguments_find(settings, &changes, &named);
	if ((is_of_two ? select_between(&selection, &changes, &named, err)
		       : scan_select(&selection, &changes, settings, err)) < 0)
		return -1;
	if (settings->json)
		return show_json(settings, &selection, is_of_two ? &old : NULL, &named);

	int changed = settings->commits ? show_commits(settings, &selection, err)
					: show(settings, &selection, &named, err);

	return changed < 0 || settings->exit_code ? changed : 0;
}
