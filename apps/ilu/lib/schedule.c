/* Queues the factorisation and the sweeps, in each of the three schedules. */
#include "handle.h"

bool weft_ilu_is_ready(const weft_ilu *ilu, bool needs_factors) {
  if (!ilu) return weft_ilu_error().status == WEFT_ILU_OK && ilu_refuse("the handle is NULL");
  return !needs_factors || ilu->is_factorised || ilu_refuse("there are no factors: weft_ilu_update must succeed first");
}

bool weft_ilu_check_span(const weft_ilu *ilu, weft_span span, size_t count, const char *what) {
  if (!span.buffer) return ilu_refuse("%s has no buffer%s%s", what, *weft_error() ? ": " : "", weft_error());
  const weft_type stored = weft_buffer_type(span.buffer), type = span.as ? span.as : stored;
  const weft_type wanted = ilu->info.options.precision;
  if (type != wanted) return ilu_refuse("%s holds %s, not %s", what, weft_type_name(type), weft_type_name(wanted));
  const size_t room = weft_buffer_count(span.buffer);
  if (span.offset > room || span.count > room - span.offset) return ilu_refuse("%s reaches beyond its buffer", what);
  const size_t length = span.count * weft_type_size(stored) / weft_type_size(type);
  return length == count || ilu_refuse("%s has %zu elements, not %zu", what, length, count);
}

/* The tiles of one launch. */
typedef struct {
  int32_t first;
  weft_extent range;
} batch;

static int32_t count_batches(const weft_ilu *ilu) {
  return ilu->info.options.schedule == WEFT_ILU_SINGLE ? 1 : ilu->info.levels;
}

static batch batch_at(const weft_ilu *ilu, int32_t number) {
  const int32_t first = ilu->level_starts[number];
  const int32_t end = number + 1 == count_batches(ilu) ? ilu->info.tiles : ilu->level_starts[number + 1];
  return (batch){first, weft_range((int64_t)(end - first) * ilu->items)};
}

static weft_status launch_factorisation(const weft_ilu *ilu) {
  weft_buffer *const *arrays = ilu->arrays;
  weft_status status = WEFT_OK;
  for (int32_t number = 0; status == WEFT_OK && number < count_batches(ilu); number++) {
    const batch tiles = batch_at(ilu, number);
    status =
        weft_launch(ilu->stream, ilu->factorise, tiles.range, PATTERN_ARGUMENTS(ilu), tiles.first, ilu->epoch,
                    arrays[NEEDS], arrays[STEPS], arrays[LINKS], arrays[PARTNERS], arrays[SOURCES], ilu->values,
                    arrays[FACTORS], arrays[INVERSES], arrays[TICKETS], arrays[FACTOR_FLAGS], arrays[SINGULAR_ROW]);
  }
  return status;
}

static bool is_same_span(weft_span a, weft_span b) {
  return a.buffer == b.buffer && a.offset == b.offset && a.count == b.count && a.as == b.as;
}

static bool factorise(weft_ilu *ilu, weft_span values) {
  if (!is_same_span(values, ilu->values)) {
    weft_ilu_forget_iteration(ilu->space);
    weft_graph_destroy(ilu->factor_graph);
    ilu->factor_graph = NULL;
    ilu->values = values;
  }
  if (ilu->info.options.schedule == WEFT_ILU_GRAPH && !ilu->factor_graph) {
    if (!ilu_queued(ilu->stream, weft_record_begin(ilu->stream))) return false;
    launch_factorisation(ilu);
    if (!ilu_made(ilu->factor_graph = weft_record_end(ilu->stream))) return false;
  }
  if (!ilu->is_factorised) weft_fill(ilu->stream, ilu->arrays[SINGULAR_ROW], INT32_MAX);
  ilu->epoch = ilu->epoch % INT32_MAX + 1;
  if (ilu->factor_graph)
    weft_replay(ilu->stream, ilu->factor_graph);
  else
    launch_factorisation(ilu);
  if (!ilu_ran(weft_read(ilu->stream, ilu->arrays[SINGULAR_ROW], ilu->singular_row, sizeof(int32_t)))) return false;
  int32_t row = *ilu->singular_row;
  if (row == INT32_MAX) return true;
  if (ilu->natural_rows) row = ilu->natural_rows[row];
  return ilu_fail(WEFT_ILU_SINGULAR, row,
                  "in block row %d, counted from 0, elimination leaves a diagonal block that is singular or not finite",
                  row);
}

