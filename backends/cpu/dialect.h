/* The dialect in C. One call runs whole groups, and a phase is a loop over their items that the compiler turns into
 * SIMD. `restrict` is all that it needs for that: "omp simd" stops GCC once a local's address is taken. */

#define GLOBAL
#define LOCAL
#define CONSTANT const
#ifdef WEFT_DEBUG
#define FUNCTION static inline
#else
#define FUNCTION static inline __attribute__((__always_inline__))
#endif
#define VECTOR(T, n) __attribute__((__vector_size__((n) * sizeof(T)), __aligned__((n) * sizeof(T)))) T
#define WEFT_PRINTF __builtin_printf
#define WEFT_KEPT(T, name) __attribute__((__used__)) static const T name
#ifdef __clang__
#define UNROLL _Pragma("unroll")
#define WEFT_ITEM_LOOP _Pragma("clang loop unroll(disable)")
#define WEFT_OPAQUE __attribute__((__noinline__))
#else
#define UNROLL _Pragma("GCC unroll 128")
#define WEFT_ITEM_LOOP WEFT_ROLLED_LOOP
#define WEFT_OPAQUE __attribute__((__noipa__))
#endif
/* A small group's loops are unrolled whole, unless the module defines WEFT_ROLLED_ITEMS as 1. */
#define WEFT_ROLLED_LOOP WEFT_JOIN(WEFT_ROLLED_LOOP_, WEFT_ROLLED_ITEMS)
#define WEFT_ROLLED_LOOP_1 _Pragma("GCC unroll 1")
#define WEFT_ROLLED_LOOP_WEFT_ROLLED_ITEMS

typedef _Bool bool;
enum { false, true };
#include "../../include/dialect/types.h"
#include "dialect_math.h"

/* ---- Phases ---- */

enum { weft_x, weft_y, weft_z }; /* the local id outside any phase */
#define WEFT_GROUP_FIELDS
#define WEFT_LOCAL_ID(d) ((d) == 0 ? weft_x : (d) == 1 ? weft_y : weft_z)
#define WEFT_ITEM ((weft_z * weft_this.weft_size[1] + weft_y) * weft_this.weft_size[0] + weft_x)
#define WEFT_SLOTS GROUP_SIZE
#define WEFT_SLOT WEFT_ITEM

/* A ragged edge shortens the loops, because an `if` inside them would stop SIMD. */
#define WEFT_ITEMS(x, y, z)                                     \
  for (int weft_z = 0, weft_phase = 0; weft_z < (z); weft_z++)  \
  WEFT_ROLLED_LOOP for (int weft_y = 0; weft_y < (y); weft_y++) \
      WEFT_ITEM_LOOP for (int weft_x = 0, weft_end = (x); weft_x < weft_end; weft_x++)

#include "../../include/dialect/kernel.h"

#define prefetch(pointer) __builtin_prefetch(pointer)

/* The group that is waited for may be on a thread that needs this core. */
int weft_yield(void) __asm__("sched_yield");
FUNCTION void backoff(long polls) {
  if (polls > 300) weft_yield();
#ifdef __x86_64__
  __builtin_ia32_pause();
#endif
}

/* ---- Collectives ---- */

/* clang-format off */
#define WEFT_PLUS(a, b) ((a) + (b))
#define WEFT_ELEMENT(x) __typeof__(+(x)[0])
#define WEFT_SLOT_LOOP(i, step) for (int i = 0; i < WEFT_SIZE_OF(weft_this); i += step)

