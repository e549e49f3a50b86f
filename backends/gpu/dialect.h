/* The dialect in CUDA and HIP. It and the user's code stand in a namespace, where their names hide the vendor's. */
#if WEFT_HIP
#pragma clang force_cuda_host_device begin
#endif
namespace weft {

#define GLOBAL
#define LOCAL
#define CONSTANT const
#define FUNCTION static __device__ inline __attribute__((__always_inline__))
#define WEFT_OVERLOAD FUNCTION
#define UNROLL _Pragma("unroll")
#define WEFT_PRINTF ::printf
#define WEFT_LOCAL(atomic) atomic
#define WEFT_KEPT(T, name) extern "C" __device__ __attribute__((__used__)) const T name

#ifndef __clang__
/* NVRTC has none of GCC's extensions. */
template <class T> T weft_value_of(T);
#define __typeof__(x) decltype(weft_value_of(x))
#define __asm__ asm
#define __volatile__ volatile
#define __builtin_huge_valf() (FLT_MAX * 2)
#define __builtin_nanf(tag) (INFINITY * 0)
#endif

#include "../../include/dialect/types.h"

/* ---- Math ---- */

#define WEFT_VENDOR(name, name_for_float, T) WEFT_VENDOR_##T(name, name_for_float)
#define WEFT_VENDOR_float(name, name_for_float) ::name_for_float
#define WEFT_VENDOR_double(name, name_for_float) ::name
#include "../../include/dialect/overloads.h"

FUNCTION void weft_sincos(float x, float *sine, float *cosine) { ::sincosf(x, sine, cosine); }
FUNCTION void weft_sincos(double x, double *sine, double *cosine) { ::sincos(x, sine, cosine); }

/* clang-format off */
#define WEFT_BIT_MATH(T, popcount, leading_zeros, high_half) \
  FUNCTION int weft_popcount(T x) { return popcount(x); } \
  FUNCTION int weft_clz(T x) { return leading_zeros(x); } \
  FUNCTION T weft_mul_hi(T x, T y) { return high_half(x, y); }
WEFT_BIT_MATH(int, __popc, __clz, __mulhi)
WEFT_BIT_MATH(uint, __popc, __clz, __umulhi)
WEFT_BIT_MATH(long, __popcll, __clzll, __mul64hi)
WEFT_BIT_MATH(ulong, __popcll, __clzll, __umul64hi)

#include "../../include/dialect/math.h"

/* ---- Short vectors: an aggregate with the operators that GCC gives its vectors ---- */

template <class T, int n> struct alignas(n * sizeof(T)) weft_vector {
  typedef T element;
  T weft_elements[n];
  __device__ T &operator[](int i) { return weft_elements[i]; }
  __device__ const T &operator[](int i) const { return weft_elements[i]; }
};
#define VECTOR(T, n) weft_vector<T, (n)>

#define WEFT_V weft_vector<T, n>
#define WEFT_ELEMENTWISE(op, A, a_i, B, b_i) \
  template <class T, int n> FUNCTION WEFT_V operator op(A a, B b) { \
    WEFT_V result; \
    UNROLL for (int i = 0; i < n; i++) result[i] = a_i op b_i; \
    return result; \
  }
#define WEFT_OPERATOR(op) \
  WEFT_ELEMENTWISE(op, WEFT_V, a[i], WEFT_V, b[i]) \
  WEFT_ELEMENTWISE(op, WEFT_V, a[i], typename WEFT_V::element, b) \
  WEFT_ELEMENTWISE(op, typename WEFT_V::element, a, WEFT_V, b[i]) \
  template <class T, int n, class B> FUNCTION WEFT_V &operator op##=(WEFT_V &a, B b) { return a = a op b; }
WEFT_OPERATOR(+) WEFT_OPERATOR(-) WEFT_OPERATOR(*) WEFT_OPERATOR(/) WEFT_OPERATOR(%)
WEFT_OPERATOR(&) WEFT_OPERATOR(|) WEFT_OPERATOR(^) WEFT_OPERATOR(<<) WEFT_OPERATOR(>>)
template <class T, int n> FUNCTION WEFT_V operator-(WEFT_V a) { return a * (T)-1; }
template <class T, int n> FUNCTION WEFT_V operator~(WEFT_V a) { return a ^ (T)-1; }
/* clang-format on */

/* ---- Waves and phases ---- */

#include "../../include/dialect/atomics.h"

#if WEFT_HIP
#define WEFT_WAVE WEFT_LANES
FUNCTION uint weft_wave_shuffle(uint word, int lane) { return __shfl(word, lane, WEFT_WAVE); }
FUNCTION ulong weft_wave_ballot(int holds) { return __ballot(holds); }
FUNCTION void weft_wave_barrier(void) { __syncthreads(); } /* the compiler drops it in a group of one wave */
FUNCTION int weft_barrier_or(int holds) { return __syncthreads_or(holds) != 0; }
#elif __CUDA_ARCH__ < 700
#define WEFT_WAVE 1
#else
#include "../../include/dialect/ptx.h"
#endif
#if WEFT_HIP || __CUDA_ARCH__ < 700
WEFT_FENCED_ACCESS(, uint, __threadfence())
WEFT_FENCED_ACCESS(, ulong, __threadfence())
#endif

#define WEFT_BARRIER() __syncthreads()
#define WEFT_ASSUME(holds) __builtin_assume(holds)
#define WEFT_THREAD(d, axis) threadIdx.axis
#define WEFT_BLOCK(d, axis) blockIdx.axis
#define WEFT_FLAT_THREAD(d, axis) (blockIdx.axis * blockDim.axis + threadIdx.axis)
#include "../../include/dialect/threads.h"

/* ---- Atomics. The vendors' take `long long`, and HIP's min and max before ROCm 5.7 only the unsigned one. ---- */

/* clang-format off */
#define WEFT_NATIVE(op, native, T, As) FUNCTION T weft_atomic_##op(T *p, T v) { return native((As *)p, (As)v); }
#define WEFT_INTEGER_ATOMICS(T, Bits) \
  WEFT_NATIVE(add, atomicAdd, T, Bits) WEFT_NATIVE(and, atomicAnd, T, Bits) WEFT_NATIVE(or, atomicOr, T, Bits) \
  WEFT_NATIVE(xor, atomicXor, T, Bits) WEFT_NATIVE(exchange, atomicExch, T, Bits) \
  FUNCTION T weft_atomic_compare_exchange(T *p, T expected, T v) { return atomicCAS((Bits *)p, (Bits)expected, (Bits)v); }
#define WEFT_ORDERED_ATOMICS(T, As) WEFT_NATIVE(min, atomicMin, T, As) WEFT_NATIVE(max, atomicMax, T, As)
WEFT_INTEGER_ATOMICS(int, uint) WEFT_INTEGER_ATOMICS(long, unsigned long long)
WEFT_INTEGER_ATOMICS(uint, uint) WEFT_INTEGER_ATOMICS(ulong, unsigned long long)
WEFT_ORDERED_ATOMICS(int, int) WEFT_ORDERED_ATOMICS(uint, uint) WEFT_ORDERED_ATOMICS(ulong, unsigned long long)
WEFT_NATIVE(add, atomicAdd, float, float)
#if WEFT_HIP
WEFT_RETRIED(weft_atomic_min, , long, ulong, (ulong), (long), weft_min(old, v))
WEFT_RETRIED(weft_atomic_max, , long, ulong, (ulong), (long), weft_max(old, v))
#else
WEFT_ORDERED_ATOMICS(long, long long)
#endif
#if WEFT_HIP || __CUDA_ARCH__ >= 600
WEFT_NATIVE(add, atomicAdd, double, double)
#else
WEFT_RETRIED_ADD_64()
#endif
WEFT_ATOMICS_32()
WEFT_ATOMICS_64()

/* ---- The entry point ----
 * `restrict` lets the compiler keep a value across a barrier, so written buffers have it only in a flat kernel. */

#define WEFT_PASSED_WITH(unique, as, T, name) \
  as((, const T *__restrict__ name), (, T *unique name), (, const T name), (), ())
#define WEFT_PASSED(as, T, name, ...) WEFT_PASSED_WITH(, as, T, name)
#define WEFT_RESTRICT_PASSED(as, T, name, ...) WEFT_PASSED_WITH(__restrict__, as, T, name)
#define WEFT_STORAGE(as, T, name, text, ...) WEFT_IF_SHARED(as, \
  __shared__ __align__(32) T weft_fixed_##name[weft_is_fixed ? __VA_ARGS__ : 1]; \
  T *name = weft_is_fixed ? weft_fixed_##name : (T *)weft_next; \
  weft_next += WEFT_SHARED_BYTES(T, __VA_ARGS__);)

extern __shared__ __align__(32) char weft_dynamic[];

#define WEFT_ENTRY_POINT(entry, kind, x, y, z, shared, ...) \
  extern "C" __global__ void __launch_bounds__(WEFT_BY_KIND(kind, x * y * z, WEFT_FLAT_GROUP_SIZE)) \
  entry(const weft_piece weft_at, weft_fault *weft_faults \
        WEFT_EACH(WEFT_BY_KIND(kind, WEFT_PASSED, WEFT_RESTRICT_PASSED), __VA_ARGS__)) { \
    const bool weft_is_fixed = shared <= WEFT_FIXED_SHARED_BYTES; \
    char *weft_next = weft_dynamic; \
    __shared__ ulong weft_scratch[x * y * z]; \
    WEFT_EACH(WEFT_STORAGE, __VA_ARGS__) \
    body_##entry(WEFT_ENTER(kind, x, y, z), 0 WEFT_EACH(WEFT_ACTUAL, __VA_ARGS__)); \
  }
/* clang-format on */

#include "../../include/dialect/finish.h"
