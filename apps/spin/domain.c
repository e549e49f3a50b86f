/* Cuts the box among the ranks, and fills this rank's window. */
#include "domain.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "common/program.h"
#include "common/ranks.h"

/* A ghost is only copied, and counts as a quarter of an atom. */
static double weighted_length(const lattice *box, const int *reach, int axis, int cuts) {
  return ceil((double)box->cells[axis] / cuts) + (cuts > 1 ? 2 * 0.25 * reach[axis] : 0);
}

/* The factors of the number of ranks that give the busiest rank the least to do. */
static void choose_cuts(domain *own, const lattice *box, const int *reach) {
  double least = INFINITY;
  for (int across = 1; across <= rank_count(); across++) {
    const int slabs = rank_count() / across;
    const double lines = weighted_length(box, reach, 1, across) * weighted_length(box, reach, 2, slabs);
    if (across * slabs != rank_count() || lines >= least) continue;
    least = lines;
    memcpy(own->cuts, (int[]){1, across, slabs}, sizeof own->cuts);
  }
  for (int d = 0; d < 3; d++) own->depth[d] = own->cuts[d] > 1 ? reach[d] : 0;
}

/* Cuts the planes from `low` to before `high` along an axis, into pieces of about as many atoms. */
static bool cut_evenly(const structure *whole, int low, int high, int axis, int pieces, int64_t *starts) {
  const int *cells = whole->box.cells;
  double *weights = allocate((size_t)cells[axis], sizeof *weights);
  if (!weights) return false;
  for (int64_t z = low; z < high; z++)
    for (int y = 0; y < cells[1]; y++) weights[axis == 1 ? y : z] += whole->line_atoms[z * cells[1] + y];
  split_by_weight(weights, cells[axis], pieces, starts);
  free(weights);
  return true;
}

static bool find_shares(domain *own, const structure *whole) {
  const int across = own->cuts[1], slabs = own->cuts[2];
  int64_t *z = allocate((size_t)slabs + across + 2, sizeof *z);
  region *next = own->shares = allocate((size_t)rank_count(), sizeof *own->shares);
  bool good = z && next && cut_evenly(whole, 0, whole->box.cells[2], 2, slabs, z);
  for (int slab = 0; good && slab < slabs; slab++) {
    int64_t *y = z + slabs + 1;
    good = cut_evenly(whole, (int)z[slab], (int)z[slab + 1], 1, across, y);
    for (int i = 0; i < across; i++)
      *next++ = (region){{0, (int)y[i], (int)z[slab]}, {whole->box.cells[0], (int)y[i + 1], (int)z[slab + 1]}};
  }
  free(z);
  return good;
}

region domain_window(const domain *own, const structure *whole, int rank) {
  region grown = own->shares[rank];
  for (int d = 0; d < 3 && !is_empty(&own->shares[rank]); d++) {
    const int beyond = whole->box.periodic[d] ? own->depth[d] : 0;
    grown.low[d] = MAX(grown.low[d] - own->depth[d], -beyond);
    grown.high[d] = MIN(grown.high[d] + own->depth[d], whole->box.cells[d] + beyond);
  }
  return grown;
}

place place_in_box(const domain *own, const structure *whole, int site) {
  place at = place_of(&own->window, site);
  for (int d = 0; d < 3; d++) at.cell[d] = shifted(&whole->box, d, at.cell[d], own->first[d]);
  return at;
}

/* The cell is counted from the box's corner, and not wrapped. */
static int find_role(const domain *own, const region *window, const int *cell) {
  const region *share = &own->shares[rank_index()];
  int role = LINE_INNER;
  for (int d = 1; d < 3; d++) {
    if (cell[d] < share->low[d] || cell[d] >= share->high[d]) return LINE_GHOST;
    if ((window->low[d] < share->low[d] && cell[d] < share->low[d] + own->depth[d]) ||
        (window->high[d] > share->high[d] && cell[d] >= share->high[d] - own->depth[d]))
      role = LINE_EDGE;
  }
  return role;
}

/* An empty share gets a window of one vacant line, so that nothing else needs a case for it. */
static bool fill_window(domain *own, const structure *whole) {
  const region window = domain_window(own, whole, rank_index());
  double sites = own->window.bases = whole->box.bases;
  for (int d = 0; d < 3; d++) {
    own->first[d] = is_empty(&window) ? 0 : window.low[d];
    own->window.periodic[d] = whole->box.periodic[d] && own->cuts[d] == 1;
    sites *= own->window.cells[d] = d && is_empty(&window) ? 1 : window.high[d] - window.low[d];
  }
  if (sites > INT_MAX) return complain("a rank would hold %.3g sites, but the limit is %d; use more", sites, INT_MAX);
  own->sites = (int)sites;
  const int length = line_sites(&own->window), lines = own->sites / length;
  if (!(own->species = allocate((size_t)own->sites, 1)) || !(own->roles = allocate((size_t)lines, 1))) return false;
  if (is_empty(&window)) memset(own->species, VACANT, (size_t)length);
  for (int line = 0; line < lines && !is_empty(&window); line++) {
    const place at = place_in_box(own, whole, line * length);
    const int cell[] = {0, own->first[1] + line % own->window.cells[1], own->first[2] + line / own->window.cells[1]};
    const int atoms = whole->line_atoms[(int64_t)at.cell[2] * whole->box.cells[1] + at.cell[1]];
    structure_line(whole, at.cell[1], at.cell[2], own->species + line * length);
    own->roles[line] = (uint8_t)find_role(own, &window, cell);
    own->held += atoms;
    if (own->roles[line] != LINE_GHOST) own->atoms += atoms;
  }
  return true;
}

/* A slab's atoms are one run. If slabs are cut too, each plane is a run of each rank. */
static bool find_runs(domain *own, const structure *whole) {
  const region *share = &own->shares[rank_index()];
  const int *atoms = whole->line_atoms;
  own->run_count = own->cuts[1] > 1 ? whole->box.cells[2] : 1;
  if (!(own->runs = allocate((size_t)own->run_count, sizeof *own->runs))) return false;
  int64_t before = 0;
  for (int z = 0; z < share->high[2]; z++)
    for (int y = 0; y < whole->box.cells[1]; y++, before += *atoms++) {
      if (z < share->low[2] || y < share->low[1] || y >= share->high[1]) continue;
      atom_run *run = &own->runs[z % own->run_count];
      if (!run->count) run->first = before;
      run->count += *atoms;
    }
  return true;
}

bool domain_build(domain *own, const structure *whole, const int *reach) {
  *own = (domain){0};
  choose_cuts(own, &whole->box, reach);
  return find_shares(own, whole) && fill_window(own, whole) && find_runs(own, whole);
}

void domain_free(domain *own) {
  free(own->shares);
  free(own->species);
  free(own->roles);
  free(own->runs);
}

bool domain_funnel(const domain *own, const void *records, size_t size,
                   bool (*take)(void *context, const void *records, size_t count), void *context) {
  const char *next = records;
  for (const atom_run *run = own->runs; run < own->runs + own->run_count; next += (size_t)run++->count * size)
    if (!ranks_funnel(next, size, (size_t)run->count, take, context)) return false;
  return true;
}
