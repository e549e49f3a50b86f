/* Long runs leave the process's memory flat. */
#include <unistd.h>

#include "harness.h"

static double resident_megabytes(void) {
  char line[256];
  FILE *file = MADE(fopen("/proc/self/statm", "re"));
  const char *pages = fgets(line, sizeof line, file) ? strchr(line, ' ') : NULL;
  fclose(file);
  return strtod(MADE(pages), NULL) * (double)sysconf(_SC_PAGESIZE) / 1e6;
}

/* A CPU behind a driver is a hundred times slower at these, and gets fewer. */
static long scaled(long count) { return traits->info.is_gpu || traits->host_memory ? count : count / 50; }

/* The first tenth fills the pools and queues. */
static void check_flat(long count, void (*step)(void)) {
  double before = 0;
  for (long i = 0; i < count; i++) {
    step();
    if (i % 256 == 0) OK(weft_stream_wait(stream));
    if (i == count / 10) before = resident_megabytes();
  }
  OK(weft_stream_wait(stream));
  const double growth = resident_megabytes() - before;
  if (growth > 4) FAIL("%ld steps took %.1f MB more", count, growth);
}

static weft_kernel *add;
static weft_buffer *total;
static weft_graph *graph;
static weft_event *event;
static int live;

static void launch(void) { weft_launch(stream, add, weft_range(1), 1, total); }

static void a_million_launches(void) {
  add = kernel("simple.weft", NULL, "add");
  total = zeros(WEFT_I32, 1);
  check_flat(scaled(1000000), launch);
  EQUAL(*(int *)download(total), scaled(1000000));
}

static void replay(void) {
  live = 1 - live;
  weft_replay(stream, graph);
  weft_event_record(event, stream);
}

static void replays_with_live_arguments_and_events(void) {
  add = kernel("simple.weft", NULL, "add");
  total = zeros(WEFT_I32, 1);
  event = MADE(weft_event_create(device));
  weft_record_begin(stream);
  weft_launch(stream, add, weft_range(1), weft_live(&live), total);
  graph = MADE(weft_record_end(stream));
  check_flat(scaled(200000), replay);
  EQUAL(*(int *)download(total), scaled(100000));
}

static void load(void) {
  weft_module_destroy(
      MADE(weft_module_from_string(device, "one", "KERNEL(one, OUT(int, x)) { EACH_INDEX(i) x[i] = 1; }", "")));
}

static void ten_thousand_module_loads(void) { check_flat(scaled(10000), load); }

TEST_MAIN(TEST(a_million_launches), TEST(replays_with_live_arguments_and_events), TEST(ten_thousand_module_loads))
