/* <weft/ode.weft> against exact solutions: its orders, its events and outputs, and the ways a trajectory can end. */
#include "../kernels/lib/ode_codes.weft"
#include "harness.h"
#include "kernels/stepper.h"

typedef struct {
  bool single, fixed;
  int method;
  double start, end, tolerance, step;
} run;

typedef struct {
  double (*ends)[END_FIELDS], (*outputs)[OUTPUTS];
} solution;

static weft_kernel *variant(run how, const char *name) {
  if (!how.single && !traits->has_f64) skip("the device has no f64");
  const int items = traits->info.is_gpu || traits->host_memory ? 32 : 1;
  return kernel("stepper.weft",
                format("-Dreal=%s -DODE_METHOD=%d -DODE_FIXED_STEP=%d -DITEMS=%d", how.single ? "float" : "double",
                       how.method ? how.method : ODE_VERN7, how.fixed, items),
                name);
}

static weft_buffer *upload_reals(run how, size_t count, const double *values) {
  float *narrow = memory(count, sizeof *narrow);
  for (size_t i = 0; i < count; i++) narrow[i] = (float)values[i];
  return how.single ? upload(WEFT_F32, count, narrow) : upload(WEFT_F64, count, values);
}

static void *download_reals(weft_buffer *buffer) {
  if (weft_buffer_type(buffer) == WEFT_F64) return download(buffer);
  const float *narrow = download(buffer);
  double *values = memory(weft_buffer_count(buffer), sizeof *values);
  for (size_t i = 0; i < weft_buffer_count(buffer); i++) values[i] = narrow[i];
  return values;
}

/* Fewer items than jobs, so that they are refilled. Each job must finish once, and nothing beyond them be written. */
static solution solve(run how, int count, const double *jobs) {
  const weft_type type = how.single ? WEFT_F32 : WEFT_F64;
  weft_buffer *ends = zeros(type, (count + 1) * END_FIELDS), *outputs = zeros(type, (count + 1) * OUTPUTS);
  OK(weft_fill(stream, outputs, NAN));
  OK(weft_launch(stream, variant(how, "solve"), weft_range(64), upload_reals(how, 2 * count, jobs), count, how.start,
                 how.end, how.tolerance, how.step, zeros(WEFT_I32, 1), ends, outputs));
  const solution found = {download_reals(ends), download_reals(outputs)};
  for (int job = 0; job <= count; job++) {
    EQUAL(found.ends[job][END_CALLS], job < count);
    for (int i = 0; i < OUTPUTS; i++) EQUAL(!isnan(found.outputs[job][i]), i < found.ends[job][END_OUTPUTS]);
  }
  return found;
}

static solution solve_one(run how, int kind, double number) { return solve(how, 1, (double[]){kind, number}); }

static double output_time(run how, int index) { return how.start + (how.end - how.start) * index / (OUTPUTS - 1); }

static double driven_error(run how) {
  const solution found = solve_one(how, how.method == ODE_RKN8 ? FORCED : DRIVEN, 0);
  double worst = 0;
  EQUAL(found.ends[0][END_STATUS], ODE_DONE);
  EQUAL(found.ends[0][END_OUTPUTS], OUTPUTS);
  for (int i = 0; i < OUTPUTS; i++) worst = fmax(worst, fabs(found.outputs[0][i] - 2 / (2 - sin(output_time(how, i)))));
  if (how.fixed) EQUAL(found.ends[0][END_STEPS], round(how.end / how.step));
  return worst;
}

/* The outputs fall inside the steps, so this holds only if the interpolant's order keeps up. */
static void fixed_steps_converge_at_the_order_of_the_method(void) {
  const int methods[] = {ODE_TSIT5, ODE_VERN7, ODE_RKN8};
  for (size_t i = 0; i < LENGTH(methods); i++) {
    const int method = methods[i];
    const double step = method == ODE_RKN8 ? 0.4 : 0.2; /* so that the error stays above the rounding */
    context("order %d", method);
    const double coarse = driven_error((run){.fixed = true, .method = method, .end = 6, .step = step});
    const double fine = driven_error((run){.fixed = true, .method = method, .end = 6, .step = step / 4});
    NEAR(log2(coarse / fine) / 2, method, 0.6);
  }
}

static void errors_follow_the_tolerance(void) {
  for (int digits = 4; digits <= 12; digits += 2) {
    context("1e-%d", digits);
    CHECK(driven_error((run){.end = 6, .tolerance = pow(10, -digits)}) < 30 * pow(10, -digits));
    CHECK(driven_error((run){.method = ODE_RKN8, .end = 6, .tolerance = pow(10, -digits)}) < 30 * pow(10, -digits));
  }
  CHECK(driven_error((run){.end = 6}) < 30 * ODE_TOLERANCE_F64);
}

