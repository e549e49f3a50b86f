/* Formats the statistics. */
#include "report.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/json.h"
#include "common/output.h"
#include "common/plot.h"
#include "common/table.h"

enum { COLOURS = 8 };

static double quantile(const ensemble *run, const statistics *found, int level, size_t row) {
  return found->quantiles[level * ensemble_rows(run) + row];
}

void report_text(FILE *stream, const ensemble *run, const statistics *found, size_t first_time) {
  const model *system = &run->system;
  int width = (int)strlen("state");
  for (size_t i = 0; i < system->states; i++) width = (int)fmax(width, strlen(system->names.items[i]));
  fprintf(stream, "%10s  %-*s %14s %14s", "t", width, "state", "mean", "std");
  for (int level = 0; level < found->level_count; level++) fprintf(stream, " %13g%%", 100 * found->levels[level]);
  fputc('\n', stream);
  for (size_t row = first_time * system->states; row < ensemble_rows(run); row++) {
    fprintf(stream, "%10g  %-*s %14.7g %14.7g", run->times[row / system->states], width,
            system->names.items[row % system->states], found->means[row], found->deviations[row]);
    for (int level = 0; level < found->level_count; level++)
      fprintf(stream, " %14.7g", quantile(run, found, level, row));
    fputc('\n', stream);
  }
  fprintf(stream, "%ld sample%s", (long)run->samples, run->samples == 1 ? "" : "s");
  if (found->tally[ODE_EVENT]) fprintf(stream, ", %ld stopped by the model", (long)found->tally[ODE_EVENT]);
  if (statistics_failures(found)) fprintf(stream, ", %ld failed", (long)statistics_failures(found));
  if (found->level_count && found->kept_count < run->samples)
    fprintf(stream, "; the quantiles are those of %ld of them (--memory)", (long)found->kept_count);
  fputc('\n', stream);
}

static void write_cell(row_writer *row, double value) {
  if (isnan(value))
    row_text(row, "");
  else
    row_real(row, value);
}

bool report_csv(const char *path, const ensemble *run, const statistics *found) {
  output *file = output_open(path);
  if (!file) return false;
  row_writer line = {.stream = output_stream(file)};
  fputs("t,state,count,mean,std", line.stream);
  for (int level = 0; level < found->level_count; level++) fprintf(line.stream, ",q%.15g", found->levels[level]);
  fputc('\n', line.stream);
  for (size_t row = 0; row < ensemble_rows(run); row++) {
    row_real(&line, run->times[row / run->system.states]);
    row_text(&line, run->system.names.items[row % run->system.states]);
    row_integer(&line, (int64_t)found->counts[row]);
    write_cell(&line, found->means[row]);
    write_cell(&line, found->deviations[row]);
    for (int level = 0; level < found->level_count; level++) write_cell(&line, quantile(run, found, level, row));
    row_end(&line);
  }
  return output_commit(file);
}

static json_t *time_json(const ensemble *run, const statistics *found, size_t time) {
  const size_t states = run->system.states, row = time * states;
  json_t *quantiles = json_array();
  for (int level = 0; level < found->level_count; level++)
    json_array_append_new(quantiles, json_from_reals(found->quantiles + level * ensemble_rows(run) + row, states));
  return json_pack("{s:f s:I s:o s:o s:o}", "t", run->times[time], "count", (json_int_t)found->counts[row], "mean",
                   json_from_reals(found->means + row, states), "std", json_from_reals(found->deviations + row, states),
                   "quantiles", quantiles);
}

bool report_json(const ensemble *run, const statistics *found, const batch *part) {
  json_t *states = json_array(), *statuses = json_object(), *document = stepper_json(&run->engine);
  for (size_t i = 0; i < run->system.states; i++)
    json_array_append_new(states, json_from_text(run->system.names.items[i]));
  for (int status = 0; status < ODE_STATUSES; status++)
    json_object_set_new(statuses, stepper_status_name(status), json_integer(found->tally[status]));
  json_object_update_new(
      document,
      json_pack("{s:o s:o s:I s:I s:o s:I s:I s:o s:I}", "model", json_from_text(run->system.name), "states", states,
                "samples", (json_int_t)run->samples, "seed", (json_int_t)run->seed, "statuses", statuses, "failed",
                (json_int_t)statistics_failures(found), "steps", (json_int_t)found->tally[TALLY_STEPS], "levels",
                json_from_reals(found->levels, found->level_count), "quantile_samples", (json_int_t)found->kept_count));
  json_object_update_new(document,
                         stepper_work_json(&run->engine, part->seconds, "samples", part->solved, found->own_steps));
  json_object_update_new(document, time_json(run, found, run->time_count - 1));
  if (run->time_count > 1) {
    json_t *history = json_array();
    for (size_t time = 0; time < run->time_count; time++) json_array_append_new(history, time_json(run, found, time));
    json_object_set_new(document, "history", history);
  }
  return print_json(document);
}

bool report_plot(const char *path, const ensemble *run, const statistics *found, int state) {
  const size_t times = run->time_count, states = run->system.states, shown = state < 0 ? states : 1;
  const int last = found->level_count - 1;
  double *curves = allocate(3 * shown * times, sizeof *curves);
  plot_series *series = allocate(2 * shown, sizeof *series);
  for (size_t i = 0; curves && series && i < shown; i++) {
    const size_t own = state < 0 ? i : (size_t)state;
    double *mean = curves + 3 * i * times, *low = mean + times, *high = low + times;
    for (size_t time = 0; time < times; time++) {
      const size_t row = time * states + own;
      mean[time] = found->means[row];
      low[time] = last > 0 ? quantile(run, found, 0, row) : mean[time] - found->deviations[row];
      high[time] = last > 0 ? quantile(run, found, last, row) : mean[time] + found->deviations[row];
    }
    const int colour = (int)(i % COLOURS) + 1;
    series[i] = (plot_series){NULL, PLOT_BAND, times, run->times, low, high, colour};
    series[shown + i] = (plot_series){run->system.names.items[own], PLOT_LINES, times, run->times, mean, NULL, colour};
  }
  char band[80] = "one deviation", title[400];
  if (last > 0) snprintf(band, sizeof band, "%g%% to %g%%", 100 * found->levels[0], 100 * found->levels[last]);
  snprintf(title, sizeof title, "%.200s: the mean and %s of %ld samples", run->system.name, band, (long)run->samples);
  const bool written =
      curves && series &&
      plot_write(path, &(plot_spec){.title = title, .x_label = "t", .series_count = 2 * shown, .series = series});
  free(curves);
  free(series);
  return written;
}

bool report_failures(const ensemble *run, const statistics *found) {
  if (!statistics_failures(found)) return true;
  char list[256] = "";
  for (int status = 0; status < ODE_STATUSES; status++)
    if (ODE_FAILED(status) && found->tally[status])
      snprintf(list + strlen(list), sizeof list - strlen(list), "%s%ld %s", *list ? ", " : "",
               (long)found->tally[status], stepper_status_name(status));
  if (found->tally[ODE_NOT_FINITE] && run->engine.method == METHOD_RKN8)
    notify("with SECOND_ORDER a position's derivative must be its rate, and no acceleration may depend on a rate");
  return complain("%ld of %ld samples failed (%s); the statistics leave each out from its failure on",
                  (long)statistics_failures(found), (long)run->samples, list);
}
