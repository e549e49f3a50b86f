/* The part of weft.h that lets C and C++ pass numbers, buffers and spans as they are. Include weft.h, not this. */
#ifndef WEFT_GENERIC_H
#define WEFT_GENERIC_H

#define weft_range(...) WEFT_RANGE(__VA_ARGS__, 1, 1, 1)
#define WEFT_RANGE(x, y, z, ...) weft_range3((int64_t)(x), (int64_t)(y), (int64_t)(z))
#define weft_struct(pointer) weft_arg_struct(pointer, sizeof *(pointer))
#define weft_live(pointer) weft_arg_live(pointer, WEFT_TYPE_OF(*(pointer)))

#define weft_cast(span, type) weft_cast(WEFT_SPAN(span), type)
#define weft_write(stream, to, ...) weft_write(stream, WEFT_SPAN(to), __VA_ARGS__)
#define weft_read(stream, from, ...) weft_read(stream, WEFT_SPAN(from), __VA_ARGS__)
#define weft_write_async(stream, to, ...) weft_write_async(stream, WEFT_SPAN(to), __VA_ARGS__)
#define weft_read_async(stream, from, ...) weft_read_async(stream, WEFT_SPAN(from), __VA_ARGS__)
#define weft_copy(stream, to, from) weft_copy(stream, WEFT_SPAN(to), WEFT_SPAN(from))
#define weft_fill(stream, span, value) weft_fill(stream, WEFT_SPAN(span), WEFT_ARG(value))

static inline weft_span weft_same_span(weft_span span) { return span; }
static inline weft_arg weft_same_arg(weft_arg arg) { return arg; }

/* clang-format off */
#define WEFT_NUMBERS(X) \
  X(bool, WEFT_U8, uint) X(char, WEFT_I8, int) X(signed char, WEFT_I8, int) X(unsigned char, WEFT_U8, uint) \
  X(short, WEFT_I16, int) X(unsigned short, WEFT_U16, uint) X(int, WEFT_I32, int) X(unsigned, WEFT_U32, uint) \
  X(long, WEFT_I64, int) X(unsigned long, WEFT_U64, uint) X(long long, WEFT_I64, int) \
  X(unsigned long long, WEFT_U64, uint) X(float, WEFT_F32, real) X(double, WEFT_F64, real)

#ifdef __cplusplus

#define WEFT_OVERLOADS(T, type, maker) \
  inline weft_arg weft_to_arg(T value) { return weft_arg_##maker(value); } \
  inline weft_type weft_type_of(const T &) { return type; }
WEFT_NUMBERS(WEFT_OVERLOADS)
inline weft_arg weft_to_arg(weft_buffer *buffer) { return weft_arg_buffer(buffer); }
inline weft_arg weft_to_arg(weft_span span) { return weft_arg_span(span); }
inline weft_arg weft_to_arg(weft_arg arg) { return arg; }
template <class T> weft_arg weft_to_arg(T *host_pointer) = delete;
template <class T> weft_type weft_type_of(const T &) { return weft_struct_type(sizeof(T)); }
inline weft_span weft_to_span(weft_buffer *buffer) { return weft_whole(buffer); }
inline weft_span weft_to_span(weft_span span) { return span; }

#define WEFT_ARG(x) weft_to_arg(x)
#define WEFT_SPAN(x) weft_to_span(x)
#define WEFT_TYPE_OF(x) weft_type_of(x)

template <class... T> weft_status weft_launch(weft_stream *stream, weft_kernel *kernel, weft_extent range, T... args) {
  const weft_arg list[] = {weft_to_arg(args)..., weft_arg()};
  return weft_launch_args(stream, kernel, range, sizeof...(args), list);
}

#else

#define WEFT_MAKER_CASE(T, type, maker) T: weft_arg_##maker,
#define WEFT_TYPE_CASE(T, type, maker) T: type,
#define WEFT_ARG(x) _Generic((x), WEFT_NUMBERS(WEFT_MAKER_CASE) \
                             weft_buffer *: weft_arg_buffer, weft_span: weft_arg_span, weft_arg: weft_same_arg)(x)
#define WEFT_SPAN(x) _Generic((x), weft_buffer *: weft_whole, weft_span: weft_same_span)(x)
#define WEFT_TYPE_OF(x) _Generic((x), WEFT_NUMBERS(WEFT_TYPE_CASE) default: weft_struct_type(sizeof(x)))

/* The range counts as the first of the variable arguments, so that a kernel with no parameters needs no extension. */
#define weft_launch(stream, kernel, ...) \
  weft_launch_args(stream, kernel, WEFT_FIRST(__VA_ARGS__, 0), WEFT_COUNT(__VA_ARGS__) - 1, \
                   (const weft_arg[]){{0} WEFT_MAP_REST(WEFT_NEXT_ARG, __VA_ARGS__)} + 1)
#define WEFT_NEXT_ARG(x) , WEFT_ARG(x)
#include <weft/map.h>

#endif
/* clang-format on */
#endif
