/* Builds block CSR from loose entries. */
#include "matrix.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/program.h"
#include "common/ranks.h"
#include "weft-ilu.h"

enum { SHORT_ROW = 32 };

bool matrix_begin(block_matrix *a, const char *name, int64_t all_rows, int32_t block) {
  const int64_t first = split_start(all_rows, rank_count(), rank_index());
  *a = (block_matrix){.block = block, .first = first, .all_rows = all_rows};
  if (split_start(all_rows, rank_count(), 1) > WEFT_ILU_MAX_ROWS)
    return complain("%s is too large: one rank can hold %d block rows", name, WEFT_ILU_MAX_ROWS);
  a->rows = (int32_t)(split_start(all_rows, rank_count(), rank_index() + 1) - first);
  return true;
}

/* ---- Ghosts ---- */

static int compare_rows(const void *a, const void *b) {
  return (*(const int64_t *)a > *(const int64_t *)b) - (*(const int64_t *)a < *(const int64_t *)b);
}

static bool is_own(const block_matrix *a, int32_t index) {
  return (uint64_t)(index - a->first * a->block) < matrix_length(a);
}

static bool list_ghosts(block_matrix *a, const entry_list *entries) {
  size_t count = 0;
  for (size_t k = 0; k < entries->count; k++) count += !is_own(a, entries->items[k].column);
  int64_t *rows = a->ghost_rows = allocate(count, sizeof *rows);
  if (!rows) return false;
  for (size_t k = 0, next = 0; next < count; k++)
    if (!is_own(a, entries->items[k].column)) rows[next++] = entries->items[k].column / a->block;
  qsort(rows, count, sizeof *rows, compare_rows);
  for (size_t k = 0; k < count; k++)
    if (!a->ghosts || rows[k] != rows[a->ghosts - 1]) rows[a->ghosts++] = rows[k];
  return true;
}

static bool renumber(block_matrix *a, entry_list *entries) {
  if (a->rows == a->all_rows) return true;
  if (!list_ghosts(a, entries)) return false;
  const int32_t origin = (int32_t)(a->first * a->block);
  for (size_t k = 0; k < entries->count; k++) {
    matrix_entry *entry = &entries->items[k];
    entry->row -= origin;
    if (is_own(a, entry->column)) {
      entry->column -= origin;
      continue;
    }
    const int64_t *ghost =
        bsearch(&(int64_t){entry->column / a->block}, a->ghost_rows, (size_t)a->ghosts, sizeof *ghost, compare_rows);
    entry->column = (a->rows + (int32_t)(ghost - a->ghost_rows)) * a->block + entry->column % a->block;
  }
  return true;
}

int64_t matrix_whole_index(const block_matrix *a, int32_t index) {
  const int32_t row = index / a->block;
  return (row < a->rows ? a->first + row : a->ghost_rows[row - a->rows]) * a->block + index % a->block;
}

/* ---- Assembly ---- */

static int compare_columns(const void *a, const void *b) { return *(const int32_t *)a - *(const int32_t *)b; }

static void sort_columns(int32_t *columns, int32_t count) {
  if (count > SHORT_ROW) qsort(columns, (size_t)count, sizeof *columns, compare_columns);
  for (int32_t i = 1; i < count; i++) {
    const int32_t column = columns[i];
    int32_t j = i;
    for (; j > 0 && columns[j - 1] > column; j--) columns[j] = columns[j - 1];
    columns[j] = column;
  }
}

/* The entries by block rows. */
typedef struct {
  const matrix_entry *entries;
  size_t *starts;
  size_t *indices;   /* NULL if they came in that order, as Flow's do */
  int32_t *block_of; /* by row or column: a table is faster than a division */
  int32_t *marks;    /* by block column */
} entry_rows;

static size_t index_at(const entry_rows *by_row, size_t k) { return by_row->indices ? by_row->indices[k] : k; }

static bool group_by_rows(entry_rows *by_row, const block_matrix *a, size_t count) {
  size_t *starts = by_row->starts;
  bool in_order = true;
  for (size_t i = 0; i < (size_t)(a->rows + a->ghosts) * (size_t)a->block; i++)
    by_row->block_of[i] = (int32_t)i / a->block;
  for (size_t k = 0, previous = 0; k < count; k++) {
    const size_t row = (size_t)by_row->block_of[by_row->entries[k].row];
    starts[row + 2]++;
    in_order &= row >= previous;
    previous = row;
  }
  for (int32_t row = 0; row < a->rows; row++) starts[row + 2] += starts[row + 1];
  if (in_order) {
    memmove(starts, starts + 1, ((size_t)a->rows + 1) * sizeof *starts);
    return true;
  }
  if (!(by_row->indices = allocate(count, sizeof *by_row->indices))) return false;
  for (size_t k = 0; k < count; k++) by_row->indices[starts[by_row->block_of[by_row->entries[k].row] + 1]++] = k;
  return true;
}

