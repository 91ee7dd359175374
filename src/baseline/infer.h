/*
 * The one question that is asked of all that was recorded during a run: what did the host have at
 * this path? Without any record the answer rests on time stamps alone, and is safe. Each record
 * only turns a base that would be unknown or lost into a known one, which spares a false conflict.
 */
#pragma once

#include "baseline/baseline.h"
#include "baseline/git_base.h"
#include "baseline/run_log.h"

struct evidence {
	struct run_log log;
	struct git_base_files git;
	struct texts *texts; /* if set, where the base texts that git gives are kept */
};

/* How sure it is that a directory on the host is the one that the run started with. */
enum directory_identity {
	DIRECTORY_SAME,
	DIRECTORY_NEW, /* there was none */
	DIRECTORY_UNSURE,
	DIRECTORY_REMADE, /* the run started with a known one, which is gone or was replaced */
};

/* A path for which there is no base yet. */
struct base_question {
	const char *path;
	struct version host, upper;
	/* Of the directory that holds it. */
	enum directory_identity identity;
	const struct entry *parent; /* as the host has it now */
	uint64_t parent_inode;	    /* as the run started with it */
	bool shows_saves;	    /* what the host saves there can reach the session */
};

/* The row has the question's path. */
struct baseline_row infer_base(struct evidence *evidence, const struct base_question *question);
/* Gives a bare base the hash that was taken of the same version during the run, if any was. */
void infer_hash(struct evidence *evidence, struct base *base);
void evidence_cleanup(struct evidence *evidence);
