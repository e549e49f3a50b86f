/* Each form of the dialect means the same on every device. */
#include "harness.h"

static weft_kernel *named(const char *name) { return kernel("dialect.weft", NULL, name); }

static int *counting(int count) {
  int *values = memory(count, sizeof *values);
  for (int i = 0; i < count; i++) values[i] = i + 1;
  return values;
}

static void a_store_is_seen_across_a_barrier(void) {
  weft_buffer *seen = zeros(WEFT_I32, 64);
  OK(weft_launch(stream, named("store_across_barrier"), weft_range(64), upload(WEFT_I32, 1, (int[]){7}), seen));
  const int *got = download(seen);
  for (int i = 0; i < 64; i++) EQUAL(got[i], 742);
}

static void a_read_between_phases_does_not_race(void) {
  enum { N = 256 * 400 };
  weft_buffer *x = upload(WEFT_I32, N, counting(N));
  OK(weft_launch(stream, named("pivot"), weft_range(N), x));
  const int *got = download(x);
  for (int i = 0; i < N; i++) EQUAL(got[i], i % 256);
}

static void groups_may_return_before_a_phase(void) {
  weft_buffer *x = zeros(WEFT_I32, 1000);
  OK(weft_launch(stream, named("early_return"), weft_range(1000), x));
  const int *got = download(x);
  for (int i = 0; i < 1000; i++) EQUAL(got[i], i / 32 % 2 == 0);
}

static void break_and_continue_end_one_items_phase(void) {
  weft_buffer *x = zeros(WEFT_I32, 21);
  OK(weft_launch(stream, named("break_and_continue"), weft_range(21), x));
  const int *got = download(x);
  for (int i = 0; i < 21; i++) EQUAL(got[i], i % 4 == 1 ? 0 : i % 4 == 2 ? 3 : 33);
}

static void a_phase_is_one_statement(void) {
  weft_buffer *x = zeros(WEFT_I32, 2);
  OK(weft_launch(stream, named("dangling_else"), weft_range(1), 1, weft_slice(x, 0, 1)));
  OK(weft_launch(stream, named("dangling_else"), weft_range(1), 0, weft_slice(x, 1, 1)));
  CHECK(memcmp(download(x), (int[]){1, 2}, 2 * sizeof(int)) == 0);
}

static void indices_go_past_32_bits(void) {
  const long n = (1L << 32) + 5;
  weft_buffer *last = zeros(WEFT_I64, 2);
  OK(weft_launch(stream, named("last_flat"), weft_range(n), weft_slice(last, 0, 1)));
  OK(weft_launch(stream, named("last_grouped"), weft_range(n), weft_slice(last, 1, 1)));
  const long *got = download(last);
  EQUAL(got[0], n - 1);
  EQUAL(got[1], n - 1);
}

typedef struct {
  char letter;
  long whole;
  float real[3];
  short small;
} mixed;

static void structs_have_the_hosts_layout(void) {
  const weft_type type = weft_struct_type(sizeof(mixed));
  const mixed from[3] = {{0}, {1, 1L << 40, {1, 2, 3}, -5}, {2, -7, {4, 5, 6}, 9}},
              add = {10, 20, {0.5F, 0.25F, 8}, 30};
  weft_buffer *to = zeros(type, 2);
  OK(weft_launch(stream, named("structs"), weft_range(2), 3, weft_struct(&add), weft_slice(upload(type, 3, from), 1, 2),
                 to));
  const mixed *got = download(to);
  for (int i = 0; i < 2; i++) {
    EQUAL(got[i].letter, from[i + 1].letter + 13);
    EQUAL(got[i].whole, from[i + 1].whole + 20);
    for (int d = 0; d < 3; d++) EQUAL(got[i].real[d], from[i + 1].real[d] + add.real[d]);
    EQUAL(got[i].small, from[i + 1].small + 30);
  }
}

static void numbers_convert_to_each_type(void) {
  weft_buffer *out = zeros(WEFT_I64, 9);
  OK(weft_launch(stream, named("numbers"), weft_range(1), -128, 255.0, -32768L, 65535U, INT32_MIN, UINT32_MAX,
                 INT64_MIN, UINT64_MAX, 1, out));
  const long wanted[] = {-128, 255, -32768, 65535, INT32_MIN, UINT32_MAX, INT64_MIN, -1, 0x3F800000},
             *got = download(out);
  for (size_t i = 0; i < LENGTH(wanted); i++) EQUAL(got[i], wanted[i]);
}

static void kernels_take_no_parameters_or_41(void) {
  weft_buffer *out = zeros(WEFT_I32, 1);
#define TEN 1, 2, 3, 4, 5, 6, 7, 8, 9, 10
  OK(weft_launch(stream, named("many"), weft_range(1), TEN, TEN, TEN, TEN, out));
  OK(weft_launch(stream, named("nothing"), weft_range(10)));
  EQUAL(*(int *)download(out), 4 * 385);
}

static void a_vendors_names_are_free(void) {
  weft_buffer *out = zeros(WEFT_F32, 1);
  const weft_signature *signature = weft_kernel_signature(named("step"));
  CHECK(strcmp(signature->parameters[0].name, "half") == 0 && strcmp(signature->parameters[1].name, "new") == 0);
  OK(weft_launch(stream, named("step"), weft_range(1), 0.5, out));
  EQUAL(*(float *)download(out), 31.5);
}

