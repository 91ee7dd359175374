#include "run/warnings.h"

#include <sys/param.h>

#include "base/clock.h"
#include "base/notice.h"
#include "base/path.h"
#include "overlay/host_copies.h"
#include "review/notices.h"
#include "review/traffic.h"
#include "run/trace_profile.h"
#include "run/trace_suggest.h"

enum {
	HOSTS_NAMED = 20,
	FOREIGN_LEAST = 200,
	FOREIGN_AGAIN_FROM = 1000, /* a smaller search would mostly repeat the sample */
	FOREIGN_PER_SECOND = 10000,
	FOREIGN_MOST = 200000
};

char *sample_foreign(const struct session *session)
{
	return host_copies_find_foreign(session, FOREIGN_LEAST);
}

/* The search gets about a hundredth of the time that the run took, so it is never felt. */
void warn_of_foreign(const struct session *session, const char *sampled)
{
	int64_t budget = (session->ended - session->started) / (SECOND / FOREIGN_PER_SECOND);
	AUTO(mem) char *foreign = text_copy_optional(sampled);

	if (!foreign && budget > FOREIGN_AGAIN_FROM)
		foreign = host_copies_find_foreign(session, (size_t)MIN(budget, FOREIGN_MOST));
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

	AUTO(strings) struct strings others = {0};

	trace_profile_draft(missing, policy, &lines);
	missing_judge(missing, policy);
	suggest_config(missing, &policy->layout, &others);
	strings_add_all(&lines, (const char *const *)others.items);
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

	/* That a command has used the internet is no news. */
	if (session_has_network(session, "public") && !traffic_has_trouble(session))
		return;
	traffic_describe(session, HOSTS_NAMED, &lines);
	if (lines.count > 0)
		notice("network");
	ARRAY_EACH(line, &lines)
		notice_more("%s", *line);
}
