#include "git/reflog.h"

#include <regex.h>
#include <string.h>
#include <unistd.h>

#include "base/failure.h"
#include "base/fs/fs.h"
#include "base/path.h"
#include "git/objects.h"
#include "git/pin.h"

enum {
	LOG_LIMIT = 64 << 20
};

static const char entry_pattern[] = "^([0-9a-f]{40,64}) ([0-9a-f]{40,64}) [^<>]*<[^<>]*> "
				    "[0-9]+ [-+][0-9]{4}(\t.*)?$";

static void add_id(struct strings *ids, const char *line, regmatch_t match)
{
	size_t length = (size_t)(match.rm_eo - match.rm_so);

	if (strspn(line + match.rm_so, "0") < length)
		strings_take(ids, text_copy_n(line + match.rm_so, length));
}

static void find_new_entries(struct bytes *ours, struct bytes *theirs, struct bytes *entries,
			     struct strings *ids)
{
	AUTO(strings) struct strings known = {0};
	regmatch_t match[3];
	const char *line;
	regex_t pattern;
	size_t at = 0;

	while ((line = bytes_next(theirs, &at, '\n')))
		strings_add(&known, line);
	strings_sort(&known);
	if (regcomp(&pattern, entry_pattern, REG_EXTENDED) != 0)
		mem_exhausted();
	for (at = 0; (line = bytes_next(ours, &at, '\n'));) {
		if (strings_search(&known, line) || regexec(&pattern, line, 3, match, 0) != 0)
			continue;
		bytes_printf(entries, "%s\n", line);
		add_id(ids, line, match[1]);
		add_id(ids, line, match[2]);
	}
	regfree(&pattern);
}

static void carry_log(const struct session *session, size_t index, const char *dir, const char *ref)
{
	AUTO(fd)
	int upper = repository_open_upper(session, &session->repositories.items[index], dir);
	AUTO(fd) int host = fs_open_dir(AT_FDCWD, dir);
	AUTO(mem) char *log = path_join("logs", ref);
	AUTO(bytes) struct bytes ours = {0};
	AUTO(bytes) struct bytes theirs = {0};
	AUTO(bytes) struct bytes entries = {0};
	AUTO(strings) struct strings ids = {0};
	struct error err;

	if (!could_read(fs_read(upper, log, LOG_LIMIT, &ours), log) ||
	    !could_read(fs_read(host, log, LOG_LIMIT, &theirs), log))
		return;
	find_new_entries(&ours, &theirs, &entries, &ids);
	int complete = entries.size > 0 ? objects_are_complete(session, index, &ids, &err) : 0;

	if (complete < 0)
		failure_note(&err);
	if (complete <= 0)
		return;

	AUTO(fd) int fd = fs_open(host, log, O_WRONLY | O_APPEND | O_NONBLOCK);

	if (fd < 0 || fd_append_whole(fd, entries.data, entries.size) < 0) {
		(void)error_errno(&err, "cannot write %s/%s", dir, log);
		failure_note_fault(&err);
	}
}

void reflog_carry(const struct session *session, size_t index, const struct git_moves *moves,
		  bool with_head)
{
	const struct repository *repository = &session->repositories.items[index];

	ARRAY_EACH(move, moves)
		if (move->new &&text_after(move->name, "refs/heads/"))
			carry_log(session, index, repository->common_dir, move->name);
	if (with_head)
		carry_log(session, index, repository->git_dir, "HEAD");
}
