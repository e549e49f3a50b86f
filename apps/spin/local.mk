# weft-spin, and the kernels that it carries.
if BUILD_SPIN
bin_PROGRAMS += weft-spin
endif
weft_spin_CPPFLAGS = $(APP_CPPFLAGS) $(SPIN_CFLAGS)
weft_spin_LDADD = $(APP_LDADD) $(SPIN_LIBS)
# What turns the input files into a model, which needs no device.
SPIN_MODEL = \
  apps/spin/cell.c apps/spin/cell.h apps/spin/columns.c apps/spin/columns.h apps/spin/input.c apps/spin/lattice.h \
  apps/spin/materials.c apps/spin/model.c apps/spin/model.h apps/spin/domain.c apps/spin/domain.h apps/spin/programs.c \
  apps/spin/programs.h apps/spin/settings.h apps/spin/statement.c apps/spin/statement.h apps/spin/structure.c \
  apps/spin/structure.h apps/spin/ucf.c
weft_spin_SOURCES = $(SPIN_MODEL) apps/spin/bench.c apps/spin/bench.h \
  apps/spin/colouring.c apps/spin/colouring.h apps/spin/crossing.c apps/spin/curve.c apps/spin/curve.h \
  apps/spin/device.c apps/spin/device.h apps/spin/directions.c apps/spin/directions.h apps/spin/engine.c \
  apps/spin/engine.h apps/spin/format.c apps/spin/ghosts.c apps/spin/header.c apps/spin/header.h apps/spin/layout.c \
  apps/spin/layout.h apps/spin/main.c \
  apps/spin/records.c apps/spin/run.c apps/spin/run.h apps/spin/schedule.c \
  apps/spin/snapshot.c apps/spin/state.c apps/spin/statistics.c apps/spin/statistics.h apps/spin/tuning.c

SPIN_KERNELS = \
  kernels/spin/anisotropy.weft kernels/spin/exchange.weft kernels/spin/ghosts.weft kernels/spin/heun.weft \
  kernels/spin/march.weft kernels/spin/measure.weft kernels/spin/metropolis.weft kernels/spin/noise.weft \
  kernels/spin/shared.h kernels/spin/sites.weft kernels/spin/spin.weft
nodist_weft_spin_SOURCES = apps/spin/embedded.c
CLEANFILES += apps/spin/embedded.c
apps/spin/embedded.c: $(SPIN_KERNELS) build-aux/weft-embed
	$(AM_V_GEN)$(MKDIR_P) apps/spin && \
	  $(EMBED) spin_kernels $(srcdir)/kernels/spin $(SPIN_KERNELS:kernels/spin/%=%) >$@.tmp && mv $@.tmp $@
EXTRA_DIST += $(SPIN_KERNELS)

SPIN_TESTS = t/80-spin-vampire.py t/81-spin-trajectories.py t/82-spin-exact.py t/83-spin-input.py t/84-spin-runs.py \
  t/85-spin-ranks.py t/86-spin-kernels.py t/87-spin-tensors.py t/88-spin-corners.py t/89-spin-checkpoints.py \
  t/89-spin-faults.py
if BUILD_SPIN
TESTS += $(SPIN_TESTS)
FUZZERS += t/fuzz/spin
endif
t_fuzz_spin_SOURCES = t/fuzz/spin.c $(SPIN_MODEL)
t_fuzz_spin_CPPFLAGS = $(weft_spin_CPPFLAGS)
t_fuzz_spin_LDADD = $(weft_spin_LDADD)
EXTRA_DIST += $(SPIN_TESTS) t/spin.py t/spin_programs.py t/spin_reference.py t/spin_trajectory.py bench/spin
