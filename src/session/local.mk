libephemeral_a_SOURCES += \
	src/session/deferred_free.c \
	src/session/deferred_free.h \
	src/session/fallback_dir.c \
	src/session/fallback_dir.h \
	src/session/filesystem.c \
	src/session/filesystem.h \
	src/session/lock.c \
	src/session/moment.c \
	src/session/moment.h \
	src/session/name.c \
	src/session/name.h \
	src/session/netlog.c \
	src/session/netlog.h \
	src/session/published.c \
	src/session/published.h \
	src/session/record.c \
	src/session/relocate.c \
	src/session/relocate.h \
	src/session/session.h \
	src/session/store.c \
	src/session/store_walk.c \
	src/session/store_walk.h \
	src/session/table.c \
	src/session/table.h \
	src/session/used_names.c \
	src/session/used_names.h
