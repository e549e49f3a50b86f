/* One rank's rows of a square matrix, in block CSR on the host. A function that fails has said why. */
#ifndef ILU_MATRIX_H
#define ILU_MATRIX_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
  int32_t rows, block; /* block rows, and rows in a block */
  int32_t *starts, *columns;
  double *values; /* each block by rows */

  /* Columns count the rank's own rows from 0, and then its ghosts: the other ranks' rows that it needs. */
  int64_t first, all_rows; /* its first block row, and how many all ranks have */
  int32_t ghosts;
  int64_t *ghost_rows; /* ascending */
} block_matrix;

static inline size_t matrix_length(const block_matrix *a) { return (size_t)a->rows * (size_t)a->block; }
static inline size_t matrix_numbers(const block_matrix *a) {
  return (size_t)a->starts[a->rows] * (size_t)a->block * (size_t)a->block;
}

/* Entries in any order, counted from 0. */
typedef struct {
  int32_t row, column;
  double value;
  int64_t line;
} matrix_entry;

typedef struct {
  matrix_entry *items;
  size_t count, capacity;
} entry_list;

/* Gives the rank an even share of the block rows, with no entries yet. `name` is for a message. */
bool matrix_begin(block_matrix *a, const char *name, int64_t all_rows, int32_t block);

/* Fills in the rank's entries, and renumbers them. A block that any entry touches is filled up with zeros. If an entry
 * is given twice it fails silently, and sets *repeated to the later one's index. */
bool matrix_assemble(block_matrix *a, entry_list *entries, size_t *repeated);

/* The whole matrix's number for one of the rank's rows or columns, which are not counted in blocks here. */
int64_t matrix_whole_index(const block_matrix *a, int32_t index);

/* A times a vector of ones. The caller frees it. */
double *matrix_row_sums(const block_matrix *a);

bool matrix_same_pattern(const block_matrix *a, const block_matrix *b);
void matrix_free(block_matrix *a);

/* A block row as a file counts it: "row 7", or "block row 3 (rows 7 to 9)". */
typedef struct {
  char text[96];
} row_name;
row_name name_row(int64_t row, int32_t block);

#endif
