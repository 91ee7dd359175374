#include "run/withhold.h"

#include <string.h>

#include "base/failure.h"
#include "base/path.h"
#include "baseline/run_log.h"
#include "overlay/lowers.h"
#include "overlay/marks.h"
#include "run/clean_text.h"

/* Gives 0 with no text for what is no readable file. */
static int read_file(const char *source, const char *path, struct version *version,
		     struct bytes *text, struct error *err)
{
	if (!could_read(version_find(version, AT_FDCWD, source), path) ||
	    !S_ISREG(version->entry.mode))
		return failure_check(err);
	if (version_read(*version, MIXED_FILE_LIMIT, text) == 0 || errno == EACCES)
		return 0;
	(void)error_errno(err, "cannot look for secrets in %s", path);
	return error_hint(err, "--with-secrets shows it as it is; --hide shows nothing of it");
}

/* Gives whether the session's upper directory decides what is at path, and then sets *source. */
static bool find_in_upper(const struct session *session, int layer, const char *path, char **source)
{
	if (!session || (size_t)layer >= session->layout.layers.count)
		return false;

	const char *relative = path_below(path, session->layout.layers.items[layer].root);
	AUTO(fd) int upper = session_open_layer(session, (size_t)layer, "upper");
	AUTO(mem) char *top = session_layer_path(session, (size_t)layer, "upper");

	if (!marks_is_touched(upper, relative))
		return false;
	*source = path_join(top, relative);
	return true;
}

/* Where the file lies that the command would be shown at path; or NULL. */
static char *find_source(const struct launch *launch, int layer, const char *path, bool *is_own)
{
	const struct session *session = launch->session, *beneath = launch->beneath;
	bool has_lowers = !beneath || (size_t)layer < beneath->layout.layers.count;
	char *source = NULL;
	struct entry entry;

	*is_own = find_in_upper(session, layer, path, &source);
	if (*is_own || find_in_upper(beneath, layer, path, &source) ||
	    session->layout.layers.items[layer].kind == LAYER_PRIVATE)
		return source;
	if (has_lowers)
		source = lowers_locate(beneath ? beneath : session, path, &entry);
	return source ? source : text_copy(path);
}

/* A copy that is to go into an upper directory. */
struct clean_copy {
	char *path, *source;
	struct entry entry; /* of the source */
	struct bytes text;
};

struct clean_copies {
	struct clean_copy *items;
	size_t count, capacity;
	struct withheld withheld, past;
};

static void clean_copies_cleanup(struct clean_copies *copies)
{
	ARRAY_EACH(copy, copies) {
		free(copy->path);
		free(copy->source);
		bytes_cleanup(&copy->text);
	}
	free(copies->items);
	withheld_cleanup(&copies->withheld);
	withheld_cleanup(&copies->past);
}

static int plan_copy(struct clean_copies *copies, const struct launch *launch,
		     const struct mixed_file *file, struct error *err)
{
	const struct rule *rule = layout_rule_for(&launch->policy->layout, file->path);
	AUTO(bytes) struct bytes text = {0};
	struct version version;
	bool is_own;

	if (!access_is_layered(rule->access))
		return 0;

	AUTO(mem) char *source = find_source(launch, rule->layer, file->path, &is_own);

	if (source && read_file(source, file->path, &version, &text, err) < 0)
		return -1;
	if (text.size == 0)
		return 0;

	struct withheld_file *withheld = ARRAY_PUSH(&copies->withheld);
	struct hash hash = hash_begin();

	*withheld = (struct withheld_file){.path = text_copy(file->path), .is_placed = !is_own};
	clean_text_repeat(&copies->past, withheld, &text);
	if (clean_text_make(launch->policy, launch->settings->state_dir, file, withheld, &text)) {
		hash_add(&hash, text.data, text.size);
		hash_end(&hash, withheld->shown_hash);
		*ARRAY_PUSH(copies) = (struct clean_copy){text_copy(file->path), text_copy(source),
							  version.entry, text};
		text = (struct bytes){0};
	}
	if (withheld->pieces.count == 0) {
		free(withheld->path);
		copies->withheld.count--;
	}
	return 0;
}

