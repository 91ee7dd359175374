libephemeral_a_SOURCES += \
	src/cli/hooks.c \
	src/review/columns.c \
	src/review/columns.h \
	src/review/comparison.c \
	src/review/comparison.h \
	src/review/deltas.c \
	src/review/deltas.h \
	src/review/describe.c \
	src/review/describe.h \
	src/review/diff.c \
	src/review/diff.h \
	src/review/fold.c \
	src/review/fold.h \
	src/review/grid.c \
	src/review/grid.h \
	src/review/history.c \
	src/review/history.h \
	src/review/hunks.c \
	src/review/hunks.h \
	src/review/json.c \
	src/review/json.h \
	src/review/libgit.c \
	src/review/libgit.h \
	src/review/moves.c \
	src/review/notices.c \
	src/review/notices.h \
	src/review/page.c \
	src/review/page.h \
	src/review/patch.c \
	src/review/patch.h \
	src/review/renames.c \
	src/review/renames.h \
	src/review/scope.c \
	src/review/scope.h \
	src/review/sections.c \
	src/review/sections.h \
	src/review/similar.c \
	src/review/summary.c \
	src/review/summary.h \
	src/review/tone.c \
	src/review/tone.h \
	src/review/trees.c \
	src/review/trees.h \
	src/review/words.c \
	src/review/words.h

VERB_SOURCES += \
	src/cli/diff.c \
	src/cli/pager.c \
	src/cli/pager.h \
	src/cli/status.c
