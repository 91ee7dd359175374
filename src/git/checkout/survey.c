#include "git/checkout/survey.h"

#include <string.h>

#include "base/path.h"
#include "git/objects.h"
#include "git/repository.h"
#include "git/run.h"

/* Each entry is "XY NAME". */
static void read_status(struct host_survey *survey, struct bytes *out)
{
	size_t at = 0;

	for (const char *line; (line = bytes_next(out, &at, '\0'));)
		if (strlen(line) > 3 && *line != '?')
			strings_add(*line == '!' ? &survey->ignored : &survey->differing, line + 3);
}

int survey_host(struct host_survey *survey, const struct session *session,
		const struct cached_part *part, struct error *err)
{
	const struct repository *repository = cache_find_repository(session, part->place);
	AUTO(mem) char *tree = path_join(session->layout.workspace, part->place);
	AUTO(bytes) struct bytes status = {0};
	AUTO(bytes) struct bytes names = {0};
	size_t at = 0;

	if (!repository || !git_dir_has(AT_FDCWD, tree))
		return 0;

	struct git_call call = {.git_dir = repository->git_dir, .work_tree = tree, .out = &status};

	if (git_run(&call,
		    GIT("status", "--porcelain", "-z", "--no-renames", "--no-ahead-behind",
			"--ignored=matching", "--untracked-files=normal",
			"--ignore-submodules=all"),
		    err) < 0)
		return -1;
	read_status(survey, &status);

	/* Where the host's branch has no commit yet, its status has said all. */
	int result = objects_ask(session, repository_index(session, repository),
				 GIT("diff-tree", "-r", "-z", "--name-only", "--no-renames",
				     part->commit, "HEAD", "--"),
				 NULL, &names, err);

	for (const char *name; (name = bytes_next(&names, &at, '\0'));)
		strings_add(&survey->differing, name);
	strings_sort(&survey->ignored);
	strings_sort(&survey->differing);
	return result < 0 ? -1 : 0;
}

void host_survey_cleanup(struct host_survey *survey)
{
	strings_cleanup(&survey->ignored);
	strings_cleanup(&survey->differing);
}
