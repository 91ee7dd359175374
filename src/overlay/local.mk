libephemeral_a_SOURCES += \
	src/overlay/host_copies.c \
	src/overlay/host_copies.h \
	src/overlay/lowers.c \
	src/overlay/lowers.h \
	src/overlay/marks.c \
	src/overlay/marks.h \
	src/overlay/rename_recover.c \
	src/overlay/rename_recover.h \
	src/overlay/servers.c \
	src/overlay/servers.h \
	src/overlay/servers_text.c \
	src/overlay/unfold.c \
	src/overlay/unfold.h \
	src/overlay/withheld.c \
	src/overlay/withheld.h \
	src/overlay/withheld_text.c
