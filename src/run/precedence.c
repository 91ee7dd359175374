#include "run/precedence.h"

#include <sys/socket.h>

#include "agents/own_transcripts.h"
#include "agents/transcript_formats.h"
#include "base/clock.h"
#include "base/failure.h"
#include "sandbox/exec/client.h"
#include "sandbox/exec/socket.h"
#include "session/store_walk.h"

#define SCRIPT "[ -f \"$1\" ] && printf %s \"$2\" >>\"$1\" && touch -c -- \"$1\""

/* The file is changed from inside, since its layer is mounted. */
static void mark_latest(const struct session *session, const char *path)
{
	const struct timeval patience = {.tv_sec = 2};
	AUTO(fd) int channel = socket_file_connect(session->fd, EXEC_SOCKET);
	AUTO(fd) int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
	AUTO(exec_request) struct exec_request request = {.cwd = text_copy("/")};
	struct error ignored;

	if (channel < 0 || nothing < 0 ||
	    setsockopt(channel, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience)) < 0)
		return;
	strings_add_all(&request.argv,
			(const char *const[]){"/bin/sh", "-c", SCRIPT, "sh", path, NULL});
	strings_take(&request.argv, transcript_latest_mark(path));
	/* File times move in ticks, and the conversation that was just saved may be of this one. */
	clock_wait_for_file_time(clock_now() + MILLISECOND);
	/* The run may be ending. A resume goes by the conversation's id in any case. */
	best_effort(
		exec_client_call(channel, &request, (int[]){nothing, nothing, nothing}, &ignored));
}

static void restore_in(const struct session *session, const struct conversations *saved)
{
	AUTO(conversations) struct conversations own = {0};
	struct error err;

	if (conversations_load(&own, session, &err) < 0)
		failure_note_fault(&err);
	own_transcripts_note(session, &own);
	ARRAY_EACH(conversation, &own)
		if (transcript_agent(conversation->path) &&
		    conversations_find(saved, conversation->agent) &&
		    layout_overlay_for(&session->layout, conversation->path) >= 0)
			mark_latest(session, conversation->path);
}

void precedence_restore(const struct session *saved)
{
	AUTO(conversations) struct conversations conversations = {0};
	struct error err;

	if (saved->layout.histories.count == 0)
		return;
	if (conversations_load(&conversations, saved, &err) < 0)
		failure_note_fault(&err);
	if (conversations.count == 0)
		return;

	AUTO(store_walk) struct store_walk walk = store_walk_begin(saved->store);
	const struct session *other = &walk.session;

	while (store_walk_next(&walk))
		if (other->state == SESSION_RUNNING && !text_equal(other->id, saved->id) &&
		    text_equal(other->layout.workspace, saved->layout.workspace))
			restore_in(other, &conversations);
}
