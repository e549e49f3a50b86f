# What the programs share. With WEFT_PROGRAM([NAME], [weft-name], [LIBRARIES]) in configure.ac, a program's local.mk has
#
#   if BUILD_NAME
#   bin_PROGRAMS += weft-name
#   weft_name_CPPFLAGS = $(APP_CPPFLAGS) $(NAME_CFLAGS)
#   weft_name_LDADD = $(APP_LDADD) $(NAME_LIBS)
#   endif
#
# and its sources include "common/options.h" and so on.
APP_CPPFLAGS = $(AM_CPPFLAGS) -I$(srcdir)/apps -I$(srcdir)
APP_LDADD = apps/common/libcommon.la libweft.la

if HAVE_JANSSON
noinst_LTLIBRARIES += apps/common/libcommon.la
endif
apps_common_libcommon_la_CPPFLAGS = $(APP_CPPFLAGS) $(JANSSON_CFLAGS) $(LIBPNG_CFLAGS) $(HDF5_CFLAGS) $(MPI_CFLAGS)
apps_common_libcommon_la_SOURCES = \
  apps/common/benchmark.c apps/common/benchmark.h \
  apps/common/dealing.c apps/common/dealing.h \
  apps/common/decimal.c apps/common/decimal.h \
  apps/common/halo.c apps/common/halo.h \
  apps/common/interrupt.c apps/common/interrupt.h \
  apps/common/json.c apps/common/json.h \
  apps/common/lines.c apps/common/lines.h \
  apps/common/memory.c apps/common/memory.h \
  apps/common/names.c apps/common/names.h \
  apps/common/npy.c apps/common/npy.h \
  apps/common/numbers.c apps/common/numbers.h \
  apps/common/options.c apps/common/options.h \
  apps/common/output.c apps/common/output.h \
  apps/common/plot.c apps/common/plot.h \
  apps/common/program.c apps/common/program.h \
  apps/common/progress.c apps/common/progress.h \
  apps/common/ranks.c apps/common/ranks.h apps/common/sharing.c apps/common/wire.h \
  apps/common/reals.c apps/common/reals.h \
  apps/common/stepper.c apps/common/stepper.h \
  apps/common/text.c apps/common/text.h

# A program links only the files that it uses, so it needs only their libraries.
if HAVE_CSV
apps_common_libcommon_la_SOURCES += apps/common/table.c apps/common/table.h
endif
if HAVE_HDF5
apps_common_libcommon_la_SOURCES += \
  apps/common/checkpoint.c apps/common/checkpoint.h \
  apps/common/hdf.c apps/common/hdf.h \
  apps/common/series.c apps/common/series.h
endif
if HAVE_LIBPNG
apps_common_libcommon_la_SOURCES += apps/common/image.c apps/common/image.h
endif
if HAVE_MPI
apps_common_libcommon_la_SOURCES += apps/common/wire.c
else
apps_common_libcommon_la_SOURCES += apps/common/wire_none.c
endif

if BUILD_COMMON_TESTS
check_PROGRAMS += t/common-driver t/ranks-driver
TESTS += t/49-ranks.py t/50-common.py t/51-files.py
endif
t_common_driver_CPPFLAGS = $(APP_CPPFLAGS) $(COMMON_TESTS_CFLAGS)
t_common_driver_LDADD = $(APP_LDADD) $(COMMON_TESTS_LIBS)
t_ranks_driver_CPPFLAGS = $(t_common_driver_CPPFLAGS)
t_ranks_driver_LDADD = $(t_common_driver_LDADD)
EXTRA_DIST += t/faults.py t/tap.py t/49-ranks.py t/50-common.py t/51-files.py
