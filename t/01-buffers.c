/* Buffers, slices, copies and fills. */
#include "numbers.h"

static void new_buffers_are_zero(void) {
  for (size_t count = 0; count < 1000000; count = 31 * count + 1) {
    weft_buffer *used = MADE(weft_buffer_create(device, WEFT_U8, count));
    OK(weft_fill(stream, used, 255));
    weft_buffer_destroy(used);
    const char *got = download(zeros(WEFT_U8, count));
    for (size_t i = 0; i < count; i++) EQUAL(got[i], 0);
  }
}

static void sizes_that_cannot_be_are_refused(void) {
  NOT_MADE(weft_buffer_create(device, WEFT_F64, SIZE_MAX / 8 + 2), WEFT_INVALID, "overflows");
  NOT_MADE(weft_buffer_create(device, WEFT_F32, (size_t)-1), WEFT_INVALID, "overflows");
  NOT_MADE(weft_buffer_create(device, WEFT_U8, 1UL << 60), WEFT_NO_MEMORY, "cannot hold", "1152921504606846976 bytes");
  NOT_MADE(weft_buffer_create(device, 77, 1), WEFT_INVALID, "no element type");
  NOT_MADE(weft_buffer_create(device, weft_struct_type(0), 1), WEFT_INVALID, "no element type");
  NOT_MADE(weft_host_alloc(device, 1UL << 60), WEFT_NO_MEMORY, "cannot be pinned");
  EQUAL(weft_buffer_count(zeros(WEFT_F32, 1000)), 1000);
}

static void wrong_spans_are_refused(void) {
  weft_buffer *x = zeros(WEFT_I32, 10), *y = zeros(WEFT_U32, 10);
  int host[20] = {0};
  REFUSED(weft_read(stream, weft_slice(x, 8, 3), host, 4), WEFT_INVALID, "3 elements from 8", "past the end");
  REFUSED(weft_read(stream, weft_slice(x, 2, SIZE_MAX), host, 4), WEFT_INVALID, "past the end");
  REFUSED(weft_write(stream, x, host, sizeof host), WEFT_INVALID, "80 bytes", "past the end");
  REFUSED(weft_write(stream, x, host, 10), WEFT_INVALID, "no whole number of i32");
  REFUSED(weft_copy(stream, x, y), WEFT_INVALID, "i32", "u32");
  REFUSED(weft_copy(stream, weft_slice(x, 0, 5), weft_slice(x, 4, 5)), WEFT_INVALID, "overlap");
  REFUSED(weft_fill(stream, weft_cast(weft_slice(x, 0, 3), WEFT_I64), 0), WEFT_INVALID, "no whole number of i64");
  REFUSED(weft_fill(stream, weft_cast(weft_slice(x, 1, 2), WEFT_I64), 0), WEFT_INVALID, "not aligned");
  REFUSED(weft_fill(stream, y, -1), WEFT_INVALID, "-1 does not fit u32");
}

static void fills_of_each_type_keep_to_their_slice(void) {
  for (const weft_type *type = (weft_type[]){WEFT_I8, WEFT_U16, WEFT_I64, WEFT_F32, 0}; *type; type++) {
    weft_buffer *x = zeros(*type, 1000);
    OK(weft_fill(stream, weft_slice(x, 3, 990), 7));
    OK(weft_fill(stream, weft_slice(x, 5, 900), 0));
    const long double *got = download_numbers(x);
    for (int i = 0; i < 1000; i++) EQUAL(got[i], 7 * (i >= 3 && i < 993 && (i < 5 || i >= 905)));
  }
  const char word[6] = "weft!";
  weft_buffer *words = zeros(weft_struct_type(sizeof word), 3);
  OK(weft_fill(stream, weft_slice(words, 1, 2), weft_struct(&word)));
  CHECK(memcmp(download(words), "\0\0\0\0\0\0weft!\0weft!", 18) == 0);
}

static void random_copies_match_a_model(void) {
  enum { N = 400000 };
  unsigned char *model = memory(2 * N, 1), *pinned = MADE(weft_host_alloc(device, N));
  weft_buffer *x = zeros(WEFT_U8, 2 * N);
  for (int i = 0; i < N; i++) pinned[i] = (unsigned char)random_bits();
  for (int turn = 0; turn < 200; turn++) {
    const long count = random_below(N >> random_below(16)), side = random_below(2);
    const long to = side * N + random_below(N - count), from = !side * N + random_below(N - count);
    const weft_span span = weft_slice(x, to, count);
    const long action = random_below(3);
    if (action == 0) OK(weft_write_async(stream, span, pinned + from % N, count));
    if (action == 1) OK(weft_copy(stream, span, weft_slice(x, from, count)));
    if (action == 2) OK(weft_fill(stream, span, turn));
    action == 2 ? memset(model + to, turn, count)
                : memcpy(model + to, action ? model + from : pinned + from % N, count);
  }
  CHECK(memcmp(download(x), model, 2 * N) == 0);
  OK(weft_read_async(stream, x, pinned, N));
  OK(weft_stream_wait(stream));
  CHECK(memcmp(pinned, model, N) == 0);
  weft_host_free(device, pinned);
}

