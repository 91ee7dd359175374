#include "changes/sensitive/in_content.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "changes/content/blobs.h"
#include "git/refs/moves.h"
#include "git/run.h"

static bool is_fetched(const struct git_content *content, const struct revision_file *file)
{
	return content->revisions.items[file->revision].is_fetched;
}

static void judge_paths(const struct reach *reach, struct git_content *content, uint8_t *tests)
{
	ARRAY_EACH(file, &content->files) {
		const struct raw_file *raw = &file->raw;
		struct subject subject = {content->paths.items[file->path].path, raw->modes[0],
					  raw->modes[1]};
		struct path_verdict verdict = reach_judge(reach, &subject);

		if (!verdict.reason && raw->modes[1] != GITLINK_MODE)
			verdict.reason = shadows_judge(reach, &subject);
		/* A branch that merely lacks a file runs nothing. Its deletion in the work tree is
		 * judged there. */
		file->sensitive = raw->ids[1] ? verdict.reason : NULL;
		tests[file - content->files.items] =
			S_ISLNK(raw->modes[1]) ? TEST_NONE : verdict.test;
	}
}

static int list_tip_trees(const struct git_content *content, struct strings *trees,
			  struct error *err)
{
	AUTO(bytes) struct bytes tips = {0};
	AUTO(bytes) struct bytes out = {0};
	size_t at = 0;

	ARRAY_EACH(tip, &content->tips)
		if (tip->revision >= 0 &&
		    content->revisions.items[tip->revision].kind == REVISION_COMMIT)
			bytes_printf(&tips, "%s^{tree}\n", tip->id);
	if (source_ask(&content->source, GIT("cat-file", "--batch-check=%(objectname)"), &tips,
		       &out, err) < 0)
		return -1;
	for (const char *id; (id = bytes_next(&out, &at, '\n'));) {
		if (!git_is_object_id(id))
			return error_set(err, "a commit lacks its tree");
		strings_add(trees, id);
	}
	return 0;
}

/* Of a project's history, only what some ref ends at is about to be checked out. */
static int waive_past_versions(struct git_content *content, struct error *err)
{
	AUTO(strings) struct strings names = {0};
	AUTO(strings) struct strings trees = {0};
	AUTO(strings) struct strings at_tips = {0};

	ARRAY_EACH(path, &content->paths) {
		bool is_meant = false;

		for (size_t i = 0; i < path->count; i++)
			is_meant |=
				path->files[i]->sensitive && is_fetched(content, path->files[i]);
		if (is_meant)
			strings_add(&names, path->files[0]->raw.name);
	}
	if (names.count == 0)
		return 0;
	if (list_tip_trees(content, &trees, err) < 0 ||
	    source_list_versions(&content->source, &trees, &names, &at_tips, err) < 0)
		return -1;
	ARRAY_EACH(file, &content->files) {
		if (!file->sensitive || !is_fetched(content, file))
			continue;

		AUTO(mem)
		char *version =
			source_version(file->raw.modes[1], file->raw.ids[1], file->raw.name);

		if (!strings_search(&at_tips, version))
			file->sensitive = NULL;
	}
	return 0;
}

static int apply_tests(struct git_content *content, const uint8_t *tests, struct error *err)
{
	AUTO(blob_pairs)
	struct blob_pairs pairs = {.source = &content->source, .limit = TESTED_LIMIT};
	size_t next = 0;

	for (size_t i = 0; i < content->files.count; i++)
		if (content->files.items[i].sensitive && tests[i])
			blob_pairs_add_file(&pairs, &content->files.items[i]);
	if (blob_pairs_measure(&pairs, err) < 0)
		return -1;
	for (size_t i = 0; i < content->files.count; i++) {
		if (!content->files.items[i].sensitive || !tests[i])
			continue;
		if (blob_pairs_load(&pairs, next, next + 1, err) < 0)
			return -1;

		const struct blob_pair *pair = &pairs.items[next++];
		bool is_whole = !pair->is_missing && pair->sizes[0] <= TESTED_LIMIT &&
				pair->sizes[1] <= TESTED_LIMIT;

		if (is_whole && !content_test_finds(tests[i], &pair->sides[0], &pair->sides[1]))
			content->files.items[i].sensitive = NULL;
	}
	return 0;
}

/* Where git cannot say more, the verdict on the path stands. */
int in_content_judge(const struct reach *reach, struct git_content *content, struct error *err)
{
	AUTO(mem) uint8_t *tests = mem_zeroed(content->files.count, 1);

	judge_paths(reach, content, tests);
	if (apply_tests(content, tests, err) < 0 && git_met_fault(err))
		return -1;
	return waive_past_versions(content, err) < 0 && git_met_fault(err) ? -1 : 0;
}
