# The baselines of weft-ilu, built on request: `make bench/ilu/cusparse bench/ilu/dune`. They need nvcc and dune-istl.
EXTRA_DIST += bench/ilu/baseline.h bench/ilu/cusparse.cu bench/ilu/dune.cc
CLEANFILES += bench/ilu/cusparse bench/ilu/dune
ILU_BASELINE_NEEDS = bench/ilu/baseline.h apps/ilu/libmatrices.la apps/common/libcommon.la libweft.la
ILU_BASELINE_FLAGS = -O3 -DNDEBUG -I$(srcdir)/apps -I$(srcdir)/include
ILU_BASELINE_LIBS = apps/ilu/.libs/libmatrices.a apps/common/.libs/libcommon.a .libs/libweft.a \
  $(ILU_LIBS)
ILU_DUNE_FLAGS = -march=native

bench/ilu/cusparse: bench/ilu/cusparse.cu $(ILU_BASELINE_NEEDS)
	$(AM_V_GEN)$(MKDIR_P) bench/ilu && \
	  nvcc $(ILU_BASELINE_FLAGS) -o $@ $(srcdir)/bench/ilu/cusparse.cu $(ILU_BASELINE_LIBS) -lcusparse -lcublas

bench/ilu/dune: bench/ilu/dune.cc $(ILU_BASELINE_NEEDS)
	$(AM_V_GEN)$(MKDIR_P) bench/ilu && \
	  c++ -std=c++17 $(ILU_BASELINE_FLAGS) $(ILU_DUNE_FLAGS) -o $@ $(srcdir)/bench/ilu/dune.cc $(ILU_BASELINE_LIBS) \
	    -ldunecommon
