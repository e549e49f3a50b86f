/* Builds block CSR from loose entries or from a grid. */
#include "matrix.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/program.h"

enum { SHORT_ROW = 32 };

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
  for (size_t i = 0; i < matrix_length(a); i++) by_row->block_of[i] = (int32_t)i / a->block;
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

bool matrix_assemble(block_matrix *a, const matrix_entry *entries, size_t count, size_t *repeated) {
  const size_t rows = (size_t)a->rows;
  entry_rows by_row = {.entries = entries};
  uint64_t *filled = NULL;
  const bool done = (by_row.starts = allocate(rows + 2, sizeof *by_row.starts)) &&
                    (by_row.block_of = allocate(matrix_length(a), sizeof *by_row.block_of)) &&
                    (by_row.marks = allocate(rows, sizeof *by_row.marks)) &&
                    (filled = allocate(rows, sizeof *filled)) && (a->starts = allocate(rows + 1, sizeof *a->starts)) &&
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

static void generate_row(block_matrix *a, const int64_t cells[3], int32_t row) {
  const int64_t strides[3] = {1, cells[0], cells[0] * cells[1]}, area = a->block * a->block;
  int32_t next = a->starts[row];
  int64_t at[3], before = 0;
  for (int axis = 0; axis < 3; axis++) before += (at[axis] = row / strides[axis] % cells[axis]) > 0;
  double *diagonal = a->values + (next + before) * area;
  for (int k = 0; k < a->block; k++) diagonal[k * (a->block + 1)] = 0.002 + 0.02 * noise(~((uint64_t)row * 8 + k));
  for (int side = -3; side <= 3; side++) {
    const int axis = side ? abs(side) - 1 : 0, way = (side > 0) - (side < 0);
    if (at[axis] + way < 0 || at[axis] + way >= cells[axis]) continue;
    const int32_t column = (int32_t)(row + way * strides[axis]);
    if (side)
      add_face(a->values + next * area, diagonal, a->block, (uint64_t)(way < 0 ? row : column) * 3 + axis, way < 0);
    a->columns[next++] = column;
  }
  a->starts[row + 1] = next;
}

bool matrix_generate(block_matrix *a, const int64_t cells[3], int32_t block) {
  const double rows = (double)cells[0] * (double)cells[1] * (double)cells[2];
  *a = (block_matrix){.block = block};
  if (7 * rows > INT32_MAX) return complain("a grid of %.0f cells would have more than 2^31 blocks", rows);
  a->rows = (int32_t)rows;
  if (!(a->starts = allocate((size_t)rows + 1, sizeof *a->starts)) ||
      !(a->columns = allocate(7 * (size_t)rows, sizeof *a->columns)) ||
      !(a->values = allocate(7 * (size_t)rows * (size_t)(block * block), sizeof *a->values)))
    return false;
  for (int32_t row = 0; row < a->rows; row++) generate_row(a, cells, row);
  return true;
}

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
  return a->rows == b->rows && a->block == b->block &&
         memcmp(a->starts, b->starts, ((size_t)a->rows + 1) * sizeof *a->starts) == 0 &&
         memcmp(a->columns, b->columns, (size_t)a->starts[a->rows] * sizeof *a->columns) == 0;
}

void matrix_free(block_matrix *a) {
  free(a->starts);
  free(a->columns);
  free(a->values);
  *a = (block_matrix){0};
}

row_name name_row(int32_t row, int32_t block) {
  row_name name;
  const long first = (long)row * block + 1;
  if (block == 1)
    snprintf(name.text, sizeof name.text, "row %ld", first);
  else
    snprintf(name.text, sizeof name.text, "block row %d (rows %ld to %ld)", row + 1, first, first + block - 1);
  return name;
}
