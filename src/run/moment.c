#include "run/moment.h"

#include <errno.h>

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/advice.h"
#include "base/clock.h"
#include "base/failure.h"
#include "base/path.h"
#include "base/process.h"
#include "baseline/baseline.h"
#include "baseline/deferred.h"
#include "changes/settle/layers.h"
#include "git/repository.h"
#include "git/work.h"
#include "run/lifecycle.h"
#include "run/still.h"
#include "sandbox/exec/socket.h"
#include "sandbox/pause/pause.h"
#include "snapshot/session_copy.h"

/* In a moment: says which baseline of the running session it began with. */
#define SOURCE_FILE "source"

struct taking {
	struct session *moment;
	int *channel; /* to the sandbox */
	enum copy_extent extent;
};

/* Every commit and undo replaces the baseline. */
static int describe_source(const struct session *running, struct bytes *out, struct error *err)
{
	struct entry baseline;

	if (fs_stat(running->fd, BASELINE_FILE, &baseline) < 0)
		return error_errno(err, "cannot look at session %s", running->name);
	table_begin(out, SOURCE_FILE);
	table_put_number(out, (uint64_t)running->started);
	table_put_entry(out, &baseline);
	return 0;
}

static int note_source(const struct session *moment, struct error *err)
{
	AUTO(bytes) struct bytes source = {0};

	if (describe_source(moment->running, &source, err) < 0)
		return -1;
	if (fs_create(moment->fd, SOURCE_FILE, source.data, source.size, 0600) < 0)
		return error_errno(err, "cannot write to %s", moment->path);
	return 0;
}

int moment_is_current(const struct session *moment, struct error *err)
{
	AUTO(bytes) struct bytes then = {0};
	AUTO(bytes) struct bytes now = {0};

	/* A kill is found out by the owner's lock, which nobody holds then. */
	if (lifecycle_load(moment->running, err) < 0 ||
	    describe_source(moment->running, &now, err) < 0)
		return -1;
	if (fs_read(moment->fd, SOURCE_FILE, now.size, &then) < 0 && errno != EFBIG)
		return error_errno(err, "cannot read %s/" SOURCE_FILE, moment->path);
	return moment->running->state == SESSION_RUNNING &&
	       git_dir_has(moment->running->fd, EXEC_SOCKET) && bytes_equal(&then, &now);
}

static int copy_pass(void *copy, const struct strings *mapped, struct error *err)
{
	return session_copy_pass(copy, mapped, err);
}

static int fill(void *context, struct error *err)
{
	const struct taking *taking = context;
	struct session *moment = taking->moment;
	AUTO(session_copy) struct session_copy copy = session_copy_new(moment, taking->extent);
	bool is_whole = taking->extent == COPY_REVIEWED;
	const struct still_reader reader = {copy_pass, &copy};

	if (lifecycle_take_rights(err) < 0 || note_source(moment, err) < 0 ||
	    (!is_whole && still_read_loosely(reader, err) < 0))
		return -1;

	int result = is_whole ? still_read(reader, taking->channel, err) : 1;

	if (result <= 0)
		return result;
	if (session_copy_finish(&copy, err) < 0 || session_load(moment, err) < 0)
		return -1;
	if (!is_whole)
		return git_work_settle_from(moment, 0, err) < 0 ? -1 : 1;
	moment->ended = clock_now();
	if (lifecycle_settle(moment, err) < 0)
		return -1;
	layers_drop_work(moment);
	moment->state = SESSION_KEPT;
	return session_save(moment, true, err) < 0 ? -1 : 1;
}

static int take(struct session *session, enum copy_extent extent, struct error *err)
{
	AUTO(fd) int channel = -1;
	int result = pause_connect(session->fd, &channel, err);

	/* Only now is the record that of this run. */
	if (result <= 0 || session_load(session, err) < 0 || moment_create(session, err) < 0)
		return result == 0 ? 0 : -1;
	result = process_call(fill, &(struct taking){session, &channel, extent}, err);
	if (result > 0 && session_load(session, err) < 0)
		result = -1;
	if (result <= 0)
		moment_leave(session);
	return result;
}

int moment_take(struct session *session, struct error *err)
{
	bool had_lock = session->tables >= 0;

	if (session->ends_in_discard)
		return error_set(err,
				 "session %s runs with --discard, so nothing can be taken from it",
				 session->name);
	if (moment_lock_tables(session, err) < 0)
		return -1;

	int result = lifecycle_recover_aside(session->store, session->layout.workspace, err) < 0
			     ? -1
			     : take(session, COPY_REVIEWED, err);

	if (!had_lock)
		fd_cleanup(session->running ? &session->running->tables : &session->tables);
	return result < 0 ? error_prefix(err, "cannot copy the running session %s", session->name)
			  : result;
}

int moment_copy_kept(struct session *session, struct error *err)
{
	if (moment_create(session, err) < 0)
		return -1;

	AUTO(session_copy) struct session_copy copy = session_copy_new(session, COPY_REVIEWED);

	if (session_copy_pass(&copy, &(struct strings){0}, err) < 0 ||
	    session_copy_finish(&copy, err) < 0)
		return -1;
	return session_load(session, err);
}

int moment_take_named(struct session *session, struct error *err)
{
	const char *id = getenv(MOMENT_VARIABLE);
	int found = id ? moment_open(session, id, err) : 0;

	return found > 0 && session_load(session, err) < 0 ? -1 : found;
}

int moment_glance(struct session *session, struct error *err)
{
	int needs_whole = deferred_matters(session, err);

	if (needs_whole != 0)
		return needs_whole < 0 ? -1 : moment_take(session, err);
	if (session->ends_in_discard || !repository_any_is_written(session))
		return failure_check(err) < 0 ? -1 : 1;

	int result = take(session, COPY_GIT, err);

	/* As from another container. The change set then says that the commits were not read. */
	if (result < 0 && !fs_is_fault(err->code))
		return 1;
	session->reads_through = result > 0;
	return result;
}

void moment_show_host(const struct session *session)
{
	const struct session *running = session_lasting(session);
	AUTO(fd) int channel = -1;
	struct error ignored;

	/* Nothing is lost without it; see baseline/deferred.h. */
	if (running->state == SESSION_RUNNING && pause_connect(running->fd, &channel, &ignored) > 0)
		best_effort(pause_refresh(channel, &ignored));
}
