/* Atomics for CUDA, HIP and OpenCL. For each address space the backend has overloads of weft_atomic_add, _min, _max,
 * _and, _or, _xor, _exchange and _compare_exchange on integers. WEFT_ATOMICS builds the rest on them, through a type's
 * bits. */

/* clang-format off */
#define WEFT_LOADS_AND_STORES(SPACE, T, Bits, bits_of, from_bits) \
  WEFT_OVERLOAD T weft_atomic_load(SPACE const T *p) { return from_bits(weft_load((SPACE const Bits *)p, false)); } \
  WEFT_OVERLOAD T weft_load_acquire(SPACE const T *p) { return from_bits(weft_load((SPACE const Bits *)p, true)); } \
  WEFT_OVERLOAD void weft_atomic_store(SPACE T *p, T v) { weft_store((SPACE Bits *)p, bits_of(v), false); } \
  WEFT_OVERLOAD void weft_store_release(SPACE T *p, T v) { weft_store((SPACE Bits *)p, bits_of(v), true); }

/* weft_load and weft_store where the vendor has only volatile and a fence. `weft check` knows them by this spelling. */
#define WEFT_FENCED_ACCESS(SPACE, Bits, fence) \
  WEFT_OVERLOAD Bits weft_load(SPACE const Bits *p, bool acquire) { \
    const Bits value = *(SPACE const __volatile__ Bits *)p; \
    if (acquire) fence; \
    return value; \
  } \
  WEFT_OVERLOAD void weft_store(SPACE Bits *p, Bits value, bool release) { \
    if (release) fence; \
    *(SPACE __volatile__ Bits *)p = value; \
  }

/* An update of `old` by `v`, retried until no other item came between. */
#define WEFT_RETRIED(name, SPACE, T, Bits, bits_of, from_bits, update) \
  WEFT_OVERLOAD T name(SPACE T *p, T v) { \
    Bits seen = weft_load((SPACE const Bits *)p, false); \
    for (;;) { \
      const T old = from_bits(seen); \
      const Bits expected = seen, wanted = bits_of(update); \
      if (wanted == expected) return old; \
      seen = weft_atomic_compare_exchange((SPACE Bits *)p, expected, wanted); \
      if (seen == expected) return old; \
    } \
  }

#define WEFT_ATOMICS(SPACE, Signed, Bits, Real, real_bits, real_from_bits, if_real) \
  WEFT_LOADS_AND_STORES(SPACE, Signed, Bits, (Bits), (Signed)) \
  WEFT_LOADS_AND_STORES(SPACE, Bits, Bits, (Bits), (Bits)) \
  if_real(WEFT_LOADS_AND_STORES(SPACE, Real, Bits, real_bits, real_from_bits) \
          WEFT_RETRIED(weft_atomic_min, SPACE, Real, Bits, real_bits, real_from_bits, weft_fmin(old, v)) \
          WEFT_RETRIED(weft_atomic_max, SPACE, Real, Bits, real_bits, real_from_bits, weft_fmax(old, v)) \
          WEFT_OVERLOAD Real weft_atomic_exchange(SPACE Real *p, Real v) { \
            return real_from_bits(weft_atomic_exchange((SPACE Bits *)p, real_bits(v))); \
          } \
          WEFT_OVERLOAD Real weft_atomic_compare_exchange(SPACE Real *p, Real expected, Real v) { \
            return real_from_bits(weft_atomic_compare_exchange((SPACE Bits *)p, real_bits(expected), real_bits(v))); \
          })
#define WEFT_ATOMICS_32(SPACE) WEFT_ATOMICS(SPACE, int, uint, float, float_bits, float_from_bits, WEFT_ALL)
#define WEFT_ATOMICS_64(SPACE) WEFT_ATOMICS(SPACE, long, ulong, double, double_bits, double_from_bits, WEFT_IF_F64)
#define WEFT_RETRIED_ADD_32(SPACE) WEFT_RETRIED(weft_atomic_add, SPACE, float, uint, float_bits, float_from_bits, old + v)
#define WEFT_RETRIED_ADD_64(SPACE) \
  WEFT_IF_F64(WEFT_RETRIED(weft_atomic_add, SPACE, double, ulong, double_bits, double_from_bits, old + v))
/* clang-format on */
