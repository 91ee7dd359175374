/* What of an agent's history goes into a run and comes out of it, in whichever form it keeps that.
 */
#include <string.h>

#include "agents/agents.h"
#include "agents/claude_prompts.h"
#include "agents/claude_trust.h"
#include "agents/commands.h"
#include "agents/opencode_store.h"
#include "agents/own_transcripts.h"
#include "agents/prompt_text.h"
#include "agents/transcript_formats.h"
#include "agents/transcripts_find.h"
#include "agents/transcripts_fork.h"
#include "agents/transcripts_save.h"
#include "agents/transcripts_seed.h"
#include "base/clock.h"
#include "base/failure.h"

static int copy_in(const struct session *session, const struct history *history, const char *cwd,
		   const struct conversations *own, struct bytes *copies, struct error *err)
{
	if (!transcripts_are_copied(session, history))
		return 0;
	if (opencode_store_is(history)) {
		opencode_store_drop_locks(session);
		return opencode_store_copy_in(
			session, history,
			conversations_find(own, opencode_store_agent(history->dir)), err);
	}
	if (claude_prompts_are(&session->layout, history)
		    ? claude_prompts_copy_in(session, history) < 0
		    : transcripts_seed_copy_in(session, history, cwd, copies) < 0)
		return error_errno(err, "cannot copy the transcripts in %s into the session",
				   history->dir);
	return 0;
}

int history_prepare(const struct session *session, const char *cwd, struct error *err)
{
	const struct layout *layout = &session->layout;
	AUTO(conversations) struct conversations own = {0};
	AUTO(bytes) struct bytes copies = {0};

	ARRAY_EACH(rule, &layout->rules) {
		AUTO(fd) int dir = rule->made ? fs_make_dirs(AT_FDCWD, rule->path, 0700) : -1;

		if (rule->made && dir < 0)
			return error_errno(err, "cannot make %s", rule->path);
	}
	if (layout->histories.count == 0)
		return 0;
	if (conversations_load(&own, session, err) < 0)
		return -1;
	ARRAY_EACH(history, &layout->histories)
		if (copy_in(session, history, cwd, &own, &copies, err) < 0)
			return -1;
	ARRAY_EACH(conversation, &own)
		if (own_transcripts_put_first(session, conversation, &copies) < 0)
			return error_errno(err, "cannot copy %s into the session",
					   conversation->path);
	if (transcripts_seed_write(session, &copies) < 0)
		return error_errno(err, "cannot write to %s", session->path);
	/* A throwaway is shown the file of the session beneath it. */
	return session->is_throwaway ? 0 : claude_trust_copy_in(session, err);
}

static void say_not_saved(struct strings *notices, const struct history *history,
			  const char *reason)
{
	strings_take(notices, text_format("the session's %s/%s was not saved: %s", history->dir,
					  history->pattern, reason));
}

static void save_notes(const struct session *session, const struct conversations *own,
		       struct strings *notices)
{
	struct error err;

	if ((own->count > 0 || own->trusted.count > 0) &&
	    conversations_save(own, session, &err) < 0)
		strings_take(notices, text_format("session %s cannot remember its conversation: %s",
						  session->name, err.message));
}

/* The notes come first: a transcript that is saved is no longer known as the session's. */
void history_save(const struct session *session, struct strings *notices)
{
	AUTO(conversations) struct conversations own = {0};
	AUTO(strings) struct strings copies = {0};
	struct error err;

	if (session->layout.histories.count == 0)
		return;
	if (conversations_load(&own, session, &err) < 0) {
		failure_note_fault(&err);
		conversations_cleanup(&own);
	}
	own_transcripts_note(session, &own);
	if (claude_trust_save(session, &own, &err) < 0)
		strings_take(notices, text_format("claude's trust was not saved: %s", err.message));
	ARRAY_EACH(history, &session->layout.histories)
		if (opencode_store_is(history) && transcripts_are_copied(session, history) &&
		    opencode_store_save(session, history, &own, &err) < 0)
			say_not_saved(notices, history, err.message);
	if (!failure_is_noted())
		save_notes(session, &own, notices);
	transcripts_seed_read(session, &copies);
	ARRAY_EACH(history, &session->layout.histories) {
		if (transcripts_layer(session, history) < 0 || failure_is_noted() ||
		    opencode_store_is(history))
			continue;
		if (!claude_prompts_are(&session->layout, history) ||
		    !transcripts_are_copied(session, history))
			transcripts_save(session, history, &copies, notices);
		else if (claude_prompts_save(session, history) < 0)
			say_not_saved(notices, history, strerror(errno));
	}
}

static void say_not_forked(struct strings *notices, const struct session *fork, const char *agent,
			   const struct error *err)
{
	strings_take(notices, text_format("session %s has no conversation with %s: %s", fork->name,
					  agent, err->message));
}

int history_fork(const struct session *fork, const struct session *source, struct strings *notices,
		 struct error *err)
{
	AUTO(conversations) struct conversations sources = {0};
	AUTO(conversations) struct conversations forks = {0};
	struct error problem;

	if (conversations_load(&sources, source, err) < 0)
		return -1;
	if (source->state == SESSION_RUNNING)
		own_transcripts_note(source, &sources);
	forks.task = text_copy_optional(sources.task);
	ARRAY_EACH(folder, &sources.trusted)
		strings_add(&forks.trusted, *folder);
	ARRAY_EACH(original, &sources)
		if (transcript_agent(original->path) &&
		    transcripts_fork(fork, source, original, &forks, &problem) < 0)
			say_not_forked(notices, fork, original->agent, &problem);
	ARRAY_EACH(history, &fork->layout.histories)
		if (opencode_store_is(history) && transcripts_are_copied(fork, history) &&
		    opencode_store_fork(fork, source, history, &sources, &forks, &problem) < 0)
			say_not_forked(notices, fork, opencode_store_agent(history->dir), &problem);
	if (failure_check(err) < 0)
		return -1;
	return forks.count > 0 || forks.trusted.count > 0 ? conversations_save(&forks, fork, err)
							  : 0;
}

int history_task(const struct session *session, char **task, struct error *err)
{
	AUTO(conversations) struct conversations own = {0};
	AUTO(mem) char *given = command_task(&session->argv);
	bool is_running = session->state == SESSION_RUNNING;

	if (conversations_load(&own, session, err) < 0)
		return -1;
	if (!own.task && is_running)
		own_transcripts_note(session, &own);
	if (!own.task && is_running)
		own.task = opencode_store_first_typed(session);
	*task = prompt_text_shorten(own.task ? own.task : given);
	return 0;
}

bool history_is_loaded(const void *context)
{
	const int64_t longest = 60 * SECOND;
	const struct session *session = context;
	AUTO(conversations) struct conversations own = {0};
	struct error ignored;

	if (!text_equal(command_agent(session->program), "gemini") ||
	    clock_now() - session->started > longest ||
	    conversations_load(&own, session, &ignored) < 0)
		return true;

	const struct conversation *conversation = conversations_find(&own, "gemini");

	return !conversation || !own_transcripts_is_untouched(session, conversation);
}
