/* Whether a change to a git config file could make git run something, or send work elsewhere. */
#include <fcntl.h>
#include <fnmatch.h>
#include <string.h>

#include "base/path.h"
#include "changes/internal.h"
#include "changes/sensitive/verdict.h"
#include "git/repository.h"
#include "git/run.h"

/* When a value that is new needs no yes. In a new repository only the last two ask anything. */
enum inert_when {
	ALWAYS,
	IF_FALSE,
	IF_FIRST_VALUE,
	IF_NAMES_HOSTS_REMOTE,
	IF_OF_HOSTS_REMOTE,
	IF_PUSHES_ONE_BRANCH,
	IF_TRACKING,
	IN_NEW_REPOSITORY,
	IF_PLAIN_ADDRESS,
	IF_OF_NEW_SUBMODULE,
};

/*
 * Every other key needs a yes. docs/sensitive.md lists these. Those that are ALWAYS inert hold
 * text, describe the filesystem or choose among git's own ways, and run nothing. The file that
 * extensions.worktreeConfig turns on is judged by this table too. The reasons for the conditions:
 *
 *   branch.*.merge       a changed one would send a push to another branch
 *   branch.*.remote      pushes may go only where the user sends them already
 *   core.bare            true would let a push move the branch that is checked out
 *   core.worktree        "git submodule add" writes it; elsewhere git would write to another place
 *   extensions.*         a change would make the user's repository unreadable
 *   push.default         other values push several branches, or one under another name
 *   remote.*.fetch       a fetch must not move the user's branches
 *   remote.*.mirror      true makes each push send and delete every ref
 *   remote.*.promisor    missing objects may come only from where the user fetches already
 *   remote.*.url         nothing goes to a further remote until the user names it
 *   submodule.*.url      only "git submodule update" reads it
 */
static const struct inert_key {
	const char *pattern;
	enum inert_when when;
	bool surprises;
} inert_keys[] = {
	{"branch.*.description", ALWAYS, false},
	{"branch.*.merge", IF_FIRST_VALUE, false},
	{"branch.*.rebase", ALWAYS, false},
	{"branch.*.remote", IF_NAMES_HOSTS_REMOTE, false},
	{"branch.*.vscode-merge-base", ALWAYS, false},
	{"core.autocrlf", ALWAYS, true},
	{"core.bare", IF_FALSE, true},
	{"core.eol", ALWAYS, true},
	{"core.filemode", ALWAYS, true},
	{"core.ignorecase", ALWAYS, true},
	{"core.logallrefupdates", ALWAYS, true},
	{"core.precomposeunicode", ALWAYS, true},
	{"core.repositoryformatversion", ALWAYS, false},
	{"core.sparsecheckout", ALWAYS, true},
	{"core.sparsecheckoutcone", ALWAYS, true},
	{"core.symlinks", ALWAYS, true},
	{"core.worktree", IF_OF_NEW_SUBMODULE, false},
	{"extensions.objectformat", IN_NEW_REPOSITORY, false},
	{"extensions.refstorage", IN_NEW_REPOSITORY, false},
	{"extensions.worktreeconfig", ALWAYS, false},
	{"index.sparse", ALWAYS, false},
	{"init.defaultbranch", ALWAYS, false},
	{"lfs.repositoryformatversion", ALWAYS, false},
	{"pull.ff", ALWAYS, true},
	{"pull.rebase", ALWAYS, true},
	{"push.autosetupremote", ALWAYS, true},
	{"push.default", IF_PUSHES_ONE_BRANCH, true},
	{"remote.*.fetch", IF_TRACKING, false},
	{"remote.*.mirror", IF_FALSE, false},
	{"remote.*.partialclonefilter", IF_OF_HOSTS_REMOTE, true},
	{"remote.*.promisor", IF_OF_HOSTS_REMOTE, true},
	{"remote.*.tagopt", ALWAYS, false},
	{"remote.*.url", IF_PLAIN_ADDRESS, true},
	{"rerere.enabled", ALWAYS, true},
	{"submodule.*.active", ALWAYS, false},
	{"submodule.*.url", IF_PLAIN_ADDRESS, false},
	{"submodule.active", ALWAYS, false},
	{"user.email", ALWAYS, true},
	{"user.name", ALWAYS, true},
};

