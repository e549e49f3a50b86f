/* Systems for the tests of libweft-ilu, and a serial reference that shares no code with it. Memory lasts until the test
 * ends. */
#ifndef ILU_SYSTEMS_H
#define ILU_SYSTEMS_H

#include "harness.h"
#include "ilu/matrix.h"
#include "ilu/weft-ilu.h"

typedef enum {
  GRID,      /* 7-point, with ragged tiles */
  RESERVOIR, /* a grid with inactive cells, faults, and wells both as cliques and as long rows */
  RANDOM,    /* unsymmetric, with rows of many lengths */
  LOWER,     /* random and triangular */
  UPPER,
  BAND, /* one chain of dependencies, with many triangles */
  DIAGONAL,
  ARROW, /* the first and the last row and column are dense */
  FULL   /* up to 70 rows */
} pattern_kind;

/* About `rows` block rows. The diagonal blocks dominate, but only after their rows are rotated, so they need pivoting.
 */
block_matrix make_matrix(pattern_kind kind, int32_t rows, int32_t block);
void randomise_values(block_matrix *a);

/* A full 7-point grid with a matrix that takes some dozens of iterations. */
block_matrix make_diffusion(int32_t nx, int32_t ny, int32_t nz, int32_t block);

double *block_at(const block_matrix *a, int32_t row, int32_t column); /* NULL if there is none */
double *random_vector(size_t length);

/* The factors of a reference, for reference_apply. */
typedef struct reference reference;
reference *reference_factorise(const block_matrix *a, const weft_ilu_options *options);
double *reference_apply(const reference *factors, const double *r);

/* |b - A x| / |b| */
double relative_residual(const block_matrix *a, const double *b, const double *x);

/* In either precision. */
weft_buffer *upload_reals(weft_type type, size_t count, const double *numbers);
double *download_reals(weft_buffer *buffer);

weft_ilu_pattern pattern_of(const block_matrix *a);

/* Creates and updates. The caller destroys the handle. */
weft_ilu *factorised(const block_matrix *a, weft_ilu_options options);

/* PoCL takes seconds for each variant of a kernel, and runs the same text as the CPU. */
bool is_slow_to_compile(void);

double *applied(weft_ilu *ilu, size_t length, const double *r);

/* The greatest difference, relative to the greatest value: of two vectors, and of applies from the reference's. */
double distance(size_t length, const double *got, const double *wanted);
double error_of(weft_ilu *ilu, const block_matrix *a);

/* Fails unless that is rounding, and gives it. */
double check_options(const block_matrix *a, weft_ilu_options options);

#define ILU_OK(call) ((call) == WEFT_ILU_OK ? (void)0 : FAIL("%s: %s", #call, weft_ilu_error().text))
#define ILU_FAILS(failed, wanted, words)                                                   \
  ((failed) && weft_ilu_error().status == (wanted) && strstr(weft_ilu_error().text, words) \
       ? (void)0                                                                           \
       : FAIL("%s: the latest failure is %d: %s", #failed, weft_ilu_error().status, weft_ilu_error().text))

#endif
