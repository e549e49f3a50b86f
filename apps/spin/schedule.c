/* Deals the occupied tiles of a layout to groups, and lists the periodic copies that each group keeps up to date. */
#include <stdlib.h>
#include <sys/param.h>

#include "common/program.h"
#include "layout.h"

/* A tile starts as near to its first atom as a line of the cache allows, which spares lanes at a particle's edge. */
enum { ALIGNMENT = 8 };

/* A tile's place among the slots of a basis site, after the block that holds its first cell. */
typedef struct {
  int64_t block;
  int start;
} candidate;

static int compare_candidates(const void *first, const void *second) {
  const candidate *a = first, *b = second;
  return a->block != b->block ? (a->block > b->block) - (a->block < b->block) : a->start - b->start;
}

static uint32_t mask_of(const layout *plan, int start, const int *colours, int colour) {
  uint32_t mask = 0;
  for (int lane = 0; lane < plan->shape.tile; lane++) {
    const int site = plan->site_of[start + lane];
    mask |= (uint32_t)(site >= 0 && (!colours || colours[site] == colour)) << lane;
  }
  return mask;
}

static int64_t block_of(const layout *plan, int start) {
  const int cell = start - plan->margin, line = cell / plan->pitch[0], *size = plan->shape.block;
  if (plan->format != FORMAT_STENCIL || !plan->listed) return 0;
  const int64_t rows = (int64_t)(line / plan->pitch[1] / size[2]) * plan->pitch[1] + line % plan->pitch[1] / size[1];
  return rows * plan->pitch[0] + cell % plan->pitch[0] / size[0];
}

static bool add_images(schedule *list, const layout *plan, int slot, int item) {
  const structure *atoms = &plan->system->atoms;
  const place at = place_of(atoms, plan->site_of[slot]);
  int low[3], high[3];
  for (int d = 0; d < 3; d++) {
    low[d] = -(atoms->periodic[d] && at.cell[d] >= atoms->cells[d] - plan->halo[at.basis][d][0]);
    high[d] = atoms->periodic[d] && at.cell[d] < plan->halo[at.basis][d][1];
  }
  for (int z = low[2]; z <= high[2]; z++)
    for (int y = low[1]; y <= high[1]; y++)
      for (int x = low[0]; x <= high[0]; x++) {
        const bond around = {at.basis, {x * atoms->cells[0], y * atoms->cells[1], z * atoms->cells[2]}, 0};
        if (!x && !y && !z) continue;
        if (!reserve(&list->images, &list->image_capacity, list->image_count + 1, sizeof(image))) return false;
        list->images[list->image_count++] = (image){slot, slot + bond_offset(plan, at.basis, &around), item};
      }
  return true;
}

/* A short row is filled up with empty tiles. An empty row is kept only where a kernel finds rows by counting. */
static bool add_row(schedule *list, const layout *plan, const candidate *starts, size_t count, int basis,
                    const int *colours, int colour) {
  const size_t length = (size_t)plan->shape.tiles;
  if (!reserve(&list->tiles, &list->tile_capacity, (list->rows + 1) * length, sizeof(tile)) ||
      !reserve(&list->image_rows, &list->row_capacity, list->rows + 2, sizeof(int)))
    return false;
  tile *row = list->tiles + list->rows * length;
  bool occupied = false;
  list->image_rows[list->rows] = (int)list->image_count;
  for (size_t i = 0; i < length; i++) {
    const int start = basis * plan->basis_slots + starts[MIN(i, count - 1)].start;
    const uint32_t mask = i < count ? mask_of(plan, start, colours, colour) : 0;
    row[i] = MAKE_TILE(start, mask);
    occupied |= mask != 0;
    for (int lane = 0; plan->has_images && lane < plan->shape.tile; lane++)
      if (mask >> lane & 1 && !add_images(list, plan, start + lane, (int)i * plan->shape.tile + lane)) return false;
  }
  list->image_rows[list->rows + 1] = (int)list->image_count;
  list->rows += occupied || (!colours && plan->joined);
  return true;
}

bool schedule_add(schedule *list, const layout *plan, const int *colours, int colour) {
  candidate *starts = allocate((size_t)(plan->basis_slots / plan->shape.tile), sizeof *starts);
  size_t count = 0;
  bool good = starts;
  for (int start = plan->margin; good && start <= plan->basis_slots - plan->shape.tile;) {
    uint32_t mask = 0;
    for (int basis = 0; basis < plan->bases; basis++)
      mask |= mask_of(plan, basis * plan->basis_slots + start, colours, colour);
    const int empty = mask ? __builtin_ctz(mask) / ALIGNMENT * ALIGNMENT : plan->shape.tile;
    if (!empty) starts[count++] = (candidate){block_of(plan, start), start};
    start += empty ? empty : plan->shape.tile;
  }
  if (good) qsort(starts, count, sizeof *starts, compare_candidates);
  for (size_t first = 0; good && first < count; first += (size_t)plan->shape.tiles)
    for (int basis = 0; good && basis < plan->bases; basis++)
      good = add_row(list, plan, starts + first, count - first, basis, colours, colour);
  free(starts);
  return good;
}

void schedule_free(schedule *list) {
  free(list->tiles);
  free(list->image_rows);
  free(list->images);
  *list = (schedule){0};
}
