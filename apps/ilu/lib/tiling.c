/* Finds tiles: boxes of cells if the pattern comes from a grid, however irregular, and else runs of one level.
 *
 * Entries fall into three classes by their distance from the diagonal: 1, near and far. Each class is a step along one
 * axis, and a row lies at least that step beyond each row that it depends on. Rows that follow each other at distance 1
 * are a line, which is placed as a whole. On a 7-point grid this recovers each cell's x, y and z. No coordinate falls
 * along a dependency, whatever the pattern, so boxes in these coordinates cannot form a cycle.
 *
 * An entry (i, j) orders the two rows whichever is the greater. So one tiling serves the factorisation, the forward
 * sweep and, in reverse, the backward sweep, also where the pattern is not symmetric. */
#include "tiling.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum {
  AXES = 3,
  LEVEL = AXES,     /* the fourth coordinate counts all entries */
  ORIGIN = 1 << 30, /* the x of a line that depends on no other; a later one may start further left */
  MAGNITUDES = 32,
  SAMPLED_ROWS = 512,
  SERIAL_RUN_BITS = 7, /* a processor wants long runs of neighbouring rows */
  SERIAL_LEVEL_ROWS = 256,
  WIDE_HOP_STEPS = 6,   /* going from tile to tile, in steps within a tile */
  SERIAL_HOP_ROWS = 200 /* the same in rows */
};

typedef int32_t point __attribute__((vector_size((AXES + 1) * sizeof(int32_t))));

/* A box, or a part of one that is too large. Small pieces of one level then share a tile. */
typedef struct {
  int32_t first, count; /* in `sorted` */
  int32_t first_need, end_need;
  int32_t depth, level, tile;
  int32_t last_needed_by; /* plus 1 */
  bool is_alone;
} piece;

typedef struct {
  const ordered_pattern *a;
  tiling_goal goal;
  point *points, extent;
  int32_t leftmost;
  int32_t *keys; /* by row: first its box, then its piece */
  int32_t *sorted;
  uint16_t *steps;
  piece *pieces;
  int32_t *needs;
  int32_t piece_count, level_count;
} workshop;

/* ---- Coordinates ---- */

static int magnitude(int32_t distance) { return 31 - __builtin_clz((unsigned)distance); }

/* The magnitude from which distances are far: the split with the greatest variance between the two classes (Otsu's
 * rule). A grid of one layer has no gap in its distances, and so no far ones. */
static int find_far_magnitude(const ordered_pattern *a) {
  double counts[MAGNITUDES] = {0}, count = 0, sum = 0;
  for (uint64_t sample = 0; sample < SAMPLED_ROWS; sample++) {
    const int32_t row = (int32_t)(sample * 2654435761U % (uint64_t)a->rows);
    const int32_t end = (int32_t)MIN(a->ends[row], (int64_t)a->starts[row] + 2 * LONG_HALF);
    for (int32_t entry = a->starts[row]; entry < end; entry++)
      if (abs(a->columns[entry] - row) > 1) counts[magnitude(abs(a->columns[entry] - row))]++;
  }
  for (int bits = 0; bits < MAGNITUDES; bits++) count += counts[bits], sum += bits * counts[bits];
  int far = MAGNITUDES;
  double near_count = 0, near_sum = 0, best = 0;
  for (int bits = 1; (near_count += counts[bits]) < count; bits++) {
    near_sum += bits * counts[bits];
    const double gap = near_count ? (sum - near_sum) / (count - near_count) - near_sum / near_count : 0;
    const double variance = near_count * (count - near_count) * gap * gap;
    if (gap > 1.5 && variance > best) best = variance, far = bits + 1;
  }
  return far;
}

static inline point beyond(point least, point from, point stride) {
  const point next = from + stride, is_greater = next > least;
  return (next & is_greater) | (least & ~is_greater);
}

