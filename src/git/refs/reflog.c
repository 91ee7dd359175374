#include "git/refs/reflog.h"

#include <dirent.h>
#include <errno.h>
#include <regex.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/failure.h"
#include "base/fs/tree_walk.h"
#include "base/path.h"
#include "git/objects.h"
#include "git/refs/reftable_log.h"
#include "git/refs/update.h"
#include "git/repository.h"
#include "git/work.h"

enum {
	LOG_LIMIT = 64 << 20
};

static const char entry_pattern[] = "^([0-9a-f]{40,64}) ([0-9a-f]{40,64}) [^<>]*<[^<>]*> "
				    "[0-9]+ [-+][0-9]{4}(\t.*)?$";

/* What one log of the host's is to get. */
struct log_tail {
	char *path;
	struct bytes entries;
};

struct log_carry {
	const struct session *session;
	const struct repository *repository;
	struct git_state host;
	regex_t pattern;
	struct {
		struct log_tail *items;
		size_t count, capacity;
	} tails;
	struct strings ids; /* that the entries lead to */
};

static void log_carry_cleanup(struct log_carry *carry)
{
	ARRAY_EACH(tail, &carry->tails) {
		free(tail->path);
		bytes_cleanup(&tail->entries);
	}
	free(carry->tails.items);
	strings_cleanup(&carry->ids);
	git_state_cleanup(&carry->host);
	regfree(&carry->pattern);
}

static void add_lines(const char *path, struct strings *lines)
{
	AUTO(bytes) struct bytes text = {0};
	size_t at = 0;

	if (!could_read(fs_read(AT_FDCWD, path, LOG_LIMIT, &text), path))
		return;
	for (const char *line; (line = bytes_next(&text, &at, '\n'));)
		strings_add(lines, line);
}

/* The lines of a log, each of which accounts for one equal line of the session's. */
struct known_lines {
	struct strings lines;
	size_t *used; /* at the first of equal lines */
};

static void known_lines_cleanup(struct known_lines *known)
{
	strings_cleanup(&known->lines);
	free(known->used);
}

static struct known_lines read_known(const char *path)
{
	struct known_lines known = {0};

	if (git_dir_has(AT_FDCWD, path))
		add_lines(path, &known.lines);
	strings_sort(&known.lines);
	known.used = mem_zeroed(known.lines.count + 1, sizeof(size_t));
	return known;
}

/* A script can make the same entry twice within a second. */
static bool account_for(struct known_lines *known, const char *line)
{
	size_t first = strings_rank(&known->lines, line), next = first + known->used[first];
	bool is_known = next < known->lines.count && text_equal(known->lines.items[next], line);

	known->used[first] += is_known;
	return is_known;
}

/* value is the commit that the host's ref has now. */
static void find_tail(struct log_carry *carry, const char *path, const char *value)
{
	AUTO(mem) char *own = repository_path_in(carry->session, carry->repository, "upper", path);
	AUTO(mem)
	char *pinned = repository_path_in(carry->session, carry->repository, LAYER_PIN, path);
	AUTO(strings) struct strings ours = {0};
	AUTO(known_lines) struct known_lines hosts = read_known(path);
	AUTO(known_lines) struct known_lines at_start = read_known(pinned);
	AUTO(strings) struct strings ids = {0};
	AUTO(bytes) struct bytes entries = {0};
	regmatch_t match[3];

	add_lines(own, &ours);
	ARRAY_EACH(line, &ours) {
		bool is_on_host = account_for(&hosts, *line),
		     is_old = account_for(&at_start, *line);

		if (is_on_host || is_old || text_ends_with(*line, "\t" REFLOG_FOLLOWED) ||
		    regexec(&carry->pattern, *line, LENGTH(match), match, 0) != 0)
			continue;
		bytes_printf(&entries, "%s\n", *line);

		const char *id = *line + match[2].rm_so;
		size_t length = (size_t)(match[2].rm_eo - match[2].rm_so);

		if (strspn(id, "0") < length)
			strings_take(&ids, text_copy_n(id, length));
	}
	if (ids.count == 0 || !text_equal(ids.items[ids.count - 1], value))
		return;
	strings_add_all(&carry->ids, (const char *const *)ids.items);
	*ARRAY_PUSH(&carry->tails) = (struct log_tail){text_copy(path), entries};
	entries = (struct bytes){0};
}

