libephemeral_a_SOURCES += \
	src/commit/advance.c \
	src/commit/commit.c \
	src/commit/commit.h \
	src/commit/expire.c \
	src/commit/expire.h \
	src/commit/history.c \
	src/commit/journal.c \
	src/commit/journal.h \
	src/commit/keepsake.h \
	src/commit/login.c \
	src/commit/plan.c \
	src/commit/refs.c \
	src/commit/refs.h \
	src/commit/slots.c \
	src/commit/slots.h \
	src/commit/stage.c \
	src/commit/stage.h \
	src/commit/steps.c \
	src/commit/swap.c \
	src/commit/swap.h \
	src/commit/tokens.c \
	src/commit/tokens.h \
	src/commit/transaction.c \
	src/commit/transaction.h \
	src/commit/transcripts.c \
	src/commit/transcripts.h \
	src/commit/undo.c