/* Finds the levels of the line that starts at `first`, and the least place for its start. Gives the line's end. */
static int32_t measure_line(const ordered_pattern *a, const point *strides, point *points, int32_t first,
                            point *start) {
  const int32_t *starts = a->starts, *columns = a->columns, *diagonals = a->diagonals;
  point least = {0};
  int32_t row = first;
  do {
    point here = points[row];
    for (int32_t entry = starts[row], diagonal = diagonals[row]; entry < diagonal; entry++)
      here = beyond(here, points[columns[entry]], strides[magnitude(row - columns[entry])]);
    points[row] = here;
    least = beyond(least, here, (point){first - row});
    row++;
  } while (row < a->rows && diagonals[row] > starts[row] && columns[diagonals[row] - 1] == row - 1);
  if (least[0] == 0) least[0] = ORIGIN;
  *start = least;
  return row;
}

static void place_rows(workshop *shop) {
  const ordered_pattern *a = shop->a;
  const int32_t *ends = a->ends, *columns = a->columns, *diagonals = a->diagonals;
  const int far = find_far_magnitude(a);
  point strides[MAGNITUDES], *points = shop->points, extent = {0}, start;
  for (int bits = 0; bits < MAGNITUDES; bits++) strides[bits] = (point){bits == 0, bits && bits < far, bits >= far, 1};
  const point level_only = {0, 0, 0, -1};
  shop->leftmost = ORIGIN;
  for (int32_t row = 0; row < a->rows;) {
    const int32_t end = measure_line(a, strides, points, row, &start);
    shop->leftmost = MIN(shop->leftmost, start[0]);
    for (; row < end; row++) {
      const point here = (start & ~level_only) | (points[row] & level_only);
      start += (point){1};
      points[row] = here;
      for (int32_t entry = ends[row] - 1; entry > diagonals[row] && columns[entry] >= end; entry--)
        points[columns[entry]] = beyond(points[columns[entry]], here, strides[magnitude(columns[entry] - row)]);
    }
    extent = beyond(extent, points[end - 1], (point){0});
  }
  extent[0] -= shop->leftmost;
  shop->extent = extent;
}

static double count_boxes(const workshop *shop, const int *bits) {
  double count = 1;
  for (int axis = 0; axis < AXES; axis++) count *= (shop->extent[axis] >> bits[axis]) + 1;
  return count;
}

/* Sides are powers of two. They double in turn until a box fills a tile, and there are no more boxes than rows. */
static int32_t key_by_boxes(workshop *shop) {
  const point extent = shop->extent;
  int bits[AXES] = {0}, left = magnitude(shop->goal.tile_rows);
  for (; !shop->goal.is_wide && left > 0 && bits[0] < SERIAL_RUN_BITS && extent[0] >> bits[0]; left--) bits[0]++;
  while (count_boxes(shop, bits) > (left > 0 ? 1 : shop->a->rows)) {
    int shortest = -1;
    for (int axis = 0; axis < AXES; axis++)
      if (extent[axis] >> bits[axis] && (shortest < 0 || bits[axis] < bits[shortest])) shortest = axis;
    bits[MAX(shortest, 0)]++;
    left--;
  }
  const int32_t across = (extent[0] >> bits[0]) + 1, along = (extent[1] >> bits[1]) + 1;
  for (int32_t row = 0, rows = shop->a->rows; row < rows; row++) {
    const point at = shop->points[row];
    shop->keys[row] =
        ((at[2] >> bits[2]) * along + (at[1] >> bits[1])) * across + ((at[0] - shop->leftmost) >> bits[0]);
  }
  return (int32_t)count_boxes(shop, bits);
}

static int32_t key_by_levels(workshop *shop) {
  for (int32_t row = 0; row < shop->a->rows; row++) shop->keys[row] = shop->points[row][LEVEL];
  return shop->extent[LEVEL] + 1;
}

static int32_t key_all_alike(workshop *shop) {
  memset(shop->keys, 0, (size_t)shop->a->rows * sizeof *shop->keys);
  return 1;
}

/* ---- Pieces ---- */

