#include "cli/warn.h"

#include "base/clock.h"
#include "base/path.h"
#include "changes/standin.h"
#include "git/host.h"
#include "review/notices.h"
#include "sandbox/suggest.h"

enum {
	STRAY_LEAST = 200,
	STRAY_PER_SECOND = 10000,
	STRAY_MOST = 200000
};

/* To git inside, a hidden file that it tracks looks deleted, and the agent may commit that. */
void warn_of_hidden_tracked(const struct layout *layout)
{
	ARRAY_EACH(rule, &layout->rules) {
		const char *path = path_below(rule->path, layout->workspace);

		if (!layout->git_dir || !path || rule->access != ACCESS_HIDE ||
		    rule->type == RULE_ABSENT)
			continue;

		AUTO(bytes) struct bytes tracked = {0};
		struct git_call call = {.work_tree = layout->workspace, .out = &tracked};
		struct error ignored;

		git_try(&call, GIT("--literal-pathspecs", "ls-files", "-z", "--", path), &ignored);
		if (tracked.size > 0)
			say("%s is hidden but tracked by git, which inside will take it for "
			    "deleted",
			    tracked.data);
	}
}

/* The search gets about a hundredth of the time that the run took, so it is never felt. */
void warn_of_strays(const struct session *session)
{
	int64_t budget =
		STRAY_LEAST + (session->ended - session->started) / (SECOND / STRAY_PER_SECOND);
	AUTO(mem)
	char *stray = standin_find_stray(session, budget > 0 && budget < STRAY_MOST ? (size_t)budget
										    : STRAY_MOST);

	if (!stray)
		return;
	say("%s has another owner or group, so it could not be edited inside",
	    path_below(stray, session->layout.workspace));
	say_more("to make all such files editable, run with --adopt");
}

void warn_of_dropped(const struct session *session)
{
	AUTO(strings) struct strings notices = {0};

	notices_collect(&(struct changes){.session = session}, &notices);
	say_all(&notices);
}

void warn_of_missing(struct missing *missing, const struct policy *policy,
		     const struct settings *settings)
{
	const char *program = path_name(policy->argv.items[0]);
	const char *in_home = path_below(settings->config_dir, policy->layout.home);
	AUTO(strings) struct strings lines = {0};

	missing_judge(missing, policy);
	suggest_config(missing, &policy->layout, &lines);
	if (lines.count == 0) {
		say("%s looked for nothing that exists here and was not shown", program);
		return;
	}
	say("%s looked for these, which exist here and were not shown", program);
	if (*lines.items[0] == '[')
		say_more("# Add what it should see to %s%s/config", in_home ? "~/" : "",
			 in_home ? in_home : settings->config_dir);
	ARRAY_EACH(line, &lines)
		say_more("%s", *line);
}
