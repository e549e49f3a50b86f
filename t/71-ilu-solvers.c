/* BiCGSTAB and GMRES through the library's calls, and what those calls refuse. */
#include "ilu-systems.h"

enum { ROWS = 900, BLOCK = 2 };
#define EACH_SOLVER(solver) for (weft_ilu_solver solver = WEFT_ILU_BICGSTAB; solver <= WEFT_ILU_GMRES; solver++)

typedef struct {
  weft_ilu_status status;
  weft_ilu_result result;
  double *x;
} outcome;

/* A NULL guess is zero. */
static outcome solve(weft_ilu *ilu, const block_matrix *a, const double *b, const double *guess,
                     weft_ilu_settings settings) {
  const weft_type real = weft_ilu_describe(ilu)->options.precision;
  const size_t length = matrix_length(a);
  weft_buffer *x = guess ? upload_reals(real, length, guess) : zeros(real, length);
  outcome it;
  it.status = weft_ilu_solve(ilu, weft_whole(upload_reals(real, length, b)), weft_whole(x), &settings, &it.result);
  it.x = download_reals(x);
  EQUAL(it.result.converged, it.status == WEFT_ILU_OK);
  return it;
}

static block_matrix hard_matrix(void) { return make_diffusion(13, 11, 9, BLOCK); }

static void the_reported_residual_is_the_true_one(void) {
  const block_matrix a = hard_matrix();
  const double *b = random_vector(matrix_length(&a));
  weft_ilu *ilu = factorised(&a, (weft_ilu_options){0});
  EACH_SOLVER(solver) {
    double fewer = 0;
    for (int digits = 2; digits <= 11; digits += 3) {
      context("solver %d, %d digits", solver, digits);
      const outcome it = solve(ilu, &a, b, NULL, (weft_ilu_settings){solver, pow(10, -digits), .restart = 7});
      ILU_OK(it.status);
      CHECK(it.result.residual <= pow(10, -digits) && it.result.iterations > fewer);
      NEAR(relative_residual(&a, b, it.x) / it.result.residual, 1, 1e-2);
      fewer = it.result.iterations;
    }
  }
  weft_ilu_destroy(ilu);
}

static void every_run_and_schedule_gives_the_same_bits(void) {
  const block_matrix a = hard_matrix();
  const double *b = random_vector(matrix_length(&a));
  outcome first[2] = {{0}};
  weft_ilu_options options = {.tile_rows = 64};
  for (options.schedule = WEFT_ILU_LEVELS; options.schedule <= weft_ilu_fastest_schedule(device); options.schedule++) {
    weft_ilu *ilu = factorised(&a, options);
    for (weft_ilu_solver turn = 0; turn < 4; turn++) {
      const outcome it = solve(ilu, &a, b, NULL, (weft_ilu_settings){.solver = turn / 2});
      ILU_OK(it.status);
      if (!first[turn / 2].x) first[turn / 2] = it;
      EQUAL(it.result.iterations, first[turn / 2].result.iterations);
      for (size_t i = 0; i < matrix_length(&a); i++) EQUAL(it.x[i], first[turn / 2].x[i]);
    }
    weft_ilu_destroy(ilu);
  }
}

static void an_exact_factorisation_takes_one_step(void) {
  const block_matrix a = make_matrix(BAND, 100, BLOCK);
  const double *b = random_vector(matrix_length(&a));
  weft_ilu *ilu = factorised(&a, (weft_ilu_options){0});
  EACH_SOLVER(solver) {
    const outcome it = solve(ilu, &a, b, NULL, (weft_ilu_settings){.solver = solver});
    EQUAL(it.result.iterations, solver == WEFT_ILU_GMRES ? 1 : 0.5);
    NEAR(relative_residual(&a, b, it.x), 0, 1e-14);
    const outcome again = solve(ilu, &a, b, it.x, (weft_ilu_settings){.solver = solver});
    CHECK(again.result.converged && again.result.iterations == 0);
    for (size_t i = 0; i < matrix_length(&a); i++) EQUAL(again.x[i], it.x[i]);
  }
  weft_ilu_destroy(ilu);
}

