/* The median of timed batches. */
#include "stopwatch.h"

#include <math.h>
#include <stdlib.h>

#include "common/program.h"

enum { FEWEST_BATCHES = 3, MOST_BATCHES = 21 };
static const double batch_seconds = 2e-3, enough_seconds = 0.1;

static int compare_times(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double time_batch(timed_work *work, void *context, int count) {
  const double start = seconds_now();
  return work(context, count) ? (seconds_now() - start) / count : NAN;
}

double median_seconds(timed_work *work, void *context) {
  if (!work(context, 1)) return NAN;
  double times[MOST_BATCHES] = {time_batch(work, context, 1)};
  if (isnan(times[0])) return NAN;
  const int count = (int)fmin(ceil(batch_seconds / times[0]), 1000);
  const double deadline = seconds_now() + enough_seconds;
  int batches = count == 1;
  for (; batches < FEWEST_BATCHES || (batches < MOST_BATCHES && seconds_now() < deadline); batches++)
    if (isnan(times[batches] = time_batch(work, context, count))) return NAN;
  qsort(times, (size_t)batches, sizeof *times, compare_times);
  return times[batches / 2];
}
