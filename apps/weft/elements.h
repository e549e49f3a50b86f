/* Arrays of any of the kernels' element types: making, summarising and comparing them. */
#ifndef TOOL_ELEMENTS_H
#define TOOL_ELEMENTS_H

#include "common/npy.h"

static inline bool is_struct(weft_type type) { return type > WEFT_F64; }
static inline bool is_real(weft_type type) { return type == WEFT_F32 || type == WEFT_F64; }
static inline size_t bytes_of(const npy_array *array) { return npy_count(array) * weft_type_size(array->type); }

typedef enum { PATTERN_ZEROS, PATTERN_ONES, PATTERN_ARANGE, PATTERN_RANDOM } pattern;

/* Fills zeroed memory. Random reals lie in [0, 1), and random integers are indices into the array. Returns false if the
 * type cannot hold the pattern. */
bool fill_pattern(npy_array *array, pattern kind, uint64_t seed);

/* Over the finite elements; NaN if there is none. */
typedef struct {
  double min, max, mean;
  size_t not_finite;
} summary;
summary summarise(const npy_array *array);

/* An element as text that loses no digit. */
typedef struct {
  char text[32];
} element_text;
element_text show_element(const npy_array *array, size_t index);

/* The largest difference between two arrays of one type and size. NaN equals NaN, and an infinity itself; either is
 * infinitely far from all else, and so are structs whose bytes differ. */
typedef struct {
  double absolute;
  double relative; /* to the largest finite magnitude in the reference */
  size_t index;
} difference;
difference largest_difference(const npy_array *reference, const npy_array *other);

#endif
