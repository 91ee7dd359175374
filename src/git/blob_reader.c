#include "git/blob_reader.h"

#include <string.h>

#include "git/blob.h"
#include "git/repository.h"
#include "git/run.h"
#include "git/smudge.h"

/* With "text" alone a checkout writes LF, unless the config says otherwise. */
#define CONVERTING "filter", "ident", "working-tree-encoding", "eol"

enum {
	CONVERTING_COUNT = 4,
	FIELDS_FOR_EACH = 3 /* the name, the attribute and its value */
};

/* Status 1 says that neither key is set. */
static bool may_write_crlf(const char *tree)
{
	AUTO(bytes) struct bytes out = {0};
	int status = git_ask(&(struct git_call){.work_tree = tree, .out = &out},
			     GIT("config", "--get-regexp", "^core\\.(autocrlf|eol)$"));
	size_t at = 0;

	for (const char *line; (line = bytes_next(&out, &at, '\n'));)
		if (!text_ends_with(line, " false") && !text_ends_with(line, " input") &&
		    !text_ends_with(line, " lf"))
			return true;
	return status != 0 && status != 1;
}

static void begin(struct blob_reader *reader, const struct session *session,
		  const struct repository *repository)
{
	if (reader->tree)
		return;
	reader->tree = repository_work_tree(session, repository->git_dir);
	reader->may_write_crlf = may_write_crlf(reader->tree);
}

/* The answer is "ID blob SIZE", and the content, each with a newline. */
static bool ask_for_blob(struct blob_reader *reader, const char *id, struct bytes *out)
{
	struct dialogue *dialogue = &reader->blobs;
	AUTO(mem) char *question = text_format("%s\n", id);

	if (!dialogue_ask(dialogue, reader->tree, GIT("cat-file", "--batch"), question,
			  strlen(question)) ||
	    !dialogue_hear_fields(dialogue, '\n', 1))
		return false;

	const char *rest = text_after(dialogue->heard.data, id);
	const char *size = rest ? text_after(rest, " blob ") : NULL;
	size_t head = strcspn(dialogue->heard.data, "\n") + 1, at = 0;

	return size && dialogue_hear_size(dialogue, head + strtoull(size, NULL, 10) + 1) &&
	       blob_next_of_batch(&dialogue->heard, &at, out);
}

bool blob_reader_stored(struct blob_reader *reader, const struct session *session,
			const struct repository *repository, const char *id, struct bytes *out)
{
	begin(reader, session, repository);
	if (ask_for_blob(reader, id, out))
		return true;
	dialogue_cleanup(&reader->blobs);
	return blob_read_as_stored(reader->tree, id, out);
}

static bool is_written_as_stored(struct blob_reader *reader, const char *name)
{
	struct dialogue *dialogue = &reader->attributes;
	AUTO(mem) char *question = text_format("./%s", name);
	size_t at = 0;

	if (reader->may_write_crlf)
		return false;
	if (!dialogue_ask(dialogue, reader->tree, GIT("check-attr", "-z", "--stdin", CONVERTING),
			  question, strlen(question) + 1) ||
	    !dialogue_hear_fields(dialogue, '\0', (size_t)CONVERTING_COUNT * FIELDS_FOR_EACH)) {
		dialogue_cleanup(dialogue);
		return false;
	}
	while (bytes_next(&dialogue->heard, &at, '\0')) {
		const char *attribute = bytes_next(&dialogue->heard, &at, '\0');
		const char *value = bytes_next(&dialogue->heard, &at, '\0');
		bool keeps_lf = text_equal(attribute, "eol") && text_equal(value, "lf");

		if (!text_equal(value, "unspecified") && !text_equal(value, "unset") && !keeps_lf)
			return false;
	}
	return true;
}

bool blob_reader_checked_out(struct blob_reader *reader, const struct session *session,
			     const struct repository *repository, const char *name, const char *id,
			     struct bytes *out)
{
	begin(reader, session, repository);
	if (is_written_as_stored(reader, name))
		return blob_reader_stored(reader, session, repository, id, out);
	return smudge_blob(session, repository, name, id, out);
}

void blob_reader_cleanup(struct blob_reader *reader)
{
	dialogue_cleanup(&reader->blobs);
	dialogue_cleanup(&reader->attributes);
	free(reader->tree);
	*reader = (struct blob_reader){0};
}
