/* The spins' first directions and the easy axes. Random ones depend on the seed and the site alone. */
#ifndef SPIN_DIRECTIONS_H
#define SPIN_DIRECTIONS_H

#include "model.h"

/* New arrays of x, y, z for each of this rank's atoms. */
double *initial_spins(const model *system);
double *easy_axes(const model *system);

/* The one axis of a species whose atoms do not each have their own. */
void common_easy_axis(const model *system, int species, double *axis);

#endif
