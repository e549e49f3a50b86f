/* The moments and quantiles of each state at each time, gathered batch by batch in memory of a fixed size. */
#ifndef ENSEMBLE_STATISTICS_H
#define ENSEMBLE_STATISTICS_H

#include "batch.h"

enum { MOST_LEVELS = 101 };

typedef struct {
  int level_count; /* the caller sets these two */
  double levels[MOST_LEVELS];

  /* For each row of the results, over the samples that had not failed by then; NaN if all had. */
  double *counts, *means, *deviations;
  double *quantiles;                      /* all rows for the first level, then for the next */
  int64_t tally[TALLY_FIELDS], own_steps; /* the last are this rank's */
  int64_t kept_count;                     /* the samples that the quantiles come from: all, if they fit */

  int64_t stride;
  weft_buffer *sums, *tallies, *kept;
  double *host_sums;
  int64_t *host_tallies;
} statistics;

bool statistics_open(statistics *found, const batch *part);

/* Queues the kernels that reduce a batch. The next call does that too, and takes their results. */
void statistics_queue(const statistics *found, const batch *part);
bool statistics_add(statistics *found, const batch *part);

/* Completes the means, deviations and quantiles, on rank 0. */
bool statistics_finish(statistics *found, const ensemble *run);
void statistics_free(statistics *found);

int64_t statistics_failures(const statistics *found);

#endif
