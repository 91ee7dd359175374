#include "policy/placeholders.h"

#include <string.h>

#include "base/escape.h"
#include "base/path.h"

enum {
	DASHED_MAX = 200,
	REPLACEMENT = 0xfffd
};

struct dashed {
	struct bytes name;
	uint32_t hash;
};

/* It is JavaScript, so it goes by UTF-16 code units. */
static void add_unit(struct dashed *dashed, uint32_t unit)
{
	bool stays = (unit >= '0' && unit <= '9') || (unit >= 'a' && unit <= 'z') ||
		     (unit >= 'A' && unit <= 'Z');

	bytes_add(&dashed->name, &(char){(char)(stays ? unit : '-')}, 1);
	dashed->hash = dashed->hash * 31 + unit;
}

static void add_base36(struct bytes *out, uint32_t number)
{
	if (number >= 36)
		add_base36(out, number / 36);
	bytes_add(out, &"0123456789abcdefghijklmnopqrstuvwxyz"[number % 36], 1);
}

char *placeholder_dashed(const char *path)
{
	struct dashed dashed = {0};

	bytes_add_text(&dashed.name, "");
	for (const char *end = path + strlen(path); path < end;) {
		uint32_t point = 0;
		size_t length = utf8_decode(path, (size_t)(end - path), &point);

		if (length > 0 && point > 0xffff) {
			add_unit(&dashed, 0xd800 + ((point - 0x10000) >> 10));
			point = 0xdc00 + (point & 0x3ff);
		}
		add_unit(&dashed, length > 0 ? point : REPLACEMENT);
		path += length > 0 ? length : 1;
	}
	if (dashed.name.size > DASHED_MAX) {
		bytes_truncate(&dashed.name, DASHED_MAX);
		bytes_add_text(&dashed.name, "-");
		add_base36(&dashed.name, dashed.hash >> 31 ? -dashed.hash : dashed.hash);
	}
	return dashed.name.data;
}

void placeholders_make(struct strings *locals, const char *workspace, const char *cwd,
		       const char *common_dir)
{
	/* The worktrees of a repository share the memory of its main one. */
	bool has_main = common_dir && text_equal(path_name(common_dir), ".git");
	AUTO(mem) char *project = has_main ? path_parent(common_dir) : text_copy(workspace);
	AUTO(mem) char *dashed_project = placeholder_dashed(project);
	AUTO(mem) char *dashed_cwd = placeholder_dashed(cwd);

	strings_take(locals, text_format("workspace=%s", workspace));
	strings_take(locals, text_format("dashed_project=%s", dashed_project));
	strings_take(locals, text_format("dashed_cwd=%s", dashed_cwd));
}
