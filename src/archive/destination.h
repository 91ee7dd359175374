/* Where an archive goes: a file that appears only when it is whole, or a pipe. */
#pragma once

#include "base/error.h"

struct destination {
	const char *path;
	const char *filter; /* libarchive's name for the compression, or NULL */
	int fd;
	int dir;	    /* -1 where fd is written to as it is */
	bool awaits_reader; /* into a pipe, it is published only once all of it has been read */
	char *staged;	    /* the name in dir under which it lies meanwhile, if it has one */
};

#define DESTINATION_INIT ((struct destination){.fd = -1, .dir = -1})

/* Finds what can be found before there is anything to write. "-" is standard output. */
MUST_CHECK int destination_check(const char *path, struct error *err);
MUST_CHECK int destination_open(struct destination *destination, const char *path,
				struct error *err);
/* Whether path leads to the same file as an archive that goes to output. */
bool destination_is(const char *output, const char *path);
/* Makes it durable, and gives it its name. */
MUST_CHECK int destination_publish(struct destination *destination, struct error *err);
/* Removes what was not published. */
void destination_cleanup(struct destination *destination);
