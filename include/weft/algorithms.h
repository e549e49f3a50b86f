/* Reductions, scans, selection and sorting on a device. Include weft.h, not this.
 *
 * Each call queues its work in the stream, as a launch does, and can be recorded in a graph. Results stay on the
 * device, for a later kernel or weft_read. Any length is legal, 0 too. The same input on the same device gives the same
 * bits. An output must not overlap another argument, except where a call says so. The first call with a set of types
 * compiles its kernels, and the stream keeps the working memory until it is destroyed. */
#ifndef WEFT_ALGORITHMS_H
#define WEFT_ALGORITHMS_H

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Reductions and scans ----
 * They compute in the type of the result. That is the input's type or one that holds all of its values, such as i64 for
 * u32, or f64 for f32. Integer sums wrap. */

typedef enum { WEFT_SUM, WEFT_MIN, WEFT_MAX } weft_reduction;

/* Sets `result`, a span of one element. The minimum and the maximum pass over NaN, as fmin does. With nothing to
 * combine the sum is 0, the minimum is the type's highest value or infinity, and the maximum is its lowest. */
WEFT_API weft_status weft_reduce(weft_stream *stream, weft_reduction reduction, weft_span result, weft_span values);

/* The sum of x[i] * y[i], for spans of one type and length. They may be the same span. */
WEFT_API weft_status weft_dot(weft_stream *stream, weft_span result, weft_span x, weft_span y);

/* to[i] = from[0] + ... + from[i]. The spans have one length, and may be the same span. */
WEFT_API weft_status weft_inclusive_scan(weft_stream *stream, weft_span to, weft_span from);

/* to[i] = from[0] + ... + from[i - 1]. `to` may be one element longer, which then gets the total. It may start where
 * `from` does, if it has the same type. */
WEFT_API weft_status weft_exclusive_scan(weft_stream *stream, weft_span to, weft_span from);

/* ---- Selection ----
 * `flags` has any number type. `to` has room for at least as many elements as there are flags; those past the selected
 * ones keep their values. `count` is one element of an integer type that can hold the number of flags. */

/* Copies each from[i] whose flags[i] is not 0 to the start of `to`, in order, and sets `count` to their number. The
 * elements have any type, structs too. `from` may be `flags`. */
WEFT_API weft_status weft_select(weft_stream *stream, weft_span to, weft_span count, weft_span from, weft_span flags);

/* The same with i in place of from[i]. `to` has an integer type that can hold the number of flags. */
WEFT_API weft_status weft_select_indices(weft_stream *stream, weft_span to, weft_span count, weft_span flags);

/* ---- Sorting ---- */

typedef struct {
  int bits; /* if not 0, only so many low bits of integer keys count, as an unsigned number; fewer bits are faster */
  bool descending;
} weft_order;

/* A stable radix sort in place, of keys of any number type. A NULL `order` means ascending, by the whole key. Reals are
 * in IEEE 754's total order: -0 is below 0, and a NaN lies beyond the infinity of its sign. */
WEFT_API weft_status weft_sort(weft_stream *stream, weft_span keys, const weft_order *order);

/* The same, and values[i] moves with keys[i]. The values have any type, structs too. */
WEFT_API weft_status weft_sort_pairs(weft_stream *stream, weft_span keys, weft_span values, const weft_order *order);

#ifdef __cplusplus
}
#endif

#define weft_reduce(stream, reduction, result, values) \
  weft_reduce(stream, reduction, WEFT_SPAN(result), WEFT_SPAN(values))
#define weft_dot(stream, result, x, y) weft_dot(stream, WEFT_SPAN(result), WEFT_SPAN(x), WEFT_SPAN(y))
#define weft_inclusive_scan(stream, to, from) weft_inclusive_scan(stream, WEFT_SPAN(to), WEFT_SPAN(from))
#define weft_exclusive_scan(stream, to, from) weft_exclusive_scan(stream, WEFT_SPAN(to), WEFT_SPAN(from))
#define weft_select(stream, to, count, from, flags) \
  weft_select(stream, WEFT_SPAN(to), WEFT_SPAN(count), WEFT_SPAN(from), WEFT_SPAN(flags))
#define weft_select_indices(stream, to, count, flags) \
  weft_select_indices(stream, WEFT_SPAN(to), WEFT_SPAN(count), WEFT_SPAN(flags))
#define weft_sort(stream, keys, ...) weft_sort(stream, WEFT_SPAN(keys), __VA_ARGS__)
#define weft_sort_pairs(stream, keys, values, ...) \
  weft_sort_pairs(stream, WEFT_SPAN(keys), WEFT_SPAN(values), __VA_ARGS__)

#endif