static void helpers_take_pointers_tables_and_the_group(void) {
  weft_buffer *x = upload(WEFT_I32, 96, counting(96));
  OK(weft_launch(stream, named("helpers"), weft_range(96), x));
  const int *got = download(x), primes[] = {2, 3, 5, 7};
  for (int i = 0, sum = 0; i < 96; i++) EQUAL(got[i], sum = (i % 48 ? sum : 0) + primes[(i + 1) % 4] + 1);
}

static void vectors_have_arithmetic(void) {
  weft_buffer *a = upload(WEFT_F32, 8, (float[]){1, 2, 3, 4, 5, 6, 7, 8}), *b = zeros(WEFT_F32, 8);
  const weft_type four = weft_struct_type(16);
  OK(weft_fill(stream, b, 6));
  OK(weft_launch(stream, named("vectors"), weft_range(2), weft_cast(a, four), weft_cast(b, four)));
  const float *got = download(b), wanted[] = {-2, -3, -6, -2, 6, 5, 2, 6};
  for (int i = 0; i < 8; i++) EQUAL(got[i], wanted[i]);
  REFUSED(
      weft_launch(stream, named("vectors"), weft_range(1), weft_cast(weft_slice(a, 1, 4), four), weft_cast(b, four)),
      WEFT_INVALID, "parameter a", "aligned to 16");
}

static void all_of_the_shared_memory_can_be_used(void) {
  const int words = (int)(traits->shared_bytes / 64 * 16);
  weft_buffer *sums = zeros(WEFT_I32, 3);
  OK(weft_launch(stream, kernel("large.weft", format("-DWORDS=%d", words), "shared_memory"), weft_range(3 * 64), sums));
  const int *got = download(sums);
  for (int i = 0; i < 3; i++) EQUAL(2 * got[i], 3 * words);
}

/* On the CPU that is 32 MiB for a group, more than any thread's stack. */
static void a_large_private_array_fits(void) {
  const int own = traits->host_memory ? 32768 : 1024;
  weft_buffer *out = zeros(WEFT_I32, 1024);
  OK(weft_launch(stream, kernel("large.weft", format("-DOWN=%d", own), "private_memory"), weft_range(1024), 3, out));
  const int *got = download(out);
  for (int i = 0; i < 1024; i++) EQUAL(got[i], i);
}

static void neighbouring_conditional_loads_have_their_own_conditions(void) {
  enum { N = 1024 };
  int *wanted = memory(N, sizeof *wanted);
  long *values = memory(N, sizeof *values);
  for (int i = 0; i < N; i++) {
    wanted[i] = (int)random_below(2);
    values[i] = i + 1;
  }
  for (int each = 1; each <= 4; each += 3) {
    weft_buffer *out = zeros(WEFT_I64, N);
    OK(weft_launch(stream, kernel("masked.weft", format("-DEACH=%d", each), "pick"), weft_range(16 * (8 / each), 8),
                   upload(WEFT_I64, N, values), upload(WEFT_I32, N, wanted), out));
    const long *got = download(out);
    for (int i = 0; i < N; i++) EQUAL(got[i], wanted[i] ? values[i] : 0);
  }
}

/* Each kernel is a module of its own, so that none is made safe by another. */
static void a_loop_follows_a_bound_that_changes(void) {
  enum { N = 64, MOST = 24 };
  static const char *const forms[] = {"-DT=int -DBOUND=abs", "-DT=long -DBOUND=-", "-DT=float -DBOUND=fabs"};
  float *limits = memory(N * MOST, sizeof *limits);
  for (int i = 0; i < N * MOST; i++) limits[i] = i % MOST == MOST - 1 ? 0 : (float)-random_below(4 * MOST);
  for (size_t form = 0; form < LENGTH(forms); form++) {
    context("%s", forms[form]);
    weft_buffer *out = zeros(WEFT_I32, N * MOST);
    OK(weft_launch(stream, kernel("bounds.weft", forms[form], "mark"), weft_range(N), MOST,
                   upload(WEFT_F32, N * MOST, limits), out));
    const int *got = download(out);
    for (int i = 0, runs = 0; i < N * MOST; i++) {
      runs = i % MOST == 0 || (runs && i % MOST < (int)-limits[i - 1]);
      EQUAL(got[i], runs);
    }
  }
}

TEST_MAIN(TEST(a_loop_follows_a_bound_that_changes), TEST(neighbouring_conditional_loads_have_their_own_conditions),
          TEST(a_store_is_seen_across_a_barrier), TEST(a_read_between_phases_does_not_race),
          TEST(groups_may_return_before_a_phase), TEST(break_and_continue_end_one_items_phase),
          TEST(a_phase_is_one_statement), TEST(indices_go_past_32_bits), TEST(structs_have_the_hosts_layout),
          TEST(numbers_convert_to_each_type), TEST(kernels_take_no_parameters_or_41), TEST(a_vendors_names_are_free),
          TEST(helpers_take_pointers_tables_and_the_group), TEST(vectors_have_arithmetic),
          TEST(all_of_the_shared_memory_can_be_used), TEST(a_large_private_array_fits))
