/* Counts each rank's runs, and moves their records. */
#include "dealing.h"

#include <string.h>

int64_t dealt_count(dealing things, int rank) {
  const int64_t round = things.run * rank_count(), last = things.total % round - things.run * rank;
  return things.total / round * things.run + (last < 0 ? 0 : last < things.run ? last : things.run);
}

int64_t dealt_thing(dealing things, int rank, int64_t index) {
  return (index / things.run * rank_count() + rank) * things.run + index % things.run;
}

void dealt_hand_out(dealing things, void *records, size_t size) {
  ranks_broadcast(records, (size_t)things.total * size);
  const int64_t own = rank_count() > 1 ? dealt_count(things, rank_index()) : 0;
  for (int64_t i = 0; i < own; i++)
    memmove((char *)records + (size_t)i * size, (char *)records + (size_t)dealt_thing(things, rank_index(), i) * size,
            size);
}

typedef struct {
  dealing things;
  char *records;
  size_t size;
  int rank; /* whose record comes next */
  int64_t index;
} collection;

static void put(const collection *all, int rank, int64_t index, const char *record) {
  memcpy(all->records + (size_t)dealt_thing(all->things, rank, index) * all->size, record, all->size);
}

/* No rank has more things than the one before it, so those with none are the last. */
static bool take_records(void *context, const void *records, size_t count) {
  collection *all = context;
  for (size_t i = 0; i < count; i++) {
    put(all, all->rank, all->index++, (const char *)records + i * all->size);
    if (all->index < dealt_count(all->things, all->rank)) continue;
    all->rank++;
    all->index = 0;
  }
  return true;
}

bool dealt_collect(dealing things, void *records, size_t size) {
  collection all = {things, records, size, .rank = 1};
  const int64_t own = dealt_count(things, rank_index());
  /* Rank 0's own move apart in place, from the end. */
  for (int64_t i = own - 1; rank_is_first() && i >= 0 && dealt_thing(things, 0, i) != i; i--)
    put(&all, 0, i, all.records + (size_t)i * size);
  return ranks_funnel(records, size, rank_is_first() ? 0 : (size_t)own, take_records, &all);
}
