/* A refresh token is good for one use, so to drop the one that the agent got logs the user out. */
#include <jansson.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/path.h"
#include "base/remove.h"
#include "changes/baseline.h"
#include "commit/keepsake.h"

enum {
	LOGIN_LIMIT = 64 << 10
};

/* A login file with this name must have these members, in this object. */
static const struct shape {
	const char *file, *object;
	const char *tokens[2];
	const char *expiry;
} shapes[] = {
	{".credentials.json", "claudeAiOauth", {"accessToken", "refreshToken"}, "expiresAt"},
};

static const struct shape *shape_for(const struct rule *rule)
{
	for (size_t i = 0; i < LENGTH(shapes); i++)
		if (text_equal(path_name(rule->alias ? rule->alias : rule->path), shapes[i].file))
			return &shapes[i];
	return NULL;
}

static bool fits_shape(json_t *login, const struct shape *shape)
{
	json_t *object = json_object_get(login, shape->object);

	for (size_t i = 0; i < LENGTH(shape->tokens); i++)
		if (json_string_length(json_object_get(object, shape->tokens[i])) == 0)
			return false;
	return json_is_number(json_object_get(object, shape->expiry));
}

static double expiry_of(json_t *login, const struct shape *shape)
{
	return json_number_value(
		json_object_get(json_object_get(login, shape->object), shape->expiry));
}

/* For a file of no known shape, the host's is the model: no text in it may have become empty. */
static bool fits_model(json_t *login, json_t *model)
{
	const char *key;
	json_t *value;

	if (json_string_length(model) > 0)
		return json_string_length(login) > 0;
	json_object_foreach(model, key, value) if (!fits_model(json_object_get(login, key),
							       value)) return false;
	return true;
}

struct versions {
	struct bytes ours, theirs;
	bool host_changed, host_has_one;
};

static void versions_cleanup(struct versions *versions)
{
	bytes_cleanup(&versions->ours);
	bytes_cleanup(&versions->theirs);
}

/* Why the session's login is not taken; NULL if it is. */
static const char *objection(const struct rule *rule, const struct versions *versions)
{
	json_auto_t *ours = json_loadb(bytes_text(&versions->ours), versions->ours.size,
				       JSON_REJECT_DUPLICATES, NULL);
	json_auto_t *theirs =
		json_loadb(bytes_text(&versions->theirs), versions->theirs.size, 0, NULL);
	const struct shape *shape = shape_for(rule);

	if (shape ? !fits_shape(ours, shape)
		  : versions->ours.size == 0 || (theirs && (!ours || !fits_model(ours, theirs))))
		return "it holds no valid login";
	if (rule->type == RULE_FILE && !versions->host_has_one)
		return "the host has logged out meanwhile";
	if (!shape || !fits_shape(theirs, shape))
		return !shape && versions->host_changed ? "the host's is newer" : NULL;
	if (expiry_of(ours, shape) < expiry_of(theirs, shape) ||
	    (versions->host_changed && expiry_of(ours, shape) <= expiry_of(theirs, shape)))
		return "the host's is newer";
	return NULL;
}

/* Sessions that end together take turns, so that the newest login is the one that stays. */
static const char *save_login(const struct session *session, const struct rule *rule, int upper)
{
	const char *name = path_name(rule->path);
	AUTO(mem) char *parent = path_parent(rule->path);
	AUTO(versions) struct versions versions = {0};
	AUTO(fd) int dir = fs_open_dir(AT_FDCWD, parent);
	struct entry host;

	if (fs_read(upper, name, LOGIN_LIMIT, &versions.ours) < 0)
		return "it is no small regular file";
	if (dir >= 0)
		flock(dir, LOCK_EX);
	if (fs_stat(dir, name, &host) < 0 ||
	    (host.mode && fs_read(dir, name, LOGIN_LIMIT, &versions.theirs) < 0))
		return "the host's cannot be read";
	if (host.mode && bytes_equal(&versions.ours, &versions.theirs))
		return NULL;
	versions.host_has_one = host.mode != 0;
	versions.host_changed = host.mode && !entry_is_older(&host, session->started);

	const char *reason = objection(rule, &versions);

	if (reason)
		return reason;
	if (dir < 0)
		dir = fs_make_dirs(AT_FDCWD, parent, 0700);
	return dir < 0 || fs_save(dir, name, versions.ours.data, versions.ours.size) < 0
		       ? strerror(errno)
		       : NULL;
}

void login_save(const struct session *session, struct strings *notices)
{
	ARRAY_EACH(rule, &session->layout.rules) {
		if (rule->access != ACCESS_LOGIN || rule->layer < 0 || rule->type == RULE_LINK)
			continue;

		const char *root = session->layout.layers.items[rule->layer].root;
		AUTO(fd) int layer = session_open_layer(session, (size_t)rule->layer, "upper");
		AUTO(fd) int upper = fs_open_parent(layer, path_below(rule->path, root));
		struct entry ours;

		if (fs_stat(upper, path_name(rule->path), &ours) < 0 || !ours.mode)
			continue;

		const char *reason = ours.whiteout ? NULL : save_login(session, rule, upper);

		/* A copy that was never written to is just out of date. */
		if (reason &&
		    (!S_ISREG(ours.mode) || ours.mtime >= session->started - SECOND / 100))
			strings_take(notices, text_format("the session's %s was not saved: %s",
							  rule->path, reason));
		/* No token stays in a session, and the next run starts from the host's. */
		remove_tree(upper, path_name(rule->path));
	}
}
