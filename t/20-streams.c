/* The order of work in streams, events between them, and many host threads. */
#include <pthread.h>

#include "harness.h"

enum { SLOW = 5000000 };
static weft_kernel *named(const char *name) { return kernel("simple.weft", NULL, name); }

static void a_read_waits_for_a_slow_kernel(void) {
  weft_buffer *x = zeros(WEFT_I32, 1);
  OK(weft_launch(stream, named("slow"), weft_range(1), SLOW, x));
  EQUAL(*(int *)download(x), 1);
}

static void work_runs_with_nobody_waiting(void) {
  weft_event *end = MADE(weft_event_create(device));
  OK(weft_launch(stream, named("slow"), weft_range(100), 10000, zeros(WEFT_I32, 100)));
  OK(weft_event_record(end, stream));
  const double start = seconds_now();
  for (bool done = false; !done;) {
    OK(weft_event_query(end, &done));
    CHECK(seconds_now() < start + 60);
  }
}

static void events_time_the_work_between_them(void) {
  weft_event *start = weft_event_create(device), *end = weft_event_create(device);
  weft_kernel *slow = named("slow");
  double seconds;
  bool done = false;
  OK(weft_event_query(end, &done));
  OK(weft_event_wait(end));
  OK(weft_stream_wait_event(stream, end));
  CHECK(done);
  REFUSED(weft_event_elapsed(start, end, &seconds), WEFT_INVALID, "never recorded");
  const double before = seconds_now();
  OK(weft_event_record(start, stream));
  OK(weft_launch(stream, slow, weft_range(1), SLOW, zeros(WEFT_I32, 1)));
  OK(weft_event_record(end, stream));
  OK(weft_event_elapsed(start, end, &seconds));
  /* No processor does a dependent multiplication and addition in a tenth of a nanosecond. */
  CHECK(seconds > 1e-10 * SLOW && seconds <= 1.01 * (seconds_now() - before));
  weft_event_destroy(start);
  weft_event_destroy(end);
}

static void an_event_can_be_recorded_again_and_destroyed_early(void) {
  weft_stream *other = MADE(weft_stream_create(device));
  weft_event *event = MADE(weft_event_create(device));
  weft_buffer *x = zeros(WEFT_I32, 1);
  for (int turn = 0; turn < 20; turn++) {
    weft_stream *now = turn % 2 ? stream : other;
    OK(weft_stream_wait_event(now, event));
    OK(weft_launch(now, named("slow"), weft_range(1), 100000, x));
    OK(weft_event_record(event, now));
  }
  weft_event_destroy(event);
  EQUAL(*(int *)download(x), 20);
  weft_stream_destroy(other);
}

static void an_event_passes_on_a_failure(void) {
  weft_stream *failed = MADE(weft_stream_create(device));
  weft_event *event = MADE(weft_event_create(device));
  weft_launch(failed, named("add"), weft_range(1), 1);
  weft_event_record(event, failed);
  REFUSED(weft_stream_wait(failed), WEFT_INVALID, "kernel add");
  REFUSED(weft_event_wait(event), WEFT_INVALID, "kernel add");
  weft_stream_wait_event(stream, event);
  REFUSED(weft_stream_wait(stream), WEFT_INVALID, "kernel add");
  OK(weft_event_record(event, failed));
  OK(weft_event_wait(event));
  weft_stream_destroy(failed);
}

static void a_stream_can_wait_for_another_devices_event(void) {
  weft_device *cpu = MADE(weft_device_open("cpu"));
  weft_stream *there = weft_stream_create(cpu);
  weft_event *event = weft_event_create(cpu);
  char *host = memory(1 << 24, 1);
  OK(weft_fill(there, weft_buffer_wrap(cpu, WEFT_U8, 1 << 24, host), 9));
  OK(weft_event_record(event, there));
  OK(weft_stream_wait_event(stream, event));
  EQUAL(*(char *)download(upload(WEFT_U8, 1, host + (1 << 24) - 1)), 9);
  weft_device_close(cpu);
}

