/* The split of work among ranks, and the host data that they exchange. */
#include <stdlib.h>
#include <string.h>

#include "program.h"
#include "ranks.h"
#include "wire.h"

enum { FUNNEL_BYTES = 8 << 20 };

int64_t split_start(int64_t total, int parts, int part) {
  const int64_t longer = total % parts;
  return part * (total / parts) + (part < longer ? part : longer);
}

int split_owner(int64_t total, int parts, int64_t thing) {
  const int64_t length = total / parts, longer = total % parts;
  return (int)(thing < longer * (length + 1) ? thing / (length + 1) : (thing - longer) / length);
}

void split_by_weight(const double *weights, int64_t total, int parts, int64_t *starts) {
  double sum = 0, before = 0;
  for (int64_t i = 0; i < total; i++) sum += weights[i];
  int64_t next = 0;
  for (int part = 0; part < parts; part++) {
    while (next < total && before + weights[next] / 2 < sum * part / parts) before += weights[next++];
    starts[part] = next;
  }
  starts[parts] = total;
}

void ranks_reduce(ranks_operation operation, weft_type type, void *values, size_t count) {
  if (rank_count() > 1) wire_reduce(operation, type, values, count);
}

bool ranks_any(bool mine) {
  int32_t any = mine;
  ranks_reduce(RANKS_MAX, WEFT_I32, &any, 1);
  return any;
}

void ranks_broadcast(void *data, size_t bytes) {
  if (rank_count() > 1) wire_broadcast(data, bytes);
}

void ranks_gather(const void *mine, size_t bytes, void *all) {
  if (rank_count() > 1)
    wire_gather(false, mine, bytes, all);
  else
    memcpy(all, mine, bytes);
}

/* A number for each rank, in a job of several. */
static int64_t *new_counts(void) {
  int64_t *counts = allocate((size_t)rank_count(), sizeof *counts);
  if (!counts) wire_abandon();
  return counts;
}

int64_t ranks_sum_before(int64_t mine, int64_t *total) {
  if (total) *total = mine;
  if (rank_count() == 1) return 0;
  int64_t *all = new_counts(), before = 0, sum = 0;
  ranks_gather(&mine, sizeof mine, all);
  for (int rank = 0; rank < rank_count(); sum += all[rank++])
    if (rank == rank_index()) before = sum;
  if (total) *total = sum;
  free(all);
  return before;
}

static void *deal_among_several(const char *records, size_t size, int64_t *counts) {
  int64_t *leaving = memcpy(new_counts(), counts, (size_t)rank_count() * sizeof *counts), total = 0;
  wire_transpose(counts);
  for (int rank = 0; rank < rank_count(); rank++) total += counts[rank];
  char *arrivals = allocate((size_t)total, size);
  if (!arrivals) wire_abandon();
  for (size_t rank = 0, sent = 0, received = 0; rank < (size_t)rank_count(); rank++) {
    if (counts[rank]) wire_receive((int)rank, arrivals + received, (size_t)counts[rank] * size);
    if (leaving[rank]) wire_send((int)rank, records + sent, (size_t)leaving[rank] * size);
    received += (size_t)counts[rank] * size;
    sent += (size_t)leaving[rank] * size;
  }
  wire_wait();
  free(leaving);
  return arrivals;
}

void *ranks_deal(const void *records, size_t size, int64_t *counts) {
  if (rank_count() > 1) return deal_among_several(records, size, counts);
  void *copy = allocate((size_t)counts[0], size);
  return copy && counts[0] ? memcpy(copy, records, (size_t)counts[0] * size) : copy;
}

/* Rank 0 asks for each piece, so that a thousand ranks do not fill its memory with messages that it has not reached. */
static void feed_funnel(const char *records, size_t size, size_t count, size_t piece) {
  for (size_t done = 0; done < count; done += piece) {
    char request;
    wire_receive(0, &request, 1);
    wire_wait();
    wire_send(0, records + done * size, (count - done < piece ? count - done : piece) * size);
  }
  wire_wait();
}

bool ranks_funnel(const void *records, size_t size, size_t count,
                  bool (*take)(void *context, const void *records, size_t count), void *context) {
  if (rank_count() == 1) return count == 0 || take(context, records, count);
  const size_t piece = FUNNEL_BYTES / size + 1;
  int64_t *counts = new_counts();
  ranks_gather(&(int64_t){(int64_t)count}, sizeof *counts, counts);
  if (!rank_is_first()) feed_funnel(records, size, count, piece);
  void *arrivals = rank_is_first() ? allocate(piece, size) : NULL;
  bool good = !rank_is_first() || (arrivals && (count == 0 || take(context, records, count)));
  for (int rank = 1; rank_is_first() && rank < rank_count(); rank++) {
    for (size_t left = (size_t)counts[rank], now; good && left > 0; left -= now) {
      now = left < piece ? left : piece;
      wire_receive(rank, arrivals, now * size);
      wire_send(rank, "", 1);
      wire_wait();
      good = take(context, arrivals, now);
    }
  }
  free(arrivals);
  free(counts);
  return good;
}
