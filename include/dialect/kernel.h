/* KERNEL, its parameters, phases and ids: the half that all backends share.
 * A backend supplies WEFT_ENTRY_POINT, WEFT_ITEMS, WEFT_LOCAL_ID, WEFT_ITEM, WEFT_SLOTS and WEFT_SLOT. Every name that
 * these macros put into a user's code has the prefix weft_, to be out of reach of the user's defines. */
#include "../weft/map.h"

/* A group, or in a flat kernel a box of items. */
typedef struct {
  long weft_range[3], weft_id[3], weft_first[3]; /* weft_first is the global id of item 0 */
  int weft_size[3], weft_count[3];               /* weft_count items on each axis are inside the range */
  GLOBAL weft_fault *weft_faults;
  WEFT_GROUP_FIELDS
} weft_group;

#define THIS_GROUP const weft_group weft_this
#define this_group (WEFT_COLLECTIVE, weft_this)

/* ---- Where are we? ----
 * A kernel's body has a parameter weft_shape whose type holds the group's shape, and a phase declares an int
 * weft_phase. Each hides a name at file scope of another size, so sizeof tells the places apart while compiling. */

typedef char weft_phase;
CONSTANT char weft_shape[1][1][1][1] = {{{{0}}}};

#define WEFT_LAYERS (int)(sizeof weft_shape[0] / sizeof weft_shape[0][0]) /* 1 in a helper, 2 if flat, else z + 2 */
#define WEFT_IN_BODY (WEFT_LAYERS != 1)
#define WEFT_IS_FLAT (WEFT_LAYERS == 2)
#define WEFT_IN_PHASE (sizeof(weft_phase) != 1)

#define WEFT_GROUPED (void)WEFT_RULE(weft_needs_group, !WEFT_IS_FLAT)
#define WEFT_PER_ITEM (void)WEFT_RULE(weft_needs_phase, WEFT_IN_PHASE)
#define WEFT_EFFECT (void)WEFT_RULE(weft_needs_phase, WEFT_IN_PHASE || !WEFT_IN_BODY)
#define WEFT_BETWEEN (void)WEFT_RULE(weft_between_phases, !WEFT_IN_PHASE)
#define WEFT_COLLECTIVE (WEFT_GROUPED, WEFT_BETWEEN)
#define WEFT_SUBGROUP(width)                                                                            \
  (WEFT_COLLECTIVE,                                                                                     \
   (void)WEFT_RULE(weft_fitting_width, (width) >= 1 && (width) <= 64 && ((width) & ((width)-1)) == 0 && \
                                           (!WEFT_IN_BODY || WEFT_BODY_SIZE % (width) == 0)))

/* Checks rules before a statement, and leaves no `if` open for a user's `else`. */
#define WEFT_CHECKED(...) \
  if (0)                  \
    __VA_ARGS__;          \
  else

/* ---- Ids ---- */

#define WEFT_BODY_SIZE ((int)sizeof weft_shape[0][0] * (WEFT_LAYERS - 2))
#define WEFT_SIZE_OF(group) (group.weft_size[0] * group.weft_size[1] * group.weft_size[2])
#define GROUP_SIZE \
  ((int)WEFT_RULE(weft_needs_group, !WEFT_IS_FLAT) * WEFT_CHOOSE(WEFT_IN_BODY, WEFT_BODY_SIZE, WEFT_SIZE_OF(weft_this)))

#define range(d) (weft_this.weft_range[d])
#define group_id(d) (WEFT_GROUPED, weft_this.weft_id[d])
#define group_size(d) (WEFT_GROUPED, weft_this.weft_size[d])
#define group_count(d) ((range(d) + group_size(d) - 1) / weft_this.weft_size[d])
#define local_id(d) (WEFT_GROUPED, WEFT_PER_ITEM, WEFT_LOCAL_ID(d))
#define local_index() (WEFT_GROUPED, WEFT_PER_ITEM, WEFT_ITEM)
#define global_id(d) (WEFT_PER_ITEM, WEFT_GLOBAL_ID(d))
#define WEFT_GLOBAL_ID(d) (weft_this.weft_first[d] + WEFT_LOCAL_ID(d))

