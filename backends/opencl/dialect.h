/* The dialect in OpenCL C 1.2, as compilers built on Clang accept it. */
#if WEFT_HAS_F64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
#if WEFT_HAS_ATOMICS64
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
#endif

#define GLOBAL __global
#define LOCAL __local
#define CONSTANT __constant
#define FUNCTION static inline __attribute__((__always_inline__))
#define WEFT_OVERLOAD FUNCTION __attribute__((__overloadable__))
#define UNROLL _Pragma("unroll")
#define VECTOR(T, n) __attribute__((__ext_vector_type__(n))) T
#define WEFT_PRINTF printf
#define WEFT_LOCAL(atomic) atomic

#include "../../include/dialect/types.h"

/* ---- Math and integer atomics, while the vendor's names still mean the vendor's functions ---- */

#define WEFT_VENDOR(name, name_for_float, T) name
#include "../../include/dialect/overloads.h"

/* clang-format off */
#define WEFT_SINCOS(T) WEFT_OVERLOAD void weft_sincos(T x, T *sine, T *cosine) { *sine = sincos(x, cosine); }
WEFT_EACH_REAL(WEFT_SINCOS)
#define WEFT_BIT_MATH(T) \
  WEFT_OVERLOAD int weft_popcount(T x) { return popcount(x); } \
  WEFT_OVERLOAD int weft_clz(T x) { return clz(x); } \
  WEFT_OVERLOAD T weft_mul_hi(T x, T y) { return mul_hi(x, y); }
WEFT_EACH_INTEGER(WEFT_BIT_MATH)

