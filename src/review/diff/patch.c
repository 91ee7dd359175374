#include "review/diff/patch.h"

#include <limits.h>
#include <string.h>

#include "base/hash.h"
#include "base/path.h"
#include "git/blob.h"
#include "git/libgit.h"

enum {
	CONFIG_LIMIT = 1 << 20,
	SHA1_TEXT_LENGTH = 40
};

size_t patch_split(const struct delta *delta, struct delta parts[2])
{
	uint32_t old = delta_entry(delta, SIDE_HOST)->mode & S_IFMT;
	uint32_t new = delta_entry(delta, SIDE_SESSION)->mode &S_IFMT;
	size_t count = 0;

	if (old == new) {
		parts[0] = *delta;
		return comparison_has_content(old);
	}
	if (comparison_has_content(old))
		parts[count++] = (struct delta){.change = delta->change, .old = delta->old};
	if (comparison_has_content(new))
		parts[count++] = (struct delta){.change = delta->change, .new = delta->new};
	return count;
}

/* Git refuses every spelling that some filesystem takes for the name. */
static bool is_spelling_of(const char *component, const char *name)
{
	size_t length = strlen(name);

	return strncasecmp(component, name, length) == 0 &&
	       strchr("/\\:", component[length + strspn(component + length, ". ")]);
}

bool patch_can_name(const struct changes *changes, const struct change *change)
{
	const char *name = changes_name(changes, change);
	bool link = S_ISLNK(change->host.mode) || S_ISLNK(change->upper.mode);

	if (change->git != GIT_NONE || !changes_in_workspace(changes, change) ||
	    strlen(name) >= PATH_MAX)
		return false;
	for (const char *at = name; at; at = strpbrk(at, "/\\")) {
		at += strspn(at, "/\\");
		if (is_spelling_of(at, ".git") || is_spelling_of(at, "git~1") ||
		    (link && is_spelling_of(at, ".gitmodules")))
			return false;
	}
	return true;
}

static bool needs_quotes(unsigned char byte)
{
	return byte < ' ' || byte > '~' || byte == '"' || byte == '\\';
}

static void add_quoted_name(struct bytes *out, const struct changes *changes, const char *prefix,
			    const struct change *change)
{
	const char *name = changes_name(changes, change);
	bool quoted = false;

	for (const char *at = name; *at; at++)
		quoted |= needs_quotes((unsigned char)*at);
	bytes_add_text(out, quoted ? "\"" : "");
	bytes_add_text(out, prefix);
	for (; *name; name++) {
		if (*name == '"' || *name == '\\')
			bytes_printf(out, "\\%c", *name);
		else if (*name == '\n' || *name == '\t')
			bytes_add_text(out, *name == '\n' ? "\\n" : "\\t");
		else if (needs_quotes((unsigned char)*name))
			bytes_printf(out, "\\%03o", (unsigned char)*name);
		else
			bytes_add(out, name, 1);
	}
	bytes_add_text(out, quoted ? "\"" : "");
}

static unsigned git_mode(const struct delta *part, enum side side)
{
	uint32_t mode = delta_entry(part, side)->mode;

	if (S_ISREG(mode))
		return mode & S_IXUSR ? GIT_FILEMODE_BLOB_EXECUTABLE : GIT_FILEMODE_BLOB;
	return mode & S_IFMT;
}

void patch_add_header(struct bytes *out, const struct changes *changes, const struct delta *part,
		      patch_namer *name)
{
	unsigned old = git_mode(part, SIDE_HOST), new = git_mode(part, SIDE_SESSION);

	bytes_add_text(out, "diff --git ");
	name(out, changes, "a/", part->old ? part->old : part->change);
	bytes_add_text(out, " ");
	name(out, changes, "b/", part->change);
	bytes_add_text(out, "\n");
	if (!old != !new)
		bytes_printf(out, "%s file mode %06o\n", new ? "new" : "deleted", old | new);
	else if (old != new)
		bytes_printf(out, "old mode %06o\nnew mode %06o\n", old, new);
	if (!delta_is_rename(part))
		return;
	bytes_printf(out, "similarity index %d%%\nrename from ", part->similarity);
	name(out, changes, "", part->old);
	bytes_add_text(out, "\nrename to ");
	name(out, changes, "", part->new);
	bytes_add_text(out, "\n");
}

static void add_label(struct bytes *out, const struct changes *changes, const char *prefix,
		      const struct change *change, patch_namer *name)
{
	if (change)
		name(out, changes, prefix, change);
	else
		bytes_add_text(out, "/dev/null");
	/* The tab tells patch(1) and git where a name with spaces ends. */
	if (change && name == add_quoted_name && strchr(changes_name(changes, change), ' '))
		bytes_add_text(out, "\t");
	bytes_add_text(out, "\n");
}

void patch_add_labels(struct bytes *out, const struct changes *changes, const struct delta *part,
		      patch_namer *name)
{
	bytes_add_text(out, "--- ");
	add_label(out, changes, "a/", part->old, name);
	bytes_add_text(out, "+++ ");
	add_label(out, changes, "b/", part->new, name);
}