static bool is_long(const ordered_pattern *a, int32_t row) {
  return MAX(a->diagonals[row] - a->starts[row], a->ends[row] - 1 - a->diagonals[row]) > LONG_HALF;
}

/* The keys ascend along dependencies, and so do the rows of one key. Hence so do the pieces. */
static void cut(workshop *shop, const int32_t *key_starts, int32_t key_count, int32_t most_rows) {
  int32_t count = 0;
  for (int32_t key = 0; key < key_count; key++) {
    for (int32_t first = key_starts[key], end = key_starts[key + 1]; first < end;) {
      const int32_t limit = first + MIN(end - first, most_rows);
      int32_t next = shop->goal.is_wide ? first : limit;
      while (next < limit && !is_long(shop->a, shop->sorted[next])) next++;
      shop->pieces[count] = (piece){.first = first, .count = MAX(next - first, 1), .is_alone = next == first};
      for (next = MAX(next, first + 1); first < next; first++) shop->keys[shop->sorted[first]] = count;
      count++;
    }
  }
  shop->piece_count = count;
}

/* Gives the number of steps. Each row's turn comes after those of its neighbours in the piece that precede it. */
static int32_t find_steps(workshop *shop, int32_t number) {
  const int32_t *starts = shop->a->starts, *ends = shop->a->ends, *columns = shop->a->columns, *piece_of = shop->keys;
  const piece *it = &shop->pieces[number];
  uint16_t *steps = shop->steps;
  int32_t last = 0;
  for (int32_t k = it->first; k < it->first + it->count; k++) steps[shop->sorted[k]] = 0;
  for (int32_t k = it->first; k < it->first + it->count; k++) {
    const int32_t row = shop->sorted[k], diagonal = shop->a->diagonals[row];
    int32_t step = steps[row];
    for (int32_t entry = starts[row]; entry < diagonal; entry++)
      if (piece_of[columns[entry]] == number) step = MAX(step, steps[columns[entry]] + 1);
    steps[row] = (uint16_t)step;
    for (int32_t entry = diagonal + 1; entry < ends[row]; entry++)
      if (piece_of[columns[entry]] == number) steps[columns[entry]] = (uint16_t)MAX(steps[columns[entry]], step + 1);
    last = MAX(last, step);
  }
  return last + 1;
}

/* Lists the other pieces that a piece's rows name, from needs[count] on. Gives the new count. */
static int32_t find_needs(workshop *shop, int32_t number, int32_t count) {
  const int32_t *starts = shop->a->starts, *ends = shop->a->ends, *columns = shop->a->columns, *piece_of = shop->keys;
  piece *pieces = shop->pieces;
  pieces[number].last_needed_by = number + 1;
  for (int32_t k = pieces[number].first, end = k + pieces[number].count; k < end; k++) {
    for (int32_t entry = starts[shop->sorted[k]], row_end = ends[shop->sorted[k]]; entry < row_end; entry++) {
      const int32_t other = piece_of[columns[entry]];
      if (pieces[other].last_needed_by == number + 1) continue;
      pieces[other].last_needed_by = number + 1;
      shop->needs[count++] = other;
    }
  }
  return count;
}

static void connect(workshop *shop) {
  piece *pieces = shop->pieces;
  shop->level_count = 0;
  for (int32_t number = 0, count = 0; number < shop->piece_count; number++) {
    piece *it = &pieces[number];
    it->first_need = count;
    it->end_need = count = shop->piece_count > 1 ? find_needs(shop, number, count) : 0;
    it->depth = shop->goal.is_wide ? find_steps(shop, number) : 1;
    for (int32_t k = it->first_need; k < count; k++)
      if (shop->needs[k] < number) it->level = MAX(it->level, pieces[shop->needs[k]].level + 1);
    for (int32_t k = it->first_need; k < count; k++)
      if (shop->needs[k] > number) pieces[shop->needs[k]].level = MAX(pieces[shop->needs[k]].level, it->level + 1);
    shop->level_count = MAX(shop->level_count, it->level + 1);
  }
}

