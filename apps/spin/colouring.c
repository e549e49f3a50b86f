/* Colours a small pattern that repeats through the box, so that no rank has to look at the whole lattice. Vacant sites
 * are coloured too, which keeps the pattern regular whatever the shape. */
#include "colouring.h"

#include <limits.h>
#include <stdlib.h>
#include <sys/param.h>

#include "common/program.h"

/* On each axis the pattern has a period longer than any bond within a sublattice. After that come the cells that whole
 * periods leave over on a periodic axis. */
typedef struct {
  int period[3];
  lattice kinds;  /* the pattern's cells */
  lattice sample; /* the box less whole periods, in which kinds of cell are neighbours just as in the box */
  int *colours;   /* of the pattern's sites, from 1 */
  int *barred_for;
} pattern;

static int regular_cells(const pattern *it, const lattice *box, int axis) {
  return box->cells[axis] - (it->kinds.cells[axis] - it->period[axis]);
}

static int kind_at(const pattern *it, const lattice *box, place at) {
  for (int d = 0; d < 3; d++) {
    const int regular = regular_cells(it, box, d);
    at.cell[d] = at.cell[d] < regular ? at.cell[d] % it->period[d] : it->period[d] + at.cell[d] - regular;
  }
  return site_of_place(&it->kinds, at);
}

static void size_pattern(pattern *it, const model *system) {
  const exchange *table = &system->exchange;
  const lattice *box = &system->atoms.box;
  *it = (pattern){{1, 1, 1}, *box, *box, NULL, NULL};
  for (int d = 0; d < 3; d++) {
    for (int basis = 0; basis < box->bases; basis++)
      for (int k = table->first[basis]; k < table->first[basis + 1]; k++)
        if (table->bonds[k].to == basis) it->period[d] = MAX(it->period[d], abs(table->bonds[k].shift[d]) + 1);
    const int period = it->period[d], left_over = box->periodic[d] ? box->cells[d] % period : 0;
    it->kinds.cells[d] = period + left_over;
    it->sample.cells[d] = MIN(box->cells[d], roundup(2 * table->furthest[d], period) + period + left_over);
  }
}

/* The lowest colour that no neighbour has, of any site of that kind. */
static int free_colour(const pattern *it, const exchange *table, int kind) {
  const place own = place_of(&it->kinds, kind);
  int first[3], end[3];
  for (int d = 0; d < 3; d++) {
    const int regular = regular_cells(it, &it->sample, d), beyond = own.cell[d] - it->period[d];
    first[d] = beyond < 0 ? own.cell[d] : regular + beyond;
    end[d] = beyond < 0 ? regular : first[d] + 1;
  }
  place at = own, other;
  for (at.cell[2] = first[2]; at.cell[2] < end[2]; at.cell[2] += it->period[2])
    for (at.cell[1] = first[1]; at.cell[1] < end[1]; at.cell[1] += it->period[1])
      for (at.cell[0] = first[0]; at.cell[0] < end[0]; at.cell[0] += it->period[0])
        for (int k = table->first[own.basis]; k < table->first[own.basis + 1]; k++)
          if (follow_bond(&it->sample, &at, &table->bonds[k], &other))
            it->barred_for[it->colours[kind_at(it, &it->sample, other)]] = kind + 1;
  int lowest = 1;
  while (it->barred_for[lowest] == kind + 1) lowest++;
  return lowest;
}

/* Greedy, a sublattice at a time. */
static bool colour_pattern(pattern *it, const model *system, int *count) {
  const double sites = (double)line_sites(&it->kinds) * it->kinds.cells[1] * it->kinds.cells[2];
  if (sites >= INT_MAX) return complain("the bonds are too long for Monte Carlo's colouring");
  if (!(it->colours = allocate((size_t)sites, sizeof(int))) ||
      !(it->barred_for = allocate((size_t)sites + 2, sizeof(int))))
    return false;
  *count = 0;
  for (int basis = 0; basis < it->kinds.bases; basis++)
    for (int64_t kind = basis; kind < (int64_t)sites; kind += it->kinds.bases) {
      it->colours[kind] = free_colour(it, &system->exchange, (int)kind);
      *count = MAX(*count, it->colours[kind]);
    }
  return true;
}

int *colour_sites(const model *system, int *count) {
  const domain *own = &system->own;
  pattern it;
  size_pattern(&it, system);
  int *colours = colour_pattern(&it, system, count) ? allocate((size_t)own->sites, sizeof *colours) : NULL;
  for (int site = 0; colours && site < own->sites; site++)
    colours[site] = it.colours[kind_at(&it, &system->atoms.box, place_in_box(own, &system->atoms, site))] - 1;
  free(it.colours);
  free(it.barred_for);
  return colours;
}
