/* Phases and collectives where each item is a thread: CUDA, HIP and OpenCL. The backend defines WEFT_BARRIER() and
 * WEFT_WAVE, the threads that can exchange registers. If that is above 1 it also has weft_wave_shuffle,
 * weft_wave_ballot, weft_wave_barrier and weft_barrier_or. */

/* A group is one row of threads, whatever its shape, so that no vendor's limit on an axis matters. */
#define WEFT_GROUP_FIELDS       \
  int weft_local[3], weft_item; \
  LOCAL ulong *weft_scratch; /* a word for each item */
#define WEFT_LOCAL_ID(d) (weft_this.weft_local[d])
#define WEFT_ITEM (weft_this.weft_item)
#define WEFT_SLOTS WEFT_RULE(weft_needs_group, !WEFT_IS_FLAT)
#define WEFT_SLOT 0

#include "kernel.h"

/* A flat kernel's items are independent, and its group has no size. */
FUNCTION int weft_barrier(THIS_GROUP) {
  const int size = WEFT_SIZE_OF(weft_this);
#if WEFT_WAVE > 1
  if (size > 1 && size <= WEFT_WAVE) weft_wave_barrier();
#endif
  if (size > WEFT_WAVE) WEFT_BARRIER();
  return 1;
}

#define WEFT_ITEMS(x, y, z)                                                                                         \
  for (int weft_phase = weft_barrier(weft_this); weft_phase; weft_phase = !weft_barrier(weft_this))                 \
    for (int weft_inside = WEFT_LOCAL_ID(0) < (x) && WEFT_LOCAL_ID(1) < (y) && WEFT_LOCAL_ID(2) < (z); weft_inside; \
         weft_inside = 0)

FUNCTION void backoff(long polls) {}
#ifndef WEFT_PREFETCH
#define WEFT_PREFETCH(pointer) (void)(pointer)
#endif
#undef prefetch
#define prefetch(pointer) WEFT_PREFETCH(pointer)

/* Places a thread on one axis. `block` is the index of its group in this piece; a flat kernel's size is 0. */
FUNCTION void weft_place(weft_group *group, weft_piece piece, int d, int size, int block, int local_index) {
  group->weft_range[d] = piece.range[d];
  group->weft_size[d] = size;
  group->weft_id[d] = piece.first[d] + block;
  group->weft_first[d] = size ? group->weft_id[d] * size : piece.first[d];
  group->weft_count[d] = size == 1 ? 1 : piece.count[d] - block * size;
  group->weft_local[d] = local_index;
}

FUNCTION weft_group weft_enter(weft_piece piece, GLOBAL weft_fault *faults, LOCAL ulong *scratch, uint x, uint y,
                               uint z) {
  weft_group group;
  const uint item = WEFT_THREAD(0, x);
  group.weft_faults = faults;
  group.weft_scratch = scratch;
  group.weft_item = item;
  if (x) {
    WEFT_ASSUME(item < x * y * z);
    weft_place(&group, piece, 0, x, WEFT_BLOCK(0, x), item % x);
    weft_place(&group, piece, 1, y, WEFT_BLOCK(1, y), y == 1 ? 0 : item / x % y);
    weft_place(&group, piece, 2, z, WEFT_BLOCK(2, z), z == 1 ? 0 : item / x / y);
  } else {
    weft_place(&group, piece, 0, 0, 0, WEFT_FLAT_THREAD(0, x));
    weft_place(&group, piece, 1, 0, 0, WEFT_FLAT_THREAD(1, y));
    weft_place(&group, piece, 2, 0, 0, WEFT_FLAT_THREAD(2, z));
  }
  return group;
}
#define WEFT_ENTER(kind, x, y, z)                                                                    \
  weft_enter(weft_at, weft_faults, weft_scratch, WEFT_BY_KIND(kind, x, 0), WEFT_BY_KIND(kind, y, 0), \
             WEFT_BY_KIND(kind, z, 0))

/* ---- Collectives ----
 * They work in chunks of a wave, through registers, and join the chunks through shared memory. Without waves a chunk
 * goes through shared memory too. Every item combines in the same order, so all get the same bits. */

enum { WEFT_SUM, WEFT_MIN, WEFT_MAX };
#define WEFT_CHUNK (WEFT_WAVE > 1 ? WEFT_WAVE : 16)
#if WEFT_WAVE == 1
#define weft_wave_shuffle(word, lane) (word)
#define weft_wave_ballot(holds) (ulong)((holds) != 0)
#endif

