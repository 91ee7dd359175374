#include "commit/transcripts.h"

#include <jansson.h>
#include <string.h>
#include <unistd.h>

#include "base/path.h"

enum {
	BLOCK = 4096,
	LINE_LIMIT = 4 << 20
};

static bool is_rollout(const char *name)
{
	return text_after(name, "rollout-") && text_ends_with(name, ".jsonl");
}

bool transcript_names_owner(const char *name)
{
	return is_rollout(name) || text_equal(name, TRANSCRIPT_MARKER);
}

static void read_first_line(int fd, struct bytes *line)
{
	char block[BLOCK];
	ssize_t got;

	while (line->size < LINE_LIMIT &&
	       (got = pread(fd, block, sizeof(block), (off_t)line->size)) > 0) {
		const char *end = memchr(block, '\n', (size_t)got);

		bytes_add(line, block, (size_t)(end ? end - block : got));
		if (end)
			return;
	}
}

char *transcript_owner(int fd, const char *name)
{
	AUTO(bytes) struct bytes line = {0};

	read_first_line(fd, &line);

	json_auto_t *header =
		json_loadb(bytes_text(&line), line.size, JSON_REJECT_DUPLICATES, NULL);
	json_t *cwd = json_object_get(json_object_get(header, "payload"), "cwd");
	const char *owner = is_rollout(name) ? json_string_value(cwd) : bytes_text(&line);

	return owner && *owner == '/' ? path_absolute("/", owner) : NULL;
}

/* The first line of a rollout holds the whole system prompt, and its directory comes before that.
 */
bool transcript_may_lie_in(int fd, const char *dir)
{
	char block[BLOCK + 1];
	ssize_t got = pread(fd, block, BLOCK, 0);

	block[got > 0 ? got : 0] = '\0';

	const char *key = strstr(block, "\"cwd\":\"");
	const char *start = key ? key + strlen("\"cwd\":\"") : NULL;

	return !start || start[strcspn(start, "\"\\")] != '"' || text_after(start, dir);
}
