#include "baseline/infer.h"

#include <string.h>

#include "base/path.h"
#include "overlay/marks.h"

static bool is_from_before_run(const struct run_log *log, const struct entry *entry)
{
	return entry_is_older(entry, log->session->started);
}

/* Something of this type was there, and the host no longer has it. No real entry is born at -1. */
static struct base lost(uint32_t mode)
{
	if (!mode)
		return (struct base){0};
	return (struct base){.entry = {.mode = mode & S_IFMT, .btime = -1},
			     .is_mode_unknown = true};
}

/* A directory keeps its inode, by which its own listing can still be found. */
static struct base lost_as_listed(const struct entry *listed)
{
	struct base base = lost(listed->mode);

	base.entry.inode = S_ISDIR(listed->mode) ? listed->inode : 0;
	return base;
}

/* Overlayfs marks what it copied up, which proves that the host had something there. */
static struct base lost_if_copied_up(const struct base_question *question)
{
	struct version upper = question->upper;
	bool was_copied_up = upper.entry.mode && marks_is_copy(upper.dir, upper.path);

	return lost(was_copied_up ? upper.entry.mode : 0);
}

/* Gives false if the parent was not listed in time. Otherwise *entry may be absent. */
static bool find_listed(struct run_log *log, const struct base_question *question,
			struct entry *entry)
{
	AUTO(mem) char *parent = path_parent(question->path);
	const struct sighting *listing = run_log_find(log, SEEN_LISTING, parent);

	if (!listing || listing->base.entry.inode != question->parent_inode)
		return false;
	*entry = run_log_listed(listing, path_name(question->path));
	return true;
}

/* The host's file as it was when the session first wrote to the path, if that dates from before. */
static const struct base *find_hashed_in_time(struct run_log *log, const char *path)
{
	const struct sighting *seen = run_log_find(log, SEEN_FILE, path);

	if (!seen || !seen->base.has_hash || !is_from_before_run(log, &seen->base.entry))
		return NULL;
	return &seen->base;
}

/* The same directory, whose mode may have changed along with its entries. */
static struct base same_directory(struct run_log *log, const struct base_question *question)
{
	const struct sighting *listing = run_log_find(log, SEEN_LISTING, question->path);
	const struct entry *host = &question->host.entry;

	if (!listing || listing->base.entry.inode != host->inode)
		return (struct base){.entry = *host, .is_mode_unknown = true};

	struct base base = listing->base;

	base.entry = *host;
	base.entry.mode = listing->base.entry.mode;
	return base;
}

static struct base in_unsure_directory(const struct base_question *question)
{
	if (!question->host.entry.mode)
		return lost_if_copied_up(question);
	return (struct base){.entry = question->host.entry, .is_unknown = true};
}

/*
 * The host's directory says nothing of the one that it replaced. Only the old one's listing does.
 */
static struct base in_remade_directory(struct run_log *log, const struct base_question *question)
{
	const struct base *hashed = find_hashed_in_time(log, question->path);
	struct entry listed;

	if (!find_listed(log, question, &listed))
		return in_unsure_directory(question);
	return hashed && hashed->entry.inode == listed.inode ? *hashed : lost_as_listed(&listed);
}

/* The host's entry is absent, or something has happened to it during the run. */
static struct base changed_in_same_directory(struct run_log *log,
					     const struct base_question *question)
{
	const struct entry *host = &question->host.entry;
	const struct base *hashed = find_hashed_in_time(log, question->path);
	bool was_born_in_run = host->btime >= log->session->started;
	struct entry listed;

	if (hashed)
		return *hashed;
	/* No name came or went there, so the entry was changed in place. */
	if (is_from_before_run(log, question->parent))
		return S_ISDIR(host->mode) ? same_directory(log, question) : lost(host->mode);
	if (find_listed(log, question, &listed)) {
		bool is_same_directory = S_ISDIR(listed.mode) && entry_same_version(&listed, host);

		return is_same_directory && !was_born_in_run ? same_directory(log, question)
							     : lost_as_listed(&listed);
	}
	if (!host->mode || was_born_in_run)
		return lost_if_copied_up(question);
	return (struct base){.entry = *host, .is_unknown = true, .is_mode_unknown = true};
}

/*
 * By its ctime, which a rename changes too. A file server's clock may be behind ours, so another
 * version that was seen at the session's first write outranks the ctime.
 */
static bool is_untouched_on_host(struct run_log *log, const struct base_question *question)
{
	const struct entry *host = &question->host.entry;

	if (!host->mode || !is_from_before_run(log, host))
		return false;

	const struct sighting *seen = run_log_find(log, SEEN_FILE, question->path);

	return !seen || entry_is_untouched(&seen->base.entry, host);
}

/*
 * A copy-up that was under way when the path was found untouched has older content, and an older
 * birth time. Within one tick of the clock there is no telling, unless the save came whole.
 */
