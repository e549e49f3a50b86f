/* What the images and the table models share of CFITSIO. */
#include "fits.h"

#include <math.h>
#include <string.h>

enum { LAYOUT_VERSION = 1, SHORTEST_DIGITS = -16 };

bool fits_begin(fits_writer *fits, const char *path) {
  *fits = (fits_writer){.path = path, .target = output_open_by_name(path)};
  if (!fits->target) return false;
  fits_create_diskfile(&fits->file, output_path(fits->target), &fits->status);
  return !fits->status || fits_end(fits);
}

void fits_text(fits_writer *fits, const char *key, const char *value, const char *comment) {
  /* A header holds printable ASCII alone, and a long value is known by its end, as a file's name is. */
  char plain[64];
  const size_t length = strlen(value);
  snprintf(plain, sizeof plain, "%s", value + (length < sizeof plain ? 0 : length + 1 - sizeof plain));
  for (char *c = plain; *c; c++)
    if (*c < ' ' || *c > '~') *c = '?';
  fits_write_key_str(fits->file, key, plain, comment, &fits->status);
}

void fits_real(fits_writer *fits, const char *key, double value, const char *comment) {
  fits_write_key_dbl(fits->file, key, value, SHORTEST_DIGITS, comment, &fits->status);
}

void fits_integer(fits_writer *fits, const char *key, long value, const char *comment) {
  fits_write_key_lng(fits->file, key, value, comment, &fits->status);
}

void fits_describe(fits_writer *fits, const world *place) {
  fits_text(fits, "CREATOR", "weft-geodesic " PACKAGE_VERSION, "");
  fits_integer(fits, "WEFTVERS", LAYOUT_VERSION, "version of this file's layout");
  fits_text(fits, "METRIC", place->metric, "");
  for (size_t i = 0; i < place->names.count; i++) {
    char key[32];
    snprintf(key, sizeof key, "MPNAM%zu", i + 1);
    fits_text(fits, key, place->names.items[i], "a parameter of the metric");
    snprintf(key, sizeof key, "MPVAL%zu", i + 1);
    fits_real(fits, key, place->values[i], "its value");
  }
  fits_real(fits, "R_OBS", place->distance, "[GM/c^2] the observer's radius");
  if (place->disc.present) fits_real(fits, "R_OUT", place->disc.outer, "[GM/c^2] the disc's outer radius");
  fits_text(fits, "PRECISIO", weft_type_name(place->engine.precision), "of the arithmetic");
  if (isnan(place->engine.step)) fits_real(fits, "TOLERANC", place->engine.tolerance, "error allowed in a step");
}

bool fits_end(fits_writer *fits) {
  int headers = 0;
  if (!fits->status) fits_get_num_hdus(fits->file, &headers, &fits->status);
  for (int i = 1; i <= headers; i++) {
    fits_movabs_hdu(fits->file, i, NULL, &fits->status);
    fits_write_chksum(fits->file, &fits->status);
  }
  if (fits->file) fits_close_file(fits->file, &fits->status);
  if (!fits->status) return output_commit(fits->target);
  char cause[FLEN_STATUS];
  fits_get_errstatus(fits->status, cause);
  output_discard(fits->target);
  return complain("cannot write %s: %s", fits->path, cause);
}
