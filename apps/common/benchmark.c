/* Checks, warms up and times a program's cases, and prints their results. */
#include "benchmark.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "json.h"

enum { LEAST_SAMPLES = 3, MOST_SAMPLES = 101, MOST_RUNS = 4096 };

/* An event's own cost, some microseconds, must be a small part of a sample. */
static const double SAMPLE_SECONDS = 1e-3;

/* A run this long warms itself up. */
static const double LONG_SECONDS = 0.1;

const char *const benchmark_sizes[] = {"tiny", "small", "large", NULL};

figure_text show_time(double seconds) {
  figure_text shown;
  const int step = seconds >= 0.9995 ? 0 : seconds >= 0.9995e-3 ? 1 : 2;
  const double value = seconds * pow(1e3, step);
  snprintf(shown.text, sizeof shown.text, "%.*f %s", (value < 9.995) + (value < 99.95), value,
           (const char *[]){"s", "ms", "us"}[step]);
  return shown;
}

figure_text show_rate(double per_second, const char *unit) {
  figure_text shown;
  const bool is_symbol = strcmp(unit, "B") == 0 || strcmp(unit, "FLOP") == 0;
  int step = 0;
  for (; per_second >= 999.5 && step < 5; step++) per_second /= 1e3;
  snprintf(shown.text, sizeof shown.text, is_symbol ? "%.3g %s%s/s" : "%.3g%s %s/s", per_second,
           (const char *[]){"", "k", "M", "G", "T", "P"}[step], unit);
  return shown;
}

bool benchmark_near(const char *what, double found, double expected, double tolerance) {
  return fabs(found - expected) <= tolerance ||
         complain("%s is %.17g, not %.17g within %.3g", what, found, expected, tolerance);
}

/* ---- Timing ---- */

typedef struct {
  const benchmark_case *it;
  weft_event *start, *end;
  int runs; /* in each sample */
  int count;
  double samples[MOST_SAMPLES]; /* seconds for one run */
} timing;

static bool take_sample(const timing *clock, double *seconds) {
  const benchmark_case *it = clock->it;
  if (it->reset && !it->reset(it->context)) return false;
  weft_event_record(clock->start, it->stream);
  for (int i = 0; i < clock->runs; i++)
    if (!it->run(it->context)) return false;
  weft_event_record(clock->end, it->stream);
  if (weft_stream_wait(it->stream) != WEFT_OK || weft_event_elapsed(clock->start, clock->end, seconds) != WEFT_OK)
    return complain_weft();
  *seconds /= clock->runs;
  return true;
}

/* Lets clocks rise and caches fill, and finds how many runs a sample needs. */
static bool warm_up(timing *clock, double budget) {
  const double deadline = seconds_now() + budget;
  for (bool grew = true; grew || seconds_now() < deadline;) {
    double seconds;
    if (!take_sample(clock, &seconds)) return false;
    if (seconds > LONG_SECONDS) {
      clock->samples[clock->count++] = seconds;
      break;
    }
    grew = !clock->it->reset && clock->runs < MOST_RUNS && seconds * clock->runs < SAMPLE_SECONDS;
    if (grew) clock->runs *= 2;
  }
  return true;
}

