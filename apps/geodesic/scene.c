/* Chooses and surveys the metric, and checks what is asked of it. */
#include "scene.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/json.h"
#include "common/numbers.h"

static const double TOLERANCE_F32 = 2e-6, TOLERANCE_F64 = 1e-9, DEFAULT_SPIN = 0.9;
enum { DEFAULT_MAX_STEPS = 20000, HORIZON_DIRECTIONS = 17 };

static const struct {
  const char *name, *text;
  bool separable;
} METRICS[] = {{"kerr", "#include \"metrics/kerr.weft\"", true},
               {"schwarzschild", "#include \"metrics/kerr.weft\"", true},
               {"kerr-newman", "#include \"metrics/kerr-newman.weft\"", true},
               {"johannsen", "#include \"metrics/johannsen.weft\"", false},
               {"johannsen-psaltis", "#include \"metrics/johannsen-psaltis.weft\"", false}};

static bool is_named(const world *place, const char *name) { return strcasecmp(place->metric, name) == 0; }

static bool parse_disc(const char *text, void *target) {
  disc_extent *disc = target;
  double radii[2] = {0};
  *disc = (disc_extent){.given = true};
  if (strcasecmp(text, "none") == 0) return true;
  const bool parsed = strncasecmp(text, "isco:", 5) == 0 ? parse_real(text + 5, &radii[1])
                                                         : parse_reals(text, ':', radii, 2) == 2 && radii[0] > 0;
  *disc = (disc_extent){true, true, radii[0], radii[1]};
  return parsed && radii[1] > radii[0];
}

const option_spec *world_options(world *place) {
  *place = (world){
      .metric = "kerr",
      .disc = {.present = true, .outer = 50},
      .distance = 1000,
      .options = {
          {"metric", "NAME", "kerr, schwarzschild, kerr-newman, johannsen, johannsen-psaltis, or a file",
           .text = &place->metric},
          {"set", "NAME=VALUE", "a parameter of the metric; each is 0 by default", .texts = &place->settings},
          {"general", NULL, "take the path of any metric, even where there is a fast one", .flag = &place->general},
          {"disc", "none|IN:OUT", "the disc's radii, rising; IN may be isco (default isco:50)", .parse = parse_disc,
           .target = &place->disc},
          {"distance", "R", "the observer's radius", .real = &place->distance, .positive = true, .max = 1e12},
          {.table = place->engine.options}}};
  stepper_options(&place->engine, DEFAULT_MAX_STEPS);
  return place->options;
}

static bool choose_metric(world *place) {
  place->file = (weft_file){.name = "chosen-metric", .path = place->metric};
  for (size_t i = 0; i < COUNT_OF(METRICS); i++) {
    if (!is_named(place, METRICS[i].name)) continue;
    place->file.text = METRICS[i].text;
    place->separable = METRICS[i].separable;
    return true;
  }
  return access(place->metric, F_OK) == 0 ||
         complain("--metric %s is no file, and none of kerr, schwarzschild, kerr-newman, johannsen and "
                  "johannsen-psaltis",
                  place->metric);
}

static bool read_parameters(world *place, weft_module *module) {
  if (!read_names(place->engine.stream, module, "parameter_names", &place->names)) return false;
  /* A metric with no parameters still reads one. */
  place->values = allocate(place->names.count + 1, sizeof *place->values);
  for (size_t i = 0; place->values && i < place->settings.count; i++) {
    const char *setting = place->settings.items[i];
    const int index = find_assigned(&place->names, setting, place->metric);
    if (index < 0) return false;
    const char *value = strchr(setting, '=') + 1;
    if (!parse_real(value, &place->values[index])) return complain("--set %s: '%s' is not a number", setting, value);
  }
  return place->values;
}

/* The survey takes differences of nearly equal energies, so it is in f64 wherever the device has that. */
static weft_type survey_type(const world *place) {
  return weft_device_traits(place->engine.device)->has_f64 ? WEFT_F64 : WEFT_F32;
}

/* The general path cancels digits near a horizon and beside the axis. In f32 that noise costs up to twenty times the
 * steps, so f64 at the same tolerance is both right and about as fast. */
