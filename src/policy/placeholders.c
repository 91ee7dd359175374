#include "policy/placeholders.h"

#include <ctype.h>
#include <jansson.h>
#include <string.h>

#include "base/escape.h"
#include "base/failure.h"
#include "base/fs/fs.h"
#include "base/hash.h"
#include "base/path.h"

#define SLUG_CHARACTERS "abcdefghijklmnopqrstuvwxyz0123456789-"

enum {
	ID_NAME_MAX = 32,
	GEMINI_FILE_LIMIT = 4 << 20,
	DASHED_MAX = 200,
	REPLACEMENT = 0xfffd
};

struct dashed {
	struct bytes name;
	uint32_t hash;
};

/* Claude Code is JavaScript, so it replaces UTF-16 code units, and not characters. */
static void add_unit(struct dashed *dashed, uint32_t unit)
{

	bool stays = unit <= 0x7f && isalnum((int)unit);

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

/* A name that is readable, and that no other directory has. */
static char *make_id(const char *path)
{
	AUTO(mem) char *name = text_format("%.*s", ID_NAME_MAX, path_name(path));
	char hash[HASH_TEXT_SIZE];

	for (char *at = name; *at; at++) {
		if (*at >= 'A' && *at <= 'Z')
			*at = (char)(*at - 'A' + 'a');
		if (!strchr(SLUG_CHARACTERS, *at))
			*at = '-';
	}
	hash_text(path, strlen(path), hash);
	return text_format("%s-%.12s", name, hash);
}

static bool is_marked(int folders, const char *slug, const char *cwd)
{
	AUTO(mem) char *marker = path_join(slug, ".project_root");
	AUTO(bytes) struct bytes owner = {0};

	return fs_read(folders, marker, GEMINI_FILE_LIMIT, &owner) == 0 &&
	       text_equal(bytes_text(&owner), cwd);
}

static char *registered_slug(int gemini, int folders, const char *cwd)
{
	AUTO(bytes) struct bytes text = {0};
	struct entry entry;

	could_read(fs_read(gemini, "projects.json", GEMINI_FILE_LIMIT, &text), "projects.json");

	json_auto_t *registry = json_loadb(bytes_text(&text), text.size, 0, NULL);
	const char *slug =
		json_string_value(json_object_get(json_object_get(registry, "projects"), cwd));

	bool is_slug = slug && *slug && !slug[strspn(slug, SLUG_CHARACTERS)];

	if (!is_slug || fs_stat(folders, slug, &entry) < 0)
		return NULL;
	if (entry.mode && !is_marked(folders, slug, cwd))
		return NULL;
	return text_copy(slug);
}

/*
 * Gemini CLI takes the folder that its registry names, else the one whose marker names the
 * directory. So a new one may have any name, and ours cannot collide with another project's.
 */
static char *gemini_slug(const char *home, const char *cwd)
{
	const char *moved = getenv("GEMINI_CLI_HOME");
	AUTO(mem) char *path = path_join(moved && *moved == '/' ? moved : home, ".gemini");
	AUTO(mem) char *real = fs_real_path(path);
	AUTO(fd) int gemini = fs_open_dir(AT_FDCWD, real);
	AUTO(fd) int folders = fs_open_dir(gemini, "tmp");
	AUTO(strings) struct strings names = {0};
	char *slug = registered_slug(gemini, folders, cwd);

	if (slug)
		return slug;
	could_read(fs_list(folders, &names), "the folders of gemini");
	ARRAY_EACH(name, &names)
		if (is_marked(folders, *name, cwd))
			return text_copy(*name);
	return make_id(cwd);
}

/* "/a/b" is "--a-b--". */
static char *pi_folder(const char *cwd)
{
	char *name = text_format("-%s--", cwd);

	for (char *at = name; (at = strpbrk(at, "/\\:"));)
		*at = '-';
	return name;
}

void placeholders_add_id(struct strings *locals, const char *workspace)
{
	AUTO(mem) char *id = make_id(workspace);

	strings_take(locals, text_format("workspace_id=%s", id));
}

void placeholders_make(struct strings *locals, const struct layout *layout, const char *cwd,
		       const char *common_dir, const struct strings *profiles)
{
	/* The worktrees of a repository share the memory of its main one. */
	bool has_main = common_dir && text_equal(path_name(common_dir), ".git");
	AUTO(mem) char *project = has_main ? path_parent(common_dir) : text_copy(layout->workspace);
	AUTO(mem) char *dashed_project = placeholder_dashed(project);
	AUTO(mem) char *dashed_cwd = placeholder_dashed(cwd);
	AUTO(mem)
	char *slug = strings_contain(profiles, "gemini") ? gemini_slug(layout->home, cwd) : NULL;

	AUTO(mem) char *folder = pi_folder(cwd);

	placeholders_add_id(locals, layout->workspace);
	strings_take(locals, text_format("pi_folder=%s", folder));
	strings_take(locals, text_format("workspace=%s", layout->workspace));
	strings_take(locals, text_format("git_dir=%s", common_dir ? common_dir : ""));
	strings_take(locals, text_format("dashed_project=%s", dashed_project));
	strings_take(locals, text_format("dashed_cwd=%s", dashed_cwd));
	strings_take(locals, text_format("gemini_project=%s", slug ? slug : ""));
}
