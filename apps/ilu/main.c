/* weft-ilu: reads each system, factorises, solves, and writes what converged. */
#include <math.h>
#include <stdlib.h>

#include "cases.h"
#include "common/progress.h"
#include "common/ranks.h"
#include "history.h"
#include "report.h"
#include "times.h"

typedef struct {
  request asked;
  weft_device *device;
  problem system;
  weft_ilu *ilu;
  history *histories;
  json_t *reports;
  weft_ilu_result total; /* whether all converged, their iterations together, and the worst residual */
} run;

static bool analyse(run *it, char **error) {
  const problem *system = &it->system;
  if (it->ilu && !system->has_new_pattern) return true;
  if (it->ilu) notify("%s has another pattern than the matrix before it, and is analysed anew", system->name);
  weft_ilu_destroy(it->ilu);
  it->ilu = problem_analyse(system, &it->asked.options);
  if (!problem_agree(system, it->ilu ? WEFT_ILU_OK : weft_ilu_error().status, error)) return false;
  if (*error) {
    weft_ilu_destroy(it->ilu);
    it->ilu = NULL;
  }
  return true;
}

/* A system that cannot be solved gets an `error`, and does not stop the next ones. A failure of the device does. */
static bool solve(run *it, history *steps, weft_ilu_result *result, char **error) {
  const problem *system = &it->system;
  if (!analyse(it, error) ||
      (!*error && !problem_agree(system, weft_ilu_update(it->ilu, weft_whole(system->values)), error)))
    return false;
  if (*error) return true;
  weft_ilu_settings settings = it->asked.settings;
  settings.monitor = history_note;
  settings.context = steps;
  progress_begin("Solving", -log10(settings.tolerance));
  const weft_ilu_status status = problem_solve(system, it->ilu, &settings, result);
  progress_erase();
  return problem_agree(system, status, error);
}

static void record(run *it, const weft_ilu_result *result, const char *error, json_t *times) {
  json_t *report = report_system(&it->system, it->ilu, result, error, times);
  if (!it->asked.line.json && rank_is_first())
    report_print(it->asked.uses_stdout ? stderr : stdout, report, &it->asked, it->device);
  json_array_append_new(it->reports, report);
  it->total.converged &= result->converged;
  it->total.iterations += result->iterations;
  if (isnan(result->residual) || result->residual > it->total.residual) it->total.residual = result->residual;
}

static bool process(run *it, size_t index) {
  const request *asked = &it->asked;
  history *steps = &it->histories[index];
  weft_ilu_result result = {.residual = NAN};
  char *error = NULL;
  json_t *times = NULL;
  bool done = problem_load(&it->system, asked, index) && (steps->name = format_text("%s", it->system.name));
  problem_free_host_values(&it->system);
  done = done && solve(it, steps, &result, &error);
  if (error) notify("%s: %s", it->system.name, error);
  done = done &&
         (!result.converged || !asked->outputs.count || problem_save(&it->system, asked->outputs.items[index])) &&
         (!asked->times || !steps->count || (times = times_measure(&it->system, asked)));
  if (done) record(it, &result, error, times);
  json_decref(times);
  free(error);
  return done;
}

static json_t *run_json(const run *it) {
  json_t *document = report_result(&it->total);
  json_object_update_new(document,
                         json_pack("{s:s s:o s:O}", "device", weft_device_traits(it->device)->info.spec, "ranks",
                                   ranks_json(it->device, "rows", (int64_t)matrix_length(&it->system.a)), "systems",
                                   it->reports));
  return document;
}

int main(int argc, char **argv) {
  if (benchmark_wanted(argc, argv)) return benchmark_main(run_cases, NULL, NULL, argc, argv);
  ranks_start(argc, argv);
  run it = {.total.converged = true};
  const request *asked = &it.asked;
  bool done = request_parse(&it.asked, argc, argv) && (it.histories = allocate(asked->count, sizeof *it.histories)) &&
              (it.device = ranks_open_device(asked->line.device)) &&
              ((it.system.stream = weft_stream_create(it.device)) || complain_weft());
  it.reports = json_array();
  for (size_t index = 0; done && index < asked->count; index++) done = process(&it, index);
  done = done && (!asked->line.json || print_json(run_json(&it))) &&
         (!rank_is_first() || history_save(it.histories, asked->count, asked->history, asked->plot));
  weft_ilu_destroy(it.ilu);
  problem_free(&it.system);
  weft_device_close(it.device);
  history_free(it.histories, asked->count);
  json_decref(it.reports);
  request_free(&it.asked);
  return finish(done && (it.total.converged || !rank_is_first()));
}
