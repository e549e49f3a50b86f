/* FITS files, written whole or not at all. CFITSIO skips every call after a failure, so only the end checks. */
#ifndef GEODESIC_FITS_H
#define GEODESIC_FITS_H

#include <fitsio.h>

#include "common/output.h"
#include "scene.h"

typedef struct {
  const char *path;
  output *target;
  fitsfile *file;
  int status;
} fits_writer;

bool fits_begin(fits_writer *fits, const char *path);

/* Keywords of the current header. */
void fits_text(fits_writer *fits, const char *key, const char *value, const char *comment);
void fits_real(fits_writer *fits, const char *key, double value, const char *comment);
void fits_integer(fits_writer *fits, const char *key, long value, const char *comment);

/* The program, the version of this layout, and the world's settings. */
void fits_describe(fits_writer *fits, const world *place);

/* Adds checksums and closes the file. */
bool fits_end(fits_writer *fits);

#endif
