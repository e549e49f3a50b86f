/* Reductions and dot products against a serial model. */
#include "numbers.h"

static long double only(weft_buffer *result) { return *download_numbers(result); }

static void check(weft_type result_type, weft_type type, bool all_operations) {
  need_type(result_type);
  weft_buffer *result = zeros(result_type, 1);
  for (size_t l = 1; l < LENGTH(lengths); l++) {
    const size_t count = lengths[l];
    context("%zu values", count);
    const long double *x = small_numbers(type, count + 1), *y = small_numbers(type, count);
    long double sum = 0, dot = 0, low = INFINITY, high = -INFINITY;
    for (size_t i = 0; i < count; i++) {
      sum += x[i + 1];
      dot += x[i + 1] * y[i];
      low = fminl(low, x[i + 1]);
      high = fmaxl(high, x[i + 1]);
    }
    const weft_span values = weft_slice(upload_numbers(type, count + 1, x), 1, count);
    OK(weft_reduce(stream, WEFT_SUM, result, values));
    EQUAL(only(result), sum);
    if (!all_operations) continue;
    OK(weft_reduce(stream, WEFT_MIN, result, values));
    EQUAL(only(result), low);
    OK(weft_reduce(stream, WEFT_MAX, result, values));
    EQUAL(only(result), high);
    OK(weft_dot(stream, result, values, upload_numbers(type, count, y)));
    EQUAL(only(result), dot);
  }
}

static void of_i32(void) { check(WEFT_I32, WEFT_I32, true); }
static void of_f64(void) { check(WEFT_F64, WEFT_F64, true); }
static void of_u8_into_i64(void) { check(WEFT_I64, WEFT_U8, false); }
static void of_i16_into_f32(void) { check(WEFT_F32, WEFT_I16, false); }

static void nothing_and_nan_give_the_identity(void) {
  need_type(WEFT_F64);
  weft_buffer *real = zeros(WEFT_F64, 1), *whole = zeros(WEFT_I32, 1),
              *values = upload(WEFT_F64, 4, (double[]){NAN, 2, -1, NAN});
  OK(weft_reduce(stream, WEFT_MIN, real, values));
  EQUAL(only(real), -1);
  OK(weft_reduce(stream, WEFT_MAX, real, weft_slice(values, 0, 1)));
  EQUAL(only(real), -INFINITY);
  OK(weft_reduce(stream, WEFT_SUM, real, weft_slice(values, 0, 0)));
  EQUAL(only(real), 0);
  OK(weft_reduce(stream, WEFT_MIN, whole, zeros(WEFT_I32, 0)));
  EQUAL(only(whole), INT32_MAX);
  OK(weft_reduce(stream, WEFT_SUM, whole, upload(WEFT_I32, 2, (int[]){INT32_MAX, 1})));
  EQUAL(only(whole), INT32_MIN);
}

static void a_sum_of_reals_is_accurate_and_repeats_its_bits(void) {
  enum { N = 3000017 };
  float *x = memory(N, sizeof *x);
  long double exact = 0;
  for (int i = 0; i < N; i++) exact += x[i] = (float)random_between(0, 1);
  weft_buffer *values = upload(WEFT_F32, N, x), *results = zeros(WEFT_F32, 20);
  for (int i = 0; i < 20; i++) OK(weft_reduce(stream, WEFT_SUM, weft_slice(results, i, 1), values));
  const float *got = download(results);
  NEAR(got[0], exact, 5e-7 * exact);
  for (int i = 1; i < 20; i++) EQUAL(got[i], got[0]);
}

static void wrong_arguments_are_refused(void) {
  weft_buffer *x = zeros(WEFT_I32, 10), *one = zeros(WEFT_I32, 1);
  REFUSED(weft_reduce(stream, WEFT_SUM, zeros(WEFT_F32, 1), x), WEFT_INVALID, "f32", "all values of i32");
  REFUSED(weft_reduce(stream, WEFT_SUM, zeros(WEFT_U64, 1), x), WEFT_INVALID, "u64", "all values of i32");
  REFUSED(weft_reduce(stream, WEFT_SUM, zeros(WEFT_I32, 2), x), WEFT_INVALID, "2 elements");
  REFUSED(weft_reduce(stream, WEFT_SUM, weft_slice(x, 9, 1), x), WEFT_INVALID, "result and values overlap");
  REFUSED(weft_reduce(stream, (weft_reduction)3, one, x), WEFT_INVALID, "no weft_reduction");
  REFUSED(weft_reduce(stream, WEFT_MAX, one, zeros(weft_struct_type(4), 1)), WEFT_INVALID, "no structs");
  REFUSED(weft_dot(stream, one, x, weft_slice(x, 0, 9)), WEFT_INVALID, "differ");
  REFUSED(weft_dot(stream, one, x, weft_slice(x, 1, 10)), WEFT_INVALID, "weft_dot, y", "past the end");
}

TEST_MAIN(TEST(of_i32), TEST(of_f64), TEST(of_u8_into_i64), TEST(of_i16_into_f32),
          TEST(nothing_and_nan_give_the_identity), TEST(a_sum_of_reals_is_accurate_and_repeats_its_bits),
          TEST(wrong_arguments_are_refused))
