/* Advances particles on a device, a batch at a time. A batch sorts them, and steps until they need sorting again.
 * Between batches the grid holds nothing, so the particles and their run_state are the whole state. Each rank
 * has the particles of its own columns, and all ranks make these calls together. */
#ifndef MPM_SOLVER_H
#define MPM_SOLVER_H

#include "kernels.h"
#include "particles.h"

typedef struct solver solver;

/* How many particles the ranks have memory for. */
size_t solver_capacity(weft_device *device, const scene *s, weft_type precision);

/* Copies the particles to the device. Refuses a fixed step above the stable one. The scene must outlive the solver. */
solver *solver_create(weft_device *device, const particle_set *set, tuning shape);
void solver_destroy(solver *it);

/* Starts again from a set of the same scene and precision. */
bool solver_write(solver *it, const particle_set *set);

/* Runs one batch, which ends at `time` at the latest. If a particle leaves the grid or stops being finite, it fails on
 * every rank. Then solver_has_fault is true, and rank 0 alone has said which and when. */
bool solver_advance(solver *it, double time);
bool solver_has_fault(const solver *it);

run_state solver_state(const solver *it);
weft_stream *solver_stream(const solver *it);

/* Copies the particles back into the set that the solver was made from. */
bool solver_read(solver *it, particle_set *set);

/* This rank's. */
typedef struct {
  size_t nodes, bytes; /* stored now; the bytes leave out the working memory of the sort and the exchanges */
  size_t batches, cuts, migrants, halo_bytes; /* since the start */
} solver_figures;
solver_figures solver_measure(const solver *it);

#endif