/* Git only parses the bytes here: it is in no repository, and follows no include. */
int git_config_read(const struct changes *changes, const struct change *change, enum side side,
		    struct strings *entries)
{
	uint32_t mode = side == SIDE_HOST ? change->host.mode : change->upper.mode;
	AUTO(bytes) struct bytes text = {0};
	AUTO(bytes) struct bytes out = {0};
	size_t at = 0;

	if (!mode)
		return 0;
	if (!changes_read_side(changes, change, side, TESTED_LIMIT, &text) ||
	    git_ask(&(struct git_call){.input = &text, .out = &out},
		    GIT("config", "--file", "-", "--no-includes", "--list", "-z")) != 0)
		return -1;
	/* A key without a value is true. */
	for (const char *entry; (entry = bytes_next(&out, &at, '\0'));)
		strings_take(entries,
			     text_format("%s%s", entry, strchr(entry, '\n') ? "" : "\ntrue"));
	return 0;
}

struct config_change {
	const char *path;
	struct strings entries[2], sorted[2]; /* by enum side */
	bool is_of_new_repository;
	bool host_has_remote;
};

static void config_change_cleanup(struct config_change *config)
{
	for (size_t side = 0; side < 2; side++) {
		strings_cleanup(&config->entries[side]);
		strings_cleanup(&config->sorted[side]);
	}
}

static bool host_has_key(const struct config_change *config, const char *key)
{
	const struct strings *old = &config->sorted[SIDE_HOST];
	AUTO(mem) char *prefix = text_format("%s\n", key);
	size_t rank = strings_rank(old, prefix);

	return rank < old->count && text_after(old->items[rank], prefix);
}

static bool host_has_remote(const struct config_change *config, const char *name)
{
	AUTO(mem) char *key = text_format("remote.%s.url", name);

	return host_has_key(config, key);
}

/* "ext::COMMAND" is run, and an address that starts with a dash is read as an option. */
static bool may_run_program(const char *address)
{
	return strstr(address, "::") || *address == '-';
}

/* A push without a remote goes to "origin", or to the only one. */
static bool is_harmless_address(const struct config_change *config, const char *key,
				const char *value)
{
	bool takes_pushes = text_after(key, "remote.") &&
			    (text_equal(key, "remote.origin.url") || !config->host_has_remote);

	if (may_run_program(value))
		return false;
	return config->is_of_new_repository || (!takes_pushes && !host_has_key(config, key) &&
						text_equal(path_name(config->path), "config"));
}

/* name is what stands between the key's first and last dot. */
static bool is_inert_value(const struct config_change *config, enum inert_when when,
			   const char *key, const char *name, const char *value)
{
	AUTO(mem) char *tracking = text_format("*:refs/remotes/%s/*", name);

	if (when == IF_PLAIN_ADDRESS)
		return is_harmless_address(config, key, value);
	if (when == IF_OF_NEW_SUBMODULE)
		return config->is_of_new_repository && strstr(config->path, "/.git/modules/") &&
		       text_after(value, "../");
	if (config->is_of_new_repository)
		return when != IF_NAMES_HOSTS_REMOTE || !may_run_program(value);
	switch (when) {
	case IF_FALSE:
		return text_equal(value, "false");
	case IF_FIRST_VALUE:
		return !host_has_key(config, key);
	case IF_NAMES_HOSTS_REMOTE:
		return !host_has_key(config, key) &&
		       (text_equal(value, ".") || host_has_remote(config, value));
	case IF_OF_HOSTS_REMOTE:
		return host_has_remote(config, name);
	case IF_PUSHES_ONE_BRANCH:
		return text_equal(value, "simple") || text_equal(value, "current") ||
		       text_equal(value, "nothing");
	case IF_TRACKING:
		return fnmatch(tracking, value, 0) == 0 &&
		       strchr(value, ':') == strrchr(value, ':');
	default:
		return when == ALWAYS;
	}
}

