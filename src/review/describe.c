#include "review/describe.h"

#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/escape.h"
#include "base/failure.h"
#include "base/path.h"
#include "review/words.h"

enum {
	SHORT_ID = 7
};

static void add_escaped(struct bytes *out, const char *text)
{
	escape_add(out, text, strlen(text));
}

char describe_kind(enum change_kind kind)
{
	static const char letters[] = {[CHANGE_ADDED] = 'A',
				       [CHANGE_MODIFIED] = 'M',
				       [CHANGE_DELETED] = 'D',
				       [CHANGE_MODE] = 'M',
				       [CHANGE_TYPE] = 'T'};

	return letters[kind];
}

char describe_letter(const struct delta *delta)
{
	if (delta_is_rename(delta))
		return 'R';
	return describe_kind(delta->change->kind);
}

const char *describe_type(uint32_t mode)
{
	switch (mode & S_IFMT) {
	case S_IFREG:
		return "file";
	case S_IFDIR:
		return "directory";
	case S_IFLNK:
		return "symlink";
	case S_IFIFO:
		return "FIFO";
	case S_IFSOCK:
		return "socket";
	default:
		return "device";
	}
}

void describe_place(struct bytes *out, const struct changes *changes, const char *path)
{
	const char *home = changes->session->layout.home;
	const char *rest = home && strlen(home) > 1 ? path_below(path, home) : NULL;

	if (rest)
		bytes_add_text(out, *rest ? "~/" : "~");
	add_escaped(out, rest ? rest : path);
}

/* Whether a name, given back as an argument in this directory, would stand for another change. */
static bool means_another(const struct changes *changes, const char *name)
{
	static char *cwd;

	if (!cwd)
		cwd = getcwd(NULL, 0);
	if (!cwd || text_equal(cwd, changes->session->layout.workspace))
		return false;

	AUTO(mem) char *other = path_join(cwd, name);

	return changes_lie_at(changes, other);
}

void describe_path(struct bytes *out, const struct changes *changes, const char *path)
{
	const char *rest = path_below(path, changes->session->layout.workspace);

	if (!rest || means_another(changes, rest)) {
		describe_place(out, changes, path);
		return;
	}
	/* A directory named "~" must not pass for the home directory. */
	if (path_below(rest, "~"))
		bytes_add_text(out, "./");
	add_escaped(out, *rest ? rest : ".");
}

void describe_ref_name(struct bytes *out, const char *name)
{
	const char *rest = text_after(name, "refs/heads/");

	if (!rest && (rest = text_after(name, "refs/tags/")))
		bytes_add_text(out, "tag ");
	if (!rest)
		rest = text_after(name, "refs/");
	add_escaped(out, rest ? rest : name);
}

void describe_repository(struct bytes *out, const struct changes *changes,
			 const struct repository_change *repository)
{
	const struct session *session = changes->session;
	const char *dir = session->repositories.items[repository->index].git_dir;

	if (text_equal(dir, session->layout.git_dir))
		return;
	bytes_add_text(out, " in ");
	describe_path(out, changes, dir);
}

/* The refs of a submodule would pass for the workspace's own. */
void describe_ref(struct bytes *out, const struct changes *changes,
		  const struct repository_change *repository, const struct ref_change *ref)
{
	describe_ref_name(out, ref->move.name);
	describe_repository(out, changes, repository);
}

void describe_name(struct bytes *out, const struct changes *changes, const struct delta *delta)
{
	const char *slash = delta_is_dir(delta) ? "/" : "";

	if (delta_is_rename(delta)) {
		describe_path(out, changes, delta->old->path);
		bytes_printf(out, "%s -> ", slash);
	}
	describe_path(out, changes, delta->change->path);
	bytes_add_text(out, slash);
}

static void add_type(struct bytes *out, uint32_t mode, const struct bytes *content)
{
	bytes_add_text(out, describe_type(mode));
	if (S_ISLNK(mode) && content->size > 0) {
		bytes_add_text(out, " to ");
		escape_add(out, content->data, content->size);
	}
}

