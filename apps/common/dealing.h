/* Independent things that go round the ranks like cards, a run at a time, so that a hard region falls to them all. */
#ifndef COMMON_DEALING_H
#define COMMON_DEALING_H

#include "ranks.h"

typedef struct {
  int64_t total, run;
} dealing;

/* How many things a rank has, and which of them all is its number `index`. No call is shared. */
int64_t dealt_count(dealing things, int rank);
int64_t dealt_thing(dealing things, int rank, int64_t index);

/* Rank 0 gives a record of `size` bytes for each thing. Every rank's array has room for all, and gets its own first. */
void dealt_hand_out(dealing things, void *records, size_t size);

/* Each rank gives a record for each of its own things. Rank 0's array has room for all, and gets them
 * in their order. */
bool dealt_collect(dealing things, void *records, size_t size);

/* How many records this rank's array needs for that. */
static inline size_t dealt_room(dealing things) {
  return (size_t)(rank_is_first() ? things.total : dealt_count(things, rank_index()));
}

#endif
