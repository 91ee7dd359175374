#include "git/objects.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/failure.h"
#include "base/fs/remove.h"
#include "base/path.h"
#include "git/alternate.h"
#include "git/repository.h"
#include "git/run.h"
#include "git/view.h"

#define KEPT_COMMITS "--max-count=200"
#define INCOMING "incoming.pack"

enum {
	PACK_HEADER_SIZE = 12,
	PACK_COUNT_AT = 8
};

/*
 * A repository of our own making reads the objects, so none of the agent's config takes part. $2 is
 * the hash. $3 is -12 for what a partial clone fetched, and -23 for the rest. Git finds the empty
 * tree where no store has it, and fsck does not.
 */
static const char pack_script[] =
	"unset GIT_WORK_TREE\n"
	"export GIT_DIR=/tmp/ephemeral.git\n"
	"git init -q --bare --template= --object-format=$2\n"
	"own() { GIT_OBJECT_DIRECTORY=$store GIT_ALTERNATE_OBJECT_DIRECTORIES= git \"$@\"; }\n"
	"store=$1/objects\n"
	"own cat-file --batch-all-objects --batch-check='%(objectname)' >$GIT_DIR/all\n"
	"git cat-file --batch-check='%(objectname)' <$GIT_DIR/all >$GIT_DIR/looked-up\n"
	"for mark in \"$store\"/pack/*.promisor; do\n"
	"  [ ! -f \"${mark%promisor}idx\" ] || git show-index <\"${mark%promisor}idx\"\n"
	"done >$GIT_DIR/indexes\n"
	"cut -d' ' -f2 $GIT_DIR/indexes | sort >$GIT_DIR/promised\n"
	"sed -n 's/ missing$//p' $GIT_DIR/looked-up | comm $3 - $GIT_DIR/promised >$GIT_DIR/new\n"
	"[ $3 = -12 ] || grep -Fx $(git hash-object -t tree /dev/null) $GIT_DIR/all >>$GIT_DIR/new "
	"|| :\n"
	"own pack-objects -q --stdout --delta-base-offset <$GIT_DIR/new\n";

static char *store_of(const struct session *session, size_t index, enum pack_source source)
{
	return text_format("git/%zu.%s", repository_first(session, index),
			   source == PACKS_OF_SESSION ? "objects" : "outgoing");
}

char *objects_pack_dir(const struct session *session, size_t index, enum pack_source source)
{
	AUTO(mem) char *store = store_of(session, index, source);

	return path_join(store, "pack");
}

/* A failure of our own is no verdict of git's on the repository, whatever its cause. */
static int own_failure(const char *what, struct error *err)
{
	(void)error_errno(err, "%s", what);
	failure_note(err);
	return -1;
}

static bool is_empty_pack(int pack)
{
	char header[PACK_HEADER_SIZE];

	return pread(pack, header, sizeof(header), 0) == sizeof(header) &&
	       memcmp(header + PACK_COUNT_AT, "\0\0\0\0", 4) == 0;
}

/* Git prints "pack\tNAME". Such a pack may name objects that only the remote has. */
static int mark_as_promised(int dir, const struct bytes *printed, struct error *err)
{
	const char *name = text_after(bytes_text(printed), "pack\t");
	AUTO(mem)
	char *mark =
		name ? text_format("pack-%.*s.promisor", (int)strcspn(name, "\n"), name) : NULL;

	if (!mark)
		return error_set(err, "git did not name the pack");
	return fs_create(dir, mark, "", 0, 0644) < 0 ? own_failure("cannot mark a pack", err) : 0;
}

/* Gives a descriptor of the pack, which has no name. */
static int make_pack(const struct session *session, size_t index, bool is_promised,
		     struct error *err)
{
	const struct repository *repository = &session->repositories.items[index];
	AUTO(bytes) struct bytes format = {0};

	if (git_run(&(struct git_call){.git_dir = repository_host_dir(repository), .out = &format},
		    GIT("rev-parse", "--show-object-format"), err) < 0)
		return -1;