/* clang-format off */
#define WEFT_COLLECTIVES(T) \
  WEFT_OVERLOAD T weft_combine(int op, T a, T b) { \
    return op == WEFT_SUM ? a + b : op == WEFT_MIN ? weft_min(a, b) : weft_max(a, b); \
  } \
  WEFT_OVERLOAD T weft_from_lane(T value, int item) { \
    union { T value; uint words[sizeof(T) / 4]; } both; \
    both.value = value; \
    both.words[0] = weft_wave_shuffle(both.words[0], item & (WEFT_WAVE - 1)); \
    if (sizeof(T) == 8) both.words[sizeof(T) / 8] = weft_wave_shuffle(both.words[sizeof(T) / 8], item & (WEFT_WAVE - 1)); \
    return both.value; \
  } \
  /* Combines the values of the items first, first + step, ... before end; 0 if there are none. */ \
  WEFT_OVERLOAD T weft_gather(THIS_GROUP, int op, T value, int first, int end, int step) { \
    LOCAL T *values = (LOCAL T *)weft_this.weft_scratch; \
    values[WEFT_ITEM] = value; \
    weft_barrier(weft_this); \
    T result = first < end ? values[first] : 0; \
    for (int i = first + step; i < end; i += step) result = weft_combine(op, result, values[i]); \
    weft_barrier(weft_this); \
    return result; \
  } \
  WEFT_OVERLOAD T weft_subgroup_shuffle(THIS_GROUP, int width, T value, int lane) { \
    const int source = (WEFT_ITEM & -width) + (lane & (width - 1)); \
    return width <= WEFT_WAVE ? weft_from_lane(value, source) : weft_gather(weft_this, 0, value, source, source + 1, 1); \
  } \
  /* In a chunk that the group does not fill, only the first item's result counts. */ \
  WEFT_OVERLOAD T weft_subgroup_reduce(THIS_GROUP, int op, int width, T value) { \
    const int size = WEFT_SIZE_OF(weft_this), first = WEFT_ITEM & -width; \
    if (width > WEFT_WAVE) return weft_gather(weft_this, op, value, first, weft_min(first + width, size), 1); \
    UNROLL for (int distance = 1; distance < WEFT_WAVE; distance *= 2) { \
      if (distance >= width || distance >= size) break; \
      const T other = weft_from_lane(value, WEFT_ITEM ^ distance); \
      if (size % width == 0 || (WEFT_ITEM ^ distance) < size) value = weft_combine(op, value, other); \
    } \
    return value; \
  } \
  WEFT_OVERLOAD T weft_subgroup_scan(THIS_GROUP, int width, bool inclusive, T value) { \
    const int lane = WEFT_ITEM & (width - 1); \
    if (width > WEFT_WAVE) return weft_gather(weft_this, WEFT_SUM, value, WEFT_ITEM - lane, WEFT_ITEM + inclusive, 1); \
    UNROLL for (int distance = 1; distance < WEFT_WAVE; distance *= 2) { \
      if (distance >= width) break; \
      const T other = weft_from_lane(value, WEFT_ITEM - distance); \
      if (lane >= distance) value += other; \
    } \
    if (inclusive) return value; \
    const T before = weft_from_lane(value, WEFT_ITEM - 1); \
    return lane ? before : 0; \
  } \
  WEFT_OVERLOAD T weft_broadcast(THIS_GROUP, T value, int item) { \
    if (WEFT_SIZE_OF(weft_this) <= WEFT_WAVE) return weft_from_lane(value, item); \
    return weft_gather(weft_this, 0, value, item, item + 1, 1); \
  } \
  WEFT_OVERLOAD T weft_reduce(THIS_GROUP, int op, T value) { \
    const int size = WEFT_SIZE_OF(weft_this); \
    const T chunk = weft_subgroup_reduce(weft_this, op, WEFT_CHUNK, value); \
    return size <= WEFT_WAVE ? weft_from_lane(chunk, 0) : weft_gather(weft_this, op, chunk, 0, size, WEFT_CHUNK); \
  } \
  WEFT_OVERLOAD T weft_scan(THIS_GROUP, bool inclusive, T *to, T value) { \
    const int size = WEFT_SIZE_OF(weft_this); \
    const T within = weft_subgroup_scan(weft_this, WEFT_CHUNK, inclusive, value); \
    LOCAL T *sums = (LOCAL T *)weft_this.weft_scratch; \
    sums[WEFT_ITEM] = inclusive ? within : within + value; \
    weft_barrier(weft_this); \
    T before = 0, total = 0; \
    for (int first = 0; first < size; first += WEFT_CHUNK) { \
      if (first <= WEFT_ITEM) before = total; \
      total += sums[weft_min(first + WEFT_CHUNK, size) - 1]; \
    } \
    weft_barrier(weft_this); \
    *to = before + within; \
    return total; \
  }
