/* The cases of weft-mpm --bench. */
#ifndef MPM_BENCH_H
#define MPM_BENCH_H

#include "common/benchmark.h"

bool bench_cases(benchmark *bench);

#endif
