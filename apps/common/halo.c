/* Halos go straight from the device's memory where MPI can reach that. Otherwise a second stream copies them through
 * pinned memory, so that the copies too run beside the interior's kernels. */
#include "halo.h"

#include <stdlib.h>
#include <string.h>

#include "program.h"
#include "wire.h"

typedef struct {
  halo_part part;
  bool is_send;
  size_t bytes;
  char *memory; /* what the message names */
} message;

struct halo {
  weft_stream *stream, *copier;
  weft_event *ready, *arrived;
  bool is_direct;
  char *pinned;
  size_t pinned_bytes, bytes_sent;
  message *messages;
  size_t count, capacity;
};

static bool goes_direct(const weft_device *device) {
  const weft_traits *traits = weft_device_traits(device);
  const char *way = getenv("WEFT_HALOS");
  if (way && strcmp(way, "pinned") == 0) return false;
  if (traits->host_memory) return true;
  return traits->has_pointers && rank_count() > 1 && ((way && strcmp(way, "direct") == 0) || wire_reaches(device));
}

halo *halo_create(weft_stream *stream) {
  halo *it = allocate(1, sizeof *it);
  if (!it) return NULL;
  weft_device *device = weft_stream_device(stream);
  *it = (halo){stream, weft_stream_create(device), weft_event_create(device), weft_event_create(device), .count = 0};
  if (it->copier && it->ready && it->arrived) {
    it->is_direct = goes_direct(device);
    return it;
  }
  (void)complain_weft();
  halo_destroy(it);
  return NULL;
}

void halo_destroy(halo *it) {
  if (!it) return;
  weft_stream_destroy(it->copier);
  weft_event_destroy(it->ready);
  weft_event_destroy(it->arrived);
  if (it->pinned) weft_host_free(weft_stream_device(it->stream), it->pinned);
  free(it->messages);
  free(it);
}

size_t halo_bytes_sent(const halo *it) { return it->bytes_sent; }

static bool list_messages(halo *it, const halo_part *parts, size_t count, bool is_send) {
  if (!reserve(&it->messages, &it->capacity, it->count + count, sizeof *it->messages)) return false;
  for (size_t i = 0; i < count; i++) {
    const weft_span span = parts[i].span;
    if (span.count == 0 || parts[i].rank == rank_index()) continue;
    const size_t size = weft_type_size(weft_buffer_type(span.buffer)), length = weft_buffer_count(span.buffer);
    if (span.offset > length || span.count > length - span.offset) return complain("a halo lies outside its buffer");
    char *memory = it->is_direct ? (char *)weft_buffer_native(span.buffer) + span.offset * size : NULL;
    it->messages[it->count++] = (message){parts[i], is_send, span.count * size, memory};
  }
  return true;
}

static void copy_within_rank(halo *it, const halo_part *sends, size_t send_count, const halo_part *receives,
                             size_t receive_count) {
  for (size_t from = 0, to = 0; from < send_count && to < receive_count;) {
    if (sends[from].rank != rank_index() || sends[from].span.count == 0)
      from++;
    else if (receives[to].rank != rank_index() || receives[to].span.count == 0)
      to++;
    else
      weft_copy(it->stream, receives[to++].span, sends[from++].span);
  }
}

static size_t padded(size_t bytes) { return (bytes + 255) / 256 * 256; }

static bool copy_to_host(halo *it) {
  weft_device *device = weft_stream_device(it->stream);
  size_t total = 0;
  for (size_t i = 0; i < it->count; i++) total += padded(it->messages[i].bytes);
  if (total > it->pinned_bytes) {
    if (it->pinned) weft_host_free(device, it->pinned);
    it->pinned = weft_host_alloc(device, total + total / 2);
    it->pinned_bytes = it->pinned ? total + total / 2 : 0;
    if (!it->pinned) return false;
  }
  weft_stream_wait_event(it->copier, it->ready);
  for (size_t i = 0, at = 0; i < it->count; at += padded(it->messages[i++].bytes)) {
    message *next = &it->messages[i];
    next->memory = it->pinned + at;
    if (next->is_send) weft_read_async(it->copier, next->part.span, next->memory, next->bytes);
  }
  return true;
}

bool halo_start(halo *it, const halo_part *sends, size_t send_count, const halo_part *receives, size_t receive_count) {
  it->count = 0;
  if (!list_messages(it, receives, receive_count, false) || !list_messages(it, sends, send_count, true)) return false;
  copy_within_rank(it, sends, send_count, receives, receive_count);
  if (it->count == 0) return true;
  return (weft_event_record(it->ready, it->stream) == WEFT_OK && (it->is_direct || copy_to_host(it))) ||
         complain_weft();
}

static bool copy_to_device(halo *it) {
  for (const message *next = it->messages; next < it->messages + it->count; next++)
    if (!next->is_send) weft_write_async(it->copier, next->part.span, next->memory, next->bytes);
  return weft_event_record(it->arrived, it->copier) == WEFT_OK &&
         weft_stream_wait_event(it->stream, it->arrived) == WEFT_OK;
}

bool halo_finish(halo *it) {
  if (it->count == 0) return true;
  if ((it->is_direct ? weft_event_wait(it->ready) : weft_stream_wait(it->copier)) != WEFT_OK) return complain_weft();
  for (const message *next = it->messages; next < it->messages + it->count; next++) {
    if (next->is_send)
      wire_send(next->part.rank, next->memory, next->bytes);
    else
      wire_receive(next->part.rank, next->memory, next->bytes);
    if (next->is_send) it->bytes_sent += next->bytes;
  }
  /* MPI moves the bytes on this thread, while the device does the interior. A CPU device of one thread has no other. */
  const weft_traits *traits = weft_device_traits(weft_stream_device(it->stream));
  if (traits->host_memory && traits->units == 1 && weft_stream_wait(it->stream) != WEFT_OK && !complain_weft())
    wire_abandon();
  wire_wait();
  return it->is_direct || copy_to_device(it) || complain_weft();
}
