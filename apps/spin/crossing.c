/* Lists the spins that cross between this rank and each other one. Both ends find the same list from the shares. */
#include <stdlib.h>
#include <sys/param.h>

#include "common/program.h"
#include "common/ranks.h"
#include "layout.h"

typedef struct {
  crossing *list;
  const layout *plan;
  int colour;
  bool sends;
  const region *share; /* the receiver's */
} listing;

/* Whether bonds reach a basis site of a line from the receiver's share. In bcc that halves the message. */
static bool is_reached(const listing *it, const int *cell, int basis) {
  for (int d = 1; d < 3; d++) {
    const int *reach = it->plan->system->exchange.reach[basis][d];
    if (cell[d] < it->share->low[d] - reach[0] || cell[d] >= it->share->high[d] + reach[1]) return false;
  }
  return true;
}

static bool add_slot(const listing *it, int slot) {
  crossing *list = it->list;
  if (it->sends) {
    if (!reserve(&list->sent, &list->sent_capacity, list->sent_count + 1, sizeof *list->sent)) return false;
    list->sent[list->sent_count++] = slot;
    return true;
  }
  int slots[1 + MOST_IMAGES] = {slot};
  const size_t count = 1 + (size_t)find_images(it->plan, slot, slots + 1);
  if (!reserve(&list->arrivals, &list->arrival_capacity, list->arrival_count + count, sizeof(arrival))) return false;
  for (size_t i = 0; i < count; i++)
    list->arrivals[list->arrival_count++] = (arrival){(int)list->received_count, slots[i]};
  list->received_count++;
  return true;
}

/* `cell` is where the receiver has the line, and `turn` how far that is around the box from where the sender has it. */
static bool add_line(const listing *it, const int *cell, const int *turn) {
  const domain *own = &it->plan->system->own;
  const int first = site_at(&own->window, 0, cell[1] - it->sends * turn[1] - own->first[1],
                            cell[2] - it->sends * turn[2] - own->first[2], 0);
  for (int site = first; site < first + line_sites(&own->window); site++)
    if (own->species[site] != VACANT && is_reached(it, cell, site % own->window.bases) &&
        (it->colour == ANY_COLOUR || it->plan->colours[site] == it->colour) && !add_slot(it, it->plan->slot_of[site]))
      return false;
  return true;
}

/* A window meets a share directly, or around a periodic axis that is cut: so a rank can be its own neighbour. */
static bool add_message(listing *it, int sender, int receiver) {
  const model *system = it->plan->system;
  const lattice *box = &system->atoms.box;
  const region *source = &system->own.shares[sender], window = domain_window(&system->own, &system->atoms, receiver);
  it->share = &system->own.shares[receiver];
  for (int n = 0; n < 9; n++) {
    const int turn[] = {0, (n % 3 - 1) * box->cells[1], (n / 3 - 1) * box->cells[2]};
    if (sender == receiver && !turn[1] && !turn[2]) continue;
    region both;
    for (int d = 0; d < 3; d++) {
      both.low[d] = MAX(window.low[d], source->low[d] + turn[d]);
      both.high[d] = MIN(window.high[d], source->high[d] + turn[d]);
    }
    for (int z = both.low[2]; z < both.high[2] && !is_empty(&both); z++)
      for (int y = both.low[1]; y < both.high[1]; y++)
        if (!add_line(it, (int[]){0, y, z}, turn)) return false;
  }
  return true;
}

bool crossing_build(crossing *list, const layout *plan, int colour) {
  *list = (crossing){0};
  for (int rank = 0; rank < rank_count(); rank++) {
    const size_t sent = list->sent_count, received = list->received_count;
    if (!add_message(&(listing){list, plan, colour, true, NULL}, rank_index(), rank) ||
        !add_message(&(listing){list, plan, colour, false, NULL}, rank, rank_index()) ||
        !reserve(&list->peers, &list->peer_capacity, list->peer_count + 1, sizeof *list->peers))
      return false;
    const peer found = {rank, list->sent_count - sent, list->received_count - received};
    if (found.sent || found.received) list->peers[list->peer_count++] = found;
  }
  return true;
}

void crossing_free(crossing *list) {
  free(list->peers);
  free(list->sent);
  free(list->arrivals);
}
