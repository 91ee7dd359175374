/*
 * Git's blob as the base of a file that the host changed before its text was kept. That is right
 * only if the file was clean when the run began, so git is asked then, in the background.
 */
#pragma once

#include <sys/types.h>

#include "baseline/texts.h"
#include "git/blob_reader.h"

/* The question, while git works on it. */
struct git_base_survey {
	const struct session *session;
	pid_t git;
	int fd; /* readable once git has ended; -1 if it is not running */
};

struct git_base_survey git_base_survey_start(const struct session *session);
/* Ends git if it still runs. Only a whole answer counts. */
void git_base_survey_cleanup(struct git_base_survey *survey);

/* The answer, read on first use. */
struct git_base_files {
	bool loaded, is_surveyed;
	struct strings dirty;
	struct strings entries; /* "PATH", then a NUL and its object id; sorted */
	struct strings sizes;	/* likewise, with the size that the index has; read on first use */
	struct blob_reader reader;
};

/* The object id that the index which the session started with has for path, or NULL. */
const char *git_base_find_id(struct git_base_files *files, const struct session *session,
			     const char *path);
/* Adds that to text as a checkout writes it, whether the file was clean or not. */
bool git_base_read_file(struct git_base_files *files, const struct session *session,
			const char *path, struct bytes *text);
/* If git has the text that the path started with, makes that the base, and adds it to any texts. */
bool git_base_find_base(struct git_base_files *files, const struct session *session,
			struct texts *texts, struct base *base, uint32_t mode);
void git_base_files_cleanup(struct git_base_files *files);
