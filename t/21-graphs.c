/* Recording and replaying graphs. */
#include "harness.h"

static weft_kernel *named(const char *name) { return kernel("simple.weft", NULL, name); }

static void launches_copies_and_fills_replay_in_order(void) {
  enum { N = 1000 };
  weft_buffer *x = zeros(WEFT_I32, N), *y = zeros(WEFT_I32, N), *z = zeros(WEFT_I32, N);
  int *pinned = MADE(weft_host_alloc(device, N * sizeof *pinned));
  OK(weft_record_begin(stream));
  weft_write_async(stream, x, pinned, N * sizeof *pinned);
  weft_fill(stream, y, 300);
  weft_fill(stream, weft_slice(y, 0, 10), 0);
  weft_launch(stream, named("sum"), weft_range(N), x, y, z);
  for (int i = 0; i < 700; i++) weft_launch(stream, named("add"), weft_range(N), 1, z);
  weft_copy(stream, x, z);
  weft_read_async(stream, x, pinned, N * sizeof *pinned);
  weft_graph *graph = MADE(weft_record_end(stream));
  EQUAL(*(int *)download(z), 0);
  for (int i = 0; i < N; i++) pinned[i] = i;
  for (int turn = 0; turn < 3; turn++) OK(weft_replay(stream, graph));
  OK(weft_stream_wait(stream));
  for (int i = 0; i < N; i++) EQUAL(pinned[i], i + 3 * (i < 10 ? 700 : 1000));
  weft_graph_destroy(graph);
}

static void live_values_change_between_queued_replays(void) {
  weft_buffer *x = zeros(WEFT_I32, 2), *y = zeros(WEFT_I32, 1);
  struct {
    int scale, shift;
  } line = {1, 0};
  double step = 0;
  int wanted = 0;
  OK(weft_record_begin(stream));
  weft_launch(stream, named("slow"), weft_range(2), 20000, x);
  weft_launch(stream, named("add"), weft_range(2), weft_live(&step), x);
  weft_launch(stream, named("map"), weft_range(2), weft_live(&line), x);
  weft_fill(stream, y, weft_live(&step));
  weft_graph *graph = MADE(weft_record_end(stream));
  for (int turn = 0; turn < 50; turn++) {
    step = (double)random_below(3);
    line.scale = turn % 2 ? 1 : -1;
    line.shift = turn / 4;
    wanted = line.scale * (wanted + 1 + (int)step) + line.shift;
    OK(weft_replay(stream, graph));
  }
  EQUAL(((int *)download(x))[1], wanted);
  EQUAL(*(int *)download(y), step);
  step = 0.5;
  REFUSED(weft_replay(stream, graph), WEFT_INVALID, "parameter n", "0.5 does not fit");
  weft_graph_destroy(graph);
}

static void a_live_value_reaches_a_launch_that_is_cut_into_pieces(void) {
  enum { DEPTH = 65536 * 64 + 1 };
  weft_module *module = weft_module_from_string(
      device, "deep", "KERNEL(k, VALUE(int, n), INOUT(int, x)) { EACH_INDEX(i, j, k) x[k] += n; }", NULL);
  weft_buffer *x = zeros(WEFT_I32, DEPTH);
  int n = 0;
  weft_record_begin(stream);
  weft_launch(stream, weft_module_kernel(module, "k"), weft_range(1, 1, DEPTH), weft_live(&n), x);
  weft_graph *graph = MADE(weft_record_end(stream));
  for (n = 1; n <= 3; n++) OK(weft_replay(stream, graph));
  const int *got = download(x);
  CHECK(got[0] == 6 && got[DEPTH - 1] == 6);
  weft_graph_destroy(graph);
}

static void graphs_nest_and_keep_what_they_use(void) {
  weft_module *module = weft_module_from_string(
      device, "own", "KERNEL(k, VALUE(int, n), INOUT(int, x)) { EACH_INDEX(i) x[i] += n; }", NULL);
  weft_buffer *hidden = weft_buffer_create(device, WEFT_I32, 1), *out = zeros(WEFT_I32, 1);
  weft_stream *recorder = weft_stream_create(device);
  int n = 0;
  weft_record_begin(recorder);
  weft_launch(recorder, weft_module_kernel(module, "k"), weft_range(1), weft_live(&n), hidden);
  weft_graph *inner = weft_record_end(recorder);
  weft_record_begin(recorder);
  weft_replay(recorder, inner);
  weft_replay(recorder, inner);
  weft_copy(recorder, out, hidden);
  weft_graph *outer = MADE(weft_record_end(recorder));
  weft_graph_destroy(inner);
  weft_module_destroy(module);
  weft_buffer_destroy(hidden);
  weft_stream_destroy(recorder);
  for (n = 1; n <= 4; n++) OK(weft_replay(stream, outer));
  weft_graph_destroy(outer);
  EQUAL(*(int *)download(out), 20);
}

static void calls_that_cannot_be_recorded_are_errors(void) {
  weft_buffer *x = zeros(WEFT_I32, 1);
  weft_event *event = MADE(weft_event_create(device));
  int host = 0;
  for (int which = 0; which < 7; which++) {
    context("call %d", which);
    OK(weft_record_begin(stream));
    OK(weft_fill(stream, x, -1));
    if (which == 0) weft_read(stream, x, &host, sizeof host);
    if (which == 1) weft_write(stream, x, &host, sizeof host);
    if (which == 2) weft_write_async(stream, x, &host, sizeof host);
    if (which == 3) weft_stream_wait(stream);
    if (which == 4) weft_event_record(event, stream);
    if (which == 5) weft_stream_wait_event(stream, event);
    if (which == 6) weft_record_begin(stream);
    NOT_MADE(weft_record_end(stream), WEFT_INVALID, "cannot be recorded");
    EQUAL(*(int *)download(x), 0);
  }
  NOT_MADE(weft_record_end(stream), WEFT_INVALID, "not recording");
  OK(weft_record_begin(stream));
  OK(weft_replay(stream, weft_record_end(stream)));
}

TEST_MAIN(TEST(launches_copies_and_fills_replay_in_order), TEST(live_values_change_between_queued_replays),
          TEST(a_live_value_reaches_a_launch_that_is_cut_into_pieces), TEST(graphs_nest_and_keep_what_they_use),
          TEST(calls_that_cannot_be_recorded_are_errors))
