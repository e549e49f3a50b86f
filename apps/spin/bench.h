/* The cases of --bench. */
#ifndef SPIN_BENCH_H
#define SPIN_BENCH_H

#include "common/benchmark.h"

bool bench_cases(benchmark *bench);

#endif
