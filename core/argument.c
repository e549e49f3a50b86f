/* A launch's arguments, and how numbers become a parameter's type. */
#include <float.h>
#include <math.h>

#include "core.h"

weft_arg weft_arg_int(int64_t value) { return (weft_arg){.kind = WEFT_ARG_INT, .first = (uint64_t)value}; }
weft_arg weft_arg_uint(uint64_t value) { return (weft_arg){.kind = WEFT_ARG_UINT, .first = value}; }
weft_arg weft_arg_buffer(weft_buffer *buffer) {
  return (weft_arg){WEFT_ARG_SPAN, 0, buffer, 0, buffer ? buffer->count : 0};
}
weft_arg weft_arg_span(weft_span span) {
  return (weft_arg){WEFT_ARG_SPAN, span.as, span.buffer, span.offset, span.count};
}
weft_arg weft_arg_live(const void *variable, weft_type type) { return (weft_arg){WEFT_ARG_LIVE, type, variable, 0, 0}; }

weft_arg weft_arg_struct(const void *value, size_t size) {
  return (weft_arg){WEFT_ARG_STRUCT, weft_struct_type(size), value, 0, 0};
}

weft_arg weft_arg_real(double value) {
  weft_arg arg = {.kind = WEFT_ARG_REAL};
  memcpy(&arg.first, &value, sizeof value);
  return arg;
}

/* clang-format off */
#define EACH_INTEGER(X) \
  X(WEFT_I8, int8_t, int) X(WEFT_U8, uint8_t, uint) X(WEFT_I16, int16_t, int) X(WEFT_U16, uint16_t, uint) \
  X(WEFT_I32, int32_t, int) X(WEFT_U32, uint32_t, uint) X(WEFT_I64, int64_t, int) X(WEFT_U64, uint64_t, uint)
/* clang-format on */

/* The present value of what an argument points to. */
static weft_arg read_variable(const weft_arg *arg) {
#define READ(type, T, maker) \
  case type: return weft_arg_##maker(*(const T *)arg->pointer);
  switch (arg->type) {
    EACH_INTEGER(READ)
    READ(WEFT_F32, float, real)
    READ(WEFT_F64, double, real)
  default: return (weft_arg){WEFT_ARG_STRUCT, arg->type, arg->pointer, 0, 0};
  }
}

/* Every argument fits one of the two. */
typedef struct {
  bool is_real;
  double real;
  __int128 integer;
} number;

static weft_status refuse(number given, weft_type type) {
  char text[32];
  if (given.is_real)
    snprintf(text, sizeof text, "%.15g", given.real);
  else
    snprintf(text, sizeof text, given.integer < 0 ? "%ld" : "%lu", (int64_t)given.integer);
  return weft_fail(WEFT_INVALID, "%s does not fit %s", text, weft_type_name(type));
}

static weft_status write_number(number given, weft_type type, void *value) {
  if (type == WEFT_F64) {
    *(double *)value = given.is_real ? given.real : (double)given.integer;
    return WEFT_OK;
  }
  if (type == WEFT_F32) {
    const float rounded = *(float *)value = given.is_real ? (float)given.real : (float)given.integer;
    return given.is_real && isinf(rounded) && !isinf(given.real) ? refuse(given, type) : WEFT_OK;
  }
  if (given.is_real && !(fabs(given.real) < 0x1p65 && given.real == trunc(given.real))) return refuse(given, type);
  const __int128 whole = given.is_real ? (__int128)given.real : given.integer;
#define WRITE(type, T, maker) \
  case type: return (*(T *)value = (T)whole) == whole ? WEFT_OK : refuse(given, type);
  switch (type) {
    EACH_INTEGER(WRITE)
  default: return weft_fail(WEFT_INVALID, "it takes %s, and was given a number", weft_describe_type(type).text);
  }
}

weft_status weft_convert(const weft_arg *arg, weft_type type, void *value) {
  number given = {0};
  switch (arg->kind) {
  case WEFT_ARG_INT: given.integer = (int64_t)arg->first; return write_number(given, type, value);
  case WEFT_ARG_UINT: given.integer = arg->first; return write_number(given, type, value);
  case WEFT_ARG_REAL:
    given.is_real = true;
    memcpy(&given.real, &arg->first, sizeof given.real);
    return write_number(given, type, value);
  case WEFT_ARG_SPAN:
    return weft_fail(WEFT_INVALID, "it takes a value (%s), and was given a buffer", weft_describe_type(type).text);
  case WEFT_ARG_STRUCT:
  case WEFT_ARG_LIVE: break;
  default: return weft_fail(WEFT_INVALID, "the argument was not made by a weft_arg function");
  }
  if (!arg->pointer) return weft_fail(WEFT_INVALID, "the argument points to NULL");
  if (arg->kind == WEFT_ARG_LIVE) {
    const weft_arg now = read_variable(arg);
    return weft_convert(&now, type, value);
  }
  if (arg->type != type)
    return weft_fail(WEFT_INVALID, "it takes %s, and was given %s", weft_describe_type(type).text,
                     weft_describe_type(arg->type).text);
  memcpy(value, arg->pointer, weft_type_size(type));
  return WEFT_OK;
}

weft_status weft_blame(const weft_kernel *kernel, size_t parameter) {
  return weft_fail(weft_error_status(), "kernel %s, parameter %s: %s", kernel->signature.name,
                   kernel->signature.parameters[parameter].name, weft_error());
}
