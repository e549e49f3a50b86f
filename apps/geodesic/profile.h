/* The profile of a line that the whole disc emits. */
#ifndef GEODESIC_PROFILE_H
#define GEODESIC_PROFILE_H

#include "tracer.h"

typedef struct {
  int64_t ray_count, bins;
  double range[2]; /* of g */
  double emissivity_index;
  bool all_images;
  option_spec options[6];

  tracer rays;
  size_t groups; /* that share the summing */
  weft_buffer *sums, *failures, *edges;
  double *partial;
} profiler;

typedef struct {
  double *flux;    /* the part of the photons in each bin; the caller provides it */
  double photons;  /* the sum of emissivity, g^3 and area over all rays */
  double outside;  /* the part that lies beyond the bins */
  double edges[2]; /* the least and the greatest g */
} line_profile;

/* Clears a profiler, and gives its options. */
const option_spec *profiler_options(profiler *lines);

bool profiler_open(profiler *lines, const world *place);
void profiler_close(profiler *lines);

/* Each rank traces its share, and all get the profile. `progress` is how many rays of the progress bar's work came
 * before. */
bool profiler_run(profiler *lines, const viewpoint *view, double progress, line_profile *profile);

/* The g at a place counted in bins. */
double profiler_edge(const profiler *lines, double place);

/* Warns if a part of the photons that matters lay beyond the bins. */
void profiler_warn_outside(const profiler *lines, double outside, const double edges[2]);

#endif
