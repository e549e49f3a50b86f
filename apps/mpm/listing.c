/* Collects each run of ids from the ranks that have those particles, and from the ranks that have their origins. */
#include "listing.h"

#include <stdlib.h>
#include <string.h>

#include "common/ranks.h"

typedef struct {
  particle *particles;
  size_t first, count;
  size_t placed, origins; /* so far */
} piece;

static bool place_particles(void *context, const void *records, size_t count) {
  piece *to = context;
  for (const particle *p = records; p < (const particle *)records + count; p++) to->particles[p->id - to->first] = *p;
  to->placed += count;
  return true;
}

static bool place_origins(void *context, const void *records, size_t count) {
  piece *to = context;
  const double(*origins)[3] = records;
  for (size_t i = 0; i < count; i++) memcpy(to->particles[to->origins++].origin, origins[i], sizeof *origins);
  return true;
}

/* Sorts the slots by their pieces, and leaves where each piece ends. */
static void sort_slots(const particle_set *set, size_t pieces, size_t *ends, int32_t *slots) {
  const int32_t *ids = set->arrays[ARRAY_IDS];
  for (size_t slot = 0; slot < set->count; slot++) ends[ids[slot] / LISTED_AT_ONCE + 1]++;
  for (size_t k = 1; k < pieces; k++) ends[k] += ends[k - 1];
  for (size_t slot = 0; slot < set->count; slot++) slots[ends[ids[slot] / LISTED_AT_ONCE]++] = (int32_t)slot;
}

static size_t within(size_t value, size_t low, size_t high) { return value < low ? low : value > high ? high : value; }

static bool collect(const particle_set *set, const int32_t *slots, size_t count, particle *mine, piece *to) {
  const size_t end = set->first_id + set->id_count, low = within(to->first, set->first_id, end),
               high = within(to->first + to->count, set->first_id, end);
  if (count > to->count) return complain("some particles have the same id");
  for (size_t i = 0; i < count; i++) mine[i] = particles_get(set, slots[i]);
  return ranks_funnel(mine, sizeof *mine, count, place_particles, to) &&
         ranks_funnel(set->origins + (low - set->first_id), sizeof *set->origins, high - low, place_origins, to) &&
         (!rank_is_first() || to->placed == to->count || complain("some particles have the same id"));
}

bool particles_list(const particle_set *set, bool (*take)(void *context, const particle *piece, size_t count),
                    void *context) {
  const size_t pieces = (set->total + LISTED_AT_ONCE - 1) / LISTED_AT_ONCE,
               longest = within(set->total, 1, LISTED_AT_ONCE);
  size_t *ends = allocate(pieces + 1, sizeof *ends);
  int32_t *slots = ends ? allocate(set->count, sizeof *slots) : NULL;
  particle *mine = slots ? allocate(2 * longest, sizeof *mine) : NULL;
  bool done = mine;
  if (done) sort_slots(set, pieces, ends, slots);
  for (size_t k = 0; done && k < pieces; k++) {
    const size_t start = k ? ends[k - 1] : 0, first = k * LISTED_AT_ONCE;
    piece all = {mine + longest, first, within(set->total - first, 0, longest), 0, 0};
    done = collect(set, slots + start, ends[k] - start, mine, &all) &&
           (!rank_is_first() || take(context, all.particles, all.count));
  }
  free(mine);
  free(slots);
  free(ends);
  return done;
}
