/* A launch is checked against its kernel's signature. */
#include "harness.h"

static weft_kernel *named(const char *name) { return kernel("simple.weft", NULL, name); }

static void a_signature_describes_its_kernel(void) {
  const weft_signature *it = weft_kernel_signature(kernel("phases.weft", NULL, "reverse"));
  CHECK(strcmp(it->name, "reverse") == 0 && it->group[0] == 5 && it->group[1] == 7 && it->group[2] == 1);
  CHECK(it->count == 1 && it->shared_bytes == 288);
  CHECK(strcmp(it->parameters[0].name, "out") == 0 && it->parameters[0].access == WEFT_OUT &&
        it->parameters[0].type == WEFT_I64);
}

static void wrong_counts_kinds_and_types_are_refused(void) {
  weft_buffer *x = zeros(WEFT_I32, 4);
  const weft_extent four = weft_range(4);
  const int three[3] = {0};
  REFUSED(weft_launch(stream, named("add"), four, x), WEFT_INVALID, "add takes 2 arguments (n, x)", "given 1");
  REFUSED(weft_launch(stream, named("add"), four, x, x), WEFT_INVALID, "parameter n", "given a buffer");
  REFUSED(weft_launch(stream, named("add"), four, 1, 2), WEFT_INVALID, "parameter x", "given a value");
  REFUSED(weft_launch(stream, named("add"), four, 1, zeros(WEFT_F32, 4)), WEFT_INVALID, "parameter x", "i32", "f32");
  REFUSED(weft_launch(stream, named("add"), four, 1, weft_slice(x, 1, 4)), WEFT_INVALID, "parameter x", "past the end");
  REFUSED(weft_launch(stream, named("map"), four, weft_struct(&three), x), WEFT_INVALID, "parameter f", "8 bytes",
          "12 bytes");
  REFUSED(weft_launch(stream, named("map"), four, 1L, x), WEFT_INVALID, "parameter f", "given a number");
  REFUSED(weft_launch(stream, named("add"), weft_range(0), 1.5, x), WEFT_INVALID, "parameter n");
}

static void numbers_that_do_not_fit_are_refused(void) {
  weft_buffer *x = zeros(WEFT_I32, 1), *y = zeros(WEFT_U32, 1);
  const weft_extent one = weft_range(1);
  REFUSED(weft_launch(stream, named("add"), one, 1L << 31, x), WEFT_INVALID, "2147483648 does not fit i32");
  REFUSED(weft_launch(stream, named("add"), one, UINT64_MAX, x), WEFT_INVALID, "18446744073709551615 does not fit");
  REFUSED(weft_launch(stream, named("add"), one, 2.5, x), WEFT_INVALID, "2.5 does not fit");
  REFUSED(weft_launch(stream, named("add"), one, NAN, x), WEFT_INVALID, "nan does not fit");
  REFUSED(weft_launch(stream, named("combine"), one, -1, y, zeros(WEFT_U32, 1)), WEFT_INVALID, "-1 does not fit u32");
  REFUSED(weft_fill(stream, zeros(WEFT_F32, 1), 1e39), WEFT_INVALID, "1e+39 does not fit f32");
  OK(weft_launch(stream, named("add"), one, -2e9, x));
  EQUAL(*(int *)download(x), -2000000000);
}

static void wrong_ranges_are_refused(void) {
  weft_buffer *x = zeros(WEFT_I32, 4);
  REFUSED(weft_launch(stream, named("add"), weft_range(4, -1), 1, x), WEFT_INVALID, "4 x -1 x 1", "negative");
  REFUSED(weft_launch(stream, named("add"), weft_range(1L << 32, 1L << 32), 1, x), WEFT_INVALID, "overflows");
  OK(weft_launch(stream, named("add"), weft_range(1L << 40, 1L << 40, 0), 1, x));
  EQUAL(*(int *)download(x), 0);
}

static void only_inputs_may_overlap(void) {
  weft_buffer *x = upload(WEFT_I32, 5, (int[]){1, 2, 3, 0, 0});
  const weft_span a = weft_slice(x, 0, 2), b = weft_slice(x, 1, 2);
  REFUSED(weft_launch(stream, named("sum"), weft_range(2), a, b, weft_slice(x, 2, 2)), WEFT_INVALID, "b and c overlap");
  OK(weft_launch(stream, named("sum"), weft_range(2), a, b, weft_slice(x, 3, 2)));
  CHECK(memcmp(download(x), (int[]){1, 2, 3, 3, 5}, 5 * sizeof(int)) == 0);
}

static void handles_of_another_device_are_refused(void) {
  weft_device *other = MADE(weft_device_open("cpu"));
  weft_buffer *foreign = MADE(weft_buffer_create(other, WEFT_I32, 4));
  weft_stream *there = MADE(weft_stream_create(other));
  REFUSED(weft_launch(stream, named("add"), weft_range(4), 1, foreign), WEFT_INVALID, "parameter x", "another device");
  REFUSED(weft_event_record(weft_event_create(other), stream), WEFT_INVALID, "another device");
  REFUSED(weft_launch(there, named("add"), weft_range(4), 1, foreign), WEFT_INVALID, "kernel add", "another device");
  weft_device_close(other);
}

static void values_are_taken_at_the_launch(void) {
  weft_buffer *x = zeros(WEFT_I32, 1);
  int line[2] = {2, 3};
  OK(weft_launch(stream, named("slow"), weft_range(1), 1000000, x));
  OK(weft_launch(stream, named("map"), weft_range(1), weft_struct(&line), x));
  line[0] = line[1] = 100;
  EQUAL(*(int *)download(x), 5);
}

/* The linker sends the library's own calls here, and not a driver's. */
static _Atomic long allocations;
#define COUNTED(name, call, ...)                                 \
  void *__real_##name(__VA_ARGS__), *__wrap_##name(__VA_ARGS__); \
  void *__wrap_##name(__VA_ARGS__) {                             \
    allocations++;                                               \
    return __real_##name call;                                   \
  }
COUNTED(malloc, (size), size_t size)
COUNTED(calloc, (count, size), size_t count, size_t size)

static void a_launch_allocates_nothing(void) {
  weft_kernel *add = named("add");
  const long at_first = allocations;
  weft_buffer *x = MADE(weft_buffer_create(device, WEFT_I32, 1000));
  const long before = allocations;
  for (int i = 0; i < 1000; i++) OK(weft_launch(stream, add, weft_range(1000), 1, x));
  OK(weft_stream_wait(stream));
  CHECK(before > at_first && allocations == before);
}

TEST_MAIN(TEST(a_launch_allocates_nothing), TEST(a_signature_describes_its_kernel),
          TEST(wrong_counts_kinds_and_types_are_refused), TEST(numbers_that_do_not_fit_are_refused),
          TEST(wrong_ranges_are_refused), TEST(only_inputs_may_overlap), TEST(handles_of_another_device_are_refused),
          TEST(values_are_taken_at_the_launch))