/* Further repositories in the workspace were found only after the policy was made. */
static int plan_copies(struct clean_copies *copies, const struct launch *launch, struct error *err)
{
	const struct session *found_by = launch->beneath ? launch->beneath : launch->session;
	const struct mixed_files *mixed = &launch->policy->mixed;

	ARRAY_EACH(file, mixed)
		if (plan_copy(copies, launch, file, err) < 0)
			return -1;
	ARRAY_EACH(repository, &found_by->repositories) {
		AUTO(mem) char *path = path_join(repository->git_dir, "config");

		if (!mixed_files_has(mixed, path) && !strings_contain(&mixed->whole, path) &&
		    layout_rule_for(&launch->policy->layout, path) &&
		    plan_copy(copies, launch,
			      &(struct mixed_file){.path = path, .syntax = SYNTAX_GIT}, err) < 0)
			return -1;
	}
	return 0;
}

/* The copy hides what the host saves later, so its base is the host's file of this moment. */
static int note_base(const struct session *session, const struct clean_copy *copy,
		     struct error *err)
{
	struct base base = {.path = copy->path, .entry = copy->entry};
	AUTO(bytes) struct bytes seen = {0};

	if (!text_equal(copy->source, copy->path))
		return 0;
	base_add_hash(&base, AT_FDCWD, copy->path);
	run_log_put(&seen, SEEN_COPIED, &(struct sighting){.base = base});

	AUTO(fd) int log = run_log_open(session, SEEN_COPIED);

	if (log < 0 || fd_write(log, seen.data, seen.size) < 0)
		return error_errno(err, "cannot write to %s", session->path);
	return 0;
}

int withhold_in_layers(const struct launch *launch, struct error *err)
{
	const struct session *session = launch->session;
	const struct session *earlier = launch->is_resumed ? session : launch->beneath;
	AUTO(clean_copies) struct clean_copies copies = {0};

	if ((earlier && withheld_load(&copies.past, earlier, true, err) < 0) ||
	    plan_copies(&copies, launch, err) < 0 || failure_check(err) < 0)
		return -1;
	if (copies.withheld.count > 0 &&
	    withheld_save(&copies.withheld, session, launch->is_resumed, err) < 0)
		return -1;
	ARRAY_EACH(copy, &copies)
		if (note_base(session, copy, err) < 0 ||
		    withheld_write(session, copy->path,
				   version_at(AT_FDCWD, copy->source, &copy->entry), &copy->text,
				   launch->is_resumed, err) < 0)
			return -1;
	return failure_check(err);
}

int withhold_elsewhere(struct helpers *helpers, const struct launch *launch, struct error *err)
{
	const struct policy *policy = launch->policy;

	ARRAY_EACH(file, &policy->mixed) {
		AUTO(withheld) struct withheld unused = {0};
		AUTO(bytes) struct bytes text = {0};
		struct version version;

		if (access_is_layered(layout_rule_for(&policy->layout, file->path)->access))
			continue;
		if (read_file(file->path, file->path, &version, &text, err) < 0)
			return -1;
		if (!clean_text_make(policy, launch->settings->state_dir, file, ARRAY_PUSH(&unused),
				     &text))
			continue;
		*ARRAY_PUSH(&helpers->files) = (struct sandbox_file){
			file->path, text, .is_program = version.entry.mode & S_IXUSR,
			.overrules = true};
		text = (struct bytes){0};
	}
	return failure_check(err);
}

int withhold_list(const struct policy *policy, const struct mixed_file *file,
		  struct secrets *secrets, struct error *err)
{
	AUTO(withheld) struct withheld unused = {0};
	AUTO(bytes) struct bytes text = {0};
	struct version version;

	if (read_file(file->path, file->path, &version, &text, err) < 0)
		return -1;
	if (!file->lists_projects)
		secrets_find(&text, clean_text_search_for(policy, file), secrets);
	if (secrets->count == 0 && clean_text_make(policy, NULL, file, ARRAY_PUSH(&unused), &text))
		ARRAY_PUSH(secrets)->name =
			text_copy(file->lists_projects ? "other projects' entries" : "a secret");
	return failure_check(err);
}
