/* Gives each atom a direction: its material's, or a random one. */
#include "directions.h"

#include <math.h>
#include <string.h>

#include "common/program.h"

enum { FOR_SPINS, FOR_AXES, FOR_GRAINS };

/* SplitMix64's output for a counter. */
static uint64_t scramble(uint64_t counter) {
  uint64_t bits = (counter + 1) * 0x9e3779b97f4a7c15U;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
  return bits ^ bits >> 31;
}

static void random_direction(const settings *all, int purpose, int64_t index, double *vector) {
  const uint64_t bits = scramble(scramble((uint64_t)all->structure.spin_seed << 2 | purpose) + (uint64_t)index);
  const double z = ((double)(bits >> 32) + 0.5) * 0x1p-31 - 1, angle = (uint32_t)bits * 0x1p-31 * M_PI;
  vector[0] = sqrt(1 - z * z) * cos(angle);
  vector[1] = sqrt(1 - z * z) * sin(angle);
  vector[2] = z;
}

/* The whole system is one grain. */
void common_easy_axis(const model *system, int species, double *axis) {
  const direction *given = &material_of(system, species)->easy_axis;
  memcpy(axis, given->vector, sizeof given->vector);
  if (given->kind == DIRECTION_RANDOM_GRAIN) random_direction(system->all, FOR_GRAINS, 0, axis);
}

static int64_t number_in_box(const model *system, int site) {
  const lattice *box = &system->atoms.box;
  const place at = place_in_box(&system->own, &system->atoms, site);
  return (((int64_t)at.cell[2] * box->cells[1] + at.cell[1]) * box->cells[0] + at.cell[0]) * box->bases + at.basis;
}

static double *directions(const model *system, int purpose) {
  const domain *own = &system->own;
  double *vectors = allocate((size_t)own->atoms, 3 * sizeof *vectors), *next = vectors;
  for (atom_walk at = {0}; vectors && next_atom(own, &at); next += 3) {
    const material *it = material_of(system, own->species[at.site]);
    if ((purpose == FOR_SPINS ? it->initial_spin : it->easy_axis).kind == DIRECTION_RANDOM)
      random_direction(system->all, purpose, number_in_box(system, at.site), next);
    else if (purpose == FOR_SPINS)
      memcpy(next, it->initial_spin.vector, 3 * sizeof *next);
    else
      common_easy_axis(system, own->species[at.site], next);
  }
  return vectors;
}

double *initial_spins(const model *system) { return directions(system, FOR_SPINS); }
double *easy_axes(const model *system) { return directions(system, FOR_AXES); }
