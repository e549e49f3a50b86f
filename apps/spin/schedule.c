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

typedef struct {
  int colour, role;
} selection;

static bool has_ghosts(const layout *plan) { return plan->system->own.depth[1] || plan->system->own.depth[2]; }

static bool is_selected(const layout *plan, int site, selection wanted) {
  return (wanted.colour == ANY_COLOUR || plan->colours[site] == wanted.colour) &&
         (!has_ghosts(plan) || role_of(&plan->system->own, site) == wanted.role);
}

static uint32_t mask_of(const layout *plan, int start, selection wanted) {
  uint32_t mask = 0;
  for (int lane = 0; lane < plan->shape.tile; lane++) {
    const int site = plan->site_of[start + lane];
    mask |= (uint32_t)(site >= 0 && is_selected(plan, site, wanted)) << lane;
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
  int slots[MOST_IMAGES];
  const size_t count = (size_t)find_images(plan, slot, slots);
  if (!reserve(&list->images, &list->image_capacity, list->image_count + count, sizeof(image))) return false;
  for (size_t i = 0; i < count; i++) list->images[list->image_count++] = (image){slot, slots[i], item};
  return true;
}

/* A short row is filled up with empty tiles. An empty row is kept only where a kernel finds rows by counting. */
static bool add_row(schedule *list, const layout *plan, const candidate *starts, size_t count, int basis,
                    selection wanted) {
  const size_t length = (size_t)plan->shape.tiles;
  if (!reserve(&list->tiles, &list->tile_capacity, (list->rows + 1) * length, sizeof(tile)) ||
      !reserve(&list->image_rows, &list->row_capacity, list->rows + 2, sizeof(int)))
    return false;
  tile *row = list->tiles + list->rows * length;
  bool occupied = false;
  list->image_rows[list->rows] = (int)list->image_count;
  for (size_t i = 0; i < length; i++) {
    const int start = basis * plan->basis_slots +
                      (plan->shape.run ? starts->start + (int)i * plan->shape.tile : starts[MIN(i, count - 1)].start);
    const uint32_t mask = plan->shape.run || i < count ? mask_of(plan, start, wanted) : 0;
    row[i] = MAKE_TILE(start, mask);
    occupied |= mask != 0;
    for (int lane = 0; plan->has_images && lane < plan->shape.tile; lane++)
      if (mask >> lane & 1 && !add_images(list, plan, start + lane, (int)i * plan->shape.tile + lane)) return false;
  }
  list->image_rows[list->rows + 1] = (int)list->image_count;
  list->rows += occupied || (wanted.colour == ANY_COLOUR && plan->joined);
  return true;
}

static bool add_rows(schedule *list, const layout *plan, selection wanted) {
  candidate *starts = allocate((size_t)(plan->basis_slots / plan->shape.tile), sizeof *starts);
  size_t count = 0;
  bool good = starts;
  for (int start = plan->margin; good && start <= plan->basis_slots - stretch_of(&plan->shape);) {
    uint32_t mask = 0;
    for (int basis = 0; basis < plan->bases; basis++) mask |= mask_of(plan, basis * plan->basis_slots + start, wanted);
    const int empty = mask ? __builtin_ctz(mask) / ALIGNMENT * ALIGNMENT : plan->shape.tile;
    if (!empty) starts[count++] = (candidate){block_of(plan, start), start};
    start += empty ? empty : stretch_of(&plan->shape);
  }
  if (good) qsort(starts, count, sizeof *starts, compare_candidates);
  for (size_t first = 0; good && first < count; first += plan->shape.run ? 1 : (size_t)plan->shape.tiles)
    for (int basis = 0; good && basis < plan->bases; basis++)
      good = add_row(list, plan, starts + first, count - first, basis, wanted);
  free(starts);
  return good;
}

bool schedule_add(schedule *list, const layout *plan, int colour, size_t starts[3]) {
  starts[LINE_EDGE] = list->rows;
  if (has_ghosts(plan) && !add_rows(list, plan, (selection){colour, LINE_EDGE})) return false;
  starts[LINE_INNER] = list->rows;
  if (!add_rows(list, plan, (selection){colour, LINE_INNER})) return false;
  starts[LINE_INNER + 1] = list->rows;
  return true;
}

bool schedule_reach(const schedule *list, const layout *plan, int *reach) {
  const lattice *window = &plan->system->own.window;
  const exchange *table = &plan->system->exchange;
  int *row_of = allocate((size_t)plan->slots, sizeof *row_of);
  if (!row_of) return false;
  for (size_t i = 0; i < list->rows * plan->shape.tiles; i++)
    for (int lane = 0; lane < plan->shape.tile; lane++)
      if (TILE_MASK(list->tiles[i]) >> lane & 1)
        row_of[TILE_START(list->tiles[i]) + lane] = (int)(i / plan->shape.tiles);
  *reach = 0;
  for (atom_walk at = {0}; next_atom(&plan->system->own, &at);) {
    place from = place_of(window, at.site), to;
    for (int k = table->first[from.basis]; k < table->first[from.basis + 1]; k++) {
      const int other =
          follow_bond(window, &from, &table->bonds[k], &to) ? plan->slot_of[site_of_place(window, to)] : -1;
      const int apart = other < 0 ? 0 : abs(row_of[other] - row_of[plan->slot_of[at.site]]);
      *reach = MAX(*reach, MIN(apart, (int)list->rows - apart));
    }
  }
  free(row_of);
  return true;
}

void schedule_free(schedule *list) {
  free(list->tiles);
  free(list->image_rows);
  free(list->images);
  *list = (schedule){0};
}
