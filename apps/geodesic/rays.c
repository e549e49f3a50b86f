/* weft-geodesic rays: a CSV file of rays in, and the same with their fates and hits out. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "commands.h"
#include "common/json.h"
#include "common/progress.h"
#include "common/table.h"
#include "paths.h"

enum { SPIN, INCLINATION, ALPHA, BETA, INPUTS };
enum { RESULTS = 6, BATCH = 1 << 16, PATH_BATCH_POINTS = 1 << 21 };
static const char *const INPUT_NAMES[] = {"spin", "inclination_deg", "alpha", "beta", NULL};
static const char *const RESULT_NAMES[RESULTS] = {"r_hit", "g", "t", "r", "theta", "phi"};
static const int RESULT_ROWS[RESULTS] = {HIT_RADIUS, HIT_REDSHIFT, HIT_TIME, HIT_RADIUS, HIT_THETA, HIT_PHI};

/* Rank 0 has the file. The others know only the count, and keep the results of one batch. */
typedef struct {
  table *file;
  size_t count;
  int columns[INPUTS];
  double *inputs[INPUTS];
  viewpoint *views;
  int *fates;
  double *results[RESULTS]; /* NaN where a ray has none */
} ray_list;

static bool read_rays(ray_list *list, const char *path) {
  if (!(list->file = table_read(path, INPUT_NAMES))) return false;
  list->count = table_rows(list->file);
  for (int i = 0; i < INPUTS; i++) {
    list->columns[i] = table_find(list->file, INPUT_NAMES[i]);
    if (!(list->inputs[i] = table_numbers(list->file, INPUT_NAMES[i]))) return false;
  }
  if (!(list->views = allocate(list->count, sizeof *list->views))) return false;
  for (size_t i = 0; i < list->count; i++) {
    const viewpoint view = {.spin = list->inputs[SPIN][i], .inclination = list->inputs[INCLINATION][i]};
    if (view.inclination < 0 || view.inclination > 180)
      return table_complain(list->file, i, INPUT_NAMES[INCLINATION], "%g is not from 0 to 180 degrees",
                            view.inclination);
    list->views[i] = view;
  }
  return true;
}

static void free_rays(ray_list *list) {
  table_free(list->file);
  for (int i = 0; i < INPUTS; i++) free(list->inputs[i]);
  for (int i = 0; i < RESULTS; i++) free(list->results[i]);
  free(list->views);
  free(list->fates);
}

static bool check_views(const world *place, ray_list *list, path_writer *paths) {
  if (!world_survey(place, list->views, list->count)) return false;
  for (size_t i = 0; i < list->count; i++) {
    const char *problem = view_problem(place, &list->views[i]);
    if (problem) return table_complain(list->file, i, INPUT_NAMES[SPIN], "%s", problem);
    paths->reach = fmax(paths->reach, hypot(list->inputs[ALPHA][i], list->inputs[BETA][i]));
    paths->horizon = fmax(paths->horizon, list->views[i].hole[HOLE_HORIZON]);
  }
  return true;
}

static bool trace_batch(tracer *rays, ray_list *list, double *scenes, size_t first, dealing batch) {
  for (size_t i = 0; rank_is_first() && i < (size_t)batch.total; i++)
    scene_fill(rays->place, &list->views[first + i], list->inputs[ALPHA][first + i], list->inputs[BETA][first + i],
               scenes + i * SCENE_FIELDS);
  dealt_hand_out(batch, scenes, SCENE_FIELDS * sizeof *scenes);
  const size_t count = dealt_count(batch, rank_index()), at = rank_is_first() ? first : 0;
  bool done = tracer_aim(rays, scenes, count) && tracer_launch(rays, (screen){0}, count, false) &&
              tracer_fates(rays, count, list->fates + at);
  for (int k = 0; done && k < RESULTS; k++) done = tracer_hits(rays, RESULT_ROWS[k], count, list->results[k] + at);
  for (size_t i = at; done && i < at + count; i++)
    if (list->fates[i] != FATE_DISC) list->results[0][i] = NAN;
  for (int k = 0; done && k < RESULTS; k++) done = dealt_collect(batch, list->results[k] + at, sizeof(double));
  return done && dealt_collect(batch, list->fates + at, sizeof *list->fates);
}

static bool trace_rays(tracer *rays, ray_list *list, path_writer *paths) {
  ranks_broadcast(&list->count, sizeof list->count);
  const size_t most = (size_t)fmin(list->count, rays->path_points ? PATH_BATCH_POINTS / rays->path_points : BATCH);
  const size_t kept = rank_is_first() ? list->count : most;
  rays->capacity = dealt_count((dealing){most, 1}, rank_index());
  double *scenes = allocate(most * SCENE_FIELDS, sizeof *scenes);
  bool done = scenes && (list->fates = allocate(kept, sizeof *list->fates)) && tracer_open(rays);
  for (int k = 0; done && k < RESULTS; k++) done = (list->results[k] = allocate(kept, sizeof(double)));
  progress_begin("Tracing", list->count);
  for (size_t first = 0; done && first < list->count; first += most) {
    const dealing batch = {list->count - first < most ? list->count - first : most, 1};
    done = trace_batch(rays, list, scenes, first, batch) && paths_add(paths, rays, first, batch);
    progress_update(first + batch.total);
  }
  progress_erase();
  free(scenes);
  return done;
}

