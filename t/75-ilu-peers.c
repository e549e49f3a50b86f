/* Part of a system, with ghosts and hooks, and no MPI. The one process here is its own neighbour: some of a matrix's
 * blocks are moved to ghost columns, which the exchange fills with the process's own rows. */
#include "ilu-systems.h"

enum { ROWS = 900, BLOCK = 2, AREA = BLOCK * BLOCK };

typedef struct {
  block_matrix whole, own, part; /* as it was, without the moved blocks, and with them as ghosts */
  weft_ilu_pattern pattern;
} split_matrix;

static block_matrix blank_copy(const block_matrix *a) {
  return (block_matrix){a->rows, a->block, memory((size_t)a->rows + 1, sizeof(int32_t)),
                        memory((size_t)a->starts[a->rows], sizeof(int32_t)),
                        .values = memory(matrix_numbers(a), sizeof(double))};
}

static void append(block_matrix *to, int32_t row, int32_t column, const double *block) {
  const int32_t entry = to->starts[row + 1]++;
  to->columns[entry] = column;
  memcpy(to->values + (long)entry * AREA, block, AREA * sizeof *block);
}

/* Blocks that join the two halves of the rows are moved. Ghost k is row k. */
static split_matrix split(block_matrix a) {
  split_matrix it = {.whole = a, .own = blank_copy(&a), .part = blank_copy(&a)};
  int32_t *rows = memory((size_t)a.rows, sizeof *rows);
  for (int32_t row = 0; row < a.rows; row++) {
    rows[row] = row;
    it.own.starts[row + 1] = it.own.starts[row];
    it.part.starts[row + 1] = it.part.starts[row];
    for (int is_moved = 0; is_moved < 2; is_moved++)
      for (int32_t entry = a.starts[row]; entry < a.starts[row + 1]; entry++) {
        const int32_t column = a.columns[entry];
        if (((row < a.rows / 2) != (column < a.rows / 2)) != is_moved) continue;
        append(&it.part, row, column + is_moved * a.rows, a.values + (long)entry * AREA);
        if (!is_moved) append(&it.own, row, column, a.values + (long)entry * AREA);
      }
  }
  it.pattern = (weft_ilu_pattern){a.rows, BLOCK, it.part.starts, it.part.columns, a.rows, a.rows, rows};
  return it;
}

static weft_ilu *factorised_part(const split_matrix *a, weft_ilu_options options) {
  if (!traits->has_f64) skip("the device has no f64");
  weft_ilu *ilu = weft_ilu_create(stream, &a->pattern, &options);
  ILU_OK(weft_ilu_update(ilu, weft_whole(upload(WEFT_F64, matrix_numbers(&a->part), a->part.values))));
  return ilu;
}

typedef struct {
  int calls, failing_call;
  double unready; /* what others add to the first sum */
} hook_log;

static bool is_sound(hook_log *log) { return ++log->calls != log->failing_call; }

static bool spoil_ghosts(void *context, weft_span outgoing, weft_span ghosts) {
  (void)outgoing;
  OK(weft_fill(stream, weft_cast(ghosts, WEFT_U8), UINT8_MAX));
  return is_sound(context);
}

static bool copy_ghosts(void *context, weft_span outgoing, weft_span ghosts) {
  OK(weft_copy(stream, ghosts, outgoing));
  return is_sound(context);
}

static bool sum(void *context, double *numbers, int count) {
  hook_log *log = context;
  CHECK(count > 0);
  if (!log->calls) numbers[0] += log->unready;
  return is_sound(log);
}

static void the_preconditioner_leaves_the_ghosts_out(void) {
  const weft_ilu_options variants[] = {{0}, {.shape = WEFT_ILU_WIDE}, {.ordering = WEFT_ILU_MULTICOLOUR}};
  for (size_t k = 0; k < (is_slow_to_compile() ? 1 : 2 * LENGTH(variants)); k++) {
    context("case %zu", k);
    const split_matrix a = split(make_matrix(k % 2 ? GRID : RESERVOIR, ROWS, BLOCK));
    const size_t length = matrix_length(&a.whole);
    const double *r = random_vector(length),
                 *wanted = reference_apply(reference_factorise(&a.own, &variants[k / 2]), r);
    weft_ilu *ilu = factorised_part(&a, variants[k / 2]);
    NEAR(distance(length, applied(ilu, length, r), wanted), 0, 1e-14);
    weft_ilu_destroy(ilu);
  }
}

