libephemeral_a_SOURCES += \
	src/policy/address.c \
	src/policy/address.h \
	src/policy/admit.c \
	src/policy/conf.c \
	src/policy/conf.h \
	src/policy/derive.c \
	src/policy/derive.h \
	src/policy/draft.c \
	src/policy/draft.h \
	src/policy/envfile.c \
	src/policy/envfile.h \
	src/policy/environment.c \
	src/policy/environment.h \
	src/policy/expand.c \
	src/policy/expand.h \
	src/policy/files.c \
	src/policy/files.h \
	src/policy/finish.c \
	src/policy/folders.c \
	src/policy/folders.h \
	src/policy/gitconfig.c \
	src/policy/gitconfig.h \
	src/policy/histories.c \
	src/policy/histories.h \
	src/policy/hosts.c \
	src/policy/hosts.h \
	src/policy/hostsets.c \
	src/policy/hostsets.h \
	src/policy/lines.c \
	src/policy/lines.h \
	src/policy/network.c \
	src/policy/network.h \
	src/policy/network_options.c \
	src/policy/network_options.h \
	src/policy/options.c \
	src/policy/options.h \
	src/policy/placeholders.c \
	src/policy/placeholders.h \
	src/policy/policy.c \
	src/policy/policy.h \
	src/policy/profiles.c \
	src/policy/profiles.h \
	src/policy/project.c \
	src/policy/project.h \
	src/policy/resolve.c \
	src/policy/resolve.h \
	src/policy/settings.c \
	src/policy/settings.h \
	src/policy/trust.c \
	src/policy/trust.h \
	src/policy/values.c \
	src/policy/values.h \
	src/policy/variables.c \
	src/policy/variables.h \
	src/policy/wishes.c \
	src/policy/wishes.h \
	src/policy/workspace.c \
	src/policy/workspace.h

PROFILES = \
	src/policy/profiles/claude.conf \
	src/policy/profiles/codex.conf \
	src/policy/profiles/default.conf \
	src/policy/profiles/gemini.conf \
	src/policy/profiles/gh.conf \
	src/policy/profiles/opencode.conf \
	src/policy/profiles/ssh-agent.conf
EXTRA_DIST += $(PROFILES)
BUILT_SOURCES += src/policy/profiles.inc
CLEANFILES += src/policy/profiles.inc

# Each profile becomes a row of C: {"NAME", "TEXT"},
src/policy/profiles.inc: $(PROFILES)
	$(AM_V_GEN)$(MKDIR_P) src/policy && for file in $(PROFILES); do \
		echo "{\"$$(basename $$file .conf)\","; \
		sed 's/[\\"]/\\&/g; s/.*/"&\\n"/' $(srcdir)/$$file || exit; \
		echo '},'; \
	done >$@.new && mv $@.new $@

include tests/unit/policy.mk
