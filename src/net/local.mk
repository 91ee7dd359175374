libephemeral_a_SOURCES += \
	src/net/attempt.c \
	src/net/attempt.h \
	src/net/dial.c \
	src/net/dial.h \
	src/net/http.c \
	src/net/http.h \
	src/net/listeners.c \
	src/net/listeners.h \
	src/net/pool.c \
	src/net/pool.h \
	src/net/proxy.c \
	src/net/proxy.h \
	src/net/relay.c \
	src/net/relay.h \
	src/net/ssh.c \
	src/net/ssh.h \
	src/net/upstream.c \
	src/net/upstream.h
