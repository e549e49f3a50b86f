/* What a weft_ilu holds, and what the preconditioner offers to the solvers. */
#ifndef ILU_HANDLE_H
#define ILU_HANDLE_H

#include "tiling.h"

extern const weft_file weft_ilu_kernels[];

/* The device arrays of a preconditioner; kernels/ilu/storage.weft describes them. */
enum {
  STARTS,
  COLUMNS,
  ENDS,        /* this and the next two exist only in a part of a system */
  BORDER_ROWS, /* those with ghosts */
  OUTGOING_ROWS,
  ORDERED_STARTS, /* this and the next three exist only in multicolour order */
  ORDERED_COLUMNS,
  ORDERED_ROWS,
  SOURCES,
  ROWS,
  DIAGONALS, /* this and the next are emptied if the factorisation can do without */
  POSITIONS,
  STEPS,
  TILES,
  NEEDS,
  REST,
  LINKS,
  PARTNERS,
  FACTORS,
  INVERSES,
  TICKETS,
  SWEEP_FLAGS,
  FACTOR_FLAGS,
  SINGULAR_ROW,
  SPREADS,
  NEVER_STOP,
  HALFWAY,
  GRAPH_VECTOR,
  ARRAY_COUNT
};

typedef struct krylov_space krylov_space;

struct weft_ilu {
  weft_stream *stream;
  weft_device *device;
  weft_ilu_info info;
  int32_t rows, padded_rows, ghosts, block, entries, items;
  size_t length; /* of a vector */
  int32_t *level_starts, *natural_rows;
  weft_buffer *arrays[ARRAY_COUNT];
  weft_module *module;
  weft_kernel *factorise, *forward, *backward;
  weft_graph *apply_graph, *factor_graph;
  weft_span values;
  int32_t *singular_row; /* pinned, which a GPU fills sooner */
  int32_t epoch;         /* counts factorisations */
  bool is_factorised;
  bool is_midway; /* a failure may have come between a forward sweep and the backward one that clears its marks */
  krylov_space *space;
};

/* The first arguments of the kernels in pattern.weft and factor.weft. */
#define PATTERN_ARGUMENTS(ilu)                                                                  \
  (ilu)->padded_rows, (ilu)->arrays[TILES], ORDERED(ilu, ROWS), ORDERED(ilu, STARTS),           \
      weft_ilu_ends(ilu, (ilu)->natural_rows), ORDERED(ilu, COLUMNS), (ilu)->arrays[DIAGONALS], \
      (ilu)->arrays[POSITIONS], (ilu)->arrays[REST]
#define ORDERED(ilu, array) (ilu)->arrays[(ilu)->natural_rows ? ORDERED_##array : array]

/* Where each row's entries end, or its ghosts begin: in natural order, or in that of the colours. */
static inline weft_span weft_ilu_ends(const weft_ilu *ilu, bool by_colours) {
  if (ilu->ghosts && !by_colours) return weft_whole(ilu->arrays[ENDS]);
  return weft_slice(ilu->arrays[by_colours ? ORDERED_STARTS : STARTS], 1, (size_t)ilu->rows);
}

/* Each records a failure if it gives false. `what` names the span in the message. */
bool weft_ilu_is_ready(const weft_ilu *ilu, bool needs_factors);
bool weft_ilu_check_span(const weft_ilu *ilu, weft_span span, size_t count, const char *what);

/* Queues clearing the sweeps' marks, if the handle is midway. */
void weft_ilu_rewind(weft_ilu *ilu);

/* Queues the launches of z = M^-1 r, which do nothing if the int in `stop` is set. An empty `r` stands for z itself.
 * The stream keeps any failure. */
weft_status weft_ilu_launch_sweeps(const weft_ilu *ilu, weft_span stop, weft_span r, weft_span z);

/* Drops a solver's recorded iteration, which names the values; or all that it holds. */
void weft_ilu_forget_iteration(krylov_space *space);
void weft_ilu_free_space(krylov_space *space);

#endif
