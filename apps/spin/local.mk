# weft-spin, and the kernels that it carries.
if BUILD_SPIN
bin_PROGRAMS += weft-spin
endif
weft_spin_CPPFLAGS = $(APP_CPPFLAGS) $(SPIN_CFLAGS)
weft_spin_LDADD = $(APP_LDADD) $(SPIN_LIBS)
weft_spin_SOURCES = \
  apps/spin/cell.c apps/spin/cell.h apps/spin/columns.c apps/spin/columns.h apps/spin/curve.c apps/spin/curve.h \
  apps/spin/device.c apps/spin/device.h apps/spin/engine.c apps/spin/engine.h apps/spin/header.c apps/spin/header.h \
  apps/spin/input.c apps/spin/layout.c apps/spin/layout.h apps/spin/main.c apps/spin/materials.c apps/spin/model.c \
  apps/spin/model.h apps/spin/programs.c apps/spin/programs.h apps/spin/records.c apps/spin/run.c apps/spin/run.h \
  apps/spin/schedule.c apps/spin/settings.h apps/spin/state.c apps/spin/statement.c apps/spin/statement.h \
  apps/spin/statistics.c apps/spin/statistics.h apps/spin/structure.c apps/spin/structure.h apps/spin/tuning.c \
  apps/spin/ucf.c

SPIN_KERNELS = \
  kernels/spin/anisotropy.weft kernels/spin/exchange.weft kernels/spin/heun.weft kernels/spin/measure.weft \
  kernels/spin/metropolis.weft kernels/spin/noise.weft kernels/spin/shared.h kernels/spin/sites.weft kernels/spin/spin.weft
nodist_weft_spin_SOURCES = apps/spin/embedded.c
CLEANFILES += apps/spin/embedded.c
apps/spin/embedded.c: $(SPIN_KERNELS) build-aux/weft-embed
	$(AM_V_GEN)$(MKDIR_P) apps/spin && \
	  $(EMBED) spin_kernels $(srcdir)/kernels/spin $(SPIN_KERNELS:kernels/spin/%=%) >$@.tmp && mv $@.tmp $@
EXTRA_DIST += $(SPIN_KERNELS)

SPIN_TESTS = t/80-spin-vampire.py t/81-spin-trajectories.py t/82-spin-exact.py t/83-spin-input.py t/84-spin-runs.py
if BUILD_SPIN
TESTS += $(SPIN_TESTS)
endif
EXTRA_DIST += $(SPIN_TESTS) t/spin.py t/spin_reference.py bench/spin
