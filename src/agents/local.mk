libephemeral_a_SOURCES += \
	src/agents/agents.h \
	src/agents/login.c \
	src/agents/login_formats.c \
	src/agents/login_formats.h \
	src/agents/transcripts_find.c \
	src/agents/transcripts_find.h \
	src/agents/transcripts_save.c \
	src/agents/transcripts_seed.c \
	src/agents/transcripts_seed.h
