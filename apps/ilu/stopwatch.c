/* The median of timed batches. */
#include "stopwatch.h"

#include <math.h>
#include <stdlib.h>

#include "common/program.h"
#include "common/ranks.h"

enum { FEWEST_BATCHES = 3, MOST_BATCHES = 21 };
static const double batch_seconds = 2e-3, enough_seconds = 0.1;

static int compare_times(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* All ranks get the slowest one's time, so that they also agree on how much more to run. */
static double time_batch(timed_work *work, void *context, int count) {
  ranks_any(false);
  const double start = seconds_now();
  if (!work(context, count)) return NAN;
  double seconds = (seconds_now() - start) / count;
  ranks_reduce(RANKS_MAX, WEFT_F64, &seconds, 1);
  return seconds;
}

double median_seconds(timed_work *work, void *context) {
  if (!work(context, 1)) return NAN;
  double times[MOST_BATCHES] = {time_batch(work, context, 1)};
  if (isnan(times[0])) return NAN;
  const int count = (int)fmin(ceil(batch_seconds / times[0]), 1000);
  int batches = count == 1;
  for (double spent = 0; batches < FEWEST_BATCHES || (batches < MOST_BATCHES && spent < enough_seconds); batches++)
    if (isnan(spent += count * (times[batches] = time_batch(work, context, count)))) return NAN;
  qsort(times, (size_t)batches, sizeof *times, compare_times);
  return times[batches / 2];
}