static void host_memory_is_the_callers_again_after_a_write(void) {
  int *pinned = MADE(weft_host_alloc(device, sizeof *pinned));
  weft_buffer *x = zeros(WEFT_I32, 1);
  OK(weft_launch(stream, kernel("simple.weft", NULL, "slow"), weft_range(1), 3000000, x));
  *pinned = 5;
  OK(weft_write(stream, x, pinned, sizeof *pinned));
  *pinned = 6;
  EQUAL(*(int *)download(x), 5);
}

static void copies_cross_between_devices(void) {
  enum { N = 5000000 };
  int *host = memory(N, sizeof *host);
  for (int i = 0; i < N; i++) host[i] = i;
  weft_device *cpu = MADE(weft_device_open("cpu"));
  weft_buffer *far = MADE(weft_buffer_wrap(cpu, WEFT_I32, N, host)), *near = zeros(WEFT_I32, N);
  OK(weft_copy(stream, weft_slice(near, 1, N - 1), weft_slice(far, 0, N - 1)));
  OK(weft_launch(stream, kernel("simple.weft", NULL, "add"), weft_range(N), 10, near));
  OK(weft_copy(stream, far, near));
  for (int i = 0; i < N; i++) EQUAL(host[i], i ? i + 9 : 10);
  REFUSED(weft_copy(stream, weft_slice(far, 0, 1), weft_slice(far, 1, 1)), WEFT_INVALID, "neither end");
  weft_device_close(cpu);
}

static void a_freed_buffer_is_not_reused_too_soon(void) {
  for (int turn = 0; turn < 5; turn++) {
    weft_buffer *busy = MADE(weft_buffer_create(device, WEFT_I32, 64));
    OK(weft_launch(stream, kernel("simple.weft", NULL, "slow"), weft_range(64), 200000, busy));
    weft_buffer_destroy(busy);
    const int *got = download(zeros(WEFT_I32, 64));
    for (int i = 0; i < 64; i++) EQUAL(got[i], 0);
  }
}

static void native_handles_can_be_wrapped(void) {
  weft_buffer *x = zeros(WEFT_I32, 8);
  weft_device *twin = MADE(weft_device_wrap(traits->info.backend, weft_device_native(device)));
  weft_stream *wrapped = MADE(weft_stream_wrap(twin, weft_stream_native(stream)));
  OK(weft_fill(wrapped, MADE(weft_buffer_wrap(twin, WEFT_I32, 4, weft_buffer_native(x))), -1));
  NOT_MADE(weft_buffer_wrap(twin, WEFT_I32, 4, NULL), WEFT_INVALID, "NULL");
  weft_device_close(twin);
  weft_buffer *alias = MADE(weft_buffer_wrap(device, WEFT_I32, 8, weft_buffer_native(x)));
  REFUSED(weft_launch(stream, kernel("simple.weft", NULL, "sum"), weft_range(8), x, x, alias), WEFT_INVALID, "overlap");
  weft_buffer_destroy(alias);
  CHECK(memcmp(download(x), (int[8]){-1, -1, -1, -1}, 8 * sizeof(int)) == 0);
  EQUAL(traits->has_pointers, strcmp(traits->info.backend, "opencl") != 0);
  if (!traits->has_pointers) return;
  OK(weft_fill(stream, MADE(weft_buffer_wrap(device, WEFT_I32, 2, (int *)weft_buffer_native(x) + 5)), 7));
  CHECK(memcmp(download(x), (int[8]){-1, -1, -1, -1, 0, 7, 7}, 8 * sizeof(int)) == 0);
}

TEST_MAIN(TEST(new_buffers_are_zero), TEST(sizes_that_cannot_be_are_refused), TEST(wrong_spans_are_refused),
          TEST(fills_of_each_type_keep_to_their_slice), TEST(random_copies_match_a_model),
          TEST(host_memory_is_the_callers_again_after_a_write), TEST(copies_cross_between_devices),
          TEST(a_freed_buffer_is_not_reused_too_soon), TEST(native_handles_can_be_wrapped))
