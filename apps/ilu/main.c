/* weft-ilu: reads each system, factorises, solves, and writes what converged. */
#include <math.h>
#include <stdlib.h>

#include "common/progress.h"
#include "history.h"
#include "times.h"

typedef struct {
  request asked;
  problem system;
  weft_ilu *ilu;
  history *histories;
  json_t *reports;
  weft_ilu_result total; /* whether all converged, their iterations together, and the worst residual */
} run;

static weft_ilu_status solve(run *it, history *steps, weft_ilu_result *result) {
  const problem *system = &it->system;
  if (system->has_new_pattern || !it->ilu) {
    if (it->ilu) notify("%s has another pattern than the matrix before it, and is analysed anew", system->name);
    weft_ilu_destroy(it->ilu);
    if (!(it->ilu = problem_analyse(system, &it->asked.options))) return weft_ilu_error().status;
  }
  weft_ilu_status status = weft_ilu_update(it->ilu, weft_whole(system->values));
  if (status != WEFT_ILU_OK) return status;
  weft_ilu_settings settings = it->asked.settings;
  settings.monitor = history_note;
  settings.context = steps;
  progress_begin("Solving", -log10(settings.tolerance));
  status = problem_solve(system, it->ilu, &settings, result);
  progress_erase();
  return status;
}

static json_t *result_json(const weft_ilu_result *result) {
  return json_pack("{s:b s:f s:o}", "converged", result->converged, "iterations", result->iterations, "residual",
                   json_from_real(result->residual));
}

static json_t *system_json(const run *it, const weft_ilu_result *result, const char *error, json_t *times) {
  const block_matrix *a = &it->system.a;
  const weft_ilu_info *info = weft_ilu_describe(it->ilu);
  json_t *report =
      json_pack("{s:o s:I s:i s:i s:f s:o* s:O*}", "matrix", json_from_text(it->system.name), "rows",
                (json_int_t)matrix_length(a), "block", a->block, "blocks", a->starts[a->rows], "read_seconds",
                it->system.read_seconds, "error", error ? json_from_text(error) : NULL, "times", times);
  json_object_update_new(report, result_json(result));
  if (info)
    json_object_update_new(report,
                           json_pack("{s:b s:s s:i s:i s:i s:i s:I s:I}", "new_pattern", it->system.has_new_pattern,
                                     "schedule", schedule_names[info->options.schedule], "row_levels", info->row_levels,
                                     "levels", info->levels, "tiles", info->tiles, "colours", info->colours,
                                     "matrix_bytes", (json_int_t)info->matrix_bytes, "preconditioner_bytes",
                                     (json_int_t)info->preconditioner_bytes));
  return report;
}

static void print_system(const run *it, const weft_ilu_result *result, const json_t *times) {
  FILE *stream = it->asked.uses_stdout ? stderr : stdout;
  const block_matrix *a = &it->system.a;
  const weft_ilu_info *info = weft_ilu_describe(it->ilu);
  if (result->converged)
    fprintf(stream, "%s: converged in %g iteration%s, residual %.3g\n", it->system.name, result->iterations,
            result->iterations == 1 ? "" : "s", result->residual);
  if (!result->converged && !times) return;
  fprintf(stream, "  %zu rows, %d blocks of %dx%d; %s with %s on %s, schedule %s\n", matrix_length(a),
          a->starts[a->rows], a->block, a->block, solver_names[it->asked.settings.solver],
          method_names[info->options.method], weft_device_traits(weft_stream_device(it->system.stream))->info.spec,
          schedule_names[info->options.schedule]);
  if (times) {
    fprintf(stream, "  %d levels of rows, %d of tiles; the preconditioner takes %.3g MB, %.2f times the matrix\n",
            info->row_levels, info->levels, 1e-6 * (double)info->preconditioner_bytes,
            (double)info->preconditioner_bytes / (double)info->matrix_bytes);
    times_print(stream, times);
  }
  fflush(stream);
}

/* A system that cannot be solved does not stop the next ones. Bad input, or a failure of the device, does. */
static bool process(run *it, size_t index) {
  const request *asked = &it->asked;
  history *steps = &it->histories[index];
  if (!problem_load(&it->system, asked, index) || !(steps->name = format_text("%s", it->system.name))) return false;
  weft_ilu_result result = {.residual = NAN};
  const weft_ilu_status status = solve(it, steps, &result);
  char *error = status == WEFT_ILU_OK ? NULL : problem_explain(&it->system);
  if (error) notify("%s: %s", it->system.name, error);
  json_t *times = NULL;
  const bool done =
      status != WEFT_ILU_INVALID && status != WEFT_ILU_RUNTIME_FAILED &&
      (!result.converged || !asked->outputs.count || problem_save(&it->system, asked->outputs.items[index])) &&
      (!asked->times || !steps->count || (times = times_measure(&it->system, asked)));
  if (done && !asked->line.json) print_system(it, &result, times);
  json_array_append_new(it->reports, system_json(it, &result, error, times));
  it->total.converged &= result.converged;
  it->total.iterations += result.iterations;
  if (isnan(result.residual) || result.residual > it->total.residual) it->total.residual = result.residual;
  json_decref(times);
  free(error);
  return done;
}

static json_t *run_json(const run *it, const weft_device *device) {
  json_t *document = result_json(&it->total);
  json_object_update_new(
      document, json_pack("{s:s s:O}", "device", weft_device_traits(device)->info.spec, "systems", it->reports));
  return document;
}

int main(int argc, char **argv) {
  run it = {.reports = json_array(), .total.converged = true};
  const request *asked = &it.asked;
  weft_device *device = NULL;
  bool done =
      request_parse(&it.asked, argc, argv) && (it.histories = allocate(asked->count, sizeof *it.histories)) &&
      ((it.system.stream = weft_stream_create(device = weft_device_open(asked->line.device))) || complain_weft());
  for (size_t index = 0; done && index < asked->count; index++) done = process(&it, index);
  done = done && (!asked->line.json || print_json(run_json(&it, device))) &&
         history_save(it.histories, asked->count, asked->history, asked->plot);
  weft_ilu_destroy(it.ilu);
  weft_device_close(device);
  problem_free(&it.system);
  history_free(it.histories, asked->count);
  json_decref(it.reports);
  request_free(&it.asked);
  return finish(done && it.total.converged);
}
