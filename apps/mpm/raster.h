/* Heights from an ESRI ASCII grid. */
#ifndef MPM_RASTER_H
#define MPM_RASTER_H

#include <stdbool.h>

typedef struct {
  long size[2];    /* columns, rows */
  double first[2]; /* the centre of the south-west cell */
  double spacing[2];
  long low[2], kept[2]; /* the columns and rows that are kept: the first from the south-west, and how many */
  double
      *heights; /* of those, the northern row first; NaN where there is no data. NULL for a raster that was not read. */
} raster;

/* Keeps what raster_height needs between two corners. The caller frees `heights`, also after a failure. */
bool raster_read(const char *path, const double low[2], const double high[2], raster *map);

/* Bilinear between the cells' centres, and straight on to the map's edge. NaN beyond that or what is kept, and beside
 * missing data. Here and in the corners, a y of NaN stands for the map's middle. */
double raster_height(const raster *map, double x, double y);

#endif
