/* Lays the atoms out in slots, for the stencil or for a matrix. */
#include "layout.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "colouring.h"
#include "common/program.h"

enum { MAX_UNROLLED_BASES = 8, MAX_UNROLLED_VALUES = 2048, BATCH = 4, LONGEST_SINGLE_BATCH = 16 };

const char *const format_names[] = {"auto", "stencil", "ell", "csr", NULL};

/* An odd number of tiles, so that the arrays which a kernel reads together fall in different sets of a cache. */
static int64_t odd_tiles(const layout *plan, int64_t slots) {
  return (howmany(slots, plan->shape.tile) | 1) * plan->shape.tile;
}

/* The gap after a row also lies before the next. On an open axis it holds zeros, which serve both; on a periodic one it
 * holds the copies for one end and then those for the other. */
static void plan_stencil(layout *plan) {
  const domain *own = &plan->system->own;
  const lattice *window = &own->window;
  double step = 1, margin = 0, span = 1;
  for (int d = 0; d < 3; d++) {
    const bool wraps = window->periodic[d] && plan->unrolled && plan->shape.wrap && !plan->shape.staged;
    int reach = 0, both = 0;
    for (int basis = 0; !wraps && basis < plan->bases; basis++) {
      const int *sides = plan->system->exchange.reach[basis][d];
      reach = MAX(reach, MAX(sides[0], sides[1]));
      both = MAX(both, sides[0] + sides[1]);
    }
    plan->wrapped_axes |= wraps << d;
    plan->has_images |= window->periodic[d] && reach;
    plan->pitch[d] = window->cells[d] + (window->periodic[d] ? both : reach);
    margin += reach * step;
    span = step * window->cells[d];
    step *= plan->pitch[d];
  }
  plan->margin = (int)roundup((int64_t)MIN(margin, INT_MAX / 2), plan->shape.tile);
  const int64_t basis_slots = odd_tiles(plan, (int64_t)span + 2L * plan->margin + stretch_of(&plan->shape));
  plan->basis_slots = (int)MIN(basis_slots, INT_MAX);
  plan->slots = odd_tiles(plan, basis_slots * plan->bases);
  plan->listed = plan->shape.list || plan->shape.staged || own->atoms < own->sites || step * plan->bases > own->sites;
}

void layout_plan(layout *plan, const model *system, const tuning *shape, int format) {
  const exchange *table = &system->exchange;
  const int sites = system->atoms.cell.site_count;
  *plan = (layout){.system = system, .shape = *shape, .format = format, .bases = 1, .pitch = {1, 1, 1}, .listed = true};
  for (int basis = 0; basis < sites; basis++)
    plan->longest_row = MAX(plan->longest_row, table->first[basis + 1] - table->first[basis]);
  plan->batch = format == FORMAT_ELL && plan->longest_row <= LONGEST_SINGLE_BATCH ? MAX(plan->longest_row, 1) : BATCH;
  plan->unrolled = format == FORMAT_STENCIL && sites <= MAX_UNROLLED_BASES &&
                   basis_bond_count(system) <= shape->unroll &&
                   (int64_t)table->couplings * table->pairs * table->width <= MAX_UNROLLED_VALUES;
  if (!plan->unrolled) plan->longest_row = roundup(plan->longest_row, plan->batch);
  /* Groups of one tile would make Monte Carlo's counts, and the sums of many species, costly. */
  if (!plan->unrolled || system->all->run.method != METHOD_HEUN || system->atoms.species_count > FEW_SPECIES)
    plan->shape.ahead = 0;
  if (plan->shape.ahead && !shape->run) plan->shape.tiles = 1;
  if (format != FORMAT_STENCIL) {
    /* The slot after the atoms is the zero that pads a row. */
    plan->slots = odd_tiles(plan, (int64_t)system->own.held + stretch_of(&plan->shape));
    plan->basis_slots = (int)MIN(plan->slots, INT_MAX);
    return;
  }
  plan->bases = sites;
  plan->joined = plan->unrolled && shape->join && !plan->shape.ahead;
  plan_stencil(plan);
}

static int cell_offset(const layout *plan, const int *cell) {
  return (cell[2] * plan->pitch[1] + cell[1]) * plan->pitch[0] + cell[0];
}

int bond_offset(const layout *plan, int basis, const bond *link) {
  return (link->to - basis) * plan->basis_slots + cell_offset(plan, link->shift);
}

int find_images(const layout *plan, int slot, int *images) {
  if (!plan->has_images) return 0;
  const lattice *window = &plan->system->own.window;
  const place at = place_of(window, plan->site_of[slot]);
  int low[3], high[3], count = 0;
  for (int d = 0; d < 3; d++) {
    const int *reach = plan->system->exchange.reach[at.basis][d];
    low[d] = -(window->periodic[d] && at.cell[d] >= window->cells[d] - reach[0]);
    high[d] = window->periodic[d] && at.cell[d] < reach[1];
  }
  for (int z = low[2]; z <= high[2]; z++)
    for (int y = low[1]; y <= high[1]; y++)
      for (int x = low[0]; x <= high[0]; x++)
        if (x || y || z)
          images[count++] =
              slot + cell_offset(plan, (int[]){x * window->cells[0], y * window->cells[1], z * window->cells[2]});
  return count;
}

