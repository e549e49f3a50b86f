/* Times an image of a disc by each path, and checks its pixels against a plain integration on the host. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "commands.h"
#include "picture.h"

enum { CHECKED = 64 };

/* Of a step on the fast path: the method's sums for two positions and their rates, and eight derivatives. */
enum { FAST_OPERATIONS = 2 * 136 + 8 * 9 };

typedef struct {
  world place;
  picture image;
  tracer rays;
} exposure;

/* The radius at which a ray meets the disc, or NaN. The states are 1 / r, cos(theta) and their rates in Mino time, and
 * the method is the leapfrog with short steps. */
static double plain_radius(const double *scene, double observer_w) {
  const double a = scene[SCENE_SPIN], alpha = scene[SCENE_ALPHA], beta = scene[SCENE_BETA], sine = scene[SCENE_SINE];
  const double lambda = -alpha * sine, total = alpha * alpha + beta * beta, h = 5e-4 / sqrt(total + 4);
  const double c = a * (a - lambda), carter = total + a * a * sine * sine - 2 * a * lambda, linear = 2 * c - carter;
  const double cube = 2 * (c * c - a * a * carter);
  double w = observer_w, u = scene[SCENE_COSINE], u_rate = beta * sine;
  double w_rate = sqrt(1 + w * w * (linear + w * (2 * carter + w * cube / 2)));
  while (w >= observer_w && w < scene[SCENE_STOP_W]) {
    const double w_before = w, u_before = u, w_half = w + h / 2 * w_rate, u_half = u + h / 2 * u_rate;
    w_rate += h * w_half * (linear + w_half * (3 * carter + w_half * cube));
    u_rate += h * u_half * (linear - 2 * a * a * u_half * u_half);
    w = w_half + h / 2 * w_rate;
    u = u_half + h / 2 * u_rate;
    const double crossing = w_before + (w - w_before) * u_before / (u_before - u);
    if (u * u_before < 0 && crossing <= scene[SCENE_INNER_W] && crossing >= scene[SCENE_OUTER_W]) return 1 / crossing;
  }
  return NAN;
}

static bool trace(void *context) {
  const exposure *it = context;
  tracer_queue(&it->rays, picture_screen(&it->image, 0), it->rays.capacity, false);
  return true;
}

/* One pixel may differ, for it can lie on the edge of the disc or of the shadow. */
static bool check_pixels(void *context) {
  const exposure *it = context;
  const size_t side = it->image.size[0], pixels = side * side;
  int wrong = 0;
  for (size_t k = 0; k < CHECKED; k++) {
    const size_t x = k * 27 % CHECKED * side / CHECKED, y = k * side / CHECKED;
    const double pixel = picture_pixel(&it->image), middle = (side - 1) / 2.0;
    double scene[SCENE_FIELDS], found[2];
    for (size_t row = HIT_RADIUS; row <= HIT_REDSHIFT; row++)
      if (!read_reals(it->place.engine.stream, weft_slice(it->rays.hits, row * pixels + y * side + x, 1), &found[row]))
        return false;
    scene_fill(&it->place, &it->image.view, (x - middle) * pixel, (y - middle) * pixel, scene);
    const double r = plain_radius(scene, 1 / it->place.distance), a = scene[SCENE_SPIN], root = r * sqrt(r);
    const double g = sqrt(root * (root - 3 * sqrt(r) + 2 * a)) / (root + a + scene[SCENE_ALPHA] * scene[SCENE_SINE]);
    wrong += isnan(r) ? !isnan(found[HIT_REDSHIFT])
                      : !(fabs(found[HIT_RADIUS] / r - 1) + fabs(found[HIT_REDSHIFT] / g - 1) < 1e-3);
  }
  return benchmark_near("the number of wrong pixels", wrong, 0, 1);
}

static bool time_path(benchmark *bench, exposure *it, const char *name, bool general) {
  if (!benchmark_includes(bench, name)) return true;
  if (general && bench->line.precision == WEFT_F32) return benchmark_skip(bench, name, "it runs in f64 alone");
  const size_t pixels = picture_pixels(&it->image);
  it->place.general = general;
  it->rays = (tracer){.place = &it->place, .capacity = pixels};
  int *fates = allocate(pixels, sizeof *fates);
  const bool done = fates && picture_open(&it->image, &it->rays) && trace(it) && tracer_fates(&it->rays, pixels, fates);
  free(fates);
  char problem[64];
  snprintf(problem, sizeof problem, "%ld x %ld pixels of a Kerr disc", (long)it->image.size[0],
           (long)it->image.size[1]);
  return done &&
         benchmark_time(bench, &(benchmark_case){.name = name,
                                                 .problem = problem,
                                                 .stream = it->place.engine.stream,
                                                 .operations = general ? 0 : (double)it->rays.steps * FAST_OPERATIONS,
                                                 .items = (double)pixels,
                                                 .unit = "rays",
                                                 .run = trace,
                                                 .check = check_pixels,
                                                 .context = it});
}

bool run_cases(benchmark *bench) {
  const double sides[] = {[BENCHMARK_TINY] = 6, [BENCHMARK_SMALL] = 128, [BENCHMARK_LARGE] = 1024};
  const int64_t side = (int64_t)ceil(sides[bench->size] * sqrt(bench->scale));
  exposure it = {.image = {.size = {side, side}, .field = 30, .view = {.spin = 0.9, .inclination = 75}}};
  world_options(&it.place);
  const bool done = world_open(&it.place, &bench->line) && view_prepare(&it.place, &it.image.view) &&
                    time_path(bench, &it, "fast path", false) && time_path(bench, &it, "general path", true);
  world_close(&it.place);
  return done;
}