/* The stash's log is the stash itself, and moves as refs do. */
static void find_tails_of_refs(struct log_carry *carry)
{
	AUTO(mem) char *logs = path_join(carry->repository->common_dir, "logs");
	AUTO(fd) int upper = repository_open_upper(carry->session, carry->repository, logs);
	AUTO(tree_walk) struct tree_walk walk = tree_walk_below(upper, "refs", "refs");

	while (tree_walk_next(&walk)) {
		const char *value = git_state_ref(&carry->host, walk.path);
		AUTO(mem) char *path = path_join(logs, walk.path);

		if (walk.type == DT_DIR)
			tree_walk_enter(&walk);
		else if (walk.type == DT_REG && git_is_object_id(value))
			find_tail(carry, path, value);
	}
	could_read(tree_walk_check(&walk), logs);
}

/* How much of a log is left without the entries at its end that have that message. */
static size_t size_without(struct bytes *log, const char *message)
{
	AUTO(mem) char *ending = text_format("\t%s", message);
	size_t at = 0, size = 0;

	for (const char *line; (line = bytes_next(log, &at, '\n'));)
		if (!text_ends_with(line, ending))
			size = MIN(at, log->size);
	return size;
}

static int write_tail(const struct log_tail *tail, const char *reason)
{
	AUTO(mem) char *parent = path_parent(tail->path);
	AUTO(fd) int dir = fs_make_dirs(AT_FDCWD, parent, 0777);
	AUTO(bytes) struct bytes log = {0};
	AUTO(fd)
	int fd = dir < 0 ? -1
			 : openat(dir, path_name(tail->path),
				  O_RDWR | O_APPEND | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC,
				  0666);

	if (fd < 0 || fd_read_all(fd, LOG_LIMIT, &log) < 0 ||
	    ftruncate(fd, (off_t)size_without(&log, reason)) < 0)
		return -1;
	return fd_append_whole(fd, tail->entries.data, tail->entries.size);
}

static int carry_files(struct log_carry *carry, bool with_head, const char *reason,
		       struct error *err)
{
	size_t index = repository_index(carry->session, carry->repository);
	AUTO(mem) char *head = path_join(carry->repository->git_dir, "logs/HEAD");

	find_tails_of_refs(carry);
	if (with_head)
		find_tail(carry, head, carry->host.checkout.tip);

	int complete =
		objects_are_complete(carry->session, index, OBJECTS_OF_HOST, &carry->ids, err);

	if (complete <= 0)
		return complete;
	ARRAY_EACH(tail, &carry->tails)
		if (write_tail(tail, reason) < 0)
			return error_errno(err, "cannot write %s", tail->path);
	return 0;
}

void reflog_carry(const struct session *session, size_t index, const char *reason)
{
	const struct repository *repository = &session->repositories.items[index];
	AUTO(log_carry) struct log_carry carry = {.session = session, .repository = repository};
	AUTO(mem) char *table = path_join(repository->common_dir, "reftable");
	AUTO(git_work) struct git_work work = {0};
	int64_t since = clock_now();
	struct error err;

	if (regcomp(&carry.pattern, entry_pattern, REG_EXTENDED) != 0)
		mem_exhausted();

	int result = git_work_load(&work, session, index, &err);

	if (result > 0 && (result = git_state_of_host(&carry.host, repository, &err)) == 0) {
		bool with_head = !carry.host.is_borrowed &&
				 text_equal(carry.host.checkout.head, work.after.head);

		if (git_dir_has(AT_FDCWD, table))
			result = reftable_log_carry(session, index, &work.moves, &carry.host,
						    with_head, reason, &err);
		else
			result = carry_files(&carry, with_head, reason, &err);
		git_update_hand_over(repository, since);
	}
	if (result < 0)
		failure_note_fault(&err);
}
