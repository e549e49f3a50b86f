/* The cases that time the library itself: transfers, launches, graphs and the algorithms. */
#include <math.h>

#include "basics.h"

enum { LAUNCHES = 100 };

static void count_as(workbench *on, double items, const char *unit) {
  on->timed.items = items;
  on->timed.unit = unit;
}

/* ---- Transfers. Their bytes are items, since the device's bandwidth is not what limits them. ---- */

static size_t used_bytes(const workbench *on) { return (size_t)on->count * weft_type_size(on->real); }
static void run_upload(workbench *on) { weft_write_async(on->stream, used(on, on->out), on->pinned, used_bytes(on)); }
static void run_download(workbench *on) {
  weft_read_async(on->stream, used(on, on->first), on->pinned, used_bytes(on));
}
static double expect_input(workbench *on, long i) { return (void)on, input_at(i); }

static void prepare_download(workbench *on) {
  use_elements(on, on->capacity / 4, 0);
  count_as(on, (double)used_bytes(on), "B");
  on->pinned = weft_host_alloc(weft_stream_device(on->stream), used_bytes(on));
}

static void prepare_upload(workbench *on) {
  prepare_download(on);
  run_download(on);
}

static bool check_download(workbench *on) {
  run_upload(on);
  return check_output(on);
}

/* ---- Launches ---- */

static void run_launches(workbench *on) {
  weft_kernel *kernel = kernel_of(on, "increment");
  for (int i = 0; i < LAUNCHES; i++) weft_launch(on->stream, kernel, weft_range(1), used(on, on->out));
}

static void prepare_launches(workbench *on) {
  on->count = 1;
  count_as(on, LAUNCHES, "launches");
  snprintf(on->problem, sizeof on->problem, "%d kernels of one item", LAUNCHES);
  weft_fill(on->stream, used(on, on->out), 0);
}

static double expect_launches(workbench *on, long i) { return (void)i, on->timed.items; }

static void prepare_graph(workbench *on) {
  prepare_launches(on);
  weft_record_begin(on->stream);
  run_launches(on);
  on->graph = weft_record_end(on->stream);
}

static void run_graph(workbench *on) { weft_replay(on->stream, on->graph); }

static void prepare_round_trip(workbench *on) {
  prepare_launches(on);
  count_as(on, 1, "launches");
  snprintf(on->problem, sizeof on->problem, "a launch and its wait");
}

static void run_round_trip(workbench *on) {
  weft_launch(on->stream, kernel_of(on, "increment"), weft_range(1), used(on, on->out));
  on->has_failed = weft_stream_wait(on->stream) != WEFT_OK;
}

/* ---- Algorithms ---- */

static void prepare_sum(workbench *on) {
  use_elements(on, on->capacity, 1);
  on->timed.operations = (double)on->count;
  on->count = 1;
}

static void run_sum(workbench *on) { weft_reduce(on->stream, WEFT_SUM, used(on, on->out), on->first); }

static double expect_scan(workbench *on, long i) {
  double sum = on->sum;
  for (; on->cursor <= i; on->cursor++) sum += input_at(on->cursor);
  return on->sum = sum;
}

static double expect_sum(workbench *on, long i) { return (void)i, expect_scan(on, on->capacity - 1); }

static void prepare_scan(workbench *on) {
  use_elements(on, on->capacity, 2);
  on->timed.operations = (double)on->count;
}

static void run_scan(workbench *on) { weft_inclusive_scan(on->stream, on->out, on->first); }

static void prepare_select(workbench *on) {
  use_elements(on, on->capacity, 1.5);
  on->timed.bytes += sizeof(uint32_t) * (double)on->count;
  on->count = 0;
  for (long i = 0; i < on->capacity; i++) on->count += flag_at(i);
}

static void run_select(workbench *on) {
  weft_select(on->stream, on->out, weft_slice(on->words, 0, 1), on->first, on->flags);
}

static double expect_select(workbench *on, long i) {
  for (; on->found <= i; on->cursor++) on->found += flag_at(on->cursor);
  return input_at(on->cursor - 1);
}

static bool check_select(workbench *on) {
  uint32_t count;
  return (weft_read(on->stream, weft_slice(on->words, 0, 1), &count, sizeof count) == WEFT_OK || complain_weft()) &&
         benchmark_near("the count", count, (double)on->count, 0) && check_output(on);
}

static void prepare_sort(workbench *on) {
  use_elements(on, on->capacity / SORTED_PART, 0);
  count_as(on, (double)on->count, "pairs");
}

static void reset_sort(workbench *on) {
  weft_launch(on->stream, kernel_of(on, "make_pairs"), weft_range(on->count), on->out, on->words);
}

static void run_sort(workbench *on) { weft_sort_pairs(on->stream, used(on, on->out), on->words, NULL); }

/* Pairs of the input that rise strictly are all different, so they are all of them. */
static bool follows_last_pair(workbench *on, long i, double key, uint32_t value) {
  const bool rises = i == 0 || key > on->last_key || (key == on->last_key && value > on->last_value);
  on->last_key = key;
  on->last_value = value;
  return (rises && value < on->count && key == key_at(value)) || complain("pair %ld is out of place", i);
}

static bool check_sort(workbench *on) { return walk_output(on, true, follows_last_pair); }

const basic_case runtime_cases[] = {
    {"upload", prepare_upload, run_upload, .expected = expect_input},
    {"download", prepare_download, run_download, .expected = expect_input, .check = check_download},
    {"round trip", prepare_round_trip, run_round_trip, .expected = expect_launches, .has_one_size = true},
    {"launches", prepare_launches, run_launches, .expected = expect_launches, .has_one_size = true},
    {"graph", prepare_graph, run_graph, .expected = expect_launches, .has_one_size = true},
    {"sum", prepare_sum, run_sum, .expected = expect_sum},
    {"scan", prepare_scan, run_scan, .expected = expect_scan},
    {"select", prepare_select, run_select, .expected = expect_select, .check = check_select},
    {"sort", prepare_sort, run_sort, .reset = reset_sort, .check = check_sort},
    {0}};
