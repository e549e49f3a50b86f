/* Functions chosen by overloading, and the vendor's math under Weft's names, for CUDA, HIP and OpenCL.
 * The backend defines WEFT_OVERLOAD, and WEFT_VENDOR(name, name_for_float, T): its own function for the type T. */

#define WEFT_GENERIC(Result, name, T) WEFT_OVERLOAD Result name
#define WEFT_FOR(name, T) name
#define WEFT_PICK_REAL(name, probe) name
#define WEFT_PICK_INTEGER(name, probe) name
#define WEFT_PICK_NUMBER(name, probe) name
#define WEFT_CONVERT(probe, x) (__typeof__(probe))(x)
#define WEFT_REAL(x) weft_real(x)

/* clang-format off */
#if WEFT_HAS_F64
#define WEFT_COUNTS_AS(T) WEFT_OVERLOAD double weft_real(T x) { return 0; }
WEFT_COUNTS_AS(double)
#else
#define WEFT_COUNTS_AS(T) WEFT_OVERLOAD float weft_real(T x) { return 0; }
#endif
WEFT_EACH_INTEGER(WEFT_COUNTS_AS)
WEFT_OVERLOAD float weft_real(float x) { return 0; }

#define WEFT_WRAP(Result, name, T, formals, ...) \
  WEFT_OVERLOAD Result weft_##name formals { return WEFT_VENDOR(name, name##f, T)(__VA_ARGS__); }
#define WEFT_WRAP_1(name, T) WEFT_OVERLOAD T weft_##name(T x) { return WEFT_VENDOR(name, name##f, T)(x); }
#define WEFT_WRAP_2(name, T) WEFT_OVERLOAD T weft_##name(T x, T y) { return WEFT_VENDOR(name, name##f, T)(x, y); }
#define WEFT_VENDOR_MATH(T) \
  WEFT_WRAP_1(acos, T) WEFT_WRAP_1(acosh, T) WEFT_WRAP_1(asin, T) WEFT_WRAP_1(asinh, T) WEFT_WRAP_1(atan, T) \
  WEFT_WRAP_1(atanh, T) WEFT_WRAP_1(cbrt, T) WEFT_WRAP_1(ceil, T) WEFT_WRAP_1(cos, T) WEFT_WRAP_1(cosh, T) \
  WEFT_WRAP_1(erf, T) WEFT_WRAP_1(erfc, T) WEFT_WRAP_1(exp, T) WEFT_WRAP_1(exp10, T) WEFT_WRAP_1(exp2, T) \
  WEFT_WRAP_1(expm1, T) WEFT_WRAP_1(fabs, T) WEFT_WRAP_1(floor, T) WEFT_WRAP_1(lgamma, T) WEFT_WRAP_1(log, T) \
  WEFT_WRAP_1(log10, T) WEFT_WRAP_1(log1p, T) WEFT_WRAP_1(log2, T) WEFT_WRAP_1(logb, T) WEFT_WRAP_1(rint, T) \
  WEFT_WRAP_1(round, T) WEFT_WRAP_1(rsqrt, T) WEFT_WRAP_1(sin, T) WEFT_WRAP_1(sinh, T) WEFT_WRAP_1(sqrt, T) \
  WEFT_WRAP_1(tan, T) WEFT_WRAP_1(tanh, T) WEFT_WRAP_1(tgamma, T) WEFT_WRAP_1(trunc, T) \
  WEFT_WRAP_2(atan2, T) WEFT_WRAP_2(copysign, T) WEFT_WRAP_2(fdim, T) WEFT_WRAP_2(fmax, T) WEFT_WRAP_2(fmin, T) \
  WEFT_WRAP_2(fmod, T) WEFT_WRAP_2(hypot, T) WEFT_WRAP_2(nextafter, T) WEFT_WRAP_2(pow, T) WEFT_WRAP_2(remainder, T) \
  WEFT_WRAP(T, fma, T, (T x, T y, T z), x, y, z) WEFT_WRAP(T, remquo, T, (T x, T y, int *q), x, y, q) \
  WEFT_WRAP(T, frexp, T, (T x, int *n), x, n) WEFT_WRAP(T, modf, T, (T x, T *whole), x, whole) \
  WEFT_WRAP(T, ldexp, T, (T x, int n), x, n) WEFT_WRAP(int, ilogb, T, (T x), x)
WEFT_EACH_REAL(WEFT_VENDOR_MATH)
/* clang-format on */
