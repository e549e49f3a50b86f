/* What one rank's rows need from the others' and give to them, and the hooks through which the library moves that. */
#ifndef ILU_NEIGHBOURS_H
#define ILU_NEIGHBOURS_H

#include "common/halo.h"
#include "matrix.h"
#include "weft-ilu.h"

typedef struct {
  weft_ilu_peers peers; /* its context is this struct, which must not move */
  int32_t outgoing, *outgoing_rows;
  halo *wires;
  halo_part *sends, *receives; /* their spans lack the buffer until an exchange names it */
  size_t send_count, receive_count;
} neighbours;

/* All ranks call it. It complains if it fails; free the result then too, before the stream. */
bool neighbours_meet(neighbours *it, const block_matrix *a, weft_stream *stream);
void neighbours_free(neighbours *it);

#endif
