/* Checks a pattern, and reorders it by colours if that is asked for. */
#include "ordering.h"

#include <stdlib.h>

void weft_ilu_sort_by_key(int32_t count, const int32_t *keys, int32_t key_count, int32_t *starts, int32_t *sorted) {
  for (int32_t i = 0; i < count; i++) starts[keys[i] + 2]++;
  for (int32_t key = 0; key < key_count; key++) starts[key + 2] += starts[key + 1];
  for (int32_t i = 0; i < count; i++) sorted[starts[keys[i] + 1]++] = i;
}

static bool find_diagonals(ordered_pattern *a, int32_t width) {
  if (a->starts[0] != 0) return ilu_refuse("the first row starts at %d, but entries count from 0", a->starts[0]);
  for (int32_t row = 0; row < a->rows; row++) {
    const int32_t start = a->starts[row], end = a->starts[row + 1];
    if (end < start || end > a->starts[a->rows])
      return ilu_fail(WEFT_ILU_INVALID, row, "the starts of the rows do not ascend after block row %d", row);
    int32_t diagonal = start;
    for (int32_t entry = start, previous = -1; entry < end; previous = a->columns[entry++]) {
      const int32_t column = a->columns[entry];
      if (column < 0 || column >= width)
        return ilu_fail(WEFT_ILU_INVALID, row, "block row %d has column %d, outside 0 to %d", row, column, width - 1);
      if (column <= previous)
        return ilu_fail(WEFT_ILU_INVALID, row, "the columns of block row %d do not ascend: %d follows %d", row, column,
                        previous);
      diagonal += column < row;
    }
    if (diagonal == end || a->columns[diagonal] != row)
      return ilu_fail(WEFT_ILU_MISSING_DIAGONAL, row, "block row %d, counted from 0, has no diagonal block", row);
    a->diagonals[row] = diagonal;
  }
  return true;
}

static bool cut_off_ghosts(ordered_pattern *a) {
  if (!ilu_allocate(a->natural_ends, (size_t)a->rows)) return false;
  for (int32_t row = 0; row < a->rows; row++)
    for (a->natural_ends[row] = a->starts[row + 1]; a->columns[a->natural_ends[row] - 1] >= a->rows;)
      a->natural_ends[row]--;
  a->ends = a->natural_ends;
  return true;
}

/* The entries by columns. */
typedef struct {
  int32_t *starts, *entries;
  int32_t *row_of; /* by entry */
} transposed;

/* Gives each row the lowest colour that none of its earlier neighbours has, in its row or its column. */
static int32_t colour_greedily(const ordered_pattern *a, const transposed *by_column, int32_t *colours,
                               int32_t *taken_for) {
  int32_t count = 0;
  for (int32_t row = 0; row < a->rows; row++) {
    for (int32_t entry = a->starts[row]; entry < a->diagonals[row]; entry++)
      taken_for[colours[a->columns[entry]]] = row + 1;
    for (int32_t k = by_column->starts[row]; by_column->row_of[by_column->entries[k]] < row; k++)
      taken_for[colours[by_column->row_of[by_column->entries[k]]]] = row + 1;
    while (taken_for[colours[row]] == row + 1) colours[row]++;
    if (colours[row] == count) count++;
  }
  return count;
}

/* Dealing out the columns in their new order leaves every row sorted. `next` is indexed by natural rows. */
static void permute(ordered_pattern *a, const transposed *by_column, int32_t *next) {
  for (int32_t row = 0; row < a->rows; row++) {
    const int32_t natural = a->natural_rows[row];
    next[natural] = a->own_starts[row];
    a->own_starts[row + 1] = a->own_starts[row] + (a->ends[natural] - a->starts[natural]);
  }
  for (int32_t column = 0; column < a->rows; column++) {
    const int32_t natural = a->natural_rows[column];
    a->diagonals[column] = next[natural];
    for (int32_t k = by_column->starts[natural]; k < by_column->starts[natural + 1]; k++) {
      const int32_t entry = next[by_column->row_of[by_column->entries[k]]]++;
      a->own_columns[entry] = column;
      a->natural_entries[entry] = by_column->entries[k];
    }
  }
  a->starts = a->own_starts;
  a->ends = a->own_starts + 1;
  a->columns = a->own_columns;
}

static bool order_by_colours(ordered_pattern *a, int32_t width) {
  const size_t rows = (size_t)a->rows, entries = (size_t)a->starts[rows];
  transposed by_column = {0};
  int32_t *colours = NULL, *scratch = NULL, *colour_starts = NULL;
  const bool has_room = ilu_allocate(by_column.starts, (size_t)width + 2) && ilu_allocate(by_column.entries, entries) &&
                        ilu_allocate(by_column.row_of, entries) && ilu_allocate(colours, rows) &&
                        ilu_allocate(scratch, rows + 1) && ilu_allocate(colour_starts, rows + 2) &&
                        ilu_allocate(a->natural_rows, rows) && ilu_allocate(a->natural_entries, entries) &&
                        ilu_allocate(a->own_starts, rows + 1) && ilu_allocate(a->own_columns, entries);
  if (has_room) {
    for (int32_t row = 0; row < a->rows; row++)
      for (int32_t entry = a->starts[row]; entry < a->starts[row + 1]; entry++) by_column.row_of[entry] = row;
    weft_ilu_sort_by_key((int32_t)entries, a->columns, width, by_column.starts, by_column.entries);
    a->colours = colour_greedily(a, &by_column, colours, scratch);
    weft_ilu_sort_by_key(a->rows, colours, a->colours, colour_starts, a->natural_rows);
    permute(a, &by_column, scratch);
  }
  free(by_column.starts);
  free(by_column.entries);
  free(by_column.row_of);
  free(colours);
  free(scratch);
  free(colour_starts);
  return has_room;
}

bool weft_ilu_order(ordered_pattern *ordered, const weft_ilu_pattern *pattern, weft_ilu_ordering ordering) {
  const int32_t width = pattern->rows + pattern->ghosts;
  *ordered = (ordered_pattern){
      .rows = pattern->rows, .starts = pattern->starts, .columns = pattern->columns, .ends = pattern->starts + 1};
  return ilu_allocate(ordered->diagonals, (size_t)pattern->rows) && find_diagonals(ordered, width) &&
         (!pattern->ghosts || cut_off_ghosts(ordered)) &&
         (ordering == WEFT_ILU_NATURAL || order_by_colours(ordered, width));
}

void weft_ilu_free_order(ordered_pattern *ordered) {
  free(ordered->diagonals);
  free(ordered->natural_ends);
  free(ordered->natural_rows);
  free(ordered->natural_entries);
  free(ordered->own_starts);
  free(ordered->own_columns);
}
