/* Swaps parts of device buffers with other ranks, while the device works on the rest.
 *
 *   launch what the neighbours need
 *   halo_start(halo, sends, 2, receives, 2);
 *   launch the interior, which neither writes what is sent nor touches what is received
 *   halo_finish(halo);
 *   launch what needs the neighbours' values
 *
 * Only the ranks that are named take part. Between two ranks the n-th send meets the n-th receive, which has the same
 * size; empty spans are left out on both sides. A rank may name itself. Neither call can be recorded in a graph. */
#ifndef COMMON_HALO_H
#define COMMON_HALO_H

#include <weft.h>

typedef struct halo halo;

typedef struct {
  int rank;
  weft_span span;
} halo_part;

/* It serves any number of exchanges of any sizes, one at a time. */
halo *halo_create(weft_stream *stream);
void halo_destroy(halo *it);

/* What is sent is what the stream's work so far leaves there. It does not wait, and copies the lists. */
bool halo_start(halo *it, const halo_part *sends, size_t send_count, const halo_part *receives, size_t receive_count);

/* Waits for the other ranks. The stream's later work sees what came. */
bool halo_finish(halo *it);

/* How many bytes this rank has sent to others. */
size_t halo_bytes_sent(const halo *it);

#endif
