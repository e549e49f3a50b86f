/* Sizes the batches to fit the memory, and solves them. */
#include "batch.h"

#include <math.h>

/* The rest is for the quantiles' samples and their sorting. */
static const double MEMORY_PART = 0.4;

/* Whole segments, so that the sums do not depend on how the run was cut into batches. */
static size_t whole_segments(size_t count) { return count < SEGMENT ? count : count / SEGMENT * SEGMENT; }

bool batch_open(batch *part, const ensemble *run) {
  /* A model with no parameters still reads one. */
  const size_t inputs = run->system.names.count + 1, rows = ensemble_rows(run);
  const size_t most = whole_segments((size_t)fmin(ensemble_reals(run, MEMORY_PART) / (inputs + rows + 2.0), 1 << 28));
  if (!most) return complain("one sample's %zu values do not fit in --memory %g", rows, run->megabytes);
  *part = (batch){.run = run, .capacity = (size_t)run->samples < most ? (size_t)run->samples : most};
  weft_device *device = run->engine.device;
  part->inputs = weft_buffer_create(device, run->engine.precision, inputs * part->capacity);
  part->times = weft_buffer_create(device, run->engine.precision, run->time_count);
  part->results = weft_buffer_create(device, run->engine.precision, rows * part->capacity);
  part->end_times = weft_buffer_create(device, run->engine.precision, part->capacity);
  part->outcomes = weft_buffer_create(device, WEFT_I32, part->capacity);
  if (!part->inputs || !part->times || !part->results || !part->end_times || !part->outcomes) return complain_weft();
  return write_reals(run->engine.stream, weft_whole(part->times), run->times);
}

size_t batch_next_count(const batch *part) {
  const size_t done = part->first + part->count, left = part->run->samples - done;
  const size_t paced = whole_segments(stepper_pace(&part->run->engine, done, part->seconds) + SEGMENT - 1);
  return (size_t)fmin(fmin(paced, part->capacity), left);
}

bool batch_solve(batch *part, int64_t first, size_t count) {
  const ensemble *run = part->run;
  const stepper *engine = &run->engine;
  const double start = seconds_now();
  part->first = first;
  part->count = count;
  for (size_t input = 0; input < run->system.names.count; input++)
    if (!model_draw(&run->system, engine->stream, input, run->seed, first, batch_row(part, part->inputs, input)))
      return false;
  weft_kernel *solve = weft_module_kernel(run->system.module, "solve");
  const weft_extent range = stepper_prepare(engine, solve, count);
  weft_launch(engine->stream, solve, range, part->inputs, part->times, part->capacity, count, run->time_count,
              run->start, engine->tolerance,
              isnan(run->absolute_tolerance) ? engine->tolerance : run->absolute_tolerance,
              isnan(engine->step) ? 0 : engine->step, isnan(run->max_step) ? INFINITY : run->max_step,
              engine->max_steps, engine->counter, part->results, part->end_times, part->outcomes);
  const bool done = weft_stream_wait(engine->stream) == WEFT_OK || complain_weft();
  part->seconds += seconds_now() - start;
  return done;
}
