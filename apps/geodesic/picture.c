/* Renders an image band by band. */
#include "picture.h"

#include <math.h>
#include <stdlib.h>

#include "common/progress.h"

const char *const PLANE_NAMES[] = {"intensity", "redshift", "radius", "shadow", NULL};

static dealing rows_of(const picture *image) { return (dealing){image->size[1], BAND_ROWS}; }

static size_t own_pixels(const picture *image) { return dealt_count(rows_of(image), rank_index()) * image->size[0]; }

static size_t whole_bands(const picture *image, size_t rays) {
  const size_t band = BAND_ROWS * image->size[0];
  return band * (size_t)fmax((double)rays / band, 1);
}

bool picture_open(const picture *image, tracer *rays) {
  /* A CPU's launches are cheap, and small ones leave their results in its caches. */
  const weft_traits *traits = weft_device_traits(rays->place->engine.device);
  const size_t most = whole_bands(image, traits->info.is_gpu ? MAX_BATCH : fmin(traits->units * 16384.0, MAX_BATCH));
  double scene[SCENE_FIELDS];
  scene_fill(rays->place, &image->view, image->centre[0], image->centre[1], scene);
  rays->kind = SCREEN_GRID;
  if (!rays->capacity) rays->capacity = own_pixels(image) < most ? own_pixels(image) : most;
  rays->setup[SETUP_SPACING] = picture_pixel(image) / 2;
  return tracer_open(rays) && tracer_aim(rays, scene, 1);
}

screen picture_screen(const picture *image, size_t first) {
  return (screen){.first = (int)dealt_thing(rows_of(image), rank_index(), first / image->size[0]),
                  .stride = rank_count(),
                  .width = image->size[0],
                  .height = image->size[1]};
}

static digest empty_digest(void) {
  digest none = {0};
  for (int plane = 0; plane < PLANES; plane++) {
    none.least[plane] = INFINITY;
    none.greatest[plane] = -INFINITY;
  }
  return none;
}

static inline void widen(digest *known, int plane, double least, double greatest) {
  known->least[plane] = least < known->least[plane] ? least : known->least[plane];
  known->greatest[plane] = greatest > known->greatest[plane] ? greatest : known->greatest[plane];
}

/* A launch's results on the host, and the digests of this rank's rows. */
typedef struct {
  int *fates;
  double *radii, *redshifts, *lights;
  double janskys; /* for each unit of a medium's light */
  digest *rows;
} workspace;

/* Shades a row that starts at the launch's ray `from`. */
static void shade(picture *image, const workspace *work, size_t from, size_t row) {
  digest known = empty_digest();
  for (size_t x = 0, i = from; x < (size_t)image->size[0]; x++, i++) {
    const int fate = work->fates[i];
    const double g = work->redshifts[i], r = work->radii[i], dark = fate < FATE_NO_RAY ? 0 : NAN;
    const double values[PLANES] = {[PLANE_INTENSITY] = image->gas.name ? work->lights[i] * work->janskys
                                                       : fate == FATE_DISC
                                                           ? g * g * g * g * pow(r, -image->emissivity_index)
                                                           : dark,
                                   [PLANE_REDSHIFT] = g,
                                   [PLANE_RADIUS] = fate == FATE_DISC ? r : NAN,
                                   [PLANE_SHADOW] = dark + (fate == FATE_ESCAPE ? 1
                                                            : fate == FATE_DISC ? 0.5
                                                                                : 0)};
    known.light += values[PLANE_INTENSITY];
    for (int plane = 0; plane < PLANES; plane++) {
      widen(&known, plane, values[plane], values[plane]);
      if (image->wanted[plane]) image->planes[plane][row * image->size[0] + x] = values[plane];
    }
  }
  work->rows[row] = known;
}

static bool trace_rows(picture *image, tracer *rays, const workspace *work) {
  const size_t pixels = own_pixels(image), width = image->size[0];
  bool done = true;
  progress_begin("Tracing", pixels);
  for (size_t first = 0, count = 0; done && first < pixels; first += count) {
    count = whole_bands(image, stepper_pace(&rays->place->engine, first, rays->seconds));
    if (count > rays->capacity) count = rays->capacity;
    if (count > pixels - first) count = pixels - first;
    done = tracer_launch(rays, picture_screen(image, first), count, false) && tracer_fates(rays, count, work->fates) &&
           tracer_hits(rays, HIT_RADIUS, count, work->radii) &&
           tracer_hits(rays, HIT_REDSHIFT, count, work->redshifts) &&
           (!image->gas.name || tracer_hits(rays, HIT_INTENSITY, count, work->lights));
    for (size_t from = 0; done && from < count; from += width) shade(image, work, from, (first + from) / width);
    progress_update(first + count);
  }
  progress_erase();
  return done;
}

/* The light is summed row by row, so that it does not depend on the number of ranks. */
static bool collect(picture *image, digest *rows) {
  for (int plane = 0; plane < PLANES; plane++)
    if (image->wanted[plane] && !dealt_collect(rows_of(image), image->planes[plane], image->size[0] * sizeof(double)))
      return false;
  if (!dealt_collect(rows_of(image), rows, sizeof *rows)) return false;
  image->whole = empty_digest();
  for (int64_t row = 0; rank_is_first() && row < image->size[1]; row++) {
    image->whole.light += rows[row].light;
    for (int plane = 0; plane < PLANES; plane++)
      widen(&image->whole, plane, rows[row].least[plane], rows[row].greatest[plane]);
  }
  return true;
}

bool picture_render(picture *image, tracer *rays) {
  const size_t rows = dealt_room(rows_of(image));
  for (int plane = 0; plane < PLANES; plane++)
    if (image->wanted[plane] && !(image->planes[plane] = allocate(rows, image->size[0] * sizeof(double)))) return false;
  workspace work = {0};
  const bool done = picture_open(image, rays) && (work.rows = allocate(rows, sizeof *work.rows)) &&
                    (work.fates = allocate(rays->capacity, sizeof *work.fates)) &&
                    (work.radii = allocate(rays->capacity, sizeof *work.radii)) &&
                    (work.redshifts = allocate(rays->capacity, sizeof *work.redshifts)) &&
                    (!image->gas.name || ((work.lights = allocate(rays->capacity, sizeof *work.lights)) &&
                                          medium_janskys(&image->gas, rays, picture_pixel(image), &work.janskys))) &&
                    trace_rows(image, rays, &work) && collect(image, work.rows);
  free(work.rows);
  free(work.fates);
  free(work.radii);
  free(work.redshifts);
  free(work.lights);
  return done;
}

void picture_free(picture *image) {
  for (int plane = 0; plane < PLANES; plane++) free(image->planes[plane]);
}
