/* Parses the command line, and checks before any long work that its files fit together. */
#include "request.h"

#include <math.h>
#include <stdlib.h>

#include "common/numbers.h"
#include "common/output.h"
#include "common/plot.h"
#include "common/ranks.h"

const char *const method_names[] = {"ilu0", "dilu", NULL};
const char *const schedule_names[] = {"fastest", "levels", "graph", "single", NULL};
const char *const solver_names[] = {"bicgstab", "gmres", NULL};
static const char *const ordering_names[] = {"natural", "multicolour", NULL};
static const char *const storage_names[] = {"f64", "f32", "mixed", NULL};
static const char *const shape_names[] = {"fitting", "serial", "wide", NULL};

static bool parse_grid(const char *text, void *target) {
  int64_t *cells = target;
  cells[1] = cells[2] = 1;
  return parse_integers(text, 'x', cells, 3) && cells[0] > 0 && cells[1] > 0 && cells[2] > 0;
}

static void parse_options(request *asked, int argc, char **argv) {
  int method = 0, ordering = 0, storage = 0, schedule = 0, solver = 0, shape = 0;
  int64_t iterations = WEFT_ILU_ITERATIONS, restart = WEFT_ILU_RESTART, tile_rows = 0;
  double tolerance = NAN;
  bool has_restart = false, has_storage = false;
  const option_spec options[] = {
      {"rhs", "FILE", "b, once for all matrices or once for each; by default A times ones", .texts = &asked->rhs},
      {"grid", "NXxNYxNZ", "solve a generated 7-point system in place of files", .parse = parse_grid,
       .target = asked->grid},
      {"block", "N", "rows in a block; by default as Flow's comment says, else 1, and 3 for a grid",
       .integer = &asked->block, .min = 1, .max = WEFT_ILU_MAX_BLOCK},
      {"precond", NULL, "the preconditioner", .choice = &method, .choices = method_names},
      {"ordering", NULL, "the order of elimination", .choice = &ordering, .choices = ordering_names},
      {"storage", NULL, "of the factors; mixed is f32 with an f64 diagonal", .choice = &storage,
       .choices = storage_names, .given = &has_storage},
      {"schedule", NULL, "a launch a level, those as a graph, or one launch a sweep", .choice = &schedule,
       .choices = schedule_names},
      {"solver", NULL, "the Krylov method", .choice = &solver, .choices = solver_names},
      {"restart", "N", "iterations in a cycle of GMRES", .integer = &restart, .min = 1, .max = WEFT_ILU_MAX_RESTART,
       .given = &has_restart},
      {"tol", "X", "the greatest |b - A x| / |b|; by default 1e-8, or 1e-5 in f32", .real = &tolerance,
       .positive = true},
      {"max-iterations", "N", "when to give up", .integer = &iterations, .min = 1, .max = INT32_MAX},
      {"output", "FILE", "where x goes, once for each matrix", .texts = &asked->outputs, .letter = 'o'},
      {"history", "FILE", "the residual after each step, as CSV", .text = &asked->history},
      {"plot", "FILE", "the same as a .png, .svg or .pdf", .text = &asked->plot},
      {"times", NULL, "also time each schedule, or the one that --schedule names", .flag = &asked->times},
      {"shape", NULL, "for tuning: a tile's rows on one item, or an item each", .choice = &shape,
       .choices = shape_names},
      {"tile-rows", "N", "for tuning: the most rows that one group solves", .integer = &tile_rows, .min = 1,
       .max = INT32_MAX},
      {0}};
  asked->line = parse_command(
      &(command_spec){.operands = "[A.mtx...]",
                      .most = -1,
                      .has_precision = true,
                      .summary = "Solves sparse systems A x = b with block ILU(0) or DILU in BiCGSTAB or GMRES.",
                      .details = "Files are Matrix Market, plain or gzipped. Matrices in a row that have one pattern "
                                 "share its analysis.\nA system that does not converge gets no output, and makes the "
                                 "exit status 1.\nUnder mpirun each rank holds a run of the rows, and factorises those "
                                 "alone (block Jacobi).",
                      .example = "weft-ilu A.mtx --rhs b.mtx --output x.mtx\nweft-ilu --grid 100x100x100 --times\n"
                                 "mpirun -n 4 weft-ilu A.mtx --rhs b.mtx --output x.mtx\nweft-ilu --bench small",
                      .options = options},
      argc, argv);
  if (has_restart && solver != WEFT_ILU_GMRES) usage_error("--restart needs --solver gmres");
  if (has_storage && storage != WEFT_ILU_F32 && asked->line.precision == WEFT_F32)
    usage_error("--storage %s needs --precision f64", storage_names[storage]);
  if (isnan(tolerance)) tolerance = asked->line.precision == WEFT_F32 ? WEFT_ILU_F32_TOLERANCE : WEFT_ILU_TOLERANCE;
  asked->options =
      (weft_ilu_options){method, ordering, storage, schedule, asked->line.precision, shape, (int32_t)tile_rows};
  asked->settings = (weft_ilu_settings){
      .solver = solver, .tolerance = tolerance, .max_iterations = (int32_t)iterations, .restart = (int32_t)restart};
}

static bool check_outputs(request *asked) {
  const size_t solutions = asked->outputs.count, count = solutions + 3;
  const char **paths = allocate(count, sizeof *paths);
  if (!paths) return false;
  for (size_t k = 0; k < solutions; k++) paths[k] = asked->outputs.items[k];
  paths[solutions] = asked->history;
  paths[solutions + 1] = asked->plot;
  paths[solutions + 2] = asked->line.json ? "-" : NULL;
  const path_list outputs = {paths, count};
  check_files(outputs, (path_list){(const char *const *)asked->line.operands, (size_t)asked->line.operand_count});
  check_files(outputs, (path_list){asked->rhs.items, asked->rhs.count});
  bool possible = !rank_is_first() || plot_possible(asked->plot);
  for (size_t k = 0; rank_is_first() && possible && k < count; k++) {
    asked->uses_stdout |= output_is_stdout(paths[k]);
    possible = output_possible(paths[k]);
  }
  free(paths);
  return possible;
}

bool request_parse(request *asked, int argc, char **argv) {
  *asked = (request){0};
  parse_options(asked, argc, argv);
  if (!asked->grid[0] == !asked->line.operand_count) usage_error("give either matrix files or --grid");
  asked->count = asked->grid[0] ? 1 : (size_t)asked->line.operand_count;
  if (asked->rhs.count > 1 && asked->rhs.count != asked->count)
    usage_error("there are %zu right-hand sides for %zu matrices", asked->rhs.count, asked->count);
  if (asked->outputs.count && asked->outputs.count != asked->count)
    usage_error("give --output once for each matrix: %zu times, not %zu", asked->count, asked->outputs.count);
  return check_outputs(asked);
}

void request_free(request *asked) {
  free(asked->rhs.items);
  free(asked->outputs.items);
}
