# libweft-ilu, which needs only libweft, and the weft-ilu command.
lib_LTLIBRARIES += libweft-ilu.la
include_HEADERS += apps/ilu/weft-ilu.h
pkgconfig_DATA += apps/ilu/weft-ilu.pc
libweft_ilu_la_CFLAGS = $(AM_CFLAGS) -fvisibility=hidden -ftree-vectorize
libweft_ilu_la_LDFLAGS = -version-info 0:0:0 -no-undefined
libweft_ilu_la_LIBADD = libweft.la
libweft_ilu_la_SOURCES = \
  apps/ilu/lib/create.c \
  apps/ilu/lib/failure.c apps/ilu/lib/failure.h \
  apps/ilu/lib/handle.h \
  apps/ilu/lib/krylov.c \
  apps/ilu/lib/ordering.c apps/ilu/lib/ordering.h \
  apps/ilu/lib/schedule.c \
  apps/ilu/lib/space.c apps/ilu/lib/space.h \
  apps/ilu/lib/steps.c apps/ilu/lib/steps.h \
  apps/ilu/lib/tiling.c apps/ilu/lib/tiling.h

ILU_KERNELS = \
  kernels/ilu/blocks.weft kernels/ilu/factor.weft kernels/ilu/factor_serial.weft kernels/ilu/factor_wide.weft \
  kernels/ilu/krylov.weft kernels/ilu/lanes.weft kernels/ilu/partials.weft \
  kernels/ilu/pattern.weft kernels/ilu/preconditioner.weft kernels/ilu/product.weft kernels/ilu/real.weft kernels/ilu/records.h \
  kernels/ilu/storage.weft kernels/ilu/sweep_serial.weft kernels/ilu/sweep_wide.weft
EXTRA_DIST += $(ILU_KERNELS)
nodist_libweft_ilu_la_SOURCES = apps/ilu/lib/embedded.c
CLEANFILES += apps/ilu/lib/embedded.c
apps/ilu/lib/embedded.c: $(ILU_KERNELS) build-aux/weft-embed
	$(AM_V_GEN)$(MKDIR_P) apps/ilu/lib && \
	  $(EMBED) weft_ilu_kernels $(srcdir)/kernels/ilu $(ILU_KERNELS:kernels/ilu/%=%) >$@.tmp && mv $@.tmp $@

# What the command shares with the tests and the baselines in bench/ilu.
if BUILD_ILU
bin_PROGRAMS += weft-ilu
noinst_LTLIBRARIES += apps/ilu/libmatrices.la
endif
apps_ilu_libmatrices_la_CPPFLAGS = $(APP_CPPFLAGS) $(ILU_CFLAGS)
apps_ilu_libmatrices_la_SOURCES = \
  apps/ilu/files.c apps/ilu/files.h \
  apps/ilu/grid.c apps/ilu/grid.h \
  apps/ilu/market.c apps/ilu/market.h \
  apps/ilu/matrix.c apps/ilu/matrix.h \
  apps/ilu/pieces.c apps/ilu/pieces.h \
  apps/ilu/stopwatch.c apps/ilu/stopwatch.h

weft_ilu_CPPFLAGS = $(APP_CPPFLAGS) $(ILU_CFLAGS)
weft_ilu_LDADD = apps/ilu/libmatrices.la libweft-ilu.la $(APP_LDADD) $(ILU_LIBS)
weft_ilu_SOURCES = \
  apps/ilu/cases.c apps/ilu/cases.h \
  apps/ilu/history.c apps/ilu/history.h \
  apps/ilu/main.c \
  apps/ilu/neighbours.c apps/ilu/neighbours.h \
  apps/ilu/problem.c apps/ilu/problem.h \
  apps/ilu/report.c apps/ilu/report.h \
  apps/ilu/request.c apps/ilu/request.h \
  apps/ilu/times.c apps/ilu/times.h

ILU_C_TESTS = t/70-ilu-factors t/71-ilu-solvers t/74-ilu-decimal t/75-ilu-peers t/78-ilu-patterns \
  t/79-ilu-failures
ILU_PYTHON_TESTS = t/72-ilu-expected.py t/73-ilu-command.py t/76-ilu-ranks.py t/77-ilu-spills.py t/79-ilu-faults.py
ILU_TEST_LDADD = t/libilusystems.la t/libharness.la libweft-ilu.la libweft.la
if BUILD_ILU
check_LTLIBRARIES += t/libilusystems.la
check_PROGRAMS += $(ILU_C_TESTS) examples/ilu/heat
TESTS += $(ILU_C_TESTS) $(ILU_PYTHON_TESTS)
FUZZERS += t/fuzz/decimal t/fuzz/market
if HAVE_MPI
check_PROGRAMS += examples/ilu/heat-mpi
endif
endif
EXTRA_DIST += $(ILU_PYTHON_TESTS) t/ilu.py
t_libilusystems_la_SOURCES = t/ilu-systems.c t/ilu-systems.h
t_libilusystems_la_CPPFLAGS = $(APP_CPPFLAGS)
t_70_ilu_factors_CPPFLAGS = $(APP_CPPFLAGS)
t_70_ilu_factors_LDADD = $(ILU_TEST_LDADD)
t_71_ilu_solvers_CPPFLAGS = $(APP_CPPFLAGS)
t_71_ilu_solvers_LDADD = $(ILU_TEST_LDADD)
t_74_ilu_decimal_CPPFLAGS = $(APP_CPPFLAGS)
t_74_ilu_decimal_LDADD = apps/common/libcommon.la $(LDADD)
t_75_ilu_peers_CPPFLAGS = $(APP_CPPFLAGS)
t_75_ilu_peers_LDADD = $(ILU_TEST_LDADD)
t_78_ilu_patterns_CPPFLAGS = $(APP_CPPFLAGS)
t_78_ilu_patterns_LDADD = $(ILU_TEST_LDADD)
t_79_ilu_failures_CPPFLAGS = $(APP_CPPFLAGS)
t_79_ilu_failures_LDFLAGS = $(AM_LDFLAGS) -Wl,--wrap=calloc,--wrap=reallocarray,--wrap=weft_launch_args
t_79_ilu_failures_LDADD = $(ILU_TEST_LDADD)
t_fuzz_decimal_LDADD = apps/common/libcommon.la
t_fuzz_market_LDADD = apps/ilu/libmatrices.la $(APP_LDADD) $(ILU_LIBS)
examples_ilu_heat_mpi_CPPFLAGS = $(examples_ilu_heat_CPPFLAGS) $(MPI_CFLAGS)
examples_ilu_heat_mpi_LDADD = $(examples_ilu_heat_LDADD) $(MPI_LIBS)
examples_ilu_heat_CPPFLAGS = $(AM_CPPFLAGS) -I$(srcdir)/apps/ilu
examples_ilu_heat_LDADD = libweft-ilu.la libweft.la
