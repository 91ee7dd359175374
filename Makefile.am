# One non-recursive build. Each folder lists its own files in its local.mk.

AM_CPPFLAGS = -include config.h -I$(srcdir)/src -I$(builddir)/src \
	-DPKGLIBEXECDIR='"$(pkglibexecdir)"' -DPKGDATADIR='"$(pkgdatadir)"' -DBINDIR='"$(bindir)"' \
	$(MOUNT_CFLAGS) $(SECCOMP_CFLAGS) $(JANSSON_CFLAGS) $(NETTLE_CFLAGS) \
	$(GIT2_CFLAGS) $(ARCHIVE_CFLAGS) $(NCURSES_CFLAGS) $(OPENSSL_CFLAGS) $(ZLIB_CFLAGS) $(HTTP_CFLAGS)
AM_CFLAGS = -std=gnu11 -Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes \
	-Wmissing-prototypes -fstack-protector-strong $(WERROR)
ARFLAGS = cr
AM_LDFLAGS = -Wl,--as-needed

BUILT_SOURCES =
CLEANFILES =
EXTRA_DIST =
check_PROGRAMS =

# The programs and the unit tests take the objects that they need from one archive.
noinst_LIBRARIES = libephemeral.a
libephemeral_a_SOURCES =
CORE_LIBS = libephemeral.a $(MOUNT_LIBS) $(SECCOMP_LIBS) $(JANSSON_LIBS) \
	$(NETTLE_LIBS)
VERB_LIBS = $(CORE_LIBS) $(GIT2_LIBS) $(ARCHIVE_LIBS) $(NCURSES_LIBS) $(ICONV_LIBS)
TLS_LIBS = $(CORE_LIBS) $(OPENSSL_LIBS) $(ZLIB_LIBS) $(HTTP_LIBS)

include src/base/local.mk
include src/config/local.mk
include src/session/local.mk
include src/policy/local.mk
include src/sandbox/local.mk
include src/net/local.mk
include src/overlay/local.mk
include src/git/local.mk
include src/baseline/local.mk
include src/changes/local.mk
include src/agents/local.mk
include src/commit/local.mk
include src/snapshot/local.mk
include src/archive/local.mk
include src/checkpoint/local.mk
include src/review/local.mk
include src/run/local.mk
include src/cli/local.mk
include hooks/local.mk
include docs/local.mk
include contrib/local.mk
include tests/local.mk
include tests/bench/local.mk

# The scripts and tests that the README names, without what running them has left.
EXTRA_DIST += contrib tests
dist-hook:
	cd $(distdir) && find contrib tests \( -name '*.o' -o -name '*.log' -o -name '*.trs' -o \
		-name .deps -o -name .dirstamp -o -name __pycache__ \) -prune -exec rm -rf {} + && \
		rm -f $(check_PROGRAMS)
