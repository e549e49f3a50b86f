/* The preconditioner equals a serial reference's with every option, and names what it cannot factorise. */
#include "ilu-systems.h"

enum { ROWS = 900 };

static void wide_tiles_with_other_options(void) {
  const weft_ilu_options variants[] = {{.shape = WEFT_ILU_WIDE, .ordering = WEFT_ILU_MULTICOLOUR, .tile_rows = 32},
                                       {.shape = WEFT_ILU_WIDE, .schedule = WEFT_ILU_GRAPH, .tile_rows = 24},
                                       {.shape = WEFT_ILU_WIDE, .precision = WEFT_F32, .tile_rows = 256}};
  for (int k = 0; k < (int)LENGTH(variants); k++) {
    context("variant %d", k);
    const block_matrix a = make_matrix(RESERVOIR, 2 * ROWS, k + 1);
    if (k == 0 || !is_slow_to_compile()) check_options(&a, variants[k]);
  }
}

/* The factors of M are unique, so equal columns of M^-1 mean equal factors. */
static void every_column_of_the_inverse(void) {
  const block_matrix a = make_matrix(RANDOM, 40, 2);
  const size_t length = matrix_length(&a);
  const weft_ilu_options options = {0};
  const reference *factors = reference_factorise(&a, &options);
  weft_ilu *ilu = factorised(&a, options);
  for (size_t i = 0; i < length; i++) {
    double *unit = memory(length, sizeof *unit);
    unit[i] = 1;
    NEAR(distance(length, applied(ilu, length, unit), reference_apply(factors, unit)), 0, 1e-14);
  }
  weft_ilu_destroy(ilu);
}

static void full_rows_make_an_exact_factorisation(void) {
  const block_matrix a = make_matrix(FULL, 70, 2);
  const double *r = random_vector(matrix_length(&a));
  weft_ilu *ilu = factorised(&a, (weft_ilu_options){.shape = is_slow_to_compile() ? WEFT_ILU_SERIAL : WEFT_ILU_WIDE});
  NEAR(relative_residual(&a, r, applied(ilu, matrix_length(&a), r)), 0, 1e-14);
  weft_ilu_destroy(ilu);
}

static void the_methods_differ_only_where_there_are_triangles(void) {
  const pattern_kind kinds[] = {GRID, BAND};
  for (size_t k = 0; k < LENGTH(kinds); k++) {
    const block_matrix a = make_matrix(kinds[k], ROWS, 2);
    const size_t length = matrix_length(&a);
    const double *r = random_vector(length);
    weft_ilu *full = factorised(&a, (weft_ilu_options){0});
    weft_ilu *diagonal = factorised(&a, (weft_ilu_options){.method = WEFT_ILU_DILU});
    const double difference = distance(length, applied(full, length, r), applied(diagonal, length, r));
    CHECK(kinds[k] == GRID ? difference == 0 : difference > 1e-3);
    weft_ilu_destroy(full);
    weft_ilu_destroy(diagonal);
  }
}

static void the_schedules_give_the_same_bits(void) {
  const block_matrix a = make_matrix(RESERVOIR, 4 * ROWS, 2);
  const size_t length = matrix_length(&a);
  const double *r = random_vector(length), *first = NULL;
  weft_ilu_options options = {.tile_rows = 64};
  for (options.schedule = WEFT_ILU_LEVELS; options.schedule <= weft_ilu_fastest_schedule(device); options.schedule++) {
    weft_ilu *ilu = factorised(&a, options);
    CHECK(weft_ilu_describe(ilu)->levels > 5);
    for (int turn = 0; turn < 10; turn++) {
      const double *z = applied(ilu, length, r);
      EQUAL(distance(length, z, first ? first : (first = z)), 0);
    }
    weft_ilu_destroy(ilu);
  }
}

