/* Atomics in global and shared memory, and groups that wait for each other. */
#include "numbers.h"

enum { ITEMS = 5001 };

static weft_kernel *named(weft_type type, const char *name) {
  need_type(type);
  if (weft_type_size(type) == 8 && !traits->has_atomics64) skip("the device lacks 64-bit atomics");
  return kernel("atomics.weft", format("-DT=%s -DINTEGER=%d", dialect_name(type), type < WEFT_F32), name);
}

static void check_global(weft_type type) {
  weft_buffer *cells = upload_numbers(type, 8, (long double[]){0, 50, 50, 0, 0, 0, 255, 0}),
              *olds = zeros(type, 2 * ITEMS);
  OK(weft_launch(stream, named(type, "in_global"), weft_range(ITEMS), cells, olds));
  const long double *got = download_numbers(cells), *old = download_numbers(olds);
  const long double wanted[] = {ITEMS, 1, 100, got[3], 2 * ITEMS, (1 << 30) - 1, 224, 1};
  for (int i = 0; i < (type < WEFT_F32 ? 8 : 5); i++) EQUAL(got[i], wanted[i]);
  /* Each value was handed on exactly once. */
  int *counted = memory(ITEMS + 1, sizeof(int)), *exchanged = memory(ITEMS + 1, sizeof(int));
  counted[ITEMS]++;
  exchanged[(int)got[3]]++;
  for (int i = 0; i < 2 * ITEMS; i++) {
    CHECK(old[i] >= 0 && old[i] <= ITEMS);
    (i % 2 ? exchanged : counted)[(int)old[i]]++;
  }
  for (int i = 0; i <= ITEMS; i++) CHECK(counted[i] == 1 && exchanged[i] == 1);
}

static void check_shared(weft_type type) {
  weft_buffer *cells = zeros(type, 300);
  OK(weft_launch(stream, named(type, "in_shared"), weft_range(3000), cells));
  const long double *got = download_numbers(cells), wanted[] = {5050, 1, 100, 127, 6};
  for (int i = 0; i < 300; i++) EQUAL(got[i], i % 10 < 6 || type < WEFT_F32 ? wanted[i % 10 / 2] : 31);
}

static void check_chain(weft_type type) {
  enum { GROUPS = 3000 };
  weft_buffer *tickets = zeros(WEFT_I32, 1), *ready = zeros(type, GROUPS * 64), *values = zeros(type, GROUPS * 64);
  /* The counter is ready for a second launch by itself. */
  for (int launch = 0; launch < 2; launch++) {
    OK(weft_fill(stream, ready, 0));
    OK(weft_launch(stream, named(type, "chain"), weft_range(GROUPS * 64), tickets, ready, values));
  }
  const long double *got = download_numbers(values);
  for (int i = 0; i < GROUPS * 64; i++) EQUAL(got[i], (i >> 6) + (i & 64 ? 63 - i % 64 : i % 64));
  EQUAL(*(int *)download(tickets), 0);
}

static void check(weft_type type) {
  check_global(type);
  check_shared(type);
  if (traits->groups_can_wait) check_chain(type);
}

static void on_int(void) { check(WEFT_I32); }
static void on_uint(void) { check(WEFT_U32); }
static void on_long(void) { check(WEFT_I64); }
static void on_ulong(void) { check(WEFT_U64); }
static void on_float(void) { check(WEFT_F32); }
static void on_double(void) { check(WEFT_F64); }

TEST_MAIN(TEST(on_int), TEST(on_uint), TEST(on_long), TEST(on_ulong), TEST(on_float), TEST(on_double))
