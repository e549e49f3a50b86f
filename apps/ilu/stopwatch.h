/* Times an operation in the same way for weft-ilu and for the baselines in bench/ilu. */
#ifndef ILU_STOPWATCH_H
#define ILU_STOPWATCH_H

#include <stdbool.h>

/* Does the work `count` times and waits for it. */
typedef bool timed_work(void *context, int count);

/* The wall-clock seconds of one operation: after a warm-up, the median of up to 21 batches of about 2 ms, or of three
 * if they are slow. NaN if the work failed. */
double median_seconds(timed_work *work, void *context);

#endif
