/* Packs the particles that have left this rank's area, deals them out, and puts those that come in their slots. */
#include "migration.h"

#include <stdlib.h>
#include <string.h>

#include "common/ranks.h"

enum { PARCEL_TRAVELLERS = 1 << 15 };

/* Each is a traveller's label, and then its state and its offsets. */
typedef struct {
  char *records;
  size_t count, size;
} travellers;

static traveller_label *label_of(const travellers *list, size_t index) {
  return (traveller_label *)(list->records + index * list->size);
}

static size_t piece_from(const travellers *list, size_t first) {
  return list->count - first < PARCEL_TRAVELLERS ? list->count - first : PARCEL_TRAVELLERS;
}

void migration_free(migration *it) { weft_buffer_destroy(it->parcel); }

static bool take_leavers(migration *it, const kernel_set *k, const grid_area *mine, residents *from, travellers *list) {
  weft_buffer *const *now = from->now;
  const weft_span flags = weft_slice(from->spare[ARRAY_IDS], 0, from->count);
  int32_t count = 0;
  if (!from->count) return (list->records = allocate(0, 1));
  weft_launch(from->stream, k->find_leavers, weft_range(from->count), weft_struct(&from->scene->grid),
              weft_struct(mine), now[ARRAY_CELLS], flags);
  weft_select_indices(from->stream, from->order, weft_slice(from->spare[ARRAY_KINDS], 0, 1), flags);
  if (weft_read(from->stream, from->spare[ARRAY_KINDS], &count, sizeof count) != WEFT_OK) return complain_weft();
  list->count = count;
  list->records = allocate(list->count, list->size);
  for (size_t first = 0, piece; list->records && (piece = piece_from(list, first)); first += piece) {
    weft_launch(from->stream, k->pack_particles, weft_range(piece), weft_slice(from->order, first, piece),
                now[ARRAY_STATE], now[ARRAY_OFFSETS], now[ARRAY_CELLS], now[ARRAY_IDS], now[ARRAY_KINDS], it->parcel);
    if (weft_read(from->stream, it->parcel, label_of(list, first), piece * list->size) != WEFT_OK)
      return complain_weft();
  }
  return list->records;
}

static bool deal(const split *cuts, const travellers *leavers, travellers *comers) {
  const int ranks = rank_count();
  int64_t *counts = allocate(2 * (size_t)ranks, sizeof *counts);
  const travellers sorted = {counts ? allocate(leavers->count, leavers->size) : NULL, leavers->count, leavers->size};
  if (sorted.records) {
    int64_t *next = counts + ranks;
    for (size_t i = 0; i < leavers->count; i++) counts[split_rank_of(cuts, label_of(leavers, i)->cell)]++;
    for (int rank = 1; rank < ranks; rank++) next[rank] = next[rank - 1] + counts[rank - 1];
    for (size_t i = 0; i < leavers->count; i++)
      memcpy(label_of(&sorted, next[split_rank_of(cuts, label_of(leavers, i)->cell)]++), label_of(leavers, i),
             sorted.size);
    comers->records = ranks_deal(sorted.records, sorted.size, counts);
    for (int rank = 0; rank < ranks; rank++) comers->count += counts[rank];
  }
  free(sorted.records);
  free(counts);
  return comers->records;
}

/* They take the leavers' slots first, so that a rank never needs room for both. */
static bool admit(migration *it, const kernel_set *k, residents *to, const travellers *leavers, travellers *comers) {
  weft_buffer *const *now = to->now;
  for (size_t i = 0; i < comers->count; i++)
    label_of(comers, i)->slot = i < leavers->count ? label_of(leavers, i)->slot : (int)(to->count + i - leavers->count);
  const size_t count = to->count + comers->count - leavers->count;
  if (!residents_make_room(to, count)) return false;
  for (size_t first = 0, piece; (piece = piece_from(comers, first)); first += piece) {
    weft_write(to->stream, it->parcel, label_of(comers, first), piece * comers->size);
    weft_launch(to->stream, k->unpack_particles, weft_range(piece), it->parcel, now[ARRAY_STATE], now[ARRAY_OFFSETS],
                now[ARRAY_CELLS], now[ARRAY_IDS], now[ARRAY_KINDS]);
  }
  to->count = count;
  return true;
}

bool migrate(migration *it, const kernel_set *k, const split *cuts, residents *particles, size_t *slots) {
  const scene *s = particles->scene;
  const size_t reals = particles_format(s, particles->precision, ARRAY_STATE).fields + s->dimensions;
  const size_t size = sizeof(traveller_label) + reals * weft_type_size(particles->precision), before = particles->count;
  travellers leavers = {.size = size}, comers = {.size = size};
  if (!it->parcel)
    it->parcel = weft_buffer_create(weft_stream_device(particles->stream), weft_struct_type(size), PARCEL_TRAVELLERS);
  const bool done = (it->parcel || complain_weft()) &&
                    take_leavers(it, k, &cuts->areas[rank_index()], particles, &leavers) &&
                    deal(cuts, &leavers, &comers) && admit(it, k, particles, &leavers, &comers);
  *slots = before > particles->count ? before : particles->count;
  it->sent += leavers.count;
  free(comers.records);
  free(leavers.records);
  return done;
}
