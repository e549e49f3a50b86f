/* Turns the unit cell's bonds and the materials' exchange into the smallest stencil that says the same. */
#include "model.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "common/program.h"

/* A coupling is compared with so many of the first, which finds the repeats in any small stencil. */
enum { SHARED_COUPLINGS = 64 };

/* Of couplings for each pair of materials; 72 bytes each. A table that needs no pairs is as long as its file. */
enum { MAX_PAIRED_COUPLINGS = 2000000 };

/* Wraps a shift into the box. False if the bond always leaves it. */
static bool fit_shift(const structure *atoms, int *shift) {
  for (int d = 0; d < 3; d++) {
    const int cells = atoms->box.cells[d];
    if (!atoms->box.periodic[d] && abs(shift[d]) >= cells) return false;
    if (!atoms->box.periodic[d]) continue;
    shift[d] %= cells;
    if (2 * abs(shift[d]) > cells) shift[d] -= shift[d] > 0 ? cells : -cells;
  }
  return true;
}

static bool find_tensor(const model *system, const cell_bond *link, int own, int other, double *tensor) {
  const structure *atoms = &system->atoms;
  const double *scale = system->all->exchange[link->shell][atoms->material_of[own]][atoms->material_of[other]];
  for (int k = 0; k < 9; k++) {
    tensor[k] = link->tensor[k] / BOHR_MAGNETON;
    if (atoms->cell.absolute) continue;
    if (k % 4 && tensor[k] != 0 && (scale[0] != scale[1] || scale[0] != scale[2]))
      return complain("%s has off-diagonal factors, so each exchange-matrix of %s must be one value, not three",
                      system->all->cell_path, system->all->material_path);
    tensor[k] = tensor[k] * scale[k / 3] + 0;
  }
  return true;
}

static int width_of(const double *tensor) {
  for (int k = 0; k < 9; k++)
    if (k % 4 && tensor[k] != 0) return 9;
  if (tensor[0] != tensor[4] || tensor[0] != tensor[8]) return 3;
  return tensor[0] != 0;
}

/* Writes a bond's tensors after the couplings so far. Gives the width that they need, 0 if all are zero, or -1. */
static int append_tensors(model *system, const cell_bond *link, size_t *capacity) {
  exchange *to = &system->exchange;
  const structure *atoms = &system->atoms;
  if (!reserve(&to->values, capacity, ((size_t)to->couplings + 2) * to->pairs * 9, sizeof *to->values)) return -1;
  int width = 0;
  for (int pair = 0; pair < to->pairs; pair++) {
    double *tensor = to->values + ((size_t)to->couplings * to->pairs + pair) * 9;
    const int own = to->pairs > 1 ? pair / atoms->species_count : atoms->basis_species[link->from];
    const int other = to->pairs > 1 ? pair % atoms->species_count : atoms->basis_species[link->to];
    if (!find_tensor(system, link, own, other, tensor)) return -1;
    if (width_of(tensor) > width) width = width_of(tensor);
  }
  return width;
}

/* The index of the coupling that was just written, or of an earlier one that equals it. */
static int keep_coupling(exchange *to) {
  const size_t size = (size_t)to->pairs * 9;
  for (int i = 0; i < to->couplings && i < SHARED_COUPLINGS; i++)
    if (!memcmp(to->values + i * size, to->values + to->couplings * size, size * sizeof(double))) return i;
  return to->couplings++;
}

/* Adds the zero coupling, and packs each tensor into the width that all fit. */
static void pack_couplings(exchange *to) {
  memset(to->values + (size_t)to->couplings++ * to->pairs * 9, 0, (size_t)to->pairs * 9 * sizeof(double));
  for (size_t entry = 0; entry < (size_t)to->couplings * to->pairs; entry++)
    for (int k = 0; k < to->width; k++)
      to->values[entry * to->width + k] = to->values[entry * 9 + (to->width == 9 ? k : 4 * k)];
}

static bool build_exchange(model *system) {
  const structure *atoms = &system->atoms;
  const unit_cell *cell = &atoms->cell;
  exchange *to = &system->exchange;
  size_t capacity = 0;
  to->width = 1;
  to->pairs = atoms->mixed && !cell->absolute ? atoms->species_count * atoms->species_count : 1;
  if (!(to->first = allocate((size_t)cell->site_count + 1, sizeof *to->first)) ||
      !(to->bonds = allocate(cell->bond_count, sizeof *to->bonds)) ||
      !reserve(&to->values, &capacity, (size_t)to->pairs * 9, sizeof *to->values))
    return false;
  bond *next = to->bonds;
  for (const cell_bond *link = cell->bonds; link < cell->bonds + cell->bond_count; link++) {
    *next = (bond){link->to, {link->shift[0], link->shift[1], link->shift[2]}, 0};
    if (atoms->basis_species[link->from] == VACANT || atoms->basis_species[link->to] == VACANT ||
        !fit_shift(atoms, next->shift))
      continue;
    if (to->pairs > 1 && (int64_t)to->couplings * to->pairs > MAX_PAIRED_COUPLINGS)
      return complain("%s has over %d different couplings, the limit for %d materials that share sites",
                      system->all->cell_path, MAX_PAIRED_COUPLINGS / to->pairs, atoms->species_count);
    const int width = append_tensors(system, link, &capacity);
    if (width < 0) return false;
    if (width == 0) continue;
    if (width > to->width) to->width = width;
    next++->coupling = keep_coupling(to);
    to->first[link->from + 1]++;
  }
  for (int basis = 0; basis < cell->site_count; basis++) to->first[basis + 1] += to->first[basis];
  pack_couplings(to);
  return true;
}

