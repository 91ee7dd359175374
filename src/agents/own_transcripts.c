#include "agents/own_transcripts.h"

#include <string.h>
#include <unistd.h>

#include "agents/prompt_text.h"
#include "agents/transcript_formats.h"
#include "agents/transcripts_find.h"
#include "agents/transcripts_seed.h"
#include "base/clock.h"
#include "base/failure.h"
#include "base/fs/copy.h"
#include "base/path.h"
#include "base/zone.h"

struct written {
	char *path;
	int layer;
	int64_t mtime;
};

struct written_list {
	struct written *items;
	size_t count, capacity;
};

static void written_list_cleanup(struct written_list *list)
{
	ARRAY_EACH(written, list)
		free(written->path);
	free(list->items);
}

static int oldest_first(const void *a, const void *b)
{
	int64_t left = ((const struct written *)a)->mtime,
		right = ((const struct written *)b)->mtime;

	return (left > right) - (left < right);
}

static void find_written(const struct session *session, struct written_list *list)
{
	AUTO(strings) struct strings copies = {0};

	transcripts_seed_read(session, &copies);
	ARRAY_EACH(history, &session->layout.histories) {
		int layer = transcripts_layer(session, history);

		if (layer < 0)
			continue;

		AUTO(found) struct found found = found_search(session, history, false);

		ARRAY_EACH(transcript, &found) {
			AUTO(mem)
			char *version =
				transcripts_seed_describe(transcript->path, &transcript->entry);

			if (transcript_agent(transcript->path) && !strings_search(&copies, version))
				*ARRAY_PUSH(list) =
					(struct written){text_copy(transcript->path), layer,
							 transcript->entry.mtime};
		}
	}
	mem_sort(list->items, list->count, sizeof(*list->items), oldest_first);
}

void own_transcripts_note(const struct session *session, struct conversations *conversations)
{
	AUTO(written_list) struct written_list list = {0};

	find_written(session, &list);
	ARRAY_EACH(written, &list) {
		const char *path = written->path;
		const char *root = session->layout.layers.items[written->layer].root;
		AUTO(fd) int upper = session_open_layer(session, (size_t)written->layer, "upper");
		AUTO(fd) int fd = fs_open_file(upper, path_below(path, root));
		AUTO(mem) char *id = could_read(fd, path) ? transcript_id(fd, path) : NULL;

		if (!id)
			continue;

		AUTO(mem) char *cwd = transcript_cwd(fd, path);
		bool is_inside = path_is_plain(cwd) && path_below(cwd, session->layout.workspace);

		conversations_set(conversations, transcript_agent(path), id, path,
				  is_inside ? cwd : session->cwd);
		if (conversations->task)
			continue;

		AUTO(mem) char *prompt = transcript_first_prompt(fd, path, session->created);

		conversations->task = prompt_text_shorten(prompt);
	}
}

/* Gives the session's file, which is made from the host's if it has none; or FS_ABSENT. */
static int open_copy(int upper, const char *relative, const char *path, bool *is_hosts)
{
	AUTO(mem) char *parent = path_parent(relative);
	AUTO(fd) int host = fs_open_file(AT_FDCWD, path);
	struct entry ours, theirs = {0};

	if (fs_stat(upper, relative, &ours) < 0 || (host >= 0 && fs_stat(host, "", &theirs) < 0))
		return -1;
	*is_hosts = !ours.mode || (ours.size == theirs.size && ours.mtime == theirs.mtime);
	if (S_ISREG(ours.mode))
		return fs_open(upper, relative, O_WRONLY);
	if (ours.mode || host < 0)
		return FS_ABSENT;

	AUTO(fd) int dir = fs_make_dirs(upper, parent, 0700);

	if (dir < 0)
		return fs_is_missing(errno) ? FS_ABSENT : -1;

	AUTO(fd)
	int fd = openat(dir, path_name(path), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	return fd < 0 || copy_content(host, fd, theirs.size) < 0 ? -1 : fd_take(&fd);
}

int own_transcripts_put_first(const struct session *session,
			      const struct conversation *conversation, struct bytes *copies)
{
	const char *path = conversation->path;
	const struct rule *rule = layout_rule_for(&session->layout, path);

	/* Where transcripts are reviewed, the copy would be a change. */
	if (!transcript_agent(path) || !rule || rule->layer < 0 ||
	    zone_is_reviewed(&session->layout, path))
		return 0;

	const char *relative = path_below(path, session->layout.layers.items[rule->layer].root);
	AUTO(fd) int upper = session_open_layer(session, (size_t)rule->layer, "upper");
	AUTO(mem) char *mark = transcript_latest_mark(path);
	bool is_hosts = false;
	AUTO(fd) int fd = open_copy(upper, relative, path, &is_hosts);
	struct entry entry;

	if (fd < 0)
		return fd == FS_ABSENT ? 0 : -1;
	if (lseek(fd, 0, SEEK_END) < 0 || fd_write(fd, mark, strlen(mark)) < 0 ||
	    copy_set_mtime(fd, NULL, clock_now()) < 0 || fs_stat(fd, "", &entry) < 0)
		return -1;

	AUTO(mem) char *version = transcripts_seed_describe(path, &entry);

	if (is_hosts)
		bytes_add_field(copies, version);
	return 0;
}

bool own_transcripts_is_untouched(const struct session *session,
				  const struct conversation *conversation)
{
	const char *path = conversation->path;
	const struct rule *rule = layout_rule_for(&session->layout, path);
	AUTO(strings) struct strings copies = {0};
	struct entry entry;

	if (!rule || rule->layer < 0)
		return false;

	const char *relative = path_below(path, session->layout.layers.items[rule->layer].root);
	AUTO(fd) int upper = session_open_layer(session, (size_t)rule->layer, "upper");

	if (!could_read(fs_stat(upper, relative, &entry), path))
		return false;

	AUTO(mem) char *version = transcripts_seed_describe(path, &entry);

	transcripts_seed_read(session, &copies);
	return strings_search(&copies, version);
}
