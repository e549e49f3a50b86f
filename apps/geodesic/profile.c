/* Traces a spiral of rays over the disc's image, and sums their photons by redshift on the device. */
#include "profile.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/numbers.h"
#include "common/progress.h"

static bool parse_range(const char *text, void *target) {
  double *range = target;
  return parse_reals(text, ':', range, 2) == 2 && range[0] >= 0 && range[0] < range[1];
}

const option_spec *profiler_options(profiler *lines) {
  *lines = (profiler){
      .ray_count = 1000000,
      .bins = 180,
      .range = {0.1, 1.5},
      .emissivity_index = 3,
      .options = {
          {"rays", "N", "for each profile", .integer = &lines->ray_count, .min = 1, .max = 2e9},
          {"bins", "N", "of equal width in g", .integer = &lines->bins, .min = 1, .max = 1e5},
          {"range", "LOW:HIGH", "of g (default 0.1:1.5)", .parse = parse_range, .target = lines->range},
          {"emissivity", "Q", "the disc emits as r^-Q", .real = &lines->emissivity_index, .min = -10, .max = 10},
          {"all-images", NULL, "count also the light that has passed the equator on its way",
           .flag = &lines->all_images}}};
  return lines->options;
}

static dealing rays_of(const profiler *lines) { return (dealing){lines->ray_count, SPIRAL_RUN}; }

bool profiler_open(profiler *lines, const world *place) {
  weft_device *device = place->engine.device;
  const weft_traits *traits = weft_device_traits(device);
  /* The image of a radius r reaches about r + 1 from the centre, and the shadow 7. */
  const double reach = fmax(1.01 * place->disc.outer + 2, 8);
  const int64_t own = dealt_count(rays_of(lines), rank_index());
  lines->rays = (tracer){.place = place, .kind = SCREEN_SPIRAL, .capacity = own < MAX_BATCH ? own : MAX_BATCH};
  lines->rays.setup[SETUP_SPACING] = asinh(reach) / lines->ray_count;
  lines->rays.setup[SETUP_DIRECT_ONLY] = !lines->all_images;
  lines->groups = traits->info.is_gpu ? traits->units : 4 * traits->units;
  lines->sums = weft_buffer_create(device, place->engine.precision, lines->groups * (lines->bins + 2));
  lines->failures = weft_buffer_create(device, WEFT_I32, FATE_CODES);
  lines->edges = weft_buffer_create(device, place->engine.precision, 2);
  lines->partial = allocate(lines->groups * (lines->bins + 2), sizeof *lines->partial);
  return lines->partial && tracer_open(&lines->rays);
}

void profiler_close(profiler *lines) { free(lines->partial); }

static bool sum_batch(profiler *lines, screen view, size_t count, line_profile *profile) {
  tracer *rays = &lines->rays;
  weft_stream *stream = rays->place->engine.stream;
  weft_kernel *bin_photons = weft_module_kernel(rays->module, "bin_photons");
  if (!bin_photons) return complain_weft();
  const size_t slots = lines->bins + 2;
  const weft_span redshifts = weft_slice(rays->hits, HIT_REDSHIFT * rays->capacity, count);
  const weft_extent range =
      weft_range(lines->groups * weft_kernel_signature(bin_photons)->group[0], (slots + BIN_WINDOW - 1) / BIN_WINDOW);
  weft_fill(stream, lines->failures, 0);
  weft_launch(stream, bin_photons, range, rays->shared, weft_struct(&view), count, rays->capacity, rays->fates,
              rays->hits, lines->emissivity_index, lines->range[0], lines->bins / (lines->range[1] - lines->range[0]),
              lines->bins, lines->sums, lines->failures);
  weft_reduce(stream, WEFT_MIN, weft_slice(lines->edges, 0, 1), redshifts);
  weft_reduce(stream, WEFT_MAX, weft_slice(lines->edges, 1, 1), redshifts);
  int failures[FATE_CODES];
  double edges[2];
  if (weft_read(stream, lines->failures, failures, sizeof failures) != WEFT_OK) return complain_weft();
  if (!read_reals(stream, weft_whole(lines->edges), edges) ||
      !read_reals(stream, weft_whole(lines->sums), lines->partial))
    return false;

  for (int fate = 0; fate < FATE_CODES; fate++) rays->counts[fate] += failures[fate];
  profile->edges[0] = fmin(profile->edges[0], edges[0]);
  profile->edges[1] = fmax(profile->edges[1], edges[1]);
  for (size_t i = 0; i < lines->groups * slots; i++) {
    const size_t slot = i % slots;
    profile->photons += lines->partial[i];
    *(slot == 0 || slot == slots - 1 ? &profile->outside : &profile->flux[slot - 1]) += lines->partial[i];
  }
  return true;
}

static void sum_over_ranks(const profiler *lines, line_profile *profile) {
  double sums[] = {profile->photons, profile->outside}, edges[] = {-profile->edges[0], profile->edges[1]};
  ranks_reduce(RANKS_SUM, WEFT_F64, profile->flux, lines->bins);
  ranks_reduce(RANKS_SUM, WEFT_F64, sums, COUNT_OF(sums));
  ranks_reduce(RANKS_MAX, WEFT_F64, edges, COUNT_OF(edges));
  *profile = (line_profile){profile->flux, sums[0], sums[1], {-edges[0], edges[1]}};
}

bool profiler_run(profiler *lines, const viewpoint *view, double progress, line_profile *profile) {
  tracer *rays = &lines->rays;
  *profile = (line_profile){.flux = profile->flux, .edges = {INFINITY, -INFINITY}};
  memset(profile->flux, 0, lines->bins * sizeof *profile->flux);
  double scene[SCENE_FIELDS];
  scene_fill(rays->place, view, 0, 0, scene);
  /* The golden ratio in the number of rays to a turn keeps those of successive turns from lining up. */
  const double to_a_turn = floor(sqrt(lines->ray_count)) + (sqrt(5) - 1) / 2;
  screen spiral = {.stride = rank_count(), .turn = (unsigned)(0x1p32 / to_a_turn)};
  bool done = tracer_aim(rays, scene, 1);
  const size_t own = dealt_count(rays_of(lines), rank_index());
  for (size_t first = 0; done && first < own; first += rays->capacity) {
    const size_t count = own - first < rays->capacity ? own - first : rays->capacity;
    spiral.first = (int)dealt_thing(rays_of(lines), rank_index(), first);
    done = tracer_launch(rays, spiral, count, false) && sum_batch(lines, spiral, count, profile);
    progress_update(progress + (double)(first + count) / own * lines->ray_count);
  }
  if (!done) return false;
  sum_over_ranks(lines, profile);
  if (!(profile->photons > 0 && isfinite(profile->photons)))
    return tracer_succeeded(rays, "there is no profile") &&
           (!rank_is_first() ||
            complain("no light from the disc was found at a spin of %g and %g degrees; use more --rays", view->spin,
                     view->inclination));
  for (int64_t i = 0; i < lines->bins; i++) profile->flux[i] /= profile->photons;
  profile->outside /= profile->photons;
  return true;
}

double profiler_edge(const profiler *lines, double place) {
  return lines->range[0] + (lines->range[1] - lines->range[0]) * place / lines->bins;
}

void profiler_warn_outside(const profiler *lines, double outside, const double edges[2]) {
  if (outside > 1e-3)
    notify("%.2g%% of the photons lie outside --range %g:%g; g runs from %.3g to %.3g", 100 * outside, lines->range[0],
           lines->range[1], edges[0], edges[1]);
}
