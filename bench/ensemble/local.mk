# `make bench-ensemble` builds what bench/ensemble/compare.py runs; `make bench-ensemble-cuda` adds the baselines for a GPU.
.PHONY: bench-ensemble bench-ensemble-cuda
bench-ensemble: bench/ensemble/solve bench/ensemble/plain-c-f32 bench/ensemble/plain-c-f64
bench-ensemble-cuda: bench-ensemble bench/ensemble/plain-cuda-f32 bench/ensemble/plain-cuda-f32-fast-math \
  bench/ensemble/plain-cuda-f64

if BUILD_ENSEMBLE
check_PROGRAMS += bench/ensemble/solve
endif
bench_ensemble_solve_CPPFLAGS = $(ENSEMBLE_CPPFLAGS)
bench_ensemble_solve_LDADD = $(ENSEMBLE_LDADD)

PLAIN_ODE_CFLAGS = -O3 -march=native -fno-math-errno -fno-trapping-math
PLAIN_ODE_NVCCFLAGS = -O3 -arch=native
PLAIN_ODE_C = $(AM_V_CC)$(MKDIR_P) $(@D) && $(CC) $(PLAIN_ODE_CFLAGS) $< -o $@ -lm
PLAIN_ODE_CUDA = $(AM_V_GEN)$(MKDIR_P) $(@D) && nvcc $(PLAIN_ODE_NVCCFLAGS) -x cu $< -o $@
bench/ensemble/plain-c-f32: bench/ensemble/plain.c bench/ensemble/plain.h
	$(PLAIN_ODE_C) -DSINGLE
bench/ensemble/plain-c-f64: bench/ensemble/plain.c bench/ensemble/plain.h
	$(PLAIN_ODE_C)
bench/ensemble/plain-cuda-f32: bench/ensemble/plain.c bench/ensemble/plain.h
	$(PLAIN_ODE_CUDA) -DSINGLE
bench/ensemble/plain-cuda-f32-fast-math: bench/ensemble/plain.c bench/ensemble/plain.h
	$(PLAIN_ODE_CUDA) -DSINGLE --use_fast_math
bench/ensemble/plain-cuda-f64: bench/ensemble/plain.c bench/ensemble/plain.h
	$(PLAIN_ODE_CUDA)

CLEANFILES += bench/ensemble/plain-c-f32 bench/ensemble/plain-c-f64 bench/ensemble/plain-cuda-f32 \
  bench/ensemble/plain-cuda-f32-fast-math bench/ensemble/plain-cuda-f64
EXTRA_DIST += bench/ensemble/accuracy.py bench/ensemble/compare.py bench/ensemble/plain.c bench/ensemble/plain.h \
  bench/ensemble/chosen-model bench/ensemble/derivative.weft bench/ensemble/survey.py
