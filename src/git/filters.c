#include "git/filters.h"

#include <string.h>

#include "base/failure.h"
#include "git/run.h"

#define KEYS                                                                                       \
	"^(filter\\..*|core\\.(autocrlf|eol|attributesfile|excludesfile|checkroundtripencoding))$"

static int list_config(struct git_call call, struct strings *config, struct error *err)
{
	AUTO(bytes) struct bytes out = {0};
	size_t at = 0;

	call.out = &out;
	if (git_try(&call, GIT("config", "-z", "--get-regexp", KEYS), err) < 0)
		return -1;
	for (char *entry; (entry = bytes_next(&out, &at, '\0'));) {
		const char *key = strsep(&entry, "\n");

		strings_take(config, text_format("%s=%s", key, entry ? entry : "true"));
	}
	return 0;
}

void filters_list_config(const char *git_dir, struct strings *config)
{
	struct error err;

	if (list_config((struct git_call){.git_dir = git_dir}, config, &err) < 0)
		failure_note_fault(&err);
}

int filters_switch_off(const char *git_dir, const char *work_tree, struct strings *config,
		       struct error *err)
{
	AUTO(strings) struct strings settings = {0};

	if (list_config(
		    (struct git_call){.git_dir = git_dir, .work_tree = git_dir ? NULL : work_tree},
		    &settings, err) < 0)
		return -1;
	ARRAY_EACH(setting, &settings)
		if (text_after(*setting, "filter."))
			strings_take(config, text_copy_n(*setting, strcspn(*setting, "=") + 1));
	return 0;
}

bool filters_exist(const char *git_dir)
{
	AUTO(strings) struct strings settings = {0};

	filters_list_config(git_dir, &settings);
	ARRAY_EACH(setting, &settings)
		if (text_after(*setting, "filter."))
			return true;
	return false;
}
