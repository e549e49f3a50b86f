# weft-mpm. Most of it is a library, which bench/mpm/ and the fuzzers link too.
if BUILD_MPM
bin_PROGRAMS += weft-mpm
noinst_LTLIBRARIES += apps/mpm/libmpm.la
endif
MPM_CPPFLAGS = $(APP_CPPFLAGS) -I$(srcdir)/kernels $(MPM_CFLAGS)
MPM_LDADD = apps/mpm/libmpm.la $(APP_LDADD) $(MPM_LIBS)

weft_mpm_SOURCES = apps/mpm/bench.c apps/mpm/bench.h apps/mpm/main.c
weft_mpm_CPPFLAGS = $(MPM_CPPFLAGS)
weft_mpm_LDADD = $(MPM_LDADD)

apps_mpm_libmpm_la_CPPFLAGS = $(MPM_CPPFLAGS)
apps_mpm_libmpm_la_SOURCES = \
  apps/mpm/body.c \
  apps/mpm/border.c apps/mpm/border.h \
  apps/mpm/fill.c \
  apps/mpm/frames.c apps/mpm/frames.h \
  apps/mpm/history.c apps/mpm/history.h \
  apps/mpm/kernels.c apps/mpm/kernels.h \
  apps/mpm/listing.c apps/mpm/listing.h \
  apps/mpm/material.c \
  apps/mpm/migration.c apps/mpm/migration.h \
  apps/mpm/particle_table.c apps/mpm/particle_table.h \
  apps/mpm/particles.c apps/mpm/particles.h \
  apps/mpm/picture.c apps/mpm/picture.h \
  apps/mpm/raster.c apps/mpm/raster.h \
  apps/mpm/residents.c apps/mpm/residents.h \
  apps/mpm/restart.c apps/mpm/restart.h \
  apps/mpm/scene.c apps/mpm/scene.h \
  apps/mpm/settings.c apps/mpm/settings.h \
  apps/mpm/solver.c apps/mpm/solver.h \
  apps/mpm/split.c apps/mpm/split.h \
  apps/mpm/summary.c apps/mpm/summary.h

MPM_KERNELS = \
  kernels/mpm/common.weft kernels/mpm/gather.weft kernels/mpm/grid.weft kernels/mpm/layout.h kernels/mpm/materials.weft \
  kernels/mpm/particles.weft kernels/mpm/runs.weft kernels/mpm/scatter.weft kernels/mpm/sharing.weft kernels/mpm/sorting.weft \
  kernels/mpm/spread.weft kernels/mpm/stencil.weft kernels/mpm/walk.weft
nodist_apps_mpm_libmpm_la_SOURCES = apps/mpm/embedded.c
CLEANFILES += apps/mpm/embedded.c
apps/mpm/embedded.c: $(MPM_KERNELS) build-aux/weft-embed
	$(AM_V_GEN)$(MKDIR_P) apps/mpm && \
	  $(EMBED) mpm_files $(srcdir)/kernels/mpm $(MPM_KERNELS:kernels/mpm/%=%) >$@.tmp && mv $@.tmp $@

MPM_TESTS = t/90-mpm-method.py t/91-mpm-materials.py t/92-mpm-cases.py t/93-mpm-input.py t/94-mpm-output.py \
  t/95-mpm-ranks.py t/96-mpm-bounds.py t/97-mpm-kernels.py t/98-mpm-collapse.py t/99-mpm-faults.py
if BUILD_MPM
TESTS += $(MPM_TESTS)
endif
EXTRA_DIST += $(MPM_KERNELS) $(MPM_TESTS) t/mpm.py examples/mpm

if BUILD_MPM
FUZZERS += t/fuzz/scene t/fuzz/raster t/fuzz/particles
endif
t_fuzz_scene_CPPFLAGS = $(MPM_CPPFLAGS)
t_fuzz_scene_LDADD = $(MPM_LDADD)
t_fuzz_raster_CPPFLAGS = $(MPM_CPPFLAGS)
t_fuzz_raster_LDADD = $(MPM_LDADD)
t_fuzz_particles_CPPFLAGS = $(MPM_CPPFLAGS)
t_fuzz_particles_LDADD = $(MPM_LDADD)
