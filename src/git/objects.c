#include "git/objects.h"

#include <string.h>
#include <unistd.h>

#include "base/failure.h"
#include "base/fs/fs.h"
#include "base/fs/remove.h"
#include "base/fs/tree_walk.h"
#include "base/path.h"
#include "git/pin.h"
#include "git/run.h"
#include "git/view.h"

enum {
	PACK_HEADER_SIZE = 12,
	PACK_COUNT_AT = 8
};

/* A repository of our own making reads the objects, so none of the agent's config takes part. */
static const char pack_script[] =
	"set -e\n"
	"unset GIT_WORK_TREE\n"
	"export GIT_DIR=/tmp/ephemeral.git\n"
	"git init -q --bare --template= --object-format=%s\n"
	"export GIT_OBJECT_DIRECTORY=\"$1/objects\"\n"
	"git cat-file --batch-all-objects --unordered --batch-check='%%(objectname)' >/tmp/ids\n"
	"git pack-objects -q --stdout --delta-base-offset </tmp/ids\n";

char *objects_pack_dir(size_t repository)
{
	return text_format("git/%zu.objects/pack", repository);
}

static bool has_pack_file(int host, const char *name, const char *suffix)
{
	AUTO(mem) char *path = text_format("pack/%.*s%s", (int)strcspn(name, "."), name, suffix);
	struct entry entry;

	return could_read(fs_stat(host, path, &entry), path) && entry.mode;
}

/*
 * A pack that git only touched was copied up whole; it goes, together with its index. A commit that
 * was killed may have left the host a pack with no index, which git does not read.
 */
static bool is_hosts_pack(int host, const char *name)
{
	return has_pack_file(host, name, ".pack") && has_pack_file(host, name, ".idx");
}

/* A failure of our own is no verdict of git's on the repository, whatever its cause. */
static int own_failure(const char *what, struct error *err)
{
	(void)error_errno(err, "%s", what);
	failure_note(err);
	return -1;
}

/* Objects are only ever added: the session's deletions go, so that the host's objects show. */
static int drop_needless(int upper, int host, struct error *err)
{
	AUTO(tree_walk) struct tree_walk walk = tree_walk_below(upper, "", "");
	struct entry entry;

	while (tree_walk_next(&walk)) {
		if (fs_stat(walk.dir, walk.name, &entry) < 0)
			return own_failure("cannot list the session's objects", err);
		if (S_ISDIR(entry.mode) && walk.depth == 1 && !text_equal(walk.name, "info"))
			tree_walk_enter(&walk);

		bool is_pack = S_ISREG(entry.mode) && text_after(walk.path, "pack/");
		bool is_needless = entry.whiteout || (is_pack && is_hosts_pack(host, walk.name));

		if (is_needless && unlinkat(walk.dir, walk.name, 0) < 0)
			return own_failure("cannot tidy the session's objects", err);
	}
	if (tree_walk_check(&walk) < 0)
		return own_failure("cannot list the session's objects", err);
	return 0;
}

static int make_pack(const struct session *session, const struct repository *repository, int pack,
		     struct error *err)
{
	AUTO(bytes) struct bytes format = {0};
	struct git_call call = {.git_dir = repository->git_dir, .out = &format};

	if (git_run(&call, GIT("rev-parse", "--show-object-format"), err) < 0)
		return -1;

	AUTO(mem)
	char *script = text_format(pack_script,
				   text_after(bytes_text(&format), "sha256") ? "sha256" : "sha1");

	return view_run(session, repository, VIEW_WRITTEN, script, pack, err);
}

static bool is_empty_pack(int pack)
{
	char header[PACK_HEADER_SIZE];

	return pread(pack, header, sizeof(header), 0) == sizeof(header) &&
	       memcmp(header + PACK_COUNT_AT, "\0\0\0\0", 4) == 0;
}

