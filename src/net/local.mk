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
	src/net/proxy.c \
	src/net/proxy.h \
	src/net/ssh.c \
	src/net/ssh.h \
	src/net/upstream.c \
	src/net/upstream.h

# The network's part of other folders.
libephemeral_a_SOURCES += \
	src/policy/address.c \
	src/policy/address.h \
	src/policy/hosts.c \
	src/policy/hosts.h \
	src/policy/hostsets.c \
	src/policy/hostsets.h \
	src/review/traffic.c \
	src/review/traffic.h \
	src/session/connections.c \
	src/session/connections.h

if HAVE_CMOCKA
check_PROGRAMS += tests/unit/test_net
endif
