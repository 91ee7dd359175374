#include "policy/agent_dirs.h"

#include "base/failure.h"
#include "base/fs/fs.h"
#include "base/path.h"

static void remember(struct strings *remembered, const char *prefix, const char *value)
{
	strings_take_once(remembered, text_format("%s%s", prefix, value));
}

static void recall(const struct strings *earlier, struct strings *remembered)
{
	static const char *const prefixes[] = {LAYOUT_AGENT_DIR, LAYOUT_BOOKKEEPING,
					       LAYOUT_UNSHOWN};

	ARRAY_EACH(line, earlier)
		for (size_t i = 0; i < LENGTH(prefixes); i++)
			if (text_after(*line, prefixes[i]))
				strings_add(remembered, *line);
}

/* Only the first run lists it: what is work must stay so, whatever the host gains later. */
static void add_dir(const struct draft *draft, const char *path, struct strings *remembered)
{
	AUTO(mem) char *real = fs_real_path(path);
	AUTO(mem) char *line = text_format(LAYOUT_AGENT_DIR "%s", real);
	const struct draft_rule *item = draft_rule_for(draft, real);

	if (!item || item->rank != RANK_BUILT_IN || !text_equal(item->rule.path, real) ||
	    strings_contain(remembered, line))
		return;
	strings_add(remembered, line);

	AUTO(fd) int dir = fs_open_dir(AT_FDCWD, real);
	AUTO(strings) struct strings names = {0};

	could_read(fs_list(dir, &names), real);
	ARRAY_EACH(name, &names) {
		AUTO(mem) char *entry = path_join(real, *name);

		if (draft_rule_for(draft, entry) == item)
			strings_take(remembered, text_format(LAYOUT_UNSHOWN "%s", entry));
	}
}

int agent_dirs_remember(const struct files *files, const struct strings *earlier,
			struct strings *remembered, struct error *err)
{
	bool has_any = false;

	if (earlier)
		recall(earlier, remembered);
	ARRAY_EACH(choice, files->active) {
		AUTO(mem) char *path = NULL;

		if (choice->rank != RANK_BUILT_IN || !text_equal(choice->setting->key, "private"))
			continue;
		if (files_expand_path(files, choice, choice->setting->value, &path, err) < 0)
			return -1;
		if (path)
			add_dir(&files->draft, path, remembered);
		has_any = true;
	}
	ARRAY_EACH(choice, files->active)
		if (has_any && text_equal(choice->setting->key, "bookkeeping"))
			remember(remembered, LAYOUT_BOOKKEEPING, choice->setting->value);
	return 0;
}
