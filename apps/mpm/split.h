/* Which rank has which of the grid's columns. The grid is cut along x into strips, and in 3-D each strip along y. */
#ifndef MPM_SPLIT_H
#define MPM_SPLIT_H

#include <weft.h>

#include "scene.h"

typedef struct {
  const grid_shape *grid;
  int size[2];      /* columns along x and y */
  grid_area *areas; /* by rank */
  bool is_cut;
  size_t moves; /* how often the cuts have been set */
} split;

/* The caller frees `areas`. */
bool split_create(split *it, const scene *s);

/* Makes each area the whole grid, for particles that may lie anywhere. */
void split_forget(split *it);

/* Moves the cuts if that would even out the particles. `starts` has each column's first, and all lie in this rank's
 * area. */
bool split_balance(split *it, weft_stream *stream, weft_buffer *starts);

int split_rank_of(const split *it, uint32_t cell);

/* The columns in which both this rank and another may store nodes. Gives their number. */
size_t split_overlap(const split *it, int other, grid_area *both);

#endif
