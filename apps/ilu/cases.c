/* Times the solvers, the apply and the factorisation on a grid of 3x3 blocks, and checks them against serial code. */
#include "cases.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/reals.h"
#include "problem.h"

enum { BLOCK = 3, AREA = BLOCK * BLOCK, BICGSTAB_ITERATIONS = 4, GMRES_ITERATIONS = 8 };
enum { PORTABLE_TILE_ROWS = 64 }; /* the default on a GPU whose groups cannot wait */

typedef struct {
  problem system;
  weft_ilu *ilu;
  weft_ilu_settings settings;
  weft_ilu_result result;
  double *b, *x, *applied; /* on the host; the last is the serial M^-1 b */
  double rounding;
} trial;

/* ---- The serial reference. On this grid ILU(0) changes only the diagonal blocks. ---- */

/* c += sign a b, where b and c have `columns` columns */
static inline void add_product(double *c, double sign, const double *a, const double *b, int columns) {
  for (int i = 0; i < BLOCK; i++)
    for (int k = 0; k < BLOCK; k++)
      for (int j = 0; j < columns; j++) c[i * columns + j] += sign * a[i * BLOCK + k] * b[k * columns + j];
}

static void invert(double *inverse, const double *a) {
#define AT(i, j) a[(i) % BLOCK * BLOCK + (j) % BLOCK]
  for (int i = 0; i < BLOCK; i++)
    for (int j = 0; j < BLOCK; j++)
      inverse[j * BLOCK + i] = AT(i + 1, j + 1) * AT(i + 2, j + 2) - AT(i + 1, j + 2) * AT(i + 2, j + 1);
  const double reciprocal = 1 / (a[0] * inverse[0] + a[1] * inverse[BLOCK] + a[2] * inverse[BLOCK + BLOCK]);
  for (int k = 0; k < AREA; k++) inverse[k] *= reciprocal;
}

static const double *block_at(const block_matrix *a, long row, long column) {
  long entry = a->starts[row];
  while (a->columns[entry] != column) entry++;
  return a->values + entry * AREA;
}

static bool apply_serially(const block_matrix *a, const double *r, double *z) {
  double(*inverses)[AREA] = allocate((size_t)a->rows, sizeof *inverses);
  if (!inverses) return false;
  for (long row = 0; row < a->rows; row++) {
    double diagonal[AREA], sum[BLOCK];
    memcpy(diagonal, block_at(a, row, row), sizeof diagonal);
    memcpy(sum, r + row * BLOCK, sizeof sum);
    for (long entry = a->starts[row], other; (other = a->columns[entry]) < row; entry++) {
      double scaled[AREA] = {0};
      add_product(scaled, 1, inverses[other], block_at(a, other, row), BLOCK);
      add_product(diagonal, -1, a->values + entry * AREA, scaled, BLOCK);
      add_product(sum, -1, a->values + entry * AREA, z + other * BLOCK, 1);
    }
    invert(inverses[row], diagonal);
    add_product(z + row * BLOCK, 1, inverses[row], sum, 1);
  }
  for (long row = a->rows - 1; row >= 0; row--) {
    double sum[BLOCK] = {0};
    for (long entry = a->starts[row + 1] - 1, other; (other = a->columns[entry]) > row; entry--)
      add_product(sum, 1, a->values + entry * AREA, z + other * BLOCK, 1);
    add_product(z + row * BLOCK, -1, inverses[row], sum, 1);
  }
  free(inverses);
  return true;
}

/* ---- The cases ---- */

static bool succeeded(weft_ilu_status status) { return status == WEFT_ILU_OK || complain("%s", weft_ilu_error().text); }

static bool factorise(void *context) {
  const trial *it = context;
  return succeeded(weft_ilu_update(it->ilu, weft_whole(it->system.values)));
}

static bool apply(void *context) {
  const trial *it = context;
  return succeeded(weft_ilu_apply(it->ilu, weft_whole(it->system.b), weft_whole(it->system.x)));
}

/* The tolerance is out of reach, so that every device does the same work. */
static bool solve(void *context) {
  trial *it = context;
  const weft_ilu_status status = problem_solve(&it->system, it->ilu, &it->settings, &it->result);
  return status == WEFT_ILU_NOT_CONVERGED || succeeded(status);
}

static bool check_apply(void *context) {
  const trial *it = context;
  if (!read_reals(it->system.stream, weft_whole(it->system.x), it->x)) return false;
  double error = 0, size = 0;
  for (size_t i = 0; i < matrix_length(&it->system.a); i++) {
    error += (it->x[i] - it->applied[i]) * (it->x[i] - it->applied[i]);
    size += it->applied[i] * it->applied[i];
  }
  return benchmark_near("the relative error of M^-1 b", sqrt(error / size), 0, it->rounding);
}

static bool check_factors(void *context) { return apply(context) && check_apply(context); }

