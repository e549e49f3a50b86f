/* The last of the dialect: what rests on a backend's atomics and collectives, and the words that change their meaning.
 */

/* Each gives the old value. The local_ forms take shared memory only, which the CPU updates with plain instructions. */
#define atomic_add(p, v) (WEFT_EFFECT, weft_atomic_add(p, v))
#define atomic_min(p, v) (WEFT_EFFECT, weft_atomic_min(p, v))
#define atomic_max(p, v) (WEFT_EFFECT, weft_atomic_max(p, v))
#define atomic_and(p, v) (WEFT_EFFECT, weft_atomic_and(p, v))
#define atomic_or(p, v) (WEFT_EFFECT, weft_atomic_or(p, v))
#define atomic_xor(p, v) (WEFT_EFFECT, weft_atomic_xor(p, v))
#define atomic_exchange(p, v) (WEFT_EFFECT, weft_atomic_exchange(p, v))
#define atomic_compare_exchange(p, expected, v) (WEFT_EFFECT, weft_atomic_compare_exchange(p, expected, v))
#define atomic_load(p) (WEFT_EFFECT, weft_atomic_load(p))
#define atomic_store(p, v) (WEFT_EFFECT, weft_atomic_store(p, v))
#define load_acquire(p) (WEFT_EFFECT, weft_load_acquire(p))
#define store_release(p, v) (WEFT_EFFECT, weft_store_release(p, v))
#define local_atomic_add(p, v) (WEFT_EFFECT, WEFT_LOCAL(weft_atomic_add)(p, v))
#define local_atomic_min(p, v) (WEFT_EFFECT, WEFT_LOCAL(weft_atomic_min)(p, v))
#define local_atomic_max(p, v) (WEFT_EFFECT, WEFT_LOCAL(weft_atomic_max)(p, v))
#define local_atomic_and(p, v) (WEFT_EFFECT, WEFT_LOCAL(weft_atomic_and)(p, v))
#define local_atomic_or(p, v) (WEFT_EFFECT, WEFT_LOCAL(weft_atomic_or)(p, v))

/* The group that draws the last ticket sets the counter back to zero, ready for the next launch. */
FUNCTION int weft_draw_ticket(THIS_GROUP, GLOBAL int *counter) {
  const int ticket = atomic_add(counter, 1);
  if (ticket + 1L == group_count(0) * group_count(1) * group_count(2)) atomic_store(counter, 0);
  return ticket;
}

FUNCTION bool weft_fail(THIS_GROUP, long x, long y, long z, int line, CONSTANT char *text) {
  GLOBAL weft_fault *fault = weft_this.weft_faults;
  if (atomic_exchange(&fault->raised, 1)) return false;
  fault->line = line;
  fault->item[0] = x;
  fault->item[1] = y;
  fault->item[2] = z;
  for (int i = 0; i < (int)sizeof fault->text - 1 && text[i]; i++) fault->text[i] = text[i];
  return false;
}

/* Between phases it names the group's first item. */
#define WEFT_BLAMED(d) (WEFT_IN_PHASE ? WEFT_GLOBAL_ID(d) : weft_this.weft_first[d])
#define ASSERT(condition) \
  ((condition) ||         \
   weft_fail(weft_this, WEFT_BLAMED(0), WEFT_BLAMED(1), WEFT_BLAMED(2), __LINE__, __FILE__ "\n" #condition))

#define printf(...) (WEFT_EFFECT, (void)WEFT_PRINTF(__VA_ARGS__))
#define return WEFT_CHECKED(WEFT_BETWEEN) return

#if !WEFT_HAS_F64
#define double _Pragma("GCC error \"this device lacks 64-bit reals (double)\"") float
#endif