static void f32_meets_its_default_tolerance(void) {
  CHECK(driven_error((run){.single = true, .end = 6}) < 30 * ODE_TOLERANCE_F32);
  /* Neither the rounding of the weights nor that of the time may build up over 50 periods. */
  const run far = {.single = true, .start = 4096, .end = 4196, .tolerance = 3e-7};
  NEAR(solve_one(far, SPRING, 3.125).ends[0][END_X], cos(312.5), 2e-5);
}

static void time_can_run_backwards_or_not_at_all(void) {
  CHECK(driven_error((run){.end = -6}) < 30 * ODE_TOLERANCE_F64);
  EQUAL(driven_error((run){.end = 0}), 0);
  const double *end = solve_one((run){.start = 5, .end = -5}, LEVELS, 0).ends[0];
  EQUAL(end[END_STATUS], ODE_EVENT);
  NEAR(end[END_T], 5 - M_PI / 3, 1e-8);
}

static void the_earliest_event_of_a_step_wins(void) {
  const double levels[] = {0.4999, 0.5001, 0.5, 0.999, -2};
  for (size_t i = 0; i < LENGTH(levels); i++) {
    context("level %g", levels[i]);
    const run how = {.end = 3.7};
    const double *end = solve_one(how, LEVELS, levels[i]).ends[0], time = acos(fmax(levels[i], 0.5));
    EQUAL(end[END_STATUS], ODE_EVENT);
    EQUAL(end[END_EVENTS], 2 * (levels[i] <= 0.5) + 4 * (levels[i] >= 0.5));
    NEAR(end[END_T], time, 1e-8);
    EQUAL(end[END_OUTPUTS], floor(time / output_time(how, 1)) + 1);
  }
}

static void an_event_that_changes_nothing_fires_once(void) {
  double jobs[200][2];
  for (size_t i = 0; i < LENGTH(jobs); i++) jobs[i][0] = COUNTED, jobs[i][1] = 1 + i / 32.0;
  for (int single = 0; single <= 1; single++) {
    const solution found = solve((run){.single = single, .end = 20}, LENGTH(jobs), jobs[0]);
    for (size_t i = 0; i < LENGTH(jobs); i++) {
      context("job %zu in %s", i, single ? "f32" : "f64");
      EQUAL(found.ends[i][END_CROSSINGS], floor(20 * jobs[i][1] / (2 * M_PI) + 0.75));
      NEAR(found.ends[i][END_X], cos(20 * jobs[i][1]), single ? 1e-3 : 1e-7);
    }
  }
}

/* The method is exact for a parabola, so one step can hold a whole flight. The bounces are at 1, 2, 2.5 and 2.75. */
static void an_event_can_change_the_state(void) {
  const double *end = solve_one((run){.end = 2.8125}, BALL, 0.5).ends[0];
  EQUAL(end[END_STATUS], ODE_DONE);
  EQUAL(end[END_CROSSINGS], 4);
  NEAR(end[END_X], 1.0 / 256, 1e-9);
}

static void nystroms_method_takes_events_and_runs_backwards(void) {
  const run how = {.method = ODE_RKN8, .end = 2.8125};
  NEAR(solve_one(how, BALL, 0.5).ends[0][END_X], 1.0 / 256, 1e-9);
  NEAR(solve_one(how, LEVELS, 0).ends[0][END_T], M_PI / 3, 1e-9);
  CHECK(driven_error((run){.method = ODE_RKN8, .end = -6}) < 30 * ODE_TOLERANCE_F64);
}

/* Neither a force that needs the rate, nor a position whose derivative is not its rate, may pass as a result. */
static void nystroms_method_fails_on_other_equations(void) {
  const run how = {.method = ODE_RKN8, .end = 0.5};
  EQUAL(solve_one(how, DAMPED, 0).ends[0][END_STATUS], ODE_NOT_FINITE);
  EQUAL(solve_one(how, SINGULAR, 0).ends[0][END_STATUS], ODE_NOT_FINITE);
  EQUAL(solve_one((run){.end = 0.5}, DAMPED, 0).ends[0][END_STATUS], ODE_DONE);
}

