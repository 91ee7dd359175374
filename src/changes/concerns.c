#include "changes/concerns.h"

#include "base/path.h"
#include "changes/content/content.h"

struct concern concern_of_file(const struct changes *changes, const struct change *change)
{
	return (struct concern){
		.path = change->path,
		.sensitive = change->sensitive,
		.conflict = change->conflict,
		.item = (size_t)(change - changes->items),
		.change = change,
		.repository = change->repository < 0 ? NULL
						     : changes_find_repository(
							       changes, (size_t)change->repository),
	};
}

struct concern concern_of_ref(const struct changes *changes,
			      const struct repository_change *repository,
			      const struct ref_change *ref)
{
	return (struct concern){.path = ref->path,
				.sensitive = ref->sensitive,
				.conflict = ref->conflict,
				.item = changes_item_of(changes, repository),
				.repository = repository,
				.ref = ref};
}

/* At one path, the file comes first. */
static int compare_concerns(const void *a, const void *b)
{
	const struct concern *left = a, *right = b;
	int order = path_compare(left->path, right->path);

	return order ? order : !left->change - !right->change;
}

static void add_content(struct concerns *concerns, const struct changes *changes,
			const struct git_content *content)
{
	size_t item = content_item(changes, content);

	if (content->failure)
		*ARRAY_PUSH(concerns) =
			(struct concern){.path = content->source.repository->git_dir,
					 .sensitive = UNREADABLE_CONTENT,
					 .item = item};
	ARRAY_EACH(path, &content->paths)
		if (path->sensitive)
			*ARRAY_PUSH(concerns) = (struct concern){
				.path = path->path, .sensitive = path->sensitive, .item = item};
}

struct concerns concerns_list(const struct changes *changes)
{
	struct concerns concerns = {0};

	ARRAY_EACH(change, changes)
		if (change->conflict || change->sensitive)
			*ARRAY_PUSH(&concerns) = concern_of_file(changes, change);
	ARRAY_EACH(repository, &changes->repositories)
		ARRAY_EACH(ref, &repository->refs)
			if (ref->conflict || ref->sensitive)
				*ARRAY_PUSH(&concerns) = concern_of_ref(changes, repository, ref);
	ARRAY_EACH(content, &changes->contents)
		add_content(&concerns, changes, *content);
	mem_sort(concerns.items, concerns.count, sizeof(struct concern), compare_concerns);
	return concerns;
}

static bool is_in_bunch(const struct concern *concern)
{
	return concern->change && concern->change->is_in_bunch;
}

/* The setting that turns a new directory of hooks on is part of installing them. */
static bool only_turns_on(const struct concerns *concerns, const struct concern *config)
{
	if (!config->change || !text_ends_with(config->path, "/.git/config"))
		return false;
	ARRAY_EACH(concern, concerns)
		if (is_in_bunch(concern) && text_equal(concern->sensitive, config->sensitive))
			return true;
	return false;
}

/* Gives what follows the bunch that starts at first. */
static const struct concern *describe_bunch(const struct changes *changes,
					    const struct concern *first, const struct concern *end,
					    const struct concern **config, struct strings *lines)
{
	AUTO(mem) char *dir = path_parent(first->path);
	const struct concern *next = first;
	bool has_config = *config && text_equal((*config)->sensitive, first->sensitive);
	size_t count = 0;

	for (; next < end && path_below(next->path, dir) == path_name(next->path); next++) {
		if (!is_in_bunch(next) && !text_equal(next->path, next[-1].path))
			break;
		count += is_in_bunch(next);
	}
	strings_take(lines,
		     text_format("%.300s/ (%zu new files)%s%s: %s", changes_name_of(changes, dir),
				 count, has_config ? " and " : "",
				 has_config ? changes_name_of(changes, (*config)->path) : "",
				 first->sensitive));
	*config = has_config ? NULL : *config;
	return next;
}

void concerns_describe_sensitive(const struct changes *changes, const struct concerns *concerns,
				 struct strings *lines)
{
	const struct concern *end = concerns->items + concerns->count, *config = NULL;

	ARRAY_EACH(concern, concerns)
		if (!config && only_turns_on(concerns, concern))
			config = concern;

	const struct concern *unnamed = config;

	for (const struct concern *concern = concerns->items; concern < end;) {
		if (is_in_bunch(concern)) {
			concern = describe_bunch(changes, concern, end, &unnamed, lines);
			continue;
		}
		if (concern != config &&
		    (concern == concerns->items || !text_equal(concern->path, concern[-1].path)))
			strings_take(lines,
				     text_format("%.300s: %s%s",
						 changes_name_of(changes, concern->path),
						 concern->sensitive,
						 concern_is_in_content(concern)
							 ? ", in the session's commits or index"
							 : ""));
		concern++;
	}
}

void concerns_cleanup(struct concerns *concerns)
{
	free(concerns->items);
	*concerns = (struct concerns){0};
}