/* Where the program is Monte Carlo a matrix keeps each colour's atoms together, so that a launch has full tiles. Gives
 * the first slot of each colour, or of all atoms. */
static int *first_slots(const layout *plan, bool by_colour) {
  const domain *own = &plan->system->own;
  int *first = allocate((size_t)plan->colour_count + 1, sizeof *first);
  if (!first || !by_colour) return first;
  for (int site = 0; site < own->sites; site++) first[plan->colours[site] + 1] += own->species[site] != VACANT;
  for (int colour = 0; colour < plan->colour_count; colour++) first[colour + 1] += first[colour];
  return first;
}

bool layout_fill(layout *plan, bool coloured) {
  const domain *own = &plan->system->own;
  const bool is_stencil = plan->format == FORMAT_STENCIL;
  const bool by_colour = coloured && !is_stencil && plan->system->all->run.method == METHOD_METROPOLIS;
  int *next;
  if (!(plan->slot_of = allocate((size_t)own->sites, sizeof(int))) ||
      !(plan->site_of = allocate((size_t)plan->slots, sizeof(int))) ||
      (coloured && !(plan->colours = colour_sites(plan->system, &plan->colour_count))) ||
      !(next = first_slots(plan, by_colour)))
    return false;
  memset(plan->site_of, -1, (size_t)plan->slots * sizeof(int));
  place at = {0};
  for (int site = 0; site < own->sites; site++, next_place(&own->window, &at)) {
    plan->slot_of[site] = -1;
    if (own->species[site] == VACANT) continue;
    plan->slot_of[site] = is_stencil ? at.basis * plan->basis_slots + plan->margin + cell_offset(plan, at.cell)
                                     : next[by_colour ? plan->colours[site] : 0]++;
    plan->site_of[plan->slot_of[site]] = site;
  }
  free(next);
  return true;
}

void layout_free(layout *plan) {
  free(plan->colours);
  free(plan->slot_of);
  free(plan->site_of);
  *plan = (layout){0};
}

/* ---- Bonds as arrays ---- */

/* A matrix with one coupling needs no index of it, since it pads with a zero spin. */
bool has_classes(const layout *plan) {
  const exchange *table = &plan->system->exchange;
  return plan->format == FORMAT_STENCIL || table->couplings > 2 || table->pairs > 1;
}

static void fill_stencil(bond_arrays *arrays, const layout *plan) {
  const exchange *table = &plan->system->exchange;
  int64_t next = 0;
  for (int basis = 0; basis < plan->bases; basis++) {
    for (int k = table->first[basis]; k < table->first[basis + 1]; k++, next++) {
      arrays->neighbours[next] = bond_offset(plan, basis, &table->bonds[k]);
      arrays->classes[next] = table->bonds[k].coupling * table->pairs;
    }
    while (next % plan->batch) arrays->classes[next++] = (table->couplings - 1) * table->pairs;
    arrays->rows[basis + 1] = next;
  }
}

static void fill_matrix(bond_arrays *arrays, const layout *plan) {
  const domain *own = &plan->system->own;
  const exchange *table = &plan->system->exchange;
  const bool is_ell = plan->format == FORMAT_ELL;
  for (size_t k = 0; is_ell && k < arrays->entries; k++) arrays->neighbours[k] = own->held;
  int64_t next = 0;
  for (int slot = 0; slot < plan->slots; slot++) {
    const int site = plan->site_of[slot];
    const bool has_row = site >= 0 && role_of(own, site) != LINE_GHOST;
    place at = place_of(&own->window, MAX(site, 0)), end;
    if (is_ell) next = slot;
    for (int k = table->first[at.basis]; has_row && k < table->first[at.basis + 1]; k++) {
      if (!follow_bond(&own->window, &at, &table->bonds[k], &end)) continue;
      const int other = site_of_place(&own->window, end);
      if (own->species[other] == VACANT) continue;
      arrays->neighbours[next] = plan->slot_of[other];
      if (arrays->classes)
        arrays->classes[next] = coupling_entry(plan->system, &table->bonds[k], own->species[site], own->species[other]);
      next += is_ell ? plan->slots : 1;
    }
    if (!is_ell) arrays->rows[slot + 1] = next;
  }
}

bool bond_arrays_build(bond_arrays *arrays, const layout *plan) {
  *arrays = (bond_arrays){0};
  if (plan->unrolled) return true;
  const size_t rows = plan->format == FORMAT_STENCIL ? (size_t)plan->bases : (size_t)plan->slots;
  arrays->row_count = plan->format == FORMAT_ELL ? 0 : rows + 1;
  arrays->entries = plan->format == FORMAT_CSR ? (size_t)count_bonds(plan->system) : rows * plan->longest_row;
  if (!(arrays->rows = allocate(arrays->row_count, sizeof *arrays->rows)) ||
      !(arrays->neighbours = allocate(arrays->entries, sizeof(int))) ||
      (has_classes(plan) && !(arrays->classes = allocate(arrays->entries, sizeof(int)))))
    return false;
  (plan->format == FORMAT_STENCIL ? fill_stencil : fill_matrix)(arrays, plan);
  return true;
}

void bond_arrays_free(bond_arrays *arrays) {
  free(arrays->rows);
  free(arrays->neighbours);
  free(arrays->classes);
}