static bool check_solve(void *context) {
  const trial *it = context;
  const block_matrix *a = &it->system.a;
  if (!read_reals(it->system.stream, weft_whole(it->system.x), it->x)) return false;
  double left = 0, whole = 0;
  for (long row = 0; row < a->rows; row++) {
    double r[BLOCK];
    memcpy(r, it->b + row * BLOCK, sizeof r);
    for (int i = 0; i < BLOCK; i++) whole += r[i] * r[i];
    for (long entry = a->starts[row]; entry < a->starts[row + 1]; entry++)
      add_product(r, -1, a->values + entry * AREA, it->x + (long)a->columns[entry] * BLOCK, 1);
    for (int i = 0; i < BLOCK; i++) left += r[i] * r[i];
  }
  return benchmark_near("the number of iterations", it->result.iterations, it->settings.max_iterations, 0) &&
         benchmark_near("the residual", it->result.residual, sqrt(left / whole), 100 * it->rounding) &&
         benchmark_near("the residual", it->result.residual, 0, 0.75);
}

static bool time_cases(benchmark *bench, trial *it) {
  const block_matrix *a = &it->system.a;
  const weft_ilu_info *info = weft_ilu_describe(it->ilu);
  const double matrix = (double)info->matrix_bytes, numbers = (double)matrix_numbers(a),
               length = (double)matrix_length(a);
  const double vector = length * (double)weft_type_size(bench->line.precision);
  char *problem_name = format_text("%s cells of 3x3", it->system.name);
  benchmark_case next = {.problem = problem_name,
                         .variant = schedule_names[info->options.schedule],
                         .stream = it->system.stream,
                         .context = it};
  /* Counted in passes over the matrix, with their two vectors, and in other passes over a vector. A solve also finds
   * its first and last residual, and GMRES goes three times through a basis that grows. */
  const struct {
    const char *name, *unit;
    double iterations, matrices, vectors;
    bool (*run)(void *), (*check)(void *);
  } cases[] = {{"bicgstab", "cell-iterations", BICGSTAB_ITERATIONS, 2 + 4 * BICGSTAB_ITERATIONS,
                13 + 19 * BICGSTAB_ITERATIONS, solve, check_solve},
               {"gmres", "cell-iterations", GMRES_ITERATIONS, 3 + 2 * GMRES_ITERATIONS,
                17 + (10.5 + 1.5 * GMRES_ITERATIONS) * GMRES_ITERATIONS, solve, check_solve},
               {"apply", "cells", 1, 1, 0, apply, check_apply},
               {"factorise", "cells", 1, 2, -4, factorise, check_factors}};
  bool done = problem_name;
  for (size_t k = 0; done && k < COUNT_OF(cases); k++) {
    it->settings = (weft_ilu_settings){.solver = k ? WEFT_ILU_GMRES : WEFT_ILU_BICGSTAB,
                                       .tolerance = 1e-30,
                                       .max_iterations = (int32_t)cases[k].iterations,
                                       .restart = GMRES_ITERATIONS};
    next.name = cases[k].name, next.unit = cases[k].unit, next.run = cases[k].run, next.check = cases[k].check;
    next.items = cases[k].iterations * a->rows;
    next.bytes = cases[k].matrices * (matrix + 2 * vector) + cases[k].vectors * vector;
    /* The factorisation has about ten products of blocks for the seven of a row. */
    next.operations = next.run == factorise ? 2 * BLOCK * numbers * 10 / 7
                                            : 2 * numbers * cases[k].matrices + cases[k].vectors * length;
    done = benchmark_time(bench, &next);
  }
  free(problem_name);
  return done;
}

static bool prepare(const benchmark *bench, trial *it) {
  static const int64_t sizes[][3] = {{5, 3, 3}, {24, 25, 15}, {96, 80, 64}};
  request asked = {.line = bench->line, .block = BLOCK, .options.precision = bench->line.precision};
  for (int axis = 0; axis < 3; axis++)
    asked.grid[axis] = (int64_t)fmax(round((double)sizes[bench->size][axis] * cbrt(bench->scale)), 3);
  if (bench->portable && weft_device_traits(weft_stream_device(it->system.stream))->info.is_gpu) {
    asked.options.schedule = WEFT_ILU_GRAPH;
    asked.options.tile_rows = PORTABLE_TILE_ROWS;
  }
  it->rounding = bench->line.precision == WEFT_F32 ? 1e-4 : 1e-12;
  const block_matrix *a = &it->system.a;
  return problem_load(&it->system, &asked, 0) && (it->b = matrix_row_sums(a)) &&
         (it->x = allocate(matrix_length(a), sizeof *it->x)) &&
         (it->applied = allocate(matrix_length(a), sizeof *it->applied)) && apply_serially(a, it->b, it->applied) &&
         ((it->ilu = problem_analyse(&it->system, &asked.options)) || succeeded(weft_ilu_error().status)) &&
         factorise(it);
}

bool run_cases(benchmark *bench) {
  weft_device *device = weft_device_open(bench->line.device);
  trial it = {.system.stream = weft_stream_create(device)};
  const bool done = !it.system.stream ? complain_weft()
                    : bench->line.precision == WEFT_F64 && !weft_device_traits(device)->has_f64
                        ? benchmark_skip(bench, "bicgstab", "the device has no f64")
                        : prepare(bench, &it) && time_cases(bench, &it);
  weft_ilu_destroy(it.ilu);
  problem_free(&it.system);
  weft_device_close(device);
  free(it.b);
  free(it.x);
  free(it.applied);
  return done;
}
