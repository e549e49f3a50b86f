# `make bench-cpu`, `bench-cuda` and `bench-opencl` time the runtime beside its baselines, which get their best flags.
NVCC = nvcc
NVCC_ARCH = native
BENCH_FOLDER = $(srcdir)/bench/runtime
BENCH_FLAGS = -O3 -march=native -fno-math-errno -fno-trapping-math
BENCH_LINK = -I$(srcdir)/include .libs/libweft.a $(LIBS)

bench/runtime/cpu: bench/runtime/cpu.cpp bench/runtime/bench.h bench/runtime/scalar.c bench/runtime/trajectory.h libweft.la
	$(MKDIR_P) bench/runtime
	for k in 0 1; do $(CC) $(BENCH_FLAGS) -DKERR=$$k -c $(BENCH_FOLDER)/scalar.c -o $@-$$k.o || exit; done
	c++ -std=c++17 $(BENCH_FLAGS) -mprefer-vector-width=512 -fopenmp $< $@-0.o $@-1.o -o $@ $(BENCH_LINK)

bench/runtime/cuda: bench/runtime/cuda.cu bench/runtime/bench.h libweft.la
	$(MKDIR_P) bench/runtime
	$(NVCC) -std=c++17 -O3 -arch=$(NVCC_ARCH) $< -o $@ $(BENCH_LINK) -lcuda

bench/runtime/opencl: bench/runtime/opencl.cpp bench/runtime/bench.h libweft.la
	$(MKDIR_P) bench/runtime
	c++ -std=c++17 -O3 $< -o $@ $(BENCH_LINK) -lOpenCL

.PHONY: bench-cpu bench-cuda bench-opencl
bench-cpu bench-cuda bench-opencl: bench-%: bench/runtime/%
	$< $(BENCH_FOLDER)

CLEANFILES += bench/runtime/cpu bench/runtime/cpu-0.o bench/runtime/cpu-1.o bench/runtime/cuda bench/runtime/opencl
EXTRA_DIST += bench/runtime
EXTRA_DIST += bench/charts.py
