/* Profiles, config and flags become the description of one run. Nothing here changes a file. */
#pragma once

#include "base/layout.h"
#include "config/secrets/proxied.h"
#include "config/settings.h"
#include "config/workspace.h"
#include "policy/mixed_files.h"
#include "policy/network.h"
#include "policy/turn_hooks.h"

struct policy {
	struct layout layout;
	struct strings argv;
	struct strings env; /* NAME=VALUE, complete but for EPHEMERAL_SESSION */
	/*
	 * The same, less what came from an env file in the workspace, which a session may have
	 * written. Whatever decides about the sandbox, or acts on the host, must read this one.
	 */
	struct strings steering;
	bool runs_nothing; /* as for an import, which needs no env file */
	char *cwd;
	char *hostname;
	struct network network;
	struct proxied_secrets proxied; /* argv and env have their placeholders */
	struct mixed_files mixed;
	struct turn_hook_places turn_hooks;
	bool has_sudo; /* by the flag, or because an earlier run of the session had it */
	struct strings public_paths; /* then: what the default profile shows of /etc and /var */
	/*
	 * The KEY=VALUE settings that a resume needs besides the layout (profiles, net, hostname,
	 * the names of variables, the paths of env files). They are stored, so they never hold a
	 * variable's value.
	 */
	struct strings remembered;
	struct strings warnings; /* for the user, one line each */
	/* For --trace: env files, and all that the built-in profiles would hide. */
	struct strings credentials;
	/*
	 * Only for "ephemeral policy": who asked for each rule, variable (by its name alone),
	 * profile and network setting. Of two for the same thing, the later one holds.
	 */
	bool explains;
	struct setting_list origins;
};

/* What a resume starts from. */
struct policy_origin {
	const struct layout *layout;
	const struct strings *remembered, *argv;
	const char *cwd;
	bool is_cwd_fixed; /* otherwise ours is taken, if that is in the workspace */
};

/*
 * origin is NULL for a new session. With one, its rules and layers stay as they are, new ones are
 * added, and its command is the default. settings gains the lines of the workspace's
 * .ephemeral.conf, which no other verb reads.
 */
MUST_CHECK int policy_build(struct policy *policy, struct settings *settings,
			    const struct policy_origin *origin, struct error *err);
void policy_cleanup(struct policy *policy);
