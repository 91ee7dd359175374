#include "agents/claude_trust.h"

#include <jansson.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/failure.h"
#include "base/hash.h"
#include "base/json_members.h"
#include "base/notice.h"
#include "base/path.h"
#include "overlay/withheld.h"

#define NAME ".claude.json"
#define KEY "hasTrustDialogAccepted"
#define STORE_DIR "claude-trust"
#define HEADING "ephemeral claude-trust 1"

enum {
	FOLDER_LIMIT = 100,
	LOCK_ATTEMPTS = 200,
	LOCK_PAUSE = 10000000 /* nanoseconds */
};

/* NULL unless the session has a copy of the file. */
static const struct rule *find_rule(const struct layout *layout)
{
	ARRAY_EACH(rule, &layout->rules) {
		const char *name = path_name(rule->alias ? rule->alias : rule->path);

		bool is_copy = rule->access == ACCESS_SCRATCH ? rule->layer >= 0
							      : layout_is_copied(layout, rule);

		if (text_equal(name, NAME) && is_copy && rule->type != RULE_LINK)
			return rule;
	}
	return NULL;
}

static void find_trusted(const struct bytes *text, const struct layout *layout,
			 struct strings *folders)
{
	AUTO(json_member) struct json_member entry = {0};
	const char *at = json_members_find(json_members_start(bytes_text(text)), "projects");

	if (!at || *at != '{')
		return;
	while (folders->count < FOLDER_LIMIT && json_members_next(&at, &entry) > 0) {
		const char *value = json_members_find(entry.value, KEY);

		if (value && text_after(value, "true") && layout_is_own_project(layout, entry.key))
			strings_add(folders, entry.key);
	}
}

static int set_trust(struct bytes *text, const struct strings *folders, bool is_trusted)
{
	if (text->size == 0)
		bytes_add_text(text, "{}\n");
	ARRAY_EACH(folder, folders)
		if (!json_members_set(text, (const char *const[]){"projects", *folder, KEY, NULL},
				      is_trusted ? "true" : "false"))
			return -1;
	return 0;
}

static char *remembered_path(const struct session *session)
{
	char hash[HASH_TEXT_SIZE];

	hash_text(session->layout.workspace, strlen(session->layout.workspace), hash);
	return path_join(STORE_DIR, hash);
}

static void read_remembered(const struct session *session, struct strings *folders)
{
	AUTO(mem) char *path = remembered_path(session);
	AUTO(bytes) struct bytes text = {0};
	size_t offset = 0;

	if (!could_read(fs_read(session->store->fd, path, WITHHELD_FILE_LIMIT, &text), path) ||
	    !text_equal(bytes_next(&text, &offset, '\0'), HEADING))
		return;
	for (const char *folder; (folder = bytes_next(&text, &offset, '\0'));)
		strings_add(folders, folder);
}

static int write_remembered(const struct session *session, const struct strings *folders)
{
	AUTO(mem) char *path = remembered_path(session);
	AUTO(fd) int dir = fs_make_dirs(session->store->fd, STORE_DIR, 0700);
	AUTO(bytes) struct bytes text = {0};

	bytes_add_field(&text, HEADING);
	for (size_t i = 0; i < folders->count && i < FOLDER_LIMIT; i++)
		bytes_add_field(&text, folders->items[i]);
	return dir < 0 ? -1 : fs_save(dir, path_name(path), text.data, text.size);
}

static bool read_copy(const struct session *session, const struct rule *rule, struct bytes *text)
{
	const char *root = session->layout.layers.items[rule->layer].root;
	AUTO(fd) int upper = session_open_layer(session, (size_t)rule->layer, "upper");

	return could_read(fs_read(upper, path_below(rule->path, root), WITHHELD_FILE_LIMIT, text),
			  rule->path);
}

int claude_trust_copy_in(const struct session *session, struct error *err)
{
	const struct rule *rule = find_rule(&session->layout);
	AUTO(strings) struct strings folders = {0};
	AUTO(bytes) struct bytes text = {0};

	if (rule)
		read_remembered(session, &folders);
	if (folders.count == 0 || session->layout.layers.items[rule->layer].kind != LAYER_PRIVATE)
		return failure_check(err);

	bool is_absent = !read_copy(session, rule, &text);

	/* A file that is no JSON is left for claude to complain about. */
	if ((is_absent && errno != ENOENT) || set_trust(&text, &folders, true) < 0)
		return failure_check(err);

	const char *relative =
		path_below(rule->path, session->layout.layers.items[rule->layer].root);
	AUTO(fd) int upper = session_open_layer(session, (size_t)rule->layer, "upper");
	AUTO(mem) char *parent = path_parent(relative);
	AUTO(fd) int dir = fs_make_dirs(upper, parent, 0700);

	unlinkat(dir, path_name(relative), 0);
	if (dir < 0 || fs_create(dir, path_name(relative), text.data, text.size, 0600) < 0)
		return error_errno(err, "cannot write the session's copy of %s", rule->path);
	return 0;
}

