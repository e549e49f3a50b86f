/* Group and subgroup collectives against a serial model. The values are small whole numbers, so every sum is exact. */
#include "numbers.h"

enum { SUM, LOW, HIGH, LAST, VOTES, INCLUSIVE, TOTAL, EXCLUSIVE };
enum { SUB_SUM = EXCLUSIVE + 1, SUB_LOW, SUB_HIGH, SUB_INCLUSIVE, SUB_EXCLUSIVE, SHUFFLED, REPEATED, ROWS };
enum { GROUPS = 9, TURNS = 3 };

typedef struct {
  long double sum, low, high;
} summary;

static summary summarise(const long double *values, int count) {
  summary all = {0, INFINITY, -INFINITY};
  for (int i = 0; i < count; i++)
    all = (summary){all.sum + values[i], fminl(all.low, values[i]), fmaxl(all.high, values[i])};
  return all;
}

static void model(const long double *group, int size, int width, int item, long double *rows) {
  const int lane = item % width;
  const long double *part = group + item - lane;
  const summary all = summarise(group, size), sub = summarise(part, width);
  rows[SUM] = rows[TOTAL] = all.sum;
  rows[LOW] = all.low;
  rows[HIGH] = all.high;
  rows[LAST] = group[size - 1];
  rows[VOTES] = 2 * (all.high > 0) + (all.low > 0);
  rows[EXCLUSIVE] = summarise(group, item).sum;
  rows[INCLUSIVE] = rows[EXCLUSIVE] + group[item];
  rows[SUB_SUM] = sub.sum;
  rows[SUB_LOW] = sub.low;
  rows[SUB_HIGH] = sub.high;
  rows[SUB_EXCLUSIVE] = summarise(part, lane).sum;
  rows[SUB_INCLUSIVE] = rows[SUB_EXCLUSIVE] + group[item];
  rows[SHUFFLED] = part[(item + 3) % width];
  rows[REPEATED] = 0;
  for (int outer = 0; outer < TURNS; outer++)
    for (int inner = 0; inner <= outer; inner++) rows[REPEATED] += all.high + inner + all.sum + size * inner;
}

static void check(weft_type type, int x, int y, int width) {
  need_type(type);
  const int size = x * y, count = GROUPS * size, lowest = type == WEFT_U32 || type == WEFT_U64 ? 0 : -50;
  if (size > traits->max_group_size) skip("the device has no such groups");
  /* No value of the first group is positive, and all of the second's are. */
  long double *in = memory(count, sizeof *in);
  for (int i = 0; i < count; i++) in[i] = i < size ? 0 : (i < 2 * size ? 1 : lowest) + random_below(i % 7 ? 100 : 2);
  weft_buffer *out = zeros(type, ROWS * count), *ballots = zeros(WEFT_U64, count);
  const char *options = format("-DT=%s -DGX=%d -DGY=%d -DW=%d", dialect_name(type), x, y, width);
  OK(weft_launch(stream, kernel("collectives.weft", options, "collectives"), weft_range(GROUPS * x, y),
                 upload_numbers(type, count, in), out, ballots, TURNS));
  const long double *got = download_numbers(out);
  const uint64_t *got_ballots = download(ballots);
  for (int i = 0; i < count; i++) {
    long double rows[ROWS];
    model(in + i / size * size, size, width, i % size, rows);
    for (int row = 0; row < ROWS; row++) {
      if (got[row * count + i] != rows[row]) context("row %d, item %d", row, i);
      EQUAL(got[row * count + i], rows[row]);
    }
    uint64_t ballot = 0;
    for (int lane = 0; lane < width; lane++) ballot |= (uint64_t)(in[i - i % width + lane] > 0) << lane;
    EQUAL(got_ballots[i], ballot);
  }
}

static void a_group_of_1(void) { check(WEFT_I32, 1, 1, 1); }
static void a_group_of_3(void) { check(WEFT_I64, 3, 1, 1); }
static void a_group_of_32(void) { check(WEFT_U32, 32, 1, 32); }
static void a_group_of_48(void) { check(WEFT_F32, 48, 1, 16); }
static void a_group_of_100(void) { check(WEFT_F64, 100, 1, 4); }
static void a_group_of_5_by_7(void) { check(WEFT_I32, 5, 7, 1); }
static void a_group_of_6_by_32_with_subgroups_of_64(void) { check(WEFT_U64, 6, 32, 64); }
static void a_group_of_1024(void) { check(WEFT_F32, 1024, 1, 8); }

TEST_MAIN(TEST(a_group_of_1), TEST(a_group_of_3), TEST(a_group_of_32), TEST(a_group_of_48), TEST(a_group_of_100),
          TEST(a_group_of_5_by_7), TEST(a_group_of_6_by_32_with_subgroups_of_64), TEST(a_group_of_1024))
