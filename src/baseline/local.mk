libephemeral_a_SOURCES += \
	src/baseline/base.c \
	src/baseline/base.h \
	src/baseline/base_format.c \
	src/baseline/base_format.h \
	src/baseline/baseline.c \
	src/baseline/baseline.h \
	src/baseline/compare.c \
	src/baseline/compare.h \
	src/baseline/deferred.c \
	src/baseline/deferred.h \
	src/baseline/git_base.c \
	src/baseline/git_base.h \
	src/baseline/infer.c \
	src/baseline/infer.h \
	src/baseline/run_log.c \
	src/baseline/run_log.h \
	src/baseline/texts.c \
	src/baseline/texts.h \
	src/baseline/watch/recorder.c \
	src/baseline/watch/recorder.h \
	src/baseline/watch/refresher.c \
	src/baseline/watch/refresher.h \
	src/baseline/watch/watcher.c \
	src/baseline/watch/watcher.h \
	src/baseline/watch/watches.c \
	src/baseline/watch/watches.h
