/* Launches rays, a batch at a time, and keeps count of their fates. */
#ifndef GEODESIC_TRACER_H
#define GEODESIC_TRACER_H

#include "common/dealing.h"
#include "scene.h"

enum { MAX_BATCH = 1 << 20 };

typedef struct {
  /* The caller sets these before tracer_open. */
  const world *place;
  int kind;         /* of the screen */
  size_t capacity;  /* rays in a launch */
  int path_points;  /* 0 for no paths */
  weft_file medium; /* the entry that the kernels include, or no name for none */
  const char *defines;
  double setup[SETUP_METRIC]; /* tracer_open sets what the world decides */

  weft_module *module;
  weft_buffer *shared, *scenes, *fates, *hits, *paths;
  int64_t traced, counts[FATE_CODES], steps; /* of this rank's rays */
  double seconds;                            /* spent tracing */
} tracer;

/* What it makes is freed with the world. */
bool tracer_open(tracer *rays);

/* Sends the setup, and `count` scenes. */
bool tracer_aim(tracer *rays, const double *scenes, size_t count);

/* Queues tracing `count` rays. With `paths`, the same rays must have been traced just before. */
void tracer_queue(const tracer *rays, screen view, size_t count, bool paths);

/* The same, and waits. */
bool tracer_launch(tracer *rays, screen view, size_t count, bool paths);

/* Fetch the latest launch's fates, which are also counted, or one row of its hits. */
bool tracer_fates(tracer *rays, size_t count, int *fates);
bool tracer_hits(const tracer *rays, int row, size_t count, double *values);

const char *fate_name(int fate);

/* Every rank calls these two, which speak for all. */

/* Adds the counts of the fates, the time and the ranks to a document. */
json_t *tracer_json(const tracer *rays, json_t *document);

/* Whether no ray failed. If some did, rank 0 alone fails and says how, followed by `consequence`. */
bool tracer_succeeded(const tracer *rays, const char *consequence);

#endif
