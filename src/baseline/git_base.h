/*
 * Git's blob as the base of a file that the host changed before its text was kept. That is right
 * only if the file was clean when the run began, so git is asked then, in the background.
 */
#pragma once

#include <sys/types.h>

#include "baseline/texts.h"

/* The question, while git works on it. */
struct clean_survey {
	const struct session *session;
	pid_t git;
	int fd; /* readable once git has ended; -1 if it is not running */
};

struct clean_survey clean_survey_start(const struct session *session);
/* Ends git if it still runs. Only a whole answer counts. */
void clean_survey_cleanup(struct clean_survey *survey);

/* The answer, read on first use. */
struct clean_files {
	bool loaded, is_surveyed;
	struct strings dirty;
	struct strings entries; /* "PATH", then a NUL and its object id; sorted */
};

/* The object id that the index which the session started with has for path, or NULL. */
const char *clean_find_id(struct clean_files *files, const struct session *session,
			  const char *path);
/* Adds that to text as a checkout writes it, whether the file was clean or not. */
bool clean_read_file(struct clean_files *files, const struct session *session, const char *path,
		     struct bytes *text);
/* If git has the text that the path started with, makes that the base, and adds it to any texts. */
bool clean_find_base(struct clean_files *files, const struct session *session, struct texts *texts,
		     struct base *base, uint32_t mode);
void clean_files_cleanup(struct clean_files *files);