static void b_may_be_zero_tiny_or_huge(void) {
  const block_matrix a = make_matrix(RESERVOIR, ROWS, BLOCK);
  const size_t length = matrix_length(&a);
  const double *unit = random_vector(length);
  double *b = memory(length, sizeof *b);
  weft_ilu *ilu = factorised(&a, (weft_ilu_options){0});
  EACH_SOLVER(solver) {
    const weft_ilu_settings settings = {.solver = solver};
    const outcome plain = solve(ilu, &a, unit, NULL, settings);
    const outcome zero = solve(ilu, &a, memory(length, sizeof *b), unit, settings);
    CHECK(zero.result.converged && zero.result.iterations == 0 && zero.result.residual == 0);
    for (size_t i = 0; i < length; i++) EQUAL(zero.x[i], 0);
    for (int exponent = -900; exponent <= 900; exponent += 1800) {
      for (size_t i = 0; i < length; i++) b[i] = ldexp(unit[i], exponent);
      const outcome scaled = solve(ilu, &a, b, NULL, settings);
      ILU_OK(scaled.status);
      for (size_t i = 0; i < length; i++) EQUAL(scaled.x[i], ldexp(plain.x[i], exponent));
    }
  }
  weft_ilu_destroy(ilu);
}

static void failures_are_failures_and_the_next_solve_works(void) {
  const block_matrix a = hard_matrix();
  const size_t length = matrix_length(&a);
  double *b = random_vector(length), *bad = random_vector(length);
  memset(&bad[length / 2], UINT8_MAX, sizeof *bad);
  weft_ilu *ilu = factorised(&a, (weft_ilu_options){0});
  EACH_SOLVER(solver) {
    const outcome cut = solve(ilu, &a, b, NULL, (weft_ilu_settings){solver, .max_iterations = 5, .restart = 3});
    ILU_FAILS(cut.status, WEFT_ILU_NOT_CONVERGED, "in 5 iterations");
    NEAR(relative_residual(&a, b, cut.x) / cut.result.residual, 1, 1e-9);
    /* The solver's own estimate gets this low, but no true residual does. */
    const outcome stuck = solve(ilu, &a, b, NULL, (weft_ilu_settings){solver, .tolerance = 1e-19});
    ILU_FAILS(stuck.status, WEFT_ILU_NOT_CONVERGED, "stopped falling");
    NEAR(stuck.result.residual, 0, 1e-13);
    ILU_FAILS(solve(ilu, &a, bad, NULL, (weft_ilu_settings){.solver = solver}).status, WEFT_ILU_BREAKDOWN,
              "not finite");
    ILU_FAILS(solve(ilu, &a, b, bad, (weft_ilu_settings){.solver = solver}).status, WEFT_ILU_BREAKDOWN, "not finite");
    ILU_OK(solve(ilu, &a, b, NULL, (weft_ilu_settings){.solver = solver}).status);
  }
  weft_ilu_destroy(ilu);
}

static void a_solve_uses_the_latest_values(void) {
  block_matrix a = make_matrix(RESERVOIR, ROWS, BLOCK);
  const double *b = random_vector(matrix_length(&a));
  weft_ilu *ilu = factorised(&a, (weft_ilu_options){0});
  for (int turn = 0; turn < 2; turn++) {
    NEAR(relative_residual(&a, b, solve(ilu, &a, b, NULL, (weft_ilu_settings){0}).x), 0, WEFT_ILU_TOLERANCE);
    randomise_values(&a);
    ILU_OK(weft_ilu_update(ilu, weft_whole(upload(WEFT_F64, matrix_numbers(&a), a.values))));
  }
  weft_ilu_destroy(ilu);
}

static void narrow_factors_reach_a_wide_tolerance(void) {
  const block_matrix a = hard_matrix();
  const double *b = random_vector(matrix_length(&a));
  weft_ilu *ilu = factorised(&a, (weft_ilu_options){.storage = WEFT_ILU_MIXED});
  NEAR(relative_residual(&a, b, solve(ilu, &a, b, NULL, (weft_ilu_settings){.tolerance = 1e-12}).x), 0, 1.01e-12);
  weft_ilu_destroy(ilu);
}

