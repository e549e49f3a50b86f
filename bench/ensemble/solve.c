/* Times one batch of a model, as bench/ensemble/plain.c does for the baseline, and with the same output. */
#include <math.h>
#include <stdlib.h>

#include "common/numbers.h"
#include "ensemble/samples.h"
#include "ensemble/statistics.h"

/* The time covers drawing the inputs and solving. */
static bool measure(batch *part, statistics *found, sample_writer *writer, int repeats) {
  double best = INFINITY;
  for (int repeat = 0; repeat < repeats; repeat++) {
    part->seconds = 0;
    if (!batch_solve(part, 0, part->capacity)) return false;
    best = fmin(best, part->seconds);
  }
  found->tally[TALLY_STEPS] = 0;
  if (!statistics_add(found, part) || !samples_add(writer, part)) return false;
  printf("%g %g\n", best, (double)found->tally[TALLY_STEPS] / part->count);
  return !statistics_failures(found) || complain("some samples failed");
}

int main(int argc, char **argv) {
  ensemble run = {
      .samples = 1 << 20, .seed = 1, .time_count = 1, .absolute_tolerance = NAN, .max_step = NAN, .megabytes = 1e6};
  sample_writer writer = {0};
  int64_t repeats = 5;
  const option_spec options[] = {
      {"samples", "N", "in the batch", .integer = &run.samples, .min = 1, .max = 1e8},
      {"repeats", "N", "of which the best counts", .integer = &repeats, .min = 1, .max = 1e6},
      {"output", "FILE.npy", "the samples, for one tolerance after another", .text = &writer.results_path,
       .letter = 'o'},
      {"inputs", "FILE.npy", "their inputs, likewise", .text = &writer.inputs_path},
      {.table = stepper_options(&run.engine, ODE_MAX_STEPS)},
      {0}};
  const command_line line = parse_command(
      &(command_spec){.operands = "MODEL TOLERANCE...",
                      .least = 2,
                      .most = -1,
                      .summary = "For each tolerance, prints the seconds for a batch and the steps of a sample.",
                      .details = "With --step the operands are lengths of the step.",
                      .example = "solve pendulum 1e-6 1e-7",
                      .options = options,
                      .has_precision = true},
      argc, argv);
  batch part = {0};
  statistics found = {0};
  run.times = &run.system.end;
  bool done = stepper_open(&run.engine, &line, ODE_TOLERANCE_F32, ODE_TOLERANCE_F64) &&
              model_load(&run.system, &run.engine, line.operands[0], false) &&
              model_settle(&run.system, &run.samples) && batch_open(&part, &run) && statistics_open(&found, &part);
  run.samples *= line.operand_count - 1; /* what the files will hold */
  done = done && samples_open(&writer, &part);
  for (int i = 1; done && i < line.operand_count; i++)
    done = (parse_real(line.operands[i], isnan(run.engine.step) ? &run.engine.tolerance : &run.engine.step) ||
            complain("%s is no tolerance", line.operands[i])) &&
           measure(&part, &found, &writer, (int)repeats);
  done = samples_close(&writer, done);
  statistics_free(&found);
  model_free(&run.system);
  weft_device_close(run.engine.device);
  return finish(done);
}
