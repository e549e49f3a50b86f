/* The whole scene's mass, momentum and energy at each frame. */
#ifndef MPM_HISTORY_H
#define MPM_HISTORY_H

#include "particles.h"

typedef struct {
  double time, steps, mass;
  double kinetic, potential, elastic;
  double momentum[3], centroid[3];
} totals;

typedef struct {
  totals *rows;
  size_t count, capacity;
} history;

/* Over all ranks. */
totals totals_of(const particle_set *set);

/* The caller frees `rows`. */
bool history_add(history *h, totals row);
bool history_write(const char *path, const history *h, int dimensions);

#endif