static void widen_general_path(world *place) {
  if (world_is_fast(place) || place->engine.precision == survey_type(place)) return;
  place->engine.precision = WEFT_F64;
  notify("the general path loses too many digits in f32, so it runs in f64");
}

bool world_open(world *place, const command_line *line) {
  if (!choose_metric(place) ||
      !stepper_settle_method(&place->engine, world_is_fast(place) && !place->has_medium,
                             "the fast path, without a medium") ||
      !stepper_open(&place->engine, line, TOLERANCE_F32, TOLERANCE_F64))
    return false;
  widen_general_path(place);
  const stepper plain = {.step = NAN, .precision = survey_type(place), .device = place->engine.device};
  weft_module *module = stepper_module(&plain, geodesic_kernels, (weft_file[]){place->file, {0}}, "survey.weft", "");
  place->survey = weft_module_kernel(module, "survey");
  return module && read_parameters(place, module);
}

void world_close(world *place) {
  weft_device_close(place->engine.device);
  free_names(&place->names);
  free(place->values);
  free(place->settings.items);
}

static int compare_reals(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static bool survey_spins(const world *place, const double *spins, size_t count, double *holes) {
  weft_device *device = place->engine.device;
  weft_stream *stream = place->engine.stream;
  weft_buffer *given = weft_buffer_create(device, survey_type(place), count),
              *values = weft_buffer_create(device, survey_type(place), place->names.count + 1),
              *found = weft_buffer_create(device, survey_type(place), count * HOLE_FIELDS);
  bool done = write_reals(stream, weft_whole(given), spins) && write_reals(stream, weft_whole(values), place->values);
  if (done)
    weft_launch(stream, place->survey, weft_range(count), given, values, place->separable ? 1 : HORIZON_DIRECTIONS,
                found);
  done = done && read_reals(stream, weft_whole(found), holes);
  weft_buffer_destroy(given);
  weft_buffer_destroy(values);
  weft_buffer_destroy(found);
  return done;
}

bool world_survey(const world *place, viewpoint *views, size_t count) {
  double *spins = allocate(count, sizeof *spins), *holes = NULL;
  if (!spins) return false;
  for (size_t i = 0; i < count; i++) spins[i] = views[i].spin;
  qsort(spins, count, sizeof *spins, compare_reals);
  size_t distinct = 0;
  for (size_t i = 0; i < count; i++)
    if (!distinct || spins[i] != spins[distinct - 1]) spins[distinct++] = spins[i];
  const bool done = (holes = allocate(distinct, sizeof views->hole)) && survey_spins(place, spins, distinct, holes);
  for (size_t i = 0; done && i < count; i++) {
    const double *spin = bsearch(&views[i].spin, spins, distinct, sizeof *spins, compare_reals);
    memcpy(views[i].hole, holes + (spin - spins) * HOLE_FIELDS, sizeof views->hole);
  }
  free(spins);
  free(holes);
  return done;
}

double disc_inner_radius(const world *place, const viewpoint *view) {
  return place->disc.inner > 0 ? place->disc.inner : view->hole[HOLE_ISCO];
}

PRINTF_LIKE(1) static const char *problem(const char *format, ...) {
  static char text[512];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);
  return text;
}

static const char *disc_problem(const world *place, const viewpoint *view) {
  const disc_extent *disc = &place->disc;
  const double *hole = view->hole;
  if (disc->outer > place->distance)
    return problem("the disc reaches r = %g, beyond the observer at %g; change --disc or --distance", disc->outer,
                   place->distance);
  if (hole[HOLE_ISCO] == 0 && isinf(hole[HOLE_LAST_ORBIT]))
    return problem("%s has no ISCO at a spin of %g, and no stable circular orbits for a disc; use --disc none",
                   place->metric, view->spin);
  if (hole[HOLE_ISCO] == 0 && disc->inner < hole[HOLE_LAST_ORBIT])
    return problem("%s has no ISCO at a spin of %g: circular orbits are stable down to r = %.4g; give --disc IN:OUT "
                   "with IN above that",
                   place->metric, view->spin, hole[HOLE_LAST_ORBIT]);
  const double inner = fmax(disc_inner_radius(place, view), hole[HOLE_STOP]);
  if (inner >= disc->outer)
    return problem("the disc ends at r = %g, inside the %s at %g for a spin of %g", disc->outer,
                   disc->inner > 0 ? "horizon" : "ISCO", inner, view->spin);
  return NULL;
}

