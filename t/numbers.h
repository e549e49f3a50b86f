/* Buffers of any number type, as arrays of long double, which holds the values of all. */
#ifndef NUMBERS_H
#define NUMBERS_H

#include "harness.h"

/* clang-format off */
#define EACH_TYPE(X) \
  X(WEFT_I8, int8_t) X(WEFT_U8, uint8_t) X(WEFT_I16, int16_t) X(WEFT_U16, uint16_t) X(WEFT_I32, int32_t) \
  X(WEFT_U32, uint32_t) X(WEFT_I64, int64_t) X(WEFT_U64, uint64_t) X(WEFT_F32, float) X(WEFT_F64, double)
/* clang-format on */

static inline const char *dialect_name(weft_type type) {
  return (const char *[]){
      "", "char", "uchar", "short", "ushort", "int", "uint", "long", "ulong", "float", "double"}[type];
}

static inline weft_buffer *upload_numbers(weft_type type, size_t count, const long double *values) {
  void *host = memory(count, weft_type_size(type));
#define STORE(code, T) \
  for (size_t i = 0; type == code && i < count; i++) ((T *)host)[i] = (T)values[i];
  EACH_TYPE(STORE)
  return upload(type, count, host);
}

static inline long double *download_numbers(weft_buffer *buffer) {
  const size_t count = weft_buffer_count(buffer);
  const weft_type type = weft_buffer_type(buffer);
  const void *host = download(buffer);
  long double *values = memory(count, sizeof *values);
#define LOAD(code, T) \
  for (size_t i = 0; type == code && i < count; i++) values[i] = ((const T *)host)[i];
  EACH_TYPE(LOAD)
  return values;
}

/* Whole numbers from 0 to 99, less 50 if the type has a sign. */
static inline long double *small_numbers(weft_type type, size_t count) {
  long double *values = memory(count, sizeof *values);
  for (size_t i = 0; i < count; i++) values[i] = random_below(100) - (type % 2 || type == WEFT_F64 ? 50 : 0);
  return values;
}

/* Lengths around the algorithms' tiles, and one of many tiles. */
static const size_t lengths[] = {0, 1, 2, 255, 1000, 4096, 4097, 7937, 32768, 40001, 300007};

static inline void need_type(weft_type type) {
  if (type == WEFT_F64 && !traits->has_f64) skip("the device lacks f64");
}

#endif
