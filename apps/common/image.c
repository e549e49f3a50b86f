/* Colour maps as paths through the Oklab colour space, and the PNG writer. */
#include "image.h"

#include <math.h>
#include <png.h>
#include <stdlib.h>
#include <string.h>

#include "output.h"
#include "program.h"

enum { SHADES = 1024 };

/* Oklab (Ottosson 2020) in polar form, to linear sRGB. Returns whether a screen can show the colour. */
static bool linear_rgb(double lightness, double chroma, double hue_degrees, double rgb[3]) {
  const double a = chroma * cos(hue_degrees * M_PI / 180), b = chroma * sin(hue_degrees * M_PI / 180);
  const double l = pow(lightness + 0.3963377774 * a + 0.2158037573 * b, 3);
  const double m = pow(lightness - 0.1055613458 * a - 0.0638541728 * b, 3);
  const double s = pow(lightness - 0.0894841775 * a - 1.2914855480 * b, 3);
  rgb[0] = 4.0767416621 * l - 3.3077115913 * m + 0.2309699292 * s;
  rgb[1] = -1.2684380046 * l + 2.6097574011 * m - 0.3413193965 * s;
  rgb[2] = -0.0041960863 * l - 0.7034186147 * m + 1.7076147010 * s;
  return fmin(rgb[0], fmin(rgb[1], rgb[2])) >= 0 && fmax(rgb[0], fmax(rgb[1], rgb[2])) <= 1;
}

void colour_at(colour_map map, double position, uint8_t rgb[3]) {
  const double t = fmin(fmax(position, 0), 1), from_middle = fabs(2 * t - 1);
  const bool heat = map == COLOURS_HEAT;
  const double lightness = heat ? 0.98 * t : 0.97 - 0.55 * from_middle;
  const double hue = heat ? 285 + 180 * t * t : t < 0.5 ? 45 - 20 * from_middle : 235 + 30 * from_middle;
  double chroma = heat ? 0.19 * sin(0.9 * M_PI * t) : 0.17 * sin(0.6 * M_PI * from_middle), linear[3];
  /* Giving up chroma, where clipping would not, keeps the lightness. */
  while (!linear_rgb(lightness, chroma, hue, linear) && chroma > 1e-4) chroma *= 0.99;
  for (int i = 0; i < 3; i++) {
    const double light = fmin(fmax(linear[i], 0), 1);
    rgb[i] = (uint8_t)lround(255 * (light <= 0.0031308 ? 12.92 * light : 1.055 * pow(light, 1 / 2.4) - 0.055));
  }
}

bool image_write_rgb(const char *path, const uint8_t *rgb, size_t width, size_t height) {
  if (width < 1 || height < 1 || width > PNG_USER_WIDTH_MAX || height > PNG_USER_HEIGHT_MAX)
    return complain("cannot write %s: a PNG image cannot be %zu by %zu pixels", path, width, height);
  output *file = output_open(path);
  if (!file) return false;
  png_image image = {.version = PNG_IMAGE_VERSION,
                     .width = (png_uint_32)width,
                     .height = (png_uint_32)height,
                     .format = PNG_FORMAT_RGB,
                     .flags = PNG_IMAGE_FLAG_FAST};
  /* The commit names the cause of a failed write better than libpng does. */
  if (png_image_write_to_stdio(&image, output_stream(file), 0, rgb, 0, NULL) || ferror(output_stream(file)))
    return output_commit(file);
  output_discard(file);
  return complain("cannot write %s: %s", path, image.message);
}

static double scaled(double value, image_style style) { return style.logarithmic ? log(fmax(value, 0)) : value; }

bool image_write(const char *path, const double *values, size_t width, size_t height, image_style style) {
  uint8_t *rgb = allocate(width * height, 3);
  if (!rgb) return false;
  const bool automatic = style.low == style.high;
  double low = automatic ? INFINITY : scaled(style.low, style),
         high = automatic ? -INFINITY : scaled(style.high, style);
  for (size_t i = 0; automatic && i < width * height; i++) {
    const double value = scaled(values[i], style);
    if (!isfinite(value)) continue;
    low = fmin(low, value);
    high = fmax(high, value);
  }
  uint8_t shades[SHADES][3];
  for (int i = 0; i < SHADES; i++) colour_at(style.map, i / (SHADES - 1.0), shades[i]);
  for (size_t y = 0; y < height; y++) {
    const double *row = values + (style.bottom_up ? height - 1 - y : y) * width;
    for (size_t x = 0; x < width; x++) {
      if (isnan(row[x])) continue;
      const double position = fmin(fmax((scaled(row[x], style) - low) / (high - low), 0), 1);
      memcpy(rgb + 3 * (y * width + x), shades[(int)(position * (SHADES - 1) + 0.5)], 3);
    }
  }
  const bool written = image_write_rgb(path, rgb, width, height);
  free(rgb);
  return written;
}
