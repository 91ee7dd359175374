#include "agents/transcript_formats.h"

#include <fnmatch.h>
#include <jansson.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "agents/transcripts_find.h"
#include "base/clock.h"
#include "base/failure.h"
#include "base/path.h"

#define SUFFIX ".jsonl"

enum {
	UUID_LENGTH = 36,
	TIME_SIZE = 64,
	BLOCK = 65536,
	LINE_LIMIT = 16 << 20,	  /* a longer line is passed over */
	SEARCH_LIMIT = 256 << 20, /* of one transcript */
};

struct line_reader {
	int fd;
	off_t offset;
	struct bytes line;
	char block[BLOCK];
	size_t at, size;
};

static void line_reader_cleanup(struct line_reader *reader)
{
	bytes_cleanup(&reader->line);
}

static bool next_line(struct line_reader *reader)
{
	bytes_truncate(&reader->line, 0);
	while (reader->offset < SEARCH_LIMIT) {
		if (reader->at == reader->size) {
			ssize_t got = pread(reader->fd, reader->block, BLOCK, reader->offset);

			if (!could_read(got, "a transcript") || got == 0)
				return reader->line.size > 0;
			reader->offset += got;
			reader->at = 0;
			reader->size = (size_t)got;
		}

		const char *start = reader->block + reader->at;
		const char *end = memchr(start, '\n', reader->size - reader->at);
		size_t length = end ? (size_t)(end - start) : reader->size - reader->at;

		if (reader->line.size < LINE_LIMIT)
			bytes_add(&reader->line, start, length);
		reader->at += length + (end != NULL);
		if (end)
			return true;
	}
	return false;
}

static const char *text_at(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key));
}

/* The agents put what they add themselves, such as <environment_context>, into tags. */
static const char *users_text(const json_t *content)
{
	const char *text = json_string_value(content);

	for (size_t i = 0; i < json_array_size(content) && (!text || *text == '<'); i++)
		text = text_at(json_array_get(content, i), "text");
	return text && *text && *text != '<' ? text : NULL;
}

static const json_t *claudes_prompt(const json_t *line)
{
	if (!text_equal(text_at(line, "type"), "user") ||
	    json_is_true(json_object_get(line, "isMeta")) ||
	    json_is_true(json_object_get(line, "isSidechain")))
		return NULL;
	return json_object_get(json_object_get(line, "message"), "content");
}

static const json_t *codexs_prompt(const json_t *line)
{
	const json_t *payload = json_object_get(line, "payload");
	const json_t *item = json_object_get(payload, "item");

	if (text_equal(text_at(payload, "type"), "user_message"))
		return json_object_get(payload, "message");
	return text_equal(text_at(item, "type"), "UserMessage") ? json_object_get(item, "content")
								: NULL;
}

static const json_t *geminis_prompt(const json_t *line)
{
	return text_equal(text_at(line, "type"), "user") ? json_object_get(line, "content") : NULL;
}

static const json_t *qwens_prompt(const json_t *line)
{
	return text_equal(text_at(line, "type"), "user")
		       ? json_object_get(json_object_get(line, "message"), "parts")
		       : NULL;
}

static const json_t *pis_prompt(const json_t *line)
{
	const json_t *message = json_object_get(line, "message");

	return text_equal(text_at(message, "role"), "user") ? json_object_get(message, "content")
							    : NULL;
}

static const json_t *copilots_prompt(const json_t *line)
{
	return text_equal(text_at(line, "type"), "user.message")
		       ? json_object_get(json_object_get(line, "data"), "content")
		       : NULL;
}

#define UUID "\?\?\?\?\?\?\?\?-*-*-*-\?\?\?\?\?\?\?\?\?\?\?\?"

static const struct transcript_format {
	const char *agent;
	const char *pattern; /* of the name and its directory's */
	const char *sign;    /* each line with a prompt has this, in any case */
	const json_t *(*prompt)(const json_t *line);
} formats[] = {
	{"qwen", "chats/" UUID SUFFIX, "\"user\"", qwens_prompt},
	{"pi", "--*--/*Z_" UUID SUFFIX, "\"user\"", pis_prompt},
	{"copilot", UUID "/events" SUFFIX, "\"user", copilots_prompt},
	{"claude", "*/" UUID SUFFIX, "\"user\"", claudes_prompt},
	{"codex", "*/rollout-*" SUFFIX, "\"user", codexs_prompt},
	{"gemini", "*/session-*" SUFFIX, "\"user\"", geminis_prompt},
};

