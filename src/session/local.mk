libephemeral_a_SOURCES += \
	src/session/connections.c \
	src/session/connections.h \
	src/session/filesystem.c \
	src/session/filesystem.h \
	src/session/lock.c \
	src/session/name.c \
	src/session/name.h \
	src/session/reclaim.c \
	src/session/reclaim.h \
	src/session/record.c \
	src/session/session.h \
	src/session/spare.c \
	src/session/spare.h \
	src/session/store.c \
	src/session/used_names.c \
	src/session/used_names.h \
	src/session/table.c \
	src/session/table.h
