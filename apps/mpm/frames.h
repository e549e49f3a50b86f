/* Records frames. A lone rank does so in a thread of its own, while the next steps run. */
#ifndef MPM_FRAMES_H
#define MPM_FRAMES_H

#include <pthread.h>

#include "common/series.h"
#include "history.h"

typedef struct {
  bool has_series;    /* or only the history is kept */
  hdf_series *series; /* rank 0's */
  history *history;
  const particle_set *set;
  pthread_t thread;
  bool running, failed;
} recorder;

/* Starts on a frame. Leave the set and the history alone until recorder_wait. */
bool recorder_start(recorder *r);

/* False if any frame failed. */
bool recorder_wait(recorder *r);

#endif
