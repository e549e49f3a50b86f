/* Writes "model.h", which makes a system's sizes and small tables constants of the kernels. */
#ifndef SPIN_HEADER_H
#define SPIN_HEADER_H

#include <stdio.h>

#include "layout.h"

/* What the kernels are built to do, and so which arrays they read. */
typedef struct {
  weft_type real, wide, species_index; /* of spins, of their sums, and of the map of species */
  int total_group;                     /* items that add up the rows' sums */
  bool uses[METHODS];
  bool hot, keeps_noise, mapped, has_tiles, has_axes, has_self_bonds;
} features;

features features_choose(const layout *plan, const weft_traits *traits, weft_type precision);

void header_print(FILE *out, const layout *plan, const features *wanted);

#endif
