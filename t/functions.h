/* The math functions that the tests try: X(name, the low and high ends of its arguments, ulp allowed off the CPU). The
 * host and the device both read this list. */
/* clang-format off */
#define UNARY_FUNCTIONS(X) \
  X(acos, -1, 1, 4) X(acosh, 1, 1e3, 4) X(asin, -1, 1, 4) X(asinh, -1e3, 1e3, 4) X(atan, -30, 30, 5) X(atanh, -1, 1, 5) \
  X(cbrt, -1e3, 1e3, 4) X(ceil, -99, 99, 0) X(cos, -1e3, 1e3, 4) X(cosh, -30, 30, 4) X(erf, -4, 4, 16) \
  X(erfc, -4, 6, 16) X(exp, -60, 60, 4) X(exp10, -30, 30, 4) X(exp2, -99, 99, 4) X(expm1, -3, 3, 4) X(fabs, -9, 9, 0) \
  X(floor, -99, 99, 0) X(lgamma, 3, 99, 16) X(log, 0, 99, 4) X(log10, 0, 99, 4) X(log1p, -1, 9, 4) X(log2, 0, 99, 4) \
  X(logb, -99, 99, 0) X(nearbyint, -99, 99, 0) X(rint, -99, 99, 0) X(round, -99, 99, 0) X(rsqrt, 0, 99, 2) \
  X(sin, -1e3, 1e3, 4) X(sinh, -30, 30, 4) X(sqrt, 0, 99, 0.5) X(tan, -99, 99, 5) X(tanh, -9, 9, 5) \
  X(tgamma, 0, 9, 16) X(trunc, -99, 99, 0)
#define BINARY_FUNCTIONS(X) \
  X(atan2, -9, 9, 6) X(copysign, -9, 9, 0) X(fdim, -9, 9, 0.5) X(fmax, -9, 9, 0) X(fmin, -9, 9, 0) X(fmod, -99, 99, 0) \
  X(hypot, -99, 99, 4) X(pow, 0, 9, 16) X(remainder, -99, 99, 0)
/* clang-format on */
