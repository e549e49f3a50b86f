/* Ranges and group shapes, fixed and random, against a serial model. */
#include "harness.h"

enum { GUARD = 64 };
static const int shapes[][3] = {{1, 1, 1}, {64, 1, 1}, {5, 7, 1}, {4, 3, 2}, {1, 1, 100}};

static const char *options_for(const int *shape) {
  return format("-DGX=%d -DGY=%d -DGZ=%d", shape[0], shape[1], shape[2]);
}
static long items_in(weft_extent range) { return range.size[0] * range.size[1] * range.size[2]; }

static void check_each_item_runs_once(weft_kernel *count, weft_extent range) {
  const long items = items_in(range);
  weft_buffer *cells = zeros(WEFT_I32, items + 2 * GUARD);
  OK(weft_launch(stream, count, range, weft_slice(cells, GUARD, items)));
  const int *got = download(cells);
  for (long i = 0; i < items + 2 * GUARD; i++) EQUAL(got[i], i >= GUARD && i < GUARD + items);
}

static void check_reverse(const int *shape, weft_extent range) {
  const int64_t *size = range.size;
  weft_buffer *out = zeros(WEFT_I64, items_in(range));
  OK(weft_launch(stream, kernel("phases.weft", options_for(shape), "reverse"), range, out));
  const long *got = download(out);
  for (long i = 0; i < items_in(range); i++) {
    long at[3] = {i % size[0], i / size[0] % size[1], i / size[0] / size[1]};
    for (int d = 0; d < 3; d++) at[d] += shape[d] - 1 - 2 * (at[d] % shape[d]);
    const bool inside = at[0] < size[0] && at[1] < size[1] && at[2] < size[2];
    EQUAL(got[i], inside ? (at[2] * size[1] + at[1]) * size[0] + at[0] : -1);
  }
}

static void check_ids(const int *shape, weft_extent range) {
  weft_buffer *counts = zeros(WEFT_I32, 2);
  OK(weft_launch(stream, kernel("phases.weft", options_for(shape), "ids"), range, counts));
  long padded = 1;
  for (int d = 0; d < 3; d++) padded *= (range.size[d] + shape[d] - 1) / shape[d] * shape[d];
  const int *got = download(counts);
  EQUAL(got[0], 0);
  EQUAL(got[1], padded);
}

static void check_first(const int *shape, int n) {
  const int size = shape[0] * shape[1] * shape[2];
  weft_buffer *cells = zeros(WEFT_I32, size);
  OK(weft_launch(stream, kernel("phases.weft", options_for(shape), "first"), weft_range(1), n, cells));
  const int *got = download(cells);
  for (int i = 0; i < size; i++) EQUAL(got[i], i < n);
}

static void groups_of_any_shape_cover_any_range(void) {
  for (size_t s = 0; s < LENGTH(shapes); s++) {
    const int *shape = shapes[s];
    for (int turn = 0; turn < 24; turn++) {
      weft_extent range = weft_range(1);
      for (int d = 0; d < 3; d++)
        if (turn) range.size[d] = turn < 4 ? shape[d] + turn - 2 : 1 + random_below(3 * shape[d] + 4);
      context("group %s, range %ld x %ld x %ld", options_for(shape), range.size[0], range.size[1], range.size[2]);
      check_each_item_runs_once(kernel("phases.weft", options_for(shape), "count_grouped"), range);
      check_reverse(shape, range);
      check_ids(shape, range);
      check_first(shape, (int)random_below(shape[0] * shape[1] * shape[2] + 4) - 2);
    }
  }
}

static void flat_kernels_cover_any_range(void) {
  weft_kernel *count = kernel("phases.weft", NULL, "count_flat");
  const weft_extent fixed[] = {{{0, 1, 1}},       {{5, 0, 9}},   {{1, 1, 1}},   {{255, 1, 1}},   {{257, 1, 1}},
                               {{1000003, 1, 1}}, {{1, 700, 1}}, {{1, 1, 700}}, {{130, 129, 67}}};
  /* Drivers for CPUs compile a kernel anew for each shape of block. */
  const size_t extra = traits->host_memory || traits->info.is_gpu ? 100 : 6;
  for (size_t turn = 0; turn < LENGTH(fixed) + extra; turn++) {
    weft_extent range = turn < LENGTH(fixed) ? fixed[turn] : weft_range(1);
    for (int d = 0; turn >= LENGTH(fixed) && d < 3; d++) range.size[d] += random_below(1L << random_below(d ? 7 : 10));
    context("range %ld x %ld x %ld", range.size[0], range.size[1], range.size[2]);
    check_each_item_runs_once(count, range);
  }
}

static void more_than_65535_groups_on_the_later_axes(void) {
  const char *options = options_for(shapes[0]);
  check_each_item_runs_once(kernel("phases.weft", options, "count_grouped"), weft_range(2, 140000));
  check_each_item_runs_once(kernel("phases.weft", options, "count_grouped"), weft_range(1, 2, 70000));
  check_each_item_runs_once(kernel("phases.weft", options, "count_flat"), weft_range(1, 1, 65536 * 64 + 3));
}

TEST_MAIN(TEST(groups_of_any_shape_cover_any_range), TEST(flat_kernels_cover_any_range),
          TEST(more_than_65535_groups_on_the_later_axes))
