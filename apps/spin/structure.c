/* Fills the box: its size, the particle's shape, layers and shells, and the spins' first directions. */
#include "structure.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/program.h"

/* In cell edges: an atom this near a boundary is on it, whichever way the arithmetic rounds. */
#define TOLERANCE 1e-9

typedef struct {
  const settings *all;
  double size[3], centre[3];
  int category[MAX_MATERIALS]; /* that each material claims, from 0 */
  int owner[MAX_MATERIALS];    /* each category's material where no height or shell decides, or -1 */
  bool has_heights;
} rules;

/* Why a site is empty, as values beside the materials' indices. */
enum { OUTSIDE = MAX_MATERIALS, UNCLAIMED, UNMATCHED, REMOVED, OUTCOMES };

static bool is_claimed(const rules *rule, int category) {
  for (int i = 0; i < rule->all->material_count; i++)
    if (rule->category[i] == category) return true;
  return false;
}

/* A category that nobody claims goes to the material of its number, unless that one has been given another place. */
static void assign_categories(rules *rule, const unit_cell *cell) {
  const settings *all = rule->all;
  for (int i = 0; i < all->material_count; i++) {
    rule->category[i] = all->materials[i].category ? (int)all->materials[i].category - 1 : 0;
    rule->has_heights |= all->materials[i].has_height;
  }
  for (int site = 0; site < cell->site_count; site++) {
    const int category = cell->sites[site].category;
    const material *namesake = &all->materials[category];
    if (is_claimed(rule, category) || namesake->category || namesake->has_height || namesake->core_shell_size != 1)
      continue;
    rule->category[category] = category;
    notify("%s: material[%d] has no unit-cell-category, and takes the sites of category %d, which VAMPIRE would drop",
           all->material_path, category + 1, category + 1);
  }
  for (int category = 0; category < all->material_count; category++) {
    rule->owner[category] = -1;
    for (int i = 0; i < all->material_count; i++)
      if (rule->category[i] == category && (rule->owner[category] < 0 || i == category)) rule->owner[category] = i;
  }
}

static bool is_in_box(const structure *built, const rules *rule, int axis, double position) {
  return built->periodic[axis] || position < rule->size[axis] - TOLERANCE * built->cell.edge[axis];
}

/* The first of the atoms nearest to the box's centre, which lies within a cell of it. */
static void find_centre(const structure *built, rules *rule) {
  double nearest = INFINITY;
  for (int n = 0; n < 27; n++)
    for (int basis = 0; basis < built->cell.site_count; basis++) {
      place at = {{n % 3 - 1, n / 3 % 3 - 1, n / 9 - 1}, basis};
      double position[3], squared = 0;
      for (int d = 0; d < 3; d++) {
        at.cell[d] += (int)(rule->size[d] / 2 / built->cell.edge[d]);
        position[d] = position_of(built, at, d);
        const bool exists = at.cell[d] >= 0 && at.cell[d] < built->cells[d] && is_in_box(built, rule, d, position[d]);
        squared += exists ? pow(position[d] - rule->size[d] / 2, 2) : INFINITY;
      }
      if (!(squared < nearest * (1 - TOLERANCE))) continue;
      nearest = squared;
      memcpy(rule->centre, position, sizeof position);
    }
}

static int round_axes(const rules *rule) { return rule->all->structure.shape == SHAPE_SPHERE ? 3 : 2; }

static bool size_box(structure *built, rules *rule) {
  const structure_settings *wanted = &rule->all->structure;
  for (int d = 0; d < 3; d++) {
    built->periodic[d] = wanted->periodic[d];
    built->cells[d] = (int)fmax(1, ceil(wanted->system_size[d] / built->cell.edge[d] - TOLERANCE));
    rule->size[d] = built->periodic[d] ? built->cells[d] * built->cell.edge[d] : wanted->system_size[d];
  }
  if (wanted->shape != SHAPE_FULL) find_centre(built, rule);
  for (int d = 0; wanted->shape != SHAPE_FULL && d < round_axes(rule); d++) {
    const double low = (rule->centre[d] - wanted->particle_size / 2) / built->cell.edge[d] - 1 - TOLERANCE;
    const double high = (rule->centre[d] + wanted->particle_size / 2) / built->cell.edge[d] + TOLERANCE;
    if (built->periodic[d]) continue;
    built->origin[d] = (int)fmax(0, ceil(low));
    built->cells[d] = (int)fmin(built->cells[d], floor(high) + 1) - built->origin[d];
  }
  const double sites = (double)built->cells[0] * built->cells[1] * built->cells[2] * built->cell.site_count;
  if (sites > INT_MAX)
    return complain("the box of %d x %d x %d cells has %.3g sites, but the limit is %d", built->cells[0],
                    built->cells[1], built->cells[2], sites, INT_MAX);
  built->sites = (int)sites;
  return true;
}

static int choose_material(const structure *built, const rules *rule, place at) {
  const settings *all = rule->all;
  const bool is_particle = all->structure.shape != SHAPE_FULL;
  double position[3], squared = 0;
  for (int d = 0; d < 3; d++) {
    position[d] = position_of(built, at, d);
    if (!is_in_box(built, rule, d, position[d])) return OUTSIDE;
    if (is_particle && d < round_axes(rule)) squared += pow(position[d] - rule->centre[d], 2);
  }
  const double radius_squared = pow(all->structure.particle_size / 2, 2) * (1 + TOLERANCE);
  const int category = built->cell.sites[at.basis].category;
  if (squared > radius_squared) return OUTSIDE;
  if (rule->owner[category] < 0) return UNCLAIMED;
  if (!is_particle && !rule->has_heights) return rule->owner[category];
  const double height = position[2] + TOLERANCE * built->cell.edge[2];
  int chosen = UNMATCHED;
  for (int i = 0; i < all->material_count; i++) {
    const material *it = &all->materials[i];
    const bool below_top = it->maximum_height == 1 || height < it->maximum_height * rule->size[2];
    if (rule->category[i] != category || height < it->minimum_height * rule->size[2] || !below_top) continue;
    if (is_particle && (squared > radius_squared * pow(it->core_shell_size, 2) ||
                        (chosen != UNMATCHED && it->core_shell_size >= all->materials[chosen].core_shell_size)))
      continue;
    chosen = i;
  }
  return chosen;
}

