/* The system to simulate: settings, atoms, and the exchange between them as a stencil on the lattice. */
#ifndef SPIN_MODEL_H
#define SPIN_MODEL_H

#include "structure.h"

/* A bond from one basis site of every cell. On a periodic axis its shift is at most half the box. */
typedef struct {
  int to, shift[3];
  int coupling;
} bond;

/* Energies are in Bohr magnetons times tesla here and on the device, which keeps them within the range of f32. */
typedef struct {
  int *first; /* each basis site's first bond, and the end of the last site's */
  bond *bonds;
  int width;      /* values in a coupling: 1, the 3 of a diagonal, or 9 */
  int pairs;      /* 1, or the species squared if a coupling depends on those at the bond's ends */
  int couplings;  /* the last is zero, for padding */
  double *values; /* [coupling][own species][other species][width] */
} exchange;

typedef struct {
  settings *all;
  structure atoms;
  exchange exchange;
} model;

/* Reads an input file and those that it names. Free the model after a failure too. */
bool model_read(model *system, const char *path);
void model_free(model *system);

static inline const material *material_of(const model *system, int species) {
  return &system->all->materials[system->atoms.material_of[species]];
}

static inline int basis_bond_count(const model *system) {
  return system->exchange.first[system->atoms.cell.site_count];
}

/* A cell's index on one axis after a bond's shift; -1 beyond an open boundary. */
static inline int shifted(const structure *atoms, int axis, int cell, const bond *link) {
  const int moved = cell + link->shift[axis], cells = atoms->cells[axis];
  if (moved >= 0 && moved < cells) return moved;
  return !atoms->periodic[axis] ? -1 : moved < 0 ? moved + cells : moved - cells;
}

/* The site at a bond's other end, vacant or not; or -1. */
static inline int bond_end(const structure *atoms, const place *at, const bond *link) {
  const int x = shifted(atoms, 0, at->cell[0], link), y = shifted(atoms, 1, at->cell[1], link),
            z = shifted(atoms, 2, at->cell[2], link);
  return (x | y | z) < 0 ? -1 : site_at(atoms, x, y, z, link->to);
}

/* Which of the couplings * pairs entries of `values` joins two species over a bond. */
static inline int coupling_entry(const model *system, const bond *link, int own, int other) {
  const int pairs = system->exchange.pairs;
  return link->coupling * pairs + (pairs > 1 ? own * system->atoms.species_count + other : 0);
}

/* Adds the tensors of the bonds by which an atom meets itself around a periodic axis. False if there are none. */
bool add_self_coupling(const model *system, int basis, int species, double tensor[9]);

/* Bonds between atoms, counted from both ends. It walks over all of them. */
int64_t count_bonds(const model *system);

/* A colour for each site, from 0, such that no bond joins two of one colour. The caller frees the array. */
int *colour_sites(const model *system, int *colours);

#endif
