AC_PREREQ([2.69])
AC_INIT([ephemeral], [0.1.0])
AC_CONFIG_SRCDIR([src/base/error.c])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([1.16 foreign subdir-objects -Wall])
AM_SILENT_RULES([yes])

AC_USE_SYSTEM_EXTENSIONS
AC_SYS_LARGEFILE
AC_PROG_CC
AM_PROG_AR
AC_PROG_RANLIB
m4_ifndef([PKG_PROG_PKG_CONFIG],
	[m4_fatal([pkg-config is missing: install pkg-config (Debian) or pkgconf (Fedora, Arch)])])
PKG_PROG_PKG_CONFIG
AS_IF([test -z "$PKG_CONFIG"],
	[AC_MSG_ERROR([pkg-config is missing: install pkg-config (Debian) or pkgconf (Fedora, Arch)])])

dnl NEED_LIBRARY(PREFIX, MODULE, DEBIAN-PACKAGE, FEDORA-PACKAGE)
AC_DEFUN([NEED_LIBRARY], [PKG_CHECK_MODULES([$1], [$2], [],
	[AC_MSG_ERROR([the library $2 is missing: install $3 (Debian, Ubuntu) or $4 (Fedora)])])])

NEED_LIBRARY([MOUNT], [mount], [libmount-dev], [libmount-devel])
NEED_LIBRARY([SECCOMP], [libseccomp], [libseccomp-dev], [libseccomp-devel])
NEED_LIBRARY([JANSSON], [jansson], [libjansson-dev], [jansson-devel])
NEED_LIBRARY([NETTLE], [nettle], [nettle-dev], [nettle-devel])
NEED_LIBRARY([GIT2], [libgit2], [libgit2-dev], [libgit2-devel])
NEED_LIBRARY([ARCHIVE], [libarchive], [libarchive-dev], [libarchive-devel])
NEED_LIBRARY([NCURSES], [ncursesw], [libncurses-dev], [ncurses-devel])
NEED_LIBRARY([OPENSSL], [openssl >= 3], [libssl-dev], [openssl-devel])
NEED_LIBRARY([ZLIB], [zlib], [zlib1g-dev], [zlib-devel])
dnl Debian 12 and Ubuntu 22.04 have only llhttp's forerunner, which has no file for pkg-config.
PKG_CHECK_MODULES([HTTP], [libllhttp], [AC_DEFINE([HAVE_LLHTTP], [1], [llhttp parses HTTP.])],
	[AC_CHECK_LIB([http_parser], [http_parser_execute], [HTTP_LIBS=-lhttp_parser],
		[AC_MSG_ERROR([the library llhttp is missing: install libllhttp-dev or libhttp-parser-dev (Debian, Ubuntu) or llhttp-devel (Fedora)])])])
dnl Only its header is used here: the library is loaded when opencode needs it.
NEED_LIBRARY([SQLITE], [sqlite3], [libsqlite3-dev], [sqlite-devel])

dnl Where GNU libiconv's header comes before the C library's, its functions have other names.
AC_LINK_IFELSE([AC_LANG_PROGRAM([#include <iconv.h>], [return !iconv_open("", "");])],
	[ICONV_LIBS=], [ICONV_LIBS=-liconv])
AC_SUBST([ICONV_LIBS])

dnl Before glibc 2.34, these are in libraries of their own.
AC_SEARCH_LIBS([dlsym], [dl])
AC_SEARCH_LIBS([pthread_create], [pthread])
AC_LINK_IFELSE([AC_LANG_PROGRAM([#include <resolv.h>], [return res_query("", 0, 0, 0, 0);])],
	[], [LIBS="-lresolv $LIBS"])

dnl Only "make check" needs cmocka.
PKG_CHECK_MODULES([CMOCKA], [cmocka], [have_cmocka=yes], [have_cmocka=no])
AM_CONDITIONAL([HAVE_CMOCKA], [test "$have_cmocka" = yes])

AC_ARG_ENABLE([werror], AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors]))
AS_IF([test "$enable_werror" = yes], [WERROR=-Werror])
AC_SUBST([WERROR])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
