/* Means and variances by Welford's update, which loses no digits when the fluctuations are small. */
#include "statistics.h"

#include <math.h>

#include "../../kernels/spin/shared.h"

/* In joules per tesla and joules. */
typedef struct {
  double atoms, saturation, moment[3], exchange, anisotropy;
} totals;

static void add_species(totals *to, const model *system, int species, const double *sums) {
  const material *it = material_of(system, species);
  if (it->magnetism != MAGNETIC) return;
  to->atoms += (double)system->atoms.atoms_of[species];
  to->saturation += (double)system->atoms.atoms_of[species] * it->moment;
  for (int d = 0; d < 3; d++) to->moment[d] += it->moment * sums[d];
  to->exchange += BOHR_MAGNETON * sums[SUM_EXCHANGE];
  to->anisotropy += BOHR_MAGNETON * sums[SUM_ANISOTROPY];
}

static void add_totals(tally *to, const totals *sums, double field, const double *field_direction) {
  if (!sums->atoms) return;
  double *now = to->now;
  to->atoms = sums->atoms;
  to->saturation = sums->saturation;
  now[M_SQUARED] = now[M_ALONG_FIELD] = 0;
  for (int d = 0; d < 3; d++) {
    now[M_REDUCED + d] = sums->moment[d] / sums->saturation;
    now[M_SQUARED] += now[M_REDUCED + d] * now[M_REDUCED + d];
    now[M_ALONG_FIELD] += now[M_REDUCED + d] * field_direction[d];
  }
  now[M_LENGTH] = sqrt(now[M_SQUARED]);
  now[M_FOURTH] = now[M_SQUARED] * now[M_SQUARED];
  for (int d = 0; d < 3; d++) now[M_DIRECTION + d] = now[M_LENGTH] ? now[M_REDUCED + d] / now[M_LENGTH] : 0;
  now[E_EXCHANGE] = sums->exchange;
  now[E_ANISOTROPY] = sums->anisotropy;
  now[E_FIELD] = -field * now[M_ALONG_FIELD] * sums->saturation;
  now[E_TOTAL] = now[E_EXCHANGE] + now[E_ANISOTROPY] + now[E_FIELD];
  to->samples++;
  for (int k = 0; k < OBSERVABLES; k++) {
    const double change = now[k] - to->mean[k];
    to->mean[k] += change / to->samples;
    to->deviations[k] += change * (now[k] - to->mean[k]);
  }
}

bool tallies_add(tally *tallies, const model *system, const double *sums, double field) {
  totals whole = {0};
  for (int species = 0; species < system->atoms.species_count; species++, sums += SUMS) {
    totals own = {0};
    add_species(&own, system, species, sums);
    add_species(&whole, system, species, sums);
    add_totals(&tallies[1 + species], &own, field, system->all->run.field_direction);
  }
  add_totals(tallies, &whole, field, system->all->run.field_direction);
  return isfinite(tallies->now[E_TOTAL]);
}