static void narrow_storage_rounds_and_saves_memory(void) {
  const block_matrix a = make_matrix(RESERVOIR, ROWS, 2), diagonal = make_matrix(DIAGONAL, 50, 2);
  CHECK(check_options(&a, (weft_ilu_options){.storage = WEFT_ILU_MIXED}) > 1e-10);
  CHECK(check_options(&diagonal, (weft_ilu_options){.storage = WEFT_ILU_MIXED}) < 1e-14);
  if (is_slow_to_compile()) return;
  CHECK(check_options(&diagonal, (weft_ilu_options){.storage = WEFT_ILU_F32}) > 1e-10);
  check_options(&a, (weft_ilu_options){.precision = WEFT_F32});
  size_t bytes[3];
  for (weft_ilu_storage storage = WEFT_ILU_FULL; storage <= WEFT_ILU_MIXED; storage++) {
    weft_ilu *ilu = factorised(&a, (weft_ilu_options){.storage = storage});
    bytes[storage] = weft_ilu_describe(ilu)->preconditioner_bytes;
    weft_ilu_destroy(ilu);
  }
  CHECK(bytes[WEFT_ILU_F32] < bytes[WEFT_ILU_MIXED] && bytes[WEFT_ILU_MIXED] < bytes[WEFT_ILU_FULL]);
}

static void a_grid_becomes_boxes_in_little_memory(void) {
  const block_matrix a = make_diffusion(24, 25, 15, 3);
  weft_ilu *ilu = factorised(&a, (weft_ilu_options){.shape = WEFT_ILU_WIDE, .tile_rows = 64});
  const weft_ilu_info *info = weft_ilu_describe(ilu);
  EQUAL(info->row_levels, 24 + 25 + 15 - 2);
  EQUAL(info->levels, 6 + 7 + 4 - 2);
  CHECK(info->preconditioner_bytes < 1.3 * (double)info->matrix_bytes);
  NEAR(error_of(ilu, &a), 0, 1e-13);
  weft_ilu_destroy(ilu);
}

static void small_blocks_take_little_memory_too(void) {
  for (int turn = 0; turn < 4; turn++) {
    context("turn %d", turn);
    const block_matrix a = make_diffusion(24, 25, 15, 1 + turn / 2);
    weft_ilu *ilu = factorised(&a, (weft_ilu_options){.shape = turn % 2 ? WEFT_ILU_WIDE : WEFT_ILU_SERIAL});
    const weft_ilu_info *info = weft_ilu_describe(ilu);
    NEAR((double)info->preconditioner_bytes / (double)info->matrix_bytes, 1, 0.3);
    NEAR(error_of(ilu, &a), 0, 1e-13);
    weft_ilu_destroy(ilu);
  }
}

static void scalar_irregular_patterns_take_little_memory_on_a_processor(void) {
  const block_matrix a = make_matrix(RANDOM, ROWS, 1);
  weft_ilu *ilu = factorised(&a, (weft_ilu_options){0});
  const weft_ilu_info *info = weft_ilu_describe(ilu);
  NEAR((double)info->preconditioner_bytes / (double)info->matrix_bytes, 1, 0.3);
  NEAR(error_of(ilu, &a), 0, 1e-14);
  weft_ilu_destroy(ilu);
}

static void a_reservoir_becomes_boxes_too(void) {
  const block_matrix a = make_matrix(RESERVOIR, 30000, 2);
  weft_ilu *ilu = factorised(&a, (weft_ilu_options){.shape = WEFT_ILU_WIDE});
  CHECK(2 * weft_ilu_describe(ilu)->levels < weft_ilu_describe(ilu)->row_levels);
  NEAR(error_of(ilu, &a), 0, 1e-14);
  weft_ilu_destroy(ilu);
}

