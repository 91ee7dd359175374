#include "policy/safeguards.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/environment.h"
#include "base/escape.h"
#include "base/failure.h"
#include "base/fs/fs.h"
#include "policy/setting_files.h"

static const char *const signing_keys[] = {"commit.gpgSign", "tag.gpgSign",
					   "tag.forceSignAnnotated", "push.gpgSign"};

static bool is_shown(const struct layout *layout, const char *path)
{
	AUTO(mem) char *real = fs_real_path(path);

	return layout_shows(layout, real);
}

void safeguards_settle_signing(struct policy *policy, const struct settings *settings,
			       const struct git_settings *git)
{
	const char *agent = environment_get(&policy->env, "SSH_AUTH_SOCK");
	bool has_agent = agent && *agent == '/' && is_shown(&policy->layout, agent);

	/* A password manager's own signing program needs more of the host than its agent. */
	if (git->signs_by_ssh && has_agent && !settings->no_signing) {
		environment_set_in_git(&policy->env, "gpg.ssh.program", "ssh-keygen");
		return;
	}
	for (size_t i = 0; i < LENGTH(signing_keys); i++)
		environment_set_in_git(&policy->env, signing_keys[i], "false");
	if (git->signs && git->has_repository && !settings->no_signing)
		strings_take(
			&policy->warnings,
			text_format(
				"commits made inside are not signed, since your key is "
				"hidden; in the config, %s\"no-signing = true\" ends this notice",
				git->signs_by_ssh ? "\"profile = ssh-agent\" signs them, and "
						  : ""));
}

/* Inside, only the user is mapped, so root's files appear as nobody's. */
int safeguards_check_sites(struct policy *policy, const struct active_settings *active,
			   struct error *err)
{
	struct stat status;

	ARRAY_EACH(choice, active) {
		AUTO(strings) struct strings paths = {0};

		if (!text_equal(choice->setting->key, "site-policy") || geteuid() == 0)
			continue;
		if (setting_files_list(choice, &policy->layout, &paths, err) < 0)
			return -1;
		ARRAY_EACH(path, &paths) {
			AUTO(mem) char *name = escape_text(*path);

			if (!could_read(stat(*path, &status), *path) || status.st_uid != 0 ||
			    !is_shown(&policy->layout, *path))
				continue;
			strings_take(
				&policy->warnings,
				text_format(
					"the site's policy in %s does NOT apply inside, where "
					"the agent cannot tell that it is root's; in the config, "
					"\"hide = %s\" ends this notice",
					name, name));
		}
	}
	return 0;
}
