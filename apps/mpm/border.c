/* Agrees with the neighbours on a list of the nodes that both store, and exchanges their sums. */
#include "border.h"

#include <stdlib.h>

#include "common/halo.h"
#include "common/ranks.h"

/* The levels that a column stores, and the number of its node 0. */
typedef struct {
  int32_t low, high, base;
} stretch;

/* A neighbour's entries in the list. */
typedef struct {
  int rank;
  size_t first, count;
} neighbour;

struct border {
  weft_stream *stream;
  const kernel_set *kernels;
  const split *cuts;
  weft_type precision;
  int most_values;
  halo *halo;

  neighbour *neighbours;
  halo_part *parts; /* the sends, then the receives */
  int neighbour_count;

  /* The list has an entry for each node and neighbour, by rank. On the device it is sorted by node. */
  int32_t *list;
  size_t count, list_capacity, capacity;
  size_t lower; /* entries of the ranks below this one */
  weft_buffer *nodes, *entries, *outgoing, *incoming;
};

border *border_create(weft_stream *stream, const kernel_set *k, const split *cuts, weft_type precision,
                      int most_values) {
  border *it = allocate(1, sizeof *it);
  if (!it) return NULL;
  *it = (border){stream, k, cuts, precision, most_values, .halo = halo_create(stream)};
  it->neighbours = it->halo ? allocate(rank_count(), sizeof *it->neighbours) : NULL;
  it->parts = it->neighbours ? allocate(rank_count(), 2 * sizeof *it->parts) : NULL;
  if (it->parts) return it;
  border_destroy(it);
  return NULL;
}

static void drop_buffers(border *it) {
  weft_buffer *const all[] = {it->nodes, it->entries, it->outgoing, it->incoming};
  for (size_t i = 0; i < COUNT_OF(all); i++) weft_buffer_destroy(all[i]);
}

void border_destroy(border *it) {
  if (!it) return;
  drop_buffers(it);
  halo_destroy(it->halo);
  free(it->list);
  free(it->parts);
  free(it->neighbours);
  free(it);
}

/* ---- The plan ---- */

static bool read_stretches(border *it, weft_buffer *firsts, weft_buffer *bases, grid_area area, stretch *to) {
  const size_t stride = it->cuts->size[1], start = area.low[0] * stride, length = area.high[0] * stride - start;
  int64_t *first = allocate(length + 1, sizeof *first);
  int32_t *base = first ? allocate(length, sizeof *base) : NULL;
  bool done = base;
  if (done) {
    weft_read_async(it->stream, weft_slice(firsts, start, length + 1), first, (length + 1) * sizeof *first);
    done = weft_read(it->stream, weft_slice(bases, start, length), base, length * sizeof *base) == WEFT_OK ||
           complain_weft();
  }
  for (size_t plane = 0; done && plane < length; plane += stride) {
    for (size_t column = plane + area.low[1]; column < plane + area.high[1]; column++) {
      const int32_t zero = base[column] / BASE_UNIT;
      *to++ = (stretch){(int32_t)first[column] - zero, (int32_t)first[column + 1] - zero, zero};
    }
  }
  free(base);
  free(first);
  return done;
}

static bool list_common(border *it, int rank, const stretch *mine, const stretch *theirs, size_t columns) {
  const size_t first = it->count;
  for (size_t i = 0; i < columns; i++) {
    const int low = mine[i].low > theirs[i].low ? mine[i].low : theirs[i].low,
              high = mine[i].high < theirs[i].high ? mine[i].high : theirs[i].high;
    if (low < high && !reserve(&it->list, &it->list_capacity, it->count + high - low, sizeof *it->list)) return false;
    for (int level = low; level < high; level++) it->list[it->count++] = mine[i].base + level;
  }
  if (it->count > first) it->neighbours[it->neighbour_count++] = (neighbour){rank, first, it->count - first};
  if (rank < rank_index()) it->lower = it->count;
  return true;
}

static bool upload_list(border *it) {
  if (!it->count) return true;
  if (it->count > it->capacity) {
    weft_device *device = weft_stream_device(it->stream);
    drop_buffers(it);
    it->capacity = it->count + it->count / 4;
    it->nodes = weft_buffer_create(device, WEFT_I32, it->capacity);
    it->entries = weft_buffer_create(device, WEFT_I32, it->capacity);
    it->outgoing = weft_buffer_create(device, it->precision, it->capacity * it->most_values);
    it->incoming = weft_buffer_create(device, it->precision, it->capacity * it->most_values);
    if (!it->nodes || !it->entries || !it->outgoing || !it->incoming) return complain_weft();
  }
  const weft_span nodes = weft_slice(it->nodes, 0, it->count), entries = weft_slice(it->entries, 0, it->count);
  weft_write(it->stream, nodes, it->list, it->count * sizeof *it->list);
  weft_launch(it->stream, it->kernels->number, weft_range(it->count), entries);
  return weft_sort_pairs(it->stream, weft_cast(nodes, WEFT_U32), entries, NULL) == WEFT_OK || complain_weft();
}

bool border_plan(border *it, weft_buffer *firsts, weft_buffer *bases) {
  const int ranks = rank_count();
  int64_t *columns = allocate(ranks, sizeof *columns), total = 0;
  grid_area both;
  for (int rank = 0; columns && rank < ranks; rank++)
    total += columns[rank] = (int64_t)split_overlap(it->cuts, rank, &both);
  stretch *mine = columns ? allocate(total, sizeof *mine) : NULL;
  bool done = mine;
  for (int64_t rank = 0, at = 0; done && rank < ranks; at += columns[rank++])
    done = !split_overlap(it->cuts, (int)rank, &both) || read_stretches(it, firsts, bases, both, mine + at);
  stretch *theirs = done ? ranks_deal(mine, sizeof *mine, columns) : NULL;
  done = theirs;
  it->count = it->lower = it->neighbour_count = 0;
  for (int64_t rank = 0, at = 0; done && rank < ranks; at += columns[rank++])
    done = list_common(it, (int)rank, mine + at, theirs + at, columns[rank]);
  free(theirs);
  free(mine);
  free(columns);
  return done && upload_list(it);
}

/* ---- An exchange ---- */

bool border_send(border *it, const grid_shape *grid, weft_span sums, int values, int forces) {
  const size_t each = values + forces, neighbours = it->neighbour_count;
  if (it->count)
    weft_launch(it->stream, it->kernels->pack_sums, weft_range(it->count), weft_struct(grid), values, forces, it->nodes,
                it->entries, sums, it->outgoing);
  for (size_t i = 0; i < neighbours; i++) {
    const neighbour *other = &it->neighbours[i];
    it->parts[i] = (halo_part){other->rank, weft_slice(it->outgoing, other->first * each, other->count * each)};
    it->parts[neighbours + i] = it->parts[i];
    it->parts[neighbours + i].span.buffer = it->incoming;
  }
  return halo_start(it->halo, it->parts, neighbours, it->parts + neighbours, neighbours);
}

bool border_add(border *it, const grid_shape *grid, weft_span sums, int values, int forces) {
  if (!halo_finish(it->halo)) return false;
  if (it->count)
    weft_launch(it->stream, it->kernels->add_sums, weft_range(it->count), weft_struct(grid), values, forces, it->lower,
                it->nodes, it->entries, it->incoming, sums);
  return true;
}

size_t border_bytes_sent(const border *it) { return halo_bytes_sent(it->halo); }
