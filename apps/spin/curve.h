/* The run's main curve: its plot, and the Curie temperature that fits it. */
#ifndef SPIN_CURVE_H
#define SPIN_CURVE_H

#include "columns.h"

typedef struct {
  double x;     /* the temperature, the field, or the time */
  double order; /* the mean of the materials' lengths, weighted by moment, so that sublattices do not cancel */
  double
      magnetism[4]; /* along x, y and z and the length; in a sweep, the mean length or projection on the field alone */
} curve_point;

curve_point curve_point_of(const model *system, const row *at);

/* Of m = (1 - T/Tc)^beta. The errors are one standard deviation, from the scatter about the curve. */
typedef struct {
  double temperature, temperature_error, exponent, exponent_error;
} curie_fit;

/* False, and silent, unless the points run from the ordered phase through the transition. */
bool curie_fit_find(const curve_point *points, size_t count, curie_fit *fit);

bool curve_plot(const char *path, const run_settings *run, const curve_point *points, size_t count);

#endif
