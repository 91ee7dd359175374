libephemeral_a_SOURCES += \
	src/agents/agents.h \
	src/agents/claude_prompts.c \
	src/agents/claude_prompts.h \
	src/agents/claude_trust.c \
	src/agents/claude_trust.h \
	src/agents/commands.c \
	src/agents/commands.h \
	src/agents/database.c \
	src/agents/database.h \
	src/agents/history.c \
	src/agents/login.c \
	src/agents/login_formats.c \
	src/agents/login_formats.h \
	src/agents/opencode_rows.c \
	src/agents/opencode_rows.h \
	src/agents/opencode_store.c \
	src/agents/opencode_store.h \
	src/agents/own_transcripts.c \
	src/agents/own_transcripts.h \
	src/agents/prompt_text.c \
	src/agents/prompt_text.h \
	src/agents/transcript_formats.c \
	src/agents/transcript_formats.h \
	src/agents/transcripts_find.c \
	src/agents/transcripts_find.h \
	src/agents/transcripts_fork.c \
	src/agents/transcripts_fork.h \
	src/agents/transcripts_save.c \
	src/agents/transcripts_save.h \
	src/agents/transcripts_seed.c \
	src/agents/transcripts_seed.h \
	src/agents/turn_hooks.c \
	src/agents/turn_hooks.h \
	src/agents/turn_messages.c \
	src/agents/turn_settings.c \
	src/agents/turn_settings.h

PLUGINS = \
	src/agents/plugins/call.js \
	src/agents/plugins/opencode.js \
	src/agents/plugins/pi.js
EXTRA_DIST += $(PLUGINS)
BUILT_SOURCES += src/agents/plugins.inc
CLEANFILES += src/agents/plugins.inc

# Each plugin becomes a row of C: {"NAME", "TEXT"},
src/agents/plugins.inc: $(PLUGINS)
	$(AM_V_GEN)$(MKDIR_P) src/agents && for file in $(PLUGINS); do \
		echo "{\"$$(basename $$file .js)\","; \
		sed 's/[\\"?]/\\&/g; s/.*/"&\\n"/' $(srcdir)/$$file || exit; \
		echo '},'; \
	done >$@.new && mv $@.new $@