static void check_mixed_batch(bool single) {
  enum { COUNT = 333 };
  const double odd[][2] = {{SINGULAR, 0}, {UNDEFINED, 1.5}, {UNDEFINED, -1}, {SPRING, 1e5}, {SPRING, NAN}};
  const int statuses[] = {ODE_STEP_TOO_SMALL, ODE_NOT_FINITE, ODE_NOT_FINITE, ODE_TOO_MANY_STEPS, ODE_NOT_FINITE};
  const double times[] = {1, 1.5, 0, 0, 0};
  double jobs[COUNT][2];
  for (int i = 0; i < COUNT; i++) {
    jobs[i][0] = i % 50 < 5 ? odd[i % 50][0] : SPRING;
    jobs[i][1] = i % 50 < 5 ? odd[i % 50][1] : i / 16.0;
  }
  const run how = {.single = single, .end = 2};
  const solution found = solve(how, COUNT, jobs[0]);
  for (int i = 0; i < COUNT; i++) {
    context("job %d in %s", i, single ? "f32" : "f64");
    EQUAL(found.ends[i][END_STATUS], i % 50 < 5 ? statuses[i % 50] : ODE_DONE);
    NEAR(found.ends[i][END_T], i % 50 < 5 ? times[i % 50] : 2, 0.1);
    if (i % 50 >= 5) NEAR(found.ends[i][END_X], cos(2 * jobs[i][1]), single ? 1e-3 : 1e-7);
    if (i % 50 == 3) EQUAL(found.ends[i][END_STEPS], MOST_STEPS);
  }
  /* Its neighbours do not change a bit of a trajectory. */
  EQUAL(solve(how, 1, jobs[107]).ends[0][END_X], found.ends[107][END_X]);
}

static void failed_and_slow_trajectories_leave_the_rest_alone(void) {
  check_mixed_batch(true);
  check_mixed_batch(false);
  EQUAL(solve_one((run){.fixed = true, .end = 2, .step = 0.1}, UNDEFINED, 1).ends[0][END_STATUS], ODE_NOT_FINITE);
}

static void any_number_of_jobs_is_solved(void) {
  const int counts[] = {0, 1, 31, 32, 33, 64, 65};
  for (size_t i = 0; i < LENGTH(counts); i++) {
    context("%d jobs", counts[i]);
    const solution found = solve((run){.single = true, .end = 1}, counts[i], memory(2 * counts[i], sizeof(double)));
    for (int job = 0; job < counts[i]; job++) EQUAL(found.ends[job][END_X], 1);
  }
}

static void the_quick_sine_keeps_its_bound(void) {
  enum { COUNT = 20000 };
  for (int single = 1; single >= 0; single--) {
    const run how = {.single = single};
    const double limit = single ? 1e6 : 1e13, bound = single ? 0x1p-22 : 0x1p-51;
    double *x = memory(COUNT, sizeof *x);
    for (int i = 0; i < COUNT; i++) x[i] = random_between(-1, 1) * pow(limit, random_between(-0.2, 1));
    const double edges[] = {1.0001, -1.0001, 30, -30, 1e20, -INFINITY, NAN, 1, -1};
    enum { BEYOND = LENGTH(edges) - 2 };
    for (size_t i = 0; i < LENGTH(edges); i++) x[i] = edges[i] * limit;
    weft_buffer *given = upload_reals(how, COUNT, x), *sines = upload_reals(how, COUNT, x),
                *cosines = upload_reals(how, COUNT, x);
    OK(weft_launch(stream, variant(how, "sines"), weft_range(COUNT), given, sines, cosines));
    const double *at = download_reals(given), *sine = download_reals(sines), *cosine = download_reals(cosines);
    for (int i = 0; i < BEYOND; i++) CHECK(isnan(sine[i]) && isnan(cosine[i]));
    for (int i = BEYOND; i < COUNT; i++) {
      NEAR(sine[i], sinl(at[i]), bound);
      NEAR(cosine[i], cosl(at[i]), bound);
    }
  }
}

TEST_MAIN(TEST(fixed_steps_converge_at_the_order_of_the_method), TEST(errors_follow_the_tolerance),
          TEST(f32_meets_its_default_tolerance), TEST(time_can_run_backwards_or_not_at_all),
          TEST(the_earliest_event_of_a_step_wins), TEST(an_event_that_changes_nothing_fires_once),
          TEST(an_event_can_change_the_state), TEST(nystroms_method_takes_events_and_runs_backwards),
          TEST(nystroms_method_fails_on_other_equations), TEST(failed_and_slow_trajectories_leave_the_rest_alone),
          TEST(any_number_of_jobs_is_solved), TEST(the_quick_sine_keeps_its_bound))