#define PRIVATE(T, x) T x[WEFT_SLOTS]
#define MY(x) x[(WEFT_PER_ITEM, WEFT_SLOT)]

/* ---- Phases ----
 * WEFT_ITEMS(x, y, z) runs a statement for the items below those local ids. The innermost loop makes one trip, so that
 * `break` and `continue` both end one item's phase. */

#define WEFT_ONCE(...) for (long __VA_ARGS__ weft_once = 1; weft_once; weft_once = 0)
#define WEFT_ALL_ITEMS WEFT_ITEMS(weft_this.weft_size[0], weft_this.weft_size[1], weft_this.weft_size[2])
#define EACH_ITEM WEFT_CHECKED(WEFT_COLLECTIVE) WEFT_ALL_ITEMS WEFT_ONCE()

#define WEFT_INDICES_1(i) i = WEFT_GLOBAL_ID(0),
#define WEFT_INDICES_2(i, j) WEFT_INDICES_1(i) j = WEFT_GLOBAL_ID(1),
#define WEFT_INDICES_3(i, j, k) WEFT_INDICES_2(i, j) k = WEFT_GLOBAL_ID(2),
#define EACH_INDEX(...)                                                                 \
  WEFT_CHECKED(WEFT_BETWEEN)                                                            \
  WEFT_ITEMS(weft_this.weft_count[0], weft_this.weft_count[1], weft_this.weft_count[2]) \
  WEFT_ONCE(WEFT_JOIN(WEFT_INDICES_, WEFT_COUNT(__VA_ARGS__))(__VA_ARGS__))

/* How many items of a row are among the group's first n. */
FUNCTION int weft_row_limit(THIS_GROUP, long n, int y, int z) {
  const int width = weft_this.weft_size[0], size = WEFT_SIZE_OF(weft_this);
  const int left = (n < 0 ? 0 : n > size ? size : (int)n) - (z * weft_this.weft_size[1] + y) * width;
  return left < width ? left : width;
}
#define EACH_FIRST(n)                                                                                         \
  WEFT_CHECKED(WEFT_COLLECTIVE)                                                                               \
  for (long weft_n, weft_begun = 0; !weft_begun && (weft_n = (n), 1); weft_begun = 1)                         \
    WEFT_ITEMS(weft_row_limit(weft_this, weft_n, WEFT_LOCAL_ID(1), WEFT_LOCAL_ID(2)), weft_this.weft_size[1], \
               weft_this.weft_size[2])                                                                        \
  WEFT_ONCE()

/* ---- Parameters ----
 * Each is a tuple, expanded once for every place that needs it. Its first member picks one of five texts. */

/* clang-format off */
#define IN(T, name) (WEFT_AS_READ, T, name, #name, 1)
#define OUT(T, name) (WEFT_AS_WRITTEN, T, name, #name, 2)
#define INOUT(T, name) (WEFT_AS_WRITTEN, T, name, #name, 3)
#define VALUE(T, name) (WEFT_AS_VALUE, T, name, #name, 0)
#define SHARED(T, name, n) (WEFT_AS_SHARED, T, name, #name, (n))
#define GROUP(...) (WEFT_AS_GROUP, , , , WEFT_THREE(__VA_ARGS__, 1, 1, 1))
#define WEFT_THREE(x, y, z, ...) (x), (y), (z)

#define WEFT_AS_READ(read, written, value, shared, group) WEFT_ALL read
#define WEFT_AS_WRITTEN(read, written, value, shared, group) WEFT_ALL written
#define WEFT_AS_VALUE(read, written, value, shared, group) WEFT_ALL value
#define WEFT_AS_SHARED(read, written, value, shared, group) WEFT_ALL shared
#define WEFT_AS_GROUP(read, written, value, shared, group) WEFT_ALL group
#define WEFT_ALL(...) __VA_ARGS__
#define WEFT_ITSELF(tuple) tuple
#define WEFT_RESCAN(...) __VA_ARGS__
#define WEFT_EACH(f, ...) WEFT_RESCAN(WEFT_MAP_REST(f WEFT_ITSELF, __VA_ARGS__))