/* Sixteen running results, so that reals too are combined with SIMD, in an order that no compiler option changes. */
#define WEFT_FOLD(op, x, first, count) ({ \
  const int weft_items = count, weft_whole = weft_items / 16 * 16; \
  const __typeof__((x)[0]) *weft_values = (x) + (first); \
  WEFT_ELEMENT(x) weft_result = weft_values[0], weft_partial[16]; \
  if (weft_whole) { \
    for (int weft_i = 0; weft_i < 16; weft_i++) weft_partial[weft_i] = weft_values[weft_i]; \
    for (int weft_j = 16; weft_j < weft_whole; weft_j += 16) \
      _Pragma("GCC unroll 1") for (int weft_i = 0; weft_i < 16; weft_i++) \
        weft_partial[weft_i] = op(weft_partial[weft_i], weft_values[weft_j + weft_i]); \
    UNROLL for (int weft_half = 8; weft_half; weft_half /= 2) \
      for (int weft_i = 0; weft_i < weft_half; weft_i++) \
        weft_partial[weft_i] = op(weft_partial[weft_i], weft_partial[weft_i + weft_half]); \
    weft_result = weft_partial[0]; \
  } \
  for (int weft_i = weft_whole ? weft_whole : 1; weft_i < weft_items; weft_i++) \
    weft_result = op(weft_result, weft_values[weft_i]); \
  weft_result; })

#define WEFT_ANY(x, test) ({ \
  int weft_found = 0; \
  WEFT_SLOT_LOOP(weft_i, 1) weft_found |= (x)[weft_i] test; \
  weft_found; })

/* Moves a vector's n elements up by some places, with zeros coming in. */
#ifdef __clang__
#define WEFT_SHIFTED(v, n, places) ({ \
  __typeof__(v) weft_moved = {0}; \
  UNROLL for (int weft_k = 0; weft_k < n; weft_k++) weft_moved[weft_k] = weft_k < places ? 0 : v[(weft_k - places) & (n - 1)]; \
  weft_moved; })
#else
#define WEFT_SHIFTED(v, n, places) ({ \
  VECTOR(__typeof__((v < v)[0]), n) weft_sources = {0}; \
  UNROLL for (int weft_k = 0; weft_k < n; weft_k++) weft_sources[weft_k] = weft_k + n - places; \
  __builtin_shuffle((__typeof__(v)){0}, v, weft_sources); })
#endif

/* A vector at a time, and then what is left. */
#define WEFT_SCAN(inclusive, to, from, first, count) ({ \
  typedef WEFT_ELEMENT(from) weft_number; \
  enum { weft_n = 4 * WEFT_LANES / sizeof(weft_number) }; \
  weft_number weft_total = 0; \
  int weft_i = first; \
  for (; weft_i + weft_n <= (first) + (count); weft_i += weft_n) { \
    VECTOR(weft_number, weft_n) weft_sums; \
    __builtin_memcpy(&weft_sums, (from) + weft_i, sizeof weft_sums); \
    UNROLL for (int weft_step = 0; weft_step < 4; weft_step++) \
      if (1 << weft_step < weft_n) weft_sums += WEFT_SHIFTED(weft_sums, weft_n, (1 << weft_step)); \
    const __auto_type weft_scanned = weft_total + (inclusive ? weft_sums : WEFT_SHIFTED(weft_sums, weft_n, 1)); \
    __builtin_memcpy((to) + weft_i, &weft_scanned, sizeof weft_scanned); \
    weft_total += weft_sums[weft_n - 1]; \
  } \
  for (; weft_i < (first) + (count); weft_i++) { \
    const weft_number weft_before = weft_total; \
    weft_total += (from)[weft_i]; \
    (to)[weft_i] = inclusive ? weft_total : weft_before; \
  } \
  static_assert(sizeof (from)[0] >= 4 && WEFT_SAME_TYPE(__typeof__((to)[0]), weft_number), \
                "the variables of a scan have one type, of 32 or 64 bits"); \
  weft_total; })