static int by_value(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median(double *values, int count) {
  qsort(values, (size_t)count, sizeof *values, by_value);
  return count ? 0.5 * (values[(count - 1) / 2] + values[count / 2]) : NAN;
}

static bool take_samples(timing *clock, double budget) {
  const double deadline = seconds_now() + budget;
  while (clock->count < LEAST_SAMPLES || (clock->count < MOST_SAMPLES && seconds_now() < deadline))
    if (!take_sample(clock, &clock->samples[clock->count++])) return false;
  return true;
}

/* `weft bench` runs several programs, and lets one at a time go on from the first call of this to the second. */
static bool await_turn(const benchmark *bench) {
  char sign = 0;
  return !bench->takes_turns || (write(STDIN_FILENO, &sign, 1) == 1 && read(STDIN_FILENO, &sign, 1) == 1) ||
         complain("--turns needs 'weft bench' on standard input");
}

/* The spread is the median distance from the median, as a part of it. Both are NaN if there are no samples. */
static void summarise(timing *clock, double *seconds, double *spread) {
  *seconds = median(clock->samples, clock->count);
  for (int i = 0; i < clock->count; i++) clock->samples[i] = fabs(clock->samples[i] - *seconds);
  *spread = median(clock->samples, clock->count) / *seconds;
}

/* ---- Results ---- */

static json_t *add_result(benchmark *bench, const char *name, const char *status) {
  json_t *result =
      json_pack("{s:o s:s s:s s:s}", "name", json_from_text(name), "precision", weft_type_name(bench->line.precision),
                "size", benchmark_sizes[bench->size], "status", status);
  return json_array_append_new(bench->results, result) == 0 || complain("there is no memory left") ? result : NULL;
}

static void print_result(const benchmark_case *it, const char *status, double seconds, double spread) {
  printf("%-18s", it->name);
  if (isnan(seconds)) {
    printf(" %9s", status);
  } else {
    printf(" %9s +-%4.1f%%", show_time(seconds).text, 100 * spread);
    if (it->items > 0) printf("  %s", show_rate(it->items / seconds, it->unit).text);
    if (it->bytes > 0) printf("  %s", show_rate(it->bytes / seconds, "B").text);
    if (it->operations > 0) printf("  %s", show_rate(it->operations / seconds, "FLOP").text);
  }
  printf("  (%s%s%s)\n", it->problem, it->variant ? "; " : "", it->variant ? it->variant : "");
  fflush(stdout);
}

static bool report(benchmark *bench, timing *clock, const char *status) {
  const benchmark_case *it = clock->it;
  double seconds, spread;
  summarise(clock, &seconds, &spread);
  if (!bench->line.json) print_result(it, status, seconds, spread);
  json_t *result = add_result(bench, it->name, status);
  json_object_update_new(result,
                         json_pack("{s:o s:o s:o s:o s:i s:o s:o s:o s:o}", "problem", json_from_text(it->problem),
                                   "variant", json_from_text(it->variant), "seconds", json_from_real(seconds), "spread",
                                   json_from_real(spread), "samples", clock->count, "bytes", json_from_real(it->bytes),
                                   "operations", json_from_real(it->operations), "items", json_from_real(it->items),
                                   "unit", json_from_text(it->unit)));
  return result;
}

bool benchmark_includes(const benchmark *bench, const char *name) {
  for (size_t i = 0; i < bench->only.count; i++)
    if (strcmp(bench->only.items[i], name) == 0) return true;
  return !bench->only.count;
}

bool benchmark_time(benchmark *bench, const benchmark_case *it) {
  if (!benchmark_includes(bench, it->name)) return true;
  weft_device *device = weft_stream_device(it->stream);
  timing clock = {.it = it, .start = weft_event_create(device), .end = weft_event_create(device), .runs = 1};
  bench->units = weft_device_traits(device)->units;
  double first;
  bool works = ((clock.start && clock.end) || complain_weft()) && take_sample(&clock, &first);
  const bool is_right = works && (it->check(it->context) || complain("%s gives a wrong result", it->name));
  if (is_right && bench->size != BENCHMARK_TINY)
    works = await_turn(bench) && warm_up(&clock, 0.25 * bench->seconds) &&
            take_samples(&clock, 0.75 * bench->seconds) && await_turn(bench);
  if (!works) clock.count = 0;
  weft_event_destroy(clock.start);
  weft_event_destroy(clock.end);
  bench->all_right &= is_right;
  return report(bench, &clock, !works ? "failed" : is_right ? "right" : "wrong") && works;
}

bool benchmark_skip(benchmark *bench, const char *name, const char *reason) {
  if (!benchmark_includes(bench, name)) return true;
  if (!bench->line.json) printf("%-18s %9s  (%s)\n", name, "skipped", reason);
  json_object_set_new(add_result(bench, name, "skipped"), "reason", json_from_text(reason));
  return true;
}

/* ---- The command ---- */

bool benchmark_wanted(int argc, char **argv) {
  for (int i = 1; i < argc && strcmp(argv[i], "--") != 0; i++)
    if (strcmp(argv[i], "--bench") == 0 || strncmp(argv[i], "--bench=", strlen("--bench=")) == 0) return true;
  return false;
}

static void parse(benchmark *bench, const option_spec *options, const char *example, int argc, char **argv) {
  int size = -1;
  const option_spec all[] = {
      {"bench", NULL, "the size of the cases; tiny ones are only checked", .choice = &size, .choices = benchmark_sizes,
       .required = true},
      {"only", "NAME", "run just this case; may be repeated", .texts = &bench->only},
      {"scale", "X", "multiply the number of items", .real = &bench->scale, .min = BENCHMARK_LEAST_SCALE,
       .max = BENCHMARK_MOST_SCALE},
      {"seconds", "S", "about how long to time each case", .real = &bench->seconds, .max = 3600},
      {"portable", NULL, "use no driver's graphs, and a schedule that every backend can run", .flag = &bench->portable},
      {"turns", NULL, "time a case only when 'weft bench' allows it", .flag = &bench->takes_turns},
      {.table = options},
      {0}};
  bench->line =
      parse_command(&(command_spec){.summary = "Checks and times the main kernels. 'weft bench' gathers these.",
                                    .example = example,
                                    .options = all,
                                    .has_precision = true},
                    argc, argv);
  bench->size = size;
}

int benchmark_main(bool (*run_cases)(benchmark *), const option_spec *options, void *context, int argc, char **argv) {
  benchmark bench = {.scale = 1, .seconds = BENCHMARK_SECONDS, .context = context, .all_right = true};
  char example[128];
  snprintf(example, sizeof example, "%s --bench small --precision f32", program_invocation_short_name);
  parse(&bench, options, example, argc, argv);
  if (bench.portable) setenv("WEFT_GRAPHS", "0", 1);
  bench.results = json_array();
  bool done = run_cases(&bench);
  if (done && bench.only.count && !json_array_size(bench.results)) done = complain("--only names no case");
  if (bench.line.json)
    done = print_json(json_pack("{s:i s:i s:O}", "version", BENCHMARK_VERSION, "units", bench.units, "results",
                                bench.results)) &&
           done;
  json_decref(bench.results);
  free(bench.only.items);
  return finish(done && bench.all_right);
}