typedef struct {
  int calls;
  double step, latest;
  bool never_rose;
} watch;

static void note(void *context, double iterations, double residual) {
  watch *seen = context;
  EQUAL(iterations, seen->calls++ * seen->step);
  seen->never_rose &= residual <= seen->latest * (1 + 1e-6);
  seen->latest = residual;
}

static void the_monitor_sees_every_step(void) {
  const block_matrix a = hard_matrix();
  weft_ilu *ilu = factorised(&a, (weft_ilu_options){0});
  EACH_SOLVER(solver) {
    watch seen = {.step = solver == WEFT_ILU_GMRES ? 1 : 0.5, .latest = 1, .never_rose = true};
    const outcome it = solve(ilu, &a, random_vector(matrix_length(&a)), NULL,
                             (weft_ilu_settings){solver, .restart = 10, .monitor = note, .context = &seen});
    EQUAL((seen.calls - 1) * seen.step, it.result.iterations);
    NEAR(seen.latest / it.result.residual, 1, 1e-3);
    CHECK(seen.never_rose || solver == WEFT_ILU_BICGSTAB);
  }
  weft_ilu_destroy(ilu);
}

/* Parts of one foreign array, between guard cells, and a recording of the caller's. */
static void apply_takes_the_callers_memory_and_graph(void) {
  const block_matrix a = make_matrix(GRID, ROWS, BLOCK);
  const size_t length = matrix_length(&a), total = 2 * length + 3;
  const double *before = random_vector(total);
  const weft_ilu_options defaults = {0};
  const double *wanted = reference_apply(reference_factorise(&a, &defaults), before + 1);
  for (weft_ilu_schedule schedule = WEFT_ILU_LEVELS; schedule <= weft_ilu_fastest_schedule(device); schedule++) {
    weft_ilu *ilu = factorised(&a, (weft_ilu_options){.schedule = schedule});
    weft_buffer *own = upload(WEFT_F64, total, before);
    weft_buffer *foreign = MADE(weft_buffer_wrap(device, WEFT_F64, total, weft_buffer_native(own)));
    OK(weft_record_begin(stream));
    ILU_OK(weft_ilu_apply(ilu, weft_slice(foreign, 1, length), weft_slice(foreign, length + 2, length)));
    weft_graph *graph = MADE(weft_record_end(stream));
    for (int turn = 0; turn < 3; turn++) OK(weft_replay(stream, graph));
    const double *after = download(own);
    for (size_t i = 0; i < length + 2; i++) EQUAL(after[i], before[i]);
    for (size_t i = 0; i < length; i++) NEAR(after[length + 2 + i], wanted[i], 1e-14);
    EQUAL(after[total - 1], before[total - 1]);
    weft_graph_destroy(graph);
    weft_buffer_destroy(foreign);
    weft_ilu_destroy(ilu);
  }
}

static weft_ilu *create(int32_t block, const int32_t *starts, const int32_t *columns, weft_ilu_options options) {
  return weft_ilu_create(stream, &(weft_ilu_pattern){.rows = 2, .block = block, .starts = starts, .columns = columns},
                         &options);
}

