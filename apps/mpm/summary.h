/* What a finished run says of itself. All ranks make these calls, and rank 0 prints. */
#ifndef MPM_SUMMARY_H
#define MPM_SUMMARY_H

#include <stdio.h>

#include "solver.h"

typedef struct {
  const weft_device *device;
  const particle_set *set;
  double steps, seconds; /* of this run, without those before a checkpoint */
  solver_figures figures;
} run_summary;

void summary_print(const run_summary *run, FILE *to);
bool summary_print_json(const run_summary *run);

#endif