static void add_types(struct bytes *out, const struct delta *delta,
		      const struct comparison *comparison)
{
	uint32_t old = delta_entry(delta, SIDE_HOST)->mode & S_IFMT;
	uint32_t new = delta_entry(delta, SIDE_SESSION)->mode &S_IFMT;

	bool changes_type_or_target = old != new || (S_ISLNK(old) && comparison->form != FORM_NONE);
	bool both = old && changes_type_or_target && new;
	uint32_t type = new ? new : old;

	if (!both && (S_ISREG(type) || S_ISDIR(type)))
		return;
	words_comma(out);
	add_type(out, type, new ? &comparison->after : &comparison->before);
	if (both) {
		bytes_add_text(out, ", was ");
		add_type(out, old, &comparison->before);
	}
}

static void add_sizes(struct bytes *out, const struct delta *delta, const char *what)
{
	const struct entry *old = delta_entry(delta, SIDE_HOST);
	const struct entry *new = delta_entry(delta, SIDE_SESSION);

	words_comma(out);
	bytes_printf(out, "%s, ", what);
	if (S_ISREG(old->mode))
		words_size(out, old->size);
	if (S_ISREG(old->mode) && S_ISREG(new->mode))
		bytes_add_text(out, " -> ");
	if (S_ISREG(new->mode))
		words_size(out, new->size);
}

static void add_modes(struct bytes *out, const struct delta *delta)
{
	uint32_t old = delta_entry(delta, SIDE_HOST)->mode;
	uint32_t new = delta_entry(delta, SIDE_SESSION)->mode;

	if (!delta_has_notable_mode(delta))
		return;
	words_comma(out);
	if ((old & S_IFMT) == (new &S_IFMT))
		bytes_printf(out, "mode %03o -> %03o", old & 07777, new & 07777);
	else
		bytes_printf(out, "mode %03o", new & 07777);
}

static void add_fact(struct bytes *out, bool holds, const char *fact)
{
	if (!holds)
		return;
	words_comma(out);
	bytes_add_text(out, fact);
}

void describe_facts(struct bytes *out, const struct delta *delta,
		    const struct comparison *comparison)
{
	const struct entry *new = delta_entry(delta, SIDE_SESSION);

	if (delta->moved_files > 0)
		words_count(out, delta->moved_files, "file");
	add_types(out, delta, comparison);
	if (comparison->form == FORM_BINARY || comparison->form == FORM_HUGE)
		add_sizes(out, delta, comparison->form == FORM_HUGE ? "large" : "binary");
	add_fact(out, S_ISREG(new->mode) && new->size == 0 && !delta->old, "empty");
	add_modes(out, delta);
	add_fact(out, comparison->encoding, "in ");
	if (comparison->encoding)
		add_escaped(out, comparison->encoding);
	add_fact(out, delta->change->merged, "merged with the host's edits");
	add_fact(out, delta->change->is_on_host, "as your files have it already");
	add_fact(out, delta->change->attrs_differ, "extended attributes");
	add_fact(out, delta_has_notable_links(delta),
		 new->links > 1 ? "hard link" : "no longer a hard link");
}

static void add_value(struct bytes *out, const char *value)
{
	const char *target = text_after(value, "ref: ");

	if (target)
		describe_ref_name(out, target);
	else
		escape_add(out, value, strnlen(value, SHORT_ID));
}

static void add_quoted(struct bytes *out, const char *before, const char *text)
{
	bytes_printf(out, "%s\"", before);
	add_escaped(out, text);
	bytes_add_text(out, "\"");
}

void describe_commit_counts(struct bytes *out, size_t made, size_t fetched)
{
	if (made + fetched == 0)
		return;
	words_comma(out);
	words_count(out, made ? made : fetched, made ? "new commit" : "fetched commit");
	if (made == 0 || fetched == 0)
		return;
	bytes_add_text(out, " and ");
	words_number(out, fetched);
	bytes_add_text(out, " fetched");
}

