/* Fetches the paths of rays, and writes and plots them. */
#include "paths.h"

#include <math.h>
#include <stdlib.h>

#include "common/plot.h"
#include "common/table.h"

bool paths_open(path_writer *paths) {
  if (!plot_possible(paths->plot_path)) return false;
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

bool paths_add(path_writer *paths, tracer *rays, const viewpoint *views, const double *scenes, size_t first,
               size_t count) {
  if (!paths->table && !paths->plot_path) return true;
  const size_t points = paths->points, plotted = paths->plot_path ? paths->count + count * (points + 1) : 0;
  double *values = allocate(count * points * PATH_FIELDS, sizeof *values);
  const bool done =
      values && reserve(&paths->x, &paths->x_capacity, plotted, sizeof *paths->x) &&
      reserve(&paths->y, &paths->y_capacity, plotted, sizeof *paths->y) &&
      tracer_launch(rays, (screen){0}, count, true) &&
      read_reals(rays->place->engine.stream, weft_slice(rays->paths, 0, count * points * PATH_FIELDS), values);
  for (size_t i = 0; done && i < count; i++) {
    const double *scene = scenes + i * SCENE_FIELDS;
    paths->reach = fmax(paths->reach, hypot(scene[SCENE_ALPHA], scene[SCENE_BETA]));
    paths->horizon = fmax(paths->horizon, views[i].hole[HOLE_HORIZON]);
    for (size_t k = 0; k < points; k++) add_point(paths, first + i, values + (i * points + k) * PATH_FIELDS);
    if (!paths->plot_path) continue;
    paths->x[paths->count] = NAN;
    paths->y[paths->count++] = NAN;
  }
  free(values);
  return done;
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
  const bool written =
      wanted && (!paths->table || output_commit(paths->table)) && (!paths->plot_path || plot_paths(paths));
  free(paths->x);
  free(paths->y);
  return written;
}
