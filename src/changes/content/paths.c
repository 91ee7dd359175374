/* Sorts the versions by path, and says of each path how they differ from what the changes show. */
#include <sys/stat.h>

#include "base/failure.h"
#include "base/path.h"
#include "changes/content/reading.h"
#include "changes/internal.h"
#include "git/blob.h"
#include "git/run.h"

enum {
	HASHED_LIMIT = 64 << 20 /* a larger file is taken to differ */
};

static int compare_files(const void *a, const void *b)
{
	const struct revision_file *left = *(struct revision_file *const *)a,
				   *right = *(struct revision_file *const *)b;
	int order = path_compare(left->raw.name, right->raw.name);

	return order ? order
		     : (left->revision > right->revision) - (left->revision < right->revision);
}

void content_list_paths(struct git_content *content)
{
	struct revision_file **sorted =
		mem_zeroed(content->files.count, sizeof(struct revision_file *));

	content->by_path = sorted;
	for (size_t i = 0; i < content->files.count; i++)
		sorted[i] = &content->files.items[i];
	mem_sort(sorted, content->files.count, sizeof(struct revision_file *), compare_files);
	for (size_t i = 0; i < content->files.count; i++) {
		if (i == 0 || !text_equal(sorted[i - 1]->raw.name, sorted[i]->raw.name))
			*ARRAY_PUSH(&content->paths) = (struct content_path){
				.path = path_join(content->tree, sorted[i]->raw.name),
				.files = &sorted[i],
				.telling = sorted[i]};
		sorted[i]->path = content->paths.count - 1;
		content->paths.items[content->paths.count - 1].count++;
	}
}

/* The file at one path, as the session left it. */
struct work_file {
	const struct change *change; /* NULL if the review shows none */
	uint32_t mode;		     /* 0 if there is none */
	struct bytes bytes;
	bool is_read;
	const char *id; /* once a version was found to be it */
};

static void work_file_cleanup(struct work_file *file)
{
	bytes_cleanup(&file->bytes);
}

static struct work_file find_work_file(const struct changes *changes, const char *path)
{
	struct work_file file = {.change = changes_find(changes, path)};
	struct entry host;

	if (!file.change) {
		could_read(fs_stat(AT_FDCWD, path, &host), path);
		file.mode = host.mode;
		return file;
	}

	struct version own = changes_version(changes, file.change, SIDE_SESSION);

	own.content = NULL; /* not the result of a merge */
	file.mode = own.entry.mode;
	file.is_read = could_read_own(version_read(own, HASHED_LIMIT, &file.bytes), path);
	return file;
}

static bool is_shown(struct work_file *file, const struct raw_file *raw)
{
	if (raw->modes[1] == GITLINK_MODE)
		return S_ISDIR(file->mode);
	if (!file->change || (file->change->ignored_from && raw->ids[1]))
		return false;
	if (!raw->ids[1])
		return !file->mode || S_ISDIR(file->mode);
	if (!file->is_read || (file->mode & S_IFMT) != (raw->modes[1] & S_IFMT))
		return false;
	if (!file->id && blob_is_of_file(raw->ids[1], &file->bytes))
		file->id = raw->ids[1];
	return text_equal(file->id, raw->ids[1]);
}

static enum content_difference difference_of(const struct revision *revision,
					     const struct raw_file *raw,
					     const struct work_file *file, bool is_latest)
{
	if (revision->is_fetched)
		return DIFFERENCE_FETCHED;
	if (revision->kind == REVISION_INDEX)
		return DIFFERENCE_STAGED;
	if (!revision->is_on_head)
		return DIFFERENCE_OTHER_REF;
	if (raw->ids[1] && (!file->mode || S_ISDIR(file->mode)))
		return DIFFERENCE_REMOVED;
	if (!file->change)
		return DIFFERENCE_NO_CHANGE;
	return is_latest ? DIFFERENCE_OTHER_VERSION : DIFFERENCE_EARLIER;
}

static void compare_path(const struct changes *changes, const struct git_content *content,
			 struct content_path *path)
{
	AUTO(work_file) struct work_file file = find_work_file(changes, path->path);
	bool is_latest = true;

	for (size_t i = 0; i < path->count; i++) {
		const struct revision_file *version = path->files[i];
		const struct revision *revision = &content->revisions.items[version->revision];
		enum content_difference difference =
			difference_of(revision, &version->raw, &file, is_latest);

		/* Of equal ones the oldest tells most: a file that came and went was added. */
		if (difference >= path->difference && !is_shown(&file, &version->raw)) {
			path->difference = difference;
			path->telling = version;
		}
		is_latest &= !revision->is_on_head;
	}
}

/* The version by which the session itself added the path, or NULL. */
static const struct revision_file *find_addition(const struct git_content *content,
						 const struct content_path *path)
{
	for (size_t i = 0; i < path->count; i++)
		if (!path->files[i]->raw.ids[0] &&
		    !content->revisions.items[path->files[i]->revision].is_fetched)
			return path->files[i];
	return NULL;
}

/* By the host's rules. Git gives up at a path behind a symlink, and the rest keep their other
 * difference. */
static void find_forced(struct git_content *content)
{
	AUTO(bytes) struct bytes input = {0};
	AUTO(bytes) struct bytes out = {0};
	struct git_call call = {.work_tree = content->tree, .input = &input, .out = &out};
	size_t at = 0;

	ARRAY_EACH(path, &content->paths)
		if (find_addition(content, path))
			bytes_printf(&input, "./%s%c", path->telling->raw.name, '\0');
	if (input.size == 0 || content->source.index < 0)
		return;
	best_effort(git_ask(&call, GIT("check-ignore", "--no-index", "-z", "--stdin")));
	for (const char *name; (name = bytes_next(&out, &at, '\0'));) {
		AUTO(mem) char *absolute = path_absolute(content->tree, name);
		struct content_path *path =
			(struct content_path *)content_find_path(content, absolute);

		if (path && find_addition(content, path)) {
			path->difference = DIFFERENCE_IGNORED;
			path->telling = find_addition(content, path);
		}
	}
}

void contents_compare(struct changes *changes)
{
	ARRAY_EACH(content, &changes->contents) {
		ARRAY_EACH(path, &(*content)->paths)
			compare_path(changes, *content, path);
		find_forced(*content);
		content_tally_tips(*content);
	}
}
