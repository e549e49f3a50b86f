/* weft-geodesic table: line profiles over spin and inclination, as an additive XSPEC table model (OGIP 92-009). */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "commands.h"
#include "common/json.h"
#include "common/numbers.h"
#include "common/progress.h"
#include "fits.h"
#include "profile.h"

enum { MOST_VALUES = 1000, MOST_FLUXES = 1 << 28, AXES = 2 };

typedef struct {
  const char *name;
  double least, greatest;
  int count;
  double values[MOST_VALUES];
} grid_axis;

typedef struct {
  grid_axis axes[AXES]; /* spin, and inclination, which runs fastest */
  double kev;
  size_t count;
  viewpoint *views;
  double *spectra;
} model;

/* The file holds floats, so a profile is computed for the float that names it. */
static bool parse_axis(const char *text, void *target) {
  grid_axis *axis = target;
  axis->count = parse_even_reals(text, axis->values, MOST_VALUES);
  for (int i = 0; i < axis->count; i++) {
    const double value = axis->values[i] = (float)axis->values[i];
    if (value < axis->least || value > axis->greatest)
      usage_error("%s: a %s of %g is beyond %g", text, axis->name, value,
                  value < axis->least ? axis->least : axis->greatest);
    if (i && value <= axis->values[i - 1]) usage_error("%s: each %s must be greater than the last", text, axis->name);
  }
  return axis->count;
}

static bool lay_out(model *table, const world *place, size_t bins) {
  const size_t fast = table->axes[1].count;
  table->count = table->axes[0].count * fast;
  table->views = allocate(table->count, sizeof *table->views);
  table->spectra = allocate((rank_is_first() ? table->count : 1) * bins, sizeof *table->spectra);
  if (!table->views || !table->spectra) return false;
  for (size_t i = 0; i < table->count; i++)
    table->views[i] =
        (viewpoint){.spin = table->axes[0].values[i / fast], .inclination = table->axes[1].values[i % fast]};
  if (!world_survey(place, table->views, table->count)) return false;
  for (size_t i = 0; i < table->count; i++) {
    const char *problem = view_problem(place, &table->views[i]);
    if (problem) return complain("%s", problem);
  }
  return true;
}

static bool compute(model *table, profiler *lines) {
  double outside = 0, edges[2] = {INFINITY, -INFINITY};
  bool done = true;
  progress_begin("Tracing", (double)table->count * lines->ray_count);
  for (size_t i = 0; done && i < table->count; i++) {
    line_profile profile = {.flux = table->spectra + (rank_is_first() ? i : 0) * lines->bins};
    done = profiler_run(lines, &table->views[i], (double)i * lines->ray_count, &profile);
    outside = fmax(outside, profile.outside);
    edges[0] = fmin(edges[0], profile.edges[0]);
    edges[1] = fmax(edges[1], profile.edges[1]);
  }
  progress_erase();
  if (done) profiler_warn_outside(lines, outside, edges);
  return done;
}

static void write_class(fits_writer *fits, const char *subclass) {
  fits_text(fits, "HDUCLASS", "OGIP", "format conforms to OGIP 92-009");
  fits_text(fits, "HDUCLAS1", "XSPEC TABLE MODEL", "");
  if (subclass) fits_text(fits, "HDUCLAS2", subclass, "");
  fits_text(fits, "HDUVERS", "1.0.0", "");
}

static void write_cells(fits_writer *fits, int column, size_t row, size_t count, const double *values) {
  fits_write_col(fits->file, TDOUBLE, column, row + 1, 1, count, (double *)values, &fits->status);
}

static void write_primary(fits_writer *fits, const model *table, const profiler *lines) {
  const world *place = lines->rays.place;
  fits_create_img(fits->file, BYTE_IMG, 0, NULL, &fits->status);
  write_class(fits, NULL);
  fits_text(fits, "MODLNAME", "weftline", "");
  fits_text(fits, "MODLUNIT", "photons/cm^2/s", "");
  fits_write_key_log(fits->file, "REDSHIFT", true, "XSPEC adds a redshift as a parameter", &fits->status);
  fits_write_key_log(fits->file, "ADDMODEL", true, "an additive model", &fits->status);
  fits_real(fits, "LOELIMIT", 0, "the flux below the energies");
  fits_real(fits, "HIELIMIT", 0, "the flux above them");
  fits_describe(fits, place);
  if (place->disc.inner > 0) fits_real(fits, "R_IN", place->disc.inner, "[GM/c^2] the disc's inner radius");
  fits_real(fits, "LINE_E", table->kev, "[keV] the line's energy as emitted");
  fits_real(fits, "EMISSIV", lines->emissivity_index, "the disc emits as r^-EMISSIV");
  fits_integer(fits, "NRAYS", lines->ray_count, "rays for each spectrum");
  fits_write_key_log(fits->file, "ALLIMAGE", lines->all_images, "false for the direct image alone", &fits->status);
}

