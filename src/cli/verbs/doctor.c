/* ephemeral doctor: tries each thing that a run needs, and prints a line for it. */
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/escape.h"
#include "base/signals.h"
#include "base/userns.h"
#include "cli/verbs/doctor_session.h"
#include "cli/verbs/verbs.h"
#include "run/state_dir.h"
#include "sandbox/confine.h"
#include "sandbox/remedy.h"
#include "sandbox/resources/resources.h"
#include "session/filesystem.h"

enum check_result {
	VERDICT_OK,
	VERDICT_WARN, /* ephemeral works, with the limit that the line names */
	VERDICT_FAIL,
	VERDICT_SKIP,
};

static const char *const verdict_names[] = {"ok", "warn", "FAIL", "skip"};

struct doctor {
	struct settings *settings;
	struct trial trial;
	bool failed;
};

static void print_line(const char *verdict, const char *name, const char *text)
{
	AUTO(mem) char *safe = escape_text(text);

	printf("%-4s  %-16s  %s\n", verdict, name, safe);
}

static void report(struct doctor *doctor, enum check_result verdict, const char *name,
		   struct error *finding)
{
	AUTO(bytes) struct bytes hint = {0};
	size_t at = 0;

	doctor->failed |= verdict == VERDICT_FAIL;
	if (doctor->settings->quiet && (verdict == VERDICT_OK || verdict == VERDICT_SKIP))
		return;
	if (finding->code == ENOSYS)
		remedy_for_missing_call(finding);
	print_line(verdict_names[verdict], name, finding->message);
	bytes_add_text(&hint, finding->hint);
	for (const char *line; (line = bytes_next(&hint, &at, '\n'));)
		print_line("", "", line);
	fflush(stdout);
}

/* Only a warning: distributions add newer features to old kernels, and the trial will tell. */
static void check_kernel(struct doctor *doctor)
{
	struct utsname system = {0};
	struct error finding;

	uname(&system);
	(void)error_set(&finding, "Linux %s", system.release);
	report(doctor, remedy_for_old_kernel(&finding) ? VERDICT_WARN : VERDICT_OK, "kernel",
	       &finding);
}

static int enter_namespaces(void *unused, struct error *err)
{
	uid_t uid = geteuid();
	gid_t gid = getegid();

	(void)unused;
	if (unshare(CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWPID | CLONE_NEWIPC | CLONE_NEWUTS |
		    CLONE_NEWCGROUP) < 0)
		(void)error_errno(err, "cannot create them");
	else if (userns_map_ids(uid, gid, err) < 0)
		return remedy_for_namespaces(err);
	else if (mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) < 0)
		(void)error_errno(err, "cannot mount in a user namespace");
	else
		return 0;
	return remedy_for_namespaces(err);
}

static int mount_proc(void *unused, struct error *err)
{
	(void)unused;
	if (mount("proc", "/proc", "proc", MS_NOSUID | MS_NODEV | MS_NOEXEC, NULL) == 0)
		return 0;
	(void)error_errno(err, "cannot mount /proc");
	return remedy_for_proc(err);
}

/* Only a child is in the new pid namespace. */
static int enter_and_mount_proc(void *unused, struct error *err)
{
	return enter_namespaces(unused, err) < 0 ? -1 : process_call(mount_proc, NULL, err);
}

static int try_namespaces(struct trial *trial, struct error *err)
{
	return process_call(enter_namespaces, trial, err);
}

static int try_proc(struct trial *trial, struct error *err)
{
	return process_call(enter_and_mount_proc, trial, err);
}

struct check {
	const char *name;
	int (*attempt)(struct trial *trial, struct error *err);
	const char *success;
	enum check_result on_failure;
};

static const struct check needs[] = {
	{"user namespaces", try_namespaces, "can be created, and mounted in", VERDICT_FAIL},
	{"/proc", try_proc, "a fresh one can be mounted", VERDICT_FAIL},
};