static void new_values_replace_the_factors(void) {
  block_matrix a = make_matrix(RESERVOIR, ROWS, 2);
  const size_t count = matrix_numbers(&a);
  for (weft_ilu_schedule schedule = WEFT_ILU_GRAPH; schedule <= weft_ilu_fastest_schedule(device); schedule++) {
    weft_ilu *ilu = factorised(&a, (weft_ilu_options){.schedule = schedule});
    weft_buffer *two = zeros(WEFT_F64, 2 * count);
    for (size_t turn = 0; turn < 4; turn++) {
      const weft_span values = weft_slice(two, turn / 2 * count, count);
      randomise_values(&a);
      OK(weft_write(stream, values, a.values, count * sizeof *a.values));
      ILU_OK(weft_ilu_update(ilu, values));
      NEAR(error_of(ilu, &a), 0, 1e-14);
    }
    weft_ilu_destroy(ilu);
  }
}

static void blocks_are_pivoted_and_judged_without_regard_to_scale(void) {
  const struct {
    double block[4], wanted[2]; /* for r = (1, 2); zeros if it is singular */
  } cases[] = {{{0, 1, 1, 0}, {2, 1}},
               {{1e-20, 1, 1, 1}, {1, 1}},
               {{2e-12, 1e-12, 1e-12, 1e-12}, {-1e12, 3e12}},
               {{2e-200, 1, 1e-200, 1}, {-1e200, 3}},
               {{1e300, 0, 0, 1e-300}, {1e-300, 2e300}},
               {{0, 0, 0, 0}, {0}},
               {{1, 2, 2, 4}, {0}},
               {{0.1, 0.3, 0.7, 2.1}, {0}},
               {{1, 0, 0, NAN}, {0}},
               {{INFINITY, 0, 0, 1}, {0}}};
  const block_matrix a = make_matrix(DIAGONAL, 1, 2);
  weft_ilu *ilu = factorised(&a, (weft_ilu_options){0});
  for (size_t k = 0; k < LENGTH(cases); k++) {
    context("case %zu", k);
    const weft_ilu_status status = weft_ilu_update(ilu, weft_whole(upload(WEFT_F64, 4, cases[k].block)));
    EQUAL(status, cases[k].wanted[0] ? WEFT_ILU_OK : WEFT_ILU_SINGULAR);
    for (int i = 0; status == WEFT_ILU_OK && i < 2; i++)
      NEAR(applied(ilu, 2, (double[]){1, 2})[i] / cases[k].wanted[i], 1, 1e-15);
  }
  weft_ilu_destroy(ilu);
}

static void an_inverse_must_fit_its_storage(void) {
  const block_matrix a = make_matrix(DIAGONAL, 50, 2);
  weft_ilu *ilu = factorised(&a, (weft_ilu_options){.storage = WEFT_ILU_F32});
  memcpy(block_at(&a, 7, 7), (double[]){1, 0, 0, 1e60}, 4 * sizeof *a.values);
  ILU_FAILS(weft_ilu_update(ilu, weft_whole(upload(WEFT_F64, matrix_numbers(&a), a.values))), WEFT_ILU_SINGULAR,
            "row 7,");
  weft_ilu_destroy(ilu);
}

static void check_singular_row(weft_ilu_options options) {
  block_matrix a = make_matrix(RESERVOIR, ROWS, 2);
  weft_ilu *ilu = factorised(&a, options);
  weft_buffer *r = zeros(WEFT_F64, matrix_length(&a)), *z = zeros(WEFT_F64, matrix_length(&a));
  const int32_t row = 333;
  memset(a.values + a.starts[row] * 4L, 0, (size_t)(a.starts[row + 1] - a.starts[row]) * 4 * sizeof *a.values);
  ILU_FAILS(weft_ilu_update(ilu, weft_whole(upload(WEFT_F64, matrix_numbers(&a), a.values))), WEFT_ILU_SINGULAR, "333");
  EQUAL(weft_ilu_error().row, row);
  ILU_FAILS(weft_ilu_apply(ilu, weft_whole(r), weft_whole(z)), WEFT_ILU_INVALID, "no factors");
  randomise_values(&a);
  ILU_OK(weft_ilu_update(ilu, weft_whole(upload(WEFT_F64, matrix_numbers(&a), a.values))));
  NEAR(error_of(ilu, &a), 0, 1e-14);
  weft_ilu_destroy(ilu);
}

