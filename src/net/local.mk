libephemeral_a_SOURCES += \
	src/net/dial.c \
	src/net/dial.h \
	src/net/doors.c \
	src/net/doors.h \
	src/net/flow.c \
	src/net/flow.h \
	src/net/http.c \
	src/net/http.h \
	src/net/passage.c \
	src/net/passage.h \
	src/net/pool.c \
	src/net/pool.h \
	src/net/proxy.c \
	src/net/proxy.h \
	src/net/ssh.c \
	src/net/ssh.h \
	src/net/upstream.c \
	src/net/upstream.h

if HAVE_CMOCKA
check_PROGRAMS += tests/unit/test_net
endif