static void write_parameters(fits_writer *fits, const model *table) {
  char widest[16];
  snprintf(widest, sizeof widest, "%dE", (int)fmax(table->axes[0].count, table->axes[1].count));
  char *names[] = {"NAME", "METHOD", "INITIAL", "DELTA", "MINIMUM", "BOTTOM", "TOP", "MAXIMUM", "NUMBVALS", "VALUE"};
  char *forms[] = {"12A", "J", "E", "E", "E", "E", "E", "E", "J", widest};
  fits_create_tbl(fits->file, BINARY_TBL, AXES, COUNT_OF(names), names, forms, NULL, "PARAMETERS", &fits->status);
  write_class(fits, "PARAMETERS");
  fits_integer(fits, "NINTPARM", AXES, "interpolated parameters");
  fits_integer(fits, "NADDPARM", 0, "additional parameters");
  for (int row = 0; row < AXES; row++) {
    const grid_axis *axis = &table->axes[row];
    const double low = axis->values[0], high = axis->values[axis->count - 1];
    /* Linear interpolation. A negative delta freezes a parameter that has one value. */
    const double cells[] = {
        0, axis->values[axis->count / 2], high > low ? (high - low) / 1000 : -1, low, low, high, high, axis->count};
    fits_write_col(fits->file, TSTRING, 1, row + 1, 1, 1, (void *)&axis->name, &fits->status);
    for (size_t i = 0; i < COUNT_OF(cells); i++) write_cells(fits, (int)i + 2, row, 1, &cells[i]);
    write_cells(fits, COUNT_OF(names), row, axis->count, axis->values);
  }
}

static void write_spectra(fits_writer *fits, const model *table, const profiler *lines) {
  fits_create_tbl(fits->file, BINARY_TBL, lines->bins, 2, (char *[]){"ENERG_LO", "ENERG_HI"}, (char *[]){"E", "E"},
                  (char *[]){"keV", "keV"}, "ENERGIES", &fits->status);
  write_class(fits, "ENERGIES");
  for (int64_t bin = 0; bin < lines->bins; bin++)
    for (int side = 0; side < 2; side++)
      write_cells(fits, side + 1, bin, 1, &(double){table->kev * profiler_edge(lines, bin + side)});

  char form[32];
  snprintf(form, sizeof form, "%ldE", (long)lines->bins);
  fits_create_tbl(fits->file, BINARY_TBL, table->count, 2, (char *[]){"PARAMVAL", "INTPSPEC"}, (char *[]){"2E", form},
                  (char *[]){"", "photons/cm^2/s"}, "SPECTRA", &fits->status);
  write_class(fits, "MODEL SPECTRA");
  for (size_t i = 0; i < table->count; i++) {
    write_cells(fits, 1, i, AXES, (double[]){table->views[i].spin, table->views[i].inclination});
    write_cells(fits, 2, i, lines->bins, table->spectra + i * lines->bins);
  }
}

static bool write_model(const model *table, const profiler *lines, const char *path) {
  fits_writer fits;
  if (!fits_begin(&fits, path)) return false;
  write_primary(&fits, table, lines);
  write_parameters(&fits, table);
  write_spectra(&fits, table, lines);
  return fits_end(&fits);
}

static json_t *model_json(const model *table, const profiler *lines) {
  json_t *document = tracer_json(&lines->rays, world_json(lines->rays.place, NULL));
  json_object_update_new(document,
                         json_pack("{s:o s:o s:f s:I s:I}", "spins",
                                   json_from_reals(table->axes[0].values, table->axes[0].count), "inclinations_deg",
                                   json_from_reals(table->axes[1].values, table->axes[1].count), "kev", table->kev,
                                   "bins", (json_int_t)lines->bins, "rays", (json_int_t)lines->ray_count));
  return document;
}

int table_command(int argc, char **argv) {
  world place;
  profiler lines;
  model table = {.axes = {{"spin", -1, 1, .count = 0}, {"inclination", 0, 180, .count = 0}}, .kev = 6.4};
  parse_axis("0,0.2,0.4,0.6,0.7,0.8,0.9,0.95,0.98,0.998", &table.axes[0]);
  parse_axis("5:85:17", &table.axes[1]);
  const char *path = NULL;
  const option_spec options[] = {
      {"output", "FILE.fits", "the table model", .text = &path, .letter = 'o', .required = true},
      {"spins", "LIST", "up to 1000, rising, as A,B,... or FIRST:LAST:COUNT (default: ten from 0 to 0.998)",
       .parse = parse_axis, .target = &table.axes[0]},
      {"inclinations", "LIST", "likewise, in degrees (default 5:85:17)", .parse = parse_axis, .target = &table.axes[1]},
      {"kev", "E", "the line's energy as emitted", .real = &table.kev, .positive = true},
      {.table = profiler_options(&lines)},
      {.table = world_options(&place)},
      {0}};
  const command_line line = parse_command(
      &(command_spec){.summary = "Tabulates line profiles over spin and inclination, as a model for XSPEC's atable.",
                      .example = "weft-geodesic table --spins 0:0.998:12 --inclinations 10:80:15 -o line.fits",
                      .options = options,
                      .has_precision = true},
      argc, argv);
  if (!place.disc.present) usage_error("a line needs a disc");
  if ((double)table.axes[0].count * table.axes[1].count * lines.bins > MOST_FLUXES)
    usage_error("a table has at most %d values; give fewer --spins, --inclinations or --bins", MOST_FLUXES);
  check_files(PATHS(path, line.json ? "-" : NULL), PATHS(place.metric));

  /* A model with light missing could be fitted for years without anyone seeing the warning, so it is not written. */
  const bool done = (!rank_is_first() || output_possible(path)) && world_open(&place, &line) &&
                    lay_out(&table, &place, lines.bins) && profiler_open(&lines, &place) && compute(&table, &lines) &&
                    tracer_succeeded(&lines.rays, "no table was written") &&
                    (!rank_is_first() || write_model(&table, &lines, path)) &&
                    (!line.json || print_json(model_json(&table, &lines)));
  free(table.views);
  free(table.spectra);
  profiler_close(&lines);
  world_close(&place);
  return finish(done);
}