	const char *hash = text_after(bytes_text(&format), "sha256") ? "sha256" : "sha1";
	AUTO(fd)
	int pack = openat(session->fd, INCOMING, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
	struct view_call packing = {
		.view = VIEW_WRITTEN,
		.script = pack_script,
		.args = (const char *const[]){hash, is_promised ? "-12" : "-23", NULL},
		.out_fd = pack};

	if (pack < 0 || unlinkat(session->fd, INCOMING, 0) < 0)
		return own_failure("cannot create a pack of the session's objects", err);
	return view_run(session, repository, &packing, err) < 0 ? -1 : fd_take(&pack);
}

/* Has the host's git read such a pack into the quarantine, unless it is empty. */
static int take_in(const struct session *session, size_t index, bool is_promised,
		   const char *const *argv, struct bytes *printed, struct error *err)
{
	AUTO(fd) int pack = make_pack(session, index, is_promised, err);
	AUTO(strings) struct strings env = {0};

	if (pack < 0 || is_empty_pack(pack))
		return pack < 0 ? -1 : 0;
	objects_add_environment(session, index, OBJECTS_WRITING, &env);

	struct git_call call = {.git_dir = repository_host_dir(&session->repositories.items[index]),
				.env = (const char *const *)env.items,
				.input_fd = pack,
				.out = printed};

	return git_run(&call, argv, err) < 0 ? -1 : 1;
}

static int add_pack(const struct session *session, size_t index, int dir, bool is_promised,
		    struct error *err)
{
	AUTO(bytes) struct bytes printed = {0};
	int taken =
		take_in(session, index, is_promised, GIT("index-pack", "--stdin"), &printed, err);

	if (taken <= 0)
		return taken;
	return is_promised ? mark_as_promised(dir, &printed, err) : 0;
}

int objects_quarantine_more(const struct session *session, size_t index, struct error *err)
{
	AUTO(mem) char *packs = objects_pack_dir(session, index, PACKS_OF_SESSION);
	AUTO(fd) int dir = fs_make_dirs(session->fd, packs, 0700);

	if (dir < 0)
		return error_errno(err, "cannot write to %s", session->path);
	return take_in(session, index, false, GIT("unpack-objects", "-q"), NULL, err) < 0 ? -1 : 0;
}

static bool has_promised_pack(int upper)
{
	AUTO(fd) int dir = fs_open_dir(upper, "pack");
	AUTO(strings) struct strings names = {0};

	could_read(fs_list(dir, &names), "the session's packs");
	ARRAY_EACH(name, &names)
		if (text_ends_with(*name, ".promisor"))
			return true;
	return false;
}

bool objects_have_promised_pack(const struct session *session, size_t index)
{
	AUTO(mem) char *store = store_of(session, index, PACKS_OF_SESSION);
	AUTO(fd) int dir = fs_open_dir(session->fd, store);

	return has_promised_pack(dir);
}

/* Gives its pack directory. */
static int empty_store(const struct session *session, size_t index, enum pack_source source)
{
	AUTO(mem) char *store = store_of(session, index, source);
	AUTO(mem) char *packs = objects_pack_dir(session, index, source);

	return remove_tree(session->fd, store) < 0 ? -1 : fs_make_dirs(session->fd, packs, 0700);
}

int objects_quarantine(const struct session *session, size_t index, struct error *err)
{
	const struct repository *repository = &session->repositories.items[index];
	AUTO(mem) char *objects = path_join(repository->common_dir, "objects");
	AUTO(fd) int upper = repository_open_upper(session, repository, objects);
	AUTO(fd) int dir = upper == -1 ? -1 : empty_store(session, index, PACKS_OF_SESSION);

	if (dir < 0)
		return own_failure("cannot create a pack of the session's objects", err);
	if (upper == FS_ABSENT)
		return 0;
	if (has_promised_pack(upper) && add_pack(session, index, dir, true, err) < 0)
		return -1;
	return add_pack(session, index, dir, false, err);
}

/* The variable is a list, so a path goes in C quotes. Git complains of one that is missing. */
static void add_alternate(struct bytes *setting, const char *path)
{
	if (!could_read(access(path, F_OK), path))
		return;
	bytes_add_text(setting, "\"");
	for (; *path; path++) {
		if (*path == '"' || *path == '\\' || (unsigned char)*path < ' ')
			bytes_printf(setting, "\\%03o", (unsigned char)*path);
		else
			bytes_add(setting, path, 1);
	}
	bytes_add_text(setting, "\":");
}

/* A shallow clone that the session fetched into has new ends, which the commit writes too. */
static void add_shallow_setting(const struct session *session, const struct repository *repository,
				struct strings *env)
{
	AUTO(mem) char *shallow = path_join(repository->common_dir, "shallow");
	AUTO(mem) char *own = repository_path_in(session, repository, "upper", shallow);
	struct entry entry;

