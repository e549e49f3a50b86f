/* Fills the box: its size, the particle's shape, layers and shells. */
#include "structure.h"

#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "common/program.h"
#include "common/ranks.h"

/* In cell edges: an atom this near a boundary is on it, whichever way the arithmetic rounds. */
#define TOLERANCE 1e-9

/* Why a site is empty, as values beside the materials' indices. */
enum { OUTSIDE = MAX_MATERIALS, UNCLAIMED, UNMATCHED, REMOVED, OUTCOMES };

typedef struct rules {
  const settings *all;
  double size[3], centre[3];
  int category[MAX_MATERIALS]; /* that each material claims, from 0 */
  int owner[MAX_MATERIALS];    /* each category's material where no height or shell decides, or -1 */
  bool has_heights;
  uint8_t species_of[OUTCOMES];
} rules;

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
  return built->box.periodic[axis] || position < rule->size[axis] - TOLERANCE * built->cell.edge[axis];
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
        position[d] = position_of(built, &at, d);
        const bool exists =
            at.cell[d] >= 0 && at.cell[d] < built->box.cells[d] && is_in_box(built, rule, d, position[d]);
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
    built->box.periodic[d] = wanted->periodic[d];
    built->box.cells[d] = (int)fmax(1, ceil(wanted->system_size[d] / built->cell.edge[d] - TOLERANCE));
    rule->size[d] = built->box.periodic[d] ? built->box.cells[d] * built->cell.edge[d] : wanted->system_size[d];
  }
  if (wanted->shape != SHAPE_FULL) find_centre(built, rule);
  for (int d = 0; wanted->shape != SHAPE_FULL && d < round_axes(rule); d++) {
    const double low = (rule->centre[d] - wanted->particle_size / 2) / built->cell.edge[d] - 1 - TOLERANCE;
    const double high = (rule->centre[d] + wanted->particle_size / 2) / built->cell.edge[d] + TOLERANCE;
    if (built->box.periodic[d]) continue;
    built->origin[d] = (int)fmax(0, ceil(low));
    built->box.cells[d] = (int)fmin(built->box.cells[d], floor(high) + 1) - built->origin[d];
  }
  const double sites = (double)built->box.cells[0] * built->box.cells[1] * built->box.cells[2] * built->cell.site_count;
  if (sites > (double)INT_MAX * rank_count())
    return complain("the box of %d x %d x %d cells has %.3g sites, but the limit is %d for each rank",
                    built->box.cells[0], built->box.cells[1], built->box.cells[2], sites, INT_MAX);
  if (sites / built->box.cells[2] > INT_MAX)
    return complain("a plane of %d x %d cells has %.3g sites, but the limit is %d", built->box.cells[0],
                    built->box.cells[1], sites / built->box.cells[2], INT_MAX);
  built->box.bases = built->cell.site_count;
  built->sites = (int64_t)sites;
  return true;
}

