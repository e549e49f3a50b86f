/* Magnetisation and energies from the device's sums, with their running means and variances. */
#ifndef SPIN_STATISTICS_H
#define SPIN_STATISTICS_H

#include "model.h"

enum {
  M_DIRECTION,                /* three components, zeros if there is no magnetisation */
  M_LENGTH = M_DIRECTION + 3, /* over the saturation value */
  M_REDUCED,                  /* three components over the saturation value */
  M_ALONG_FIELD = M_REDUCED + 3,
  M_SQUARED,
  M_FOURTH,
  E_TOTAL, /* joules */
  E_EXCHANGE,
  E_ANISOTROPY,
  E_FIELD,
  OBSERVABLES
};

/* Of the whole system, or of one species. */
typedef struct {
  double atoms, saturation; /* joules per tesla */
  double samples;
  double now[OBSERVABLES], mean[OBSERVABLES], deviations[OBSERVABLES]; /* the last is the sum of their squares */
} tally;

/* A system has this many: its own first, and then each species'. */
static inline size_t tally_count(const model *system) { return 1 + (size_t)system->atoms.species_count; }

/* Adds one replica's sample, [species][SUMS], taken in a field of that strength. False if it is not finite. */
bool tallies_add(tally *tallies, const model *system, const double *sums, double field);

static inline double tally_variance(const tally *of, int observable) {
  return of->samples ? of->deviations[observable] / of->samples : 0;
}

#endif