#define WEFT_NATIVE(op, native, SPACE, T) WEFT_OVERLOAD T weft_atomic_##op(SPACE T *p, T v) { return native(p, v); }
#define WEFT_NATIVE_ATOMICS(SPACE, T, prefix) \
  WEFT_NATIVE(add, prefix##add, SPACE, T) WEFT_NATIVE(min, prefix##min, SPACE, T) \
  WEFT_NATIVE(max, prefix##max, SPACE, T) WEFT_NATIVE(and, prefix##and, SPACE, T) \
  WEFT_NATIVE(or, prefix##or, SPACE, T) WEFT_NATIVE(xor, prefix##xor, SPACE, T) \
  WEFT_NATIVE(exchange, prefix##xchg, SPACE, T) \
  WEFT_OVERLOAD T weft_atomic_compare_exchange(SPACE T *p, T expected, T v) { return prefix##cmpxchg(p, expected, v); }
#define WEFT_IN_BOTH_SPACES(X, ...) X(GLOBAL, __VA_ARGS__) X(LOCAL, __VA_ARGS__)
WEFT_IN_BOTH_SPACES(WEFT_NATIVE_ATOMICS, int, atomic_)
WEFT_IN_BOTH_SPACES(WEFT_NATIVE_ATOMICS, uint, atomic_)
#if WEFT_HAS_ATOMICS64
WEFT_IN_BOTH_SPACES(WEFT_NATIVE_ATOMICS, long, atom_)
WEFT_IN_BOTH_SPACES(WEFT_NATIVE_ATOMICS, ulong, atom_)
#endif
/* clang-format on */

#include "../../include/dialect/math.h"

/* ---- Waves and phases ---- */

#include "../../include/dialect/atomics.h"

#if WEFT_PTX
#include "../../include/dialect/ptx.h"
#else
#define WEFT_WAVE 1
WEFT_FENCED_ACCESS(GLOBAL, uint, mem_fence(CLK_GLOBAL_MEM_FENCE))
WEFT_FENCED_ACCESS(GLOBAL, ulong, mem_fence(CLK_GLOBAL_MEM_FENCE))
#endif
WEFT_FENCED_ACCESS(LOCAL, uint, mem_fence(CLK_LOCAL_MEM_FENCE))
WEFT_FENCED_ACCESS(LOCAL, ulong, mem_fence(CLK_LOCAL_MEM_FENCE))

#ifdef POCL_DEVICE_ADDRESS_BITS
/* Where a barrier is the last instruction before two paths join, PoCL 5 and 6 start their loop over the items at the
 * join, and abort if a value differs by path. An instruction that no pass removes, and that makes no code, lets the
 * loop start before it. */
void weft_after_barrier(void) __asm__("llvm.sideeffect");
#else
#define weft_after_barrier() (void)0
#endif
#define WEFT_BARRIER() (barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE), weft_after_barrier())
#define WEFT_ASSUME(holds)
#define WEFT_THREAD(d, axis) get_local_id(d)
#define WEFT_BLOCK(d, axis) get_group_id(d)
#define WEFT_FLAT_THREAD(d, axis) get_global_id(d)
#include "../../include/dialect/threads.h"

/* ---- The other atomics ---- */

/* clang-format off */
#if WEFT_PTX
#define WEFT_PTX_ADD(T, type, reg) \
  WEFT_OVERLOAD T weft_atomic_add(GLOBAL T *p, T v) { \
    T old; \
    __asm__ __volatile__("atom.global.add." type " %0, [%1], %2;" : "=" reg(old) : "l"(p), reg(v) : "memory"); \
    return old; \
  }
WEFT_PTX_ADD(float, "f32", "f")
WEFT_IF_F64(WEFT_PTX_ADD(double, "f64", "d"))
#else
WEFT_RETRIED_ADD_32(GLOBAL)
#endif
WEFT_RETRIED_ADD_32(LOCAL)
WEFT_ATOMICS_32(GLOBAL)
WEFT_ATOMICS_32(LOCAL)

#if WEFT_HAS_ATOMICS64
#if !WEFT_PTX
WEFT_RETRIED_ADD_64(GLOBAL)
#endif
WEFT_RETRIED_ADD_64(LOCAL)
WEFT_ATOMICS_64(GLOBAL)
WEFT_ATOMICS_64(LOCAL)
#else
#define WEFT_LACKS(name, ...) \
  __attribute__((overloadable, unavailable("this device lacks 64-bit atomics"))) long name(__VA_ARGS__);
#define WEFT_LACKS_ATOMICS(SPACE, T) \
  WEFT_LACKS(weft_atomic_add, SPACE T *, T) WEFT_LACKS(weft_atomic_min, SPACE T *, T) \
  WEFT_LACKS(weft_atomic_max, SPACE T *, T) WEFT_LACKS(weft_atomic_and, SPACE T *, T) \
  WEFT_LACKS(weft_atomic_or, SPACE T *, T) WEFT_LACKS(weft_atomic_xor, SPACE T *, T) \
  WEFT_LACKS(weft_atomic_exchange, SPACE T *, T) WEFT_LACKS(weft_atomic_compare_exchange, SPACE T *, T, T) \
  WEFT_LACKS(weft_atomic_load, SPACE const T *) WEFT_LACKS(weft_load_acquire, SPACE const T *) \
  WEFT_LACKS(weft_atomic_store, SPACE T *, T) WEFT_LACKS(weft_store_release, SPACE T *, T)
WEFT_IN_BOTH_SPACES(WEFT_LACKS_ATOMICS, long)
WEFT_IN_BOTH_SPACES(WEFT_LACKS_ATOMICS, ulong)
#if WEFT_HAS_F64 && !WEFT_PTX
WEFT_IN_BOTH_SPACES(WEFT_LACKS_ATOMICS, double)
#endif
#endif

/* ---- Signatures ----
 * A binary is opaque here, so the signatures are numbered, and the runtime adds one kernel that copies them all out. */

#define WEFT_KEPT(T, name) __constant T WEFT_JOIN(weft_signature_, __COUNTER__)

FUNCTION void weft_copy_out(GLOBAL uint *out, CONSTANT void *record, uint bytes, uint capacity) {
  const uint used = out[0];
  out[0] = used + bytes / 4;
  for (uint i = 0; i < bytes / 4 && used + i + 1 < capacity; i++) out[used + i + 1] = ((CONSTANT uint *)record)[i];
}

/* ---- The entry point ----
 * A buffer comes as its handle and an offset in bytes, as sub-buffers must be aligned. `restrict` lets the compiler
 * keep a value across a barrier, so written buffers have it only in a flat kernel. */

#define WEFT_PASSED_WITH(unique, as, T, name) \
  as((, GLOBAL const T *__restrict name, ulong weft_offset_##name), \
     (, GLOBAL T *unique name, ulong weft_offset_##name), (, const T name), (), ())
#define WEFT_PASSED(as, T, name, ...) WEFT_PASSED_WITH(, as, T, name)
#define WEFT_RESTRICT_PASSED(as, T, name, ...) WEFT_PASSED_WITH(__restrict, as, T, name)
#define WEFT_STORAGE(as, T, name, text, ...) \
  as((name = (GLOBAL const T *)((GLOBAL const char *)name + weft_offset_##name);), \
     (name = (GLOBAL T *)((GLOBAL char *)name + weft_offset_##name);), (), \
     (__local T name[__VA_ARGS__] __attribute__((__aligned__(32)));), ())

#define WEFT_ENTRY_POINT(entry, kind, x, y, z, shared, ...) \
  __kernel WEFT_BY_KIND(kind, __attribute__((__reqd_work_group_size__(x * y * z, 1, 1))), ) \
  void entry(const weft_piece weft_at, GLOBAL weft_fault *weft_faults \
             WEFT_EACH(WEFT_BY_KIND(kind, WEFT_PASSED, WEFT_RESTRICT_PASSED), __VA_ARGS__)) { \
    __local ulong weft_scratch[x * y * z]; \
    WEFT_EACH(WEFT_STORAGE, __VA_ARGS__) \
    body_##entry(WEFT_ENTER(kind, x, y, z), 0 WEFT_EACH(WEFT_ACTUAL, __VA_ARGS__)); \
  }
/* clang-format on */

#include "../../include/dialect/finish.h"
