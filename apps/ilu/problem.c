/* Moves a system from its files to the device, and its solution back. */
#include "problem.h"

#include <math.h>
#include <stdlib.h>

#include "common/ranks.h"
#include "common/reals.h"
#include "files.h"
#include "grid.h"

enum { GRID_BLOCK = 3 };

static bool upload(const problem *system, weft_buffer *to, const double *numbers) {
  const size_t count = weft_buffer_count(to);
  double largest = 0;
  if (weft_buffer_type(to) == WEFT_F32)
    for (size_t i = 0; i < count; i++) largest = fmax(largest, fabs(numbers[i]));
  ranks_reduce(RANKS_MAX, WEFT_F64, &largest, 1);
  if (largest != 0 && !isnormal((float)largest))
    return complain("%s: %g is beyond the range of f32; use --precision f64", system->name, largest);
  return write_reals(system->stream, weft_whole(to), numbers);
}

static bool renew(const problem *system, weft_buffer **buffer, weft_type type, size_t count) {
  weft_buffer_destroy(*buffer);
  return (*buffer = weft_buffer_create(weft_stream_device(system->stream), type, count)) || complain_weft();
}

/* The least that a solve needs on the device. A processor would grant more than it has, and be killed using it. */
static bool has_room(const problem *system, const request *asked, double numbers, double length) {
  const weft_traits *traits = weft_device_traits(weft_stream_device(system->stream));
  const double real = (double)weft_type_size(asked->line.precision);
  const double factor = asked->options.storage == WEFT_ILU_FULL ? real : sizeof(float);
  const double vectors = asked->settings.solver == WEFT_ILU_GMRES ? asked->settings.restart + 7 : 9;
  /* The host's values are gone before their factors exist, but come while those of the matrix before still do. */
  const double host = traits->info.is_gpu ? 0 : sizeof(double);
  const double bytes =
      numbers * (real + (asked->count > 1 ? factor + host : fmax(factor, host))) + vectors * length * real;
  return bytes <= (double)traits->memory_bytes ||
         complain("%s is too large: it needs at least %.1f GB on %s, which has %.1f; more ranks would share that",
                  system->name, 1e-9 * bytes, traits->info.spec, 1e-9 * (double)traits->memory_bytes);
}

static bool make_matrix(const problem *system, const request *asked, block_matrix *a) {
  const int64_t *grid = asked->grid;
  if (!grid[0])
    return read_matrix(system->name, (int32_t)asked->block, a) &&
           has_room(system, asked, (double)matrix_numbers(a), (double)matrix_length(a));
  const int32_t block = asked->block ? (int32_t)asked->block : GRID_BLOCK;
  double length = (double)block / rank_count(), blocks = 1;
  for (int axis = 0; axis < 3; axis++) length *= (double)grid[axis], blocks += 2 - 2 / (double)grid[axis];
  return has_room(system, asked, length * blocks * block, length) && grid_generate(a, grid, block);
}

static bool load_matrix(problem *system, const request *asked, size_t index) {
  const int64_t *grid = asked->grid;
  const double start = seconds_now();
  block_matrix next = {0};
  free(system->name);
  system->name =
      grid[0] ? format_text("%ldx%ldx%ld", grid[0], grid[1], grid[2]) : format_text("%s", asked->line.operands[index]);
  if (!system->name) return false;
  const bool done = make_matrix(system, asked, &next);
  system->read_seconds = seconds_now() - start;
  system->has_new_pattern = !done || ranks_any(!matrix_same_pattern(&system->a, &next));
  matrix_free(&system->a);
  system->a = next;
  if (!done || !system->has_new_pattern) return done;
  neighbours_free(&system->others);
  return neighbours_meet(&system->others, &system->a, system->stream);
}

bool problem_load(problem *system, const request *asked, size_t index) {
  if (!load_matrix(system, asked, index)) return false;
  const block_matrix *a = &system->a;
  const weft_type real = asked->line.precision;
  const text_list *rhs = &asked->rhs;
  double *b = rhs->count ? read_vector(rhs->items[index % rhs->count], a) : matrix_row_sums(a);
  const bool done = b &&
                    (!system->has_new_pattern || (renew(system, &system->values, real, matrix_numbers(a)) &&
                                                  renew(system, &system->b, real, matrix_length(a)) &&
                                                  renew(system, &system->x, real, matrix_length(a)))) &&
                    upload(system, system->values, a->values) && upload(system, system->b, b);
  free(b);
  return done;
}

void problem_free_host_values(problem *system) {
  free(system->a.values);
  system->a.values = NULL;
}

weft_ilu *problem_analyse(const problem *system, const weft_ilu_options *options) {
  const block_matrix *a = &system->a;
  return weft_ilu_create(system->stream,
                         &(weft_ilu_pattern){.rows = a->rows,
                                             .block = a->block,
                                             .starts = a->starts,
                                             .columns = a->columns,
                                             .ghosts = a->ghosts,
                                             .outgoing = system->others.outgoing,
                                             .outgoing_rows = system->others.outgoing_rows},
                         options);
}

weft_ilu_status problem_solve(const problem *system, weft_ilu *ilu, const weft_ilu_settings *settings,
                              weft_ilu_result *result) {
  weft_ilu_settings shared = *settings;
  shared.peers = rank_count() > 1 ? &system->others.peers : NULL;
  weft_fill(system->stream, weft_cast(system->x, WEFT_U8), 0);
  return weft_ilu_solve(ilu, weft_whole(system->b), weft_whole(system->x), &shared, result);
}

bool problem_save(const problem *system, const char *path) {
  const size_t length = matrix_length(&system->a);
  double *x = allocate(length, sizeof *x);
  const bool done = x && read_reals(system->stream, weft_whole(system->x), x) && write_vector(path, &system->a, x);
  free(x);
  return done;
}

bool problem_agree(const problem *system, weft_ilu_status mine, char **error) {
  const weft_ilu_failure failure = weft_ilu_error();
  if (mine == WEFT_ILU_INVALID || mine == WEFT_ILU_RUNTIME_FAILED)
    return complain("%s: %s", system->name, failure.text);
  /* Only one rank sees a bad row. A solver fails on all of them alike. */
  int64_t rows[] = {mine == WEFT_ILU_MISSING_DIAGONAL ? system->a.first + failure.row : INT64_MAX,
                    mine == WEFT_ILU_SINGULAR ? system->a.first + failure.row : INT64_MAX};
  ranks_reduce(RANKS_MIN, WEFT_I64, rows, COUNT_OF(rows));
  if (rows[0] != INT64_MAX)
    *error = format_text("the diagonal is missing in %s", name_row(rows[0], system->a.block).text);
  else if (rows[1] != INT64_MAX)
    *error = format_text("the factorisation breaks down in %s: its diagonal is singular or not finite",
                         name_row(rows[1], system->a.block).text);
  else if (mine != WEFT_ILU_OK)
    *error = format_text("%s", failure.text);
  else
    return true;
  return *error;
}

void problem_free(problem *system) {
  matrix_free(&system->a);
  neighbours_free(&system->others);
  free(system->name);
}