/* The input's own columns of those names, as when a result is traced again, are kept under another. */
static bool write_header(const ray_list *list, row_writer *row) {
  for (int column = 0; column < (int)table_columns(list->file); column++) {
    const char *name = table_name(list->file, column);
    bool taken = table_find(list->file, "fate") == column;
    for (int k = 0; k < RESULTS; k++) taken |= table_find(list->file, RESULT_NAMES[k]) == column;
    for (int k = 0; k < INPUTS; k++)
      if (list->columns[k] == column) name = INPUT_NAMES[k];
    char *heading = format_text("%s%s", taken ? "input_" : "", name);
    while (taken && heading && table_find(list->file, heading) >= 0) {
      char *longer = format_text("input_%s", heading);
      free(heading);
      heading = longer;
    }
    if (!heading) return false;
    row_text(row, heading);
    free(heading);
  }
  row_text(row, "fate");
  for (int k = 0; k < RESULTS; k++) row_text(row, RESULT_NAMES[k]);
  row_end(row);
  return true;
}

static void write_row(const ray_list *list, size_t i, row_writer *row) {
  for (int column = 0; column < (int)table_columns(list->file); column++) {
    int input = 0;
    while (input < INPUTS && list->columns[input] != column) input++;
    if (input < INPUTS)
      row_real(row, list->inputs[input][i]);
    else
      row_text(row, table_cell(list->file, i, column));
  }
  row_text(row, fate_name(list->fates[i]));
  for (int k = 0; k < RESULTS; k++) {
    if (isfinite(list->results[k][i]) && list->fates[i] < FATE_NO_RAY)
      row_real(row, list->results[k][i]);
    else
      row_text(row, "");
  }
  row_end(row);
}

static bool write_rays(const ray_list *list, const char *path) {
  output *file = output_open(path);
  if (!file) return false;
  row_writer row = {.stream = output_stream(file)};
  if (!write_header(list, &row)) {
    output_discard(file);
    return false;
  }
  for (size_t i = 0; i < list->count; i++) write_row(list, i, &row);
  return output_commit(file);
}

static json_t *rays_json(const ray_list *list) {
  json_t *array = json_array();
  for (size_t i = 0; i < list->count; i++) {
    json_t *ray = json_object();
    for (int k = 0; k < INPUTS; k++) json_object_set_new(ray, INPUT_NAMES[k], json_real(list->inputs[k][i]));
    json_object_set_new(ray, "fate", json_string(fate_name(list->fates[i])));
    for (int k = 0; k < RESULTS; k++)
      json_object_set_new(ray, RESULT_NAMES[k],
                          json_from_real(list->fates[i] < FATE_NO_RAY ? list->results[k][i] : NAN));
    json_array_append_new(array, ray);
  }
  return array;
}

static bool report(const tracer *rays, const ray_list *list, const char *path, bool json) {
  if (rank_is_first() && (path || !json) && !write_rays(list, path ? path : "-")) return false;
  if (!json) return true;
  json_t *document = tracer_json(rays, world_json(rays->place, NULL));
  if (!path && rank_is_first()) json_object_set_new(document, "rays", rays_json(list));
  return print_json(document);
}

int rays_command(int argc, char **argv) {
  world place;
  path_writer paths = {.points = 200};
  const char *path = NULL;
  const option_spec options[] = {
      {"output", "FILE.csv", "write the result here, not to standard output", .text = &path, .letter = 'o'},
      {"paths", "FILE.csv", "write points along each ray", .text = &paths.table_path},
      {"plot", "FILE", "draw the paths from above, as .png, .svg or .pdf", .text = &paths.plot_path},
      {"path-points", "N", "how many points a path has", .integer = &paths.points, .min = 2, .max = 1e6},
      {.table = world_options(&place)},
      {0}};
  const command_line line = parse_command(
      &(command_spec){.operands = "FILE.csv",
                      .least = 1,
                      .most = 1,
                      .summary = "Traces each ray of a CSV file back from the observer.",
                      .details = "The file has the columns spin, inclination_deg, alpha and beta. The result adds fate "
                                 "(disc, horizon, escape or a failure), r_hit, g, and the final t, r, theta and phi.",
                      .example = "weft-geodesic rays examples/geodesic/fan.csv --disc none --plot fan.png",
                      .options = options,
                      .has_precision = true},
      argc, argv);
  check_files(PATHS(path, paths.table_path, paths.plot_path, line.json || !path ? "-" : NULL),
              PATHS(line.operands[0], place.metric));

  ray_list list = {0};
  tracer rays = {
      .place = &place, .kind = SCREEN_LIST, .path_points = paths.table_path || paths.plot_path ? paths.points : 0};
  bool done = (!rank_is_first() ||
               (output_possible(path) && read_rays(&list, line.operands[0]) && paths_open(&paths, list.count))) &&
              world_open(&place, &line) && (!rank_is_first() || check_views(&place, &list, &paths)) &&
              trace_rays(&rays, &list, &paths) && report(&rays, &list, path, line.json);
  done = paths_close(&paths, done) && tracer_succeeded(&rays, "their fates say so");
  free_rays(&list);
  world_close(&place);
  return finish(done);
}
