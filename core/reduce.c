/* Reductions and dot products, and the checks that all algorithms make. */
#include "algorithms.h"

enum { DOT = WEFT_MAX + 1, MOST_PARTIALS = 4096 };

weft_status weft_check_operands(weft_stream *stream, const char *call, int outputs, operand *const *list) {
  for (int i = 0; list[i]; i++) {
    if (!list[i]->span.buffer) return weft_fail_null("buffer");
    if (weft_resolve(stream->object.device, list[i]->span, &list[i]->at) != WEFT_OK)
      return weft_fail(WEFT_INVALID, "%s, %s: %s", call, list[i]->name, weft_error());
    for (int j = 0; j < i && j < outputs; j++)
      if (weft_overlap(&list[j]->at, &list[i]->at))
        return weft_fail(WEFT_INVALID, "%s: %s and %s overlap", call, list[j]->name, list[i]->name);
  }
  return WEFT_OK;
}

weft_type weft_summing_type(weft_type result) {
  return is_real(result) ? result : result >= WEFT_I64 ? WEFT_U64 : WEFT_U32;
}

weft_status weft_check_widening(const char *call, const operand *result, const operand *input) {
  const weft_type to = result->at.type, from = input->at.type;
  if (to > WEFT_F64 || from > WEFT_F64) return weft_fail(WEFT_INVALID, "%s takes numbers, and no structs", call);
  const bool keeps_kind = is_real(to) || (!is_real(from) && (is_signed(to) || !is_signed(from)));
  if (to == from || (keeps_kind && weft_type_size(to) > weft_type_size(from))) return WEFT_OK;
  return weft_fail(WEFT_INVALID, "%s: %s is %s, which does not hold all values of %s", call, result->name,
                   weft_type_name(to), weft_type_name(from));
}

static const char *identity(int operation, weft_type type) {
  static const char *const highest[] = {"",        "127",      "255",      "32767",    "65535",
                                        "INT_MAX", "UINT_MAX", "LONG_MAX", "ULONG_MAX"};
  static const char *const lowest[] = {"", "-128", "0", "-32768", "0", "INT_MIN", "0", "LONG_MIN", "0"};
  if (operation == WEFT_MIN) return is_real(type) ? "INFINITY" : highest[type];
  return operation != WEFT_MAX ? "0" : is_real(type) ? "-INFINITY" : lowest[type];
}

static weft_status reduce(weft_stream *stream, int operation, const operand *result, const operand *x,
                          const operand *y) {
  const weft_traits *traits = WEFT_TRAITS(stream);
  const weft_type type = result->at.type;
  const weft_type wide =
      operation == WEFT_MIN || operation == WEFT_MAX ? WEFT_MAX_OF(type, WEFT_I32) : weft_summing_type(type);
  const int items = traits->info.is_gpu ? WEFT_MIN_OF(256, traits->max_group_size) : 32;
  const int depth = !traits->info.is_gpu ? 4 : weft_type_size(x->at.type) == 8 ? 8 : 16;
  char options[200];
  snprintf(options, sizeof options, "-DOPERATION=%d -DT=%s -DRESULT=%s -DWIDE=%s -DIDENTITY=%s -DITEMS=%d -DDEPTH=%d",
           operation, dialect_name(x->at.type), dialect_name(type), dialect_name(wide), identity(operation, type),
           items, depth);
  weft_kernel *kernel = weft_builtin_kernel(stream->object.device, "reduce.weft", options, "reduce");

  /* The stretches depend on the length alone, so the number of threads does not change a result's bits. */
  const long count = (long)x->at.count, unit = traits->info.is_gpu ? items * depth : 16384;
  const long stretch = WEFT_MAX_OF(weft_divide_up(count, unit * MOST_PARTIALS), traits->info.is_gpu ? 2 : 1) * unit;
  const long groups = weft_divide_up(count, stretch);
  if (groups <= 1)
    return weft_launch(stream, kernel, weft_range(items), count, stretch, x->span, y->span, result->span);
  arena memory = {weft_scratch(stream, MOST_PARTIALS * sizeof(double)), 0};
  operand partials = {.span = arena_take(&memory, type, (size_t)groups)};
  WEFT_TRY(weft_launch(stream, kernel, weft_range(groups * items), count, stretch, x->span, y->span, partials.span));
  WEFT_TRY(weft_resolve(NULL, partials.span, &partials.at));
  return reduce(stream, operation == DOT ? WEFT_SUM : operation, result, &partials, &partials);
}

static weft_status check_and_reduce(weft_stream *stream, int operation, operand result, operand x, operand y) {
  const char *call = operation == DOT ? "weft_dot" : "weft_reduce";
  WEFT_TRY(weft_check_operands(stream, call, 1, (operand *[]){&result, &x, &y, NULL}));
  WEFT_TRY(weft_check_widening(call, &result, &x));
  if (result.at.count != 1)
    return weft_fail(WEFT_INVALID, "%s: the result has %zu elements, not one", call, result.at.count);
  if (x.at.type != y.at.type || x.at.count != y.at.count)
    return weft_fail(WEFT_INVALID, "%s: x and y differ in type or length", call);
  return reduce(stream, operation, &result, &x, &y);
}

weft_status(weft_reduce)(weft_stream *stream, weft_reduction reduction, weft_span result, weft_span values) {
  WEFT_TRY(weft_enter(stream));
  const operand x = {.name = "values", .span = values};
  if ((unsigned)reduction > WEFT_MAX)
    return weft_leave(stream, weft_fail(WEFT_INVALID, "%d is no weft_reduction", reduction));
  return weft_leave(stream,
                    check_and_reduce(stream, (int)reduction, (operand){.name = "result", .span = result}, x, x));
}

weft_status(weft_dot)(weft_stream *stream, weft_span result, weft_span x, weft_span y) {
  WEFT_TRY(weft_enter(stream));
  return weft_leave(stream, check_and_reduce(stream, DOT, (operand){.name = "result", .span = result},
                                             (operand){.name = "x", .span = x}, (operand){.name = "y", .span = y}));
}