struct patch_writer patch_begin(const struct changes *changes, FILE *out)
{
	const char *dir = changes->session->layout.git_common_dir;
	AUTO(mem) char *path = path_join(dir ? dir : "", "config");
	AUTO(bytes) struct bytes config = {0};

	return (struct patch_writer){
		.changes = changes,
		.out = out,
		.sha256 = dir && fs_read(AT_FDCWD, path, CONFIG_LIMIT, &config) == 0 &&
			  strcasestr(bytes_text(&config), "objectformat = sha256")};
}

/* Without content, the id of a file that is not there. */
static void add_id(struct bytes *out, bool sha256, const struct bytes *content)
{
	char text[HASH_TEXT_SIZE] = "";

	if (content)
		blob_id(content, sha256, text);
	else
		memset(text, '0', sha256 ? HASH_TEXT_SIZE - 1 : SHA1_TEXT_LENGTH);
	bytes_add_text(out, text);
}

static void add_index(struct bytes *out, bool sha256, const struct delta *part,
		      const struct comparison *comparison)
{
	bytes_add_text(out, "index ");
	add_id(out, sha256, part->old ? &comparison->before : NULL);
	bytes_add_text(out, "..");
	add_id(out, sha256, part->new ? &comparison->after : NULL);
	if (git_mode(part, SIDE_HOST) == git_mode(part, SIDE_SESSION))
		bytes_printf(out, " %06o", git_mode(part, SIDE_HOST));
	bytes_add_text(out, "\n");
}

/* libgit2 takes no modes with buffers, so only the body of its patch is of use. */
static int write_binary(FILE *out, const struct comparison *comparison, struct error *err)
{
	const struct bytes *before = &comparison->before, *after = &comparison->after;
	git_diff_options options;
	git_patch *patch = NULL;
	git_buf text = {0};
	const char *body = NULL;

	libgit_start();
	git_diff_options_init(&options, GIT_DIFF_OPTIONS_VERSION);
	options.flags = GIT_DIFF_FORCE_BINARY | GIT_DIFF_SHOW_BINARY;
	if (git_patch_from_buffers(&patch, bytes_text(before), before->size, NULL,
				   bytes_text(after), after->size, NULL, &options) == 0 &&
	    git_patch_to_buf(&text, patch) == 0)
		body = strstr(text.ptr, "GIT binary patch\n");

	int result = body ? 0 : libgit_error(err, "encode a binary file");

	if (body)
		fputs(body, out);
	git_buf_dispose(&text);
	git_patch_free(patch);
	return result;
}

static void write_hunks(FILE *out, const struct hunks *hunks)
{
	ARRAY_EACH(hunk, hunks) {
		fprintf(out, "%s\n", hunk->header);
		for (size_t i = hunk->first; i < hunk->first + hunk->count; i++) {
			const struct line *line = &hunks->lines.items[i];

			fputc(line->origin, out);
			fwrite(line->text, 1, line->size, out);
			if (line->text[line->size - 1] != '\n')
				fputs("\n\\ No newline at end of file\n", out);
		}
	}
}

static void write_piece(FILE *out, const struct line *piece, enum word_form form, bool is_last)
{
	bool has_newline = piece->text[piece->size - 1] == '\n';
	bool is_porcelain = form == WORD_FORM_PORCELAIN;
	size_t size = piece->size - has_newline;

	if (size > 0 || piece->origin == '=') {
		fputs(word_diff_opening(form, piece->origin), out);
		fwrite(piece->text, 1, size, out);
		fputs(is_porcelain ? "\n" : word_diff_closing(form, piece->origin), out);
	}
	if (has_newline || is_last)
		fputs(is_porcelain ? "~\n" : "\n", out);
}

static int write_words(const struct patch_writer *writer, const struct hunks *hunks,
		       struct error *err)
{
	ARRAY_EACH(hunk, hunks) {
		AUTO(word_pieces) struct word_pieces pieces = {0};

		if (word_diff_of_hunk(&pieces, hunks, hunk, CUT_AT_SPACE, err) < 0)
			return -1;
		fprintf(writer->out, "%s\n", hunk->header);
		ARRAY_EACH(piece, &pieces)
			write_piece(writer->out, piece, writer->words,
				    piece == &pieces.items[pieces.count - 1]);
	}
	return 0;
}

int patch_write(const struct patch_writer *writer, const struct delta *part,
		const struct comparison *comparison, struct error *err)
{
	AUTO(bytes) struct bytes header = {0};
	bool content_differs = comparison->form != FORM_NONE || !part->old || !part->new;

	if (!content_differs && !delta_is_rename(part) &&
	    git_mode(part, SIDE_HOST) == git_mode(part, SIDE_SESSION))
		return 0;
	patch_add_header(&header, writer->changes, part, add_quoted_name);
	if (content_differs)
		add_index(&header, writer->sha256, part, comparison);
	if (comparison->form == FORM_TEXT && comparison->hunks.count > 0)
		patch_add_labels(&header, writer->changes, part, add_quoted_name);
	fputs(header.data, writer->out);
	if (comparison->form == FORM_BINARY)
		return write_binary(writer->out, comparison, err);
	if (writer->words)
		return write_words(writer, &comparison->hunks, err);
	write_hunks(writer->out, &comparison->hunks);
	return 0;
}