static const struct transcript_format *find_format(const char *path)
{
	AUTO(mem) char *dir = path_parent(path);
	AUTO(mem) char *end = text_format("%s/%s", path_name(dir), path_name(path));

	for (size_t i = 0; i < LENGTH(formats); i++)
		if (fnmatch(formats[i].pattern, end, FNM_PATHNAME) == 0)
			return &formats[i];
	return NULL;
}

const char *transcript_agent(const char *path)
{
	const struct transcript_format *format = find_format(path);

	return format ? format->agent : NULL;
}

/* As all three write times, which then compare as texts. */
static void format_time(int64_t time, char text[TIME_SIZE])
{
	time_t seconds = (time_t)(time / SECOND);
	struct tm parts = {0};

	gmtime_r(&seconds, &parts);

	size_t length = strftime(text, TIME_SIZE, "%Y-%m-%dT%H:%M:%S", &parts);

	snprintf(text + length, TIME_SIZE - length, ".%03dZ", (int)(time % SECOND / 1000000));
}

/* With is_any, also one that starts with a tag. */
static char *find_prompt(int fd, const char *path, int64_t since, bool is_any)
{
	const struct transcript_format *format = find_format(path);
	AUTO(line_reader) struct line_reader reader = {.fd = fd};
	char earliest[TIME_SIZE];

	format_time(since, earliest);
	while (format && next_line(&reader)) {
		if (!strcasestr(bytes_text(&reader.line), format->sign))
			continue;

		json_auto_t *line = json_loadb(reader.line.data, reader.line.size, 0, NULL);
		const json_t *content = format->prompt(line);
		const char *time = text_at(line, "timestamp");

		if (content && is_any)
			return text_copy("");
		if (users_text(content) && time && strcmp(time, earliest) >= 0)
			return text_copy(users_text(content));
	}
	return NULL;
}

char *transcript_first_prompt(int fd, const char *path, int64_t since)
{
	return find_prompt(fd, path, since, false);
}

/* It becomes an argument, so nothing else may pass. */
static char *copy_uuid(const char *text)
{
	if (!text || *text == '-' || strspn(text, "0123456789abcdefABCDEF-") != UUID_LENGTH)
		return NULL;
	return text_copy_n(text, UUID_LENGTH);
}

char *transcript_id(int fd, const char *path)
{
	const char *agent = transcript_agent(path);
	AUTO(line_reader) struct line_reader reader = {.fd = fd};
	AUTO(mem) char *prompt = find_prompt(fd, path, 0, true);
	/* Gemini CLI starts each transcript with a prompt of its own. */
	AUTO(mem)
	char *users = text_equal(agent, "gemini") ? find_prompt(fd, path, 0, false) : NULL;

	if (!prompt || !next_line(&reader))
		return NULL;
	if (text_equal(agent, "claude") || text_equal(agent, "qwen"))
		return copy_uuid(path_name(path));

	json_auto_t *header = json_loadb(bytes_text(&reader.line), reader.line.size, 0, NULL);
	const json_t *payload = json_object_get(header, "payload");

	if (text_equal(agent, "pi"))
		return copy_uuid(text_at(header, "id"));
	if (text_equal(agent, "copilot"))
		return copy_uuid(text_at(json_object_get(header, "data"), "sessionId"));
	if (text_equal(agent, "codex"))
		return json_is_object(json_object_get(payload, "source"))
			       ? NULL
			       : copy_uuid(text_at(payload, "id"));
	if (!users || text_equal(text_at(header, "kind"), "subagent"))
		return NULL;
	return copy_uuid(text_at(header, "sessionId"));
}

char *transcript_cwd(int fd, const char *path)
{
	AUTO(line_reader) struct line_reader reader = {.fd = fd};

	while (!text_equal(transcript_agent(path), "gemini") && next_line(&reader)) {
		json_auto_t *line = json_loadb(bytes_text(&reader.line), reader.line.size, 0, NULL);
		const char *cwd = transcript_cwd_in(line);

		if (cwd)
			return text_copy(cwd);
	}
	return NULL;
}

char *transcript_latest_mark(const char *path)
{
	char now[TIME_SIZE];

	if (!text_equal(transcript_agent(path), "gemini"))
		return text_copy("");
	format_time(clock_now(), now);
	return text_format("{\"$set\":{\"lastUpdated\":\"%s\"}}\n", now);
}
