/* What the baselines share: weft-ilu's own systems and stopwatch, so that all three programs measure the same thing. */
#ifndef ILU_BASELINE_H
#define ILU_BASELINE_H

#include <cstdio>
#include <cstdlib>
#include <cstring>

extern "C" {
#include "common/numbers.h"
#include "ilu/files.h"
#include "ilu/grid.h"
#include "ilu/stopwatch.h"
}

/* An operand is a grid, NXxNYxNZ, or a matrix file; `A.mtx,b.mtx` names a right-hand side too. */
struct linear_system {
  block_matrix a{};
  double *b = nullptr;

  explicit linear_system(char *operand) {
    int64_t cells[3];
    char *rhs = operand;
    const char *matrix = strsep(&rhs, ",");
    if (parse_integers(matrix, 'x', cells, 3) == 3 ? grid_generate(&a, cells, 3) : read_matrix(matrix, 3, &a))
      b = rhs ? read_vector(rhs, &a) : matrix_row_sums(&a);
    if (!b) std::exit(1);
  }
  linear_system(const linear_system &) = delete;
  ~linear_system() {
    matrix_free(&a);
    std::free(b);
  }
};

/* The milliseconds of work(); wait() follows each batch of them. */
template <class Work, class Wait> double milliseconds(Work work, Wait wait) {
  auto batch = [&](int count) {
    while (count--) work();
    wait();
    return true;
  };
  return 1e3 * median_seconds([](void *it, int count) { return (*static_cast<decltype(batch) *>(it))(count); }, &batch);
}

#endif
