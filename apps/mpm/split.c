/* Places the cuts by counting the particles in each plane and row of the grid. */
#include "split.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/ranks.h"

/* The cuts move only to lighten the heaviest rank by this share, so that they do not swing to and fro. */
static const double LEAST_GAIN = 0.01;

static int lesser(int a, int b) { return a < b ? a : b; }
static int greater(int a, int b) { return a > b ? a : b; }

bool split_create(split *it, const scene *s) {
  const int stride = s->dimensions == 3 ? (int)s->grid.mask[1] + 1 : 1;
  *it = (split){.grid = &s->grid, .size = {s->grid.columns / stride, stride}};
  it->areas = allocate(rank_count(), sizeof *it->areas);
  return it->areas;
}

void split_forget(split *it) {
  it->is_cut = false;
  for (int rank = 0; rank < rank_count(); rank++) it->areas[rank] = (grid_area){{0, 0}, {it->size[0], it->size[1]}};
}

/* Adds this rank's particles between two planes to the counts of their rows, and if asked of their planes. `starts`
 * begins with the first plane of its area. */
static void count(const split *it, const int32_t *starts, int low, int high, double *rows, double *planes) {
  const grid_area *mine = &it->areas[rank_index()];
  for (int x = greater(low, mine->low[0]); x < lesser(high, mine->high[0]); x++) {
    const int32_t *plane = starts + (size_t)(x - mine->low[0]) * it->size[1];
    if (planes) planes[x] += plane[it->size[1]] - plane[0];
    for (int y = 0; y < it->size[1] && plane[y] < plane[it->size[1]]; y++) rows[y] += plane[y + 1] - plane[y];
  }
}

/* The width of an even layer that is as crowded, on which a few flying particles have no say. */
static double width_of(const double *counts, int length) {
  double sum = 0, squares = 0;
  for (int i = 0; i < length; i++) sum += counts[i], squares += counts[i] * counts[i];
  return sum * sum / squares;
}

/* Square areas have the shortest borders. */
static int strips_for(const split *it, const double *planes, const double *rows) {
  const double square = sqrt(rank_count() * width_of(planes, it->size[0]) / width_of(rows, it->size[1]));
  return it->size[1] == 1 ? rank_count() : (int)fmax(fmin(round(square), rank_count()), 1);
}

/* Fills `areas`, and gives the most particles in any of them; or -1 for want of memory. */
static double cut(const split *it, const int32_t *starts, const double *planes, int strips, grid_area *areas) {
  const int ranks = rank_count(), length = it->size[1];
  int64_t *x = allocate(2 * (size_t)(ranks + 1), sizeof *x);
  double *rows = x ? allocate((size_t)strips * length, sizeof *rows) : NULL, most = -1;
  if (rows) {
    int64_t *y = x + ranks + 1;
    split_by_weight(planes, it->size[0], ranks, x);
    for (int strip = 0; strip < strips; strip++)
      count(it, starts, (int)x[split_start(ranks, strips, strip)], (int)x[split_start(ranks, strips, strip + 1)],
            rows + (size_t)strip * length, NULL);
    ranks_reduce(RANKS_SUM, WEFT_F64, rows, (size_t)strips * length);
    for (int strip = 0; strip < strips; strip++) {
      const int first = (int)split_start(ranks, strips, strip), end = (int)split_start(ranks, strips, strip + 1);
      const double *own = rows + (size_t)strip * length;
      split_by_weight(own, length, end - first, y + first);
      for (int rank = first; rank < end; rank++) {
        areas[rank] = (grid_area){{(int)x[first], (int)y[rank]}, {(int)x[end], (int)y[rank + 1]}};
        double load = 0;
        for (int64_t row = y[rank]; row < y[rank + 1]; row++) load += own[row];
        most = fmax(most, load);
      }
    }
  }
  free(rows);
  free(x);
  return most;
}

static bool balance(split *it, const int32_t *starts) {
  const size_t ranks = rank_count(), length = it->size[0] + it->size[1] + ranks;
  double *planes = allocate(length, sizeof *planes), most = -1;
  grid_area *areas = planes ? allocate(ranks, sizeof *areas) : NULL;
  if (areas) {
    double *rows = planes + it->size[0], *loads = rows + it->size[1], heaviest = 0;
    count(it, starts, 0, it->size[0], rows, planes);
    for (int y = 0; y < it->size[1]; y++) loads[rank_index()] += rows[y];
    ranks_reduce(RANKS_SUM, WEFT_F64, planes, length);
    for (size_t rank = 0; rank < ranks; rank++) heaviest = fmax(heaviest, loads[rank]);
    most = cut(it, starts, planes, strips_for(it, planes, rows), areas);
    if (!it->is_cut || most < (1 - LEAST_GAIN) * heaviest) {
      memcpy(it->areas, areas, ranks * sizeof *areas);
      it->is_cut = true;
      it->moves++;
    }
  }
  free(areas);
  free(planes);
  return most >= 0;
}

bool split_balance(split *it, weft_stream *stream, weft_buffer *starts) {
  const grid_area *mine = &it->areas[rank_index()];
  const size_t first = (size_t)mine->low[0] * it->size[1], length = (size_t)mine->high[0] * it->size[1] + 1 - first;
  int32_t *own = allocate(length, sizeof *own);
  const bool done =
      own &&
      (weft_read(stream, weft_slice(starts, first, length), own, length * sizeof *own) == WEFT_OK || complain_weft()) &&
      balance(it, own);
  free(own);
  return done;
}

static int compare_with_area(const void *column, const void *area) {
  const int *at = column;
  const grid_area *other = area;
  for (int a = 0; a < 2; a++)
    if (at[a] < other->low[a] || at[a] >= other->high[a]) return at[a] < other->low[a] ? -1 : 1;
  return 0;
}

int split_rank_of(const split *it, uint32_t cell) {
  const int at[2] = {(int)(cell >> it->grid->shift[0]), (int)(cell >> it->grid->shift[1]) & (it->size[1] - 1)};
  return (int)((const grid_area *)bsearch(at, it->areas, rank_count(), sizeof *it->areas, compare_with_area) -
               it->areas);
}

size_t split_overlap(const split *it, int other, grid_area *both) {
  const grid_area *mine = &it->areas[rank_index()], *theirs = &it->areas[other];
  size_t columns = other != rank_index();
  for (int a = 0; a < 2; a++) {
    both->low[a] = greater(greater(mine->low[a], theirs->low[a]) - REACH, 0);
    both->high[a] = lesser(lesser(mine->high[a], theirs->high[a]) + REACH, it->size[a]);
    columns *= greater(both->high[a] - both->low[a], 0);
  }
  return columns;
}
