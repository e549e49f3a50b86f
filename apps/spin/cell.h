/* The unit cell: its sites, and the bonds from them in both directions. */
#ifndef SPIN_CELL_H
#define SPIN_CELL_H

#include "settings.h"

typedef struct {
  double fraction[3];
  int category; /* from 0 */
} cell_site;

/* From site `from` of each cell to site `to` of the cell that is `shift` away. */
typedef struct {
  int from, to, shift[3];
  int shell;
  double tensor[9]; /* row by row; in joules if the cell is absolute, else a factor for the materials' exchange */
} cell_bond;

typedef struct {
  double edge[3];
  bool absolute;
  int site_count;
  size_t bond_count;
  cell_site *sites;
  cell_bond *bonds; /* in the order of `from` */
} unit_cell;

/* The built-in lattice or the `.ucf` file that the settings name. Free the cell after a failure too. */
bool cell_build(unit_cell *cell, const settings *all);
void cell_free(unit_cell *cell);

/* For cell_build. */
bool ucf_read(unit_cell *cell, const settings *all);

#endif
