/* Type-generic math. A backend has defined weft_sin and the like for each real type, and how a type picks among such
 * functions: WEFT_GENERIC starts a definition, WEFT_FOR names one, and WEFT_PICK_REAL, _INTEGER and _NUMBER choose. */

/* clang-format off */
#define WEFT_BIT_CAST(To, name, From) \
  FUNCTION To name(From x) { union { From from; To to; } both; both.from = x; return both.to; }
WEFT_BIT_CAST(uint, float_bits, float)
WEFT_BIT_CAST(float, float_from_bits, uint)
WEFT_IF_F64(WEFT_BIT_CAST(ulong, double_bits, double) WEFT_BIT_CAST(double, double_from_bits, ulong))

#define WEFT_INTEGER_MATH(T) \
  WEFT_GENERIC(T, weft_min, T)(T a, T b) { return b < a ? b : a; } \
  WEFT_GENERIC(T, weft_max, T)(T a, T b) { return b > a ? b : a; } \
  WEFT_GENERIC(T, weft_abs, T)(T a) { return a > 0 ? a : 0 - a; } \
  WEFT_GENERIC(int, weft_ctz, T)(T a) { return WEFT_FOR(weft_popcount, T)((T)(~a & ((ulong)a - 1))); }
WEFT_EACH_INTEGER(WEFT_INTEGER_MATH)

#define FP_NAN 0
#define FP_INFINITE 1
#define FP_ZERO 2
#define FP_SUBNORMAL 3
#define FP_NORMAL 4
#define WEFT_REAL_MATH(T, smallest) \
  WEFT_GENERIC(T, weft_min, T)(T a, T b) { return WEFT_FOR(weft_fmin, T)(a, b); } \
  WEFT_GENERIC(T, weft_max, T)(T a, T b) { return WEFT_FOR(weft_fmax, T)(a, b); } \
  WEFT_GENERIC(T, weft_abs, T)(T a) { return WEFT_FOR(weft_fabs, T)(a); } \
  WEFT_GENERIC(int, weft_isnan, T)(T a) { return a != a; } \
  WEFT_GENERIC(int, weft_islessgreater, T)(T a, T b) { return (a < b) | (a > b); } \
  WEFT_GENERIC(int, weft_fpclassify, T)(T a) { \
    const T size = WEFT_FOR(weft_fabs, T)(a); \
    return a != a ? FP_NAN : size == INFINITY ? FP_INFINITE : size >= smallest ? FP_NORMAL : \
           a == 0 ? FP_ZERO : FP_SUBNORMAL; \
  }
WEFT_REAL_MATH(float, FLT_MIN)
WEFT_IF_F64(WEFT_REAL_MATH(double, DBL_MIN))

/* As in <tgmath.h>, a call is in float if all its real arguments are, and an integer counts as a double. */
#define WEFT_CALL_2(pick, f, probe, x, y) pick(f, probe)(WEFT_CONVERT(probe, x), WEFT_CONVERT(probe, y))
#define WEFT_REAL_1(f, x) WEFT_PICK_REAL(f, WEFT_REAL(x))(WEFT_CONVERT(WEFT_REAL(x), x))
#define WEFT_REAL_2(f, x, y) WEFT_CALL_2(WEFT_PICK_REAL, f, WEFT_REAL(x) + WEFT_REAL(y), x, y)
#define WEFT_REAL_AND(f, x, ...) WEFT_PICK_REAL(f, WEFT_REAL(x))(WEFT_CONVERT(WEFT_REAL(x), x), __VA_ARGS__)
#define WEFT_REAL_3(f, probe, x, y, ...) \
  WEFT_PICK_REAL(f, probe)(WEFT_CONVERT(probe, x), WEFT_CONVERT(probe, y), __VA_ARGS__)
/* clang-format on */

