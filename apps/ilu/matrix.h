/* A square matrix in block CSR on the host, and the ways to make one. A function that fails has said why. */
#ifndef ILU_MATRIX_H
#define ILU_MATRIX_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
  int32_t rows, block; /* block rows, and rows in a block */
  int32_t *starts, *columns;
  double *values; /* each block by rows */
} block_matrix;

static inline size_t matrix_length(const block_matrix *a) { return (size_t)a->rows * (size_t)a->block; }
static inline size_t matrix_numbers(const block_matrix *a) {
  return (size_t)a->starts[a->rows] * (size_t)a->block * (size_t)a->block;
}

/* Entries in any order, counted from 0. */
typedef struct {
  int32_t row, column;
  double value;
} matrix_entry;

/* Fills a matrix whose `rows` and `block` are set; a block that any entry touches is filled up with zeros. If an entry
 * is given twice it fails silently, and sets *repeated to the later one's index. */
bool matrix_assemble(block_matrix *a, const matrix_entry *entries, size_t count, size_t *repeated);

/* Convection and diffusion of `block` coupled unknowns on a 7-point grid, with uneven coefficients. The same sizes give
 * the same matrix everywhere. */
bool matrix_generate(block_matrix *a, const int64_t cells[3], int32_t block);

/* A times a vector of ones. The caller frees it. */
double *matrix_row_sums(const block_matrix *a);

bool matrix_same_pattern(const block_matrix *a, const block_matrix *b);
void matrix_free(block_matrix *a);

/* A block row as a file counts it: "row 7", or "block row 3 (rows 7 to 9)". */
typedef struct {
  char text[80];
} row_name;
row_name name_row(int32_t row, int32_t block);

#endif
