/* What the algorithms share on the host. */
#ifndef WEFT_CORE_ALGORITHMS_H
#define WEFT_CORE_ALGORITHMS_H

#include "core.h"

/* A checked argument, with the name that messages give it. */
typedef struct {
  const char *name;
  weft_span span;
  weft_region at;
} operand;

/* Resolves a list that ends with NULL. The first `outputs` of them may overlap no other. */
weft_status weft_check_operands(weft_stream *stream, const char *call, int outputs, operand *const *list);

/* The type that sums of `result` are computed in; it wraps, if it is an integer. */
weft_type weft_summing_type(weft_type result);

/* Fails unless both are numbers, and `result` holds all values of `input`. */
weft_status weft_check_widening(const char *call, const operand *result, const operand *input);

static inline bool is_real(weft_type type) { return type == WEFT_F32 || type == WEFT_F64; }
static inline bool is_signed(weft_type type) { return type < WEFT_F32 && type % 2; }
static inline const char *dialect_name(weft_type type) { return weft_number_names[type]; }

/* Hands out parts of a stream's scratch buffer. */
typedef struct {
  weft_buffer *buffer;
  size_t used;
} arena;
#define ARENA_BYTES(bytes) (((bytes) + 255) / 256 * 256)

static inline weft_span arena_take(arena *from, weft_type type, size_t count) {
  const size_t bytes = count * weft_type_size(type), start = from->used;
  from->used += ARENA_BYTES(bytes);
  return weft_cast(weft_slice(from->buffer, start, bytes), type);
}

/* An exclusive scan in place, which takes up to weft_scan_bytes from the arena. */
weft_status weft_scan_in_place(weft_stream *stream, weft_span span, arena memory);
static inline size_t weft_scan_bytes(size_t count) { return count / 16 + 8192; }

#endif
