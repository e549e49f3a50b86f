/* Math on the CPU, in forms that GCC and Clang turn into SIMD. One scalar call would cost a whole phase its SIMD. */

/* clang-format off */
#define WEFT_GENERIC(Result, name, T) FUNCTION Result name##_##T
#define WEFT_FOR(name, T) name##_##T
#define WEFT_INTEGER_CASES(name) int: name##_int, uint: name##_uint, long: name##_long, ulong: name##_ulong, \
  long long: name##_long, unsigned long long: name##_ulong
#define WEFT_PICK_REAL(name, probe) _Generic(probe, float: name##_float, double: name##_double)
#define WEFT_PICK_INTEGER(name, probe) _Generic(probe, WEFT_INTEGER_CASES(name))
#define WEFT_PICK_NUMBER(name, probe) _Generic(probe, WEFT_INTEGER_CASES(name), float: name##_float, double: name##_double)
#define WEFT_CONVERT(probe, x) (x)
#define WEFT_REAL(x) _Generic((x), float: 0.0F, default: 0.0)

#define WEFT_BUILTIN_1(name, T, f) FUNCTION T weft_##name##_##T(T x) { return __builtin_##name##f(x); }
#define WEFT_BUILTIN_2(name, T, f) FUNCTION T weft_##name##_##T(T x, T y) { return __builtin_##name##f(x, y); }

/* glibc's libmvec, which GCC uses for a declaration with this attribute. Names of our own keep it from pairing sin and
 * cos into a scalar sincos. Clang is told of libmvec by an option, and finds it through the builtins. */
#if WEFT_LIBMVEC && !defined __clang__
#define WEFT_SIMD(name, T, f, ...) \
  __attribute__((simd("notinbranch"), const, nothrow)) T weft_simd_##name##f(__VA_ARGS__) __asm__(#name #f);
#define WEFT_SIMD_1(name, T, f) WEFT_SIMD(name, T, f, T) \
  FUNCTION T weft_##name##_##T(T x) { return __builtin_constant_p(x) ? __builtin_##name##f(x) : weft_simd_##name##f(x); }
