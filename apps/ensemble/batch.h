/* An ensemble's run, and the batch of its samples that is on the device. */
#ifndef ENSEMBLE_BATCH_H
#define ENSEMBLE_BATCH_H

#include "kernels/ensemble/layout.h"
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
  size_t capacity;
  int64_t first; /* the samples that it holds now */
  size_t count;
  weft_buffer *inputs, *times, *results, *end_times, *outcomes;
  double seconds; /* spent drawing and solving, over all batches */
} batch;

/* What it makes is freed with the device. */
bool batch_open(batch *part, const ensemble *run);

/* How many samples the next batch should have: 0 after the last. */
size_t batch_next_count(const batch *part);

/* Draws and solves `count` samples from `first` on, and waits. */
bool batch_solve(batch *part, int64_t first, size_t count);

/* The samples that the batch holds now, in one row of its inputs or results. */
static inline weft_span batch_row(const batch *part, weft_buffer *rows, size_t row) {
  return weft_slice(rows, row * part->capacity, part->count);
}

#endif
