/* Writes an image's planes as FITS, with their coordinates. */
#include <math.h>

#include "fits.h"
#include "picture.h"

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
