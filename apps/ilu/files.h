/* Matrices and vectors from and to Matrix Market files. Rank 0 reads and writes, a piece at a time, and each rank holds
 * only its own rows. All ranks make each call. A function that fails has said why. */
#ifndef ILU_FILES_H
#define ILU_FILES_H

#include "matrix.h"

/* A `block` of 0 means the size in Flow's comment, or else 1. Free the matrix after a failure too. */
bool read_matrix(const char *path, int32_t block, block_matrix *a);

/* One column that fits the matrix. The caller frees it. */
double *read_vector(const char *path, const block_matrix *a);

/* An array that reads back exactly, with Flow's comment. Whole or not at all. */
bool write_vector(const char *path, const block_matrix *a, const double *vector);

#endif
