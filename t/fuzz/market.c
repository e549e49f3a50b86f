/* weft-ilu's reader of Matrix Market, for a matrix and for a right-hand side. */
#include <math.h>

#include "fuzz.h"
#include "ilu/files.h"

static void check_matrix(const block_matrix *a) {
  for (int32_t row = 0; row < a->rows; row++)
    for (int32_t entry = a->starts[row], previous = -1; entry < a->starts[row + 1]; previous = a->columns[entry++])
      REQUIRE(a->columns[entry] > previous && a->columns[entry] < a->rows);
  for (size_t k = 0; k < matrix_numbers(a); k++) REQUIRE(isfinite(a->values[k]));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  const char *path = fuzz_file("input.mtx", data, size);
  block_matrix a;
  if (read_matrix(path, 0, &a)) check_matrix(&a);
  matrix_free(&a);
  REQUIRE(matrix_begin(&a, path, 2, 2));
  double *b = read_vector(path, &a);
  for (size_t i = 0; b && i < matrix_length(&a); i++) REQUIRE(isfinite(b[i]));
  free(b);
  return 0;
}
