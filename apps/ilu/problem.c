/* Moves a system from its files to the device, and its solution back. */
#include "problem.h"

#include <math.h>
#include <stdlib.h>

#include "common/stepper.h"
#include "market.h"

enum { GRID_BLOCK = 3 };

static bool upload(const problem *system, weft_buffer *to, const double *numbers) {
  const size_t count = weft_buffer_count(to);
  double largest = 0;
  if (weft_buffer_type(to) == WEFT_F32)
    for (size_t i = 0; i < count; i++) largest = fmax(largest, fabs(numbers[i]));
  if (largest != 0 && !isnormal((float)largest))
    return complain("%s: %g is beyond the range of f32; use --precision f64", system->name, largest);
  return write_reals(system->stream, weft_whole(to), numbers);
}

static bool renew(const problem *system, weft_buffer **buffer, weft_type type, size_t count) {
  weft_buffer_destroy(*buffer);
  return (*buffer = weft_buffer_create(weft_stream_device(system->stream), type, count)) || complain_weft();
}

static bool load_matrix(problem *system, const request *asked, size_t index) {
  const int64_t *grid = asked->grid;
  const double start = seconds_now();
  block_matrix next;
  free(system->name);
  system->name =
      grid[0] ? format_text("%ldx%ldx%ld", grid[0], grid[1], grid[2]) : format_text("%s", asked->line.operands[index]);
  if (!system->name) return false;
  const bool done = grid[0] ? matrix_generate(&next, grid, asked->block ? (int32_t)asked->block : GRID_BLOCK)
                            : market_read_matrix(system->name, (int32_t)asked->block, &next);
  system->read_seconds = seconds_now() - start;
  system->has_new_pattern = !done || !matrix_same_pattern(&system->a, &next);
  matrix_free(&system->a);
  system->a = next;
  return done;
}

bool problem_load(problem *system, const request *asked, size_t index) {
  if (!load_matrix(system, asked, index)) return false;
  const block_matrix *a = &system->a;
  const weft_type real = asked->line.precision;
  const text_list *rhs = &asked->rhs;
  double *b = rhs->count ? market_read_vector(rhs->items[index % rhs->count], matrix_length(a)) : matrix_row_sums(a);
  const bool done = b &&
                    (!system->has_new_pattern || (renew(system, &system->values, real, matrix_numbers(a)) &&
                                                  renew(system, &system->b, real, matrix_length(a)) &&
                                                  renew(system, &system->x, real, matrix_length(a)))) &&
                    upload(system, system->values, a->values) && upload(system, system->b, b);
  free(b);
  return done;
}

weft_ilu *problem_analyse(const problem *system, const weft_ilu_options *options) {
  const block_matrix *a = &system->a;
  return weft_ilu_create(system->stream, &(weft_ilu_pattern){a->rows, a->block, a->starts, a->columns}, options);
}

weft_ilu_status problem_solve(const problem *system, weft_ilu *ilu, const weft_ilu_settings *settings,
                              weft_ilu_result *result) {
  weft_fill(system->stream, weft_cast(system->x, WEFT_U8), 0);
  return weft_ilu_solve(ilu, weft_whole(system->b), weft_whole(system->x), settings, result);
}

bool problem_save(const problem *system, const char *path) {
  const size_t length = matrix_length(&system->a);
  double *x = allocate(length, sizeof *x);
  const bool done = x && read_reals(system->stream, weft_whole(system->x), x) &&
                    market_write_vector(path, x, length, system->a.block);
  free(x);
  return done;
}

char *problem_explain(const problem *system) {
  const weft_ilu_failure failure = weft_ilu_error();
  const row_name row = name_row(failure.row, system->a.block);
  if (failure.status == WEFT_ILU_MISSING_DIAGONAL) return format_text("the diagonal is missing in %s", row.text);
  if (failure.status == WEFT_ILU_SINGULAR)
    return format_text("the factorisation breaks down in %s: its diagonal is singular or not finite", row.text);
  return format_text("%s", failure.text);
}

void problem_free(problem *system) {
  matrix_free(&system->a);
  free(system->name);
}
