/* ephemeral import */
#include <unistd.h>

#include "archive/unpack.h"
#include "base/clock.h"
#include "base/progress.h"
#include "base/zone.h"
#include "changes/settle/layers.h"
#include "changes/settle/settle.h"
#include "cli/ui/scan.h"
#include "cli/verbs/verbs.h"
#include "git/find.h"
#include "overlay/host_copies.h"
#include "policy/policy.h"
#include "run/git/prepare.h"
#include "run/state_dir.h"

static int open_archive(const char *path, struct error *err)
{
	bool is_input = text_equal(path, "-");

	if (is_input && isatty(STDIN_FILENO))
		return error_set(err, "standard input is a terminal, and no archive");

	int fd = is_input ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
			  : open(path, O_RDONLY | O_NOCTTY | O_CLOEXEC);

	return fd < 0 ? error_errno(err, "cannot open %s", path) : fd;
}

/* The rules, and the command that a resume runs, are this machine's. The archive has no say. */
static void describe(struct session *session, const struct policy *policy,
		     const struct manifest *manifest)
{
	layout_copy(&session->layout, &policy->layout);
	strings_add_all(&session->argv, (const char *const *)policy->argv.items);
	strings_add_all(&session->remembered, (const char *const *)policy->remembered.items);
	session->cwd = text_copy(policy->cwd);
	session->program = text_copy(manifest->program);
	session->exit_status = manifest->exit_status;
	session->started = clock_now() + 1;
	session->ended = session->started + manifest->seconds * SECOND;
	clock_read_boot_id(session->boot_id);
}

/* Until it is whole the session is a throwaway, which the next command removes if we are killed. */
static int fill_session(const struct settings *settings, struct session *session,
			struct unpacking *unpacking, struct strings *notices, struct error *err)
{
	AUTO(progress) struct progress progress = progress_begin("importing");

	session->state = SESSION_RUNNING;
	session->is_throwaway = true;
	find_repositories(session, true);
	if (session_save(session, false, err) < 0 || layers_prepare(session, NULL, err) < 0 ||
	    host_copies_prepare(session, settings->adopt, err) < 0 ||
	    prepare_pins(session, err) < 0 || unpack_into(unpacking, session, notices, err) < 0 ||
	    settle_run(session, err) < 0)
		return -1;
	session->is_throwaway = false;
	return lifecycle_keep(session, err);
}

static int make_session(struct session *session, struct store *store, struct settings *settings,
			struct unpacking *unpacking, struct error *err)
{
	AUTO(policy) struct policy policy = {0};
	AUTO(strings) struct strings notices = {0};
	struct error second;

	if (state_open(settings, store, true, err) < 0 ||
	    policy_build(&policy, settings, NULL, err) < 0)
		return -1;
	if (!zone_is_reviewed(&policy.layout, policy.layout.workspace))
		return error_set(err, "your rules keep %s from review", policy.layout.workspace);
	if (pick_open_store(store, settings, err) < 0 ||
	    session_create(session, store, settings->name, err) < 0)
		return -1;
	describe(session, &policy, &unpacking->manifest);
	if (fill_session(settings, session, unpacking, &notices, err) < 0) {
		if (session_remove(session, &second) < 0)
			notice_error(&second);
		return -1;
	}
	session_unlock(session);
	notice_all(&notices);
	return 0;
}

static int import(struct session *session, struct store *store, struct settings *settings,
		  const char *path, struct error *err)
{
	uint64_t limit = settings->max_size ? settings->max_size : UNPACK_DEFAULT_LIMIT;
	AUTO(fd) int fd = open_archive(path, err);
	AUTO(unpacking) struct unpacking unpacking = {0};

	if (fd < 0)
		return -1;
	if (unpack_begin(&unpacking, fd, limit, err) < 0 ||
	    make_session(session, store, settings, &unpacking, err) < 0)
		return error_prefix(err, "cannot import %.300s",
				    text_equal(path, "-") ? "standard input" : path);
	return 0;
}

int verb_import(struct settings *settings, struct error *err)
{
	AUTO(store) struct store store = STORE_INIT;
	AUTO(session) struct session session = SESSION_INIT;
	AUTO(changes) struct changes changes = {0};

	if (settings->operands.count == 0) {
		(void)error_set(err, "import needs a file to read");
		return error_hint(err, "usage: ephemeral import FILE [--name NAME]");
	}
	if ((settings->name && session_check_name(settings->name, err) < 0) ||
	    import(&session, &store, settings, settings->operands.items[0], err) < 0)
		return -1;
	if (settings->quiet)
		return 0;
	if (scan_changes(&changes, &session, err) < 0 ||
	    cli_summary(settings, &changes, stderr, err) < 0)
		return error_hint(err, "session %s is kept", session.name);
	cli_say_kept(settings, &session);
	return 0;
}