weft_ilu_status weft_ilu_update(weft_ilu *ilu, weft_span values) {
  if (!weft_ilu_is_ready(ilu, false)) return ilu_status(false);
  const size_t count = (size_t)ilu->entries * (size_t)ilu->block * (size_t)ilu->block;
  ilu->is_factorised = weft_ilu_check_span(ilu, values, count, "the matrix") && factorise(ilu, values);
  return ilu_status(ilu->is_factorised);
}

void weft_ilu_rewind(weft_ilu *ilu) {
  if (!ilu->is_midway) return;
  weft_fill(ilu->stream, weft_cast(ilu->arrays[HALFWAY], WEFT_U8), UINT8_MAX);
  ilu->is_midway = weft_fill(ilu->stream, ilu->arrays[SWEEP_FLAGS], 0) != WEFT_OK;
}

/* The arguments are those of SWEEP_PARAMETERS in kernels/ilu/storage.weft. */
weft_status weft_ilu_launch_sweeps(const weft_ilu *ilu, weft_span stop, weft_span r, weft_span z) {
  enum { MOST_ARGUMENTS = 17 };
  weft_buffer *const *arrays = ilu->arrays;
  weft_arg args[MOST_ARGUMENTS], *next = args + 1;
  *next++ = weft_arg_int(ilu->padded_rows);
  *next++ = weft_arg_span(stop);
  const int common[] = {TILES, ROWS, LINKS, FACTORS}, irregular[] = {STEPS, REST},
            waiting[] = {NEEDS, TICKETS, SWEEP_FLAGS, HALFWAY};
#define ADD(list) \
  for (size_t k = 0; k < sizeof(list) / sizeof *(list); k++) *next++ = weft_arg_buffer(arrays[(list)[k]])
  ADD(common);
  *next++ = weft_arg_span(z);
  if (weft_buffer_count(arrays[REST])) ADD(irregular);
  if (ilu->info.options.schedule == WEFT_ILU_SINGLE) ADD(waiting);
  const size_t backward_count = (size_t)(next - args);
  *next++ = weft_arg_buffer(arrays[INVERSES]);
  *next++ = weft_arg_int(r.count == 0);
  *next++ = weft_arg_span(r);

  const int32_t count = count_batches(ilu);
  weft_status status = WEFT_OK;
  for (int32_t turn = 0; status == WEFT_OK && turn < 2 * count; turn++) {
    const bool is_forward = turn < count;
    const batch tiles = batch_at(ilu, is_forward ? turn : 2 * count - 1 - turn);
    args[0] = weft_arg_int(tiles.first);
    status = weft_launch_args(ilu->stream, is_forward ? ilu->forward : ilu->backward, tiles.range,
                              is_forward ? (size_t)(next - args) : backward_count, args);
  }
  return status;
}

static weft_status queue_apply(const weft_ilu *ilu, weft_span r, weft_span z) {
  if (!ilu->apply_graph) return weft_ilu_launch_sweeps(ilu, weft_whole(ilu->arrays[NEVER_STOP]), r, z);
  weft_copy(ilu->stream, ilu->arrays[GRAPH_VECTOR], r);
  weft_replay(ilu->stream, ilu->apply_graph);
  return weft_copy(ilu->stream, z, ilu->arrays[GRAPH_VECTOR]);
}

static bool are_apart(weft_span r, weft_span z) {
  return r.buffer != z.buffer || r.offset + r.count <= z.offset || z.offset + z.count <= r.offset ||
         ilu_refuse("r and z overlap");
}

weft_ilu_status weft_ilu_apply(weft_ilu *ilu, weft_span r, weft_span z) {
  if (!weft_ilu_is_ready(ilu, true) || !weft_ilu_check_span(ilu, r, ilu->length, "r") ||
      !weft_ilu_check_span(ilu, z, ilu->length, "z") || !are_apart(r, z))
    return ilu_status(false);
  weft_ilu_rewind(ilu);
  ilu->is_midway = !ilu_ran(queue_apply(ilu, r, z));
  return ilu_status(!ilu->is_midway);
}
