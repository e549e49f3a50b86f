/* Advances particles on a device, a batch at a time. A batch sorts them, and steps until they need sorting again.
 * Between batches the grid holds nothing, so the particles and their run_state are the whole state. */
#ifndef MPM_SOLVER_H
#define MPM_SOLVER_H

#include "kernels.h"
#include "particles.h"

typedef struct solver solver;

/* How many particles the device has memory for. */
size_t solver_capacity(weft_device *device, const scene *s, weft_type precision);

/* Copies the particles to the device. Refuses a fixed step above the stable one. The scene must outlive the solver. */
solver *solver_create(weft_device *device, const particle_set *set, tuning shape);
void solver_destroy(solver *it);

/* Runs one batch, which ends at `time` at the latest. If a particle leaves the grid or stops being finite, this says
 * which and when, and fails. */
bool solver_advance(solver *it, double time);

run_state solver_state(const solver *it);

/* Copies the particles back into the set that the solver was made from. */
bool solver_read(solver *it, particle_set *set);

enum { PASS_SORT, PASS_GRID, PASS_MOVE, PASS_DILATE, PASS_DEFORM, PASSES };

typedef struct {
  size_t nodes, bytes; /* stored now; the bytes leave out the sort's working memory */
  long batches;
  double seconds[PASSES]; /* if profiled */
} solver_figures;
solver_figures solver_measure(const solver *it);

/* Waits after each pass from now on, to time it. */
void solver_profile(solver *it);

#endif
