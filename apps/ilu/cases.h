/* The cases of --bench. */
#ifndef ILU_CASES_H
#define ILU_CASES_H

#include "common/benchmark.h"

bool run_cases(benchmark *bench);

#endif
