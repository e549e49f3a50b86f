/* The launches of BiCGSTAB and GMRES, and the exchanges and sums with peers that come between them. */
#include "steps.h"

#define ON_ITEMS(space, name, items, ...) \
  weft_launch((space)->ilu->stream, weft_module_kernel((space)->vector_module, name), weft_range(items), __VA_ARGS__)
#define ON_VECTORS(space, name, ...) ON_ITEMS(space, name, (space)->ilu->length, __VA_ARGS__)
#define ON_MATRIX(space, name, items, ...) \
  weft_launch((space)->ilu->stream, weft_module_kernel((space)->product_module, name), weft_range(items), __VA_ARGS__)

static weft_span stop_flag(const krylov_space *space) { return weft_cast(space->buffers[PROGRESS], WEFT_I32); }
static weft_span never_stop(const krylov_space *space) { return weft_whole(space->ilu->arrays[NEVER_STOP]); }

static bool hook_ran(bool succeeded, const char *name) {
  return succeeded || ilu_fail(WEFT_ILU_RUNTIME_FAILED, NO_ROW, "the peers' hook `%s` failed", name);
}

/* ---- Sums ---- */

/* Which launch has left partial sums. */
typedef enum { BY_VECTORS, BY_PRODUCT } summand;

/* Where the sums over the whole system lie, each in so many shares. */
typedef struct {
  weft_buffer *partials;
  int64_t groups;
} shares;

bool weft_ilu_sum(const weft_ilu_peers *peers, double *numbers, int count) {
  return !peers || hook_ran(peers->sum(peers->context, numbers, count), "sum");
}

static bool sum_totals(const krylov_space *space, int count) {
  if (space->ilu->info.options.precision == WEFT_F64) return weft_ilu_sum(space->peers, space->totals, count);
  float *narrow = space->totals;
  double wide[WEFT_ILU_MAX_RESTART];
  for (int k = 0; k < count; k++) wide[k] = narrow[k];
  if (!weft_ilu_sum(space->peers, wide, count)) return false;
  for (int k = 0; k < count; k++) narrow[k] = (float)wide[k];
  return true;
}

static bool gather_shares(const krylov_space *space, summand source, int count, shares *found) {
  const weft_ilu *ilu = space->ilu;
  weft_buffer *const *at = space->buffers;
  const int64_t groups = groups_for(space, source == BY_PRODUCT ? space->product_items : (int64_t)ilu->length);
  *found = space->peers ? (shares){at[TOTALS], 1} : (shares){at[PARTIALS], groups};
  if (!space->peers) return true;
  const size_t bytes = (size_t)count * weft_type_size(ilu->info.options.precision);
  ON_ITEMS(space, "collect", count * space->items, groups, at[PARTIALS],
           source == BY_PRODUCT ? groups_for(space, space->border_items) : 0, at[BORDER_PARTIALS], at[TOTALS]);
  return ilu_ran(weft_read(ilu->stream, at[TOTALS], space->totals, bytes)) && sum_totals(space, count) &&
         ilu_queued(ilu->stream, weft_write_async(ilu->stream, at[TOTALS], space->totals, bytes));
}

static void take_step(const krylov_space *space, int stage, shares sums) {
  weft_buffer *const *at = space->buffers;
  ON_ITEMS(space, "advance", space->items, stage, sums.groups, space->tolerance, space->restart, sums.partials,
           at[PROGRESS], at[SCALARS], at[SMALL]);
}

static bool advance(const krylov_space *space, int stage, summand source) {
  shares sums;
  if (!gather_shares(space, source, 2, &sums)) return false;
  take_step(space, stage, sums);
  return true;
}

/* ---- The matrix and the preconditioner ---- */

static bool multiply(const krylov_space *space, weft_span stop, int from, int other, int to) {
  const weft_ilu *ilu = space->ilu;
  const weft_ilu_peers *peers = space->peers;
  weft_buffer *const *at = space->buffers, *const *arrays = ilu->arrays;
  const weft_span outgoing = weft_whole(at[OUTGOING]), ghosts = weft_whole(at[GHOSTS]);
#define MATRIX_ARGUMENTS stop, arrays[STARTS], weft_ilu_ends(ilu, false), arrays[COLUMNS], ilu->values
  if (peers && outgoing.count)
    ON_MATRIX(space, "pack", weft_buffer_count(arrays[OUTGOING_ROWS]), arrays[OUTGOING_ROWS], at[from], outgoing);
  if (peers && !hook_ran(peers->exchange(peers->context, outgoing, ghosts), "exchange")) return false;
  ON_MATRIX(space, "multiply", space->product_items, MATRIX_ARGUMENTS, at[from], at[other], at[to], at[PARTIALS]);
  if (peers && peers->finish_exchange &&
      !hook_ran(peers->finish_exchange(peers->context, outgoing, ghosts), "finish_exchange"))
    return false;
  if (space->border_items)
    ON_MATRIX(space, "multiply_border", space->border_items, MATRIX_ARGUMENTS, ghosts, at[other], at[to],
              at[BORDER_PARTIALS], ilu->rows, arrays[BORDER_ROWS]);
  return true;
}

static void launch_sweeps(const krylov_space *space, weft_span stop, int from) {
  weft_ilu_launch_sweeps(space->ilu, stop, weft_whole(space->buffers[from]), weft_whole(space->buffers[Z]));
}

