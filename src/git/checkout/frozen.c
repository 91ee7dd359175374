#include "git/checkout/frozen.h"

#include <errno.h>
#include <fnmatch.h>
#include <string.h>

#include "base/failure.h"
#include "base/notice.h"
#include "base/path.h"
#include "base/progress.h"
#include "git/checkout/freshen.h"
#include "git/checkout/frozen_pin.h"
#include "git/checkout/mask.h"
#include "git/pin.h"
#include "git/refs/moves.h"
#include "git/run.h"

enum {
	LOCK_FILES_NAMED = 3
};

/* They say what is installed in an ignored directory. */
static const char *const lock_files[] = {
	"bun.lock",	     "bun.lockb",	 "Cargo.lock",
	"composer.lock",     "conda-lock.yml",	 "deno.lock",
	"flake.lock",	     "Gemfile.lock",	 "go.sum",
	"gradle.lockfile",   "mix.lock",	 "npm-shrinkwrap.json",
	"package-lock.json", "Package.resolved", "packages.lock.json",
	"pdm.lock",	     "Pipfile.lock",	 "pixi.lock",
	"pnpm-lock.yaml",    "Podfile.lock",	 "poetry.lock",
	"pubspec.lock",	     "pylock.toml",	 "requirements*.txt",
	"uv.lock",	     "yarn.lock",
};

int frozen_base_find(struct frozen_base *base, const struct layout *layout, const char *ref,
		     struct error *err)
{
	struct git_call call = {.git_dir = layout->git_dir};

	if (!layout->git_dir) {
		(void)error_set(
			err,
			"--from needs a git repository whose changes are reviewed, and %s has none",
			layout->workspace);
		return error_hint(err, "it cannot go with --live");
	}

	AUTO(mem)
	char *object =
		*ref == '-' ? NULL : git_ask_line(call, GIT("rev-parse", "-q", "--verify", ref));
	AUTO(mem)
	char *peeled = git_is_object_id(object) ? text_format("%s^{commit}", object) : NULL;

	base->ref = text_copy(ref);
	base->commit =
		peeled ? git_ask_line(call, GIT("rev-parse", "-q", "--verify", peeled)) : NULL;
	if (failure_check(err) < 0)
		return -1;
	if (!base->commit) {
		(void)error_set(err, "--from: %.300s is no commit of %s", ref, layout->workspace);
		return error_hint(err, "see the branches with: git branch --all");
	}

	AUTO(mem) char *name = git_ask_line(call, GIT("rev-parse", "--symbolic-full-name", ref));

	if (name && text_after(name, "refs/heads/"))
		base->branch = text_copy(name);
	return failure_check(err);
}

void frozen_base_cleanup(struct frozen_base *base)
{
	free(base->ref);
	free(base->commit);
	free(base->branch);
}

void frozen_name(struct session *session, const struct frozen_base *base)
{
	session->from = text_copy(base->ref);
	session->from_commit = text_copy(base->commit);
	session->checkout = cache_name(session);
	ARRAY_EACH(repository, &session->repositories)
		repository->is_frozen = text_equal(repository->git_dir, session->layout.git_dir);
}

static bool is_lock_file(const char *name)
{
	for (size_t i = 0; i < LENGTH(lock_files); i++)
		if (fnmatch(lock_files[i], path_name(name), 0) == 0)
			return true;
	return false;
}

static void tell_of_lock_files(const struct session *session, const struct host_survey *survey)
{
	AUTO(bytes) struct bytes names = {0};
	size_t count = 0;

	ARRAY_EACH(name, &survey->differing) {
		bool is_repeated = name > survey->differing.items && text_equal(name[-1], *name);

		if (!is_repeated && is_lock_file(*name) && count++ < LOCK_FILES_NAMED)
			bytes_printf(&names, "%s%s", names.size ? ", " : "", *name);
	}
	if (count == 0)
		return;
	notice("the lock files of %s differ from your checkout's: %s%s", session->from, names.data,
	       count > LOCK_FILES_NAMED ? " and others" : "");
	notice_more("the packages inside are those that you have installed; installing again there "
		    "is safe");
}

static void add_shown(const struct session *session, const struct cached_part *part,
		      const struct host_survey *survey, struct strings *shown)
{
	AUTO(mem) char *tree = path_join(session->layout.workspace, part->place);

	strings_take(shown, path_join(tree, ".git"));
	ARRAY_EACH(name, &survey->ignored)
		strings_take(shown, path_absolute(tree, *name));
}

static int show_part(const struct session *session, const struct cached_part *part,
		     const struct frozen_base *base, struct strings *shown, struct error *err)
{
	const struct repository *repository = cache_find_repository(session, part->place);
	AUTO(host_survey) struct host_survey survey = {0};
	AUTO(index_file) struct index_file index = {0};

	if (!repository)
		return 0;
	if (survey_host(&survey, session, part, err) < 0 ||
	    index_file_load(&index, part->index, part->commit, err) < 0)
		return -1;
	add_shown(session, part, &survey, shown);
	if (base && !*part->place)
		tell_of_lock_files(session, &survey);
	if (survey.ignored.count > 0 && freshen_files(session, part, &survey, &index, err) < 0)
		return -1;
	if (base && frozen_pin_checkout(session, repository, &index, part->commit,
					*part->place ? NULL : base->branch, err) < 0)
		return -1;
	return frozen_pin_excludes(session, repository, part, &survey, err);
}

static int mark_submodules(struct session *session, const struct cached_parts *parts,
			   struct error *err)
{
	ARRAY_EACH(part, parts) {
		struct repository *repository = cache_find_repository(session, part->place);

		if (repository)
			repository->is_frozen = true;
	}
	return parts->count > 1 ? session_save(session, true, err) : 0;
}

int frozen_show(struct session *session, const struct frozen_base *base, struct error *err)
{
	AUTO(progress) struct progress progress = progress_begin("checking out");
	AUTO(cached_parts) struct cached_parts parts = {0};
	AUTO(strings) struct strings shown = {0};

	if (cache_ensure(session, &parts, err) < 0 ||
	    (base && mark_submodules(session, &parts, err) < 0))
		return -1;
	ARRAY_EACH(part, &parts)
		if (show_part(session, part, base, &shown, err) < 0)
			return -1;
	if (frozen_pin_hidden(session, err) < 0 || mask_make(session, &shown, err) < 0)
		return -1;
	return failure_check(err);
}

int frozen_restore(const struct session *session, struct error *err)
{
	if (!session->from)
		return 0;

	AUTO(progress) struct progress progress = progress_begin("checking out");
	AUTO(cached_parts) struct cached_parts parts = {0};

	return cache_ensure(session, &parts, err);
}

int frozen_list_differing(const struct session *session, struct strings *paths, struct error *err)
{
	AUTO(cached_parts) struct cached_parts parts = {0};

	if (cache_ensure(session, &parts, err) < 0)
		return -1;
	ARRAY_EACH(part, &parts) {
		AUTO(mem) char *tree = path_join(session->layout.workspace, part->place);
		AUTO(host_survey) struct host_survey survey = {0};

		if (survey_host(&survey, session, part, err) < 0)
			return -1;
		ARRAY_EACH(name, &survey.differing)
			strings_take(paths, path_join(tree, *name));
	}
	return 0;
}
