/* PNG images, on libpng. A program that uses this names `libpng` among its libraries in configure.ac. */
#ifndef COMMON_IMAGE_H
#define COMMON_IMAGE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Equal steps in value are equal steps in perceived lightness. */
typedef enum {
  COLOURS_HEAT,     /* black through purple and orange to pale yellow */
  COLOURS_DIVERGING /* red through white, at the middle, to blue */
} colour_map;

/* The sRGB colour at a position from 0 to 1; one outside is clamped. */
void colour_at(colour_map map, double position, uint8_t rgb[3]);

/* Three bytes to a pixel, the top row first. Whole or not at all. */
bool image_write_rgb(const char *path, const uint8_t *rgb, size_t width, size_t height);

typedef struct {
  colour_map map;
  double low, high; /* the values at the map's ends; if they are equal, the least and greatest in the image */
  bool logarithmic; /* then values that are not positive take the low end */
  bool bottom_up;   /* the first row is the lowest, as in FITS */
} image_style;

/* One value to a pixel. NaN is black. */
bool image_write(const char *path, const double *values, size_t width, size_t height, image_style style);

#endif