const char *view_problem(const world *place, const viewpoint *view) {
  const double *hole = view->hole;
  if (fabs(view->spin) > 1) return problem("a spin of %s is beyond 1", show_real(view->spin).text);
  if (!hole[HOLE_HAS_SIGNATURE])
    return problem("far from the hole, %s is not finite with the signature -+++ at a spin of %g", place->metric,
                   view->spin);
  if (is_named(place, "schwarzschild") && view->spin != 0)
    return problem("schwarzschild has no spin, but it is %g; use --metric kerr", view->spin);
  if (is_named(place, "kerr-newman") && hole[HOLE_HORIZON] == 0)
    return problem("a spin of %g with a charge of %g leaves no horizon: their squares add to more than 1", view->spin,
                   place->values[0]);
  if (place->distance <= fmax(hole[HOLE_HORIZON], hole[HOLE_STOP]))
    return problem("the observer at --distance %g is inside the horizon, which is at r = %g for a spin of %g",
                   place->distance, hole[HOLE_HORIZON], view->spin);
  return place->disc.present ? disc_problem(place, view) : NULL;
}

bool view_prepare(const world *place, viewpoint *view) {
  if (isnan(view->spin)) view->spin = is_named(place, "schwarzschild") ? 0 : DEFAULT_SPIN;
  if (!world_survey(place, view, 1)) return false;
  const char *text = view_problem(place, view);
  return !text || complain("%s", text);
}

void scene_fill(const world *place, const viewpoint *view, double alpha, double beta, double *scene) {
  const bool has_isco = view->hole[HOLE_ISCO] > 0;
  scene[SCENE_SPIN] = view->spin;
  scene[SCENE_STOP_W] = 1 / view->hole[HOLE_STOP];
  scene[SCENE_CATCH] = view->hole[HOLE_CATCH];
  scene[SCENE_INNER_W] = place->disc.present ? 1 / disc_inner_radius(place, view) : 0;
  scene[SCENE_OUTER_W] = place->disc.present ? 1 / place->disc.outer : INFINITY;
  scene[SCENE_ISCO_W] = has_isco ? 1 / view->hole[HOLE_ISCO] : INFINITY;
  scene[SCENE_ISCO_ENERGY] = view->hole[HOLE_ISCO_ENERGY];
  scene[SCENE_ISCO_MOMENTUM] = view->hole[HOLE_ISCO_MOMENTUM];
  /* In these forms an observer on the axis or in the equator is exactly there. */
  scene[SCENE_SINE] = sin(fmin(view->inclination, 180 - view->inclination) * M_PI / 180);
  scene[SCENE_COSINE] = sin((90 - view->inclination) * M_PI / 180);
  scene[SCENE_ALPHA] = alpha;
  scene[SCENE_BETA] = beta;
}

static json_t *radius_json(double radius) { return radius > 0 ? json_from_real(radius) : json_null(); }

json_t *world_json(const world *place, const viewpoint *view) {
  json_t *document = stepper_json(&place->engine), *parameters = json_object();
  for (size_t i = 0; i < place->names.count; i++)
    json_object_set_new(parameters, place->names.items[i], json_real(place->values[i]));
  json_object_update_new(document, json_pack("{s:o s:o s:f}", "metric", json_from_text(place->metric), "parameters",
                                             parameters, "distance", place->distance));
  if (!view) return document;
  json_t *disc =
      place->disc.present ? json_pack("[f f]", disc_inner_radius(place, view), place->disc.outer) : json_null();
  json_object_update_new(document, json_pack("{s:f s:f s:o s:o s:o}", "spin", view->spin, "inclination_deg",
                                             view->inclination, "horizon", radius_json(view->hole[HOLE_HORIZON]),
                                             "isco", radius_json(view->hole[HOLE_ISCO]), "disc", disc));
  return document;
}
