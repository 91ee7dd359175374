/* Where the trail of names begins. */
#include <dirent.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/failure.h"
#include "base/fs/fs.h"
#include "base/fs/memo.h"
#include "base/path.h"
#include "config/conf.h"
#include "policy/references/trail.h"
#include "policy/setting_files.h"

#define REMEMBERED "named="

/* Stored, so a letter never changes its meaning. */
static const char syntax_letters[] = {
	[SYNTAX_SHELL] = 's', [SYNTAX_FISH] = 'f', [SYNTAX_GIT] = 'g',	     [SYNTAX_KEYS] = 'k',
	[SYNTAX_XML] = 'x',   [SYNTAX_CODE] = 'c', [SYNTAX_ALL_SECRET] = 'a'};

static void add_link(const char *name, uint64_t inode, int type, void *links)
{
	(void)inode;
	if (type == DT_LNK)
		strings_add(links, name);
}

/* By spelling, which is quick: most links of a toolchain stay within it. */
static bool leads_to_shown(const struct draft *draft, const char *dir, const char *path)
{
	AUTO(bytes) struct bytes text = {0};

	if (!could_read(fs_read_link(AT_FDCWD, path, &text), path))
		return true;

	AUTO(mem) char *target = path_absolute(dir, bytes_text(&text));

	return draft_shows(draft, target);
}

/* Dot files and programs are often kept elsewhere and linked in one by one, as stow does it. */
static void add_links(struct trail *trail, const char *dir, enum stake stake)
{
	AUTO(mem) char *real = route_real_path(dir, trail->draft->layout->home);
	AUTO(fd) int fd = fs_open_dir(AT_FDCWD, real);
	AUTO(strings) struct strings links = {0};
	struct stat status;

	if (!draft_shows(trail->draft, real))
		return;
	could_read(fd < 0 ? -1 : fs_each(fd, add_link, &links), dir);
	strings_sort(&links);
	ARRAY_EACH(name, &links) {
		AUTO(mem) char *path = path_join(dir, *name);
		enum use use = text_ends_with(path, ".md") ? USE_READ : USE_RUN;

		if (leads_to_shown(trail->draft, real, path) ||
		    !could_read(stat(path, &status), path))
			continue;
		if (S_ISDIR(status.st_mode) && stake == STAKE_GUARD)
			use = USE_PACKAGES;
		trail_add(trail, &(struct lead){path, (char *)dir, use, stake, NULL});
	}
}

static void add_followed(struct trail *trail, const char *path, enum stake stake)
{
	if (S_ISDIR(memo_stat(path)))
		add_links(trail, path, stake);
	else
		trail_add(trail, &(struct lead){(char *)path, NULL, USE_SOURCED, stake, NULL});
}

static bool is_shell_file(const struct draft *draft, const char *path)
{
	enum secret_syntax syntax = secrets_syntax_of(path);

	return (syntax == SYNTAX_SHELL || syntax == SYNTAX_FISH) &&
	       path_below(path, draft->layout->home);
}

/* A directory of the user's own may hold the workspace; a repository there came with a clone. */
static void add_from_above(struct trail *trail, const char *name)
{
	const struct layout *layout = trail->draft->layout;
	AUTO(strings) struct strings dirs = {0};
	const char *fence = NULL;
	struct stat status;

	for (const char *below = layout->workspace; *path_name(below);) {
		strings_take(&dirs, path_parent(below));
		below = dirs.items[dirs.count - 1];
	}
	for (size_t i = dirs.count; i-- > 0;) {
		AUTO(mem) char *git = path_join(dirs.items[i], ".git");
		AUTO(mem) char *path = path_join(dirs.items[i], name);

		if (!path_below(layout->home, dirs.items[i]) &&
		    could_read(lstat(git, &status), git))
			fence = dirs.items[i];
		/* Anyone can leave a file in /tmp. */
		if (could_read(lstat(path, &status), path) &&
		    (status.st_uid == geteuid() || status.st_uid == 0))
			trail_add(trail, &(struct lead){path, dirs.items[i], USE_READ, STAKE_GUARD,
							(char *)fence});
	}
}

