/* Owns the particles' buffers, and copies between them and the host. */
#include "residents.h"

/* Replaces a buffer by a longer one that starts with its first `kept` elements. */
static bool lengthen(residents *it, weft_buffer **buffer, weft_type type, size_t length, size_t kept) {
  if (!kept) weft_buffer_destroy(*buffer), *buffer = NULL;
  weft_buffer *longer = weft_buffer_create(weft_stream_device(it->stream), type, length);
  if (!longer) return false;
  if (kept) weft_copy(it->stream, weft_slice(longer, 0, kept), weft_slice(*buffer, 0, kept));
  weft_buffer_destroy(*buffer);
  *buffer = longer;
  return true;
}

bool residents_make_room(residents *it, size_t count) {
  if (it->order && count <= it->capacity) return true;
  /* A rank that has had to grow will have to again. */
  const size_t capacity = it->order ? count + count / 16 : count;
  bool done = lengthen(it, &it->order, WEFT_I32, capacity, 0);
  for (int array = 0; done && array < ARRAYS; array++) {
    const array_format format = particles_format(it->scene, it->precision, array);
    const size_t length = particles_length(format, capacity);
    done = lengthen(it, &it->spare[array], format.type, 0, 0) &&
           lengthen(it, &it->now[array], format.type, length, particles_length(format, it->count)) &&
           lengthen(it, &it->spare[array], format.type, length, 0);
  }
  if (done) it->capacity = capacity;
  return done || complain("the device cannot hold %zu particles: %s", count, weft_error());
}

void residents_free(residents *it) {
  for (int array = 0; array < ARRAYS; array++)
    weft_buffer_destroy(it->now[array]), weft_buffer_destroy(it->spare[array]);
  weft_buffer_destroy(it->order);
}

static size_t bytes_in_use(const residents *it, int array) {
  const array_format format = particles_format(it->scene, it->precision, array);
  return particles_length(format, it->count) * weft_type_size(format.type);
}

bool residents_write(residents *it, const particle_set *set) {
  if (!residents_make_room(it, set->count)) return false;
  it->count = set->count;
  for (int array = 0; array < ARRAYS; array++)
    weft_write(it->stream, it->now[array], set->arrays[array], bytes_in_use(it, array));
  return weft_stream_wait(it->stream) == WEFT_OK || complain_weft();
}

bool residents_read(const residents *it, particle_set *set) {
  if (!particles_resize(set, it->count)) return false;
  for (int array = 0; array < ARRAYS; array++)
    weft_read_async(it->stream, it->now[array], set->arrays[array], bytes_in_use(it, array));
  return weft_stream_wait(it->stream) == WEFT_OK || complain_weft();
}

void residents_swap(residents *it, int array) {
  weft_buffer *old = it->now[array];
  it->now[array] = it->spare[array];
  it->spare[array] = old;
}

size_t residents_bytes(const residents *it) {
  return it->capacity * (2 * particles_bytes_each(it->scene, it->precision) + sizeof(int32_t));
}