static bool make_pieces(workshop *shop, int32_t key_count, int32_t most_rows) {
  int32_t *key_starts;
  if (!ilu_allocate(key_starts, (size_t)key_count + 2)) return false;
  weft_ilu_sort_by_key(shop->a->rows, shop->keys, key_count, key_starts, shop->sorted);
  cut(shop, key_starts, key_count, most_rows);
  connect(shop);
  free(key_starts);
  return true;
}

/* A model of a sweep's time, in steps or rows: level after level, each as slow as its slowest piece or its load. */
static bool estimate(const workshop *shop, double *time) {
  struct {
    int32_t slowest, rows;
  } * levels;
  if (!ilu_allocate(levels, (size_t)shop->level_count)) return false;
  const bool is_wide = shop->goal.is_wide;
  for (const piece *it = shop->pieces; it < shop->pieces + shop->piece_count; it++) {
    levels[it->level].slowest = MAX(levels[it->level].slowest, is_wide ? it->depth : it->count);
    levels[it->level].rows += is_wide ? 0 : it->count;
  }
  *time = 0;
  for (int32_t level = 0; level < shop->level_count; level++)
    *time += MAX(levels[level].slowest, levels[level].rows / shop->goal.threads) +
             (is_wide ? WIDE_HOP_STEPS : SERIAL_HOP_ROWS);
  free(levels);
  return true;
}

/* Boxes, unless plain levels or, on a processor, one thread would be faster. Rows of one level lie scattered in memory,
 * which is taken to double a processor's time. */
static bool choose_pieces(workshop *shop) {
  const tiling_goal goal = shop->goal;
  const double rows = shop->a->rows, row_levels = shop->extent[LEVEL] + 1;
  const double by_levels =
      goal.is_wide ? row_levels * (WIDE_HOP_STEPS + 1) : 2 * rows / goal.threads + row_levels * SERIAL_HOP_ROWS;
  double by_boxes;
  if (!goal.is_wide && !goal.is_forced && goal.threads == 1)
    return make_pieces(shop, key_all_alike(shop), shop->a->rows);
  if (!make_pieces(shop, key_by_boxes(shop), goal.tile_rows) || !estimate(shop, &by_boxes)) return false;
  if (goal.is_forced && !goal.is_wide) return true;
  if (!goal.is_wide && rows <= MIN(by_boxes, by_levels)) return make_pieces(shop, key_all_alike(shop), shop->a->rows);
  return by_boxes <= by_levels ||
         make_pieces(shop, key_by_levels(shop), goal.is_wide ? goal.tile_rows : MIN(goal.tile_rows, SERIAL_LEVEL_ROWS));
}

/* ---- Tiles ---- */

static void pack(workshop *shop, const int32_t *by_level, tiling *plan) {
  const int32_t room = shop->goal.is_wide ? shop->goal.tile_rows : MIN(shop->goal.tile_rows, SERIAL_LEVEL_ROWS);
  ilu_tile *tile = plan->tiles;
  const piece *previous = NULL;
  for (int32_t k = 0, position = 0; k < shop->piece_count; k++) {
    piece *it = &shop->pieces[by_level[k]];
    if (!previous || it->level != previous->level || it->is_alone || previous->is_alone ||
        tile->count + it->count > room)
      *(tile = &plan->tiles[plan->tile_count++]) = (ilu_tile){.first = position, .first_need = plan->need_count};
    plan->level_starts[it->level + 1] = plan->tile_count;
    it->tile = plan->tile_count - 1;
    tile->count += it->count;
    tile->depth = MAX(tile->depth, it->depth);
    for (int32_t need = it->first_need; need < it->end_need; need++)
      plan->needs[plan->need_count++] = shop->needs[need];
    tile->end_need = plan->need_count;
    for (const int32_t *row = shop->sorted + it->first, *end = row + it->count; row < end; row++, position++) {
      plan->order[position] = *row;
      plan->positions[*row] = position;
      if (shop->goal.is_wide) plan->steps[position] = shop->steps[*row];
    }
    previous = it;
  }
  for (int32_t need = 0; need < plan->need_count; need++) plan->needs[need] = shop->pieces[plan->needs[need]].tile;
}