static const struct inert_key *find_row(const char *key)
{
	for (size_t i = 0; i < LENGTH(inert_keys); i++)
		if (fnmatch(inert_keys[i].pattern, key, 0) == 0)
			return &inert_keys[i];
	return NULL;
}

/* For an entry that only this side has. Most keys are as harmless to lose as to gain. */
static bool is_inert_change(const struct config_change *config, const struct inert_key *row,
			    const char *key, const char *value, enum side side)
{
	const char *first = strchr(key, '.'), *last = strrchr(key, '.');
	AUTO(mem)
	char *name = text_copy_n(first + 1, first == last ? 0 : (size_t)(last - first - 1));

	if (side == SIDE_HOST)
		return config->entries[SIDE_SESSION].count == 0 ||
		       (row->when != IN_NEW_REPOSITORY && row->when != IF_OF_NEW_SUBMODULE);
	return is_inert_value(config, row->when, key, name, value);
}

/* Adds, in their order, the entries of one side that matter. Those for the hooks go apart. */
static void add_significant(const struct config_change *config, enum side side, struct bytes *hooks,
			    struct bytes *others, struct strings *surprises)
{
	ARRAY_EACH(entry, &config->entries[side]) {
		AUTO(mem) char *key = text_copy_n(*entry, strcspn(*entry, "\n"));
		const struct inert_key *row = find_row(key);

		if (row && strings_search(&config->sorted[!side], *entry))
			continue;
		if (!row || !is_inert_change(config, row, key, *entry + strlen(key) + 1, side))
			bytes_add_field(text_equal(key, "core.hookspath") ? hooks : others, *entry);
		else if (row->surprises && !config->is_of_new_repository)
			strings_add(surprises, key);
	}
}

static bool load(struct config_change *config, const struct changes *changes,
		 const struct change *change)
{
	AUTO(mem) char *dir = path_parent(change->path);
	AUTO(mem) char *head = path_join(dir, "HEAD");

	for (enum side side = SIDE_HOST; side <= SIDE_SESSION; side++) {
		if (git_config_read(changes, change, side, &config->entries[side]) < 0)
			return false;
		strings_add_all(&config->sorted[side],
				(const char *const *)config->entries[side].items);
		strings_sort(&config->sorted[side]);
	}
	ARRAY_EACH(entry, &config->entries[SIDE_HOST])
		config->host_has_remote |= fnmatch("remote.*.url\n*", *entry, 0) == 0;
	config->is_of_new_repository = text_equal(path_name(change->path), "config") &&
				       !change->host.mode && !git_dir_has(AT_FDCWD, head);
	return true;
}

const char *git_config_judge(const struct changes *changes, const struct change *change,
			     struct strings *surprises)
{
	AUTO(config_change) struct config_change config = {.path = change->path};
	AUTO(bytes)
	struct bytes old_hooks = {0}, new_hooks = {0}, old_others = {0}, new_others = {0};
	AUTO(strings) struct strings keys = {0};

	if (!load(&config, changes, change))
		return GIT_CONFIG;
	add_significant(&config, SIDE_HOST, &old_hooks, &old_others, &keys);
	add_significant(&config, SIDE_SESSION, &new_hooks, &new_others, &keys);
	if (!bytes_equal(&old_others, &new_others))
		return GIT_CONFIG;
	if (!bytes_equal(&old_hooks, &new_hooks))
		return GIT_HOOK;
	strings_sort(&keys);
	ARRAY_EACH(key, &keys)
		if (change->upper.mode && (key == keys.items || !text_equal(key[-1], *key)))
			strings_add(surprises, *key);
	return NULL;
}
