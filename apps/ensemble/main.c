/* weft-ensemble: integrates many samples of a model, and gives their statistics. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cases.h"
#include "common/numbers.h"
#include "common/plot.h"
#include "common/progress.h"
#include "report.h"
#include "samples.h"

enum { MOST_TIMES = 100000, PLOT_TIMES = 361 };

typedef struct {
  double end; /* NaN if none was given */
  double *times;
  size_t time_count;
  const char *statistics_path, *plot_path, *plot_state;
} request;

static bool parse_times(const char *text, void *target) {
  request *asked = target;
  asked->time_count = parse_even_reals(text, asked->times, MOST_TIMES);
  return asked->time_count;
}

static bool parse_levels(const char *text, void *target) {
  statistics *found = target;
  found->level_count = parse_even_reals(text, found->levels, MOST_LEVELS);
  for (int i = 0; i < found->level_count; i++)
    if (found->levels[i] < 0 || found->levels[i] > 1 || (i && found->levels[i] <= found->levels[i - 1])) return false;
  return found->level_count || strcmp(text, "none") == 0;
}

/* The times of the run are those asked for, or enough for a plot, and then the end. */
static bool settle_times(ensemble *run, const request *asked) {
  size_t count = asked->time_count;
  double *times = run->times = asked->times;
  const double end = !isnan(asked->end) ? asked->end : count ? times[count - 1] : run->system.end;
  if (isnan(end)) return complain("%s has no end time of its own; give --t-end", run->system.name);
  const double span = end - run->start, span_in_f32 = (double)(float)end - (float)run->start;
  if (run->engine.precision == WEFT_F32 && !(fabs(span_in_f32 - span) <= run->engine.tolerance * fabs(span)))
    return complain("f32 cannot hold the times %.15g and %.15g to the tolerance; start nearer to 0, or use f64",
                    run->start, end);
  const double direction = end < run->start ? -1 : 1;
  for (size_t i = 0; i < count; i++) {
    if ((times[i] - run->start) * direction < 0 || (end - times[i]) * direction < 0)
      return complain("--times: %g is outside the run, from %g to %g", times[i], run->start, end);
    if (i && (times[i] - times[i - 1]) * direction <= 0)
      return complain("--times: %g does not come after %g in a run from %g to %g", times[i], times[i - 1], run->start,
                      end);
  }
  if (!count && asked->plot_path) spread_reals(run->start, end, times, (int)(count = PLOT_TIMES));
  if (!count || times[count - 1] != end) times[count++] = end;
  run->time_count = count;
  const double steps = fabs(end - run->start) / (isnan(run->engine.step) ? run->max_step : run->engine.step);
  return !(steps > run->engine.max_steps + 0.01) ||
         complain("steps of that length take %.0f to reach the end; raise --max-steps", ceil(steps));
}

static bool find_state(const model *system, const char *name, int *state) {
  for (size_t i = 0; name && i < system->states; i++)
    if (strcmp(system->names.items[i], name) == 0) *state = (int)i;
  return !name || *state >= 0 || complain("--plot-state: %s has no state %s", system->name, name);
}

static bool build(ensemble *run, const request *asked, const command_line *line, path_list outputs) {
  if (!stepper_open(&run->engine, line, ODE_TOLERANCE_F32, ODE_TOLERANCE_F64) ||
      !model_load(&run->system, &run->engine, line->operands[0], asked->time_count || asked->plot_path))
    return false;
  for (int i = 1; i < line->operand_count; i++)
    if (!model_assign(&run->system, line->operands[i])) return false;
  for (size_t i = 0; i < run->system.names.count; i++) check_files(outputs, PATHS(run->system.sources[i].path));
  return model_settle(&run->system, &run->samples) && settle_times(run, asked);
}

static bool solve(const ensemble *run, batch *part, statistics *found, sample_writer *writer) {
  bool done = batch_open(part, run) && statistics_open(found, part) && samples_open(writer, part);
  progress_begin("Integrating", run->samples);
  for (size_t count; done && (count = batch_next_count(part));) {
    done = batch_solve(part, part->start + part->samples.total, count) && statistics_add(found, part) &&
           samples_add(writer, part);
    progress_update(part->start + count);
  }
  progress_erase();
  return done && statistics_finish(found, run);
}

static const char DETAILS[] =
    "MODEL is pendulum, lorenz or a file. NAME is one of its states, for the initial value, or a parameter. SOURCE is\n"
    "  a number\n"
    "  normal:MEAN:DEVIATION\n"
    "  uniform:LOW:HIGH\n"
    "  sweep:FIRST:LAST         spread evenly over the samples\n"
    "  sweep:FIRST:LAST:COUNT   an axis of a grid\n"
    "  csv:FILE[:COLUMN]        a row for each sample; the column is NAME by default\n"
    "A LIST is A,B,... or FIRST:LAST:COUNT.";