static const struct check steps[] = {
	{"run", trial_run, "a command ran on an overlay", VERDICT_FAIL},
	{"delete", trial_delete, "it deleted a directory and made it again", VERDICT_FAIL},
	{"directory rename", trial_rename, "it renamed a directory", VERDICT_WARN},
	{"commit", trial_commit, "the real files changed then, and not before", VERDICT_FAIL},
	{"network", trial_network, "it reached a server that was allowed, and not one that was not",
	 VERDICT_FAIL},
};

/* After a failure the rest are skipped, so that one cause gives one remedy. */
static void run_checks(struct doctor *doctor, const struct check *checks, size_t count)
{
	for (const struct check *check = checks; check < checks + count; check++) {
		enum check_result verdict = doctor->failed ? VERDICT_SKIP : VERDICT_OK;
		struct error finding;

		if (doctor->failed || check->attempt(&doctor->trial, &finding) == 0)
			(void)error_set(&finding, "%s",
					doctor->failed ? "not tried" : check->success);
		else
			verdict = check->on_failure;
		report(doctor, verdict, check->name, &finding);
	}
}

static enum check_result try_state_dir(struct doctor *doctor, struct error *finding)
{
	struct settings *settings = doctor->settings;
	AUTO(strings) struct strings notes = {0};
	AUTO(store) struct store store = STORE_INIT;

	if (state_locate(settings, STATE_TO_CHECK, &notes, finding) < 0 ||
	    store_open(&store, settings->state_dir, false, finding) < 0 ||
	    trial_begin(&doctor->trial, settings->state_dir, finding) < 0)
		return VERDICT_FAIL;

	struct filesystem filesystem = filesystem_of(settings->state_dir);

	(void)error_set(finding, "%s, on %s", settings->state_dir, filesystem.name);
	ARRAY_EACH(note, &notes)
		error_add_hint(finding, "%s", *note);
	if (notes.count == 0 && filesystem.in_memory)
		error_add_hint(finding, "sessions take up memory and do not survive a reboot");
	return *finding->hint ? VERDICT_WARN : VERDICT_OK;
}

static void check_scoping(struct doctor *doctor)
{
	bool scopes = confine_can_scope();
	struct error finding;

	(void)error_set(&finding, "the host's abstract sockets are shut out, %s under --net host",
			scopes ? "also" : "but not");
	if (!scopes)
		error_add_hint(&finding, "that takes Linux 6.12 or later, with landlock listed in "
					 "/sys/kernel/security/lsm");
	report(doctor, scopes ? VERDICT_OK : VERDICT_WARN, "Landlock scoping", &finding);
}

static void check_limits(struct doctor *doctor)
{
	AUTO(delegation) struct delegation delegation = delegation_find();
	struct error finding;

	(void)error_set(&finding, "--max-memory %s, --max-cpus %s",
			resources_describe_memory(&delegation),
			resources_describe_processors(&delegation));
	if (delegation.path)
		error_add_hint(&finding, "cgroups are made in %s", delegation.path);
	else
		error_add_hint(&finding, "there is no delegated cgroup to use; with systemd, try: "
					 "systemd-run --user --scope ephemeral doctor");
	report(doctor, VERDICT_OK, "limits", &finding);
}

/* A signal takes effect only once the scratch directory is gone. */
static int check_with_trial(struct doctor *doctor, struct error *err)
{
	AUTO(held_signals) struct held_signals held = signals_hold();
	struct error finding;
	report(doctor, try_state_dir(doctor, &finding), "state directory", &finding);
	run_checks(doctor, steps, LENGTH(steps));

	return trial_end(&doctor->trial, err);
}

int verb_doctor(struct settings *settings, struct error *err)
{
	struct doctor doctor = {.settings = settings, .trial = TRIAL_INIT};

	check_kernel(&doctor);
	check_scoping(&doctor);
	check_limits(&doctor);
	run_checks(&doctor, needs, LENGTH(needs));
	if (check_with_trial(&doctor, err) < 0)
		return -1;
	return doctor.failed ? STATUS_FAILED : 0;
}