static int choose_material(const structure *built, const rules *rule, const place *at) {
  const settings *all = rule->all;
  const bool is_particle = all->structure.shape != SHAPE_FULL;
  double position[3], squared = 0;
  for (int d = 0; d < 3; d++) {
    position[d] = position_of(built, at, d);
    if (!is_in_box(built, rule, d, position[d])) return OUTSIDE;
    if (is_particle && d < round_axes(rule)) squared += pow(position[d] - rule->centre[d], 2);
  }
  const double radius_squared = pow(all->structure.particle_size / 2, 2) * (1 + TOLERANCE);
  const int category = built->cell.sites[at->basis].category;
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

static int outcome_at(const structure *built, const place *at) {
  const int chosen = choose_material(built, built->rules, at);
  return chosen < OUTSIDE && built->rules->all->materials[chosen].magnetism == NON_MAGNETIC_REMOVED ? REMOVED : chosen;
}

/* How many cells of a line are alike, from one on. Without a particle all are but the last two, which the box may cut.
 */
static int cells_alike(const structure *built, int x) {
  return x == 0 && built->rules->all->structure.shape == SHAPE_FULL ? MAX(built->box.cells[0] - 2, 1) : 1;
}

static void report(const settings *all, const int64_t *counts) {
  static const char *const reasons[] = {"sites stay empty: no material has their unit-cell-category",
                                        "sites stay empty: no material's heights and core-shell-size include them",
                                        "non-magnetic atoms are removed"};
  for (int outcome = UNCLAIMED; outcome < OUTCOMES; outcome++)
    if (counts[outcome]) notify("%" PRId64 " %s", counts[outcome], reasons[outcome - UNCLAIMED]);
  for (int i = 0; i < all->material_count; i++) {
    if (!counts[i] && all->materials[i].magnetism != NON_MAGNETIC_REMOVED) notify("material[%d] has no atoms", i + 1);
    if (all->materials[i].core_shell_size != 1 && all->structure.shape == SHAPE_FULL)
      notify("material[%d]:core-shell-size has no effect without create:sphere or create:cylinder", i + 1);
  }
}

static void number_species(structure *built, const int64_t *counts) {
  uint8_t *species_of = built->rules->species_of;
  memset(species_of, VACANT, OUTCOMES);
  for (int i = 0; i < built->rules->all->material_count; i++) {
    if (!counts[i]) continue;
    built->material_of[built->species_count] = i;
    built->atoms += built->atoms_of[built->species_count] = counts[i];
    species_of[i] = (uint8_t)built->species_count++;
  }
}

/* Each rank looks at its share of the lines. `lowest` and `highest` get the materials of each basis site. */
static void take_census(structure *built, int64_t *counts, uint8_t *lowest, uint8_t *highest) {
  const lattice *box = &built->box;
  const int64_t lines = (int64_t)box->cells[1] * box->cells[2];
  const int64_t end = split_start(lines, rank_count(), rank_index() + 1);
  memset(lowest, OUTSIDE, (size_t)box->bases);
  for (int64_t line = split_start(lines, rank_count(), rank_index()); line < end; line++) {
    place at = {{0, (int)(line % box->cells[1]), (int)(line / box->cells[1])}, 0};
    for (int length; at.cell[0] < box->cells[0]; at.cell[0] += length)
      for (at.basis = 0, length = cells_alike(built, at.cell[0]); at.basis < box->bases; at.basis++) {
        const uint8_t outcome = (uint8_t)outcome_at(built, &at);
        counts[outcome] += length;
        if (outcome >= OUTSIDE) continue;
        built->line_atoms[line] += length;
        lowest[at.basis] = MIN(lowest[at.basis], outcome);
        highest[at.basis] = MAX(highest[at.basis], outcome);
      }
  }
  ranks_reduce(RANKS_SUM, WEFT_I64, counts, OUTCOMES);
  ranks_reduce(RANKS_SUM, WEFT_I32, built->line_atoms, (size_t)lines);
  ranks_reduce(RANKS_MIN, WEFT_U8, lowest, (size_t)box->bases);
  ranks_reduce(RANKS_MAX, WEFT_U8, highest, (size_t)box->bases);
}

bool structure_build(structure *built, const settings *all) {
  *built = (structure){.rules = allocate(1, sizeof(rules))};
  if (!built->rules) return false;
  built->rules->all = all;
  if (!cell_build(&built->cell, all) || !size_box(built, built->rules) ||
      !(built->line_atoms = allocate((size_t)built->box.cells[1] * built->box.cells[2], sizeof(int))) ||
      !(built->basis_species = allocate((size_t)built->box.bases, 2)))
    return false;
  assign_categories(built->rules, &built->cell);
  int64_t counts[OUTCOMES] = {0};
  uint8_t *lowest = built->basis_species, *highest = lowest + built->box.bases;
  take_census(built, counts, lowest, highest);
  report(all, counts);
  number_species(built, counts);
  for (int basis = 0; basis < built->box.bases; basis++) {
    built->mixed |= lowest[basis] < highest[basis];
    built->basis_species[basis] = built->rules->species_of[lowest[basis]];
  }
  return built->atoms || complain("the system has no atoms");
}

void structure_free(structure *built) {
  cell_free(&built->cell);
  free(built->line_atoms);
  free(built->basis_species);
  free(built->rules);
}

void structure_line(const structure *of, int y, int z, uint8_t *species) {
  const size_t bases = (size_t)of->box.bases;
  for (int x = 0, length; x < of->box.cells[0]; x += length, species += length * bases) {
    length = cells_alike(of, x);
    for (int basis = 0; basis < of->box.bases; basis++)
      species[basis] = of->rules->species_of[outcome_at(of, &(place){{x, y, z}, basis})];
    for (size_t done = bases; done < length * bases; done *= 2)
      memcpy(species + done, species, MIN(done, length * bases - done));
  }
}
