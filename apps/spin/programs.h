/* Each program as a list of stages. A stage has one temperature and field. */
#ifndef SPIN_PROGRAMS_H
#define SPIN_PROGRAMS_H

#include "settings.h"

typedef struct {
  int method;
  double temperature, field;
  int64_t start;               /* the step count at its start */
  int64_t settle;              /* steps with no samples */
  int64_t blocks, block_steps; /* then so many blocks, each with a sample at its end */
  bool resets;                 /* the means start anew */
  bool row_each_block;         /* or only after the last */
  bool preconditions;          /* its steps are not counted */
} stage;

int64_t stage_count(const run_settings *run);
stage stage_at(const run_settings *run, int64_t index);

static inline int64_t stage_steps(const stage *of) { return of->settle + of->blocks * of->block_steps; }

/* The first stage is the preconditioning, perhaps of no steps. Those after it in a Curie curve are its temperatures. */
enum { FIRST_TEMPERATURE = 1 };

/* The step count at the end. */
int64_t program_steps(const run_settings *run);

/* In picoseconds, or in Monte Carlo steps. */
static inline double time_at(const run_settings *run, int64_t step) {
  return (double)step * (run->method == METHOD_HEUN ? 1e12 * run->time_step : 1);
}

/* Whether the last step count fits its type. */
bool program_is_finite(const run_settings *run);

/* Whether any stage is above 0 K. */
bool program_is_hot(const run_settings *run);

#endif
