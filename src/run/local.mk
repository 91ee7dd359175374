libephemeral_a_SOURCES += \
	src/run/dispatch.c \
	src/run/dispatch.h \
	src/run/helpers.c \
	src/run/helpers.h \
	src/run/hooks.c \
	src/run/hooks.h \
	src/run/launch.c \
	src/run/launch.h \
	src/run/lifecycle.c \
	src/run/lifecycle.h \
	src/run/proxy_setup.c \
	src/run/proxy_setup.h \
	src/run/report.c \
	src/run/report.h \
	src/run/state_dir.c \
	src/run/state_dir.h \
	src/run/trace_classify.c \
	src/run/trace_classify.h \
	src/run/trace_suggest.c \
	src/run/trace_suggest.h \
	src/run/warnings.c \
	src/run/warnings.h