static void a_singular_row_is_named_and_leaves_no_trace(void) {
  check_singular_row((weft_ilu_options){0});
  check_singular_row((weft_ilu_options){.ordering = WEFT_ILU_MULTICOLOUR});
  if (!is_slow_to_compile()) check_singular_row((weft_ilu_options){.shape = WEFT_ILU_WIDE});
}

/* All bits set is the mark of a value that has not arrived. */
static void no_nan_makes_a_sweep_hang(void) {
  const uint64_t nans[] = {UINT64_MAX, UINT64_MAX - 1, INT64_MAX, 0xfff8000000000000, 0x7ff0000000000000};
  block_matrix a = make_matrix(RESERVOIR, ROWS, 2);
  const size_t length = matrix_length(&a);
  weft_ilu *ilu = factorised(&a, (weft_ilu_options){.shape = is_slow_to_compile() ? WEFT_ILU_SERIAL : WEFT_ILU_WIDE});
  weft_buffer *values = upload(WEFT_F64, matrix_numbers(&a), a.values);
  for (size_t k = 0; k < LENGTH(nans); k++) {
    double *r = random_vector(length);
    for (size_t i = 0; i < length; i += k + 1) memcpy(&r[i], &nans[k], sizeof *r);
    CHECK(!isfinite(applied(ilu, length, r)[length - 1]));
    NEAR(error_of(ilu, &a), 0, 1e-14);
    weft_buffer *bad = zeros(WEFT_F64, matrix_numbers(&a));
    OK(weft_fill(stream, weft_cast(bad, WEFT_U64), nans[k]));
    ILU_FAILS(weft_ilu_update(ilu, weft_whole(bad)), WEFT_ILU_SINGULAR, "row 0,");
    ILU_OK(weft_ilu_update(ilu, weft_whole(values)));
  }
  weft_ilu_destroy(ilu);
}

/* Work that grew with the square of this would take minutes. The fill that is dropped is small, as the first diagonal
 * entry is large. */
static void dense_rows_and_columns_cost_their_length(void) {
  const block_matrix a = make_matrix(ARROW, 200000, 1);
  const size_t length = matrix_length(&a);
  const double *r = random_vector(length);
  for (weft_ilu_ordering ordering = WEFT_ILU_NATURAL; ordering <= !is_slow_to_compile(); ordering++) {
    weft_ilu *ilu = factorised(&a, (weft_ilu_options){.ordering = ordering});
    EQUAL(weft_ilu_describe(ilu)->row_levels, 3);
    NEAR(relative_residual(&a, r, applied(ilu, length, r)), 0, 1e-3);
    weft_ilu_destroy(ilu);
  }
}

TEST_MAIN(TEST(wide_tiles_with_other_options), TEST(every_column_of_the_inverse),
          TEST(full_rows_make_an_exact_factorisation), TEST(the_methods_differ_only_where_there_are_triangles),
          TEST(the_schedules_give_the_same_bits), TEST(narrow_storage_rounds_and_saves_memory),
          TEST_ON("cpu", a_grid_becomes_boxes_in_little_memory), TEST_ON("cpu", small_blocks_take_little_memory_too),
          TEST_ON("cpu", scalar_irregular_patterns_take_little_memory_on_a_processor),
          TEST_ON("cpu", a_reservoir_becomes_boxes_too), TEST(new_values_replace_the_factors),
          TEST(blocks_are_pivoted_and_judged_without_regard_to_scale), TEST_ON("cpu", an_inverse_must_fit_its_storage),
          TEST(a_singular_row_is_named_and_leaves_no_trace), TEST(no_nan_makes_a_sweep_hang),
          TEST(dense_rows_and_columns_cost_their_length))
