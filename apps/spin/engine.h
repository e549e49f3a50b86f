/* A rank's part of a system on a device: replicas of its spins, the steps that move them, and samples of their sums.
 * All ranks make the same calls. */
#ifndef SPIN_ENGINE_H
#define SPIN_ENGINE_H

#include "header.h"

typedef struct engine engine;

typedef struct {
  weft_type precision;
  int format;
  const char *tuning; /* for tuning_choose */
  const char *header; /* where to keep a copy of the kernels' "model.h", or NULL */
  int replicas;       /* as many of these as fit are made */
  int64_t spacing;    /* replica r draws the noise of step + r * spacing */
} engine_request;

typedef struct {
  int format, replicas;
  int colours;      /* 0 without Monte Carlo */
  int most_samples; /* that can wait to be collected */
  size_t device_bytes;
  size_t halo_bytes; /* that this rank sends after a change to all its spins */
} engine_facts;

/* The model and the device must outlive the engine, whose memory on the device goes with the device. */
engine *engine_create(weft_device *device, const model *system, const engine_request *request);
void engine_free(engine *it);
const engine_facts *engine_describe(const engine *it);
weft_stream *engine_stream(const engine *it);

/* x, y, z for each of the rank's atoms. Spins that were read are written back exactly. */
bool engine_write_spins(engine *it, int replica, const double *spins);
bool engine_read_spins(engine *it, int replica, double *spins);

/* Gives the ghosts their spins, once all replicas are written. */
bool engine_share_spins(engine *it);

/* One for each replica. */
bool engine_write_walkers(engine *it, const walker *walkers);
bool engine_read_walkers(engine *it, walker *walkers);

/* Sets the clock, a temperature for each replica, and the field's strength. `since` is the step from which these hold.
 * No samples may be waiting. */
bool engine_set_conditions(engine *it, int64_t step, int64_t since, const double *temperatures, double field);

/* Queues steps, and perhaps a sample after them. A failure of the device may show only in engine_collect. */
bool engine_advance(engine *it, int method, int64_t steps, bool sample);

/* Waits for all that is queued, and gives the whole system's samples since the last call as
 * [sample][replica][species][SUMS], valid until the next. NULL on failure. */
const double *engine_collect(engine *it);

#endif
