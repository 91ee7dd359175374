/* Whether a change to a git config file could make git run something. */
#include <fnmatch.h>
#include <string.h>

#include "changes/internal.h"
#include "git/run.h"

enum {
	CONFIG_LIMIT = 1 << 20
};

/* What git init, clone, checkout --track and their like write. Every other key needs a yes. */
static const char *const inert_keys[] = {
	"branch.*.description",
	"branch.*.merge",
	"branch.*.rebase",
	"branch.*.vscode-merge-base",
	"core.autocrlf",
	"core.bare",
	"core.eol",
	"core.filemode",
	"core.ignorecase",
	"core.logallrefupdates",
	"core.precomposeunicode",
	"core.repositoryformatversion",
	"core.sparsecheckout",
	"core.sparsecheckoutcone",
	"core.symlinks",
	"extensions.objectformat",
	"extensions.refstorage",
	"index.sparse",
	"init.defaultbranch",
	"pull.ff",
	"pull.rebase",
	"push.autosetupremote",
	"push.default",
	"remote.*.fetch",
	"remote.*.mirror",
	"remote.*.partialclonefilter",
	"remote.*.promisor",
	"remote.*.tagopt",
	"submodule.*.active",
	"submodule.active",
	"user.email",
	"user.name",
};

/* These say where to fetch from. A new one is inert if it names no helper; a changed one is not. */
static const char *const address_keys[] = {"branch.*.remote", "remote.*.url", "submodule.*.url"};

static bool matches_any(const char *key, const char *const *patterns, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (fnmatch(patterns[i], key, 0) == 0)
			return true;
	return false;
}

/* Git only parses the bytes here: it is in no repository, and follows no include. */
int gitconfig_read(const struct changes *changes, const struct change *change, enum side side,
		   struct strings *entries)
{
	uint32_t mode = side == SIDE_HOST ? change->host.mode : change->upper.mode;
	AUTO(bytes) struct bytes text = {0};
	AUTO(bytes) struct bytes out = {0};
	size_t at = 0;

	if (!mode)
		return 0;
	if (!changes_read_side(changes, change, side, CONFIG_LIMIT, &text) ||
	    git_ask(&(struct git_call){.input = &text, .out = &out},
		    GIT("config", "--file", "-", "--no-includes", "--list", "-z")) != 0)
		return -1;
	for (const char *entry; (entry = bytes_next(&out, &at, '\0'));)
		strings_add(entries, entry);
	return 0;
}

static bool has_key(const struct strings *entries, const char *key)
{
	ARRAY_EACH(entry, entries)
		if (text_after(*entry, key) && (*entry)[strlen(key)] == '\n')
			return true;
	return false;
}

/* Adds, in their order, the entries ("KEY\nVALUE") that matter. */
static void add_significant(const struct strings *entries, const struct strings *others,
			    bool is_new, struct bytes *out)
{
	ARRAY_EACH(entry, entries) {
		AUTO(mem) char *key = text_copy_n(*entry, strcspn(*entry, "\n"));
		const char *value = *entry + strlen(key);

		if (matches_any(key, inert_keys, LENGTH(inert_keys)))
			continue;

		/*
		 * "ext::COMMAND" is run, and an address that starts with a dash is read as an
		 * option.
		 */
		bool may_run_program = strstr(value, "::") || text_after(value, "\n-");
		bool is_plain_address =
			matches_any(key, address_keys, LENGTH(address_keys)) && !may_run_program;

		if (is_plain_address && (text_after(key, "branch.") || !has_key(others, key)))
			continue;
		/* A new submodule's way back to its work tree. */
		if (is_new && text_equal(key, "core.worktree") && text_after(value, "\n../"))
			continue;
		bytes_add_field(out, *entry);
	}
}

bool gitconfig_is_sensitive(const struct changes *changes, const struct change *change)
{
	AUTO(strings) struct strings old = {0};
	AUTO(strings) struct strings new = {0};
	AUTO(bytes) struct bytes before = {0};
	AUTO(bytes) struct bytes after = {0};
	bool is_new_module = !change->host.mode && strstr(change->path, "/.git/modules/");

	if (gitconfig_read(changes, change, SIDE_HOST, &old) < 0 ||
	    gitconfig_read(changes, change, SIDE_SESSION, &new) < 0)
		return true;
	add_significant(&old, &new, false, &before);
	add_significant(&new, &old, is_new_module, &after);
	return !bytes_equal(&before, &after);
}