#define group_sum(x) (WEFT_COLLECTIVE, WEFT_FOLD(WEFT_PLUS, x, 0, WEFT_SIZE_OF(weft_this)))
#define group_min(x) (WEFT_COLLECTIVE, WEFT_FOLD(min, x, 0, WEFT_SIZE_OF(weft_this)))
#define group_max(x) (WEFT_COLLECTIVE, WEFT_FOLD(max, x, 0, WEFT_SIZE_OF(weft_this)))
#define group_any(x) (WEFT_COLLECTIVE, WEFT_ANY(x, != 0))
#define group_all(x) (WEFT_COLLECTIVE, !WEFT_ANY(x, == 0))
#define group_broadcast(x, item) (WEFT_COLLECTIVE, +(x)[item])
#define group_inclusive_scan(to, from) (WEFT_COLLECTIVE, WEFT_SCAN(true, to, from, 0, WEFT_SIZE_OF(weft_this)))
#define group_exclusive_scan(to, from) (WEFT_COLLECTIVE, WEFT_SCAN(false, to, from, 0, WEFT_SIZE_OF(weft_this)))
#define group_ticket(counter) ((long)weft_draw_ticket(this_group, counter))

#define WEFT_SUBGROUPS(width, ...) ({ WEFT_SUBGROUP(width); WEFT_SLOT_LOOP(weft_base, (width)) { __VA_ARGS__; } })
#define WEFT_SPREAD(width, to, ...) WEFT_SUBGROUPS(width, \
  const __auto_type weft_common = __VA_ARGS__; \
  for (int weft_i = 0; weft_i < (width); weft_i++) (to)[weft_base + weft_i] = weft_common)
#define subgroup_sum(width, to, from) WEFT_SPREAD(width, to, WEFT_FOLD(WEFT_PLUS, from, weft_base, width))
#define subgroup_min(width, to, from) WEFT_SPREAD(width, to, WEFT_FOLD(min, from, weft_base, width))
#define subgroup_max(width, to, from) WEFT_SPREAD(width, to, WEFT_FOLD(max, from, weft_base, width))
#define subgroup_inclusive_scan(width, to, from) WEFT_SUBGROUPS(width, WEFT_SCAN(true, to, from, weft_base, width))
#define subgroup_exclusive_scan(width, to, from) WEFT_SUBGROUPS(width, WEFT_SCAN(false, to, from, weft_base, width))
#define subgroup_ballot(width, to, from) WEFT_SPREAD(width, to, ({ \
  ulong weft_lanes = 0; \
  for (int weft_i = 0; weft_i < (width); weft_i++) weft_lanes |= (ulong)((from)[weft_base + weft_i] != 0) << weft_i; \
  weft_lanes; }))
#define subgroup_shuffle(width, to, from, lane) do { \
  WEFT_SUBGROUP(width); \
  WEFT_ELEMENT(from) weft_copy[GROUP_SIZE]; \
  WEFT_SLOT_LOOP(weft_i, 1) weft_copy[weft_i] = (from)[weft_i]; \
  WEFT_ALL_ITEMS (to)[WEFT_ITEM] = weft_copy[(WEFT_ITEM & -(width)) + ((lane) & ((width) - 1))]; \
} while (0)

/* ---- Atomics ---- */

#define WEFT_RETRIED(op, T, update) \
  FUNCTION T weft_atomic_##op##_##T(T *p, T v) { \
    T old, wanted; \
    __atomic_load(p, &old, __ATOMIC_RELAXED); \
    do wanted = update; \
    while (!__atomic_compare_exchange(p, &old, &wanted, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED)); \
    return old; \
  }
#define WEFT_FETCH(op, T) FUNCTION T weft_atomic_##op##_##T(T *p, T v) { return __atomic_fetch_##op(p, v, __ATOMIC_RELAXED); }
#define WEFT_PLAIN(op, T, update) \
  FUNCTION T weft_atomic_##op##_plain_##T(T *p, T v) { const T old = *p; *p = update; return old; }
