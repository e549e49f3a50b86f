/* The atoms: which sites of a box of unit cells are taken, and by which material. */
#ifndef SPIN_STRUCTURE_H
#define SPIN_STRUCTURE_H

#include "cell.h"

enum { VACANT = 255 };

/* Sites are numbered with the basis fastest, then x, y and z, and atoms are in that order. A site's number keys its
 * random numbers. A species is a material that has atoms. */
typedef struct {
  unit_cell cell;
  int cells[3];
  int origin[3]; /* the box's first cell: around a particle, the box is cut down to it */
  bool periodic[3];
  int sites, atoms;
  uint8_t *species; /* of each site, or VACANT */

  int species_count;
  int material_of[MAX_MATERIALS], atoms_of[MAX_MATERIALS]; /* by species */
  uint8_t *basis_species;                                  /* of each basis site's first atom, or VACANT */
  bool mixed;                                              /* some basis site has atoms of several species */
} structure;

/* Says how many sites each rule leaves empty. Free the structure after a failure too. */
bool structure_build(structure *built, const settings *all);
void structure_free(structure *built);

typedef struct {
  int cell[3], basis;
} place;

static inline int site_at(const structure *of, int x, int y, int z, int basis) {
  return ((z * of->cells[1] + y) * of->cells[0] + x) * of->cell.site_count + basis;
}

static inline place place_of(const structure *of, int site) {
  const int cell = site / of->cell.site_count, row = cell / of->cells[0];
  return (place){{cell % of->cells[0], row % of->cells[1], row / of->cells[1]}, site % of->cell.site_count};
}

/* Steps to the next site's place, for a loop over all sites that needs no division. */
static inline void next_place(const structure *of, place *at) {
  if (++at->basis < of->cell.site_count) return;
  at->basis = 0;
  for (int d = 0; d < 3 && ++at->cell[d] == of->cells[d] && d < 2; d++) at->cell[d] = 0;
}

/* In angstrom, along one axis. */
static inline double position_of(const structure *of, place at, int axis) {
  return (of->origin[axis] + at.cell[axis] + of->cell.sites[at.basis].fraction[axis]) * of->cell.edge[axis];
}

/* New arrays of x, y, z for each atom. Random directions depend on the seed and the site alone. */
double *initial_spins(const structure *of, const settings *all);
double *easy_axes(const structure *of, const settings *all);

/* The one axis of a material whose atoms do not each have their own. */
void common_easy_axis(const settings *all, int index, double *axis);

#endif