#define WEFT_SIMD_2(name, T, f) WEFT_SIMD(name, T, f, T, T) \
  FUNCTION T weft_##name##_##T(T x, T y) { \
    const bool folds = __builtin_constant_p(y) && (__builtin_constant_p(x) || (sizeof #name == sizeof "pow" && y == 2)); \
    return folds ? __builtin_##name##f(x, y) : weft_simd_##name##f(x, y); \
  }
#else
#define WEFT_SIMD_1 WEFT_BUILTIN_1
#define WEFT_SIMD_2 WEFT_BUILTIN_2
#endif

/* The first libmvec has five functions; the rest came later. */
#if WEFT_LIBMVEC > 1
#define WEFT_NEWER_1 WEFT_SIMD_1
#define WEFT_NEWER_2 WEFT_SIMD_2
#else
#define WEFT_NEWER_1 WEFT_BUILTIN_1
#define WEFT_NEWER_2 WEFT_BUILTIN_2
#endif

#define WEFT_CPU_MATH(T, f, below_half) \
  WEFT_SIMD_1(sin, T, f) WEFT_SIMD_1(cos, T, f) WEFT_SIMD_1(exp, T, f) WEFT_SIMD_1(log, T, f) WEFT_SIMD_2(pow, T, f) \
  WEFT_NEWER_1(acos, T, f) WEFT_NEWER_1(acosh, T, f) WEFT_NEWER_1(asin, T, f) WEFT_NEWER_1(asinh, T, f) \
  WEFT_NEWER_1(atan, T, f) WEFT_NEWER_1(atanh, T, f) WEFT_NEWER_1(cbrt, T, f) WEFT_NEWER_1(cosh, T, f) \
  WEFT_NEWER_1(erf, T, f) WEFT_NEWER_1(erfc, T, f) WEFT_NEWER_1(exp2, T, f) WEFT_NEWER_1(expm1, T, f) \
  WEFT_NEWER_1(log10, T, f) WEFT_NEWER_1(log1p, T, f) WEFT_NEWER_1(log2, T, f) WEFT_NEWER_1(sinh, T, f) \
  WEFT_NEWER_1(tan, T, f) WEFT_NEWER_1(tanh, T, f) WEFT_NEWER_2(atan2, T, f) WEFT_NEWER_2(hypot, T, f) \
  WEFT_BUILTIN_1(ceil, T, f) WEFT_BUILTIN_1(fabs, T, f) WEFT_BUILTIN_1(floor, T, f) WEFT_BUILTIN_1(logb, T, f) \
  WEFT_BUILTIN_1(rint, T, f) WEFT_BUILTIN_1(sqrt, T, f) WEFT_BUILTIN_1(tgamma, T, f) WEFT_BUILTIN_1(trunc, T, f) \
  WEFT_BUILTIN_2(copysign, T, f) WEFT_BUILTIN_2(fmod, T, f) WEFT_BUILTIN_2(nextafter, T, f) \
  WEFT_BUILTIN_2(remainder, T, f) \
  T weft_lgamma_r##f(T, int *) __asm__("lgamma" #f "_r"); \
  FUNCTION T weft_lgamma_##T(T x) { int sign; return weft_lgamma_r##f(x, &sign); } \
  FUNCTION T weft_exp10_##T(T x) { return weft_pow_##T(10, x); } \
  FUNCTION T weft_round_##T(T x) { return __builtin_trunc##f(x + __builtin_copysign##f(below_half, x)); } \
  FUNCTION T weft_rsqrt_##T(T x) { return 1 / __builtin_sqrt##f(x); } \
  FUNCTION T weft_fmin_##T(T x, T y) { return (y < x) | (x != x) ? y : x; } \
  FUNCTION T weft_fmax_##T(T x, T y) { return (y > x) | (x != x) ? y : x; } \
  FUNCTION T weft_fdim_##T(T x, T y) { return x <= y ? 0 : x - y; } \
  FUNCTION T weft_fma_##T(T x, T y, T z) { return __builtin_fma##f(x, y, z); } \
  FUNCTION T weft_remquo_##T(T x, T y, int *quotient) { return __builtin_remquo##f(x, y, quotient); } \
  FUNCTION T weft_frexp_##T(T x, int *exponent) { return __builtin_frexp##f(x, exponent); } \
  FUNCTION T weft_modf_##T(T x, T *whole) { return __builtin_modf##f(x, whole); } \
  FUNCTION T weft_ldexp_##T(T x, int n) { return __builtin_ldexp##f(x, n); } \
  FUNCTION int weft_ilogb_##T(T x) { return __builtin_ilogb##f(x); } \
  FUNCTION void weft_sincos_##T(T x, T *sine, T *cosine) { *sine = weft_sin_##T(x); *cosine = weft_cos_##T(x); }
WEFT_CPU_MATH(float, f, 0x1.fffffep-2F)
WEFT_CPU_MATH(double, , 0x1.fffffffffffffp-2)

#define WEFT_BIT_MATH(T, l, Wide) \
  FUNCTION int weft_popcount_##T(T x) { return __builtin_popcount##l(x); } \
  FUNCTION int weft_clz_##T(T x) { return x ? __builtin_clz##l(x) : 8 * (int)sizeof x; } \
  FUNCTION T weft_mul_hi_##T(T x, T y) { return (T)((Wide)x * y >> 8 * sizeof x); }
WEFT_BIT_MATH(int, , long)
WEFT_BIT_MATH(uint, , ulong)
WEFT_BIT_MATH(long, l, __int128)
WEFT_BIT_MATH(ulong, l, unsigned __int128)
/* clang-format on */

/* A register of 64-bit lanes, and the whole products of their low halves: one instruction, which GCC does not find. */
#if defined __AVX2__ && !defined __clang__
#define WEFT_HAS_WIDE_LANES 1
typedef VECTOR(ulong, WEFT_LANES / 2) wide_lanes;
FUNCTION wide_lanes mul_low_halves(wide_lanes a, wide_lanes b) {
  wide_lanes product;
  __asm__("vpmuludq %2, %1, %0" : "=v"(product) : "v"(a), "vm"(b));
  return product;
}
#endif

#include "../../include/dialect/math.h"