static void precondition(const krylov_space *space, int from) {
  if (space->sweeps[from])
    weft_replay(space->ilu->stream, space->sweeps[from]);
  else
    launch_sweeps(space, stop_flag(space), from);
}

/* ---- Iterations ---- */

static bool queue_bicgstab(const krylov_space *space) {
  weft_buffer *const *at = space->buffers;
  const weft_span stop = stop_flag(space);
  ON_VECTORS(space, "redirect", stop, at[SCALARS], at[R], at[V], at[P]);
  for (int second = 0; second < 2; second++) {
    const int image = second ? T : V;
    precondition(space, second ? R : P);
    if (!multiply(space, stop, Z, second ? R : SHADOW, image) ||
        !advance(space, second ? ILU_OMEGA : ILU_ALPHA, BY_PRODUCT))
      return false;
    /* The first half has no use for r . shadow, and names a vector that it reads anyway. */
    ON_VECTORS(space, "descend", stop, weft_slice(at[SCALARS], second ? ILU_AT_OMEGA : ILU_AT_ALPHA, 1), at[Z],
               at[image], at[second ? SHADOW : image], at[X], at[R], at[PARTIALS]);
    if (!advance(space, second ? ILU_WHOLE : ILU_HALF, BY_VECTORS)) return false;
  }
  return true;
}

static bool queue_gmres(const krylov_space *space, int column) {
  weft_buffer *const *at = space->buffers;
  ON_VECTORS(space, "extend", at[PROGRESS], at[SCALARS], at[R], at[BASIS], at[SHADOW]);
  precondition(space, SHADOW);
  if (!multiply(space, stop_flag(space), Z, Z, R)) return false;
  for (int pass = 0;; pass++) {
    ON_VECTORS(space, "orthogonalise", pass, at[PROGRESS], at[SMALL], at[BASIS], at[R], at[PARTIALS]);
    if (pass == 2) return advance(space, ILU_ARNOLDI, BY_VECTORS);
    shares sums;
    if (!gather_shares(space, BY_VECTORS, column + 1, &sums)) return false;
    ON_ITEMS(space, "project", space->restart * space->items, pass, sums.groups, space->restart, at[PROGRESS],
             sums.partials, at[SMALL]);
  }
}

bool weft_ilu_queue_iteration(const krylov_space *space, int column) {
  if (!space->iteration) return space->solver == WEFT_ILU_GMRES ? queue_gmres(space, column) : queue_bicgstab(space);
  weft_replay(space->ilu->stream, space->iteration);
  return true;
}

/* No graph can hold a call of the hooks. With peers, then, only the many launches of a graph's sweeps are recorded. */
bool weft_ilu_record_steps(krylov_space *space) {
  weft_stream *stream = space->ilu->stream;
  const weft_ilu_schedule schedule = space->ilu->info.options.schedule;
  if (!space->peers && !space->iteration && schedule != WEFT_ILU_LEVELS) {
    if (!ilu_queued(stream, weft_record_begin(stream))) return false;
    weft_ilu_queue_iteration(space, 0);
    return ilu_made(space->iteration = weft_record_end(stream));
  }
  for (int from = 0; space->peers && schedule == WEFT_ILU_GRAPH && from <= P; from++) {
    if (space->sweeps[from] || !(space->solver == WEFT_ILU_GMRES ? from == SHADOW : from == P || from == R)) continue;
    if (!ilu_queued(stream, weft_record_begin(stream))) return false;
    launch_sweeps(space, stop_flag(space), from);
    if (!ilu_made(space->sweeps[from] = weft_record_end(stream))) return false;
  }
  return true;
}

/* ---- Around the iterations ---- */

bool weft_ilu_queue_entry(const krylov_space *space, weft_span b, weft_span x) {
  weft_buffer *const *at = space->buffers;
  ON_VECTORS(space, "weigh", b, at[PARTIALS]);
  if (!advance(space, ILU_SCALE, BY_VECTORS)) return false;
  ON_VECTORS(space, "rescale", 0, at[SCALARS], x, at[X], stop_flag(space));
  return true;
}

void weft_ilu_queue_exit(const krylov_space *space, weft_span x) {
  ON_VECTORS(space, "rescale", 1, space->buffers[SCALARS], space->buffers[X], x, stop_flag(space));
}

bool weft_ilu_queue_cycle_start(const krylov_space *space, weft_span b) {
  weft_buffer *const *at = space->buffers;
  if (!multiply(space, never_stop(space), X, X, T)) return false;
  ON_VECTORS(space, "residual", at[SCALARS], b, at[T], at[R], at[SHADOW], at[PARTIALS]);
  return advance(space, ILU_START, BY_VECTORS);
}

void weft_ilu_queue_cycle_end(const krylov_space *space) {
  weft_buffer *const *at = space->buffers;
  if (space->solver != WEFT_ILU_GMRES) return;
  take_step(space, ILU_COMBINE, (shares){at[PARTIALS], 0});
  ON_VECTORS(space, "combine", at[PROGRESS], at[SMALL], at[BASIS], at[SHADOW]);
  launch_sweeps(space, never_stop(space), SHADOW);
  ON_VECTORS(space, "correct", at[Z], at[X]);
}