#define acos(x) WEFT_REAL_1(weft_acos, x)
#define acosh(x) WEFT_REAL_1(weft_acosh, x)
#define asin(x) WEFT_REAL_1(weft_asin, x)
#define asinh(x) WEFT_REAL_1(weft_asinh, x)
#define atan(x) WEFT_REAL_1(weft_atan, x)
#define atanh(x) WEFT_REAL_1(weft_atanh, x)
#define cbrt(x) WEFT_REAL_1(weft_cbrt, x)
#define ceil(x) WEFT_REAL_1(weft_ceil, x)
#define cos(x) WEFT_REAL_1(weft_cos, x)
#define cosh(x) WEFT_REAL_1(weft_cosh, x)
#define erf(x) WEFT_REAL_1(weft_erf, x)
#define erfc(x) WEFT_REAL_1(weft_erfc, x)
#define exp(x) WEFT_REAL_1(weft_exp, x)
#define exp10(x) WEFT_REAL_1(weft_exp10, x)
#define exp2(x) WEFT_REAL_1(weft_exp2, x)
#define expm1(x) WEFT_REAL_1(weft_expm1, x)
#define fabs(x) WEFT_REAL_1(weft_fabs, x)
#define floor(x) WEFT_REAL_1(weft_floor, x)
#define lgamma(x) WEFT_REAL_1(weft_lgamma, x)
#define log(x) WEFT_REAL_1(weft_log, x)
#define log10(x) WEFT_REAL_1(weft_log10, x)
#define log1p(x) WEFT_REAL_1(weft_log1p, x)
#define log2(x) WEFT_REAL_1(weft_log2, x)
#define logb(x) WEFT_REAL_1(weft_logb, x)
#define rint(x) WEFT_REAL_1(weft_rint, x)
#define round(x) WEFT_REAL_1(weft_round, x)
#define rsqrt(x) WEFT_REAL_1(weft_rsqrt, x)
#define sin(x) WEFT_REAL_1(weft_sin, x)
#define sinh(x) WEFT_REAL_1(weft_sinh, x)
#define sqrt(x) WEFT_REAL_1(weft_sqrt, x)
#define tan(x) WEFT_REAL_1(weft_tan, x)
#define tanh(x) WEFT_REAL_1(weft_tanh, x)
#define tgamma(x) WEFT_REAL_1(weft_tgamma, x)
#define trunc(x) WEFT_REAL_1(weft_trunc, x)
#define atan2(x, y) WEFT_REAL_2(weft_atan2, x, y)
#define copysign(x, y) WEFT_REAL_2(weft_copysign, x, y)
#define fdim(x, y) WEFT_REAL_2(weft_fdim, x, y)
#define fmax(x, y) WEFT_REAL_2(weft_fmax, x, y)
#define fmin(x, y) WEFT_REAL_2(weft_fmin, x, y)
#define fmod(x, y) WEFT_REAL_2(weft_fmod, x, y)
#define hypot(x, y) WEFT_REAL_2(weft_hypot, x, y)
#define nextafter(x, y) WEFT_REAL_2(weft_nextafter, x, y)
#define pow(x, y) WEFT_REAL_2(weft_pow, x, y)
#define remainder(x, y) WEFT_REAL_2(weft_remainder, x, y)
#define fma(x, y, z) WEFT_FMA(WEFT_REAL(x) + WEFT_REAL(y) + WEFT_REAL(z), x, y, z)
#define WEFT_FMA(probe, x, y, z) WEFT_REAL_3(weft_fma, probe, x, y, WEFT_CONVERT(probe, z))
#define remquo(x, y, quotient) WEFT_REAL_3(weft_remquo, WEFT_REAL(x) + WEFT_REAL(y), x, y, quotient)
#define frexp(x, exponent) WEFT_REAL_AND(weft_frexp, x, exponent)
#define modf(x, whole) WEFT_REAL_AND(weft_modf, x, whole)
#define ldexp(x, n) WEFT_REAL_AND(weft_ldexp, x, n)
#define sincos(x, sine, cosine) WEFT_REAL_AND(weft_sincos, x, sine, cosine)
#define ilogb(x) WEFT_REAL_1(weft_ilogb, x)
#define scalbn(x, n) ldexp(x, n)
#define scalbln(x, n) ldexp(x, (int)clamp((long)(n), -65536L, 65536L))
#define nearbyint(x) rint(x)
#define lrint(x) ((long)rint(x))
#define lround(x) ((long)round(x))
#define llrint(x) lrint(x)
#define llround(x) lround(x)
#define nan(tag) ((double)NAN)

