/* The particles that are on this rank's device. */
#ifndef MPM_RESIDENTS_H
#define MPM_RESIDENTS_H

#include "particles.h"

typedef struct {
  const scene *scene;
  weft_type precision;
  weft_stream *stream;
  size_t count, capacity;
  /* Each step moves cells and offsets to the spare buffers, and each sort the others and the offsets. */
  weft_buffer *now[ARRAYS], *spare[ARRAYS], *order;
} residents;

/* Keeps the particles that there are, but nothing in the spare buffers or the order. */
bool residents_make_room(residents *it, size_t count);
void residents_free(residents *it);

/* Each replaces all the particles of the other side. */
bool residents_write(residents *it, const particle_set *set);
bool residents_read(const residents *it, particle_set *set);

/* Lets an array's spare buffer be its present one. */
void residents_swap(residents *it, int array);

size_t residents_bytes(const residents *it);

#endif