static void add_commits(struct bytes *out, const struct ref_change *ref, size_t fetched)
{
	const char *before = ref->gained > ref->subjects.count ? ": ..., " : ": ";

	describe_commit_counts(out, ref->gained - fetched, fetched);
	ARRAY_EACH(subject, &ref->subjects) {
		add_quoted(out, before, *subject);
		before = ", ";
	}
}

static void add_values(struct bytes *out, const struct git_move *move)
{
	words_comma(out);
	if (!move->new) {
		bytes_add_text(out, "deleted, was ");
		add_value(out, move->old ? move->old : "");
		return;
	}
	if (move->old) {
		add_value(out, move->old);
		bytes_add_text(out, " -> ");
	} else {
		bytes_add_text(out, "created at ");
	}
	add_value(out, move->new);
}

/* A rebase or an amendment brings the same subject back. */
static void add_dropped(struct bytes *out, const struct ref_change *ref)
{
	size_t named = 0;

	add_fact(out, true, "drops ");
	words_count(out, ref->lost, "commit");
	ARRAY_EACH(subject, &ref->dropped)
		if (!strings_contain(&ref->subjects, *subject))
			add_quoted(out, named++ ? ", " : " (", *subject);
	bytes_add_text(out, named ? ")" : "");
}

/* What is lost comes first, since a long line is cut at its end. */
void describe_move(struct bytes *out, const struct ref_change *ref, const struct content_tip *tip)
{
	const struct git_move *move = &ref->move;

	add_fact(out, ref->saved_aside, "saved under refs/ephemeral/");
	if (move->message) {
		words_comma(out);
		add_quoted(out, move->new ? "new entry: " : "drops the entry ", move->message);
		return;
	}
	if (ref->lost > 0)
		add_dropped(out, ref);
	if (ref->gained == 0) {
		add_values(out, move);
		describe_commit_counts(out, tip ? tip->made : 0, tip ? tip->fetched : 0);
		return;
	}
	add_fact(out, !move->old, "created");
	add_commits(out, ref, tip ? MIN(tip->fetched, ref->gained) : 0);
}

void describe_difference(struct bytes *out, const struct git_content *content,
			 const struct content_path *path)
{
	static const char *const words[DIFFERENCE_COUNT] = {
		[DIFFERENCE_NONE] = "committed",
		[DIFFERENCE_FETCHED] = "fetched with ",
		[DIFFERENCE_EARLIER] = "an earlier version is committed",
		[DIFFERENCE_OTHER_VERSION] = "committed otherwise than the file is",
		[DIFFERENCE_NO_CHANGE] = "committed, but not changed as a file",
		[DIFFERENCE_STAGED] = "staged only",
		[DIFFERENCE_OTHER_REF] = "only in ",
		[DIFFERENCE_REMOVED] = "committed, and later removed",
		[DIFFERENCE_IGNORED] = "added by force, although ignored",
	};

	add_fact(out, true, words[path->difference]);
	if (path->difference == DIFFERENCE_FETCHED || path->difference == DIFFERENCE_OTHER_REF)
		describe_ref_name(
			out,
			content->tips.items[content->revisions.items[path->telling->revision].tip]
				.name);
}

void describe_detail(struct detail *detail, const struct changes *changes,
		     const struct delta *delta)
{
	AUTO(comparison) struct comparison comparison = {0};
	struct error err;

	*detail = (struct detail){0};
	if (comparison_make_readable(&comparison, changes, delta, COUNTING_LIMIT, &err) < 0) {
		failure_note_fault(&err);
		bytes_add_text(&detail->facts, "cannot be read");
		return;
	}
	describe_facts(&detail->facts, delta, &comparison);
	if (S_ISREG(delta_entry(delta, SIDE_SESSION)->mode))
		detail->added = comparison.hunks.added;
	if (S_ISREG(delta_entry(delta, SIDE_HOST)->mode))
		detail->removed = comparison.hunks.removed;
}

void detail_cleanup(struct detail *detail)
{
	bytes_cleanup(&detail->facts);
}

char *describe_state(const struct session *state)
{
	return text_format("%s%s", state->name, state->checkpoint ? state->checkpoint : "");
}
