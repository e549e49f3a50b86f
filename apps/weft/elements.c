/* Works on elements as long double, which holds every 64-bit integer exactly. */
#include "elements.h"

#include <math.h>
#include <string.h>

#include "common/numbers.h"

/* clang-format off */
#define EACH_TYPE(X) \
  X(WEFT_I8, int8_t) X(WEFT_U8, uint8_t) X(WEFT_I16, int16_t) X(WEFT_U16, uint16_t) X(WEFT_I32, int32_t) \
  X(WEFT_U32, uint32_t) X(WEFT_I64, int64_t) X(WEFT_U64, uint64_t) X(WEFT_F32, float) X(WEFT_F64, double)
#define GET(code, T) case code: return ((const T *)array->data)[index];
#define SET(code, T) case code: ((T *)array->data)[index] = (T)value; break;
/* clang-format on */

static long double get(const npy_array *array, size_t index) {
  switch (array->type) {
    EACH_TYPE(GET)
  default: return NAN;
  }
}

static void set(npy_array *array, size_t index, double value) {
  switch (array->type) {
    EACH_TYPE(SET)
  default: break;
  }
}

/* How many of 0, 1, 2 ... a type can hold. */
static double naturals_in(weft_type type) {
  return is_real(type) ? INFINITY : ldexp(1, 8 * (int)weft_type_size(type) - (weft_type_name(type)[0] == 'i'));
}

/* SplitMix64 (Steele, Lea and Flood 2014), cut to `bits` bits so that rounding cannot give 1. */
static double next_uniform(uint64_t *state, int bits) {
  uint64_t z = *state += 0x9e3779b97f4a7c15;
  z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
  z = (z ^ z >> 27) * 0x94d049bb133111eb;
  return (double)((z ^ z >> 31) >> (64 - bits)) / (double)(UINT64_C(1) << bits);
}

bool fill_pattern(npy_array *array, pattern kind, uint64_t seed) {
  if (kind == PATTERN_ZEROS) return true;
  const size_t count = npy_count(array);
  if (is_struct(array->type) || (kind == PATTERN_ARANGE && (double)count > naturals_in(array->type))) return false;
  const double scale = is_real(array->type) ? 1 : fmin((double)count, naturals_in(array->type));
  const int bits = array->type == WEFT_F32 ? 24 : 53;
  for (size_t i = 0; i < count; i++)
    set(array, i, kind == PATTERN_ONES ? 1 : kind == PATTERN_ARANGE ? (double)i : scale * next_uniform(&seed, bits));
  return true;
}

summary summarise(const npy_array *array) {
  const size_t count = npy_count(array);
  summary found = {.min = INFINITY, .max = -INFINITY};
  long double sum = 0;
  for (size_t i = 0; i < count; i++) {
    const double value = (double)get(array, i);
    found.not_finite += !isfinite(value);
    if (!isfinite(value)) continue;
    if (value < found.min) found.min = value;
    if (value > found.max) found.max = value;
    sum += value;
  }
  if (found.not_finite == count) return (summary){NAN, NAN, NAN, count};
  found.mean = (double)(sum / (long double)(count - found.not_finite));
  return found;
}

element_text show_element(const npy_array *array, size_t index) {
  element_text shown;
  const long double value = get(array, index);
  if (is_real(array->type))
    snprintf(shown.text, sizeof shown.text, "%s",
             array->type == WEFT_F32 ? show_float((float)value).text : show_real((double)value).text);
  else
    snprintf(shown.text, sizeof shown.text, "%.0Lf", value);
  return shown;
}

static double distance(const npy_array *reference, const npy_array *other, size_t index) {
  if (is_struct(reference->type)) return INFINITY;
  const long double a = get(reference, index), b = get(other, index);
  if (isfinite(a) && isfinite(b)) return (double)fabsl(a - b);
  return isnan(a) && isnan(b) ? 0 : INFINITY;
}

difference largest_difference(const npy_array *reference, const npy_array *other) {
  const size_t count = npy_count(reference), size = weft_type_size(reference->type);
  const char *a = reference->data, *b = other->data;
  difference largest = {0};
  if (memcmp(a, b, count * size) == 0) return largest;
  for (size_t i = 0; i < count; i++) {
    if (memcmp(a + i * size, b + i * size, size) == 0) continue;
    const double gap = distance(reference, other, i);
    if (gap > largest.absolute) largest = (difference){.absolute = gap, .index = i};
  }
  if (largest.absolute == 0) return largest;
  const summary values = summarise(reference);
  const double scale = fmax(fabs(values.min), fabs(values.max));
  largest.relative = scale > 0 ? largest.absolute / scale : INFINITY;
  return largest;
}
