/* Keeps a rank's ghosts equal to the spins of the ranks that own them. */
#include <stdlib.h>

#include "common/program.h"
#include "device.h"

static bool list_messages(engine *it, pass *to, const crossing *list) {
  const size_t width = 3 * (size_t)it->facts.replicas;
  if (!it->halo) {
    it->outgoing = make_buffer(it, it->built.real, width * list->sent_count, NULL);
    it->incoming = make_buffer(it, it->built.real, width * list->received_count, NULL);
    it->facts.halo_bytes = width * list->sent_count * weft_type_size(it->built.real);
    if (!(it->halo = halo_create(it->stream))) return false;
  }
  if (!(to->sends = allocate(2 * list->peer_count, sizeof *to->sends))) return false;
  to->receives = to->sends + list->peer_count;
  for (size_t i = 0, sent = 0, received = 0; i < list->peer_count; i++) {
    const peer *other = &list->peers[i];
    to->sends[i] = (halo_part){other->rank, weft_slice(it->outgoing, width * sent, width * other->sent)};
    to->receives[i] = (halo_part){other->rank, weft_slice(it->incoming, width * received, width * other->received)};
    sent += other->sent;
    received += other->received;
  }
  to->peer_count = list->peer_count;
  to->sent = make_buffer(it, WEFT_I32, to->sent_count = list->sent_count, list->sent);
  to->arrivals =
      make_buffer(it, weft_struct_type(sizeof(arrival)), to->arrival_count = list->arrival_count, list->arrivals);
  return true;
}

bool ghosts_plan(engine *it, pass *to, int colour) {
  crossing list;
  const bool good = crossing_build(&list, &it->plan, colour) && (!list.peer_count || list_messages(it, to, &list));
  crossing_free(&list);
  return good;
}

void ghosts_free(pass *of) { free(of->sends); }

bool ghosts_start(engine *it, const pass *of, weft_buffer *spins) {
  if (!of->peer_count) return true;
  weft_launch(it->stream, weft_module_kernel(it->module, "pack"), weft_range(of->sent_count, it->facts.replicas),
              of->sent, spins, it->outgoing);
  return halo_start(it->halo, of->sends, of->peer_count, of->receives, of->peer_count);
}

bool ghosts_finish(engine *it, const pass *of, weft_buffer *spins) {
  if (!of->peer_count) return true;
  if (!halo_finish(it->halo)) return false;
  weft_launch(it->stream, weft_module_kernel(it->module, "unpack"), weft_range(of->arrival_count, it->facts.replicas),
              of->arrivals, it->incoming, spins);
  return true;
}