static void bad_patterns_and_options_are_refused(void) {
  const int32_t starts[] = {0, 2, 4}, columns[] = {0, 1, 0, 1};
  const weft_ilu_options plain = {.precision = WEFT_F32};
  ILU_FAILS(!weft_ilu_create(stream, NULL, NULL), WEFT_ILU_INVALID, "NULL");
  ILU_FAILS(
      !weft_ilu_create(stream, &(weft_ilu_pattern){.rows = -1, .block = 1, .starts = starts, .columns = columns}, NULL),
      WEFT_ILU_INVALID, "not -1");
  ILU_FAILS(!create(7, starts, columns, plain), WEFT_ILU_INVALID, "1 to 6");
  ILU_FAILS(!create(1, (int32_t[]){1, 2, 4}, columns, plain), WEFT_ILU_INVALID, "count from 0");
  ILU_FAILS(!create(1, (int32_t[]){0, 9, 4}, columns, plain), WEFT_ILU_INVALID, "do not ascend");
  ILU_FAILS(!create(1, starts, (int32_t[]){0, 1, 1, 2}, plain), WEFT_ILU_INVALID, "column 2");
  ILU_FAILS(!create(1, starts, (int32_t[]){-1, 0, 0, 1}, plain), WEFT_ILU_INVALID, "column -1");
  ILU_FAILS(!create(1, starts, (int32_t[]){0, 1, 1, 0}, plain), WEFT_ILU_INVALID, "0 follows 1");
  ILU_FAILS(!create(1, starts, (int32_t[]){0, 0, 0, 1}, plain), WEFT_ILU_INVALID, "0 follows 0");
  ILU_FAILS(!create(1, starts, columns, (weft_ilu_options){.precision = WEFT_I32}), WEFT_ILU_INVALID, "precision");
  ILU_FAILS(!create(1, starts, columns, (weft_ilu_options){.tile_rows = -1}), WEFT_ILU_INVALID, "option");
  if (!traits->groups_can_wait)
    ILU_FAILS(!create(1, starts, columns, (weft_ilu_options){.schedule = WEFT_ILU_SINGLE, .precision = WEFT_F32}),
              WEFT_ILU_INVALID, "cannot safely wait");
  weft_ilu *none = create(1, (int32_t[]){0, 2, 3}, columns, plain);
  ILU_FAILS(weft_ilu_update(none, weft_whole(zeros(WEFT_F32, 3))), WEFT_ILU_MISSING_DIAGONAL, "block row 1");
  EQUAL(weft_ilu_error().row, 1);
}

static void bad_vectors_and_settings_are_refused(void) {
  const block_matrix a = make_matrix(DIAGONAL, 5, BLOCK);
  weft_ilu *ilu = factorised(&a, (weft_ilu_options){0});
  const weft_span r = weft_whole(zeros(WEFT_F64, 10)), z = weft_whole(zeros(WEFT_F64, 10));
  ILU_FAILS(weft_ilu_apply(ilu, r, r), WEFT_ILU_INVALID, "overlap");
  ILU_FAILS(weft_ilu_apply(ilu, r, weft_slice(z.buffer, 0, 9)), WEFT_ILU_INVALID, "z has 9 elements, not 10");
  ILU_FAILS(weft_ilu_apply(ilu, weft_whole(zeros(WEFT_F32, 10)), z), WEFT_ILU_INVALID, "r holds f32, not f64");
  ILU_FAILS(weft_ilu_apply(ilu, r, weft_slice(z.buffer, 1, 10)), WEFT_ILU_INVALID, "beyond");
  ILU_FAILS(weft_ilu_solve(ilu, r, weft_whole(NULL), NULL, NULL), WEFT_ILU_INVALID, "x has no buffer");
  ILU_FAILS(weft_ilu_solve(ilu, r, z, &(weft_ilu_settings){.tolerance = NAN}, NULL), WEFT_ILU_INVALID, "tolerance");
  ILU_FAILS(weft_ilu_solve(ilu, r, z, &(weft_ilu_settings){.restart = 5000}, NULL), WEFT_ILU_INVALID, "5000");
  ILU_OK(weft_ilu_solve(ilu, r, z, NULL, NULL));
  ILU_FAILS(weft_ilu_update(ilu, r), WEFT_ILU_INVALID, "the matrix has 10 elements, not 20");
  ILU_FAILS(weft_ilu_solve(ilu, r, z, NULL, NULL), WEFT_ILU_INVALID, "no factors");
  weft_ilu_destroy(ilu);
}

TEST_MAIN(TEST(the_reported_residual_is_the_true_one), TEST(every_run_and_schedule_gives_the_same_bits),
          TEST(an_exact_factorisation_takes_one_step), TEST(b_may_be_zero_tiny_or_huge),
          TEST(failures_are_failures_and_the_next_solve_works), TEST(a_solve_uses_the_latest_values),
          TEST(narrow_factors_reach_a_wide_tolerance), TEST(the_monitor_sees_every_step),
          TEST(apply_takes_the_callers_memory_and_graph), TEST(bad_patterns_and_options_are_refused),
          TEST(bad_vectors_and_settings_are_refused))
