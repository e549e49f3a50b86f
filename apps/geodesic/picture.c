/* Renders an image band by band, and writes it as FITS. */
#include "picture.h"

#include <math.h>
#include <stdlib.h>

#include "common/progress.h"
#include "fits.h"

const char *const PLANE_NAMES[] = {"intensity", "redshift", "radius", "shadow", NULL};

static dealing rows_of(const picture *image) { return (dealing){image->size[1], BAND_ROWS}; }

static size_t own_pixels(const picture *image) { return dealt_count(rows_of(image), rank_index()) * image->size[0]; }

static size_t whole_bands(const picture *image, size_t rays) {
  const size_t band = BAND_ROWS * image->size[0];
  return rays < band ? band : rays / band * band;
}

bool picture_open(const picture *image, tracer *rays) {
  const size_t most = whole_bands(image, MAX_BATCH);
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

static void shade(picture *image, const int *fates, size_t first, size_t count, double janskys) {
  double *const *planes = image->planes;
  for (size_t i = first; i < first + count; i++) {
    const int fate = fates[i - first];
    const double g = planes[PLANE_REDSHIFT][i], r = planes[PLANE_RADIUS][i], dark = fate < FATE_NO_RAY ? 0 : NAN;
    if (image->gas.name)
      planes[PLANE_INTENSITY][i] *= janskys;
    else
      planes[PLANE_INTENSITY][i] = fate == FATE_DISC ? g * g * g * g * pow(r, -image->emissivity_index) : dark;
    if (fate != FATE_DISC) planes[PLANE_RADIUS][i] = NAN;
    planes[PLANE_SHADOW][i] = dark + (fate == FATE_ESCAPE ? 1 : fate == FATE_DISC ? 0.5 : 0);
  }
}

bool picture_render(picture *image, tracer *rays) {
  const size_t pixels = own_pixels(image), row_bytes = image->size[0] * sizeof(double);
  double janskys = 0;
  int *fates = NULL;
  bool done = true;
  for (int plane = 0; done && plane < PLANES; plane++)
    done = (image->planes[plane] = allocate(dealt_room(rows_of(image)), row_bytes));
  done = done && picture_open(image, rays) && (fates = allocate(rays->capacity, sizeof *fates)) &&
         (!image->gas.name || medium_janskys(&image->gas, rays, picture_pixel(image), &janskys));
  progress_begin("Tracing", pixels);
  for (size_t first = 0, count = 0; done && first < pixels; first += count) {
    count = whole_bands(image, stepper_pace(&rays->place->engine, first, rays->seconds));
    if (count > rays->capacity) count = rays->capacity;
    if (count > pixels - first) count = pixels - first;
    done = tracer_launch(rays, picture_screen(image, first), count, false) && tracer_fates(rays, count, fates) &&
           tracer_hits(rays, HIT_RADIUS, count, image->planes[PLANE_RADIUS] + first) &&
           tracer_hits(rays, HIT_REDSHIFT, count, image->planes[PLANE_REDSHIFT] + first) &&
           (!image->gas.name || tracer_hits(rays, HIT_INTENSITY, count, image->planes[PLANE_INTENSITY] + first));
    if (done) shade(image, fates, first, count, janskys);
    progress_update(first + count);
  }
  progress_erase();
  free(fates);
  for (int plane = 0; done && plane < PLANES; plane++)
    done = dealt_collect(rows_of(image), image->planes[plane], row_bytes);
  return done;
}

void picture_free(picture *image) {
  for (int plane = 0; plane < PLANES; plane++) free(image->planes[plane]);
}

/* One linear system of coordinates; `suffix` is "" for the main one. */
static void write_axes(fits_writer *fits, const picture *image, const char *suffix, const char *name, const char *unit,
                       double scale) {
  char key[16];
#define KEY(stem) (snprintf(key, sizeof key, "%s%d%s", stem, axis + 1, suffix), key)
  for (int axis = 0; axis < 2; axis++) {
    fits_text(fits, KEY("CTYPE"), axis ? "BETA" : "ALPHA", "impact parameter");
    if (unit) fits_text(fits, KEY("CUNIT"), unit, "");
    fits_real(fits, KEY("CRPIX"), (image->size[axis] + 1) / 2.0, "");
    fits_real(fits, KEY("CRVAL"), image->centre[axis] * scale, "");
    fits_real(fits, KEY("CDELT"), picture_pixel(image) * scale, "");
  }
#undef KEY
  snprintf(key, sizeof key, "WCSNAME%s", suffix);
  fits_text(fits, key, name, "");
}

static void write_plane(fits_writer *fits, const picture *image, const world *place, int plane) {
  static const char *const names[] = {"INTENSITY", "REDSHIFT", "RADIUS", "SHADOW"};
  static const char *const meanings[] = {"g^4 r^-EMISSIV, or the medium's light",
                                         "energy at infinity over energy emitted",
                                         "[GM/c^2] where the ray meets the disc", "0 horizon, 0.5 disc, 1 sky"};
  long size[] = {image->size[0], image->size[1]};
  const bool single = plane == PLANE_SHADOW || place->engine.precision == WEFT_F32;
  fits_create_img(fits->file, single ? FLOAT_IMG : DOUBLE_IMG, 2, size, &fits->status);
  fits_text(fits, "EXTNAME", names[plane], meanings[plane]);
  if (plane == PLANE_INTENSITY && image->gas.name) fits_text(fits, "BUNIT", "Jy/pixel", "");
  write_axes(fits, image, "", "Screen, in GM/c^2", NULL, 1);
  if (image->gas.name)
    write_axes(fits, image, "A", "Angle on the sky", "deg", medium_radians(&image->gas) * 180 / M_PI);

  const viewpoint *view = &image->view;
  fits_describe(fits, place);
  fits_real(fits, "SPIN", view->spin, "a/M");
  fits_real(fits, "INCLIN", view->inclination, "[deg] the observer's angle from the axis");
  if (place->disc.present) fits_real(fits, "R_IN", disc_inner_radius(place, view), "[GM/c^2] the disc's inner radius");
  if (image->gas.name) {
    fits_text(fits, "MEDIUM", image->gas.name, "");
    fits_real(fits, "MASS", image->gas.mass, "[solMass]");
    fits_real(fits, "DISTANCE", image->gas.parsecs, "[pc]");
    fits_real(fits, "FREQ", image->gas.gigahertz * 1e9, "[Hz]");
  } else {
    fits_real(fits, "EMISSIV", image->emissivity_index, "the disc emits as r^-EMISSIV");
  }
  fits_write_img(fits->file, TDOUBLE, 1, picture_pixels(image), image->planes[plane], &fits->status);
}

bool picture_write_fits(const picture *image, const world *place, int first, const char *path) {
  fits_writer fits;
  if (!fits_begin(&fits, path)) return false;
  write_plane(&fits, image, place, first);
  for (int plane = 0; plane < PLANES; plane++)
    if (plane != first) write_plane(&fits, image, place, plane);
  return fits_end(&fits);
}