#define fpclassify(x) WEFT_REAL_1(weft_fpclassify, x)
#define isnan(x) WEFT_REAL_1(weft_isnan, x)
#define isinf(x) (fabs(x) == INFINITY)
#define isfinite(x) (fabs(x) < INFINITY)
#define isnormal(x) (fpclassify(x) == FP_NORMAL)
#define signbit(x) (copysign(1.0F, x) < 0)
#define isgreater(x, y) ((x) > (y))
#define isgreaterequal(x, y) ((x) >= (y))
#define isless(x, y) ((x) < (y))
#define islessequal(x, y) ((x) <= (y))
#define islessgreater(x, y) WEFT_REAL_2(weft_islessgreater, x, y)
#define isunordered(x, y) (isnan(x) | isnan(y))

/* These convert as C's arithmetic does. */
#define min(x, y) WEFT_CALL_2(WEFT_PICK_NUMBER, weft_min, (x) + (y), x, y)
#define max(x, y) WEFT_CALL_2(WEFT_PICK_NUMBER, weft_max, (x) + (y), x, y)
#define clamp(x, low, high) min(max(x, low), high)
#define abs(x) WEFT_PICK_NUMBER(weft_abs, +(x))(x)
#define labs(x) abs((long)(x))
#define mul_hi(x, y) WEFT_CALL_2(WEFT_PICK_INTEGER, weft_mul_hi, (x) + (y), x, y)
#define popcount(x) WEFT_PICK_INTEGER(weft_popcount, +(x))(x)
#define clz(x) WEFT_PICK_INTEGER(weft_clz, +(x))(x)
#define ctz(x) WEFT_PICK_INTEGER(weft_ctz, +(x))(x)

/* C's names for float. */
#define acosf(x) acos((float)(x))
#define acoshf(x) acosh((float)(x))
#define asinf(x) asin((float)(x))
#define asinhf(x) asinh((float)(x))
#define atanf(x) atan((float)(x))
#define atanhf(x) atanh((float)(x))
#define cbrtf(x) cbrt((float)(x))
#define ceilf(x) ceil((float)(x))
#define cosf(x) cos((float)(x))
#define coshf(x) cosh((float)(x))
#define erff(x) erf((float)(x))
#define erfcf(x) erfc((float)(x))
#define expf(x) exp((float)(x))
#define exp10f(x) exp10((float)(x))
#define exp2f(x) exp2((float)(x))
#define expm1f(x) expm1((float)(x))
#define fabsf(x) fabs((float)(x))
#define floorf(x) floor((float)(x))
#define lgammaf(x) lgamma((float)(x))
#define logf(x) log((float)(x))
#define log10f(x) log10((float)(x))
#define log1pf(x) log1p((float)(x))
#define log2f(x) log2((float)(x))
#define logbf(x) logb((float)(x))
#define rintf(x) rint((float)(x))
#define roundf(x) round((float)(x))
#define rsqrtf(x) rsqrt((float)(x))
#define sinf(x) sin((float)(x))
#define sinhf(x) sinh((float)(x))
#define sqrtf(x) sqrt((float)(x))
#define tanf(x) tan((float)(x))
#define tanhf(x) tanh((float)(x))
#define tgammaf(x) tgamma((float)(x))
#define truncf(x) trunc((float)(x))
#define nearbyintf(x) nearbyint((float)(x))
#define lrintf(x) lrint((float)(x))
#define lroundf(x) lround((float)(x))
#define ilogbf(x) ilogb((float)(x))
#define atan2f(x, y) atan2((float)(x), (float)(y))
#define copysignf(x, y) copysign((float)(x), (float)(y))
#define fdimf(x, y) fdim((float)(x), (float)(y))
#define fmaxf(x, y) fmax((float)(x), (float)(y))
#define fminf(x, y) fmin((float)(x), (float)(y))
#define fmodf(x, y) fmod((float)(x), (float)(y))
#define hypotf(x, y) hypot((float)(x), (float)(y))
#define nextafterf(x, y) nextafter((float)(x), (float)(y))
#define powf(x, y) pow((float)(x), (float)(y))
#define remainderf(x, y) remainder((float)(x), (float)(y))
#define fmaf(x, y, z) fma((float)(x), (float)(y), (float)(z))
#define remquof(x, y, quotient) remquo((float)(x), (float)(y), quotient)
#define frexpf(x, ...) frexp((float)(x), __VA_ARGS__)
#define modff(x, ...) modf((float)(x), __VA_ARGS__)
#define ldexpf(x, ...) ldexp((float)(x), __VA_ARGS__)
#define scalbnf(x, ...) scalbn((float)(x), __VA_ARGS__)
#define sincosf(x, ...) sincos((float)(x), __VA_ARGS__)
