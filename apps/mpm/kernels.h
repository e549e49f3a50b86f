/* The solver's kernels, compiled for one scene and one device. */
#ifndef MPM_KERNELS_H
#define MPM_KERNELS_H

#include <weft.h>

#include "scene.h"

/* What changes the speed and not the method. The first six are defines of kernels/mpm/. */
typedef struct {
  bool atomic, wide;
  int stretch, turns, window, tile;
  double travel; /* sort once the fastest particle has gone so many cells, */
  int steps;     /* or after so many steps */
} tuning;

/* Atomic sums suit a GPU, and tiles a CPU. */
tuning tuning_for(const weft_traits *traits, weft_type precision, bool atomic);

typedef struct {
  weft_module *particles, *grid, *sorting, *sharing;
  weft_kernel *move, *dilate, *deform;
  weft_kernel *accelerate, *remap, *average, *tick;
  weft_kernel *number, *reorder, *find_starts, *find_stretches, *place_nodes;
  weft_kernel *find_leavers, *pack_particles, *unpack_particles, *pack_sums, *add_sums; /* for several ranks */
} kernel_set;

/* Free the set whether or not it could be loaded. */
bool kernels_load(kernel_set *k, weft_device *device, const scene *s, weft_type precision, tuning shape);
void kernels_free(kernel_set *k);

#endif
