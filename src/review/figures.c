#include "review/figures.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/failure.h"
#include "base/hash.h"
#include "base/path.h"
#include "changes/count.h"
#include "git/repository.h"
#include "review/describe.h"
#include "review/words.h"
#include "session/size.h"
#include "session/table.h"

#define KIND "figures"

enum {
	HEAD_LIMIT = 4096
};

/* Under reftable the file names no branch. */
static char *read_branch(const struct session *session)
{
	const struct repository *repository = repository_of_workspace(session);
	const char *const parts[] = {"upper", LAYER_PIN};

	for (size_t i = 0; repository && i < LENGTH(parts); i++) {
		AUTO(mem)
		char *dir = repository_path_in(session, repository, parts[i], repository->git_dir);
		AUTO(mem) char *path = path_join(path_below(dir, session->path), "HEAD");
		AUTO(bytes) struct bytes head = {0};

		if (!could_read_own(fs_read(session->fd, path, HEAD_LIMIT, &head), path))
			continue;

		const char *name = text_after(bytes_text(&head), "ref: refs/heads/");

		return name && *name != '.' ? text_copy_n(name, strcspn(name, "\n")) : NULL;
	}
	return NULL;
}

void figures_describe(struct bytes *out, const struct figures *figures)
{
	if (!figures->has_changes)
		return;
	/* "0 files" would invite a discard of that work. */
	if (figures->files == 0 && (figures->git_changed || figures->ignored_changed)) {
		bytes_add_text(out, figures->git_changed ? "git" : "");
		if (figures->ignored_changed) {
			words_comma(out);
			bytes_add_text(out, "ignored files");
		}
		return;
	}
	words_count(out, figures->files, "file");
	if (figures->added)
		bytes_printf(out, " +%" PRIu64, figures->added);
	if (figures->removed)
		bytes_printf(out, " -%" PRIu64, figures->removed);
}

void figures_count_selected(struct figures *figures, const struct selection *selection)
{
	const struct changes *changes = selection->changes;
	AUTO(selection) struct selection counted = selection_new(changes, false);
	AUTO(deltas) struct deltas deltas = {0};

	ARRAY_EACH(change, changes)
		counted.chosen[change - changes->items] =
			!change->ignored_from && !change->git && selection_has(selection, change);
	deltas_build(&deltas, &counted);
	ARRAY_EACH(delta, &deltas) {
		AUTO(detail) struct detail detail = {0};

		if (delta_is_dir(delta))
			continue;
		describe_detail(&detail, changes, delta);
		figures->files++;
		figures->added += detail.added;
		figures->removed += detail.removed;
	}
}

void figures_count(struct figures *figures, const struct changes *changes, bool only_workspace)
{
	AUTO(selection) struct selection counted = selection_new(changes, true);

	ARRAY_EACH(change, changes)
		if (only_workspace && !changes_in_workspace(changes, change))
			counted.chosen[change - changes->items] = false;
	figures_count_selected(figures, &counted);
}

static void find_uncounted(struct figures *figures, const struct changes *changes)
{
	ARRAY_EACH(change, changes) {
		if (change->ignored_from)
			figures->ignored_changed = true;
		else if (change->git != GIT_NONE && change->git != GIT_NOTE)
			figures->git_changed = true;
	}
	ARRAY_EACH(repository, &changes->repositories)
		ARRAY_EACH(ref, &repository->refs)
			if (!git_move_is_note(&ref->move))
				figures->git_changed = true;
}

/* Paths whose versions stand for all that the figures rest on. */
static void list_witnesses(const struct changes *changes, struct strings *paths)
{
	const struct session *session = changes->session;
	const struct repository *repository = repository_of_workspace(session);
	AUTO(strings) struct strings all = {0};
	AUTO(mem) char *last = NULL;

	strings_take(&all, path_join(session->path, "baseline"));
	strings_take(&all, path_join(session->path, "git"));
	if (repository)
		strings_take(&all, path_join(repository->common_dir, "info/exclude"));
	ARRAY_EACH(change, changes) {
		char *path = text_copy_n(change->path, change->ignored_from ? change->ignored_from
									    : strlen(change->path));

		if (change->git || text_equal(path, last)) {
			free(path);
			continue;
		}
		free(last);
		last = path;
		strings_add(&all, path);
		if (change->layer >= 0) {
			size_t layer = (size_t)change->layer;
			const char *below =
				path_below(path, session->layout.layers.items[layer].root);
			AUTO(mem) char *upper = session_layer_path(session, layer, "upper");

			strings_take(&all, path_join(upper, below ? below : ""));
		}
		for (size_t end = strlen(session->layout.workspace);
		     path_below(path, session->layout.workspace) && path[end];
		     end += 1 + strcspn(path + end + 1, "/"))
			strings_take(&all, text_format("%.*s/.gitignore", (int)end, path));
	}
	strings_sort(&all);
	for (size_t i = 0; i < all.count; i++)
		if (i == 0 || !text_equal(all.items[i - 1], all.items[i]))
			strings_add(paths, all.items[i]);
}

