#include "agents/claude_prompts.h"

#include <jansson.h>
#include <string.h>
#include <unistd.h>

#include "agents/transcripts_find.h"
#include "base/clock.h"
#include "base/path.h"

#define NAME "history.jsonl"

enum {
	TAIL_LIMIT = 8 << 20, /* only the end of either file is read */
	LINES_SHOWN = 500
};

/* codex has a file of that name too, in whose lines no project is named. */
bool claude_prompts_are(const struct layout *layout, const struct history *history)
{
	if (!text_equal(history->pattern, NAME))
		return false;

	AUTO(mem) char *sign = path_join(history->dir, "projects");

	ARRAY_EACH(rule, &layout->rules)
		if (text_equal(rule->path, sign) || text_equal(rule->alias, sign))
			return true;
	return false;
}

static int read_tail(const struct found *found, struct bytes *text)
{
	const struct transcript *file = found->items;

	if (found->count == 0)
		return 0;

	AUTO(fd) int fd = fs_open_file(found->root, found_in_layer(found, file->path));
	uint64_t start = file->entry.size > TAIL_LIMIT ? file->entry.size - TAIL_LIMIT : 0;

	if (fd < 0 || lseek(fd, (off_t)start, SEEK_SET) < 0)
		return -1;
	return fd_read_all(fd, 2 * (size_t)TAIL_LIMIT, text);
}

/* Adds the workspace's latest lines that are not older than since, in their order. */
static void select_lines(struct bytes *text, const char *workspace, int64_t since, size_t most,
			 struct bytes *out)
{
	json_auto_t *name = json_string(workspace);
	AUTO(mem) char *quoted = json_dumps(name, JSON_ENCODE_ANY);
	AUTO(strings) struct strings lines = {0};
	AUTO(strings) struct strings chosen = {0};
	size_t offset = 0;

	if (!quoted)
		return;
	quoted[strlen(quoted) - 1] = '\0';
	for (const char *line; (line = bytes_next(text, &offset, '\n'));)
		if (strstr(line, quoted))
			strings_add(&lines, line);
	for (size_t i = lines.count; i-- > 0 && chosen.count < most;) {
		json_auto_t *entry = json_loads(lines.items[i], JSON_REJECT_DUPLICATES, NULL);
		const char *project = json_string_value(json_object_get(entry, "project"));
		json_int_t milliseconds = json_integer_value(json_object_get(entry, "timestamp"));

		if (path_is_plain(project) && path_below(project, workspace) &&
		    milliseconds >= since / (SECOND / 1000))
			strings_add(&chosen, lines.items[i]);
	}
	for (size_t i = chosen.count; i-- > 0;)
		bytes_printf(out, "%s\n", chosen.items[i]);
}

int claude_prompts_copy_in(const struct session *session, const struct history *history)
{
	AUTO(found) struct found host = found_search(session, history, true);
	AUTO(bytes) struct bytes text = {0};
	AUTO(bytes) struct bytes lines = {0};

	if (read_tail(&host, &text) < 0)
		return errno == EACCES ? 0 : -1;
	select_lines(&text, session->layout.workspace, 0, LINES_SHOWN, &lines);
	if (lines.size == 0)
		return 0;

	AUTO(found) struct found ours = found_search(session, history, false);
	AUTO(fd) int dir = fs_make_dirs(ours.root, found_in_layer(&ours, history->dir), 0700);

	if (dir >= 0 && fs_create(dir, NAME, lines.data, lines.size, 0600) == 0)
		return 0;
	return errno == EEXIST || fs_is_missing(errno) ? 0
						       : -1; /* what an earlier run left stays */
}

int claude_prompts_save(const struct session *session, const struct history *history)
{
	AUTO(found) struct found ours = found_search(session, history, false);
	AUTO(bytes) struct bytes text = {0};
	AUTO(bytes) struct bytes lines = {0};

	if (ours.count == 0)
		return 0;
	if (read_tail(&ours, &text) < 0)
		return -1;
	select_lines(&text, session->layout.workspace, session->started, SIZE_MAX, &lines);
	if (lines.size > 0) {
		const int flags =
			O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC;
		AUTO(fd) int dir = fs_make_dirs(AT_FDCWD, history->dir, 0700);
		AUTO(fd) int host = dir < 0 ? -1 : openat(dir, NAME, flags, 0600);

		if (host < 0 || fd_append_whole(host, lines.data, lines.size) < 0)
			return -1;
	}

	AUTO(fd) int dir = fs_open_dir(ours.root, found_in_layer(&ours, history->dir));

	return unlinkat(dir, NAME, 0);
}
