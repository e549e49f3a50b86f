/* The whole paths of listed rays, as a CSV file and as a plot. */
#ifndef GEODESIC_PATHS_H
#define GEODESIC_PATHS_H

#include "common/output.h"
#include "tracer.h"

typedef struct {
  const char *table_path, *plot_path; /* each may be NULL */
  int64_t points;                     /* of each path */

  output *table;
  double *x, *y; /* for the plot, with a gap after each path */
  size_t count;
  double reach, horizon; /* the caller's to set: the greatest of the rays' impact parameters, and of their horizons */
} path_writer;

/* Rank 0 alone opens the files, for that many rays. */
bool paths_open(path_writer *paths, size_t rays);

/* Traces the latest batch again, now with its paths. `first` is the index of its first ray in the file. */
bool paths_add(path_writer *paths, tracer *rays, size_t first, dealing batch);

/* Writes the files if `wanted`, and frees the writer. Gives whether they were written. */
bool paths_close(path_writer *paths, bool wanted);

#endif
