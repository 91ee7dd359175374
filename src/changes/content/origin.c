/*
 * Which tips lead to each new commit, and whether the session made it or fetched it. The session
 * can forge the signs of that, so a fetched commit is still listed and judged.
 */
#include <fnmatch.h>
#include <string.h>
#include <sys/param.h>

#include "base/failure.h"
#include "base/fd.h"
#include "base/fs/fs.h"
#include "changes/content/reading.h"
#include "git/repository.h"
#include "git/run.h"

enum {
	FETCH_HEAD_LIMIT = 16 << 20
};

/* The messages of the reflog entries by which a commit comes to be. */
static const char *const makings[] = {
	"commit*",    "cherry-pick*", "revert*",    "am*",	 "*: Merge made by *", "*(pick)*",
	"*(reword)*", "*(edit)*",     "*(squash)*", "*(fixup)*", "*(continue)*",       "*(merge)*"};

static bool is_making(const char *message)
{
	for (size_t i = 0; i < LENGTH(makings); i++)
		if (fnmatch(makings[i], message, 0) == 0)
			return true;
	return false;
}

/* A commit that the session has pushed is on a remote's branch too. Where git cannot say, it passes
 * for fetched. */
static int list_made(const struct git_content *content, struct strings *made, struct error *err)
{
	AUTO(bytes) struct bytes log = {0};
	size_t at = 0;

	if (source_ask_inside(&content->source,
			      GIT("log", "-g", "--all", "--no-show-signature", "--format=%H %gs"),
			      NULL, &log, err) < 0 &&
	    git_met_fault(err))
		return -1;
	for (char *line; (line = bytes_next(&log, &at, '\n'));) {
		const char *id = strsep(&line, " ");

		if (line && is_making(line))
			strings_add(made, id);
	}
	strings_sort(made);
	return 0;
}

/* A pull from an address moves no remote's branch. Each line starts with an id. */
static void list_fetch_heads(const struct git_content *content, struct strings *ids)
{
	const struct git_source *source = &content->source;
	AUTO(fd)
	int upper = repository_open_upper(source->session, source->repository,
					  source->repository->git_dir);
	AUTO(bytes) struct bytes text = {0};
	size_t at = 0;

	could_read(fs_read(upper, "FETCH_HEAD", FETCH_HEAD_LIMIT, &text), "FETCH_HEAD");
	for (char *line; (line = bytes_next(&text, &at, '\n'));)
		strings_add(ids, strsep(&line, "\t"));
	strings_sort(ids);
}

static void start_at_tips(struct git_content *content)
{
	AUTO(strings) struct strings fetch_heads = {0};

	list_fetch_heads(content, &fetch_heads);
	ARRAY_EACH(revision, &content->revisions) {
		if (revision->kind != REVISION_COMMIT) {
			revision->is_local = true;
			continue;
		}
		revision->tip = SIZE_MAX;
		revision->is_on_head = text_equal(revision->id, content->head);
		revision->is_fetched = strings_search(&fetch_heads, revision->id);
	}
	ARRAY_EACH(tip, &content->tips) {
		if (tip->revision < 0)
			continue;

		struct revision *revision = &content->revisions.items[tip->revision];
		bool is_remotes = text_after(tip->name, "refs/remotes/");

		revision->tip = MIN(revision->tip, (size_t)(tip - content->tips.items));
		revision->is_fetched |= is_remotes;
		revision->is_local |= !is_remotes;
	}
}

/* Gives whether any seems to be fetched. */
static bool pass_to_parents(struct git_content *content)
{
	bool has_fetched = false;

	ARRAY_EACH(revision, &content->revisions) {
		/* Only a git that the session has misled lists a commit that no tip leads to. */
		if (revision->tip == SIZE_MAX)
			revision->tip = 0;
		has_fetched |= revision->is_fetched;
		for (size_t i = 0; i < revision->parent_count; i++) {
			struct revision *parent =
				&content->revisions
					 .items[content->parents.items[revision->first_parent + i]];

			parent->tip = MIN(parent->tip, revision->tip);
			parent->is_fetched |= revision->is_fetched;
			parent->is_on_head |= revision->is_on_head;
			parent->is_local |= revision->is_local;
		}
	}
	return has_fetched;
}

int content_trace_origins(struct git_content *content, struct error *err)
{
	AUTO(strings) struct strings made = {0};

	start_at_tips(content);
	if (!pass_to_parents(content))
		return 0;
	if (list_made(content, &made, err) < 0)
		return -1;
	ARRAY_EACH(revision, &content->revisions)
		if (revision->kind == REVISION_COMMIT && strings_search(&made, revision->id))
			revision->is_fetched = false;
	/* A tag is as the commit that it names. */
	ARRAY_EACH(revision, &content->revisions)
		if (revision->kind == REVISION_TAG &&
		    content->tips.items[revision->tip].revision >= 0)
			revision->is_fetched =
				content->revisions
					.items[content->tips.items[revision->tip].revision]
					.is_fetched;
	return 0;
}