int objects_quarantine(const struct session *session, size_t index, struct error *err)
{
	const struct repository *repository = &session->repositories.items[index];
	AUTO(mem) char *objects = path_join(repository->common_dir, "objects");
	AUTO(fd) int upper = repository_open_upper(session, repository, objects);
	AUTO(fd) int host = fs_open_dir(AT_FDCWD, objects);
	AUTO(mem) char *packs = objects_pack_dir(index);

	if (upper == FS_ABSENT)
		return 0;
	if (drop_needless(upper, host, err) < 0)
		return -1;

	AUTO(fd)
	int dir = remove_tree(session->fd, packs) < 0 ? -1 : fs_make_dirs(session->fd, packs, 0700);
	AUTO(fd)
	int pack = dir < 0 ? -1 : openat(dir, "incoming", O_RDWR | O_CREAT | O_CLOEXEC, 0600);

	if (pack < 0 || unlinkat(dir, "incoming", 0) < 0)
		return own_failure("cannot create a pack of the session's objects", err);
	if (make_pack(session, repository, pack, err) < 0)
		return -1;
	if (is_empty_pack(pack))
		return 0;

	AUTO(mem)
	char *into = text_format("GIT_OBJECT_DIRECTORY=%s/git/%zu.objects", session->path, index);
	struct git_call call = {.git_dir = repository->git_dir,
				.env = (const char *const[]){into, NULL},
				.input_fd = pack};

	return git_run(&call, GIT("index-pack", "--stdin"), err);
}

/* The variable is a list, so a path goes in C quotes. */
static char *alternates_setting(const struct session *session, size_t repository)
{
	struct bytes setting = {0};

	bytes_add_text(&setting, "GIT_ALTERNATE_OBJECT_DIRECTORIES=\"");
	for (const char *at = session->path; *at; at++) {
		if (*at == '"' || *at == '\\' || (unsigned char)*at < ' ')
			bytes_printf(&setting, "\\%03o", (unsigned char)*at);
		else
			bytes_add(&setting, at, 1);
	}
	bytes_printf(&setting, "/git/%zu.objects\"", repository);
	return setting.data;
}

/* A shallow clone that the session fetched into has new ends, which the commit writes too. */
static void add_shallow_setting(const struct session *session, const struct repository *repository,
				struct strings *env)
{
	AUTO(fd) int upper = repository_open_upper(session, repository, repository->common_dir);
	struct entry entry;

	if (!could_read(fs_stat(upper, "shallow", &entry), "shallow") || !S_ISREG(entry.mode))
		return;

	int layer = repository_layer(session, repository);
	AUTO(mem) char *root = session_layer_path(session, (size_t)layer, "upper");
	const char *below =
		path_below(repository->common_dir, session->layout.layers.items[layer].root);

	strings_take(env, text_format("GIT_SHALLOW_FILE=%s/%s/shallow", root, below));
}

int objects_ask(const struct session *session, size_t index, const char *const *argv,
		const struct bytes *input, struct bytes *out, struct error *err)
{
	const struct repository *repository = &session->repositories.items[index];
	AUTO(strings) struct strings env = {0};

	strings_take(&env, alternates_setting(session, index));
	add_shallow_setting(session, repository, &env);

	struct git_call call = {.git_dir = repository->git_dir,
				.env = (const char *const *)env.items,
				.input = input,
				.out = out};

	return git_try(&call, argv, err);
}

int objects_check_pack(const struct session *session, size_t index, const struct bytes *pack,
		       struct error *err)
{
	AUTO(mem) char *dir = path_join(session->path, "incoming");
	AUTO(mem) char *file = path_join(dir, "checked.pack");

	if (remove_tree(AT_FDCWD, dir) < 0 || mkdir(dir, 0700) < 0)
		return error_errno(err, "cannot write to %s", session->path);

	int status =
		objects_ask(session, index, GIT("index-pack", "--stdin", "--fsck-objects", file),
			    pack, NULL, err);

	if (remove_tree(AT_FDCWD, dir) < 0 && status == 0)
		return error_errno(err, "cannot remove %s", dir);
	if (status > 0)
		return error_prefix(err, "an import would refuse them");
	return status;
}

int objects_are_complete(const struct session *session, size_t repository,
			 const struct strings *ids, struct error *err)
{
	AUTO(bytes) struct bytes input = {0};

	if (ids->count == 0)
		return 1;
	ARRAY_EACH(id, ids)
		bytes_printf(&input, "%s\n", *id);

	int status =
		objects_ask(session, repository,
			    GIT("rev-list", "--objects", "--quiet", "--stdin", "--not", "--all"),
			    &input, NULL, err);

	return status < 0 ? -1 : status == 0;
}