static bool can_stem_from(const struct entry *upper, const struct sighting *save)
{
	if (!S_ISREG(upper->mode) || !S_ISREG(save->base.entry.mode))
		return true;
	if (save->came_by_rename)
		return upper->btime >= save->base.entry.ctime;
	return upper->btime > save->base.entry.ctime;
}

/* The last save of the host's that the session's entry can stem from; or NULL. */
static const struct base *find_shown_save(struct run_log *log, const struct base_question *question)
{
	const struct base *found = NULL;

	for (const struct sighting *save = run_log_find(log, SEEN_SHOWN, question->path); save;
	     save = run_log_next(log, SEEN_SHOWN, save))
		if (can_stem_from(&question->upper.entry, save))
			found = &save->base;
	return found;
}

/*
 * The base is a version that the session once saw. If the host had saved another before the session
 * wrote, the copy may stem from either. A merge is then right only while the host has that other
 * one, so it becomes the entry of an unknown base. Where it was not seen whole, the hash goes too.
 */
static void doubt_if_saved_again(struct run_log *log, const struct base_question *question,
				 struct baseline_row *row)
{
	const struct sighting *seen = run_log_find(log, SEEN_FILE, question->path);
	const struct entry *at_first_write = seen ? &seen->base.entry : &question->host.entry;
	bool are_files = S_ISREG(question->upper.entry.mode) && S_ISREG(row->base.entry.mode);

	if (!are_files || entry_is_untouched(&row->base.entry, at_first_write))
		return;
	if (!seen || seen->base.is_unknown)
		*row = (struct baseline_row){.base.path = question->path};
	else if (seen->came_by_rename)
		return;
	row->base.entry = at_first_write->mode ? *at_first_write : (struct entry){.mode = S_IFREG};
	row->base.is_unknown = true;
}

static struct baseline_row infer_from_log(struct run_log *log, const struct base_question *question)
{
	const struct sighting *copied = run_log_find(log, SEEN_COPIED, question->path);

	if (copied)
		return (struct baseline_row){.base = copied->base};
	if (question->identity == DIRECTORY_SAME && is_untouched_on_host(log, question))
		return (struct baseline_row){.base.entry = question->host.entry};

	const struct base *save = question->shows_saves ? find_shown_save(log, question) : NULL;
	struct baseline_row row = {0};

	if (save) {
		row = (struct baseline_row){.base = *save, .origin = ORIGIN_SAVE};
		doubt_if_saved_again(log, question, &row);
	} else if (question->identity == DIRECTORY_UNSURE) {
		row.base = in_unsure_directory(question);
	} else if (question->identity == DIRECTORY_REMADE) {
		row.base = in_remade_directory(log, question);
	} else if (question->identity == DIRECTORY_SAME) {
		row.base = changed_in_same_directory(log, question);
	}
	return row;
}

/*
 * Whether the host changed a text file of the session's before anything was known of its content.
 */
static bool is_worth_asking_git(struct run_log *log, const struct base_question *question,
				const struct base *base)
{
	const struct entry *host = &question->host.entry, *upper = &question->upper.entry;
	bool is_deleted = !upper->mode && S_ISREG(base->entry.mode);
	bool is_edited = upper->mode == host->mode && upper->size <= TEXT_LIMIT;

	if (question->identity != DIRECTORY_SAME && question->identity != DIRECTORY_REMADE)
		return false;
	if (!S_ISREG(host->mode) || host->size > TEXT_LIMIT || is_from_before_run(log, host))
		return false;
	if (base->has_hash || (!is_deleted && !is_edited))
		return false;
	return !run_log_find(log, SEEN_SHOWN, question->path);
}

struct baseline_row infer_base(struct evidence *evidence, const struct base_question *question)
{
	struct run_log *log = &evidence->log;
	struct baseline_row row = infer_from_log(log, question);

	row.base.path = question->path;
	if (S_ISDIR(row.base.entry.mode) && base_is_bare(&row.base))
		base_add_hash(&row.base, question->host.dir, question->host.path);
	if (is_worth_asking_git(log, question, &row.base) &&
	    git_base_find_base(&evidence->git, log->session, evidence->texts, &row.base,
			       question->host.entry.mode))
		doubt_if_saved_again(log, question, &row);
	return row;
}

void infer_hash(struct evidence *evidence, struct base *base)
{
	const struct sighting *seen = run_log_find(&evidence->log, SEEN_FILE, base->path);

	if (!seen || !seen->base.has_hash || !entry_is_untouched(&seen->base.entry, &base->entry))
		return;
	memcpy(base->hash, seen->base.hash, HASH_SIZE);
	base->has_hash = true;
}

void evidence_cleanup(struct evidence *evidence)
{
	run_log_cleanup(&evidence->log);
	git_base_files_cleanup(&evidence->git);
	evidence->git = (struct git_base_files){0};
}