static bool find_pattern(block_matrix *a, const entry_rows *by_row) {
  int32_t count = 0;
  for (int32_t row = 0; row < a->rows; row++) {
    for (size_t k = by_row->starts[row]; k < by_row->starts[row + 1]; k++) {
      const int32_t column = by_row->block_of[by_row->entries[index_at(by_row, k)].column];
      if (by_row->marks[column] == row + 1) continue;
      if (count == INT32_MAX) return complain("the matrix has more than 2^31 blocks");
      by_row->marks[column] = row + 1;
      a->columns[count++] = column;
    }
    sort_columns(a->columns + a->starts[row], count - a->starts[row]);
    a->starts[row + 1] = count;
  }
  return true;
}

/* `filled` has a bit for each number of each block in a row. */
static bool place_values(block_matrix *a, const entry_rows *by_row, uint64_t *filled, size_t *repeated) {
  const int32_t block = a->block;
  for (int32_t row = 0; row < a->rows; row++) {
    const int32_t first = a->starts[row];
    for (int32_t k = first; k < a->starts[row + 1]; k++) by_row->marks[a->columns[k]] = k, filled[k - first] = 0;
    for (size_t k = by_row->starts[row]; k < by_row->starts[row + 1]; k++) {
      const matrix_entry *entry = &by_row->entries[index_at(by_row, k)];
      const int32_t column = by_row->block_of[entry->column], place = by_row->marks[column];
      const int within = (entry->row - row * block) * block + (entry->column - column * block);
      if (filled[place - first] >> within & 1) {
        *repeated = index_at(by_row, k);
        return false;
      }
      filled[place - first] |= UINT64_C(1) << within;
      a->values[(ptrdiff_t)place * block * block + within] = entry->value;
    }
  }
  return true;
}

bool matrix_assemble(block_matrix *a, entry_list *entries, size_t *repeated) {
  if (!renumber(a, entries)) return false;
  const size_t rows = (size_t)a->rows, width = rows + (size_t)a->ghosts, count = entries->count;
  entry_rows by_row = {.entries = entries->items};
  uint64_t *filled = NULL;
  const bool done = (by_row.starts = allocate(rows + 2, sizeof *by_row.starts)) &&
                    (by_row.block_of = allocate(width * (size_t)a->block, sizeof *by_row.block_of)) &&
                    (by_row.marks = allocate(width, sizeof *by_row.marks)) &&
                    (filled = allocate(width, sizeof *filled)) && (a->starts = allocate(rows + 1, sizeof *a->starts)) &&
                    (a->columns = allocate(count, sizeof *a->columns)) && group_by_rows(&by_row, a, count) &&
                    find_pattern(a, &by_row) && (a->values = allocate(matrix_numbers(a), sizeof *a->values)) &&
                    place_values(a, &by_row, filled, repeated);
  free(by_row.starts);
  free(by_row.indices);
  free(by_row.block_of);
  free(by_row.marks);
  free(filled);
  return done;
}

/* ---- A whole matrix ---- */

double *matrix_row_sums(const block_matrix *a) {
  double *sums = allocate(matrix_length(a), sizeof *sums);
  const double *value = a->values;
  for (ptrdiff_t row = 0; sums && row < a->rows; row++)
    for (int32_t k = a->starts[row]; k < a->starts[row + 1]; k++)
      for (int i = 0; i < a->block; i++)
        for (int j = 0; j < a->block; j++) sums[row * a->block + i] += *value++;
  return sums;
}

bool matrix_same_pattern(const block_matrix *a, const block_matrix *b) {
  return a->all_rows == b->all_rows && a->block == b->block && a->ghosts == b->ghosts &&
         (!a->ghosts || memcmp(a->ghost_rows, b->ghost_rows, (size_t)a->ghosts * sizeof *a->ghost_rows) == 0) &&
         memcmp(a->starts, b->starts, ((size_t)a->rows + 1) * sizeof *a->starts) == 0 &&
         memcmp(a->columns, b->columns, (size_t)a->starts[a->rows] * sizeof *a->columns) == 0;
}

void matrix_free(block_matrix *a) {
  free(a->starts);
  free(a->columns);
  free(a->values);
  free(a->ghost_rows);
  *a = (block_matrix){0};
}

row_name name_row(int64_t row, int32_t block) {
  row_name name;
  const long first = row * block + 1;
  if (block == 1)
    snprintf(name.text, sizeof name.text, "row %ld", first);
  else
    snprintf(name.text, sizeof name.text, "block row %ld (rows %ld to %ld)", row + 1, first, first + block - 1);
  return name;
}
