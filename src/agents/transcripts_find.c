#include "agents/transcripts_find.h"

#include <fnmatch.h>
#include <jansson.h>
#include <string.h>
#include <unistd.h>

#include "base/failure.h"
#include "base/fs/tree_walk.h"
#include "base/path.h"

enum {
	BLOCK = 4096,
	LINE_LIMIT = 4 << 20
};

/* Those of codex and of copilot, which keep all projects' in one tree. */
static bool has_header(const char *name)
{
	return (text_after(name, "rollout-") && text_ends_with(name, ".jsonl")) ||
	       text_equal(name, "events.jsonl");
}

const char *transcript_cwd_in(const json_t *line)
{
	const json_t *holder = json_object_get(line, "payload");

	if (!holder)
		holder = json_object_get(json_object_get(line, "data"), "context");
	return json_string_value(json_object_get(holder ? holder : line, "cwd"));
}

bool transcript_names_owner(const char *name)
{
	return has_header(name) || text_equal(name, TRANSCRIPT_MARKER);
}

static void read_first_line(int fd, struct bytes *line)
{
	char block[BLOCK];

	while (line->size < LINE_LIMIT) {
		ssize_t got = pread(fd, block, sizeof(block), (off_t)line->size);

		if (!could_read(got, "a transcript") || got == 0)
			return;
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
	const char *owner = has_header(name) ? transcript_cwd_in(header) : bytes_text(&line);

	return owner && *owner == '/' ? path_absolute("/", owner) : NULL;
}

/*
 * The first line of a rollout holds the whole system prompt, and its directory comes before that.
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

void found_cleanup(struct found *found)
{
	ARRAY_EACH(transcript, found)
		free(transcript->path);
	free(found->items);
	fd_cleanup(&found->root);
}

const char *found_in_layer(const struct found *found, const char *path)
{
	return path_below(path, found->layer->root);
}

/* A rule that is more specific than the history's directory has the last word. */
static bool is_covered_otherwise(const struct found *found, const char *path)
{
	const struct rule *rule = layout_rule_for(&found->session->layout, path);

	return !rule || !path_below(found->history->dir, rule->path);
}

static void find_matching(struct found *found)
{
	const struct history *history = found->history;
	AUTO(tree_walk)
	struct tree_walk walk =
		tree_walk_below(found->root, found_in_layer(found, history->dir), history->dir);
	struct entry entry;

	while (tree_walk_next(&walk)) {
		if (is_covered_otherwise(found, walk.path))
			continue;
		if (walk.type == DT_DIR) {
			tree_walk_enter(&walk);
			continue;
		}
		if (fnmatch(history->pattern, path_below(walk.path, history->dir), FNM_EXTMATCH) !=
		    0)
			continue;
		if (could_read(fs_stat(walk.dir, walk.name, &entry), walk.path) &&
		    S_ISREG(entry.mode))
			*ARRAY_PUSH(found) = (struct transcript){text_copy(walk.path), entry};
	}
	could_read(tree_walk_check(&walk), history->dir);
}

/* One file has a rule of its own, and its directory may be $HOME, which is not to be searched. */
static void find_named(struct found *found)
{
	AUTO(mem) char *path = path_join(found->history->dir, found->history->pattern);
	const struct rule *rule = layout_rule_for(&found->session->layout, path);
	struct entry entry;

	if (!rule || (rule->access != ACCESS_SCRATCH && is_covered_otherwise(found, path)))
		return;
	if (could_read(fs_stat(found->root, found_in_layer(found, path), &entry), path) &&
	    S_ISREG(entry.mode))
		*ARRAY_PUSH(found) = (struct transcript){text_copy(path), entry};
}

int transcripts_layer(const struct session *session, const struct history *history)
{
	const struct rule *rule = layout_rule_for(&session->layout, history->dir);

	while (rule && rule->access == ACCESS_HIDE)
		rule = layout_rule_above(&session->layout, rule);
	return rule ? rule->layer : -1;
}

bool transcripts_are_copied(const struct session *session, const struct history *history)
{
	const struct layout *layout = &session->layout;
	const struct rule *rule = layout_rule_for(layout, history->dir);

	if (!rule || rule->layer < 0)
		return false;

	const struct rule *above = layout_rule_above(layout, rule);

	/* A directory that was absent at first has no overlay, and what is around it hides it. */
	return layout->layers.items[rule->layer].kind == LAYER_PRIVATE ||
	       (rule->type == RULE_ABSENT && above && above->access == ACCESS_HIDE);
}

struct found found_search(const struct session *session, const struct history *history,
			  bool on_host)
{
	size_t index = (size_t)transcripts_layer(session, history);
	struct found found = {.session = session,
			      .history = history,
			      .layer = &session->layout.layers.items[index]};

	found.root = on_host ? fs_open_dir(AT_FDCWD, found.layer->root)
			     : session_open_layer(session, index, "upper");
	if (!could_read(found.root, found.layer->root))
		return found;
	if (strpbrk(history->pattern, "*?["))
		find_matching(&found);
	else
		find_named(&found);
	return found;
}