	if (could_read(fs_stat(AT_FDCWD, own, &entry), own) && S_ISREG(entry.mode))
		strings_take(env, text_format("GIT_SHALLOW_FILE=%s", own));
}

/* into, if set, is the store that git writes to. */
static void add_stores(const struct session *session, size_t index, bool with_kept,
		       const char *into, struct strings *env)
{
	const struct repository *repository = &session->repositories.items[index];
	AUTO(mem) char *store = store_of(session, index, PACKS_OF_SESSION);
	AUTO(mem) char *quarantine = path_join(session->path, store);
	AUTO(mem) char *host = path_join(repository->common_dir, "objects");
	AUTO(mem) char *kept = alternate_kept_dir(session, index);
	struct bytes setting = {0};

	bytes_add_text(&setting, "GIT_ALTERNATE_OBJECT_DIRECTORIES=");
	add_alternate(&setting, quarantine);
	if (into) {
		strings_take(env, text_format("GIT_OBJECT_DIRECTORY=%s/%s", session->path, into));
		add_alternate(&setting, host);
	}
	if (with_kept)
		add_alternate(&setting, kept);
	strings_take(env, setting.data);
	add_shallow_setting(session, repository, env);
}

void objects_add_environment(const struct session *session, size_t index, enum object_scope scope,
			     struct strings *env)
{
	AUTO(mem) char *quarantine = store_of(session, index, PACKS_OF_SESSION);

	if (scope != OBJECTS_OF_HOST)
		add_stores(session, index, scope != OBJECTS_ARRIVING,
			   scope == OBJECTS_WRITING ? quarantine : NULL, env);
}

static int ask_in(const struct session *session, size_t index, enum object_scope scope,
		  const char *const *argv, struct git_call call, struct error *err)
{
	AUTO(strings) struct strings env = {0};

	objects_add_environment(session, index, scope, &env);
	strings_add(&env, "GIT_ALLOW_PROTOCOL=none"); /* an older git would fetch what a partial
							 clone lacks */
	call.git_dir = repository_host_dir(&session->repositories.items[index]);
	call.env = (const char *const *)env.items;
	return git_try(&call, argv, err);
}

int objects_ask(const struct session *session, size_t index, const char *const *argv,
		const struct bytes *input, struct bytes *out, struct error *err)
{
	return ask_in(session, index, OBJECTS_KNOWN, argv,
		      (struct git_call){.input = input, .out = out}, err);
}

static void add_lines(struct bytes *input, const struct strings *ids)
{
	ARRAY_EACH(id, ids)
		bytes_printf(input, "%s\n", *id);
}

int objects_are_complete(const struct session *session, size_t index, enum object_scope scope,
			 const struct strings *ids, struct error *err)
{
	AUTO(bytes) struct bytes input = {0};

	if (ids->count == 0)
		return 1;
	add_lines(&input, ids);

	int status = ask_in(session, index, scope,
			    GIT("rev-list", "--objects", "--quiet", "--missing=allow-promisor",
				"--stdin", "--not", "--all"),
			    (struct git_call){.input = &input}, err);

	return status < 0 ? -1 : status == 0;
}

/* Packs what list names, given ids, into a store of the session's. */
static int pack_listed(const struct session *session, size_t index, const char *const *list,
		       const struct strings *ids, const char *store, struct error *err)
{
	AUTO(mem) char *prefix = text_format("%s/%s/pack/pack", session->path, store);
	AUTO(bytes) struct bytes input = {0};
	AUTO(bytes) struct bytes listed = {0};
	AUTO(strings) struct strings env = {0};

	add_lines(&input, ids);
	if (objects_ask(session, index, list, &input, &listed, err) != 0)
		return -1;
	if (listed.size == 0)
		return 0;
	add_stores(session, index, true, store, &env);

	struct git_call call = {.git_dir = repository_host_dir(&session->repositories.items[index]),
				.config =
					(const char *const[]){"pack.writeReverseIndex=false", NULL},
				.env = (const char *const *)env.items,
				.input = &listed};

	return git_run(&call, GIT("pack-objects", "-q", "--delta-base-offset", prefix), err);
}

int objects_pack_for_commit(const struct session *session, size_t index, const struct strings *ids,
			    struct error *err)
{
	AUTO(mem) char *store = store_of(session, index, PACKS_OF_COMMIT);
	AUTO(fd) int dir = empty_store(session, index, PACKS_OF_COMMIT);

