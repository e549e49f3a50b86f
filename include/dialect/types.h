/* The dialect's types and constants, and what hides the difference between C, C++ and OpenCL C. */

typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;
typedef signed char int8_t;
typedef short int16_t;
typedef int int32_t;
typedef long int64_t;
typedef uchar uint8_t;
typedef ushort uint16_t;
typedef uint uint32_t;
typedef ulong uint64_t;
typedef __typeof__(sizeof(int)) size_t;

#include "abi.h"

#if WEFT_HAS_F64
#define WEFT_IF_F64(...) __VA_ARGS__
typedef double weft_f64;
#else
#define WEFT_IF_F64(...)
typedef struct {
  ulong bits;
} weft_f64;
#endif
#define WEFT_EACH_REAL(X) X(float) WEFT_IF_F64(X(double))
#define WEFT_EACH_INTEGER(X) X(int) X(uint) X(long) X(ulong)
#define WEFT_EACH_NUMBER(X) WEFT_EACH_INTEGER(X) WEFT_EACH_REAL(X)

/* A rule is an expression that does not compile, with the rule's text, unless its condition holds. */
#define weft_needs_group_TEXT "a kernel without GROUP(...) has no groups, local ids, SHARED, PRIVATE or collectives"
#define weft_needs_phase_TEXT "this belongs inside a phase, such as EACH_ITEM or EACH_INDEX"
#define weft_between_phases_TEXT "a phase cannot hold another phase, a collective, this_group or a return"
#define weft_fitting_width_TEXT "the width of a subgroup is a power of two, at most 64, that divides GROUP_SIZE"

#ifdef __cplusplus

template <class A, class B> struct weft_same { static const bool value = false; };
template <class A> struct weft_same<A, A> { static const bool value = true; };
#define WEFT_SAME_TYPE(A, B) weft_same<const A, const B>::value
#define WEFT_CHOOSE(constant, a, b) ((constant) ? (a) : (b))
#define WEFT_DECLARE_RULE(rule) \
  template <bool holds> struct rule { static_assert(holds, rule##_TEXT); };
WEFT_DECLARE_RULE(weft_needs_group)
WEFT_DECLARE_RULE(weft_needs_phase)
WEFT_DECLARE_RULE(weft_between_phases)
WEFT_DECLARE_RULE(weft_fitting_width)
#define WEFT_RULE(rule, holds) sizeof(rule<(holds)>)
#define _Static_assert static_assert
#define _Bool bool
#define restrict __restrict__

#else

#define WEFT_SAME_TYPE(A, B) __builtin_types_compatible_p(A, B)
#define WEFT_CHOOSE(constant, a, b) __builtin_choose_expr(constant, a, b)
#define WEFT_RULE(rule, holds)          \
  sizeof(struct {                       \
    _Static_assert(holds, rule##_TEXT); \
    char weft_unused;                   \
  })
#define static_assert _Static_assert
/* C++ cannot free these names, so one is refused and the rest are operators everywhere. */
#pragma GCC poison decltype
#define and &&
#define or ||
#define not !
#define xor ^
#define bitand &
#define bitor |
#define compl ~
#define not_eq !=
#define and_eq &=
#define or_eq |=
#define xor_eq ^=

#endif

/* The values of weft_type. */
/* clang-format off */
#define WEFT_TYPE_CODE(T) \
  (WEFT_SAME_TYPE(T, char) || WEFT_SAME_TYPE(T, signed char) ? 1 : WEFT_SAME_TYPE(T, uchar) ? 2 : \
   WEFT_SAME_TYPE(T, short) ? 3 : WEFT_SAME_TYPE(T, ushort) ? 4 : WEFT_SAME_TYPE(T, int) ? 5 : \
   WEFT_SAME_TYPE(T, uint) ? 6 : WEFT_SAME_TYPE(T, long) ? 7 : WEFT_SAME_TYPE(T, ulong) ? 8 : \
   WEFT_SAME_TYPE(T, float) ? 9 : WEFT_SAME_TYPE(T, weft_f64) ? 10 : WEFT_STRUCT_TYPES + sizeof(T))
/* clang-format on */

#define NULL 0
#define INT_MAX 2147483647
#define INT_MIN (-INT_MAX - 1)
#define UINT_MAX 4294967295U
#define LONG_MAX 9223372036854775807L
#define LONG_MIN (-LONG_MAX - 1)
#define ULONG_MAX 18446744073709551615UL
#define FLT_MAX 3.40282346638528859812e+38F
#define FLT_MIN 1.17549435082228750797e-38F
#define FLT_EPSILON 1.1920928955078125e-7F
#define DBL_MAX 1.79769313486231570815e+308
#define DBL_MIN 2.22507385850720138309e-308
#define DBL_EPSILON 2.22044604925031308085e-16
#define INFINITY __builtin_huge_valf()
#define NAN __builtin_nanf("")
#define M_E 2.71828182845904523536
#define M_LN2 0.693147180559945309417
#define M_LN10 2.30258509299404568402
#define M_PI 3.14159265358979323846
#define M_PI_2 1.57079632679489661923
#define M_PI_4 0.785398163397448309616
#define M_SQRT2 1.41421356237309504880
#define M_SQRT1_2 0.707106781186547524401
