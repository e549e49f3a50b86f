/* One job on one device: its results and its time. */
#ifndef TOOL_TRIAL_H
#define TOOL_TRIAL_H

#include "job.h"

enum { REPEAT_AS_FITS = -1 }; /* a job's `repeat`: at least once, and more while that is quick */

typedef struct {
  weft_device_info device;
  npy_array *results; /* of the first launch: one for each parameter, with data if the kernel writes it */
  double seconds;     /* by the device's clock */
  char *error;        /* the library's sentence, if that is why the trial failed; other failures are already reported */
} trial;

/* Binds the job's arguments if no earlier trial did. Call trial_free whatever the result. */
bool trial_run(trial *outcome, job *work, const char *spec);
void trial_free(trial *outcome, const job *work);

#endif