#define WEFT_NUMBER_ATOMICS(T) \
  WEFT_RETRIED(min, T, weft_min_##T(old, v)) WEFT_RETRIED(max, T, weft_max_##T(old, v)) \
  WEFT_PLAIN(min, T, weft_min_##T(old, v)) WEFT_PLAIN(max, T, weft_max_##T(old, v)) WEFT_PLAIN(add, T, old + v) \
  FUNCTION T weft_atomic_exchange_##T(T *p, T v) { T old; __atomic_exchange(p, &v, &old, __ATOMIC_RELAXED); return old; } \
  FUNCTION T weft_atomic_compare_exchange_##T(T *p, T expected, T v) { \
    __atomic_compare_exchange(p, &expected, &v, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED); \
    return expected; \
  } \
  FUNCTION T weft_load_##T(const T *p, int order) { T value; __atomic_load((T *)p, &value, order); return value; } \
  FUNCTION void weft_store_##T(T *p, T v, int order) { __atomic_store(p, &v, order); }
#define WEFT_INTEGER_ATOMICS(T) \
  WEFT_FETCH(add, T) WEFT_FETCH(and, T) WEFT_FETCH(or, T) WEFT_FETCH(xor, T) \
  WEFT_PLAIN(and, T, old & v) WEFT_PLAIN(or, T, old | v)
#define WEFT_REAL_ATOMICS(T) WEFT_RETRIED(add, T, old + v)
WEFT_EACH_NUMBER(WEFT_NUMBER_ATOMICS)
WEFT_EACH_INTEGER(WEFT_INTEGER_ATOMICS)
WEFT_EACH_REAL(WEFT_REAL_ATOMICS)

#define WEFT_ON_NUMBER(name, p, ...) WEFT_PICK_NUMBER(name, *(p))(p, __VA_ARGS__)
#define WEFT_ON_INTEGER(name, p, v) WEFT_PICK_INTEGER(name, *(p))(p, v)
#define weft_atomic_add(p, v) WEFT_ON_NUMBER(weft_atomic_add, p, v)
#define weft_atomic_min(p, v) WEFT_ON_NUMBER(weft_atomic_min, p, v)
#define weft_atomic_max(p, v) WEFT_ON_NUMBER(weft_atomic_max, p, v)
#define weft_atomic_and(p, v) WEFT_ON_INTEGER(weft_atomic_and, p, v)
#define weft_atomic_or(p, v) WEFT_ON_INTEGER(weft_atomic_or, p, v)
#define weft_atomic_xor(p, v) WEFT_ON_INTEGER(weft_atomic_xor, p, v)
#define weft_atomic_exchange(p, v) WEFT_ON_NUMBER(weft_atomic_exchange, p, v)
#define weft_atomic_compare_exchange(p, expected, v) WEFT_ON_NUMBER(weft_atomic_compare_exchange, p, expected, v)
#define weft_atomic_load(p) WEFT_ON_NUMBER(weft_load, p, __ATOMIC_RELAXED)
#define weft_load_acquire(p) WEFT_ON_NUMBER(weft_load, p, __ATOMIC_ACQUIRE)
#define weft_atomic_store(p, v) WEFT_ON_NUMBER(weft_store, p, v, __ATOMIC_RELAXED)
#define weft_store_release(p, v) WEFT_ON_NUMBER(weft_store, p, v, __ATOMIC_RELEASE)
#define WEFT_LOCAL(atomic) atomic##_plain
#define weft_atomic_add_plain(p, v) WEFT_ON_NUMBER(weft_atomic_add_plain, p, v)
#define weft_atomic_min_plain(p, v) WEFT_ON_NUMBER(weft_atomic_min_plain, p, v)
#define weft_atomic_max_plain(p, v) WEFT_ON_NUMBER(weft_atomic_max_plain, p, v)
#define weft_atomic_and_plain(p, v) WEFT_ON_INTEGER(weft_atomic_and_plain, p, v)
#define weft_atomic_or_plain(p, v) WEFT_ON_INTEGER(weft_atomic_or_plain, p, v)
/* clang-format on */

/* ---- The entry point ---- */

FUNCTION void weft_place(weft_group *group, const weft_grid *grid, int d, int size, long id) {
  const int step = size ? size : grid->size[d];
  const long left = grid->range[d] - id * step;
  group->weft_range[d] = grid->range[d];
  group->weft_size[d] = step;
  group->weft_id[d] = id;
  group->weft_first[d] = id * step;
  group->weft_count[d] = size == 1 || left >= step ? step : (int)left;
}

/* A walk over the groups, in the order of their numbers. */
typedef struct {
  long x, y, z;
} weft_walk;

FUNCTION weft_walk weft_walk_from(const weft_grid *grid, long number) {
  if (number < grid->groups[0]) return (weft_walk){number, 0, 0};
  const long row = number / grid->groups[0];
  return (weft_walk){number % grid->groups[0], row % grid->groups[1], row / grid->groups[1]};
}

/* Describes the walk's group and steps on. A flat kernel's sizes are 0. */
FUNCTION weft_group weft_walk_on(weft_walk *walk, const weft_grid *grid, weft_fault *faults, int x, int y, int z) {
  weft_group group;
  group.weft_faults = faults;
  weft_place(&group, grid, 0, x, walk->x);
  weft_place(&group, grid, 1, y, walk->y);
  weft_place(&group, grid, 2, z, walk->z);
  if (++walk->x < grid->groups[0]) return group;
  walk->x = 0;
  if (++walk->y < grid->groups[1]) return group;
  walk->y = 0;
  walk->z++;
  return group;
}

/* GCC honours `restrict` on the parameters of a function that it does not inline, hence the two steps. */
/* clang-format off */
#define WEFT_PASSED(as, T, name, ...) as((, const T *restrict name), (, T *restrict name), (, const T name), (), ())
#define WEFT_PASS(as, T, name, ...) WEFT_IF_PASSED(as, , name)
#define WEFT_STORAGE(as, T, name, text, ...) WEFT_IF_SHARED(as, _Alignas(64) T name[__VA_ARGS__];)
#define WEFT_UNPACK_AS(T, name) \
  T name; \
  __builtin_memcpy((void *)&name, weft_block, sizeof name); \
  weft_block += WEFT_SLOT_BYTES(sizeof name);
#define WEFT_UNPACK(as, T, name, ...) \
  as((WEFT_UNPACK_AS(const T *, name)), (WEFT_UNPACK_AS(T *, name)), (WEFT_UNPACK_AS(T, name)), (), ())

#define WEFT_ENTRY_POINT(entry, kind, x, y, z, shared, ...) \
  WEFT_OPAQUE static void run_##entry(const weft_grid *restrict weft_at, weft_fault *weft_faults, long weft_from, \
                                      long weft_to WEFT_EACH(WEFT_PASSED, __VA_ARGS__)) { \
    WEFT_EACH(WEFT_STORAGE, __VA_ARGS__) \
    for (weft_walk weft_next = weft_walk_from(weft_at, weft_from); weft_from < weft_to; weft_from++) \
      body_##entry(weft_walk_on(&weft_next, weft_at, weft_faults, WEFT_BY_KIND(kind, x, 0), WEFT_BY_KIND(kind, y, 0), \
                                WEFT_BY_KIND(kind, z, 0)), 0 WEFT_EACH(WEFT_ACTUAL, __VA_ARGS__)); \
  } \
  __attribute__((__visibility__("default"))) \
  void entry(const weft_grid *weft_at, weft_fault *weft_faults, const char *weft_block, long weft_from, long weft_to) { \
    WEFT_EACH(WEFT_UNPACK, __VA_ARGS__) \
    run_##entry(weft_at, weft_faults, weft_from, weft_to WEFT_EACH(WEFT_PASS, __VA_ARGS__)); \
  }
/* clang-format on */

#include "../../include/dialect/finish.h"