	if (dir < 0)
		return error_errno(err, "cannot write to %s", session->path);
	if (ids->count == 0)
		return 0;
	return pack_listed(session, index,
			   GIT("rev-list", "--objects", "--missing=allow-promisor", "--stdin",
			       "--not", "--all"),
			   ids, store, err);
}

/* What a tag or a remote's branch holds is not about to be pruned. */
int objects_keep_copy(const struct session *session, size_t index, const struct strings *ids,
		      struct error *err)
{
	/* A moment does not last. */
	if (session->running)
		return 0;

	AUTO(mem) char *kept = alternate_kept_dir(session, index);
	AUTO(mem) char *packs = path_join(kept, "pack");
	AUTO(fd) int dir = fs_make_dirs(AT_FDCWD, packs, 0700);

	if (dir < 0)
		return error_errno(err, "cannot write to %s", session->path);
	return pack_listed(session, index,
			   GIT("rev-list", "--objects", "--missing=allow-promisor", KEPT_COMMITS,
			       "--stdin", "--not", "--remotes", "--tags"),
			   ids, path_below(kept, session->path), err);
}

static char *undo_store_of(const struct session *session, size_t index, const char *dir)
{
	return text_format("%s/%zu.objects", dir, repository_first(session, index));
}

int objects_keep_for_undo(const struct session *session, size_t index, const char *dir,
			  const struct strings *revisions, bool with_index, struct error *err)
{
	AUTO(mem) char *store = undo_store_of(session, index, dir);
	AUTO(mem) char *packs = path_join(store, "pack");
	AUTO(fd) int fd = fs_make_dirs(session->fd, packs, 0700);

	if (fd < 0)
		return error_errno(err, "cannot write to %s", session->path);

	int result = pack_listed(session, index,
				 GIT("rev-list", "--objects", "--missing=allow-promisor",
				     "--ignore-missing", "--stdin", "--single-worktree",
				     with_index ? "--indexed-objects" : NULL),
				 revisions, store, err);

	/* A history that is broken already must not keep a commit from replacing it. */
	return result < 0 && git_met_fault(err) ? -1 : 0;
}

int objects_restore(const struct session *session, size_t index, const char *dir, struct error *err)
{
	AUTO(mem) char *store = undo_store_of(session, index, dir);
	AUTO(mem) char *packs = path_join(store, "pack");
	AUTO(fd) int fd = fs_open_dir(session->fd, packs);
	AUTO(strings) struct strings names = {0};
	struct git_call call = {.git_dir =
					repository_host_dir(&session->repositories.items[index])};

	if (fs_list(fd, &names) < 0)
		return error_errno(err, "cannot read %s/%s", session->path, packs);
	ARRAY_EACH(name, &names) {
		if (!text_ends_with(*name, ".pack"))
			continue;

		AUTO(fd) int pack = fs_open_file(fd, *name);

		if (pack < 0)
			return error_errno(err, "cannot read %s/%s", session->path, packs);
		call.input_fd = pack;
		if (git_run(&call, GIT("index-pack", "--stdin"), err) < 0)
			return -1;
	}
	return 0;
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
