#include "run/git/follow.h"

#include <string.h>

#include "base/failure.h"
#include "base/path.h"
#include "baseline/baseline.h"
#include "baseline/compare.h"
#include "git/alternate.h"
#include "git/checkout/advance.h"
#include "git/checkout/held.h"
#include "git/history.h"
#include "git/objects.h"
#include "git/pin.h"
#include "git/refs/start.h"
#include "git/run.h"
#include "overlay/lowers.h"

size_t follow_superproject(const struct session *session, size_t index)
{
	const char *git_dir = session->repositories.items[index].git_dir;
	size_t found = index;

	for (size_t i = 0; i < index; i++) {
		const char *rest = path_below(git_dir, session->repositories.items[i].git_dir);

		if (rest && text_after(rest, "modules/"))
			found = i;
	}
	return found;
}

/* Adds the host's version of each file that differs. */
static int list_moved(const struct session *session, size_t index, const char *from, const char *to,
		      struct strings *versions, struct error *err)
{
	AUTO(bytes) struct bytes raw = {0};

	if (history_diff(session, index, from, to, &raw, err) < 0)
		return -1;
	history_add_versions(&raw, versions);
	return 0;
}

/* Whether the session's entry at path stems from the version that the host has now, or equals it.
 */
static bool builds_on_host(const struct session *session, const struct baseline *baseline,
			   const char *path)
{
	size_t layer = (size_t)layout_overlay_for(&session->layout, path);
	const char *relative = path_below(path, session->layout.layers.items[layer].root);
	AUTO(fd) int upper = session_open_layer(session, layer, "upper");
	AUTO(lowers) struct lowers lowers = lowers_open(session, (int)layer);
	const struct base *base = baseline_find(baseline, path);
	struct version own, host;

	if (!could_read(version_find(&own, upper, relative), path) ||
	    !could_read(version_find(&host, AT_FDCWD, path), path))
		return false;
	if (own.entry.whiteout)
		own.entry = (struct entry){0};
	/* A submodule follows by itself. */
	if (S_ISDIR(own.entry.mode) && S_ISDIR(host.entry.mode))
		return true;
	if (compare_versions(own, host) == 0)
		return true;
	if (base)
		return base_still_holds(base, host);
	return own.entry.mode && host.entry.mode && own.entry.btime > host.entry.ctime &&
	       !lowers_cover(&lowers, relative);
}

/* The session's own version would pass for one that takes the host's commit back. Gives 1 or 0. */
static int is_in_the_way(const struct session *session, size_t index,
			 const struct strings *versions, struct error *err)
{
	AUTO(mem)
	char *tree = repository_work_tree(session, session->repositories.items[index].git_dir);
	AUTO(baseline) struct baseline baseline = {0};
	bool found = false;

	if (!tree || versions->count == 0)
		return 0;
	if (baseline_load(&baseline, session, BASELINE_FILE, err) < 0)
		return -1;
	ARRAY_EACH(version, versions) {
		AUTO(mem) char *path = path_join(tree, history_version_path(*version));

		found = found || (lowers_are_written_over(session, path) &&
				  !builds_on_host(session, &baseline, path));
	}
	return failure_check(err) < 0 ? -1 : found;
}

/* The same from the session's start to the host's HEAD. */
static int list_moved_since_start(const struct session *session, size_t index,
				  struct strings *versions, struct error *err)
{
	AUTO(git_state) struct git_state start = {0};
	AUTO(checkout) struct checkout host = {0};

	if (start_read(&start, session, index, err) < 0 ||
	    checkout_of_host(&host, &session->repositories.items[index], err) < 0)
		return -1;
	return host.head ? list_moved(session, index, start.checkout.tip, host.tip, versions, err)
			 : 0;
}

int follow_is_blocked(const struct session *session, size_t index, struct error *err)
{
	AUTO(strings) struct strings versions = {0};

	/* Where git cannot compare the two, there is no old HEAD to stay at. */
	if (!pin_may_be_behind(session, &session->repositories.items[index]) &&
	    !start_has_moved(session, index))
		return failure_check(err);
	if (list_moved_since_start(session, index, &versions, err) < 0)
		return git_met_fault(err) ? -1 : 0;
	return is_in_the_way(session, index, &versions, err);
}

int follow_hold(const struct session *session, size_t index, struct error *err)
{
	AUTO(strings) struct strings versions = {0};
	AUTO(strings) struct strings held = {0};

	if (list_moved_since_start(session, index, &versions, err) < 0)
		return -1;
	return held_set(session, index, &versions, &held, err);
}

/* A user who switches branch, or is in the middle of a rebase, does not take a running agent along.
 */
static bool is_on_hosts_line(const struct advance *advance, bool follows_detached)
{
	const struct checkout *start = &advance->start.checkout, *host = &advance->host.checkout;

	if (!host->tip || advance->host.rebased || !checkout_equal(start, &advance->own.checkout))
		return false;
	if (git_symbolic_target(host->head) || git_symbolic_target(start->head))
		return text_equal(host->head, start->head);
	return follows_detached;
}

/* Gives whether HEAD has followed. */
static int try_to_advance(const struct advance *advance, const struct strings *versions,
			  const struct follow_call *call, struct error *err)
{
	if (text_equal(advance->start.checkout.tip, advance->host.checkout.tip))
		return 1;
	if (!is_on_hosts_line(advance, call->follows_detached))
		return 0;

	int blocked = is_in_the_way(advance->session, advance->repository, versions, err);

	if (blocked != 0)
		return blocked < 0 ? -1 : 0;
	return advance_checkout(advance, err);
}

int follow_host(const struct session *session, size_t index, struct follow_call *call,
		struct error *err)
{
	const struct repository *repository = &session->repositories.items[index];
	AUTO(advance)
	struct advance advance = {.session = session, .repository = index, .view = call->view};
	AUTO(strings) struct strings versions = {0};

	if (!git_dir_has(AT_FDCWD, repository->git_dir))
		return 0;
	if (advance_begin(&advance, err) < 0)
		return -1;
	if (!repository->is_frozen) {
		int followed = list_moved(session, index, advance.start.checkout.tip,
					  advance.host.checkout.tip, &versions, err);

		if (followed < 0 || (followed = try_to_advance(&advance, &versions, call, err)) < 0)
			return -1;
		if (held_set(session, index, followed ? &(struct strings){0} : &versions,
			     &call->held, err) < 0)
			return -1;
		call->is_in_step = followed;
	}
	/* A running command's refs move only along with its HEAD. */
	if (call->view == VIEW_RUNNING && !(call->is_in_step && versions.count > 0))
		return 0;
	return advance_refs(&advance, err);
}

void follow_call_cleanup(struct follow_call *call)
{
	strings_cleanup(&call->held);
}
