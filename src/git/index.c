#include "git/index.h"

#include "git/run.h"

static bool ask(const char *git_dir, const char *index, const char *const *argv, struct bytes *out)
{
	AUTO(mem) char *setting = text_format("GIT_INDEX_FILE=%s", index);
	struct git_call call = {
		.git_dir = git_dir, .env = (const char *const[]){setting, NULL}, .out = out};

	return git_ask(&call, argv) == 0;
}

bool git_index_equal(const char *git_dir, const char *a, const char *b)
{
	const char *const *list = GIT("ls-files", "-z", "--stage", "-v");
	AUTO(bytes) struct bytes left = {0};
	AUTO(bytes) struct bytes right = {0};

	return ask(git_dir, a, list, &left) && ask(git_dir, b, list, &right) &&
	       bytes_equal(&left, &right);
}

bool git_index_is_complete(const char *git_dir, const char *index)
{
	return ask(git_dir, index,
		   GIT("rev-list", "--quiet", "--objects", "--exclude-promisor-objects",
		       "--single-worktree", "--indexed-objects"),
		   NULL);
}
