AC_INIT([Weft], [0.1.0], [], [weft])
dnl Each of Autoconf's checks ends with "rm -f core ...", which would complain about the folder of that name.
rm() { if test "[$]2" = core; then shift 2; command rm -f "[$]@"; else command rm "[$]@"; fi; }
AC_CONFIG_SRCDIR([include/weft.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIR([m4])
AM_INIT_AUTOMAKE([1.16 foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])
AC_REQUIRE_AUX_FILE([tap-driver.sh])

AC_PROG_CC
AC_PROG_AWK
AM_PROG_AR
dnl One set of objects serves the shared and the static library.
LT_INIT([pic-only])
PKG_PROG_PKG_CONFIG

AM_CONDITIONAL([NATIVE_BUILD], [test "$cross_compiling" != yes])

AC_CHECK_SIZEOF([long])
AS_IF([test "$ac_cv_sizeof_long" != 8], [AC_MSG_ERROR([Weft needs a system where long has 64 bits])])
AC_SEARCH_LIBS([dlopen], [dl])
AC_SEARCH_LIBS([pthread_create], [pthread])
AC_SEARCH_LIBS([trunc], [m])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat the compiler's warnings as errors])])
WARNING_CFLAGS="-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 -Wno-format-nonliteral -Wvla"
AS_IF([test "$enable_werror" = yes], [WARNING_CFLAGS="$WARNING_CFLAGS -Werror"])
AC_SUBST([WARNING_CFLAGS])

dnl The first python3 on the PATH is often a private one, without the system's packages.
AC_ARG_VAR([PYTHON], [a Python 3 with NumPy, for the tests])
AC_CACHE_CHECK([for Python with NumPy], [ac_cv_path_PYTHON],
  [AC_PATH_PROGS_FEATURE_CHECK([PYTHON], [python3],
    [AS_IF(["$ac_path_PYTHON" -c 'import numpy' 2>/dev/null], [ac_cv_path_PYTHON=$ac_path_PYTHON ac_path_PYTHON_found=:])],
    [ac_cv_path_PYTHON=python3])])
PYTHON=$ac_cv_path_PYTHON

WEFT_MPI

dnl Each program, and the libraries that it needs beyond Jansson.
WEFT_PROGRAM([TOOL], [weft], [csv])
WEFT_PROGRAM([GEODESIC], [weft-geodesic], [csv libpng cfitsio mpi])
WEFT_PROGRAM([ENSEMBLE], [weft-ensemble], [csv mpi])
WEFT_PROGRAM([MPM], [weft-mpm], [csv libpng hdf5 inih mpi])
WEFT_PROGRAM([SPIN], [weft-spin], [hdf5 mpi])
WEFT_PROGRAM([ILU], [weft-ilu], [csv zlib mpi])
WEFT_PROGRAM([COMMON_TESTS], [the test of apps/common], [csv libpng mpi])

AC_CONFIG_FILES([Makefile weft.pc])
AC_CONFIG_FILES([apps/ilu/weft-ilu.pc])
AC_OUTPUT
