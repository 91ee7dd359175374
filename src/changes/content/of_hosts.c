/* The content of a session's work on each of the host's repositories. */
#include <string.h>

#include "base/path.h"
#include "changes/content/reading.h"
#include "changes/git/refs.h"
#include "changes/internal.h"
#include "git/repository.h"
#include "git/run.h"

enum {
	OPERATION_FILE_LIMIT = 1 << 20
};

struct git_content *contents_add(struct changes *changes, const struct repository *repository,
				 int index)
{
	struct git_content *content = mem_zeroed(1, sizeof(*content));

	content->source = (struct git_source){changes->session, repository, index};
	// NOLINTNEXTLINE(bugprone-sizeof-expression): the items are pointers
	*ARRAY_PUSH(&changes->contents) = content;
	return content;
}

void content_add_tip(struct git_content *content, const char *name, const char *id)
{
	*ARRAY_PUSH(&content->tips) =
		(struct content_tip){.name = text_copy(name), .id = text_copy(id), .revision = -1};
}

/* A commit goes by the name of the first tip that leads to it. */
enum tip_rank {
	RANK_OF_HEAD,
	RANK_OF_BRANCH,
	RANK_OF_OTHER,
	RANK_OF_REMOTE
};

static enum tip_rank rank_of(const char *name, const struct git_work *work)
{
	if (text_equal(name, "HEAD") || text_equal(name, git_symbolic_target(work->after.head)))
		return RANK_OF_HEAD;
	if (text_after(name, "refs/heads/"))
		return RANK_OF_BRANCH;
	return text_after(name, "refs/remotes/") ? RANK_OF_REMOTE : RANK_OF_OTHER;
}

static void add_refs(struct git_content *content, struct repository_change *repository,
		     const struct git_work *work)
{
	for (enum tip_rank rank = RANK_OF_HEAD; rank <= RANK_OF_REMOTE; rank++) {
		ARRAY_EACH(ref, &repository->refs) {
			const struct git_move *move = &ref->move;

			if (rank_of(move->name, work) != rank || !git_is_object_id(move->new) ||
			    git_move_is_note(move) || ref->conflict == CONFLICT_INCOMPLETE)
				continue;
			content_add_tip(content, move->name, move->new);
			ref->tip = content->tips.count;
		}
	}
}

/* Whoever goes on with a merge or a rebase brings the commits that its files name into a branch. */
static int add_operation(struct git_content *content, const struct changes *changes,
			 struct error *err)
{
	ARRAY_EACH(change, changes) {
		AUTO(bytes) struct bytes text = {0};
		size_t at = 0;

		if (change->git != GIT_CHECKOUT || change->repository != content->source.index)
			continue;
		if (change->upper.size > OPERATION_FILE_LIMIT &&
		    strcasestr(path_name(change->path), "head"))
			return error_set(err, "%s is too large", path_name(change->path));
		if (!changes_read_side(changes, change, SIDE_SESSION, OPERATION_FILE_LIMIT, &text))
			continue;
		for (const char *line; (line = bytes_next(&text, &at, '\n'));)
			if (git_is_object_id(line))
				content_add_tip(content, change->path + change->git_from, line);
	}
	return 0;
}

static bool writes_index(const struct changes *changes, const struct git_content *content)
{
	ARRAY_EACH(change, changes)
		if (change->git == GIT_INDEX && change->repository == content->source.index)
			return change->conflict != CONFLICT_INCOMPLETE;
	return false;
}

/* The usual end of a session, which spares reading two indexes and a tree. */
static bool has_committed_all(const struct git_content *content, const struct git_work *work)
{
	AUTO(strings) struct strings versions = {0};

	if (!work->clean || work->staged_ids.count != work->staged_paths.count)
		return false;
	ARRAY_EACH(file, &content->files)
		if (file->raw.ids[1])
			strings_take(&versions,
				     source_version(0, file->raw.ids[1], file->raw.name));
	strings_sort(&versions);
	for (size_t i = 0; i < work->staged_ids.count; i++) {
		AUTO(mem)
		char *version =
			source_version(0, work->staged_ids.items[i], work->staged_paths.items[i]);

		if (!strings_search(&versions, version))
			return false;
	}
	return true;
}

static int read_work(struct git_content *content, const struct changes *changes,
		     const struct git_work *work, struct error *err)
{
	const struct repository *repository = content->source.repository;
	AUTO(git_state) struct git_state own = {0};
	AUTO(git_state) struct git_state host = {0};

	if (add_operation(content, changes, err) < 0 ||
	    content_read_revisions(content, (const char *const[]){"--all", NULL}, err) < 0)
		return -1;
	if (!writes_index(changes, content) || has_committed_all(content, work))
		return 0;
	if (git_state_of_view(&own, changes->session, repository, VIEW_SESSION, err) < 0 ||
	    git_state_of_host(&host, repository, err) < 0)
		return -1;
	return content_read_staged(content, &own, &host, err);
}

int content_finish(struct git_content *content, int result, struct error *err)
{
	content_list_paths(content);
	if (result < 0 && git_met_fault(err))
		return -1;
	if (result < 0)
		content->failure = text_copy(err->message);
	return 0;
}

int contents_read_of_hosts(struct changes *changes, struct error *err)
{
	const struct session *session = changes->session;

	ARRAY_EACH(change, &changes->repositories) {
		const struct repository *repository = &session->repositories.items[change->index];
		const struct git_work *work = changes_git_work(changes, change->index);

		if (change->is_blocked)
			continue;

		struct git_content *content = contents_add(changes, repository, (int)change->index);
		char *tree = repository_work_tree(session, repository->git_dir);

		content->tree = tree ? tree : text_copy(repository->git_dir);
		content->head = text_copy_optional(work->after.tip);
		add_refs(content, change, work);
		if (content_finish(content, read_work(content, changes, work, err), err) < 0)
			return -1;
		if (writes_index(changes, content))
			content_add_index_notices(changes, content, work);
	}
	return 0;
}
