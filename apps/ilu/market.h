/* Matrix Market files, plain or gzipped. A function that fails has said why, with the file and the line. */
#ifndef ILU_MARKET_H
#define ILU_MARKET_H

#include "matrix.h"

/* A `block` of 0 means the size in Flow's comment, or else 1. Free the matrix after a failure too. */
bool market_read_matrix(const char *path, int32_t block, block_matrix *a);

/* One column of `length` numbers, which the caller frees. */
double *market_read_vector(const char *path, size_t length);

/* An array that reads back exactly, with Flow's comment. Whole or not at all. */
bool market_write_vector(const char *path, const double *vector, size_t length, int32_t block);

#endif
