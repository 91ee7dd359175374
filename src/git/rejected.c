#include "git/rejected.h"

#include "git/run.h"

#define KIND "git-rejected"

static char *file_of(size_t repository, enum rejection why)
{
	return text_format("git/%zu.%s", repository,
			   why == REJECTED_BY_USER ? "rejected" : "foreign");
}

int rejected_load(const struct session *session, size_t repository, enum rejection why,
		  struct strings *versions, struct error *err)
{
	AUTO(mem) char *file = file_of(repository, why);
	AUTO(table) struct table table = {0};
	int found = table_load(&table, session, file, KIND, err);

	if (found <= 0)
		return found;
	table_strings(&table, versions);
	strings_sort(versions);
	return table.unsound ? session_damaged(session, file, err) : 0;
}

int rejected_add(const struct session *session, size_t repository, enum rejection why,
		 const struct strings *versions, struct error *err)
{
	AUTO(mem) char *file = file_of(repository, why);
	AUTO(strings) struct strings known = {0};
	AUTO(strings) struct strings all = {0};
	AUTO(bytes) struct bytes out = {0};

	if (rejected_load(session, repository, why, &known, err) < 0)
		return -1;
	ARRAY_EACH(version, versions)
		if (!strings_search(&known, *version))
			strings_add(&all, *version);
	if (all.count == 0)
		return 0;
	strings_add_all(&all, (const char *const *)known.items);
	table_begin(&out, KIND);
	table_put_strings(&out, &all);
	return table_save(session, file, &out, err);
}
