# `make bench-geodesic` builds what bench/geodesic/compare.py runs; `make bench-geodesic-cuda` adds the baseline for a GPU.
.PHONY: bench-geodesic bench-geodesic-cuda
bench-geodesic: bench/geodesic/trace bench/geodesic/plain-c
bench-geodesic-cuda: bench-geodesic bench/geodesic/plain-cuda

if BUILD_GEODESIC
check_PROGRAMS += bench/geodesic/trace
endif
bench_geodesic_trace_CPPFLAGS = $(GEODESIC_CPPFLAGS)
bench_geodesic_trace_LDADD = $(GEODESIC_LDADD)

bench/geodesic/plain-c: bench/geodesic/plain.c bench/ensemble/plain.h
	$(PLAIN_ODE_C)
bench/geodesic/plain-cuda: bench/geodesic/plain.c bench/ensemble/plain.h
	$(PLAIN_ODE_CUDA)

CLEANFILES += bench/geodesic/plain-c bench/geodesic/plain-cuda
EXTRA_DIST += bench/geodesic/chosen-metric bench/geodesic/compare.py bench/geodesic/plain.c