/* Gives the latest ctime among them. */
static int64_t stamp(const struct session *session, const struct strings *paths,
		     char text[HASH_TEXT_SIZE])
{
	AUTO(bytes) struct bytes versions = {0};
	int64_t latest = 0;

	table_put_number(&versions, (uint64_t)session->changed);
	ARRAY_EACH(path, paths) {
		struct entry entry = {0};

		if (fs_stat(AT_FDCWD, *path, &entry) < 0)
			table_put_number(&versions, (uint64_t)errno);
		table_put_number(&versions, entry.inode);
		table_put_number(&versions, (uint64_t)entry.ctime);
		latest = entry.ctime > latest ? entry.ctime : latest;
	}
	hash_text(versions.data, versions.size, text);
	return latest;
}

static bool load(struct figures *figures, const struct session *session)
{
	AUTO(table) struct table table = {0};
	AUTO(strings) struct strings witnesses = {0};
	struct figures stored = {.has_changes = true};
	char now[HASH_TEXT_SIZE];
	struct error ignored;

	if (table_load(&table, session, KIND, KIND, &ignored) <= 0)
		return false;
	table_strings(&table, &witnesses);
	stamp(session, &witnesses, now);
	if (!text_equal(table_text(&table), now))
		return false;
	stored.files = table_number(&table);
	stored.added = table_number(&table);
	stored.removed = table_number(&table);
	stored.size = table_number(&table);
	stored.branch = table_optional_text(&table);
	stored.git_changed = table_number(&table);
	stored.ignored_changed = table_number(&table);
	if (table.unsound) {
		figures_cleanup(&stored);
		return false;
	}
	*figures = stored;
	return true;
}

static void store(const struct figures *figures, const struct changes *changes, int64_t began)
{
	AUTO(strings) struct strings witnesses = {0};
	AUTO(bytes) struct bytes out = {0};
	char now[HASH_TEXT_SIZE];
	struct error ignored;

	list_witnesses(changes, &witnesses);
	if (stamp(changes->session, &witnesses, now) >= began)
		return; /* something changed while it was counted */
	table_begin(&out, KIND);
	table_put_strings(&out, &witnesses);
	table_put_text(&out, now);
	table_put_number(&out, figures->files);
	table_put_number(&out, figures->added);
	table_put_number(&out, figures->removed);
	table_put_number(&out, figures->size);
	table_put_text(&out, figures->branch);
	table_put_number(&out, figures->git_changed);
	table_put_number(&out, figures->ignored_changed);
	/* It only saves time, and a file that is torn fails its checksum. */
	best_effort(table_save_unsynced(changes->session, KIND, &out, &ignored));
}

int figures_read(struct figures *figures, const struct session *session, struct error *err)
{
	bool is_at_rest = session->state == SESSION_KEPT && !session->is_unsettled;
	int64_t began = clock_file_time();
	AUTO(changes) struct changes changes = {0};

	if (is_at_rest && load(figures, session))
		return 0;
	figures->size = size_of_session(session);
	figures->branch = read_branch(session);
	if (session_is_held(session) || session->is_throwaway)
		return failure_check(err);
	if (changes_read(&changes, session, err) < 0)
		return -1;
	if (changes.branch) {
		free(figures->branch);
		figures->branch = text_copy(changes.branch);
	}
	figures_count(figures, &changes, false);
	find_uncounted(figures, &changes);
	if (failure_check(err) < 0)
		return -1;
	figures->has_changes = true;
	if (is_at_rest)
		store(figures, &changes, began);
	return 0;
}

void figures_forget(const struct session *session)
{
	unlinkat(session->fd, KIND, 0);
}

void figures_cleanup(struct figures *figures)
{
	free(figures->branch);
}
