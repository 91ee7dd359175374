libephemeral_a_SOURCES += \
	src/snapshot/capture.c \
	src/snapshot/capture.h \
	src/snapshot/conform.c \
	src/snapshot/conform.h \
	src/snapshot/content_store.c \
	src/snapshot/content_store.h \
	src/snapshot/item.c \
	src/snapshot/item.h \
	src/snapshot/left_out.c \
	src/snapshot/left_out.h \
	src/snapshot/mirror.c \
	src/snapshot/mirror.h \
	src/snapshot/restore.c \
	src/snapshot/restore.h \
	src/snapshot/session_copy.c \
	src/snapshot/session_copy.h \
	src/snapshot/tree.c \
	src/snapshot/tree.h \
	src/snapshot/tree_capture.c \
	src/snapshot/tree_capture.h \
	src/snapshot/tree_restore.c \
	src/snapshot/tree_restore.h
