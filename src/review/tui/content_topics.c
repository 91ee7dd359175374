/* Git's content in the review: a branch opens into its commits, and a commit into its files. */
#include <string.h>

#include "base/escape.h"
#include "review/describe.h"
#include "review/diff/commits.h"
#include "review/tui/outline.h"
#include "review/words.h"

enum {
	LISTED_AT_MOST = 200,
	SHORT_ID = 7
};

static void add_revision(struct outline *outline, const struct git_content *content,
			 const struct revision *revision, size_t depth)
{
	struct topic topic = {.kind = TOPIC_REVISION,
			      .section = SECTION_GIT,
			      .content = content,
			      .part = (size_t)(revision - content->revisions.items),
			      .depth = depth};
	size_t index = outline_add_topic(outline, topic);

	topic.kind = TOPIC_VERSION;
	topic.depth++;
	for (size_t i = 0; i < revision->file_count; i++) {
		topic.part = revision->first_file + i;
		outline_add_topic(outline, topic);
	}
	outline->items[index].end = outline->count;
}

static int compare_by_tip(const void *a, const void *b)
{
	const struct revision *left = *(const struct revision *const *)a,
			      *right = *(const struct revision *const *)b;

	if (left->tip != right->tip)
		return left->tip < right->tip ? -1 : 1;
	return (left > right) - (left < right);
}

/* A commit that several branches have is listed under the first. */
void content_topics_add(struct outline *outline, const struct git_content *content)
{
	AUTO(mem)
	const struct revision **sorted =
		mem_zeroed(content->revisions.count, sizeof(struct revision *));
	size_t count = 0, tip = 0;

	ARRAY_EACH(revision, &content->revisions) {
		if (revision->kind == REVISION_INDEX)
			add_revision(outline, content, revision, 1);
		else
			sorted[count++] = revision;
	}
	mem_sort(sorted, count, sizeof(struct revision *), compare_by_tip);
	for (size_t i = 0; i < count; i++) {
		if (i == 0 || sorted[i]->tip != sorted[i - 1]->tip)
			tip = outline_add_topic(outline, (struct topic){.kind = TOPIC_TIP,
									.section = SECTION_GIT,
									.content = content,
									.part = sorted[i]->tip,
									.depth = 1});
		add_revision(outline, content, sorted[i], 2);
		outline->items[tip].end = outline->count;
	}
}

static void label_revision(struct bytes *out, const struct revision *revision)
{
	if (revision->kind != REVISION_COMMIT) {
		bytes_add_text(out, revision->kind == REVISION_INDEX ? "staged" : "the tag itself");
		return;
	}
	bytes_printf(out, "%.*s ", SHORT_ID, revision->id);
	escape_add(out, revision->subject, strlen(revision->subject));
}

void content_topics_label(struct bytes *out, const struct outline *outline,
			  const struct topic *topic)
{
	const struct git_content *content = topic->content;

	if (topic->kind == TOPIC_VERSION)
		describe_path(out, outline->changes,
			      content->paths.items[content->files.items[topic->part].path].path);
	else if (topic->kind == TOPIC_REVISION)
		label_revision(out, &content->revisions.items[topic->part]);
	else
		describe_ref_name(out, content->tips.items[topic->part].name);
	if (topic->depth == 1 &&
	    !text_equal(content->tree, outline->changes->session->layout.workspace)) {
		bytes_add_text(out, " in ");
		describe_path(out, outline->changes, content->tree);
	}
}

static void list_children(struct page *page, const struct outline *outline,
			  const struct topic *parent)
{
	size_t count = 0;

	for (const struct topic *topic = parent + 1; topic < outline->items + parent->end;
	     topic = outline->items + topic->end) {
		struct bytes line = {0};

		if (count++ >= LISTED_AT_MOST)
			continue;
		if (topic->kind == TOPIC_VERSION)
			bytes_printf(&line, "%c  ",
				     describe_kind(revision_file_kind(
					     &topic->content->files.items[topic->part])));
		content_topics_label(&line, outline, topic);
		page_add(page, TEXT_STYLE_PLAIN, line.data);
	}
	if (count > LISTED_AT_MOST)
		page_add(page, TEXT_STYLE_NOTE,
			 text_format("and %zu more", count - LISTED_AT_MOST));
}

static void add_tip(struct page *page, const struct outline *outline, const struct topic *topic)
{
	const struct content_tip *tip = &topic->content->tips.items[topic->part];
	struct bytes title = {0}, counts = {0};

	content_topics_label(&title, outline, topic);
	page_add(page, TEXT_STYLE_HEADER, title.data);
	words_count(&counts, tip->files, "file");
	bytes_printf(&counts, ", +%zu -%zu", tip->added, tip->removed);
	describe_commit_counts(&counts, tip->made, tip->fetched);
	page_add(page, TEXT_STYLE_NOTE, counts.data);
}

void content_topics_page(struct page *page, const struct outline *outline,
			 const struct topic *topic, const struct page_form *form)
{
	const struct git_content *content = topic->content;

	if (topic->kind == TOPIC_VERSION)
		commits_page_of_file(page, content, &content->files.items[topic->part], form);
	else if (topic->kind == TOPIC_REVISION)
		commits_page_of_revision(page, outline->changes, content,
					 &content->revisions.items[topic->part]);
	else
		add_tip(page, outline, topic);
	list_children(page, outline, topic);
}

void content_topics_list_differing(struct page *page, const struct changes *changes)
{
	ARRAY_EACH(content, &changes->contents) {
		ARRAY_EACH(path, &(*content)->paths) {
			AUTO(bytes) struct bytes facts = {0};
			struct bytes line = {0};

			if (path->difference <= DIFFERENCE_EARLIER && !path->sensitive)
				continue;
			describe_difference(&facts, *content, path);
			describe_path(&line, changes, path->path);
			bytes_printf(&line, ": %s", facts.data);
			if (path->sensitive)
				bytes_printf(&line, "; needs its own yes: %s", path->sensitive);
			page_add(page, path->sensitive ? TEXT_STYLE_WARNING : TEXT_STYLE_NOTE,
				 line.data);
		}
	}
}
