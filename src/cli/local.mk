bin_PROGRAMS = ephemeral
pkglibexec_PROGRAMS = ephemeral-verbs

libephemeral_a_SOURCES += \
	src/cli/cli.h \
	src/cli/warn.c \
	src/cli/dispatch.c \
	src/cli/output.c \
	src/cli/output.h \
	src/cli/pick.c \
	src/cli/progress.c \
	src/cli/progress.h \
	src/cli/report.c \
	src/cli/report.h \
	src/cli/rest.c \
	src/cli/say.c \
	src/cli/signals.c \
	src/cli/signals.h \
	src/cli/state.c \
	src/cli/state.h \
	src/cli/verbs.h

ephemeral_SOURCES = \
	src/cli/allocator.c \
	src/cli/verbs.c \
	src/cli/beside.c \
	src/cli/beside.h \
	src/cli/complete.c \
	src/cli/complete.h \
	src/cli/exec.c \
	src/cli/launch.c \
	src/cli/launch.h \
	src/cli/main.c \
	src/cli/network.c \
	src/cli/network.h \
	src/cli/policy.c \
	src/cli/run.c
ephemeral_LDADD = $(CORE_LIBS)

ephemeral_verbs_SOURCES = $(verb_files) \
	src/cli/allocator.c \
	src/cli/verbs.c \
	src/cli/ask.c \
	src/cli/commit.c \
	src/cli/discard.c \
	src/cli/doctor.c \
	src/cli/export.c \
	src/cli/export.h \
	src/cli/finish.c \
	src/cli/gc.c \
	src/cli/import.c \
	src/cli/left.c \
	src/cli/left.h \
	src/cli/list.c \
	src/cli/main-verbs.c \
	src/cli/prompt.c \
	src/cli/trial.c \
	src/cli/trial.h \
	src/cli/trust.c \
	src/cli/undo.c
ephemeral_verbs_CPPFLAGS = $(AM_CPPFLAGS) -DSECOND_PROGRAM
ephemeral_verbs_LDADD = $(VERB_LIBS)
