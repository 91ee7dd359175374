/* The hosts that "ephemeral allow" and "ephemeral trust" have admitted. See docs/formats.md. */
#pragma once

#include "base/error.h"
#include "base/text.h"

/* Each is one file, which no sandbox can see. */
enum admission_scope {
	ADMITTED_FOR_SESSION,
	ADMITTED_ALWAYS,
	ADMITTED_BY_TRUST, /* for as long as the project's files name the host */
};

struct admissions {
	char *dir, *name;
	char *subject;	      /* the workspace, for whoever reads the file */
	struct strings hosts; /* values as --allow-host takes them */
};

/* owner is the workspace; or for a session, its directory. What cannot be read admits nothing. */
struct admissions admissions_read(enum admission_scope scope, const char *config_dir,
				  const char *owner);
/* Reads the file anew under a lock, and changes it. Either list may be NULL. */
MUST_CHECK int admissions_change(struct admissions *admissions, const struct strings *added,
				 const struct strings *removed, struct error *err);
void admissions_cleanup(struct admissions *admissions);
