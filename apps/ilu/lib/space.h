/* The vectors, kernels and recordings of a solver, which stay from solve to solve. */
#ifndef ILU_SPACE_H
#define ILU_SPACE_H

#include "handle.h"

enum { IN_FLIGHT = 2 }; /* iterations that can be queued before the host has seen their outcome */

/* BiCGSTAB's vectors have their names from van der Vorst's paper. GMRES keeps its newest basis vector in SHADOW. */
enum {
  X,
  R,
  SHADOW,
  Z,
  T,
  P,
  V,
  BASIS,
  PARTIALS,
  SCALARS,
  SMALL,
  OUTGOING, /* this and the next three are for talking to peers */
  GHOSTS,
  BORDER_PARTIALS,
  TOTALS,
  PROGRESS,
  BUFFER_COUNT
};

struct krylov_space {
  weft_ilu *ilu;
  weft_ilu_solver solver;
  int restart, items;
  double tolerance;
  const weft_ilu_peers *peers; /* of the solve that is running */
  int64_t product_items, border_items;
  weft_module *vector_module, *product_module;
  weft_buffer *buffers[BUFFER_COUNT];
  weft_graph *iteration;     /* recorded for a solve without peers */
  weft_graph *sweeps[P + 1]; /* for one with them: the preconditioner alone, by the vector that it reads */
  ilu_progress *seen;        /* pinned, IN_FLIGHT of them */
  void *totals;              /* pinned, for TOTALS */
  weft_event *arrived[IN_FLIGHT];
};

static inline int64_t groups_for(const krylov_space *space, int64_t items) {
  return (items + space->items - 1) / space->items;
}

/* Makes ilu->space fit the settings. */
bool weft_ilu_prepare_space(weft_ilu *ilu, const weft_ilu_settings *settings);

#endif
