# `make bench-mpm` builds the benchmarks of docs/mpm.md and docs/coalescing.md. plain.c says how to compile it.
if BUILD_MPM
check_PROGRAMS += bench/mpm/steps bench/mpm/lessons
endif
bench_mpm_steps_CPPFLAGS = $(MPM_CPPFLAGS)
bench_mpm_steps_LDADD = $(MPM_LDADD)
bench_mpm_lessons_CPPFLAGS = $(APP_CPPFLAGS)
bench_mpm_lessons_LDADD = $(APP_LDADD) $(JANSSON_LIBS)
EXTRA_DIST += bench/mpm/collapse.py bench/mpm/flow-200k.ini bench/mpm/flow-4m.ini bench/mpm/flow-100m.ini \
  bench/mpm/lessons.weft bench/mpm/plain.c bench/mpm/plain.h

.PHONY: bench-mpm
bench-mpm: bench/mpm/steps bench/mpm/lessons
