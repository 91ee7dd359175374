#include "git/filters.h"

#include <string.h>

#include "git/blob.h"
#include "git/run.h"

#define KEYS                                                                                       \
	"^(filter\\..*|core\\.(autocrlf|eol|attributesfile|excludesfile|checkroundtripencoding))$"

void filters_list_config(const char *git_dir, struct strings *config)
{
	AUTO(bytes) struct bytes out = {0};
	size_t at = 0;

	if (git_ask(&(struct git_call){.git_dir = git_dir, .out = &out},
		    GIT("config", "-z", "--get-regexp", KEYS)) != 0)
		return;
	for (char *entry; (entry = bytes_next(&out, &at, '\0'));) {
		const char *key = strsep(&entry, "\n");

		strings_take(config, text_format("%s=%s", key, entry ? entry : "true"));
	}
}

void filters_distrust(const char *git_dir, struct strings *config)
{
	AUTO(strings) struct strings settings = {0};

	if (blob_may_filter(git_dir))
		return;
	filters_list_config(git_dir, &settings);
	ARRAY_EACH(setting, &settings)
		if (text_after(*setting, "filter."))
			strings_take(config, text_copy_n(*setting, strcspn(*setting, "=") + 1));
}
