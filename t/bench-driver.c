/* A program whose --bench has a case of each outcome, for t/55-bench.py. */
#include <unistd.h>

#include "common/benchmark.h"

typedef struct {
  useconds_t nap;
  int runs, resets;
} sleeper;

static bool sleep_once(void *context) {
  sleeper *it = context;
  return ++it->runs == 4 ? usleep(10 * it->nap) == 0 : usleep(it->nap) == 0; /* one outlier, which a median ignores */
}

static bool reset_slowly(void *context) {
  sleeper *it = context;
  return benchmark_near("the number of resets", it->resets++, it->runs, 0) && usleep(20000) == 0;
}

static bool ran_once(void *context) { return benchmark_near("the number of runs", ((sleeper *)context)->runs, 1, 0); }
static bool is_wrong(void *context) { return benchmark_near("the answer", ((sleeper *)context)->runs, 42, 0.5); }

static bool run_cases(benchmark *bench) {
  weft_device *device = weft_device_open(bench->line.device);
  sleeper first = {0}, second = {.nap = 2000};
  benchmark_case it = {.name = "wrong",
                       .problem = "a nap",
                       .stream = weft_stream_create(device),
                       .bytes = 1e6,
                       .run = sleep_once,
                       .check = is_wrong,
                       .context = &first};
  bool done = (it.stream || complain_weft()) && benchmark_time(bench, &it);
  it.name = "nap";
  it.reset = reset_slowly;
  it.check = ran_once;
  it.context = &second;
  done = done && benchmark_time(bench, &it) && benchmark_skip(bench, "absent", "it is not here");
  weft_device_close(device);
  return done;
}

int main(int argc, char **argv) { return benchmark_main(run_cases, NULL, NULL, argc, argv); }
