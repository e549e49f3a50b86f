/* Each rank tells the owners of its ghosts which rows it needs, so the pattern need not be symmetric. */
#include "neighbours.h"

#include <stdlib.h>

#include "common/program.h"
#include "common/ranks.h"

static bool start_exchange(void *context, weft_span outgoing, weft_span ghosts) {
  const neighbours *it = context;
  for (size_t k = 0; k < it->send_count; k++) it->sends[k].span.buffer = outgoing.buffer;
  for (size_t k = 0; k < it->receive_count; k++) it->receives[k].span.buffer = ghosts.buffer;
  return halo_start(it->wires, it->sends, it->send_count, it->receives, it->receive_count);
}

static bool finish_exchange(void *context, weft_span outgoing, weft_span ghosts) {
  (void)outgoing, (void)ghosts;
  return halo_finish(((const neighbours *)context)->wires);
}

static bool sum(void *context, double *numbers, int count) {
  (void)context;
  ranks_reduce(RANKS_SUM, WEFT_F64, numbers, (size_t)count);
  return true;
}

/* One part for each rank that has any rows, end to end. Gives the number of all rows. */
static int64_t list_parts(const int64_t *counts, int32_t block, halo_part *parts, size_t *count) {
  int64_t rows = 0;
  for (int rank = 0; rank < rank_count(); rows += counts[rank++])
    if (counts[rank])
      parts[(*count)++] =
          (halo_part){rank, {.offset = (size_t)(rows * block), .count = (size_t)(counts[rank] * block)}};
  return rows;
}

static bool ask_owners(neighbours *it, const block_matrix *a, int64_t *counts) {
  for (int32_t ghost = 0; ghost < a->ghosts; ghost++)
    counts[split_owner(a->all_rows, rank_count(), a->ghost_rows[ghost])]++;
  list_parts(counts, a->block, it->receives, &it->receive_count);
  int64_t *wanted = ranks_deal(a->ghost_rows, sizeof *wanted, counts);
  if (!wanted) return false;
  const int64_t rows = list_parts(counts, a->block, it->sends, &it->send_count);
  const bool done = (rows <= INT32_MAX || complain("the other ranks need 2^31 rows or more from this one")) &&
                    (it->outgoing_rows = allocate((size_t)rows, sizeof *it->outgoing_rows));
  for (; done && it->outgoing < rows; it->outgoing++)
    it->outgoing_rows[it->outgoing] = (int32_t)(wanted[it->outgoing] - a->first);
  free(wanted);
  return done;
}

bool neighbours_meet(neighbours *it, const block_matrix *a, weft_stream *stream) {
  const size_t ranks = (size_t)rank_count();
  *it = (neighbours){.peers = {start_exchange, finish_exchange, sum, it}};
  int64_t *counts = allocate(ranks, sizeof *counts);
  const bool done = counts && (it->sends = allocate(ranks, sizeof *it->sends)) &&
                    (it->receives = allocate(ranks, sizeof *it->receives)) && ask_owners(it, a, counts) &&
                    (it->wires = halo_create(stream));
  free(counts);
  return done;
}

void neighbours_free(neighbours *it) {
  halo_destroy(it->wires);
  free(it->sends);
  free(it->receives);
  free(it->outgoing_rows);
  *it = (neighbours){0};
}
