/* The dialect's math against the C library's in long double. */
#include <float.h>

#include "functions.h"
#include "numbers.h"

enum { COUNT = 4096 };

static long double rsqrtl(long double x) { return 1 / sqrtl(x); }

typedef struct {
  const char *name;
  double low, high, ulp;
  long double (*unary)(long double), (*binary)(long double, long double);
} function;
#define UNARY(name, low, high, ulp) {#name, low, high, ulp, name##l, NULL},
#define BINARY(name, low, high, ulp) {#name, low, high, ulp, NULL, name##l},
static const function functions[] = {UNARY_FUNCTIONS(UNARY) BINARY_FUNCTIONS(BINARY)};

static const long double specials[] = {0, -0.0L, INFINITY, -INFINITY, NAN, 1, -1, 0.5, 2.5, -0.5};

static long double rounded(weft_type type, long double x) { return type == WEFT_F32 ? (float)x : (double)x; }

static void check_result(weft_type type, const function *f, long double x, long double y, long double got) {
  const long double wanted = f->unary ? f->unary(x) : f->binary(x, y);
  const int digits = type == WEFT_F32 ? FLT_MANT_DIG : DBL_MANT_DIG;
  /* C leaves open which zero is the lesser, and the gamma functions' accuracy near their zeros. */
  const bool any_zero = f->binary == fminl || f->binary == fmaxl, is_gamma = strstr(f->name, "gamma");
  const double ulp = traits->host_memory && !is_gamma ? fmin(f->ulp, 4) : f->ulp;
  const long double unit = exp2l(logbl(is_gamma ? fmaxl(fabsl(wanted), 1) : wanted) + 1 - digits);
  const long double smallest = type == WEFT_F32 ? FLT_TRUE_MIN : DBL_TRUE_MIN;
  const bool right = isnan(wanted)                  ? isnan(got)
                     : isinf(rounded(type, wanted)) ? got == rounded(type, wanted)
                     : wanted == 0                  ? got == 0 && (any_zero || !signbit(got) == !signbit(wanted))
                                                    : fabsl(got - wanted) <= ulp * fmaxl(unit, smallest);
  if (!right) FAIL("%s(%.17Lg, %.17Lg) is %.17Lg, not %.17Lg", f->name, x, y, got, wanted);
}

static void check_functions(weft_type type) {
  need_type(type);
  weft_kernel *apply = kernel("math.weft", format("-DT=%s", dialect_name(type)), "apply");
  long double *x = memory(COUNT, sizeof *x), *y = memory(COUNT, sizeof *y);
  weft_buffer *out = zeros(type, COUNT);
  for (const function *f = functions; f < functions + LENGTH(functions); f++) {
    for (size_t i = 0, n = LENGTH(specials); i < COUNT; i++) {
      x[i] = i < n * n ? specials[i % n] : rounded(type, random_between(f->low, f->high));
      y[i] = i < n * n ? specials[i / n] : rounded(type, random_between(f->low, f->high));
    }
    OK(weft_launch(stream, apply, weft_range(COUNT), f - functions, upload_numbers(type, COUNT, x),
                   upload_numbers(type, COUNT, y), out));
    const long double *got = download_numbers(out);
    for (int i = 0; i < COUNT; i++) check_result(type, f, x[i], y[i], got[i]);
  }
}

static void check_others(weft_type type) {
  need_type(type);
  const long double epsilon = type == WEFT_F32 ? FLT_EPSILON : DBL_EPSILON;
  const long double reals[] = {sinl(6.5), cosl(6.5), 0.8125, 0.5, 0.5, 52,          0.8125, 48.75,
                               5,         -6.5,      6.5,    3,   6.5, 4 * epsilon, 3,      42.25};
  const long integers[] = {3,  6,  3, 2,  7,       6,  1, 1, 1, 0,  1, 1, 31, 63, 30,
                           62, 32, 3, 64, 3 << 26, -1, 2, 2, 3, -1, 7, 4, 4,  8};
  weft_buffer *out = zeros(type, LENGTH(reals)), *whole = zeros(WEFT_I64, LENGTH(integers));
  OK(weft_launch(stream, kernel("math.weft", format("-DT=%s", dialect_name(type)), "others"), weft_range(1), 6.5, 3,
                 out, whole));
  const long double *got = download_numbers(out);
  const long *got_whole = download(whole);
  for (size_t i = 0; i < LENGTH(reals); i++) {
    context("real %zu", i);
    NEAR(got[i], reals[i], 4 * epsilon * fabsl(reals[i]));
  }
  for (size_t i = 0; i < LENGTH(integers); i++) {
    context("integer %zu", i);
    EQUAL(got_whole[i], integers[i]);
  }
}

static void functions_of_f32_are_accurate(void) { check_functions(WEFT_F32); }
static void functions_of_f64_are_accurate(void) { check_functions(WEFT_F64); }
static void the_other_forms_in_f32(void) { check_others(WEFT_F32); }
static void the_other_forms_in_f64(void) { check_others(WEFT_F64); }

TEST_MAIN(TEST(functions_of_f32_are_accurate), TEST(the_other_forms_in_f32), TEST(functions_of_f64_are_accurate),
          TEST(the_other_forms_in_f64))