int claude_trust_save(const struct session *session, struct conversations *conversations,
		      struct error *err)
{
	const struct rule *rule = find_rule(&session->layout);
	AUTO(bytes) struct bytes text = {0};
	AUTO(strings) struct strings inside = {0};
	AUTO(strings) struct strings outside = {0};
	AUTO(strings) struct strings remembered = {0};

	if (!rule || !read_copy(session, rule, &text))
		return 0;
	find_trusted(&text, &session->layout, &inside);
	if (inside.count == 0)
		return 0;
	bytes_truncate(&text, 0);
	could_read(fs_read(AT_FDCWD, rule->path, WITHHELD_FILE_LIMIT, &text), rule->path);
	find_trusted(&text, &session->layout, &outside);
	read_remembered(session, &remembered);

	size_t before = remembered.count;

	ARRAY_EACH(folder, &inside) {
		if (strings_contain(&outside, *folder) || strings_contain(&remembered, *folder))
			continue;
		strings_add(&remembered, *folder);
		if (!strings_contain(&conversations->trusted, *folder))
			strings_add(&conversations->trusted, *folder);
	}
	if (failure_check(err) < 0)
		return -1;
	if (remembered.count > before && write_remembered(session, &remembered) < 0)
		return error_errno(err, "cannot write to %s", session->store->path);
	return 0;
}

/* claude's own lock is a directory beside the file. */
static int take_lock(int dir, const char *lock)
{
	for (int attempt = 0; attempt < LOCK_ATTEMPTS; attempt++) {
		if (mkdirat(dir, lock, 0700) == 0)
			return 0;
		if (errno != EEXIST)
			return -1;
		nanosleep(&(struct timespec){.tv_nsec = LOCK_PAUSE}, NULL);
	}
	errno = EBUSY;
	return -1;
}

static int rewrite(int dir, const char *path, const struct strings *folders, bool is_trusted,
		   struct error *err)
{
	AUTO(bytes) struct bytes text = {0};

	if (fs_read(dir, path_name(path), WITHHELD_FILE_LIMIT, &text) < 0 && errno != ENOENT)
		return error_errno(err, "cannot read %s", path);
	if (set_trust(&text, folders, is_trusted) < 0)
		return error_set(err, "%s is not as claude writes it", path);
	if (fs_save(dir, path_name(path), text.data, text.size) < 0)
		return error_errno(err, "cannot write %s", path);
	return 0;
}

static int set_on_host(const struct session *session, const struct strings *folders,
		       bool is_trusted, struct error *err)
{
	const struct rule *rule = find_rule(&session->layout);

	if (!rule)
		return error_set(err, "session %s has no copy of " NAME, session->name);

	AUTO(fd) int dir = fs_open_parent(AT_FDCWD, rule->path);
	AUTO(mem) char *lock = text_format("%s.lock", path_name(rule->path));

	if (dir < 0 || take_lock(dir, lock) < 0)
		return error_errno(err, "cannot lock %s", rule->path);

	int result = rewrite(dir, rule->path, folders, is_trusted, err);

	unlinkat(dir, lock, AT_REMOVEDIR);
	return result;
}

static int move_trust(const struct session *session, bool grants, struct error *err)
{
	AUTO(conversations) struct conversations notes = {0};
	struct strings *from = grants ? &notes.trusted : &notes.granted;
	struct strings *to = grants ? &notes.granted : &notes.trusted;

	if (conversations_load(&notes, session, err) < 0)
		return -1;
	if (from->count == 0)
		return 0;
	if (set_on_host(session, from, grants, err) < 0)
		return -1;
	ARRAY_EACH(folder, from) {
		notice("outside a session, claude %s %s",
		       grants ? "now trusts" : "no longer trusts", *folder);
		strings_add(to, *folder);
	}
	strings_cleanup(from);
	return conversations_save(&notes, session, err);
}

void claude_trust_grant(const struct session *session)
{
	struct error err;

	if (move_trust(session, true, &err) < 0)
		notice("claude's trust was not saved: %s", err.message);
}

void claude_trust_revoke(const struct session *session)
{
	struct error err;

	if (move_trust(session, false, &err) < 0)
		notice("claude's trust was not taken back: %s", err.message);
}
