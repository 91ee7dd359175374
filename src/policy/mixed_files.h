/* The files that mix settings with secrets, and are shown as copies without the secrets. */
#pragma once

#include "config/secrets/secrets.h"
#include "policy/profiles.h"
#include "policy/references/references.h"

struct mixed_file {
	char *path;	     /* without symlinks */
	bool lists_projects; /* see config/secrets/projects.h; the syntax then does not apply */
	enum secret_syntax syntax;
};

struct mixed_files {
	struct mixed_file *items;
	size_t count, capacity;
	char *servers_file;   /* of which only the servers are reviewed (overlay/servers.h); or NULL
			       */
	struct strings whole; /* those that the user has asked to have as they are */
};

enum {
	MIXED_FILE_LIMIT = 64 << 20
};

struct policy;

/* Fills policy->mixed with those that the layout shows. git_files are git's config files. */
MUST_CHECK int mixed_files_choose(struct policy *policy, const struct active_settings *active,
				  const struct strings *remembered, const struct strings *git_files,
				  const struct references *references, struct error *err);
bool mixed_files_has(const struct mixed_files *files, const char *path);
void mixed_files_cleanup(struct mixed_files *files);
