libephemeral_a_SOURCES += \
	src/archive/destination.c \
	src/archive/destination.h \
	src/archive/git_export.c \
	src/archive/git_export.h \
	src/archive/git_import.c \
	src/archive/manifest.c \
	src/archive/manifest.h \
	src/archive/manifest_check.c \
	src/archive/manifest_check.h \
	src/archive/manifest_parse.c \
	src/archive/manifest_strings.c \
	src/archive/manifest_strings.h \
	src/archive/pack.c \
	src/archive/pack.h \
	src/archive/reader.c \
	src/archive/reader.h \
	src/archive/unpack.c \
	src/archive/unpack.h
