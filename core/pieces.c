/* Cuts a range of any size into launches within the limits that all GPUs share. */
#include "core.h"

enum { MOST_THREADS = 1 << 30 /* along x */, MOST_BLOCKS = 65535 /* along y and z */, DEEPEST_BLOCK = 64 };

static unsigned covering_power(long size, unsigned limit) {
  unsigned power = 1;
  while (power < size && power * 2 <= limit) power *= 2;
  return power;
}

/* Rows as long as they can be without leaving many threads idle. There are few shapes, as some drivers compile each. */
static void shape_flat_block(const int64_t *range, unsigned limit, unsigned *threads) {
  const bool one_row = range[1] == 1 && range[2] == 1;
  unsigned x = covering_power(one_row ? limit : range[0], one_row ? limit : WEFT_MAX_OF(limit / 2, 1));
  while (!one_row && x > 32 && (-range[0] & (x - 1)) > range[0] / 8) x /= 2;
  threads[0] = x;
  threads[1] = covering_power(range[1], limit / x);
  threads[2] = covering_power(range[2], WEFT_MIN_OF(limit / x / threads[1], DEEPEST_BLOCK));
}

static void start(weft_pieces *pieces, bool flat) {
  const weft_command *command = pieces->command;
  const int *group = command->kernel->signature.group;
  if (flat) {
    shape_flat_block(command->range.size, pieces->flat_limit, pieces->threads);
  } else {
    pieces->threads[0] = (unsigned)(group[0] * group[1] * group[2]);
    pieces->threads[1] = pieces->threads[2] = 1;
  }
  for (int d = 0; d < 3; d++) {
    pieces->piece.range[d] = command->range.size[d];
    pieces->unit[d] = flat ? pieces->threads[d] : (unsigned)group[d];
    pieces->step[d] = d ? MOST_BLOCKS : MOST_THREADS / pieces->threads[0];
  }
}

bool weft_next_piece(weft_pieces *pieces) {
  weft_piece *piece = &pieces->piece;
  const bool flat = !pieces->command->kernel->signature.group[0];
  if (!pieces->unit[0]) {
    start(pieces, flat);
  } else {
    for (int d = 0;; piece->first[d++] = 0) {
      if (d == 3) return false;
      piece->first[d] += pieces->step[d] * (flat ? pieces->unit[d] : 1);
      if (piece->first[d] * (flat ? 1 : pieces->unit[d]) < piece->range[d]) break;
    }
  }
  for (int d = 0; d < 3; d++) {
    const unsigned unit = (unsigned)pieces->unit[d];
    const long left = piece->range[d] - piece->first[d] * (flat ? 1 : unit);
    piece->count[d] = (int)WEFT_MIN_OF(left, pieces->step[d] * unit);
    pieces->blocks[d] = ((unsigned)piece->count[d] + unit - 1) / unit;
  }
  return true;
}
