#include "config/gitconfig.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/failure.h"
#include "base/fs/fs.h"
#include "base/hash.h"
#include "base/path.h"
#include "base/process.h"
#include "base/programs.h"
#include "config/secrets/secrets.h"

#define ANSWERS_DIR "git-config"
#define HEADING "ephemeral git-config 1"

enum {
	GITCONFIG_LIMIT = 16 << 20,
	SLOT_DIGITS = 2, /* of the path's hash: there are never more than 256 answers */
};

/* Gives false if there is no answer. */
static bool ask_git(const char *path, const struct bytes *text, struct bytes *listed)
{
	const struct process git = {
		.argv = (const char *const[]){"git", "config", "--file", "-", "--no-includes",
					      "--null", "--list", NULL},
		.env = (const char *const[]){"GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=/dev/null",
					     "HOME=/dev/null", "XDG_CONFIG_HOME", "GIT_CONFIG",
					     "GIT_CONFIG_COUNT", "GIT_CONFIG_PARAMETERS", "GIT_DIR",
					     "LC_ALL=C", NULL},
		.dir = "/"};
	AUTO(mem) char *program = programs_find("git");
	AUTO(bytes) struct bytes complaint = {0};
	struct error err;
	int status = program ? process_capture(&git, text, listed, &complaint, &err) : 0;

	if (status > 0 && strstr(bytes_text(&complaint), "bad config line"))
		return false;
	if (status > 0)
		(void)error_set(&err, "git exited %d while it read %s", status, path);
	if (status != 0)
		failure_note(&err);
	return program && status == 0;
}

/* Adds text to out without its secrets, and less its first skipped bytes. */
static void add_cleaned(struct gitconfig *config, const char *text, size_t skipped,
			struct strings *out)
{
	const struct bytes whole = {.data = (char *)text, .size = strlen(text)};
	AUTO(secrets) struct secrets found = {0};
	AUTO(bytes) struct bytes clean = {0};

	secrets_find(&whole, (struct secret_search){.syntax = SYNTAX_GIT}, &found);
	secrets_leave_out(&whole, 0, whole.size, found.items, found.count, &clean);
	strings_add(out, clean.size > skipped ? clean.data + skipped : "");
	config->had_secret |= found.count > 0;
}

static void take_listing(struct gitconfig *config, struct bytes *listed)
{
	size_t at = 0;

	for (char *value; (value = bytes_next(listed, &at, '\0'));) {
		const char *key = strsep(&value, "\n"), *dot = strrchr(key, '.');
		/* The name of an alias says nothing about its value. */
		const char *name = dot && !text_after(key, "alias.") ? dot + 1 : "alias";
		AUTO(mem) char *line = text_format("%s=%s", name, value ? value : "true");

		add_cleaned(config, key, 0, &config->keys);
		add_cleaned(config, line, strlen(name) + 1, &config->values);
	}
}

/* One hash shows both that an answer is whole, and that it is the answer to this text. */
static void seal(const struct bytes *text, const char *answer, size_t size,
		 char sum[HASH_TEXT_SIZE])
{
	struct hash hash = hash_begin();

	hash_add(&hash, bytes_text(text), text->size);
	hash_add(&hash, answer, size);
	hash_end_text(&hash, sum);
}

static bool recall(struct gitconfig *config, const char *file, const struct bytes *text)
{
	AUTO(bytes) struct bytes answer = {0};
	char sum[HASH_TEXT_SIZE];
	size_t at = 0;

	if (fs_read(AT_FDCWD, file, 2 * (size_t)GITCONFIG_LIMIT, &answer) < 0 ||
	    answer.size < sizeof(sum))
		return false;

	size_t size = answer.size - sizeof(sum);

	seal(text, answer.data, size, sum);
	if (memcmp(sum, answer.data + size, sizeof(sum)) != 0)
		return false;
	bytes_truncate(&answer, size);
	if (!text_equal(bytes_next(&answer, &at, '\0'), HEADING))
		return false;
	config->had_secret = text_equal(bytes_next(&answer, &at, '\0'), "1");
	for (const char *key, *value;
	     (key = bytes_next(&answer, &at, '\0')) && (value = bytes_next(&answer, &at, '\0'));) {
		strings_add(&config->keys, key);
		strings_add(&config->values, value);
	}
	return true;
}

/* An answer that is lost, or that another start reads while it is half written, is asked for again.
 */
static void keep(const struct gitconfig *config, const char *file, const struct bytes *text)
{
	AUTO(mem) char *dir = path_parent(file);
	AUTO(bytes) struct bytes answer = {0};
	char sum[HASH_TEXT_SIZE];

	bytes_add_field(&answer, HEADING);
	bytes_add_field(&answer, config->had_secret ? "1" : "0");
	for (size_t i = 0; i < config->keys.count; i++) {
		bytes_add_field(&answer, config->keys.items[i]);
		bytes_add_field(&answer, config->values.items[i]);
	}
	seal(text, answer.data, answer.size, sum);
	bytes_add_field(&answer, sum);
	mkdir(dir, 0700);

	AUTO(fd) int fd = fs_open_dir(AT_FDCWD, dir);

	unlinkat(fd, path_name(file), 0);
	best_effort(fs_create(fd, path_name(file), answer.data, answer.size, 0600));
}

void gitconfig_parse(struct gitconfig *config, const char *path, const struct bytes *text,
		     const char *state_dir)
{
	AUTO(bytes) struct bytes listed = {0};
	char slot[HASH_TEXT_SIZE];

	hash_text(path, strlen(path), slot);

	AUTO(mem)
	char *file = state_dir
			     ? text_format("%s/" ANSWERS_DIR "/%.*s", state_dir, SLOT_DIGITS, slot)
			     : NULL;

	if ((file && recall(config, file, text)) || !ask_git(path, text, &listed))
		return;
	take_listing(config, &listed);
	if (file)
		keep(config, file, text);
}

void gitconfig_read(struct gitconfig *config, const char *path, const char *const *words,
		    const char *state_dir)
{
	AUTO(mem) char *real = fs_real_path(path);
	AUTO(bytes) struct bytes text = {0};

	if (!could_read(fs_read(AT_FDCWD, real, GITCONFIG_LIMIT, &text), "git's config"))
		return;
	while (*words && !strcasestr(bytes_text(&text), *words))
		words++;
	if (*words)
		gitconfig_parse(config, path, &text, state_dir);
}

static void add_quoted(struct bytes *out, const char *text, size_t size)
{
	bytes_add_text(out, "\"");
	for (size_t i = 0; i < size; i++) {
		if (strchr("\"\\\n", text[i]))
			bytes_add_text(out, "\\");
		bytes_add(out, text[i] == '\n' ? "n" : &text[i], 1);
	}
	bytes_add_text(out, "\"");
}

void gitconfig_format(const struct gitconfig *config, struct bytes *out)
{
	for (size_t i = 0; i < config->keys.count; i++) {
		const char *key = config->keys.items[i], *value = config->values.items[i];
		const char *first = strchr(key, '.'), *last = strrchr(key, '.');

		if (!first)
			continue;
		bytes_printf(out, "[%.*s%s", (int)(first - key), key, last > first ? " " : "");
		if (last > first)
			add_quoted(out, first + 1, (size_t)(last - first - 1));
		bytes_printf(out, "]\n\t%s = ", last + 1);
		add_quoted(out, value, strlen(value));
		bytes_add_text(out, "\n");
	}
}

void gitconfig_cleanup(struct gitconfig *config)
{
	strings_cleanup(&config->keys);
	strings_cleanup(&config->values);
}
