/* weft-geodesic line: one relativistic line profile, as CSV and as a plot. */
#include <math.h>
#include <stdlib.h>

#include "commands.h"
#include "common/json.h"
#include "common/output.h"
#include "common/plot.h"
#include "common/progress.h"
#include "common/table.h"
#include "profile.h"

static bool write_profile(const profiler *lines, const double *centres, const double *flux, const char *path) {
  output *file = output_open(path);
  if (!file) return false;
  row_writer row = {.stream = output_stream(file)};
  fputs("g_low,g_high,g,flux\n", row.stream);
  for (int64_t i = 0; i < lines->bins; i++) {
    row_real(&row, profiler_edge(lines, i));
    row_real(&row, profiler_edge(lines, i + 1));
    row_real(&row, centres[i]);
    row_real(&row, flux[i]);
    row_end(&row);
  }
  return output_commit(file);
}

static bool plot_profile(const profiler *lines, const viewpoint *view, const double *centres, const double *flux,
                         const char *path) {
  char title[400];
  snprintf(title, sizeof title, "%s, spin %g, inclination %g degrees", lines->rays.place->metric, view->spin,
           view->inclination);
  return plot_write(path, &(plot_spec){.title = title,
                                       .x_label = "g, the energy observed over the energy emitted",
                                       .y_label = "part of the photons in a bin",
                                       .x_range = {lines->range[0], lines->range[1]},
                                       .series_count = 1,
                                       .series = &(plot_series){.count = lines->bins, .x = centres, .y = flux}});
}

static json_t *profile_json(const profiler *lines, const viewpoint *view, const double *centres,
                            const line_profile *profile) {
  json_t *document = tracer_json(&lines->rays, world_json(lines->rays.place, view));
  json_object_update_new(document,
                         json_pack("{s:I s:f s:f s:o s:o s:o}", "rays", (json_int_t)lines->ray_count, "photons",
                                   profile->photons, "outside", profile->outside, "g_range",
                                   json_from_reals(profile->edges, 2), "g", json_from_reals(centres, lines->bins),
                                   "flux", json_from_reals(profile->flux, lines->bins)));
  return document;
}

int line_command(int argc, char **argv) {
  world place;
  profiler lines;
  viewpoint view = {.spin = NAN, .inclination = 60};
  const char *path = NULL, *plot_path = NULL;
  const option_spec options[] = {
      {"output", "FILE.csv", "write the profile here, not to standard output", .text = &path, .letter = 'o'},
      {"plot", "FILE", "draw it, as .png, .svg or .pdf", .text = &plot_path},
      VIEW_OPTIONS(&view),
      {.table = profiler_options(&lines)},
      {.table = world_options(&place)},
      {0}};
  const command_line line = parse_command(
      &(command_spec){
          .summary = "Computes the profile of a line that a thin disc emits: the part of its photons in each bin of g.",
          .example = "weft-geodesic line --spin 0.6 --inclination 60 -o line.csv --plot line.png",
          .options = options,
          .has_precision = true},
      argc, argv);
  if (!place.disc.present) usage_error("a line needs a disc");
  check_files(PATHS(path, plot_path, line.json || !path ? "-" : NULL), PATHS(place.metric));

  double *centres = allocate(lines.bins, sizeof *centres);
  line_profile profile = {.flux = allocate(lines.bins, sizeof *profile.flux)};
  for (int64_t i = 0; centres && i < lines.bins; i++) centres[i] = profiler_edge(&lines, i + 0.5);
  bool done = centres && profile.flux && (!rank_is_first() || (output_possible(path) && plot_possible(plot_path))) &&
              world_open(&place, &line) && view_prepare(&place, &view) && profiler_open(&lines, &place);
  progress_begin("Tracing", lines.ray_count);
  done = done && profiler_run(&lines, &view, 0, &profile);
  progress_erase();
  if (done) profiler_warn_outside(&lines, profile.outside, profile.edges);
  if (done && rank_is_first())
    done = ((line.json && !path) || write_profile(&lines, centres, profile.flux, path ? path : "-")) &&
           (!plot_path || plot_profile(&lines, &view, centres, profile.flux, plot_path));
  done = done && (!line.json || print_json(profile_json(&lines, &view, centres, &profile))) &&
         tracer_succeeded(&lines.rays, "the profile lacks their light");
  free(centres);
  free(profile.flux);
  profiler_close(&lines);
  world_close(&place);
  return finish(done);
}