static void report(const settings *all, const int *counts) {
  if (counts[UNCLAIMED]) notify("%d sites stay empty: no material has their unit-cell-category", counts[UNCLAIMED]);
  if (counts[UNMATCHED])
    notify("%d sites stay empty: no material's heights and core-shell-size include them", counts[UNMATCHED]);
  if (counts[REMOVED]) notify("%d non-magnetic atoms are removed", counts[REMOVED]);
  for (int i = 0; i < all->material_count; i++) {
    if (!counts[i] && all->materials[i].magnetism != NON_MAGNETIC_REMOVED) notify("material[%d] has no atoms", i + 1);
    if (all->materials[i].core_shell_size != 1 && all->structure.shape == SHAPE_FULL)
      notify("material[%d]:core-shell-size has no effect without create:sphere or create:cylinder", i + 1);
  }
}

/* Turns the sites' materials into species. */
static void number_species(structure *built, const settings *all, const int *counts) {
  uint8_t species_of[OUTCOMES];
  memset(species_of, VACANT, sizeof species_of);
  memset(built->basis_species, VACANT, (size_t)built->cell.site_count);
  for (int i = 0; i < all->material_count; i++) {
    if (!counts[i]) continue;
    built->material_of[built->species_count] = i;
    built->atoms += built->atoms_of[built->species_count] = counts[i];
    species_of[i] = (uint8_t)built->species_count++;
  }
  place at = {0};
  for (int site = 0; site < built->sites; site++, next_place(built, &at)) {
    const uint8_t species = built->species[site] = species_of[built->species[site]];
    if (species == VACANT) continue;
    if (built->basis_species[at.basis] == VACANT) built->basis_species[at.basis] = species;
    built->mixed |= built->basis_species[at.basis] != species;
  }
}

bool structure_build(structure *built, const settings *all) {
  *built = (structure){0};
  rules rule = {.all = all};
  if (!cell_build(&built->cell, all) || !size_box(built, &rule) ||
      !(built->species = allocate((size_t)built->sites, 1)) ||
      !(built->basis_species = allocate((size_t)built->cell.site_count, 1)))
    return false;
  assign_categories(&rule, &built->cell);
  int counts[OUTCOMES] = {0};
  place at = {0};
  for (int site = 0; site < built->sites; site++, next_place(built, &at)) {
    int outcome = choose_material(built, &rule, at);
    if (outcome < OUTSIDE && all->materials[outcome].magnetism == NON_MAGNETIC_REMOVED) outcome = REMOVED;
    counts[built->species[site] = (uint8_t)outcome]++;
  }
  report(all, counts);
  number_species(built, all, counts);
  return built->atoms || complain("the system has no atoms");
}

void structure_free(structure *built) {
  cell_free(&built->cell);
  free(built->species);
  free(built->basis_species);
}

/* ---- Directions ---- */

enum { FOR_SPINS, FOR_AXES, FOR_GRAINS };

/* SplitMix64's output for a counter. */
static uint64_t scramble(uint64_t counter) {
  uint64_t bits = (counter + 1) * 0x9e3779b97f4a7c15U;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
  return bits ^ bits >> 31;
}

static void random_direction(const settings *all, int purpose, int index, double *vector) {
  const uint64_t bits = scramble(scramble((uint64_t)all->structure.spin_seed << 2 | purpose) + (uint64_t)index);
  const double z = ((double)(bits >> 32) + 0.5) * 0x1p-31 - 1, angle = (uint32_t)bits * 0x1p-31 * M_PI;
  vector[0] = sqrt(1 - z * z) * cos(angle);
  vector[1] = sqrt(1 - z * z) * sin(angle);
  vector[2] = z;
}

/* The whole system is one grain. */
void common_easy_axis(const settings *all, int index, double *axis) {
  const direction *given = &all->materials[index].easy_axis;
  memcpy(axis, given->vector, sizeof given->vector);
  if (given->kind == DIRECTION_RANDOM_GRAIN) random_direction(all, FOR_GRAINS, 0, axis);
}

static double *directions(const structure *of, const settings *all, int purpose) {
  double *vectors = allocate((size_t)of->atoms, 3 * sizeof *vectors), *next = vectors;
  for (int site = 0; vectors && site < of->sites; site++) {
    if (of->species[site] == VACANT) continue;
    const int index = of->material_of[of->species[site]];
    const material *it = &all->materials[index];
    if ((purpose == FOR_SPINS ? it->initial_spin : it->easy_axis).kind == DIRECTION_RANDOM)
      random_direction(all, purpose, site, next);
    else if (purpose == FOR_SPINS)
      memcpy(next, it->initial_spin.vector, 3 * sizeof *next);
    else
      common_easy_axis(all, index, next);
    next += 3;
  }
  return vectors;
}

double *initial_spins(const structure *of, const settings *all) { return directions(of, all, FOR_SPINS); }
double *easy_axes(const structure *of, const settings *all) { return directions(of, all, FOR_AXES); }
