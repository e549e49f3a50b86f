/* A medium that emits and absorbs along the rays: one of the EHT's test models, or a user's file. */
#ifndef GEODESIC_MEDIUM_H
#define GEODESIC_MEDIUM_H

#include "tracer.h"

typedef struct {
  const char *name; /* NULL for none */
  double mass;      /* in the Sun's */
  double parsecs;
  double gigahertz;
  bool scaled; /* whether any of these three was given */
  option_spec options[5];
  char defines[160];
} medium;

/* Clears a medium, and gives its options. */
const option_spec *medium_options(medium *gas);

/* Puts the medium into a tracer that is yet to be opened. A built-in one also sets a spin that is NaN. */
bool medium_choose(medium *gas, tracer *rays, viewpoint *view);

/* The angle of GM / c^2, as seen from the Earth. */
double medium_radians(const medium *gas);

/* The factor from an open tracer's intensities to janskys in a pixel of this width. */
bool medium_janskys(const medium *gas, const tracer *rays, double pixel, double *factor);

#endif
