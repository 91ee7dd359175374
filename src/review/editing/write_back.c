/* Writes the user's edit through the sandbox: with exec while the session runs, else with resume.
 */
#include <unistd.h>

#include "base/hash.h"
#include "base/path.h"
#include "base/userns.h"
#include "review/editing/edit_copy.h"

#define SHELL "/bin/sh"

enum {
	STATUS_NOT_THE_BASE = 75
};

/*
 * Its arguments are the file, the sum of the base, and that of the new text, which is its input.
 * The agent may write at any time. So the old file is moved aside before it is checked for the last
 * time, and ln puts the new one only where nothing else has appeared.
 */
static const char script[] =
	"file=$1 base=$2 new=${1%/*}/.ephemeral-edit-$$ old=${1%/*}/.ephemeral-edited-$$\n"
	"has() { [ -f \"$1\" ] && [ ! -L \"$1\" ] && [ \"$(sha256sum <\"$1\")\" = \"$2  -\" ]; }\n"
	"trap '' HUP INT TERM\n"
	"trap 'rm -f \"$new\"' EXIT\n"
	"command -v sha256sum >/dev/null || { echo 'sha256sum is missing' >&2; exit 1; }\n"
	"has \"$file\" \"$base\" || exit 75\n"
	"cp -p \"$file\" \"$new\" && chmod u+w \"$new\" && cat >\"$new\" && has \"$new\" \"$3\" "
	"&&\n"
	"  chmod \"$(stat -c %a \"$file\")\" \"$new\" && mv \"$file\" \"$old\" || exit 1\n"
	"has \"$old\" \"$base\" || { mv -n \"$old\" \"$file\"; exit 75; }\n"
	"ln \"$new\" \"$file\" || { mv -n \"$old\" \"$file\" && rm -f \"$old\"; exit 75; }\n"
	"rm -f \"$old\"\n";

/* The summary and the list go on telling of the command's last run, and not of this one. */
static int restore_record(const struct session *before, struct error *err)
{
	AUTO(session) struct session now = SESSION_INIT;

	if (session_open(&now, before->store, before->name, err) < 0)
		return -1;

	int locked = session_try_lock(&now, err);

	if (locked <= 0 || session_load(&now, err) < 0)
		return locked == 0 ? 0 : -1;
	if (now.state != SESSION_KEPT || !text_equal(now.id, before->id) ||
	    !text_equal(now.program, path_name(SHELL)))
		return 0;
	free(now.program);
	now.program = text_copy_optional(before->program);
	free(now.limit);
	now.limit = text_copy_optional(before->limit);
	now.exit_status = before->exit_status;
	now.was_forked_running = before->was_forked_running;
	/* The start stays, since the baseline goes by it. The end only gives the duration. */
	now.ended = now.started +
		    (before->ended > before->started ? before->ended - before->started : 0);
	strings_cleanup(&now.dropped);
	ARRAY_EACH(name, &before->dropped)
		strings_add(&now.dropped, *name);
	now.dropped_count = before->dropped_count;
	return session_save(&now, true, err);
}

int edit_copy_write_back(const struct edit_copy *copy, const struct session *session,
			 const char *launcher, struct error *err)
{
	AUTO(mem) char *state = text_format("EPHEMERAL_STATE_DIR=%s", session->store->path);
	AUTO(fd) int input = fd_from_memory(bytes_text(&copy->text), copy->text.size);
	AUTO(strings) struct strings argv = {0};
	bool is_running = session->state == SESSION_RUNNING;
	char base[HASH_TEXT_SIZE], text[HASH_TEXT_SIZE];
	struct process process = PROCESS_INIT;
	struct error unused;

	if (input < 0)
		return error_errno(err, "cannot pass the edit on");
	hash_text(bytes_text(&copy->base), copy->base.size, base);
	hash_text(bytes_text(&copy->text), copy->text.size, text);
	strings_add_all(&argv, (const char *[]){launcher, is_running ? "exec" : "resume",
						session->name, NULL});
	if (!is_running)
		strings_add_all(&argv, (const char *[]){"--keep", "--quiet", NULL});
	strings_add_all(&argv, (const char *[]){"--", SHELL, "-c", script, "sh", copy->path, base,
						text, NULL});
	process.argv = (const char *const *)argv.items;
	process.env = (const char *[]){state, NULL};
	process.fds[0] = input;
	process.fds[1] = STDERR_FILENO;
	if (userns_start_outside(&process, err) < 0)
		return -1;

	int status = userns_wait_outside();

	/* At worst the summary names the shell. */
	if (!is_running)
		best_effort(restore_record(session, &unused));
	if (status == 0 || status == STATUS_NOT_THE_BASE)
		return status == 0;
	return error_set(err, "the edit could not be written to session %s", session->name);
}
