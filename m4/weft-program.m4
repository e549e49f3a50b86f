# Finds each program's libraries, and leaves out a program that lacks one.

# WEFT_LIBRARY(LIBRARY)
# Looks once for a pkg-config module, or for "csv", which has none. Sets LIBRARY_CFLAGS, LIBRARY_LIBS and the Automake
# conditional HAVE_LIBRARY, each in capitals.
AC_DEFUN([WEFT_LIBRARY], [m4_set_add([weft_libraries], [$1], [_WEFT_LIBRARY([$1], m4_toupper(AS_TR_SH([$1])))])])
AC_DEFUN([_WEFT_LIBRARY], [
weft_have_$2=no
m4_if([$1], [csv],
  [AC_CHECK_HEADER([csv.h], [AC_CHECK_LIB([csv], [csv_init], [weft_have_$2=yes CSV_LIBS=-lcsv])])
   AC_SUBST([CSV_LIBS])],
  [PKG_CHECK_MODULES([$2], [$1], [weft_have_$2=yes], [:])])
AM_CONDITIONAL([HAVE_$2], [test "$weft_have_$2" = yes])
])

# WEFT_PROGRAM(NAME, PROGRAM, LIBRARIES), for example WEFT_PROGRAM([GEODESIC], [weft-geodesic], [csv libpng cfitsio])
# Sets NAME_CFLAGS, NAME_LIBS and the conditional BUILD_NAME. Every program needs Jansson, which is added here.
AC_DEFUN([WEFT_PROGRAM], [
$1_CFLAGS= $1_LIBS= weft_missing=
m4_foreach_w([weft_library], [jansson $3],
  [WEFT_LIBRARY(weft_library)
   _WEFT_PROGRAM_USES([$1], weft_library, m4_toupper(AS_TR_SH(weft_library)))])
AC_SUBST([$1_CFLAGS])
AC_SUBST([$1_LIBS])
AM_CONDITIONAL([BUILD_$1], [test -z "$weft_missing"])
AC_CONFIG_COMMANDS_POST([test -z "$weft_missing_$1" ||
  AC_MSG_WARN([$2 is left out, for want of these libraries:$weft_missing_$1])])
weft_missing_$1=$weft_missing
])
AC_DEFUN([_WEFT_PROGRAM_USES], [
test "$weft_have_$3" = yes || weft_missing="$weft_missing $2"
$1_CFLAGS="[$]$1_CFLAGS [$]$3_CFLAGS" $1_LIBS="[$]$1_LIBS [$]$3_LIBS"
])
