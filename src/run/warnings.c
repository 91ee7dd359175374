#include "run/warnings.h"

#include "base/clock.h"
#include "base/notice.h"
#include "base/path.h"
#include "git/run.h"
#include "overlay/host_copies.h"
#include "review/notices.h"
#include "review/traffic.h"
#include "run/trace_suggest.h"

enum {
	PATHS_PER_CALL = 250,
	HIDDEN_NAMED = 5,
	HOSTS_NAMED = 20,
	FOREIGN_LEAST = 200,
	FOREIGN_PER_SECOND = 10000,
	FOREIGN_MOST = 200000
};

static void list_tracked(const struct layout *layout, const struct strings *paths,
			 struct bytes *tracked)
{
	for (size_t first = 0; first < paths->count; first += PATHS_PER_CALL) {
		AUTO(strings) struct strings argv = {0};
		AUTO(bytes) struct bytes out = {0};
		struct git_call call = {.work_tree = layout->workspace, .out = &out};

		strings_add_all(&argv, GIT("--literal-pathspecs", "ls-files", "-z", "--"));
		for (size_t i = first; i < paths->count && i < first + PATHS_PER_CALL; i++)
			strings_add(&argv, paths->items[i]);
		if (git_ask(&call, (const char *const *)argv.items) == 0)
			bytes_add(tracked, bytes_text(&out), out.size);
	}
}

/* To git inside, a hidden file that it tracks looks deleted, and the agent may commit that. */
void warn_of_hidden_tracked(const struct layout *layout)
{
	AUTO(strings) struct strings paths = {0};
	AUTO(bytes) struct bytes tracked = {0};
	const struct rule *last = NULL;
	size_t offset = 0, count = 0;

	ARRAY_EACH(rule, &layout->rules) {
		const char *path = path_below(rule->path, layout->workspace);

		if (layout->git_dir && path && rule->access == ACCESS_HIDE &&
		    rule->type != RULE_ABSENT)
			strings_add(&paths, path);
	}
	list_tracked(layout, &paths, &tracked);
	for (const char *name; (name = bytes_next(&tracked, &offset, '\0'));) {
		AUTO(mem) char *path = path_join(layout->workspace, name);
		const struct rule *rule = layout_rule_for(layout, path);

		if (!rule || rule == last || rule->access != ACCESS_HIDE)
			continue;
		last = rule;
		if (count++ < HIDDEN_NAMED)
			notice("%s is hidden but tracked by git, which inside will take it for "
			       "deleted",
			       name);
	}
	if (count > HIDDEN_NAMED)
		notice_more("and %zu more", count - HIDDEN_NAMED);
}

/* The search gets about a hundredth of the time that the run took, so it is never felt. */
void warn_of_foreign(const struct session *session)
{
	int64_t budget =
		FOREIGN_LEAST + (session->ended - session->started) / (SECOND / FOREIGN_PER_SECOND);
	AUTO(mem)
	char *foreign = host_copies_find_foreign(
		session, budget > 0 && budget < FOREIGN_MOST ? (size_t)budget : FOREIGN_MOST);

	if (!foreign)
		return;
	notice("%s has another owner or group, so it could not be edited inside",
	       path_below(foreign, session->layout.workspace));
	notice_more("to make all such files editable, run with --adopt");
}

void warn_of_dropped(const struct session *session)
{
	AUTO(strings) struct strings notices = {0};

	notices_collect(&(struct selection){.changes = &(struct changes){.session = session}},
			&notices);
	notice_all(&notices);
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
		notice("%s looked for nothing that exists here and was not shown", program);
		return;
	}
	notice("%s looked for these, which exist here and were not shown", program);
	if (*lines.items[0] == '[')
		notice_more("# Add what it should see to %s%s/config", in_home ? "~/" : "",
			    in_home ? in_home : settings->config_dir);
	ARRAY_EACH(line, &lines)
		notice_more("%s", *line);
}

void warn_of_traffic(const struct session *session)
{
	AUTO(strings) struct strings lines = {0};

	traffic_describe(session, HOSTS_NAMED, &lines);
	if (lines.count > 0)
		notice("network");
	ARRAY_EACH(line, &lines)
		notice_more("%s", *line);
}
