/* An image's planes, and the rays that fill them. */
#ifndef GEODESIC_PICTURE_H
#define GEODESIC_PICTURE_H

#include "medium.h"

enum { PLANE_INTENSITY, PLANE_REDSHIFT, PLANE_RADIUS, PLANE_SHADOW, PLANES };
extern const char *const PLANE_NAMES[PLANES + 1];

/* What is known of some pixels without their planes. The extremes pass over NaN. */
typedef struct {
  double least[PLANES], greatest[PLANES];
  double light; /* the sum of the intensities */
} digest;

typedef struct {
  int64_t size[2];  /* width and height */
  double field;     /* the width, in GM / c^2 */
  double centre[2]; /* alpha and beta */
  double emissivity_index;
  viewpoint view;
  medium gas;
  bool wanted[PLANES]; /* the others take no memory, and do not travel between ranks */

  /* The lowest row is first. A pixel whose ray failed is NaN in all planes. Only rank 0's are whole, as is its digest.
   */
  double *planes[PLANES];
  digest whole;
} picture;

static inline size_t picture_pixels(const picture *image) { return (size_t)image->size[0] * image->size[1]; }
static inline double picture_pixel(const picture *image) { return image->field / image->size[0]; }

/* Opens a tracer that has its world and its medium, for a picture whose viewpoint was surveyed, and aims it. */
bool picture_open(const picture *image, tracer *rays);

/* What a launch needs to trace this rank's pixels from its own number `first` on, which starts a band. */
screen picture_screen(const picture *image, size_t first);

/* Traces all pixels, each rank its share. */
bool picture_render(picture *image, tracer *rays);
void picture_free(picture *image);

/* All planes with their coordinates, `first` as the primary array. */
bool picture_write_fits(const picture *image, const world *place, int first, const char *path);

#endif
