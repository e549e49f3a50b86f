/* The cases that time one kernel: bandwidth and arithmetic. */
#include <math.h>

#include "basics.h"

static void use_square(workbench *on, double side, long multiple, double arrays) {
  on->side = multiple * lround(fmax(floor(side / (double)multiple), 1));
  use_elements(on, on->side * on->side, arrays);
  snprintf(on->problem, sizeof on->problem, "%ld x %ld", on->side, on->side);
}

/* ---- Memory ---- */

static void prepare_copy(workbench *on) { use_elements(on, on->capacity, 2); }
static void run_copy(workbench *on) {
  weft_launch(on->stream, kernel_of(on, "copy"), weft_range(on->count), on->first, on->out);
}
static double expect_copy(workbench *on, long i) { return (void)on, input_at(i); }

static void prepare_triad(workbench *on) {
  use_elements(on, on->capacity, 3);
  on->timed.operations = 2.0 * (double)on->count;
}
static void run_triad(workbench *on) {
  weft_launch(on->stream, kernel_of(on, "triad"), weft_range(on->count), 3, on->first, on->second, on->out);
}
static double expect_triad(workbench *on, long i) { return (void)on, input_at(i) + 3 * input_at(i + SECOND_INPUT); }

static void prepare_stencil(workbench *on) {
  on->side = (long)cbrt((double)on->capacity);
  use_elements(on, on->side * on->side * on->side, 2);
  on->timed.operations = 8 * pow((double)on->side - 2, 3);
  snprintf(on->problem, sizeof on->problem, "%ld^3, 7 points", on->side);
}
static void run_stencil(workbench *on) {
  const long inner = on->side - 2;
  weft_launch(on->stream, kernel_of(on, "stencil"), weft_range(inner, inner, inner), on->side, on->first, on->out);
}
static double expect_stencil(workbench *on, long i) {
  double neighbours = 0;
  for (long step = 1; step < on->count; step *= on->side) {
    if (i / step % on->side == 0 || i / step % on->side == on->side - 1) return UNWRITTEN;
    neighbours += input_at(i - step) + input_at(i + step);
  }
  return 0.25 * input_at(i) + 0.125 * neighbours;
}

static void prepare_transpose(workbench *on) { use_square(on, sqrt((double)on->capacity), 32, 2); }
static void run_transpose(workbench *on) {
  weft_kernel *kernel = kernel_of(on, "transpose");
  weft_launch(on->stream, kernel, weft_range(on->side, on->side / 32 * weft_kernel_signature(kernel)->group[1]),
              on->side, on->first, on->out);
}
static double expect_transpose(workbench *on, long i) { return input_at(i % on->side * on->side + i / on->side); }

/* ---- Arithmetic ---- */

static int turns_of(const workbench *on) { return on->size == BENCHMARK_TINY ? 1 : 32; }

static void prepare_multiply_add(workbench *on) {
  const long share = on->size == BENCHMARK_LARGE ? 64 : 16;
  use_elements(on, on->capacity / share / 256 * 256, 2);
  if (!on->count) use_elements(on, 256, 2);
  on->timed.operations = 2.0 * CHAINS * CHAIN_LINKS * turns_of(on) * (double)on->count;
}
static void run_multiply_add(workbench *on) {
  weft_launch(on->stream, kernel_of(on, "multiply_add"), weft_range(on->count), turns_of(on), 1, on->first, on->out);
}
static double expect_multiply_add(workbench *on, long i) {
  return CHAINS * (0.5 * (CHAINS - 1) + CHAIN_LINKS * turns_of(on) * (double)input_at(i));
}

static void prepare_functions(workbench *on) {
  use_elements(on, on->capacity / 8, 2);
  on->timed.items = (double)on->count;
  on->timed.unit = "elements";
}
static void run_functions(workbench *on) {
  weft_launch(on->stream, kernel_of(on, "functions"), weft_range(on->count), on->first, on->out);
}
static double expect_functions(workbench *on, long i) {
  const double x = input_at(i);
  return (void)on, sin(x) + exp(x) + log(fabs(x));
}

static void prepare_matmul(workbench *on) {
  use_square(on, fmin(sqrt((double)on->capacity) / 2, 3 * cbrt((double)on->capacity)), 16, 3);
  on->timed.operations = 2 * pow((double)on->side, 3);
}
static void run_matmul(workbench *on) {
  weft_launch(on->stream, kernel_of(on, "matmul"), weft_range(on->side, on->side), on->side, on->first, on->second,
              on->out);
}
static double expect_matmul(workbench *on, long i) {
  double sum = 0;
  for (long k = 0; k < on->side; k++)
    sum += input_at(i - i % on->side + k) * input_at(SECOND_INPUT + k * on->side + i % on->side);
  return sum;
}

const basic_case kernel_cases[] = {
    {"copy", prepare_copy, run_copy, .expected = expect_copy},
    {"triad", prepare_triad, run_triad, .expected = expect_triad},
    {"stencil", prepare_stencil, run_stencil, .expected = expect_stencil},
    {"transpose", prepare_transpose, run_transpose, .expected = expect_transpose},
    {"multiply-add", prepare_multiply_add, run_multiply_add, .expected = expect_multiply_add},
    {"sin+exp+log", prepare_functions, run_functions, .expected = expect_functions, .tolerance = 16},
    {"matmul", prepare_matmul, run_matmul, .expected = expect_matmul},
    {0}};