/* Each step reads one buffer and updates another in a random stream, after the events of their last uses. */
static void random_orders_match_a_serial_model(void) {
  enum { STREAMS = 4, BUFFERS = 5, N = 3000 };
  weft_stream *streams[STREAMS];
  weft_buffer *buffers[BUFFERS];
  weft_event *last_use[BUFFERS];
  uint32_t(*model)[N] = memory(BUFFERS, sizeof *model);
  for (int s = 0; s < STREAMS; s++) streams[s] = weft_stream_create(device);
  for (int b = 0; b < BUFFERS; b++) {
    buffers[b] = zeros(WEFT_U32, N);
    last_use[b] = weft_event_create(device);
  }
  for (int step = 0; step < 1500; step++) {
    weft_stream *in = streams[random_below(STREAMS)];
    const long from = random_below(BUFFERS), to = (from + 1 + random_below(BUFFERS - 1)) % BUFFERS,
               count = random_below(N + 1);
    const uint32_t factor = (uint32_t)random_bits() | 1;
    const bool copies = random_below(8) == 0;
    weft_stream_wait_event(in, last_use[from]);
    weft_stream_wait_event(in, last_use[to]);
    if (copies) weft_copy(in, weft_slice(buffers[to], 0, count), weft_slice(buffers[from], 0, count));
    if (!copies) weft_launch(in, named("combine"), weft_range(count), factor, buffers[from], buffers[to]);
    weft_event_record(last_use[from], in);
    OK(weft_event_record(last_use[to], in));
    if (random_below(100) == 0) OK(weft_stream_wait(in));
    for (long i = 0; i < count; i++)
      model[to][i] = copies ? model[from][i] : model[to][i] * factor + model[from][i] + 1;
  }
  for (int b = 0; b < BUFFERS; b++) {
    OK(weft_stream_wait_event(stream, last_use[b]));
    CHECK(memcmp(download(buffers[b]), model[b], sizeof *model) == 0);
  }
  for (int s = 0; s < STREAMS; s++) weft_stream_destroy(streams[s]);
}

enum { THREADS = 8, TURNS = 200, CELLS = 700 };

typedef struct {
  pthread_t thread;
  int number;
  weft_kernel *add;
  weft_buffer *common;
  bool right;
} caller;

static void *call(void *argument) {
  caller *self = argument;
  weft_stream *own = weft_stream_create(device);
  weft_buffer *x = weft_buffer_create(device, WEFT_I32, CELLS);
  int got[CELLS];
  self->right = true;
  for (int turn = 1; turn <= TURNS; turn++) {
    weft_launch(own, self->add, weft_range(CELLS), self->number, x);
    weft_launch(stream, self->add, weft_range(CELLS), 1, self->common);
    if (turn % 50 == 0) weft_buffer_destroy(weft_buffer_create(device, WEFT_U8, 10));
    if (turn % 5 == 0)
      self->right &= weft_read(own, x, got, sizeof got) == WEFT_OK && got[CELLS - 1] == turn * self->number;
  }
  self->right &= weft_fill(own, x, 1000) == WEFT_OK;
  weft_buffer_destroy(x);
  weft_stream_destroy(own);
  return NULL;
}

static void eight_threads_share_a_kernel_and_a_stream(void) {
  caller callers[THREADS];
  weft_buffer *common = zeros(WEFT_I32, CELLS);
  for (int i = 0; i < THREADS; i++) callers[i] = (caller){.number = i, .add = named("add"), .common = common};
  for (int i = 0; i < THREADS; i++) CHECK(pthread_create(&callers[i].thread, NULL, call, &callers[i]) == 0);
  for (int i = 0; i < THREADS; i++) pthread_join(callers[i].thread, NULL);
  for (int i = 0; i < THREADS; i++) CHECK(callers[i].right);
  const int *got = download(common);
  for (int i = 0; i < CELLS; i++) EQUAL(got[i], THREADS * TURNS);
}

TEST_MAIN(TEST(a_read_waits_for_a_slow_kernel), TEST(work_runs_with_nobody_waiting),
          TEST(events_time_the_work_between_them), TEST(an_event_can_be_recorded_again_and_destroyed_early),
          TEST(an_event_passes_on_a_failure), TEST(a_stream_can_wait_for_another_devices_event),
          TEST(random_orders_match_a_serial_model), TEST(eight_threads_share_a_kernel_and_a_stream))