/* Not a link, which could lead to a key, nor what another user has left in /tmp. */
static void show_from_above(struct draft *draft, const struct setting *setting)
{
	AUTO(mem) char *dir = text_copy(draft->layout->workspace);

	while (*path_name(dir)) {
		char *parent = path_parent(dir);
		AUTO(mem) char *path = path_join(parent, setting->value);
		struct request request = {ACCESS_RO, path, RANK_DERIVED, "above the workspace"};
		struct stat status;
		struct error ignored;

		free(dir);
		dir = parent;
		if (!could_read(lstat(path, &status), path) || !S_ISREG(status.st_mode))
			continue;

		const struct draft_rule *item = draft_rule_for(draft, path);
		bool is_trusted = status.st_uid == geteuid() || status.st_uid == 0;

		if (is_trusted && (!item || item->rule.access == ACCESS_PRIVATE))
			best_effort(draft_add(draft, &request, &ignored));
	}
}

static int add_chosen(struct trail *trail, const struct choice *choice, struct error *err)
{
	const struct setting *setting = choice->setting;
	bool is_followed = text_equal(setting->key, "follow");
	AUTO(strings) struct strings paths = {0};

	if (text_equal(setting->key, "instructions"))
		add_from_above(trail, setting->value);
	if (text_equal(setting->key, "ro-above"))
		show_from_above(trail->draft, setting);
	if (!is_followed && !text_equal(setting->key, "without-secrets"))
		return 0;
	if (setting_files_list(choice, trail->draft->layout, &paths, err) < 0)
		return -1;
	ARRAY_EACH(path, &paths)
		if (is_followed || is_shell_file(trail->draft, *path))
			add_followed(trail, *path, is_followed ? STAKE_GUARD : STAKE_COMFORT);
	return 0;
}

/* Git runs what is executable there. A hook finds its own helpers. */
static void add_git_hooks(struct trail *trail, const struct setting *hooks)
{
	AUTO(fd) int dir = open(hooks->value, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	AUTO(strings) struct strings names = {0};

	could_read(dir < 0 ? -1 : fs_list(dir, &names), hooks->value);
	ARRAY_EACH(name, &names) {
		AUTO(mem) char *path = path_join(hooks->value, *name);

		if (!strchr(*name, '.') && access(path, X_OK) == 0)
			trail_add(trail,
				  &(struct lead){path, hooks->origin, USE_RUN, STAKE_GUARD, NULL});
	}
}

static void add_links_on_path(struct trail *trail, const char *search_path)
{
	AUTO(mem) char *list = text_copy(search_path);

	for (char *rest = list, *dir; (dir = strsep(&rest, ":"));)
		if (path_below(dir, trail->draft->layout->home) ||
		    text_equal(dir, "/usr/local/bin"))
			add_links(trail, dir, STAKE_COMFORT);
}

int references_follow(struct references *references, struct draft *draft,
		      const struct active_settings *active, const struct git_settings *git,
		      const char *search_path, struct error *err)
{
	AUTO(trail) struct trail trail = {.references = references, .draft = draft};

	ARRAY_EACH(hooks, &git->hook_dirs)
		add_git_hooks(&trail, hooks);
	ARRAY_EACH(command, &git->commands)
		trail_add_command(&trail, command->value, command->origin);
	ARRAY_EACH(choice, active)
		if (add_chosen(&trail, choice, err) < 0)
			return -1;
	add_links_on_path(&trail, search_path);
	trail_follow(&trail);
	return 0;
}

void references_recall(struct references *references, const struct strings *remembered)
{
	ARRAY_EACH(line, remembered) {
		const char *value = text_after(*line, REMEMBERED);

		if (!value || !*value)
			continue;

		const char *letter = memchr(syntax_letters, *value, sizeof(syntax_letters));

		*ARRAY_PUSH(references) = (struct reference){
			.path = text_copy(value + 1),
			.syntax = letter ? (enum secret_syntax)(letter - syntax_letters)
					 : SYNTAX_ALL_SECRET};
	}
}

void references_remember(const struct references *references, struct strings *remembered)
{
	ARRAY_EACH(reference, references)
		strings_take(remembered,
			     text_format(REMEMBERED "%c%s", syntax_letters[reference->syntax],
					 reference->path));
}

void references_cleanup(struct references *references)
{
	ARRAY_EACH(reference, references) {
		free(reference->path);
		free(reference->secret);
	}
	free(references->items);
	setting_list_cleanup(&references->variables);
	strings_cleanup(&references->origins);
}