WEFT_EACH_NUMBER(WEFT_COLLECTIVES)
/* clang-format on */

FUNCTION ulong weft_subgroup_ballot(THIS_GROUP, int width, int holds) {
  if (width > WEFT_WAVE)
    return weft_subgroup_reduce(weft_this, WEFT_SUM, width, (ulong)(holds != 0) << (WEFT_ITEM & (width - 1)));
  const ulong wave = weft_wave_ballot(holds);
  return width == WEFT_WAVE ? wave : wave >> (WEFT_ITEM & (WEFT_WAVE - 1) & -width) & (ULONG_MAX >> (64 - width));
}

FUNCTION int weft_any(THIS_GROUP, bool holds) {
#if WEFT_WAVE > 1
  return WEFT_SIZE_OF(weft_this) <= WEFT_WAVE ? weft_wave_ballot(holds) != 0 : weft_barrier_or(holds);
#else
  return weft_reduce(weft_this, WEFT_MAX, (int)holds);
#endif
}

#define group_sum(x) weft_reduce(this_group, WEFT_SUM, (x)[0])
#define group_min(x) weft_reduce(this_group, WEFT_MIN, (x)[0])
#define group_max(x) weft_reduce(this_group, WEFT_MAX, (x)[0])
#define group_any(x) weft_any(this_group, (x)[0] != 0)
#define group_all(x) ((int)!weft_any(this_group, (x)[0] == 0))
#define group_broadcast(x, item) weft_broadcast(this_group, (x)[0], item)
#define group_inclusive_scan(to, from) weft_scan(this_group, true, to, (from)[0])
#define group_exclusive_scan(to, from) weft_scan(this_group, false, to, (from)[0])
#define group_ticket(counter) \
  ((long)weft_broadcast(this_group, WEFT_ITEM == 0 ? weft_draw_ticket(weft_this, counter) : 0, 0))

#define WEFT_ASSIGN(width, to, value) ((void)(WEFT_SUBGROUP(width), (to)[0] = value))
#define subgroup_sum(width, to, from) \
  WEFT_ASSIGN(width, to, weft_subgroup_reduce(weft_this, WEFT_SUM, width, (from)[0]))
#define subgroup_min(width, to, from) \
  WEFT_ASSIGN(width, to, weft_subgroup_reduce(weft_this, WEFT_MIN, width, (from)[0]))
#define subgroup_max(width, to, from) \
  WEFT_ASSIGN(width, to, weft_subgroup_reduce(weft_this, WEFT_MAX, width, (from)[0]))
#define subgroup_inclusive_scan(width, to, from) \
  WEFT_ASSIGN(width, to, weft_subgroup_scan(weft_this, width, true, (from)[0]))
#define subgroup_exclusive_scan(width, to, from) \
  WEFT_ASSIGN(width, to, weft_subgroup_scan(weft_this, width, false, (from)[0]))
/* A wave tests an int itself, and making 0 or 1 of it first takes two more instructions. */
#define WEFT_TRUTH(x) (WEFT_SAME_TYPE(__typeof__(x), int) ? (int)(x) : (x) != 0)
#define subgroup_ballot(width, to, from) \
  WEFT_ASSIGN(width, to, weft_subgroup_ballot(weft_this, width, WEFT_TRUTH((from)[0])))
#define subgroup_shuffle(width, to, from, lane)                           \
  do {                                                                    \
    WEFT_SUBGROUP(width);                                                 \
    {                                                                     \
      const int weft_phase = 1;                                           \
      (to)[0] = weft_subgroup_shuffle(weft_this, width, (from)[0], lane); \
    }                                                                     \
  } while (0)
