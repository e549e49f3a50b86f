/* Heights from an ESRI ASCII grid. */
#ifndef MPM_RASTER_H
#define MPM_RASTER_H

#include <stdbool.h>

typedef struct {
  long size[2];    /* columns, rows */
  double first[2]; /* the centre of the south-west cell */
  double spacing[2];
  double *heights; /* the northern row first; NaN where there is no data. NULL for a raster that was not read. */
} raster;

/* The caller frees `heights`. */
bool raster_read(const char *path, raster *map);

/* Bilinear between the cells' centres, and straight on to the map's edge. NaN beyond that, or beside missing data. */
double raster_height(const raster *map, double x, double y);

#endif
