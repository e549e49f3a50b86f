/* Makes a 7-point matrix row by row, from noise that depends on the place alone. */
#include "grid.h"

#include <stdlib.h>
#include <sys/param.h>

#include "common/program.h"

enum { STENCIL = 7 };

/* A number from 0 to 1 for each key, by the finaliser of SplitMix64. */
static double noise(uint64_t key) {
  key = (key ^ key >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
  key = (key ^ key >> 27) * UINT64_C(0x94d049bb133111eb);
  return (double)((key ^ key >> 31) >> 11) * 0x1p-53;
}

/* What flows through a face from the neighbour, and its opposite on the diagonal. Conductances span a factor of 30. */
static void add_face(double *neighbour, double *diagonal, int32_t block, uint64_t face, bool is_upwind) {
  const double root = 0.2 + 0.9 * noise(face << 6), conductance = root * root * (is_upwind ? 1.1 : 1);
  for (int32_t k = 0; k < block * block; k++) {
    const double coupling = (k % (block + 1) == 0) + 0.4 / block * (noise((face << 6) + (uint64_t)k + 1) - 0.5);
    neighbour[k] = -conductance * coupling;
    diagonal[k] += conductance * coupling;
  }
}

/* `below` of the ghosts come before the rank's rows. Each row has its own columns first, and then its ghosts. */
static void generate_row(block_matrix *a, const int64_t cells[3], int32_t below, int32_t row) {
  const int64_t strides[3] = {1, cells[0], cells[0] * cells[1]}, area = (int64_t)a->block * a->block,
                cell = a->first + row;
  int64_t at[3];
  int32_t before = 0, after = 0;
  for (int axis = 0; axis < 3; axis++) {
    at[axis] = cell / strides[axis] % cells[axis];
    before += at[axis] > 0 && row >= strides[axis];
    after += at[axis] + 1 < cells[axis] && row + strides[axis] < a->rows;
  }
  int32_t next_own = a->starts[row], next_ghost = next_own + before + 1 + after;
  double *diagonal = a->values + (next_own + before) * area;
  for (int k = 0; k < a->block; k++)
    diagonal[(ptrdiff_t)k * (a->block + 1)] = 0.002 + 0.02 * noise(~((uint64_t)cell * 8 + k));
  for (int side = -3; side <= 3; side++) {
    const int axis = side ? abs(side) - 1 : 0, way = (side > 0) - (side < 0);
    if (at[axis] + way < 0 || at[axis] + way >= cells[axis]) continue;
    const int64_t other = row + way * strides[axis];
    const int32_t entry = other >= 0 && other < a->rows ? next_own++ : next_ghost++;
    a->columns[entry] = (int32_t)(other < 0 ? other + below + a->rows : other < a->rows ? other : other + below);
    if (side)
      add_face(a->values + entry * area, diagonal, a->block, (uint64_t)(way < 0 ? cell : a->first + other) * 3 + axis,
               way < 0);
  }
  a->starts[row + 1] = next_ghost;
}

bool grid_generate(block_matrix *a, const int64_t cells[3], int32_t block) {
  const double all = (double)cells[0] * (double)cells[1] * (double)cells[2];
  if (!matrix_begin(a, "the grid", (int64_t)MIN(all, 0x1p62), block)) return false;
  /* The ghosts are the layers on either side. */
  const int64_t layer = !a->rows ? 0 : cells[2] > 1 ? cells[0] * cells[1] : cells[1] > 1 ? cells[0] : 1;
  const int64_t below = MIN(layer, a->first), above = MIN(layer, a->all_rows - a->first - a->rows);
  const size_t rows = (size_t)a->rows, area = (size_t)block * (size_t)block;
  if (STENCIL * MAX(a->rows, below + above) > INT32_MAX)
    return complain("a grid of %.0f cells would give one rank more than 2^31 blocks", all);
  a->ghosts = (int32_t)(below + above);
  if (!(a->ghost_rows = allocate((size_t)a->ghosts, sizeof *a->ghost_rows)) ||
      !(a->starts = allocate(rows + 1, sizeof *a->starts)) ||
      !(a->columns = allocate(STENCIL * rows, sizeof *a->columns)) ||
      !(a->values = allocate(STENCIL * rows * area, sizeof *a->values)))
    return false;
  for (int32_t k = 0; k < a->ghosts; k++) a->ghost_rows[k] = a->first + k - below + (k < below ? 0 : a->rows);
  for (int32_t row = 0; row < a->rows; row++) generate_row(a, cells, (int32_t)below, row);
  return true;
}
