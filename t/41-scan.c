/* Scans and selection against a serial model. */
#include "numbers.h"

/* The CPU gets one more length, since it scans long spans with another kernel. */
static size_t length_count(void) { return LENGTH(lengths) + (traits->host_memory && !traits->info.is_gpu); }
static size_t length_at(size_t index) { return index < LENGTH(lengths) ? lengths[index] : 2100007; }

static void check_scan(weft_type to_type, weft_type type, bool inclusive, bool in_place) {
  need_type(to_type);
  for (size_t l = 0; l < length_count(); l++) {
    const size_t count = length_at(l), written = count + (!inclusive && l % 2 == 0);
    context("%zu values", count);
    const long double *x = small_numbers(type, count + 2);
    weft_buffer *from = upload_numbers(type, count + 2, x),
                *to = in_place ? from : upload_numbers(to_type, count + 2, x);
    const weft_span out = weft_slice(to, 0, written), in = weft_slice(from, 0, count);
    OK(inclusive ? weft_inclusive_scan(stream, out, in) : weft_exclusive_scan(stream, out, in));
    const long double *got = download_numbers(to);
    long double sum = 0;
    for (size_t i = 0; i < count + 2; i++) {
      EQUAL(got[i], i >= written ? x[i] : inclusive ? sum + x[i] : sum);
      sum += x[i];
    }
  }
}

static void inclusive_of_i32(void) { check_scan(WEFT_I32, WEFT_I32, true, false); }
static void exclusive_of_u32_in_place(void) { check_scan(WEFT_U32, WEFT_U32, false, true); }
static void exclusive_of_i8_into_i64(void) { check_scan(WEFT_I64, WEFT_I8, false, false); }
static void inclusive_of_f64_in_place(void) { check_scan(WEFT_F64, WEFT_F64, true, true); }

/* So long that tiles wait for earlier windows, and in a graph, which must clear what the last replay posted. */
static void a_scan_of_reals_is_accurate_and_repeats_its_bits(void) {
  enum { N = 5000011 };
  float *x = memory(N, sizeof *x);
  for (int i = 0; i < N; i++) x[i] = (float)random_between(0, 1);
  weft_buffer *from = zeros(WEFT_F32, N), *to = zeros(WEFT_F32, N);
  OK(weft_record_begin(stream));
  OK(weft_inclusive_scan(stream, to, from));
  weft_graph *graph = MADE(weft_record_end(stream));
  OK(weft_replay(stream, graph));
  OK(weft_write(stream, from, x, N * sizeof *x));
  OK(weft_replay(stream, graph));
  const float *first = download(to);
  double exact = 0;
  for (int i = 0; i < N; i++) {
    exact += x[i];
    NEAR(first[i], exact, 2e-6 * exact);
  }
  for (int turn = 0; turn < 3; turn++) {
    OK(weft_inclusive_scan(stream, to, from));
    CHECK(memcmp((char *)download(to), (const char *)first, N * sizeof *x) == 0);
  }
}

/* Where groups cannot wait, the tiles' sums are then scanned in turn. */
static void a_scan_of_thousands_of_tiles(void) {
  enum { N = 33 << 20 };
  weft_buffer *x = zeros(WEFT_U32, N);
  OK(weft_fill(stream, x, 3));
  OK(weft_exclusive_scan(stream, x, x));
  const uint32_t *got = download(x);
  for (uint32_t i = 0; i < N; i++) CHECK(got[i] == 3 * i);
}

static void selection_keeps_the_order(void) {
  typedef struct {
    int index, twice, thrice;
  } triple;
  const weft_type type = weft_struct_type(sizeof(triple));
  for (size_t l = 0; l < length_count(); l++) {
    const size_t count = length_at(l);
    context("%zu flags", count);
    uint8_t *flags = memory(count, 1);
    triple *from = memory(count, sizeof *from);
    for (int i = 0; i < (int)count; i++) {
      flags[i] = (uint8_t)(random_below(3) * 128);
      from[i] = (triple){i, 2 * i, 3 * i};
    }
    weft_buffer *on_device = upload(WEFT_U8, count, flags), *to = zeros(type, count), *indices = zeros(WEFT_I64, count);
    weft_buffer *counts = upload(WEFT_I32, 2, (int[]){-1, -1});
    OK(weft_select(stream, to, weft_slice(counts, 0, 1), upload(type, count, from), on_device));
    OK(weft_select_indices(stream, indices, weft_slice(counts, 1, 1), on_device));
    const triple *got = download(to);
    const long *got_indices = download(indices);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
      if (!flags[i]) continue;
      EQUAL(got_indices[kept], i);
      CHECK(memcmp(&got[kept++], &from[i], sizeof *from) == 0);
    }
    CHECK(memcmp(download(counts), (int[]){(int)kept, (int)kept}, 2 * sizeof(int)) == 0);
    for (; kept < count; kept++) CHECK(got_indices[kept] == 0 && got[kept].thrice == 0);
  }
}

static void a_cpu_runs_the_kernels_of_a_gpu(void) {
  pose_as_gpu();
  inclusive_of_i32();
  selection_keeps_the_order();
}

static void wrong_arguments_are_refused(void) {
  weft_buffer *x = zeros(WEFT_I32, 300), *y = zeros(WEFT_I32, 300), *one = zeros(WEFT_I32, 1);
  REFUSED(weft_inclusive_scan(stream, weft_slice(x, 1, 9), weft_slice(x, 0, 9)), WEFT_INVALID, "overlap");
  REFUSED(weft_inclusive_scan(stream, y, weft_slice(x, 0, 299)), WEFT_INVALID, "300", "299");
  REFUSED(weft_exclusive_scan(stream, zeros(WEFT_I16, 300), x), WEFT_INVALID, "i16", "i32");
  REFUSED(weft_select(stream, x, one, x, y), WEFT_INVALID, "to and from overlap");
  REFUSED(weft_select(stream, weft_slice(y, 0, 299), one, x, x), WEFT_INVALID, "at least the 300");
  REFUSED(weft_select(stream, y, zeros(WEFT_U8, 1), x, x), WEFT_INVALID, "cannot count to 300");
  REFUSED(weft_select_indices(stream, zeros(WEFT_F32, 300), one, x), WEFT_INVALID, "cannot count to 300");
}

TEST_MAIN(TEST(inclusive_of_i32), TEST(exclusive_of_u32_in_place), TEST(exclusive_of_i8_into_i64),
          TEST(inclusive_of_f64_in_place), TEST(a_scan_of_reals_is_accurate_and_repeats_its_bits),
          TEST(a_scan_of_thousands_of_tiles), TEST(selection_keeps_the_order),
          TEST_ON("cpu", a_cpu_runs_the_kernels_of_a_gpu), TEST(wrong_arguments_are_refused))
