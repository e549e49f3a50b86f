# The common settings. Each folder's local.mk adds its own targets.
ACLOCAL_AMFLAGS = -I m4
AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/include
AM_CFLAGS = -std=gnu11 $(WARNING_CFLAGS)
# Programs hold their own copy of libweft, so those in the build folder are real executables that can be moved.
AM_LDFLAGS = -static

bin_PROGRAMS =
check_PROGRAMS =
noinst_PROGRAMS =
EXTRA_PROGRAMS =
lib_LTLIBRARIES =
noinst_LTLIBRARIES =
check_LTLIBRARIES =
include_HEADERS =
TESTS =
CLEANFILES =
EXTRA_DIST = CHANGELOG.md LICENSE README.md bench/scaling.py build-aux/install-packages docs examples quickstart

dist_bin_SCRIPTS = build-aux/weft-embed
EMBED = $(SHELL) $(srcdir)/build-aux/weft-embed

include core/local.mk
include apps/common/local.mk
include apps/weft/local.mk
include apps/spin/local.mk
include apps/ilu/local.mk
include bench/ilu/local.mk
include apps/geodesic/local.mk
include apps/ensemble/local.mk
include bench/geodesic/local.mk
include bench/ensemble/local.mk
include apps/mpm/local.mk
include bench/mpm/local.mk
include t/local.mk
include t/fuzz/local.mk
include bench/runtime/local.mk
