# weft-ensemble. All but its main() is a library, which the benchmark links too.
if BUILD_ENSEMBLE
bin_PROGRAMS += weft-ensemble
noinst_LTLIBRARIES += apps/ensemble/libensemble.la
TESTS += t/63-ensemble.py t/65-ensemble-ranks.py
endif
ENSEMBLE_CPPFLAGS = $(APP_CPPFLAGS) $(ENSEMBLE_CFLAGS)
ENSEMBLE_LDADD = apps/ensemble/libensemble.la $(APP_LDADD) $(ENSEMBLE_LIBS)

weft_ensemble_CPPFLAGS = $(ENSEMBLE_CPPFLAGS)
weft_ensemble_LDADD = $(ENSEMBLE_LDADD)
weft_ensemble_SOURCES = apps/ensemble/cases.c apps/ensemble/cases.h apps/ensemble/main.c

apps_ensemble_libensemble_la_CPPFLAGS = $(ENSEMBLE_CPPFLAGS)
apps_ensemble_libensemble_la_SOURCES = \
  apps/ensemble/batch.c apps/ensemble/batch.h \
  apps/ensemble/model.c apps/ensemble/model.h \
  apps/ensemble/report.c apps/ensemble/report.h \
  apps/ensemble/samples.c apps/ensemble/samples.h \
  apps/ensemble/statistics.c apps/ensemble/statistics.h

ENSEMBLE_KERNELS = \
  kernels/ensemble/draw.weft kernels/ensemble/layout.h kernels/ensemble/solve.weft kernels/ensemble/summary.weft \
  kernels/ensemble/models/lorenz.weft kernels/ensemble/models/pendulum.weft
nodist_apps_ensemble_libensemble_la_SOURCES = apps/ensemble/embedded.c
CLEANFILES += apps/ensemble/embedded.c
apps/ensemble/embedded.c: $(ENSEMBLE_KERNELS) build-aux/weft-embed
	$(AM_V_GEN)$(MKDIR_P) apps/ensemble && \
	  $(EMBED) ensemble_kernels $(srcdir)/kernels/ensemble $(ENSEMBLE_KERNELS:kernels/ensemble/%=%) >$@.tmp && mv $@.tmp $@

EXTRA_DIST += $(ENSEMBLE_KERNELS) t/63-ensemble.py t/65-ensemble-ranks.py

check_PROGRAMS += t/60-stepper
TESTS += t/60-stepper
