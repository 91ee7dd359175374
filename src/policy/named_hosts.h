/* Opens the hosts that the user has already named: a model, registries, MCP servers, remotes. */
#pragma once

#include "policy/policy.h"

/* What the two questions of one policy share. Only active is set at first. */
struct named_hosts {
	const struct active_settings *active;
	bool is_searched;
	struct setting_list users;
};

void named_hosts_cleanup(struct named_hosts *named);

/* remotes are URLs from git's config. What the workspace's files name needs the user's trust. */
MUST_CHECK int named_hosts_admit(struct policy *policy, const struct settings *settings,
				 struct named_hosts *named, const struct setting_list *remotes,
				 struct error *err);
struct secret_hosts {
	struct secret_host *items;
	size_t count, capacity;
};

/*
 * The base URLs that the user has set, in a variable, a file or the command's flags. untrusted gets
 * those of the workspace's files that are not among them.
 */
MUST_CHECK int named_hosts_of_model(const struct policy *policy, const struct settings *settings,
				    struct named_hosts *named, struct secret_hosts *hosts,
				    struct setting_list *untrusted, struct error *err);
/* For "ephemeral trust": HOST:PORT of what the workspace's files name, for any agent. */
MUST_CHECK int named_hosts_of_project(const struct settings *settings, const char *workspace,
				      struct setting_list *hosts, struct error *err);
