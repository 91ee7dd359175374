#include "git/alternate.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/failure.h"
#include "base/fs/copy.h"
#include "base/fs/remove.h"
#include "base/path.h"
#include "git/repository.h"
#include "overlay/marks.h"

#define INSIDE "/.ephemeral-git/"
#define KEPT_DIR "git/kept"
#define PARTIAL_COPY "tmp_copy"

enum {
	LIST_LIMIT = 1 << 20
};

/* The session's id is in both, since an ephemeral that runs inside needs the outer ones too. */
static char *host_inside(const struct session *session, size_t first)
{
	return text_format(INSIDE "%s-%zu", session->id, first);
}

static char *kept_inside(const struct session *session, size_t first)
{
	return text_format(INSIDE "%s/%zu", session->id, first);
}

static char *host_dir(const struct session *session, size_t index)
{
	return path_join(session->repositories.items[index].common_dir, "objects");
}

char *alternate_kept_dir(const struct session *session, size_t index)
{
	return text_format("%s/" KEPT_DIR "/%zu", session_lasting(session)->path,
			   repository_first(session, index));
}

/* Root can read another user's private directory; the sandbox, which maps only root, cannot. */
bool alternate_is_closed(const struct repository *repository)
{
	AUTO(mem) char *path = path_join(repository->common_dir, "objects");
	struct entry entry;

	for (mode_t needed = S_IROTH | S_IXOTH; geteuid() == 0 && *path_name(path);
	     needed = S_IXOTH) {
		AUTO(mem) char *below = path;

		path = path_parent(below);
		if (could_read(fs_stat(AT_FDCWD, below, &entry), below) && entry.mode &&
		    entry.owner != 0 && (entry.mode & needed) != needed)
			return true;
	}
	return false;
}

void alternate_list(const struct session *session, size_t index, char separator, struct bytes *out)
{
	size_t first = repository_first(session, index);
	AUTO(mem) char *host = host_inside(session, first);
	AUTO(mem) char *kept = kept_inside(session, first);

	if (!alternate_is_closed(&session->repositories.items[first]))
		bytes_printf(out, "%s%c", host, separator);
	bytes_printf(out, "%s%c", kept, separator);
}

/* Where the host is itself a session. */
static void add_outer_binds(const char *objects, struct layer_paths *layer_paths)
{
	AUTO(mem) char *file = path_join(objects, "info/alternates");
	AUTO(bytes) struct bytes list = {0};
	size_t at = 0;

	could_read(fs_read(AT_FDCWD, file, LIST_LIMIT, &list), file);
	for (const char *line; (line = bytes_next(&list, &at, '\n'));)
		if (text_after(line, INSIDE) && path_is_plain(line))
			layer_paths_bind(layer_paths, line, line);
}

int alternate_add_binds(const struct session *session, struct layer_paths *layer_paths,
			struct error *err)
{
	AUTO(mem) char *all_kept = path_join(session_lasting(session)->path, KEPT_DIR);
	AUTO(mem) char *all_inside = text_format(INSIDE "%s", session->id);

	for (size_t i = 0; i < session->repositories.count; i++) {
		if (repository_first(session, i) != i)
			continue;

		AUTO(mem) char *kept = alternate_kept_dir(session, i);
		AUTO(mem) char *host = host_dir(session, i);
		AUTO(mem) char *inside = host_inside(session, i);
		AUTO(fd) int made = fs_make_dirs(AT_FDCWD, kept, 0700);

		if (made < 0)
			return error_errno(err, "cannot make %s", kept);
		if (alternate_is_closed(&session->repositories.items[i]))
			continue;

		AUTO(fd) int store = fs_open(AT_FDCWD, host, O_PATH | O_DIRECTORY);

		/* Git complains at every call of an alternate that is missing. */
		layer_paths_bind(layer_paths, could_read(store, host) ? host : kept, inside);
		add_outer_binds(host, layer_paths);
	}
	if (session->repositories.count > 0)
		layer_paths_bind(layer_paths, all_kept, all_inside);
	return 0;
}

/* A second bitmap or multi-pack index would only draw warnings. */
static bool holds_objects(int part, const char *name)
{
	if (part > 0 && part < ALTERNATE_PARTS - 1)
		return !name[strspn(name, "0123456789abcdef")];
	return *name != '.' && (text_ends_with(name, ".pack") || text_ends_with(name, ".idx") ||
				text_ends_with(name, ".promisor"));
}

/* It arrives by rename, so that a kill leaves no half object. */
static int copy_object(int from, int to, const char *name)
{
	struct entry entry, there;

	if (fs_stat(from, name, &entry) < 0 || fs_stat(to, name, &there) < 0)
		return -1;
	if (there.mode || !S_ISREG(entry.mode))
		return 0;
	if (remove_tree(to, PARTIAL_COPY) < 0 ||
	    copy_entry(from, name, to, PARTIAL_COPY, &entry) < 0)
		return -1;
	return renameat(to, PARTIAL_COPY, to, name);
}

