/* An ensemble's run, and the batch of its samples that is on the ranks' devices. */
#ifndef ENSEMBLE_BATCH_H
#define ENSEMBLE_BATCH_H

#include "model.h"

typedef struct {
  stepper engine;
  model system;
  int64_t samples, seed;
  double start;
  double *times; /* in the order of the run; the last is the end */
  size_t time_count;
  double absolute_tolerance, max_step; /* NaN for the defaults */
  double megabytes;                    /* of the device's memory that the run may take */
} ensemble;

static inline size_t ensemble_rows(const ensemble *run) { return run->time_count * run->system.states; }

/* How many reals fit in a part of the run's memory. */
static inline size_t ensemble_reals(const ensemble *run, double part) {
  return (size_t)(run->megabytes * 1e6 * part) / weft_type_size(run->engine.precision);
}

typedef struct {
  const ensemble *run;
  size_t capacity; /* of one rank */
  int64_t start;   /* the samples that all ranks hold now */
  dealing samples;
  int64_t first; /* this rank's */
  size_t count;
  weft_buffer *inputs, *times, *results, *end_times, *outcomes;
  double seconds; /* spent drawing and solving, over all batches */
  int64_t solved; /* by this rank, likewise */
} batch;

/* What it makes is freed with the device. */
bool batch_open(batch *part, const ensemble *run);

/* How many samples the next batch should have, on all ranks together: 0 after the last. */
size_t batch_next_count(const batch *part);

/* Queues drawing and solving this rank's share of the `count` samples from `start` on. */
bool batch_queue(batch *part, int64_t start, size_t count);

/* The same, and waits. */
bool batch_solve(batch *part, int64_t start, size_t count);

/* The samples that the batch holds now, in one row of its inputs or results. */
static inline weft_span batch_row(const batch *part, weft_buffer *rows, size_t row) {
  return weft_slice(rows, row * part->capacity, part->count);
}

#endif