/* Each tile's latest need in a sweep is one hop ahead of it, and the gate is in that tile's latest need. */
static void set_gates(tiling *plan, const ordered_pattern *a, int backward, int32_t *latest) {
  const int way = backward ? -1 : 1;
  for (int32_t turn = 0; turn < plan->tile_count; turn++) {
    const int32_t number = backward ? plan->tile_count - 1 - turn : turn;
    ilu_tile *tile = &plan->tiles[number];
    int32_t found = -1;
    for (const int32_t *need = plan->needs + tile->first_need; need < plan->needs + tile->end_need; need++)
      if (*need * way < number * way && (found < 0 || *need * way > found * way)) found = *need;
    latest[number] = found;
    const ilu_tile *gate = found < 0 || latest[found] < 0 ? NULL : &plan->tiles[latest[found]];
    const int32_t row = gate ? plan->order[gate->first + backward * (gate->count - 1)] : -1;
    tile->gates[backward] = row >= 0 && a->natural_rows ? a->natural_rows[row] : row;
  }
}

static bool make_tiles(workshop *shop, tiling *plan) {
  const size_t pieces = (size_t)shop->piece_count, rows = (size_t)shop->a->rows, levels = (size_t)shop->level_count;
  int32_t *by_level = NULL, *starts = NULL;
  const bool has_room = ilu_allocate(by_level, pieces) && ilu_allocate(starts, levels + 2) &&
                        ilu_allocate(plan->tiles, pieces) && ilu_allocate(plan->level_starts, levels + 1) &&
                        ilu_allocate(plan->needs, (size_t)shop->pieces[pieces - 1].end_need) &&
                        ilu_allocate(plan->order, rows) && ilu_allocate(plan->steps, shop->goal.is_wide ? rows : 0);
  if (has_room) {
    for (size_t k = 0; k < pieces; k++) shop->keys[k] = shop->pieces[k].level;
    weft_ilu_sort_by_key(shop->piece_count, shop->keys, shop->level_count, starts, by_level);
    plan->positions = shop->keys;
    shop->keys = NULL;
    pack(shop, by_level, plan);
    for (int backward = 0; backward < 2; backward++) set_gates(plan, shop->a, backward, by_level);
    plan->level_count = shop->level_count;
    plan->row_levels = shop->extent[LEVEL] + 1;
  }
  free(by_level);
  free(starts);
  return has_room;
}

bool weft_ilu_tile(tiling *plan, const ordered_pattern *pattern, tiling_goal goal) {
  const size_t rows = (size_t)pattern->rows;
  workshop shop = {.a = pattern, .goal = goal};
  *plan = (tiling){0};
  if (!rows) return ilu_allocate(plan->level_starts, 1);
  /* Of the room for pieces and needs only the part in use is ever touched. */
  bool done = ilu_allocate(shop.points, rows) && ilu_allocate(shop.keys, rows) && ilu_allocate(shop.sorted, rows) &&
              ilu_allocate(shop.steps, goal.is_wide ? rows : 0) && ilu_reserve(shop.pieces, rows) &&
              ilu_reserve(shop.needs, (size_t)pattern->starts[rows]);
  if (done) place_rows(&shop);
  done = done && choose_pieces(&shop) && make_tiles(&shop, plan);
  free(shop.points);
  free(shop.keys);
  free(shop.sorted);
  free(shop.steps);
  free(shop.pieces);
  free(shop.needs);
  return done;
}

void weft_ilu_free_tiling(tiling *plan) {
  free(plan->tiles);
  free(plan->needs);
  free(plan->level_starts);
  free(plan->order);
  free(plan->positions);
  free(plan->steps);
}
