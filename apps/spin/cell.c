/* The built-in cubic lattices, and their shells of neighbours. */
#include "cell.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/program.h"

/* Positions are in half edges, so squared distances are whole and shells are told apart exactly. */
static const struct {
  int count, nearest_squared, halves[4][3];
} lattices[] = {[CRYSTAL_SC] = {1, 4, {{0, 0, 0}}},
                [CRYSTAL_BCC] = {2, 3, {{0, 0, 0}, {1, 1, 1}}},
                [CRYSTAL_FCC] = {4, 2, {{0, 0, 0}, {1, 1, 0}, {1, 0, 1}, {0, 1, 1}}}};

/* Leaves each bond's squared length in its `shell`. */
static bool find_bonds(unit_cell *cell, int crystal, int limit) {
  const int reach = (int)sqrt(limit) / 2 + 1, span = 2 * reach + 1, count = lattices[crystal].count;
  size_t capacity = 0;
  for (int pair = 0; pair < count * count; pair++)
    for (int n = 0; n < span * span * span; n++) {
      cell_bond bond = {.from = pair / count,
                        .to = pair % count,
                        .shift = {n % span - reach, n / span % span - reach, n / span / span - reach},
                        .tensor = {[0] = 1, [4] = 1, [8] = 1}};
      for (int d = 0; d < 3; d++) {
        const int apart =
            2 * bond.shift[d] + lattices[crystal].halves[bond.to][d] - lattices[crystal].halves[bond.from][d];
        bond.shell += apart * apart;
      }
      if (bond.shell == 0 || bond.shell > limit) continue;
      if (!reserve(&cell->bonds, &capacity, cell->bond_count + 1, sizeof bond)) return false;
      cell->bonds[cell->bond_count++] = bond;
    }
  return true;
}

/* Turns squared lengths into shells, and drops the bonds beyond the last that a material can name. Gives the number of
 * shells, or 0 on failure. */
static int number_shells(unit_cell *cell, int limit, bool by_shell) {
  int *rank = allocate((size_t)limit + 1, sizeof *rank), shells = 0;
  if (!rank) return 0;
  for (size_t k = 0; k < cell->bond_count; k++) rank[cell->bonds[k].shell] = 1;
  for (int squared = 0; squared <= limit; squared++)
    if (rank[squared]) rank[squared] = shells++;
  size_t kept = 0;
  for (size_t k = 0; k < cell->bond_count; k++) {
    cell->bonds[k].shell = by_shell ? rank[cell->bonds[k].shell] : 0;
    if (cell->bonds[k].shell < MAX_SHELLS) cell->bonds[kept++] = cell->bonds[k];
  }
  cell->bond_count = kept;
  free(rank);
  return shells;
}

static bool check_shells(const settings *all, int shells) {
  for (int shell = 1; shell < MAX_SHELLS; shell++) {
    if (!shell_has_exchange(all, shell)) continue;
    if (all->cell_path || !all->structure.by_shell)
      return complain("%s has exchange for shell %d, which needs a built-in lattice and exchange:function = shell",
                      all->material_path, shell + 1);
    if (shell >= shells)
      notify("%s has exchange for shell %d, which lies beyond exchange:interaction-range and is left out",
             all->material_path, shell + 1);
  }
  return true;
}

static bool build_lattice(unit_cell *cell, const settings *all) {
  const structure_settings *wanted = &all->structure;
  const int limit = (int)(pow(1.000001 * wanted->interaction_range, 2) * lattices[wanted->crystal].nearest_squared);
  memcpy(cell->edge, wanted->cell_size, sizeof cell->edge);
  cell->site_count = lattices[wanted->crystal].count;
  if (wanted->sublattice_materials && all->material_count < cell->site_count)
    return complain("create:crystal-sublattice-materials needs %d materials, but %s has %d", cell->site_count,
                    all->material_path, all->material_count);
  if (!(cell->sites = allocate((size_t)cell->site_count, sizeof *cell->sites))) return false;
  for (int i = 0; i < cell->site_count; i++) {
    for (int d = 0; d < 3; d++) cell->sites[i].fraction[d] = lattices[wanted->crystal].halves[i][d] / 2.0;
    cell->sites[i].category = wanted->sublattice_materials ? i : 0;
  }
  const int shells = find_bonds(cell, wanted->crystal, limit) ? number_shells(cell, limit, wanted->by_shell) : 0;
  return shells && check_shells(all, shells);
}

bool cell_build(unit_cell *cell, const settings *all) {
  *cell = (unit_cell){0};
  if (!all->cell_path) return build_lattice(cell, all);
  if (!ucf_read(cell, all)) return false;
  if (all->structure.interaction_range != 1 || all->structure.by_shell)
    notify("%s lists the bonds, so exchange:interaction-range and exchange:function are not used", all->cell_path);
  if (cell->absolute && shell_has_exchange(all, 0))
    notify("%s gives the exchange in joules, so the exchange-matrix of %s is not used", all->cell_path,
           all->material_path);
  return cell->absolute || check_shells(all, 1);
}

void cell_free(unit_cell *cell) {
  free(cell->sites);
  free(cell->bonds);
}