/* Ghosts that were read before the second half of an exchange would be NaN. */
static void the_solvers_take_the_ghosts_in(void) {
  const split_matrix a = split(make_diffusion(13, 11, 9, BLOCK));
  const size_t length = matrix_length(&a.whole);
  const double *b = random_vector(length);
  weft_ilu *ilu = factorised_part(&a, (weft_ilu_options){0});
  hook_log log = {0};
  const weft_ilu_peers peers[] = {{copy_ghosts, NULL, sum, &log}, {spoil_ghosts, copy_ghosts, sum, &log}};
  for (weft_ilu_solver turn = 0; turn < 4; turn++) {
    context("turn %d", turn);
    weft_buffer *x = zeros(WEFT_F64, length);
    weft_ilu_result result;
    ILU_OK(weft_ilu_solve(ilu, weft_whole(upload(WEFT_F64, length, b)), weft_whole(x),
                          &(weft_ilu_settings){turn / 2, .restart = 7, .peers = &peers[turn % 2]}, &result));
    NEAR(relative_residual(&a.whole, b, download(x)) / result.residual, 1, 1e-5);
  }
  weft_ilu_destroy(ilu);
}

static void a_hook_that_fails_is_the_last_one_called(void) {
  const split_matrix a = split(make_matrix(GRID, 100, BLOCK));
  const size_t length = matrix_length(&a.whole);
  const weft_span b = weft_whole(upload(WEFT_F64, length, random_vector(length)));
  weft_ilu *ilu = factorised_part(&a, (weft_ilu_options){0});
  for (weft_ilu_solver solver = WEFT_ILU_BICGSTAB; solver <= WEFT_ILU_GMRES; solver++) {
    hook_log log = {0};
    const weft_ilu_peers peers = {spoil_ghosts, copy_ghosts, sum, &log};
    const weft_ilu_settings settings = {solver, 1e-2, .peers = &peers};
    ILU_OK(weft_ilu_solve(ilu, b, weft_whole(zeros(WEFT_F64, length)), &settings, NULL));
    for (int call = 1, calls = log.calls; call <= calls; call++) {
      log = (hook_log){.failing_call = call};
      ILU_FAILS(weft_ilu_solve(ilu, b, weft_whole(zeros(WEFT_F64, length)), &settings, NULL), WEFT_ILU_RUNTIME_FAILED,
                "hook");
      EQUAL(log.calls, call);
    }
  }
  weft_ilu_destroy(ilu);
}

static void a_process_that_cannot_begin_tells_the_others(void) {
  split_matrix a = split(make_matrix(GRID, 100, BLOCK));
  const weft_span b = weft_whole(zeros(WEFT_F64, matrix_length(&a.whole)));
  weft_ilu *ilu = factorised_part(&a, (weft_ilu_options){0});
  hook_log log = {.unready = 2};
  const weft_ilu_settings settings = {.peers = &(weft_ilu_peers){copy_ghosts, NULL, sum, &log}};
  ILU_FAILS(weft_ilu_solve(ilu, b, b, &settings, NULL), WEFT_ILU_PEER_FAILED, "2 of the other");
  ILU_FAILS(weft_ilu_solve(ilu, b, b, NULL, NULL), WEFT_ILU_INVALID, "need peers");
  ILU_FAILS(weft_ilu_solve(ilu, b, b, &(weft_ilu_settings){.peers = &(weft_ilu_peers){0}}, NULL), WEFT_ILU_INVALID,
            "hooks");
  EQUAL(log.calls, 1);
  weft_ilu_destroy(ilu);
  a.pattern.outgoing_rows = (int32_t[]){a.pattern.rows};
  a.pattern.outgoing = 1;
  ILU_FAILS(weft_ilu_solve(weft_ilu_create(stream, &a.pattern, NULL), b, b, &settings, NULL), WEFT_ILU_INVALID,
            "outgoing row");
  EQUAL(log.calls, 2);
}

static void a_process_may_have_no_rows(void) {
  if (!traits->has_f64) skip("the device has no f64");
  const weft_span none = weft_whole(zeros(WEFT_F64, 0));
  for (weft_ilu_ordering ordering = WEFT_ILU_NATURAL; ordering <= WEFT_ILU_MULTICOLOUR; ordering++) {
    weft_ilu *ilu = weft_ilu_create(stream, &(weft_ilu_pattern){.block = BLOCK, .starts = (int32_t[]){0}},
                                    &(weft_ilu_options){.ordering = ordering});
    hook_log log = {0};
    ILU_OK(weft_ilu_update(ilu, none));
    ILU_OK(weft_ilu_apply(ilu, none, none));
    ILU_OK(weft_ilu_solve(ilu, none, none,
                          &(weft_ilu_settings){.peers = &(weft_ilu_peers){copy_ghosts, NULL, sum, &log}}, NULL));
    CHECK(log.calls > 1);
    weft_ilu_destroy(ilu);
  }
}

TEST_MAIN(TEST(the_preconditioner_leaves_the_ghosts_out), TEST(the_solvers_take_the_ghosts_in),
          TEST(a_hook_that_fails_is_the_last_one_called), TEST(a_process_that_cannot_begin_tells_the_others),
          TEST(a_process_may_have_no_rows))
