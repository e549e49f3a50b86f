/* The atoms of the whole system: which sites of a box are taken, and by which material. No array here has an entry for
 * each site. */
#ifndef SPIN_STRUCTURE_H
#define SPIN_STRUCTURE_H

#include "cell.h"
#include "lattice.h"

enum { VACANT = 255 };

/* Atoms are in the order of their sites. A species is a material that has atoms. */
typedef struct {
  unit_cell cell;
  lattice box;
  int origin[3]; /* the box's first cell: around a particle, the box is cut down to it */
  int64_t sites, atoms;
  int *line_atoms; /* [z][y] */

  int species_count;
  int material_of[MAX_MATERIALS]; /* by species */
  int64_t atoms_of[MAX_MATERIALS];
  uint8_t *basis_species; /* the lowest of each basis site's atoms, or VACANT */
  bool mixed;             /* some basis site has atoms of several species */
  struct rules *rules;
} structure;

/* All ranks call it, and share the counting. It says how many sites each rule leaves empty. The settings must outlive
 * the structure; free that after a failure too. */
bool structure_build(structure *built, const settings *all);
void structure_free(structure *built);

/* Gives the species, or VACANT, of each site of a line. */
void structure_line(const structure *of, int y, int z, uint8_t *species);

/* In angstrom, along one axis. */
static inline double position_of(const structure *of, const place *at, int axis) {
  return (of->origin[axis] + at->cell[axis] + of->cell.sites[at->basis].fraction[axis]) * of->cell.edge[axis];
}

#endif
