# weft-geodesic. All but its commands is a library, which the benchmark links too.
GEODESIC_TESTS = t/61-rays.py t/62-images.py t/64-rays-ranks.py t/67-metrics.py t/68-media.py
if BUILD_GEODESIC
bin_PROGRAMS += weft-geodesic
noinst_LTLIBRARIES += apps/geodesic/libgeodesic.la
TESTS += $(GEODESIC_TESTS)
if BUILD_ENSEMBLE
TESTS += t/66-stepper-kernels.py t/69-stepper-faults.py
endif
endif
GEODESIC_CPPFLAGS = $(APP_CPPFLAGS) $(GEODESIC_CFLAGS)
GEODESIC_LDADD = apps/geodesic/libgeodesic.la $(APP_LDADD) $(GEODESIC_LIBS)

weft_geodesic_CPPFLAGS = $(GEODESIC_CPPFLAGS)
weft_geodesic_LDADD = $(GEODESIC_LDADD)
weft_geodesic_SOURCES = \
  apps/geodesic/cases.c apps/geodesic/commands.h apps/geodesic/image.c apps/geodesic/line.c apps/geodesic/main.c \
  apps/geodesic/rays.c apps/geodesic/table.c

apps_geodesic_libgeodesic_la_CPPFLAGS = $(GEODESIC_CPPFLAGS)
apps_geodesic_libgeodesic_la_SOURCES = \
  apps/geodesic/fits.c apps/geodesic/fits.h \
  apps/geodesic/medium.c apps/geodesic/medium.h \
  apps/geodesic/paths.c apps/geodesic/paths.h \
  apps/geodesic/picture.c apps/geodesic/picture.h apps/geodesic/picture_fits.c \
  apps/geodesic/profile.c apps/geodesic/profile.h \
  apps/geodesic/scene.c apps/geodesic/scene.h \
  apps/geodesic/tracer.c apps/geodesic/tracer.h

GEODESIC_KERNELS = \
  kernels/geodesic/disc.weft kernels/geodesic/general.weft kernels/geodesic/layout.h kernels/geodesic/metric.weft \
  kernels/geodesic/profile.weft kernels/geodesic/ray.weft kernels/geodesic/screen.weft \
  kernels/geodesic/separable.weft kernels/geodesic/survey.weft kernels/geodesic/trace.weft \
  kernels/geodesic/transfer.weft kernels/geodesic/media/eht.weft \
  kernels/geodesic/metrics/johannsen-psaltis.weft kernels/geodesic/metrics/johannsen.weft \
  kernels/geodesic/metrics/kerr-family.weft kernels/geodesic/metrics/kerr-newman.weft \
  kernels/geodesic/metrics/kerr.weft
nodist_apps_geodesic_libgeodesic_la_SOURCES = apps/geodesic/embedded.c
CLEANFILES += apps/geodesic/embedded.c
apps/geodesic/embedded.c: $(GEODESIC_KERNELS) build-aux/weft-embed
	$(AM_V_GEN)$(MKDIR_P) apps/geodesic && \
	  $(EMBED) geodesic_kernels $(srcdir)/kernels/geodesic $(GEODESIC_KERNELS:kernels/geodesic/%=%) >$@.tmp && mv $@.tmp $@

EXTRA_DIST += $(GEODESIC_KERNELS) $(GEODESIC_TESTS) t/66-stepper-kernels.py t/69-stepper-faults.py t/geodesics.py
