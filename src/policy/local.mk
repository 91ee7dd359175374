libephemeral_a_SOURCES += \
	src/policy/agent_dirs.c \
	src/policy/agent_dirs.h \
	src/policy/assign_layers.c \
	src/policy/claude_dirs.c \
	src/policy/claude_dirs.h \
	src/policy/draft.c \
	src/policy/draft.h \
	src/policy/env_rules.c \
	src/policy/env_rules.h \
	src/policy/git_settings.c \
	src/policy/git_settings.h \
	src/policy/history_rules.c \
	src/policy/history_rules.h \
	src/policy/mixed_files.c \
	src/policy/mixed_files.h \
	src/policy/named_hosts.c \
	src/policy/named_hosts.h \
	src/policy/network.c \
	src/policy/network.h \
	src/policy/placeholders.c \
	src/policy/placeholders.h \
	src/policy/plain_variables.c \
	src/policy/plain_variables.h \
	src/policy/policy.c \
	src/policy/policy.h \
	src/policy/profiles.c \
	src/policy/profiles.h \
	src/policy/program_paths.c \
	src/policy/program_paths.h \
	src/policy/proxied_secrets.c \
	src/policy/proxied_secrets.h \
	src/policy/references/data.c \
	src/policy/references/imports.c \
	src/policy/references/kinds.c \
	src/policy/references/kinds.h \
	src/policy/references/names.c \
	src/policy/references/names.h \
	src/policy/references/patterns.c \
	src/policy/references/patterns.h \
	src/policy/references/references.c \
	src/policy/references/references.h \
	src/policy/references/settings.c \
	src/policy/references/shell.c \
	src/policy/references/trail.c \
	src/policy/references/trail.h \
	src/policy/rule_checks.c \
	src/policy/rule_requests.c \
	src/policy/rule_requests.h \
	src/policy/rule_spelling.c \
	src/policy/rule_spelling.h \
	src/policy/rules.c \
	src/policy/rules.h \
	src/policy/safeguards.c \
	src/policy/safeguards.h \
	src/policy/secret_copies.c \
	src/policy/secret_copies.h \
	src/policy/setting_files.c \
	src/policy/setting_files.h \
	src/policy/turn_hooks.c \
	src/policy/turn_hooks.h

PROFILES = \
	src/policy/profiles/claude.conf \
	src/policy/profiles/codex.conf \
	src/policy/profiles/copilot.conf \
	src/policy/profiles/default.conf \
	src/policy/profiles/display.conf \
	src/policy/profiles/docker.conf \
	src/policy/profiles/gemini.conf \
	src/policy/profiles/gh.conf \
	src/policy/profiles/gpu.conf \
	src/policy/profiles/ide.conf \
	src/policy/profiles/kilo.conf \
	src/policy/profiles/opencode.conf \
	src/policy/profiles/pi.conf \
	src/policy/profiles/qwen.conf \
	src/policy/profiles/ssh-agent.conf
EXTRA_DIST += $(PROFILES) src/policy/profile_rows.awk
BUILT_SOURCES += src/policy/profiles.inc
CLEANFILES += src/policy/profiles.inc

src/policy/profiles.inc: src/policy/profile_rows.awk $(PROFILES)
	$(AM_V_GEN)$(MKDIR_P) src/policy && \
		(cd $(srcdir) && $(AWK) -f src/policy/profile_rows.awk $(PROFILES)) >$@.new && \
		mv $@.new $@
