#include "changes/concerns.h"

#include "base/path.h"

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

static int compare_concerns(const void *a, const void *b)
{
	return path_compare(((const struct concern *)a)->path, ((const struct concern *)b)->path);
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
	mem_sort(concerns.items, concerns.count, sizeof(struct concern), compare_concerns);
	return concerns;
}

void concerns_cleanup(struct concerns *concerns)
{
	free(concerns->items);
	*concerns = (struct concerns){0};
}
