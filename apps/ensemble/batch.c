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
  const dealing all = {run->samples, most < SEGMENT ? most : SEGMENT};
  *part = (batch){.run = run, .capacity = (size_t)fmin(dealt_count(all, 0), most), .samples.run = all.run};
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
  const size_t left = part->run->samples - (part->start + part->samples.total);
  uint64_t paced = whole_segments(stepper_pace(&part->run->engine, part->solved, part->seconds) + SEGMENT - 1);
  ranks_reduce(RANKS_MIN, WEFT_U64, &paced, 1);
  /* A capacity that holds rank 0's whole share may end within a segment, but then no batch follows. */
  return (size_t)fmin(fmin(paced, part->capacity) * rank_count(), left);
}

bool batch_queue(batch *part, int64_t start, size_t count) {
  const ensemble *run = part->run;
  const stepper *engine = &run->engine;
  part->start = start;
  part->samples.total = (int64_t)count;
  part->first = start + dealt_thing(part->samples, rank_index(), 0);
  part->count = dealt_count(part->samples, rank_index());
  for (size_t input = 0; input < run->system.names.count; input++)
    if (!model_draw(&run->system, engine->stream, input, run->seed, part->first, batch_row(part, part->inputs, input)))
      return false;
  weft_kernel *solve = weft_module_kernel(run->system.module, "solve");
  const weft_extent range = stepper_prepare(engine, solve, part->count);
  weft_launch(engine->stream, solve, range, part->inputs, part->times, part->capacity, part->count, run->time_count,
              run->start, engine->tolerance,
              isnan(run->absolute_tolerance) ? engine->tolerance : run->absolute_tolerance,
              isnan(engine->step) ? 0 : engine->step, isnan(run->max_step) ? INFINITY : run->max_step,
              engine->max_steps, engine->counter, part->results, part->end_times, part->outcomes);
  return true;
}

bool batch_solve(batch *part, int64_t start, size_t count) {
  const double before = seconds_now();
  const bool done =
      batch_queue(part, start, count) && (weft_stream_wait(part->run->engine.stream) == WEFT_OK || complain_weft());
  part->seconds += seconds_now() - before;
  part->solved += (int64_t)part->count;
  return done;
}
