/* The kernels' library: random numbers, dual numbers, small vectors and matrices. */
#include <float.h>

#include "numbers.h"

static weft_kernel *named(weft_type type, const char *name) {
  need_type(type);
  return kernel("library.weft", format("-Dreal=%s -DIS_DOUBLE=%d", dialect_name(type), type == WEFT_F64), name);
}

static long double epsilon(weft_type type) { return type == WEFT_F32 ? FLT_EPSILON : DBL_EPSILON; }

/* The answers are those that Random123 publishes for Philox4x32-10. */
static void philox_gives_the_known_answers(void) {
  const uint32_t in[3][6] = {
      {0}, {~0U, ~0U, ~0U, ~0U, ~0U, ~0U}, {0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344, 0xa4093822, 0x299f31d0}};
  const uint32_t wanted[] = {0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8, 0x408f276d, 0x41c83b0e,
                             0xa20bc7c6, 0x6d5451fd, 0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1};
  weft_buffer *out = zeros(WEFT_U32, 12);
  OK(weft_launch(stream, named(WEFT_F32, "known_answers"), weft_range(3), upload(WEFT_U32, 18, in), out));
  const uint32_t *got = download(out);
  for (int i = 0; i < 12; i++) EQUAL(got[i], wanted[i]);
}

static void philox(uint32_t *x, uint64_t seed) {
  for (uint32_t turn = 0; turn < 10; turn++) {
    const uint64_t p = x[0] * 0xD2511F53UL, q = x[2] * 0xCD9E8D57UL;
    const uint32_t next[] = {(uint32_t)(q >> 32) ^ x[1] ^ ((uint32_t)seed + turn * 0x9E3779B9U), (uint32_t)q,
                             (uint32_t)(p >> 32) ^ x[3] ^ ((uint32_t)(seed >> 32) + turn * 0xBB67AE85U), (uint32_t)p};
    memcpy(x, next, sizeof next);
  }
}

static long double middle(uint32_t high, uint32_t low, int bits) {
  return ldexpl((((uint64_t)high << 32 | low) >> (64 - bits)) + 0.5L, -bits);
}

static void check_draws(weft_type type) {
  enum { N = 100000 };
  const uint64_t seed = 0x123456789ABCDEF;
  weft_buffer *words = zeros(WEFT_U32, 5 * N), *reals = zeros(type, 3 * N);
  OK(weft_launch(stream, named(type, "draws"), weft_range(N), seed, words, reals));
  const uint32_t *got = download(words);
  const long double *real = download_numbers(reals);
  long double moments[5] = {0}, product = 0;
  for (uint32_t i = 0; i < N; i++) {
    uint32_t x[4] = {i, 0, 7, 0};
    philox(x, seed);
    for (int k = 0; k < 4; k++) EQUAL(got[k * N + i], x[k]);
    EQUAL(got[4 * N + i], floorl(6 * middle(x[0], x[1], 60)));
    EQUAL(real[i], middle(x[0], x[1], type == WEFT_F32 ? 23 : 52));
    const long double u = type == WEFT_F32 ? (float)(x[0] >> 1) * 0x1p-31F + 0x1p-32F : real[i],
                      radius = sqrtl(-2 * logl(u));
    const long double turn =
        type == WEFT_F32 ? (x[1] >> 30) / 4.0L + ldexpl((int32_t)(x[1] << 2), -34) : middle(x[2], x[3], 52);
    NEAR(real[N + i], radius * cosl(2 * M_PIl * turn), 12 * epsilon(type) * radius);
    NEAR(real[2 * N + i], radius * sinl(2 * M_PIl * turn), 12 * epsilon(type) * radius);
    for (int k = 1; k < 5; k++) moments[k] += (powl(real[N + i], k) + powl(real[2 * N + i], k)) / (2 * N);
    product += real[N + i] * real[2 * N + i] / N;
  }
  const double wanted[] = {1, 0, 1, 0, 3}, variances[] = {0, 1, 2, 15, 96};
  for (int k = 1; k < 5; k++) NEAR(moments[k], wanted[k], 4 * sqrt(variances[k] / (2 * N)));
  NEAR(product, 0, 4 / sqrt(N));
}

enum { FUNCTIONS = 27 };

static long double function(int which, long double x, long double y) {
  const long double u = x * y;
  return (long double[FUNCTIONS]){x + y,        x - y,    u,        x / y,    u + 2,        -u,         u * u,
                                  1 / u,        sqrtl(u), expl(u),  logl(u),  powl(u, 2.5), powl(x, y), sinl(u),
                                  cosl(u),      sinl(u),  cosl(u),  tanl(u),  asinl(u),     acosl(u),   atanl(u),
                                  atan2l(x, y), sinhl(u), coshl(u), tanhl(u), fabsl(x - y), 3}[which];
}

static void check_derivatives(weft_type type) {
  const long double x = 0.375, y = 1.25, h = 0x1p-22L, tolerance = fmaxl(64 * epsilon(type), 1e-10);
  weft_buffer *out = zeros(type, 3 * FUNCTIONS);
  OK(weft_launch(stream, named(type, "derivatives"), weft_range(1), (double)x, (double)y, out));
  const long double *got = download_numbers(out);
  for (int k = 0; k < FUNCTIONS; k++) {
    context("function %d", k);
    NEAR(got[3 * k], function(k, x, y), tolerance);
    NEAR(got[3 * k + 1], (function(k, x + h, y) - function(k, x - h, y)) / (2 * h), tolerance);
    NEAR(got[3 * k + 2], (function(k, x, y + h) - function(k, x, y - h)) / (2 * h), tolerance);
  }
}

static void check_geometry(weft_type type) {
  const long double wanted[] = {-3, 6, -3, sqrtl(450), 6 / sqrtl(77), 38, 136, 180, -3, -3, -3, -84, -120, 70, 11};
  weft_buffer *out = zeros(type, LENGTH(wanted));
  OK(weft_launch(stream, named(type, "geometry"), weft_range(1),
                 upload_numbers(type, 6, (long double[]){1, 2, 3, 4, 5, 6}), out));
  const long double *got = download_numbers(out);
  for (size_t i = 0; i < LENGTH(wanted); i++) NEAR(got[i], wanted[i], 200 * epsilon(type));
}

static void draws_in_f32(void) { check_draws(WEFT_F32); }
static void draws_in_f64(void) { check_draws(WEFT_F64); }
static void derivatives_in_f32(void) { check_derivatives(WEFT_F32); }
static void derivatives_in_f64(void) { check_derivatives(WEFT_F64); }
static void geometry_in_f32(void) { check_geometry(WEFT_F32); }
static void geometry_in_f64(void) { check_geometry(WEFT_F64); }

TEST_MAIN(TEST(philox_gives_the_known_answers), TEST(draws_in_f32), TEST(derivatives_in_f32), TEST(geometry_in_f32),
          TEST(draws_in_f64), TEST(derivatives_in_f64), TEST(geometry_in_f64))