static bool find_reach(model *system) {
  exchange *table = &system->exchange;
  if (!(table->reach = allocate((size_t)system->atoms.box.bases, sizeof *table->reach))) return false;
  for (const bond *link = table->bonds; link < table->bonds + basis_bond_count(system); link++)
    for (int d = 0; d < 3; d++) {
      int *reach = &table->reach[link->to][d][link->shift[d] > 0];
      *reach = MAX(*reach, abs(link->shift[d]));
      table->furthest[d] = MAX(table->furthest[d], *reach);
    }
  return true;
}

/* Heun's method loses the fastest spin waves once they turn by about a radian in a step. */
static void check_time_step(const model *system) {
  const exchange *table = &system->exchange;
  double fastest = 0;
  for (int basis = 0; basis < system->atoms.cell.site_count; basis++) {
    const int species = system->atoms.basis_species[basis];
    if (species == VACANT) continue;
    const material *it = material_of(system, species);
    double energy = 0;
    for (const bond *link = table->bonds + table->first[basis]; link < table->bonds + table->first[basis + 1]; link++)
      energy += fabs(table->values[(size_t)coupling_entry(system, link, species, species) * table->width]);
    const double field = 2 * energy * BOHR_MAGNETON / it->moment;
    fastest = fmax(fastest, GYROMAGNETIC_RATIO * it->relative_gamma * field / hypot(1, it->damping));
  }
  const run_settings *run = &system->all->run;
  if (run->method == METHOD_HEUN && fastest * run->time_step > 1)
    notify(
        "sim:time-step is %g s, in which the exchange turns a spin by up to %.1f radians; results need a shorter one",
        run->time_step, fastest * run->time_step);
}

bool model_build(model *system, settings *all) {
  *system = (model){.all = all};
  if (!all || !structure_build(&system->atoms, all) || !build_exchange(system) || !find_reach(system)) return false;
  check_time_step(system);
  return domain_build(&system->own, &system->atoms, system->exchange.furthest);
}

void model_free(model *system) {
  settings_free(system->all);
  structure_free(&system->atoms);
  free(system->exchange.first);
  free(system->exchange.bonds);
  free(system->exchange.values);
  free(system->exchange.reach);
  domain_free(&system->own);
}

bool add_self_coupling(const model *system, int basis, int species, double tensor[9]) {
  const exchange *table = &system->exchange;
  bool found = false;
  for (const bond *link = table->bonds + table->first[basis]; link < table->bonds + table->first[basis + 1]; link++) {
    if (link->to != basis || link->shift[0] || link->shift[1] || link->shift[2]) continue;
    const double *values = table->values + (size_t)coupling_entry(system, link, species, species) * table->width;
    for (int k = 0; k < 9; k += table->width == 9 ? 1 : 4)
      tensor[k] += values[table->width == 3 ? k / 4 : k % table->width];
    found = true;
  }
  return found;
}

/* One bond of a basis site, along one line of cells. */
static int count_along(const domain *own, const place *line, const bond *link) {
  const lattice *window = &own->window;
  const int y = shifted(window, 1, line->cell[1], link->shift[1]),
            z = shifted(window, 2, line->cell[2], link->shift[2]);
  if (y < 0 || z < 0) return 0;
  const uint8_t *here = own->species + site_of_place(window, *line);
  const uint8_t *there = own->species + site_at(window, 0, y, z, link->to);
  int count = 0;
  for (int x = 0; x < window->cells[0]; x++) {
    const int other = shifted(window, 0, x, link->shift[0]);
    count += other >= 0 && here[x * window->bases] != VACANT && there[other * window->bases] != VACANT;
  }
  return count;
}

int64_t count_bonds(const model *system) {
  const domain *own = &system->own;
  const exchange *table = &system->exchange;
  int64_t count = 0;
  for (int site = 0; site < own->sites; site += line_sites(&own->window)) {
    if (role_of(own, site) == LINE_GHOST) continue;
    for (place line = place_of(&own->window, site); line.basis < own->window.bases; line.basis++)
      for (int k = table->first[line.basis]; k < table->first[line.basis + 1]; k++)
        count += count_along(own, &line, &table->bonds[k]);
  }
  return count;
}
