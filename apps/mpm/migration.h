/* Sends particles to the ranks that have their columns. */
#ifndef MPM_MIGRATION_H
#define MPM_MIGRATION_H

#include "kernels.h"
#include "residents.h"
#include "split.h"

/* Start it as {0}. */
typedef struct {
  weft_buffer *parcel; /* the travellers pass through it, a piece at a time */
  size_t sent;         /* since the start */
} migration;

void migration_free(migration *it);

/* Afterwards the particles lie in the first `slots` slots. The others of those have the cell VACANT. */
bool migrate(migration *it, const kernel_set *k, const split *cuts, residents *particles, size_t *slots);

#endif
