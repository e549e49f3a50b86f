/* Times the library's public calls, as a simulator makes them. */
#include "times.h"

#include <math.h>

#include "common/ranks.h"
#include "stopwatch.h"

typedef struct {
  const problem *system;
  const weft_ilu_settings *settings;
  weft_ilu *ilu;
  weft_ilu_result result;
} trial;

static bool fail(const trial *it) { return complain("%s: timing failed: %s", it->system->name, weft_ilu_error().text); }

static bool factorise(void *context, int count) {
  const trial *it = context;
  while (count--)
    if (weft_ilu_update(it->ilu, weft_whole(it->system->values)) != WEFT_ILU_OK) return fail(it);
  return true;
}

static bool apply(void *context, int count) {
  const trial *it = context;
  while (count--)
    if (weft_ilu_apply(it->ilu, weft_whole(it->system->b), weft_whole(it->system->x)) != WEFT_ILU_OK) return fail(it);
  return weft_stream_wait(it->system->stream) == WEFT_OK || complain_weft();
}

static bool solve(void *context, int count) {
  trial *it = context;
  while (count--) {
    const weft_ilu_status status = problem_solve(it->system, it->ilu, it->settings, &it->result);
    if (status != WEFT_ILU_OK && status != WEFT_ILU_NOT_CONVERGED && status != WEFT_ILU_BREAKDOWN) return fail(it);
  }
  return true;
}

static json_t *time_schedule(const problem *system, const request *asked, weft_ilu_schedule schedule) {
  weft_ilu_options options = asked->options;
  options.schedule = schedule;
  trial it = {.system = system, .settings = &asked->settings, .ilu = problem_analyse(system, &options)};
  const double factorisation = it.ilu || fail(&it) ? median_seconds(factorise, &it) : NAN;
  const double application = isnan(factorisation) ? NAN : median_seconds(apply, &it);
  const double solution = isnan(application) ? NAN : median_seconds(solve, &it);
  json_t *row = NULL;
  if (!isnan(solution)) {
    double analysis = weft_ilu_describe(it.ilu)->analysis_seconds;
    ranks_reduce(RANKS_MAX, WEFT_F64, &analysis, 1);
    row = json_pack("{s:s s:f s:f s:f s:f s:f}", "schedule", schedule_names[schedule], "analysis", analysis,
                    "factorisation", factorisation, "apply", application, "solve", solution, "iterations",
                    it.result.iterations);
  }
  weft_ilu_destroy(it.ilu);
  return row;
}

json_t *times_measure(const problem *system, const request *asked) {
  const weft_ilu_schedule chosen = asked->options.schedule;
  uint32_t last = chosen ? chosen : weft_ilu_fastest_schedule(weft_stream_device(system->stream));
  ranks_reduce(RANKS_MIN, WEFT_U32, &last, 1);
  json_t *times = json_array();
  for (weft_ilu_schedule schedule = chosen ? chosen : WEFT_ILU_LEVELS; schedule <= last; schedule++) {
    if (json_array_append_new(times, time_schedule(system, asked, schedule)) == 0) continue;
    json_decref(times);
    return NULL;
  }
  return times;
}

void times_print(FILE *stream, const json_t *times) {
  static const char *const columns[] = {"analysis", "factorisation", "apply", "solve"};
  fprintf(stream, "  %-14s", "schedule, ms");
  for (size_t k = 0; k < COUNT_OF(columns); k++) fprintf(stream, " %13s", columns[k]);
  for (size_t index = 0; index < json_array_size(times); index++) {
    const json_t *row = json_array_get(times, index);
    fprintf(stream, "\n  %-14s", json_string_value(json_object_get(row, "schedule")));
    for (size_t k = 0; k < COUNT_OF(columns); k++)
      fprintf(stream, " %13.4f", 1e3 * json_real_value(json_object_get(row, columns[k])));
  }
  fputc('\n', stream);
}