/* Gc moves loose objects into a pack before it removes them, so the packs are looked at twice. */
static int carry_part(const char *source, int store, const char *target, int part, bool copies)
{
	bool is_loose = part > 0 && part < ALTERNATE_PARTS - 1;
	AUTO(mem) char *name = is_loose ? text_format("%02x", part - 1) : text_copy("pack");
	AUTO(mem) char *from_path = path_join(source, name);
	AUTO(mem) char *to_path = path_join(target, name);
	AUTO(fd) int from = fs_open_dir(AT_FDCWD, from_path);
	AUTO(strings) struct strings names = {0};

	if (fs_list(from, &names) < 0)
		return -1;
	if (names.count == 0)
		return 0;

	AUTO(fd) int to = fs_make_dirs(store, to_path, 0777);

	/* In this order a pack comes before its index, by which git sees it. */
	for (size_t i = names.count; to >= 0 && i-- > 0;) {
		const char *entry = names.items[i];

		if (!holds_objects(part, entry))
			continue;
		if ((copies ? copy_object(from, to, entry) : linkat(from, entry, to, entry, 0)) <
			    0 &&
		    errno != EEXIST && errno != ENOENT)
			return -1;
	}
	return to < 0 ? -1 : 0;
}

bool alternate_keep_part(const struct session *session, size_t index, int part)
{
	AUTO(mem) char *host = host_dir(session, index);
	AUTO(mem) char *kept = alternate_kept_dir(session, index);
	bool copies = alternate_is_closed(&session->repositories.items[index]);

	if (carry_part(host, AT_FDCWD, kept, part, copies) == 0)
		return true;
	if (errno != EXDEV && errno != EMLINK && errno != ENOTSUP)
		could_read(-1, host);
	return false;
}

bool alternate_keep(const struct session *session, size_t index)
{
	for (int part = 0; part < ALTERNATE_PARTS; part++)
		if (!alternate_keep_part(session, index, part))
			return false;
	return true;
}

void alternate_release(const struct session *session)
{
	best_effort(remove_tree(session->fd, KEPT_DIR)); /* it also goes with the session */
}

static int rename_in_list(const struct session *session, const struct repository *repository,
			  const char *part, const char *old_id)
{
	AUTO(mem) char *info = path_join(repository->common_dir, "objects/info");
	AUTO(mem) char *path = repository_path_in(session, repository, part, info);
	AUTO(mem) char *old = text_format(INSIDE "%s", old_id);
	AUTO(fd) int dir = fs_open_dir(AT_FDCWD, path);
	AUTO(bytes) struct bytes list = {0};

	if (fs_read(dir, "alternates", LIST_LIMIT, &list) < 0)
		return fs_is_fault(errno) ? -1 : 0;
	for (char *at = list.data; at && (at = strstr(at, old)); at++)
		memcpy(at + strlen(INSIDE), session->id, strlen(old_id));
	if (unlinkat(dir, "alternates", 0) < 0)
		return -1;
	return fs_create(dir, "alternates", bytes_text(&list), list.size, 0644);
}

int alternate_inherit(const struct session *session, const struct session *source,
		      struct error *err)
{
	for (size_t i = 0; i < session->repositories.count; i++) {
		const struct repository *repository = &session->repositories.items[i];
		AUTO(mem) char *from = text_format("%s/" KEPT_DIR "/%zu", source->path, i);
		AUTO(mem) char *to = alternate_kept_dir(session, i);

		if (repository_first(session, i) != i)
			continue;
		for (int part = 0; part < ALTERNATE_PARTS; part++)
			if (carry_part(from, AT_FDCWD, to, part, false) < 0)
				return error_errno(err, "cannot link to git's objects in %s", from);
		if (rename_in_list(session, repository, LAYER_PIN, source->id) < 0 ||
		    rename_in_list(session, repository, "upper", source->id) < 0)
			return error_errno(err, "cannot set up the session's copy of %s",
					   repository->git_dir);
	}
	return 0;
}

int alternate_uncover(int upper)
{
	AUTO(fd) int objects = fs_open_dir(upper, "objects");

	if (objects == FS_ABSENT)
		return remove_tree(upper, "objects");
	if (objects < 0 || remove_tree(objects, "info") < 0)
		return -1;
	return marks_is_opaque(objects) ? marks_clear_opaque(upper, "objects") : 0;
}

/* Gives 1 if the line names the alternates of one of the session's repositories. */
static int take_objects(const struct session *session, const char *line, int upper,
			const char *objects)
{
	for (size_t i = 0; i < session->repositories.count; i++) {
		AUTO(mem) char *host = host_inside(session, i);
		AUTO(mem) char *kept = kept_inside(session, i);

		if (text_equal(line, host))
			return 1;
		if (!text_equal(line, kept))
			continue;

		AUTO(mem)
		char *source = alternate_keep(session, i) ? alternate_kept_dir(session, i)
							  : host_dir(session, i);

		for (int part = 0; part < ALTERNATE_PARTS; part++)
			if (carry_part(source, upper, objects, part, true) < 0)
				return -1;
		return 1;
	}
	return 0;
}

int alternate_dissociate(const struct session *session, int upper, const char *path,
			 struct error *err)
{
	AUTO(mem) char *info = path_parent(path);
	AUTO(mem) char *objects = path_parent(info);
	AUTO(fd) int dir = fs_open_dir(upper, info);
	AUTO(bytes) struct bytes list = {0};
	AUTO(bytes) struct bytes rest = {0};
	bool found = false;
	size_t at = 0;

	if (!could_read(fs_read(dir, "alternates", LIST_LIMIT, &list), path))
		return failure_check(err);
	for (const char *line; (line = bytes_next(&list, &at, '\n'));) {
		int taken = take_objects(session, line, upper, objects);

		if (taken < 0)
			return error_errno(err, "cannot give the clone %s its objects", objects);
		if (!taken)
			bytes_printf(&rest, "%s\n", line);
		found |= taken;
	}
	if (found && (rest.size > 0 ? fs_save(dir, "alternates", rest.data, rest.size)
				    : unlinkat(dir, "alternates", 0)) < 0)
		return error_errno(err, "cannot rewrite the session's %s", path);
	return found;
}
