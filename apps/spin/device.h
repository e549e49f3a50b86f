/* The inside of an engine: device.c sets it up, and engine.c runs it. */
#ifndef SPIN_DEVICE_H
#define SPIN_DEVICE_H

#include "engine.h"

enum { LONGEST_GRAPH = 100 }; /* steps */

typedef struct {
  weft_buffer *tiles, *image_rows, *images;
} device_schedule;

struct engine {
  const model *system;
  engine_request request;
  engine_facts facts;
  layout plan;
  features built;
  schedule all_atoms;
  int *colour_rows; /* each colour's first row of `by_colour`, and the end of the last */

  weft_device *device;
  weft_stream *stream;
  weft_module *module;
  device_schedule whole, by_colour;
  weft_buffer *rows, *neighbours, *classes, *couplings, *self_couplings, *species, *numbers, *axes;
  weft_buffer *spins, *predicted, *noise, *walkers, *conditions, *clock, *partials, *samples;

  weft_graph *graphs[METHODS][LONGEST_GRAPH + 1][2]; /* by steps, and by whether a sample follows */
  step_clock now;
  double *collected;
};

static inline size_t sample_size(const engine *it) {
  return (size_t)it->facts.replicas * it->system->atoms.species_count * SUMS;
}

/* Copy doubles to and from part of a buffer of either real type. Writing may change `values`. */
bool write_reals(engine *it, weft_buffer *to, size_t offset, double *values, size_t count);
bool read_reals(engine *it, weft_buffer *from, size_t offset, double *values, size_t count);

/* Writes x, y, z for each atom to its slots, and to their copies. */
bool write_vectors(engine *it, weft_buffer *to, int replica, const double *vectors);

#endif
