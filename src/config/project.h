/* A workspace's own .ephemeral.conf, which a stranger or an agent may have written. */
#pragma once

#include "config/approvals.h"
#include "config/network_options.h"
#include "config/settings.h"

#define PROJECT_FILE ".ephemeral.conf"

struct project {
	const char *workspace; /* borrowed */
	char *path;	       /* NULL if there is no such file */
	struct setting_list lines;
	struct approval approval; /* of the very bytes that the lines came from */
	enum approval_state trust;
};

/* Reads the host's file, never a session's. */
MUST_CHECK int project_read(struct project *project, const char *config_dir, const char *workspace,
			    struct error *err);
/* Whether a line can only take something away, whatever else is set. */
bool project_always_narrows(const struct project *project, const struct setting *line);
bool project_sets(const struct project *project, const char *key);
/*
 * Moves the lines that narrow or are trusted into settings, and warns of the others. net is what
 * the run would have without the file; it is needed only if the file sets that.
 */
void project_apply(struct project *project, struct settings *settings, enum network_mode net,
		   struct strings *warnings);
void project_cleanup(struct project *project);
