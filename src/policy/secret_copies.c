#include "policy/secret_copies.h"

#include <string.h>

#include "base/escape.h"
#include "base/failure.h"
#include "base/fd.h"
#include "base/fs/fs.h"
#include "base/path.h"

enum {
	FILE_LIMIT = 1 << 20 /* a larger one is no file of keys */
};

static void list_candidates(const struct policy *policy, struct strings *paths)
{
	const struct layout *layout = &policy->layout;
	AUTO(fd) int top = fs_open_dir(AT_FDCWD, layout->workspace);
	AUTO(strings) struct strings names = {0};

	ARRAY_EACH(rule, &layout->rules)
		if (rule->type == RULE_FILE && !rule->system)
			strings_add(paths, rule->path);
	ARRAY_EACH(path, &policy->credentials)
		if (path_below(*path, layout->workspace))
			strings_add(paths, *path);
	could_read(fs_list(top, &names), layout->workspace);
	ARRAY_EACH(name, &names)
		if (**name == '.' || text_ends_with(*name, ".env"))
			strings_take(paths, path_join(layout->workspace, *name));
	strings_sort(paths);
}

/* A file that is shown as a copy has the placeholder; see run/clean_text.h. */
static const struct proxied_secret *find_in(const struct policy *policy, const char *path)
{
	AUTO(bytes) struct bytes text = {0};

	if (!layout_shows(&policy->layout, path) || mixed_files_has(&policy->mixed, path) ||
	    !could_read(fs_read(AT_FDCWD, path, FILE_LIMIT, &text), path))
		return NULL;
	ARRAY_EACH(secret, &policy->proxied)
		if (memmem(bytes_text(&text), text.size, secret->value, strlen(secret->value)))
			return secret;
	return NULL;
}

int secret_copies_check(struct policy *policy, size_t named, struct error *err)
{
	AUTO(strings) struct strings paths = {0};

	list_candidates(policy, &paths);
	ARRAY_EACH(path, &paths) {
		bool is_repeated = path > paths.items && text_equal(*path, path[-1]);
		const struct proxied_secret *secret = is_repeated ? NULL : find_in(policy, *path);

		if (!secret)
			continue;

		AUTO(mem) char *file = escape_path(policy->layout.home, *path);
		AUTO(mem) char *word = escape_shell(*path);

		if (secret < policy->proxied.items + named) {
			(void)error_set(
				err, "the value of %s is also in %s, which the command could read",
				secret->name, file);
			return error_hint(err, "take it out there, or add --hide %s", word);
		}
		strings_take(&policy->warnings,
			     text_format("the command can read the value of %s in %s; take it out "
					 "there, or add --hide %s",
					 secret->name, file, word));
	}
	return 0;
}
