/* Cuts a pattern's rows into tiles that depend on each other without cycles, in time linear in the entries. */
#ifndef ILU_TILING_H
#define ILU_TILING_H

#include <stdint.h>

#include "../../../kernels/ilu/records.h"
#include "ordering.h"

/* In the wide shape a row with more blocks than this on one side gets a tile to itself. */
enum { LONG_HALF = 48 };

typedef struct {
  bool is_wide;
  int32_t tile_rows;
  bool is_forced; /* the caller chose that size, so serial tiles are used even where they do not pay */
  int threads;    /* that share the serial shape's tiles */
} tiling_goal;

typedef struct {
  int32_t tile_count, level_count, need_count, row_levels;
  ilu_tile *tiles;
  int32_t *needs;
  int32_t *level_starts; /* the first tile of each level; the tiles of a level are independent */
  int32_t *order;        /* the row at each position */
  int32_t *positions;    /* the position of each row */
  uint16_t *steps;       /* by position, in the wide shape: when a row's turn comes within its tile */
} tiling;

/* Free the result after a failure too. */
bool weft_ilu_tile(tiling *plan, const ordered_pattern *pattern, tiling_goal goal);
void weft_ilu_free_tiling(tiling *plan);

#endif
