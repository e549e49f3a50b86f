/* The cases of --bench. */
#ifndef ENSEMBLE_CASES_H
#define ENSEMBLE_CASES_H

#include "common/benchmark.h"

bool run_cases(benchmark *bench);

#endif
