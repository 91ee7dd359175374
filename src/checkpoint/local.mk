libephemeral_a_SOURCES += \
	src/checkpoint/bulk.c \
	src/checkpoint/bulk.h \
	src/checkpoint/draft.c \
	src/checkpoint/draft.h \
	src/checkpoint/evidence.c \
	src/checkpoint/evidence.h \
	src/checkpoint/fork.c \
	src/checkpoint/fork.h \
	src/checkpoint/graft.c \
	src/checkpoint/graft.h \
	src/checkpoint/record.c \
	src/checkpoint/record.h \
	src/checkpoint/restore.c \
	src/checkpoint/restore.h \
	src/checkpoint/rewinds.c \
	src/checkpoint/rewinds.h \
	src/checkpoint/swap.c \
	src/checkpoint/swap.h
