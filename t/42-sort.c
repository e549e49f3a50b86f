/* The radix sort against qsort, with each key's first place as the tie-breaker. */
#include "numbers.h"

static const long double *ranks;

static int by_rank(const void *a, const void *b) {
  const uint32_t i = *(const uint32_t *)a, j = *(const uint32_t *)b;
  return ranks[i] != ranks[j] ? (ranks[i] > ranks[j]) - (ranks[i] < ranks[j]) : (i > j) - (i < j);
}

/* Random bits, but no NaN; with `few`, many keys are equal. */
static void *random_keys(weft_type type, size_t count, bool few) {
  const size_t size = weft_type_size(type);
  char *keys = memory(count, size);
  for (size_t i = 0; i < count; i++) {
    uint64_t bits = few ? (uint64_t)(random_below(5) + 1) * 0x3456789ABCDEF123 : random_bits();
    if (type >= WEFT_F32) bits &= ~(UINT64_C(1) << (8 * size - 3));
    memcpy(keys + i * size, &bits, size);
  }
  return keys;
}

/* Each value is `words` copies of its key's first place. */
static void check(weft_type type, size_t words, weft_order order) {
  need_type(type);
  const size_t size = weft_type_size(type);
  for (size_t l = 0; l < LENGTH(lengths); l++) {
    const size_t count = lengths[l];
    context("%zu keys", count);
    const char *keys = random_keys(type, count, l % 3 == 0);
    uint32_t *places = memory(count, sizeof *places), *values = memory(count * words, sizeof *values);
    weft_buffer *sorted = upload(type, count, keys);
    long double *rank = download_numbers(sorted);
    for (uint32_t i = 0; i < count; i++) {
      if (order.bits) rank[i] = (long)rank[i] & ((1L << order.bits) - 1);
      if (order.descending) rank[i] = -rank[i];
      places[i] = i;
      for (size_t k = 0; k < words; k++) values[i * words + k] = i;
    }
    ranks = rank;
    qsort(places, count, sizeof *places, by_rank);
    weft_buffer *moved = words ? upload(words == 1 ? WEFT_U32 : weft_struct_type(4 * words), count, values) : NULL;
    OK(words ? weft_sort_pairs(stream, sorted, moved, &order) : weft_sort(stream, sorted, &order));
    const char *got = download(sorted);
    const uint32_t *got_values = words ? download(moved) : NULL;
    for (size_t i = 0; i < count; i++) {
      CHECK(memcmp(got + i * size, keys + places[i] * size, size) == 0);
      for (size_t k = 0; k < words; k++) EQUAL(got_values[i * words + k], places[i]);
    }
  }
}

static void keys_of_u32(void) { check(WEFT_U32, 0, (weft_order){0}); }
static void pairs_of_i32(void) { check(WEFT_I32, 1, (weft_order){0}); }
static void pairs_by_19_bits_descending(void) { check(WEFT_I32, 1, (weft_order){19, true}); }
static void keys_of_i8_with_structs(void) { check(WEFT_I8, 5, (weft_order){0}); }
static void pairs_of_f64_descending(void) { check(WEFT_F64, 2, (weft_order){.descending = true}); }

static void a_cpu_runs_the_kernels_of_a_gpu(void) {
  pose_as_gpu();
  check(WEFT_F32, 1, (weft_order){.descending = true});
  check(WEFT_I16, 5, (weft_order){.bits = 11});
}

/* More keys than a tile holds. A simulator with little shared memory needs only few. */
static void one_pass_ends_in_place(void) {
  const int each = traits->shared_bytes < 9000 ? 2 : 33, count = 256 * each;
  uint8_t *keys = memory(count, 1);
  for (int i = 0; i < count; i++) keys[i] = (uint8_t)(7 * i);
  weft_buffer *sorted = upload(WEFT_U8, count, keys);
  OK(weft_sort(stream, sorted, NULL));
  const uint8_t *got = download(sorted);
  for (int i = 0; i < count; i++) CHECK(got[i] == i / each);
}

static void reals_are_in_total_order(void) {
  const float wanted[] = {-NAN, -INFINITY, -2, -1e-40F, -0.0F, 0, 1e-40F, 1, INFINITY, NAN};
  float keys[LENGTH(wanted)];
  for (size_t i = 0; i < LENGTH(keys); i++) keys[i] = wanted[i * 7 % LENGTH(keys)];
  weft_buffer *sorted = upload(WEFT_F32, LENGTH(keys), keys);
  OK(weft_sort(stream, sorted, NULL));
  CHECK(memcmp((char *)download(sorted), (const char *)wanted, sizeof wanted) == 0);
}

static void wrong_arguments_are_refused(void) {
  weft_buffer *keys = zeros(WEFT_U32, 10);
  REFUSED(weft_sort(stream, keys, &(weft_order){.bits = 33}), WEFT_INVALID, "u32", "33 bits");
  REFUSED(weft_sort(stream, zeros(WEFT_F32, 10), &(weft_order){.bits = 8}), WEFT_INVALID, "f32", "8 bits");
  REFUSED(weft_sort(stream, zeros(weft_struct_type(4), 10), NULL), WEFT_INVALID, "no structs");
  REFUSED(weft_sort_pairs(stream, keys, zeros(WEFT_U8, 9), NULL), WEFT_INVALID, "10 keys and 9 values");
  REFUSED(weft_sort_pairs(stream, keys, keys, NULL), WEFT_INVALID, "overlap");
}

TEST_MAIN(TEST(keys_of_u32), TEST(pairs_of_i32), TEST(pairs_by_19_bits_descending), TEST(keys_of_i8_with_structs),
          TEST(pairs_of_f64_descending), TEST_ON("cpu", a_cpu_runs_the_kernels_of_a_gpu), TEST(one_pass_ends_in_place),
          TEST(reals_are_in_total_order), TEST(wrong_arguments_are_refused))