#define WEFT_IF_PASSED(as, ...) as((__VA_ARGS__), (__VA_ARGS__), (__VA_ARGS__), (), ())
#define WEFT_IF_SHARED(as, ...) as((), (), (), (__VA_ARGS__), ())
#define WEFT_IF_GROUP(as, ...) as((), (), (), (), (__VA_ARGS__))

#define WEFT_FORMAL(as, T, name, ...) \
  as((, GLOBAL const T *name), (, GLOBAL T *name), (, const T name), (, LOCAL T *name), ())
#define WEFT_ACTUAL(as, T, name, ...) as((, name), (, name), (, name), (, name), ())

#define WEFT_TIMES_X(as, T, name, text, ...) WEFT_IF_GROUP(as, * WEFT_FIRST(__VA_ARGS__, 0))
#define WEFT_TIMES_Y(as, T, name, text, ...) WEFT_IF_GROUP(as, * WEFT_SECOND(__VA_ARGS__, 0, 0))
#define WEFT_TIMES_Z(as, T, name, text, ...) WEFT_IF_GROUP(as, * WEFT_THIRD(__VA_ARGS__, 0, 0, 0))
#define WEFT_SECOND(a, b, ...) b
#define WEFT_THIRD(a, b, c, ...) c
#define WEFT_PLUS_GROUP(as, ...) WEFT_IF_GROUP(as, + 1)
#define WEFT_PLUS_PASSED(as, ...) WEFT_IF_PASSED(as, + 1)
#define WEFT_SHARED_BYTES(T, ...) ((sizeof(T) * (__VA_ARGS__) + 31) / 32 * 32)
#define WEFT_PLUS_SHARED(as, T, name, text, ...) WEFT_IF_SHARED(as, + WEFT_SHARED_BYTES(T, __VA_ARGS__))
#define WEFT_PLUS_BYTES(as, T, ...) as((+ 16), (+ 16), (+ WEFT_SLOT_BYTES(sizeof(T))), (), ())
#define WEFT_OR_BOOL(as, T, ...) WEFT_IF_PASSED(as, || WEFT_SAME_TYPE(T, bool))
#define WEFT_NAME(as, T, name, text, ...) WEFT_IF_PASSED(as, " " text)
#define WEFT_RECORD(as, T, name, text, ...) WEFT_IF_PASSED(as, {__VA_ARGS__, WEFT_TYPE_CODE(T), __alignof__(T)},)

/* WEFT_BY_KIND(kind, a, b) is a for a kernel with GROUP and b for a flat one, while preprocessing. */
#define WEFT_MARK_GROUP(as, ...) WEFT_IF_GROUP(as, , WEFT_KIND_GROUPED)
#define WEFT_PICK_KIND(...) WEFT_SECOND(__VA_ARGS__, WEFT_KIND_FLAT, 0)
#define WEFT_BY_KIND(kind, grouped, flat) kind(grouped, flat)
#define WEFT_KIND_GROUPED(grouped, flat) grouped
#define WEFT_KIND_FLAT(grouped, flat) flat

/* ---- KERNEL ---- */

#define KERNEL(...) WEFT_NAMED(WEFT_FIRST(weft_entry_##__VA_ARGS__, 0), __VA_ARGS__)

