#include "snapshot/session_copy.h"

#include <sys/param.h>

#include "base/path.h"
#include "base/zone.h"
#include "baseline/baseline.h"
#include "baseline/deferred.h"
#include "baseline/run_log.h"
#include "overlay/servers.h"
#include "session/moment.h"

/* With the record and the run's logs, they are all that settling and a change set read. */
void session_copy_list_tables(struct strings *names)
{
	strings_add_all(names,
			(const char *const[]){BASELINE_FILE, DEFERRED_FILE, "withheld",
					      "withheld.past", "git", SERVERS_GIVEN_FILE, NULL});
}

static enum mirror_choice choose_git(const char *path, const struct mirror *mirror)
{
	const struct session_copy *copy = mirror->context;
	enum mirror_choice choice = MIRROR_SKIP;

	ARRAY_EACH(repository, &copy->moment->running->repositories) {
		if (path_below(path, repository->common_dir) ||
		    path_below(path, repository->git_dir))
			return MIRROR_ALL;
		if (path_below(repository->common_dir, path) ||
		    path_below(repository->git_dir, path))
			choice = MIRROR_SOME;
	}
	return choice;
}

/* Caches stay behind. The workspace is taken whole, for a check that runs on the moment. */
static enum mirror_choice choose_reviewed(const char *path, const struct mirror *mirror)
{
	const struct session_copy *copy = mirror->context;
	const struct layout *layout = &copy->moment->running->layout;

	if (path_below(path, layout->workspace) || zone_is_reviewed(layout, path) ||
	    strings_search(&copy->outside.work, path))
		return MIRROR_ALL;
	if (zone_leads_to_review(layout, mirror->layer, path) ||
	    strings_search(&copy->outside.ancestors, path))
		return MIRROR_SOME;
	return MIRROR_SKIP;
}

static struct mirror mirror_of(const struct session *moment, const char *name)
{
	return (struct mirror){.from = path_join(moment->running->path, name),
			       .to = path_join(moment->path, name),
			       .root = ""};
}

struct session_copy session_copy_new(const struct session *moment, enum copy_extent extent)
{
	const struct layout *layout = &moment->running->layout;
	struct session_copy copy = {.moment = moment, .extent = extent};

	for (int layer = 0; layer < (int)layout->layers.count; layer++) {
		AUTO(mem) char *name = text_format("layers/%d.upper", layer);
		struct mirror *mirror = ARRAY_PUSH(&copy.uppers);

		*mirror = mirror_of(moment, name);
		mirror->root = layout->layers.items[layer].root;
		mirror->layer = layer;
		mirror->choose = extent == COPY_GIT ? choose_git : choose_reviewed;
	}
	return copy;
}

int session_copy_pass(struct session_copy *copy, const struct strings *mapped, struct error *err)
{
	int result = MIRROR_SAME;

	outside_cleanup(&copy->outside);
	copy->outside = (struct outside){0};
	if (copy->extent == COPY_REVIEWED &&
	    outside_find(&copy->outside, copy->moment->running, err) < 0) {
		if (fs_is_fault(err->code))
			return -1;
		result = MIRROR_TORN;
	}
	ARRAY_EACH(mirror, &copy->uppers) {
		mirror->context = copy;

		int one = mirror_pass(mirror, mapped, err);

		if (one < 0)
			return -1;
		result = MAX(result, one);
	}
	return result;
}

/* The links to the host's objects are shared. */
static enum mirror_choice choose_table(const char *path, const struct mirror *mirror)
{
	(void)mirror;
	return text_equal(path_name(path), "kept") ? MIRROR_SKIP : MIRROR_ALL;
}

static int copy_part(const struct session *moment, const char *name,
		     enum mirror_choice (*choose)(const char *, const struct mirror *),
		     struct error *err)
{
	AUTO(mirror) struct mirror mirror = mirror_of(moment, name);
	int result;

	mirror.root = mirror.from;
	mirror.choose = choose;
	/* A helper of the run may be replacing a table. */
	while ((result = mirror_pass(&mirror, &(struct strings){0}, err)) == MIRROR_TORN)
		continue;
	return result < 0 ? -1 : 0;
}

static int copy_lowers(const struct session *moment, struct error *err)
{
	AUTO(fd) int layers = fs_open_dir(moment->running->fd, "layers");
	AUTO(strings) struct strings names = {0};

	if (fs_list(layers, &names) < 0)
		return error_errno(err, "cannot list %s/layers", moment->running->path);
	ARRAY_EACH(name, &names) {
		AUTO(mem) char *part = path_join("layers", *name);
		bool is_lower =
			text_ends_with(part, "." LAYER_PIN) || text_ends_with(part, "." LAYER_MASK);

		if (is_lower && copy_part(moment, part, NULL, err) < 0)
			return -1;
	}
	return 0;
}

static void put_original(const char *path, const struct entry *original, void *table)
{
	baseline_put_row(table, &(struct baseline_row){.base = {.path = path, .entry = *original}});
}

int session_copy_finish(const struct session_copy *copy, struct error *err)
{
	AUTO(bytes) struct bytes originals = {0};
	AUTO(strings) struct strings parts = {0};

	strings_add(&parts, "record.json");
	session_copy_list_tables(&parts);
	for (size_t i = 0; run_log_file_at(i); i++)
		strings_add(&parts, run_log_file_at(i));
	ARRAY_EACH(part, &parts)
		if (copy_part(copy->moment, *part, choose_table, err) < 0)
			return -1;
	if (copy_lowers(copy->moment, err) < 0)
		return -1;
	if (copy->extent == COPY_GIT)
		return 0;
	table_begin(&originals, BASELINE_FILE);
	ARRAY_EACH(mirror, &copy->uppers)
		mirror_each(mirror, put_original, &originals);
	return table_save_unsynced(copy->moment, ORIGINALS_FILE, &originals, err);
}

void session_copy_cleanup(struct session_copy *copy)
{
	ARRAY_EACH(mirror, &copy->uppers)
		mirror_cleanup(mirror);
	free(copy->uppers.items);
	outside_cleanup(&copy->outside);
}
