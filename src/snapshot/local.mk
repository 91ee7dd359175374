libephemeral_a_SOURCES += \
	src/snapshot/capture.c \
	src/snapshot/capture.h \
	src/snapshot/conform.c \
	src/snapshot/conform.h \
	src/snapshot/item.c \
	src/snapshot/item.h \
	src/snapshot/left_out.c \
	src/snapshot/left_out.h \
	src/snapshot/mirror.c \
	src/snapshot/mirror.h \
	src/snapshot/restore.c \
	src/snapshot/restore.h \
	src/snapshot/session_copy.c \
	src/snapshot/session_copy.h
