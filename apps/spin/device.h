/* The inside of an engine: format.c and device.c set it up, engine.c runs it, and ghosts.c joins it to other ranks'. */
#ifndef SPIN_DEVICE_H
#define SPIN_DEVICE_H

#include "common/halo.h"
#include "engine.h"

enum { LONGEST_GRAPH = 100 }; /* steps */

typedef struct {
  weft_buffer *tiles, *image_rows, *images;
} device_schedule;

/* Work on all atoms, or on those of a colour, after which other ranks need the new spins. */
typedef struct {
  const device_schedule *list;
  size_t starts[3];             /* as schedule_add gives them */
  weft_buffer *sent, *arrivals; /* of a crossing; NULL if that has no peers */
  size_t sent_count, arrival_count, peer_count;
  halo_part *sends, *receives;
} pass;

struct engine {
  const model *system;
  engine_request request;
  engine_facts facts;
  layout plan;
  features built;
  schedule all_atoms;
  site_name corner; /* of the window's first site */
  pass everything, *colours;

  weft_device *device;
  weft_stream *stream;
  weft_module *module;
  device_schedule whole, by_colour;
  weft_buffer *rows, *neighbours, *classes, *couplings, *self_couplings, *species, *numbers, *axes;
  weft_buffer *spins, *predicted, *noise, *walkers, *conditions, *clock, *partials, *samples;
  weft_buffer *tickets, *progress; /* of kernels/spin/march.weft */
  int reach;                       /* in rows, for the same */
  weft_buffer *outgoing, *incoming;
  halo *halo;

  weft_graph *graphs[METHODS][LONGEST_GRAPH + 1][2]; /* by steps, and by whether a sample follows */
  step_clock now;
  double *collected;
};

static inline size_t sample_size(const engine *it) {
  return (size_t)it->facts.replicas * it->system->atoms.species_count * SUMS;
}

/* ---- format.c ---- */

/* Fills the plan, the features, `all_atoms` and the first facts. All ranks choose alike. */
bool format_choose(engine *it);

/* ---- device.c ---- */

/* `contents` may be NULL. A failure leaves a NULL, which fails the stream. */
weft_buffer *make_buffer(engine *it, weft_type type, size_t count, const void *contents);

/* Writes x, y, z for each of the rank's atoms to its slots, and to their periodic copies. */
bool write_vectors(engine *it, weft_buffer *to, int replica, const double *vectors);

/* ---- ghosts.c ---- */

/* Adds what crosses between the ranks to a pass. `everything` must be the first. */
bool ghosts_plan(engine *it, pass *to, int colour);
void ghosts_free(pass *of);

/* Sends the edge's spins, and takes in the ghosts'. Between the two, inner atoms may change. */
bool ghosts_start(engine *it, const pass *of, weft_buffer *spins);
bool ghosts_finish(engine *it, const pass *of, weft_buffer *spins);

#endif