/* With too many parameters, the count is one of them, and so stands in parentheses. */
#define WEFT_NAMED(entry, ...) WEFT_PICK_BY_COUNT(WEFT_COUNT(__VA_ARGS__))(entry, __VA_ARGS__)
#define WEFT_PICK_BY_COUNT(count) WEFT_PICK_COUNTED(WEFT_MARK_TOO_MANY count)
#define WEFT_MARK_TOO_MANY(...) , WEFT_TOO_MANY
#define WEFT_PICK_COUNTED(...) WEFT_SECOND(__VA_ARGS__, WEFT_COUNTED, 0)
#define WEFT_TOO_MANY(entry, ...) static_assert(0, "a kernel has at most 63 parameters"); FUNCTION void entry(void)
#define WEFT_COUNTED(entry, ...) \
  WEFT_KERNEL(entry, WEFT_PICK_KIND(0 WEFT_EACH(WEFT_MARK_GROUP, __VA_ARGS__)), \
              (1 WEFT_EACH(WEFT_TIMES_X, __VA_ARGS__)), (1 WEFT_EACH(WEFT_TIMES_Y, __VA_ARGS__)), \
              (1 WEFT_EACH(WEFT_TIMES_Z, __VA_ARGS__)), (0 WEFT_EACH(WEFT_PLUS_SHARED, __VA_ARGS__)), __VA_ARGS__)

#define WEFT_TEXT(x) #x
#define WEFT_TEXT_OF(x) WEFT_TEXT(x)
#define WEFT_KERNEL(entry, kind, x, y, z, shared, ...) \
  static_assert(0 WEFT_EACH(WEFT_PLUS_GROUP, __VA_ARGS__) <= 1, "a kernel has at most one GROUP"); \
  static_assert(WEFT_BY_KIND(kind, 1, shared == 0), weft_needs_group_TEXT); \
  static_assert(x > 0 && y > 0 && z > 0, "a group has at least one item on each axis"); \
  static_assert((long)x * y * z <= WEFT_MAX_GROUP_SIZE, \
                "the group is too large: this device allows " WEFT_TEXT_OF(WEFT_MAX_GROUP_SIZE) " items"); \
  static_assert(shared <= WEFT_MAX_SHARED_BYTES, \
                "the shared memory is too large: this device allows " WEFT_TEXT_OF(WEFT_MAX_SHARED_BYTES) " bytes"); \
  static_assert(0 WEFT_EACH(WEFT_PLUS_BYTES, __VA_ARGS__) <= WEFT_MAX_ARGUMENT_BYTES, \
                "the arguments are too large: this device allows " WEFT_TEXT_OF(WEFT_MAX_ARGUMENT_BYTES) " bytes"); \
  static_assert(!(0 WEFT_EACH(WEFT_OR_BOOL, __VA_ARGS__)), "bool has no portable size: pass an int or a uchar"); \
  WEFT_SIGNATURE(entry, WEFT_BY_KIND(kind, 1, 0), x, y, z, shared, (0 WEFT_EACH(WEFT_PLUS_PASSED, __VA_ARGS__)), \
                 #entry WEFT_EACH(WEFT_NAME, __VA_ARGS__), __VA_ARGS__) \
  WEFT_BODY(entry, WEFT_BY_KIND(kind, [z + 2][y][x], [2][1][1]), __VA_ARGS__); \
  WEFT_ENTRY_POINT(entry, kind, x, y, z, shared, __VA_ARGS__) \
  WEFT_BODY(entry, WEFT_BY_KIND(kind, [z + 2][y][x], [2][1][1]), __VA_ARGS__)

#define WEFT_BODY(entry, shape, ...) \
  FUNCTION void body_##entry(THIS_GROUP, char (*weft_shape)shape WEFT_EACH(WEFT_FORMAL, __VA_ARGS__))

/* The list of parameters ends with one that is empty, as C has no empty arrays. */
#define WEFT_SIGNATURE(entry, grouped, x, y, z, shared, count, names, ...) \
  typedef struct { \
    weft_signature_record weft_head; \
    weft_parameter_record weft_parameters[count + 1]; \
    char weft_names[sizeof(names)]; \
  } record_##entry; \
  WEFT_KEPT(record_##entry, signature_##entry) = { \
      {WEFT_SIGNATURE_MARK, __LINE__, {grouped * x, grouped * y, grouped * z}, shared, count, sizeof(names)}, \
      {WEFT_EACH(WEFT_RECORD, __VA_ARGS__) {0, 0, 0}}, names};
/* clang-format on */
