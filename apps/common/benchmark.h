/* A program's --bench: cases that are checked, warmed up and timed by the device's clock, for `weft bench` to gather.
 *
 *   static bool run_cases(benchmark *bench) {
 *     ... open bench->line.device, and build a problem of bench->size in bench->line.precision ...
 *     return benchmark_time(bench, &(benchmark_case){.name = "step", .problem = "4,096 atoms", .stream = stream,
 *                                                    .bytes = ..., .run = step, .check = is_right, .context = x});
 *   }
 *   int main(int argc, char **argv) {
 *     if (benchmark_wanted(argc, argv)) return benchmark_main(run_cases, NULL, NULL, argc, argv);
 */
#ifndef COMMON_BENCHMARK_H
#define COMMON_BENCHMARK_H

#include <jansson.h>

#include "options.h"

enum { BENCHMARK_VERSION = 1 }; /* of the JSON */
#define BENCHMARK_SECONDS 0.1   /* for each case, by default */
#define BENCHMARK_LEAST_SCALE 1e-3
#define BENCHMARK_MOST_SCALE 100

typedef enum {
  BENCHMARK_TINY,  /* a few groups, run once and not timed: for a simulator such as Oclgrind */
  BENCHMARK_SMALL, /* where launches and caches matter */
  BENCHMARK_LARGE  /* fills a GPU, and leaves a CPU's caches */
} benchmark_size;
extern const char *const benchmark_sizes[]; /* their names, and NULL */

typedef struct {
  command_line line; /* the device and the precision */
  benchmark_size size;
  double scale;  /* multiplies the number of items, to try sizes that nobody tuned for; 1 by default */
  bool portable; /* choose the schedule that every GPU backend can run; Weft itself then replays any graph */
  void *context; /* benchmark_main's */

  /* The rest is benchmark.c's. */
  double seconds;
  bool takes_turns;
  text_list only;
  json_t *results;
  int units; /* the device's */
  bool all_right;
} benchmark;

typedef struct {
  const char *name;    /* short, and the same on every device and at every size: "scatter" */
  const char *problem; /* its size in words, which must be the same on every device: "262,144 particles" */
  const char *variant; /* NULL, or what was chosen for this device: "atomic" */
  weft_stream *stream; /* in which `run` works */

  /* What one `run` does, each 0 if it means nothing here. */
  double bytes;      /* the least that it must read and write */
  double operations; /* on reals; a multiply-add is two */
  double items;      /* counted in `unit` */
  const char *unit;  /* plural: "particle-steps" */

  /* `run` queues the work, and need not wait or look for the stream's failure. `reset` is NULL, or restores the input
   * before each `run` and is not timed; without it, short runs are timed many at once. `check` follows the first `run`.
   * One that gives false has said why. */
  bool (*run)(void *context);
  bool (*reset)(void *context);
  bool (*check)(void *context);
  void *context;
} benchmark_case;

/* Whether the command line has --bench. */
bool benchmark_wanted(int argc, char **argv);

/* The whole main() then. `options` is NULL, or more of the program's own. */
int benchmark_main(bool (*run_cases)(benchmark *), const option_spec *options, void *context, int argc, char **argv);

/* Whether --only lets this case run, to spare building one that would not. */
bool benchmark_includes(const benchmark *bench, const char *name);

/* Adds a case's result. A wrong one gets no time and fails the program in the end, but the next case can run: this
 * gives false only if `run`, `reset` or the device failed. */
bool benchmark_time(benchmark *bench, const benchmark_case *it);

/* Notes that a case cannot run here: "the device has no f64". Gives true. */
bool benchmark_skip(benchmark *bench, const char *name, const char *reason);

/* For a `check`: whether two numbers differ by at most `tolerance`. If not, or for NaN, it says so. */
bool benchmark_near(const char *what, double found, double expected, double tolerance);

/* A time, or a rate such as "31.5 GB/s", in a fitting unit. */
typedef struct {
  char text[64];
} figure_text;
figure_text show_time(double seconds);
figure_text show_rate(double per_second, const char *unit);

#endif
