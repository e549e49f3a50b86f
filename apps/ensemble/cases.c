/* Times a batch of pendulums and its summary, and checks both against the exact solution. */
#include "cases.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "statistics.h"

enum { THETA, OMEGA, GRAVITY, LENGTH, INPUTS, CHECKED = 64 };

/* The same in both precisions, so that they do the same work. The error at t = 100 is then about 1e-4. */
static const double TOLERANCE = 1e-5, ALLOWED_ERROR = 1e-3;

/* Of a step: the method's sums for a position and its rate, and eight derivatives. */
enum { OPERATIONS_F32 = 136 + 8 * 18, OPERATIONS_F64 = 136 + 8 * 26 };

typedef struct {
  ensemble run;
  batch part;
  statistics found;
  double *angles;
} pendulums;

/* By Jacobi's elliptic sine, from the arithmetic-geometric mean. */
static double exact_angle(const double inputs[INPUTS], double time) {
  enum { TURNS = 6 };
  const double rate = sqrt(inputs[GRAVITY] / inputs[LENGTH]), modulus = inputs[OMEGA] / (2 * rate);
  double mean = 1, other = sqrt(1 - modulus * modulus), ratios[TURNS];
  for (int i = 0; i < TURNS; i++) {
    const double sum = mean + other;
    ratios[i] = (mean - other) / sum;
    other = sqrt(mean * other);
    mean = sum / 2;
  }
  double amplitude = ldexp(mean * rate * time, TURNS);
  for (int i = TURNS; i-- > 0;) amplitude = (amplitude + asin(ratios[i] * sin(amplitude))) / 2;
  return 2 * asin(modulus * sin(amplitude));
}

static bool solve(void *context) {
  pendulums *it = context;
  return batch_queue(&it->part, 0, it->part.capacity);
}

static bool check_angles(void *context) {
  const pendulums *it = context;
  const batch *part = &it->part;
  weft_stream *stream = it->run.engine.stream;
  bool right = read_reals(stream, batch_row(part, part->results, THETA), it->angles);
  for (size_t k = 0; right && k < CHECKED; k++) {
    const size_t sample = k * (part->count - 1) / (CHECKED - 1);
    double inputs[INPUTS];
    for (size_t i = 0; right && i < INPUTS; i++)
      right = read_reals(stream, weft_slice(part->inputs, i * part->capacity + sample, 1), &inputs[i]);
    right =
        right && benchmark_near("an angle", it->angles[sample], exact_angle(inputs, it->run.system.end), ALLOWED_ERROR);
  }
  return right;
}

static bool summarise(void *context) {
  const pendulums *it = context;
  statistics_queue(&it->found, &it->part);
  return true;
}

static bool check_summary(void *context) {
  const pendulums *it = context;
  const size_t count = it->part.count;
  double sum = 0, last;
  if (!check_angles(context) || !read_reals(it->run.engine.stream, weft_slice(it->found.kept, count - 1, 1), &last))
    return false;
  for (size_t i = 0; i < count; i++) sum += it->angles[i];
  return benchmark_near("the mean", it->found.means[THETA], sum / count, 1e-6) &&
         benchmark_near("the last angle kept", last, it->angles[count - 1], 0) &&
         benchmark_near("the number done", it->found.tally[ODE_DONE], count, 0);
}

static bool build(pendulums *it, const benchmark *bench) {
  ensemble *run = &it->run;
  const double samples[] = {[BENCHMARK_TINY] = 40, [BENCHMARK_SMALL] = 4096, [BENCHMARK_LARGE] = 1 << 19};
  run->samples = (int64_t)ceil(samples[bench->size] * bench->scale);
  run->times = &run->system.end;
  stepper_options(&run->engine, ODE_MAX_STEPS);
  if (!stepper_open(&run->engine, &bench->line, TOLERANCE, TOLERANCE) ||
      !model_load(&run->system, &run->engine, "pendulum", false))
    return false;
  if (bench->size == BENCHMARK_TINY) run->system.end = 1;
  return model_settle(&run->system, &run->samples) && batch_open(&it->part, run) &&
         statistics_open(&it->found, &it->part) && (it->angles = allocate(run->samples, sizeof *it->angles)) &&
         solve(it) && statistics_add(&it->found, &it->part);
}

bool run_cases(benchmark *bench) {
  pendulums it = {.run = {.seed = 1, .time_count = 1, .absolute_tolerance = NAN, .max_step = NAN, .megabytes = 1e6},
                  .found = {.level_count = 1}};
  bool done = build(&it, bench);
  const double samples = (double)it.run.samples, size = (double)weft_type_size(bench->line.precision);
  char problem[64];
  snprintf(problem, sizeof problem, "%.0f samples to t = %g", samples, it.run.system.end);
  benchmark_case next = {.name = "pendulums",
                         .problem = problem,
                         .stream = it.run.engine.stream,
                         .operations = (double)it.found.tally[TALLY_STEPS] *
                                       (size == sizeof(float) ? OPERATIONS_F32 : OPERATIONS_F64),
                         .items = samples,
                         .unit = "samples",
                         .run = solve,
                         .check = check_angles,
                         .context = &it};
  done = done && benchmark_time(bench, &next);
  next.name = "summary";
  next.operations = 0;
  next.bytes = samples * (4 * size + sizeof(int));
  next.run = summarise;
  next.check = check_summary;
  done = done && benchmark_time(bench, &next);
  free(it.angles);
  statistics_free(&it.found);
  model_free(&it.run.system);
  weft_device_close(it.run.engine.device);
  return done;
}
