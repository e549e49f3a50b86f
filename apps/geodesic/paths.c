/* Fetches the paths of rays, and writes and plots them. */
#include "paths.h"

#include <math.h>
#include <stdlib.h>

#include "common/plot.h"
#include "common/table.h"

enum { MOST_PLOTTED = 10000000 };

bool paths_open(path_writer *paths, size_t rays) {
  const size_t plotted = paths->plot_path ? rays : 0;
  if (plotted * paths->points > MOST_PLOTTED)
    return complain("--plot draws at most %d points, not %zu rays of %ld; lower --path-points", MOST_PLOTTED, rays,
                    (long)paths->points);
  if (!plot_possible(paths->plot_path) || !(paths->x = allocate(plotted * (paths->points + 1), sizeof *paths->x)) ||
      !(paths->y = allocate(plotted * (paths->points + 1), sizeof *paths->y)))
    return false;
  if (!paths->table_path) return true;
  paths->table = output_open(paths->table_path);
  if (paths->table) fputs("ray,t,r,theta,phi,x,y,z\n", output_stream(paths->table));
  return paths->table;
}

static void add_point(path_writer *paths, size_t ray, const double *point) {
  const double r = point[PATH_RADIUS], theta = point[PATH_THETA], phi = point[PATH_PHI];
  const double place[] = {r * sin(theta) * cos(phi), r * sin(theta) * sin(phi), r * cos(theta)};
  if (paths->plot_path) {
    paths->x[paths->count] = place[0];
    paths->y[paths->count++] = place[1];
  }
  if (!paths->table) return;
  row_writer row = {.stream = output_stream(paths->table)};
  row_integer(&row, (int64_t)ray + 1);
  for (int i = 0; i < PATH_FIELDS; i++) row_real(&row, point[i]);
  for (size_t i = 0; i < COUNT_OF(place); i++) row_real(&row, place[i]);
  row_end(&row);
}

bool paths_add(path_writer *paths, tracer *rays, size_t first, dealing batch) {
  if (!rays->path_points) return true;
  const size_t points = paths->points, reals = points * PATH_FIELDS, own = dealt_count(batch, rank_index());
  double *values = allocate(dealt_room(batch) * reals, sizeof *values);
  const bool done = values && tracer_launch(rays, (screen){0}, own, true) &&
                    read_reals(rays->place->engine.stream, weft_slice(rays->paths, 0, own * reals), values) &&
                    dealt_collect(batch, values, reals * sizeof *values);
  for (size_t i = 0; done && rank_is_first() && i < (size_t)batch.total; i++) {
    for (size_t k = 0; k < points; k++) add_point(paths, first + i, values + i * reals + k * PATH_FIELDS);
    if (!paths->plot_path) continue;
    paths->x[paths->count] = NAN;
    paths->y[paths->count++] = NAN;
  }
  free(values);
  return done && output_is_sound(paths->table);
}

static bool plot_paths(const path_writer *paths) {
  enum { CORNERS = 121 };
  double x[CORNERS], y[CORNERS];
  for (int i = 0; i < CORNERS; i++) {
    x[i] = paths->horizon * cos(2 * M_PI * i / (CORNERS - 1));
    y[i] = paths->horizon * sin(2 * M_PI * i / (CORNERS - 1));
  }
  const double edge = fmax(10, 1.25 * paths->reach);
  const plot_series series[] = {{.count = paths->count, .x = paths->x, .y = paths->y},
                                {.label = "horizon", .count = CORNERS, .x = x, .y = y}};
  return plot_write(paths->plot_path, &(plot_spec){.title = "Rays seen from above the equator",
                                                   .x_label = "x / M, towards the observer",
                                                   .y_label = "y / M",
                                                   .equal_axes = true,
                                                   .x_range = {-edge, edge},
                                                   .y_range = {-edge, edge},
                                                   .series_count = COUNT_OF(series),
                                                   .series = series});
}

bool paths_close(path_writer *paths, bool wanted) {
  if (!wanted) output_discard(paths->table);
  const bool written = wanted && (!paths->table || output_commit(paths->table)) &&
                       (!paths->plot_path || !rank_is_first() || plot_paths(paths));
  free(paths->x);
  free(paths->y);
  return written;
}
