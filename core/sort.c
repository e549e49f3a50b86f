/* The radix sort: passes of 8 bits, back and forth between the spans and the stream's scratch memory. */
#include "algorithms.h"

enum { DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS, SHORTEST_SERIAL_TILE = 8192 };

/* As in sort.weft. */
typedef struct {
  uint64_t flip, flip_negative;
  long count, tile;
  int shift, bits;
} pass;

/* `values` is NULL for keys alone. */
static weft_status run(weft_stream *stream, const operand *keys, const operand *values, pass p) {
  const weft_traits *traits = WEFT_TRAITS(stream);
  const size_t count = keys->at.count, key_size = weft_type_size(keys->at.type), value_count = values ? count : 0;
  const weft_type key = WEFT_U8 + 2 * (weft_type)__builtin_ctzl(key_size),
                  index = count > UINT32_MAX ? WEFT_U64 : WEFT_U32;
  const weft_type value = values ? values->at.type : WEFT_U8;
  const bool large = weft_type_size(value) > 8, in_groups = traits->info.is_gpu && traits->max_group_size >= DIGITS;
  const size_t staged_size = key_size + (large ? 2 : weft_type_size(value));
  const int depth =
      (int)WEFT_MIN_OF(16, (WEFT_MIN_OF(traits->shared_bytes, WEFT_FIXED_SHARED_BYTES) - 8192) / DIGITS / staged_size);
  const int items = in_groups ? DIGITS : 1;
  p.tile = in_groups ? DIGITS * depth : WEFT_MAX_OF(weft_divide_up(p.count, 4L * traits->units), SHORTEST_SERIAL_TILE);
  const long tiles = weft_divide_up(p.count, p.tile);

  char options[200];
  snprintf(options, sizeof options,
           "-DKEY=%s -DIS_REAL=%d -DINDEX=%s -DPAIRS=%d -DPAYLOAD=%s -DLARGE=%d -DITEMS=%d -DDEPTH=%d -DWHOLE=%d",
           dialect_name(key), is_real(keys->at.type), dialect_name(index), values != NULL,
           values ? weft_element_type(&values->at, &values->at).text : "uchar", large, items, depth, tiles == 1);
  weft_kernel *mover = weft_builtin_kernel(stream->object.device, "sort.weft", options, "move");
  if (!mover) return weft_error_status();

  const size_t cells = DIGITS * (size_t)tiles;
  arena memory = {weft_scratch(stream, ARENA_BYTES(keys->at.bytes) + ARENA_BYTES(value_count * weft_type_size(value)) +
                                           ARENA_BYTES(cells * weft_type_size(index)) + weft_scan_bytes(cells)),
                  0};
  const weft_span key_spans[] = {weft_cast(keys->span, key), arena_take(&memory, key, count)};
  const weft_span spare = arena_take(&memory, value, value_count),
                  value_spans[] = {values ? values->span : spare, spare};
  const weft_span starts = arena_take(&memory, index, cells);
  int side = 0;
  for (; p.shift < p.bits; p.shift += DIGIT_BITS, side = !side) {
    if (tiles > 1) {
      WEFT_TRY(weft_launch(stream, weft_module_kernel(mover->module, "count"), weft_range(tiles * items),
                           weft_struct(&p), key_spans[side], starts));
      WEFT_TRY(weft_scan_in_place(stream, starts, memory));
    }
    WEFT_TRY(weft_launch(stream, mover, weft_range(tiles * items), weft_struct(&p), starts, key_spans[side],
                         value_spans[side], key_spans[!side], value_spans[!side]));
    if (tiles == 1) return WEFT_OK;
  }
  if (!side) return WEFT_OK;
  return weft_launch(stream, weft_module_kernel(mover->module, "put_back"), weft_range(count), key_spans[1],
                     value_spans[1], key_spans[0], value_spans[0]);
}

static weft_status sort(weft_stream *stream, operand keys, operand *values, const weft_order *order) {
  const char *call = values ? "weft_sort_pairs" : "weft_sort";
  WEFT_TRY(weft_check_operands(stream, call, 1, (operand *[]){&keys, values, NULL}));
  WEFT_TRY(weft_check_widening(call, &keys, &keys));
  if (values && values->at.count != keys.at.count)
    return weft_fail(WEFT_INVALID, "%s: there are %zu keys and %zu values", call, keys.at.count, values->at.count);
  const weft_type type = keys.at.type;
  const int width = 8 * (int)weft_type_size(type), bits = order ? order->bits : 0;
  if (bits < 0 || bits > (is_real(type) ? 0 : width))
    return weft_fail(WEFT_INVALID, "%s: keys of %s cannot be sorted by %d bits", call, weft_type_name(type), bits);
  const uint64_t sign = UINT64_C(1) << (width - 1);
  pass p = {.flip = !bits && (is_signed(type) || is_real(type)) ? sign : 0,
            .flip_negative = sign - 1,
            .count = (long)keys.at.count,
            .bits = bits ? bits : width};
  if (order && order->descending) p.flip = ~p.flip;
  return p.count < 2 ? WEFT_OK : run(stream, &keys, values, p);
}

weft_status(weft_sort)(weft_stream *stream, weft_span keys, const weft_order *order) {
  WEFT_TRY(weft_enter(stream));
  return weft_leave(stream, sort(stream, (operand){.name = "keys", .span = keys}, NULL, order));
}

weft_status(weft_sort_pairs)(weft_stream *stream, weft_span keys, weft_span values, const weft_order *order) {
  WEFT_TRY(weft_enter(stream));
  return weft_leave(stream, sort(stream, (operand){.name = "keys", .span = keys},
                                 &(operand){.name = "values", .span = values}, order));
}
