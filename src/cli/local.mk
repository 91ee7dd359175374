bin_PROGRAMS = ephemeral
pkglibexec_PROGRAMS = ephemeral-tls ephemeral-verbs

libephemeral_a_SOURCES += \
	src/cli/complete.h \
	src/cli/end_of_run.h \
	src/cli/path_arguments.h \
	src/cli/pick_name.c \
	src/cli/pick_session.c \
	src/cli/pick_session.h \
	src/cli/pick_state.c \
	src/cli/pick_state.h \
	src/cli/ssh/connect.h \
	src/cli/ssh/keys.h \
	src/cli/ssh/server.h \
	src/cli/ssh/stanza.h \
	src/cli/ssh/visit_host.h \
	src/cli/sudo/switch.h \
	src/cli/ui/ask.h \
	src/cli/ui/check.h \
	src/cli/ui/checkpoint_words.c \
	src/cli/ui/checkpoint_words.h \
	src/cli/ui/denials.h \
	src/cli/ui/dry_run.h \
	src/cli/ui/editor.h \
	src/cli/ui/ignored_files.h \
	src/cli/ui/left_behind.h \
	src/cli/ui/outcome.h \
	src/cli/ui/output.c \
	src/cli/ui/output.h \
	src/cli/ui/pager.h \
	src/cli/ui/progress.c \
	src/cli/ui/progress.h \
	src/cli/ui/prompt.h \
	src/cli/ui/questions.h \
	src/cli/ui/say.c \
	src/cli/ui/say.h \
	src/cli/ui/scan.h \
	src/cli/ui/send.h \
	src/cli/ui/turn_review.h \
	src/cli/verb_table.h \
	src/cli/verbs/doctor_session.h \
	src/cli/verbs/verbs.h

ephemeral_SOURCES = \
	src/cli/allocator.c \
	src/cli/complete.c \
	src/cli/main.c \
	src/cli/sudo/su_options.c \
	src/cli/sudo/sudo_options.c \
	src/cli/sudo/switch.c \
	src/cli/ssh/connect.c \
	src/cli/ssh/keys.c \
	src/cli/ssh/server.c \
	src/cli/ssh/stanza.c \
	src/cli/ssh/visit_host.c \
	src/cli/verb_table.c \
	src/cli/verbs/checkpoint.c \
	src/cli/verbs/exec.c \
	src/cli/verbs/policy.c \
	src/cli/verbs/rewind.c \
	src/cli/verbs/run.c \
	src/cli/verbs/ssh_config.c
ephemeral_LDADD = $(CORE_LIBS)

ephemeral_verbs_SOURCES = \
	src/cli/allocator.c \
	src/cli/end_of_run.c \
	src/cli/main-verbs.c \
	src/cli/path_arguments.c \
	src/cli/ui/ask.c \
	src/cli/ui/check.c \
	src/cli/ui/denials.c \
	src/cli/ui/dry_run.c \
	src/cli/ui/editor.c \
	src/cli/ui/ignored_files.c \
	src/cli/ui/left_behind.c \
	src/cli/ui/outcome.c \
	src/cli/ui/pager.c \
	src/cli/ui/prompt.c \
	src/cli/ui/questions.c \
	src/cli/ui/scan.c \
	src/cli/ui/send.c \
	src/cli/ui/turn_review.c \
	src/cli/verb_table.c \
	src/cli/verbs/allow.c \
	src/cli/verbs/commit.c \
	src/cli/verbs/diff.c \
	src/cli/verbs/discard.c \
	src/cli/verbs/doctor.c \
	src/cli/verbs/doctor_session.c \
	src/cli/verbs/export.c \
	src/cli/verbs/fork.c \
	src/cli/verbs/gc.c \
	src/cli/verbs/import.c \
	src/cli/verbs/list.c \
	src/cli/verbs/log.c \
	src/cli/verbs/review.c \
	src/cli/verbs/status.c \
	src/cli/verbs/status_several.c \
	src/cli/verbs/trust.c \
	src/cli/verbs/undo.c
ephemeral_verbs_CPPFLAGS = $(AM_CPPFLAGS) -DVERBS_PROGRAM
ephemeral_verbs_LDADD = $(VERB_LIBS)

ephemeral_tls_SOURCES = src/cli/main-tls.c
ephemeral_tls_LDADD = $(TLS_LIBS)