int main(int argc, char **argv) {
  if (benchmark_wanted(argc, argv)) return benchmark_main(run_cases, NULL, NULL, argc, argv);
  ranks_start(argc, argv);
  static double times[MOST_TIMES + 1];
  ensemble run = {.seed = 1, .absolute_tolerance = NAN, .max_step = NAN, .megabytes = 256};
  request asked = {.end = NAN, .times = times};
  statistics found = {.level_count = 3, .levels = {0.05, 0.5, 0.95}};
  sample_writer writer = {0};
  const option_spec options[] = {
      {"samples", "N", "how many; by default as the columns or the grid have it, or 10000", .integer = &run.samples,
       .min = 1, .max = 1e15},
      {"t-start", "T", "the time of the initial values", .real = &run.start},
      {"t-end", "T", "the end, which may lie before the start; by default the model's", .real = &asked.end},
      {"times", "LIST", "report these times too, at most 100000", .parse = parse_times, .target = &asked},
      {"seed", "N", "of the random draws", .integer = &run.seed, .min = 0, .max = INFINITY},
      {"quantiles", "LIST|none", "up to 101, rising from 0 to 1 (default 0.05,0.5,0.95)", .parse = parse_levels,
       .target = &found},
      {"output", "FILE", "write every sample, as .npy or else as CSV", .text = &writer.results_path, .letter = 'o'},
      {"inputs", "FILE.npy", "write every sample's initial values and parameters", .text = &writer.inputs_path},
      {"statistics", "FILE.csv", "write the statistics", .text = &asked.statistics_path},
      {"plot", "FILE", "draw the mean and the band over time, as .png, .svg or .pdf", .text = &asked.plot_path},
      {"plot-state", "NAME", "draw this state alone", .text = &asked.plot_state},
      {"memory", "MB", "the most of the device's memory to take", .real = &run.megabytes, .min = 1, .max = 1e7},
      {.table = stepper_options(&run.engine, ODE_MAX_STEPS)},
      {"absolute-tolerance", "X", "the error allowed in a state near 0; by default the tolerance",
       .real = &run.absolute_tolerance, .positive = true},
      {"max-step", "H", "the longest step, lest one pass over a brief pulse", .real = &run.max_step, .positive = true},
      {0}};
  const command_line line = parse_command(
      &(command_spec){.operands = "MODEL [NAME=SOURCE...]",
                      .least = 1,
                      .most = -1,
                      .summary =
                          "Integrates many samples of an ordinary differential equation, and gives their statistics.",
                      .details = DETAILS,
                      .example = "weft-ensemble pendulum --samples 1e6 --t-end 100\n"
                                 "weft-ensemble lorenz rho=normal:28:1 --t-end 5 --plot band.png\n"
                                 "weft-ensemble --bench small",
                      .options = options,
                      .has_precision = true},
      argc, argv);
  const path_list outputs =
      PATHS(line.json ? "-" : NULL, writer.results_path, writer.inputs_path, asked.statistics_path, asked.plot_path);
  check_files(outputs, PATHS(line.operands[0]));
  bool on_stdout = false;
  for (size_t i = 0; i < outputs.count; i++) on_stdout |= output_is_stdout(outputs.items[i]);
  if (writer.inputs_path && !has_extension(writer.inputs_path, ".npy"))
    usage_error("--inputs takes a .npy file; a CSV --output holds the inputs already");
  if (asked.plot_state && !asked.plot_path) usage_error("--plot-state needs --plot");
  if (!isnan(run.engine.step) && !(isnan(run.absolute_tolerance) && isnan(run.max_step)))
    usage_error("--step leaves no use for --absolute-tolerance or --max-step");

  batch part = {0};
  int plotted = -1;
  bool done = (!rank_is_first() || (output_possible(asked.statistics_path) && plot_possible(asked.plot_path))) &&
              build(&run, &asked, &line, outputs) && find_state(&run.system, asked.plot_state, &plotted) &&
              solve(&run, &part, &found, &writer);
  done = samples_close(&writer, done) &&
         (!asked.statistics_path || !rank_is_first() || report_csv(asked.statistics_path, &run, &found)) &&
         (!line.json || report_json(&run, &found, &part));
  if (done && rank_is_first()) {
    if (!line.json) report_text(on_stdout ? stderr : stdout, &run, &found, asked.time_count ? 0 : run.time_count - 1);
    done = (!asked.plot_path || report_plot(asked.plot_path, &run, &found, plotted)) && report_failures(&run, &found);
  }
  statistics_free(&found);
  model_free(&run.system);
  weft_device_close(run.engine.device);
  return finish(done);
}
