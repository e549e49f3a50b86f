/* A box of unit cells. Its sites are numbered with the basis fastest, then x, y and z. */
#ifndef SPIN_LATTICE_H
#define SPIN_LATTICE_H

#include <stdbool.h>

typedef struct {
  int cells[3];
  int bases; /* sites in a cell */
  bool periodic[3];
} lattice;

typedef struct {
  int cell[3], basis;
} place;

/* A bond from one basis site of every cell. On a periodic axis its shift is at most half the box. */
typedef struct {
  int to, shift[3];
  int coupling;
} bond;

/* A line is the cells of one y and z. */
static inline int line_sites(const lattice *of) { return of->cells[0] * of->bases; }

/* What takes or gives a site's number is for a box of at most INT_MAX sites, such as one rank's. */
static inline int site_at(const lattice *of, int x, int y, int z, int basis) {
  return ((z * of->cells[1] + y) * of->cells[0] + x) * of->bases + basis;
}

static inline place place_of(const lattice *of, int site) {
  const int cell = site / of->bases, line = cell / of->cells[0];
  return (place){{cell % of->cells[0], line % of->cells[1], line / of->cells[1]}, site % of->bases};
}

/* Steps to the next site's place, for a loop over all sites that needs no division. */
static inline void next_place(const lattice *of, place *at) {
  if (++at->basis < of->bases) return;
  at->basis = 0;
  for (int d = 0; d < 3 && ++at->cell[d] == of->cells[d] && d < 2; d++) at->cell[d] = 0;
}

/* A cell's index on one axis after a shift; -1 beyond an open boundary. */
static inline int shifted(const lattice *of, int axis, int cell, int shift) {
  const int moved = cell + shift, cells = of->cells[axis];
  if (moved >= 0 && moved < cells) return moved;
  return !of->periodic[axis] ? -1 : moved < 0 ? moved + cells : moved - cells;
}

/* The place at a bond's other end. False if that is outside the box. */
static inline bool follow_bond(const lattice *of, const place *from, const bond *link, place *to) {
  for (int d = 0; d < 3; d++) to->cell[d] = shifted(of, d, from->cell[d], link->shift[d]);
  to->basis = link->to;
  return (to->cell[0] | to->cell[1] | to->cell[2]) >= 0;
}

static inline int site_of_place(const lattice *of, place at) {
  return site_at(of, at.cell[0], at.cell[1], at.cell[2], at.basis);
}

#endif
