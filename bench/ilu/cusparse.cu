/* The GPU baseline: bsrilu02, bsrsv2 and bsrmv in a BiCGSTAB on cuBLAS, with both layouts of a block and both of
 * the policies. Without levels the sweeps are far slower, so no solve is timed with those. */
#define DISABLE_CUSPARSE_DEPRECATED
#include <cublas_v2.h>
#include <cusparse.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "baseline.h"

#define CHECK(call)                                             \
  if (const int status = (call)) {                              \
    std::fprintf(stderr, "%s failed with %d\n", #call, status); \
    std::exit(1);                                               \
  }

static void wait() { CHECK(cudaDeviceSynchronize()); }

class device_memory {
  std::vector<void *> parts;

public:
  template <class T> T *make(size_t count, const T *host = nullptr) {
    T *memory;
    CHECK(cudaMalloc(&memory, count * sizeof(T)));
    parts.push_back(memory);
    if (host) CHECK(cudaMemcpy(memory, host, count * sizeof(T), cudaMemcpyHostToDevice));
    return memory;
  }
  ~device_memory() {
    for (void *part : parts) cudaFree(part);
  }
};

static cusparseHandle_t sparse;
static cublasHandle_t dense;

class solver {
  device_memory memory;
  const int rows, blocks, length;
  const cusparseDirection_t layout;
  const cusparseSolvePolicy_t policy;
  static constexpr cusparseOperation_t plain = CUSPARSE_OPERATION_NON_TRANSPOSE;
  static constexpr double one = 1, zero = 0;
  cusparseMatDescr_t whole, triangles[2];
  bsrilu02Info_t factor_info;
  bsrsv2Info_t sweep_info[2];
  int *starts, *columns;
  double *values, *factors, *b, *x, *r, *shadow, *p, *v, *t, *y, *z;
  char *scratch;

  double dot(const double *first, const double *second) {
    double sum;
    CHECK(cublasDdot(dense, length, first, 1, second, 1, &sum));
    return sum;
  }
  void add(double *to, double times, const double *from) { CHECK(cublasDaxpy(dense, length, &times, from, 1, to, 1)); }
  void copy(double *to, const double *from, size_t count) {
    CHECK(cudaMemcpyAsync(to, from, count * sizeof *to, cudaMemcpyDeviceToDevice));
  }

  /* Moves x along z, whose product with A is `image`, and gives the norm of the new residual. */
  double descend(double distance, const double *image) {
    add(x, distance, z);
    add(r, -distance, image);
    return std::sqrt(dot(r, r));
  }

public:
  solver(const linear_system &system, cusparseDirection_t block_layout, cusparseSolvePolicy_t level_policy)
      : rows(system.a.rows), blocks(system.a.starts[rows]), length(3 * rows), layout(block_layout),
        policy(level_policy) {
    std::vector<double> numbers(system.a.values, system.a.values + matrix_numbers(&system.a));
    for (size_t at = 0; layout == CUSPARSE_DIRECTION_COLUMN && at < numbers.size(); at += 9)
      for (int i = 1; i < 3; i++)
        for (int j = 0; j < i; j++) std::swap(numbers[at + 3 * i + j], numbers[at + 3 * j + i]);
    starts = memory.make(rows + 1, system.a.starts);
    columns = memory.make(blocks, system.a.columns);
    values = memory.make(numbers.size(), numbers.data());
    factors = memory.make(numbers.size(), numbers.data());
    for (double **vector : {&b, &x, &r, &shadow, &p, &v, &t, &y, &z}) *vector = memory.make(length, system.b);

    int bytes, more;
    CHECK(cusparseCreateMatDescr(&whole));
    CHECK(cusparseCreateBsrilu02Info(&factor_info));
    CHECK(cusparseDbsrilu02_bufferSize(sparse, layout, rows, blocks, whole, factors, starts, columns, 3, factor_info,
                                       &bytes));
    for (int upper = 0; upper < 2; upper++) {
      CHECK(cusparseCreateMatDescr(&triangles[upper]));
      CHECK(cusparseSetMatFillMode(triangles[upper], upper ? CUSPARSE_FILL_MODE_UPPER : CUSPARSE_FILL_MODE_LOWER));
      CHECK(cusparseSetMatDiagType(triangles[upper], upper ? CUSPARSE_DIAG_TYPE_NON_UNIT : CUSPARSE_DIAG_TYPE_UNIT));
      CHECK(cusparseCreateBsrsv2Info(&sweep_info[upper]));
      CHECK(cusparseDbsrsv2_bufferSize(sparse, layout, plain, rows, blocks, triangles[upper], factors, starts, columns,
                                       3, sweep_info[upper], &more));
      bytes = std::max(bytes, more);
    }
    scratch = memory.make<char>(bytes);
    CHECK(cusparseDbsrilu02_analysis(sparse, layout, rows, blocks, whole, factors, starts, columns, 3, factor_info,
                                     policy, scratch));
    for (int upper = 0; upper < 2; upper++)
      CHECK(cusparseDbsrsv2_analysis(sparse, layout, plain, rows, blocks, triangles[upper], factors, starts, columns, 3,
                                     sweep_info[upper], policy, scratch));
  }

  ~solver() {
    cusparseDestroyBsrilu02Info(factor_info);
    for (bsrsv2Info_t info : sweep_info) cusparseDestroyBsrsv2Info(info);
    for (cusparseMatDescr_t description : {whole, triangles[0], triangles[1]}) cusparseDestroyMatDescr(description);
  }

  /* Like weft_ilu_update it leaves A as it is, and ends by asking for a singular row. */
  void factorise() {
    int row;
    copy(factors, values, size_t(blocks) * 9);
    CHECK(cusparseDbsrilu02(sparse, layout, rows, blocks, whole, factors, starts, columns, 3, factor_info, policy,
                            scratch));
    CHECK(cusparseXbsrilu02_zeroPivot(sparse, factor_info, &row));
  }

  void apply(const double *from = nullptr) {
    for (int upper = 0; upper < 2; upper++)
      CHECK(cusparseDbsrsv2_solve(sparse, layout, plain, rows, blocks, &one, triangles[upper], factors, starts, columns,
                                  3, sweep_info[upper],
                                  upper  ? y
                                  : from ? from
                                         : b,
                                  upper ? z : y, policy, scratch));
  }

  void multiply(const double *from, double *to) {
    CHECK(cusparseDbsrmv(sparse, layout, plain, rows, rows, blocks, &one, whole, values, starts, columns, 3, from,
                         &zero, to));
  }

  double iterations = 0, residual = 0;

  void solve() {
    CHECK(cudaMemsetAsync(x, 0, length * sizeof *x));
    for (double *vector : {r, shadow, p}) copy(vector, b, length);
    double rho = dot(b, b);
    const double norm = std::sqrt(rho), enough = 1e-8 * norm;
    for (iterations = 0.5; iterations < 1000; iterations += 0.5) {
      apply(p);
      multiply(z, v);
      const double alpha = rho / dot(shadow, v);
      if (descend(alpha, v) <= enough) break;
      iterations += 0.5;
      apply(r);
      multiply(z, t);
      const double omega = dot(t, r) / dot(t, t);
      if (descend(omega, t) <= enough) break;
      const double next = dot(shadow, r), beta = next / rho * (alpha / omega);
      add(p, -omega, v);
      CHECK(cublasDgeam(dense, CUBLAS_OP_N, CUBLAS_OP_N, length, 1, &beta, p, length, &one, r, length, p, length));
      rho = next;
    }
    multiply(x, t);
    add(t, -1, b);
    residual = std::sqrt(dot(t, t)) / norm;
  }
};

int main(int argc, char **argv) {
  CHECK(cusparseCreate(&sparse));
  CHECK(cublasCreate(&dense));
  std::printf("%-14s %-7s %-9s %13s %9s %9s %10s %9s\n", "cuSPARSE, ms", "blocks", "policy", "factorisation", "apply",
              "solve", "iterations", "residual");
  for (int k = 1; k < argc; k++) {
    const linear_system system(argv[k]);
    for (const auto layout : {CUSPARSE_DIRECTION_ROW, CUSPARSE_DIRECTION_COLUMN}) {
      for (const auto policy : {CUSPARSE_SOLVE_POLICY_USE_LEVEL, CUSPARSE_SOLVE_POLICY_NO_LEVEL}) {
        solver it(system, layout, policy);
        const bool has_levels = policy == CUSPARSE_SOLVE_POLICY_USE_LEVEL;
        const double factorisation = milliseconds([&] { it.factorise(); }, wait);
        const double apply = milliseconds([&] { it.apply(); }, wait);
        const double solve = has_levels ? milliseconds([&] { it.solve(); }, wait) : NAN;
        std::printf("%-14s %-7s %-9s %13.4f %9.4f %9.3f %10g %9.2e\n", argv[k],
                    layout == CUSPARSE_DIRECTION_ROW ? "rows" : "columns", has_levels ? "levels" : "no levels",
                    factorisation, apply, solve, it.iterations, it.residual);
        std::fflush(stdout);
      }
    }
  }
}
