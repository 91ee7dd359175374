# These do without libarchive, which the launcher does not load.
libephemeral_a_SOURCES += \
	src/archive/check.c \
	src/archive/check.h \
	src/archive/decode.c \
	src/archive/decode.h \
	src/archive/destination.c \
	src/archive/destination.h \
	src/archive/manifest.c \
	src/archive/manifest.h \
	src/archive/parse.c

verb_files += \
	src/archive/pack.c \
	src/archive/pack.h \
	src/archive/reader.c \
	src/archive/reader.h \
	src/archive/unpack.c \
	src/archive/unpack.h
