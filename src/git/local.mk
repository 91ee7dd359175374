libephemeral_a_SOURCES += \
	src/git/blob.c \
	src/git/blob.h \
	src/git/index.c \
	src/git/index.h \
	src/git/libgit.c \
	src/git/libgit.h \
	src/git/objects.c \
	src/git/objects.h \
	src/git/pin.c \
	src/git/pin.h \
	src/git/reflog.c \
	src/git/reflog.h \
	src/git/run.c \
	src/git/run.h \
	src/git/state.c \
	src/git/state.h \
	src/git/update.c \
	src/git/update.h \
	src/git/view.c \
	src/git/view.h \
	src/git/work.c \
	src/git/work.h
