/* The system to simulate: settings, atoms, and the exchange between them as a stencil on the lattice. */
#ifndef SPIN_MODEL_H
#define SPIN_MODEL_H

#include "domain.h"

/* Energies are in Bohr magnetons times tesla here and on the device, which keeps them within the range of f32. */
typedef struct {
  int *first; /* each basis site's first bond, and the end of the last site's */
  bond *bonds;
  int width;          /* values in a coupling: 1, the 3 of a diagonal, or 9 */
  int pairs;          /* 1, or the species squared if a coupling depends on those at the bond's ends */
  int couplings;      /* the last is zero, for padding */
  double *values;     /* [coupling][own species][other species][width] */
  int (*reach)[3][2]; /* from how many cells above, and below, bonds come to each basis site on each axis */
  int furthest[3];
} exchange;

typedef struct {
  settings *all;
  structure atoms;
  exchange exchange;
  domain own;
} model;

/* All ranks call it. It takes the settings over, and fails quietly for NULL. Free the model after a failure too. */
bool model_build(model *system, settings *all);
void model_free(model *system);

static inline const material *material_of(const model *system, int species) {
  return &system->all->materials[system->atoms.material_of[species]];
}

static inline int basis_bond_count(const model *system) {
  return system->exchange.first[system->atoms.cell.site_count];
}

/* Which of the couplings * pairs entries of `values` joins two species over a bond. */
static inline int coupling_entry(const model *system, const bond *link, int own, int other) {
  const int pairs = system->exchange.pairs;
  return link->coupling * pairs + (pairs > 1 ? own * system->atoms.species_count + other : 0);
}

/* Adds the tensors of the bonds by which an atom meets itself around a periodic axis. False if there are none. */
bool add_self_coupling(const model *system, int basis, int species, double tensor[9]);

/* Bonds from this rank's atoms, so that the ranks together count each twice. It walks over all of them. */
int64_t count_bonds(const model *system);

#endif
