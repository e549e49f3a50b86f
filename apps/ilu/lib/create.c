/* Makes a preconditioner: settles the options, analyses the pattern, and lays the result out on the device. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <time.h>

#include "handle.h"

enum {
  WIDE_SLICE = 32,
  WAITING_TILE_ROWS = 32,          /* a tile of one wave needs no barriers */
  LAUNCHED_TILE_ROWS = 64,         /* a larger one saves levels, which matters more where each is a launch */
  KEPT_NUMBERS = 96,               /* for each row in shared memory */
  MOST_KEPT_BLOCK = 5,             /* larger ones would leave too few registers */
  MOST_KEPT_BLOCK_IF_LAUNCHED = 4, /* the compilers of GPUs that cannot wait spill sooner */
  MOST_WIDE_TILE_ROWS = 1024,
  SHARED_PADDING = 128,
  MOST_HELD = 12,
  HELD_NUMBERS = 54, /* what a sweep's registers hold; three blocks of any size are allowed too */
  OVERHANG = 3       /* numbers that a vector load may read past the last block */
};

/* See kernels/ilu/storage.weft. */
typedef struct {
  int slice, width, held;
  bool has_rest, is_regular;
  int32_t *rest;
  size_t slots;
} layout;

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static bool check_outgoing(const weft_ilu_pattern *pattern) {
  if (pattern->outgoing < 0 || (pattern->outgoing && !pattern->outgoing_rows))
    return ilu_refuse("the number of outgoing rows is negative, or their array is NULL");
  for (const int32_t *row = pattern->outgoing_rows; row && row < pattern->outgoing_rows + pattern->outgoing; row++)
    if (*row < 0 || *row >= pattern->rows)
      return ilu_refuse("the outgoing row %d is not one of the pattern's %d", *row, pattern->rows);
  return true;
}

static bool check_arguments(const weft_ilu_pattern *pattern, const weft_ilu_options *options) {
  if (!pattern || !pattern->starts || (pattern->rows && !pattern->columns))
    return ilu_refuse("the pattern or one of its arrays is NULL");
  if (MIN(pattern->rows, pattern->ghosts) < 0 || MAX(pattern->rows, pattern->ghosts) > WEFT_ILU_MAX_ROWS)
    return ilu_refuse("a pattern has 0 to %d block rows and as many ghosts, not %d and %d", WEFT_ILU_MAX_ROWS,
                      pattern->rows, pattern->ghosts);
  if (pattern->block < 1 || pattern->block > WEFT_ILU_MAX_BLOCK)
    return ilu_refuse("a block has 1 to %d rows, not %d", WEFT_ILU_MAX_BLOCK, pattern->block);
  if (options->precision && options->precision != WEFT_F32 && options->precision != WEFT_F64)
    return ilu_refuse("the precision is WEFT_F32 or WEFT_F64");
  if ((unsigned)options->method > WEFT_ILU_DILU || (unsigned)options->ordering > WEFT_ILU_MULTICOLOUR ||
      (unsigned)options->storage > WEFT_ILU_MIXED || (unsigned)options->schedule > WEFT_ILU_SINGLE ||
      (unsigned)options->shape > WEFT_ILU_WIDE || options->tile_rows < 0)
    return ilu_refuse("an option has a value that weft-ilu.h does not list");
  return check_outgoing(pattern);
}

weft_ilu_schedule weft_ilu_fastest_schedule(const weft_device *device) {
  const weft_traits *traits = weft_device_traits(device);
  return traits && traits->groups_can_wait && traits->has_atomics64 ? WEFT_ILU_SINGLE : WEFT_ILU_GRAPH;
}

static bool resolve_options(weft_ilu *ilu, tiling_goal *goal) {
  const weft_traits *traits = weft_device_traits(ilu->device);
  weft_ilu_options *options = &ilu->info.options;
  const weft_ilu_schedule fastest = weft_ilu_fastest_schedule(ilu->device);
  const bool is_forced = options->tile_rows != 0;
  if (!options->precision) options->precision = WEFT_F64;
  if (!options->schedule) options->schedule = fastest;
  if (!options->shape) options->shape = traits->info.is_gpu ? WEFT_ILU_WIDE : WEFT_ILU_SERIAL;
  const bool is_wide = options->shape == WEFT_ILU_WIDE;
  const int most_items = MIN(traits->max_group_size, MOST_WIDE_TILE_ROWS);
  const int least_items = fastest == WEFT_ILU_SINGLE ? WAITING_TILE_ROWS : LAUNCHED_TILE_ROWS;
  /* A processor's tiles are as large as leaves some dozens to each thread. */
  if (!is_forced)
    options->tile_rows = is_wide ? MIN(MAX(traits->lanes, least_items), most_items)
                                 : MIN(MAX(ilu->rows / traits->units / 32, 256), 4096);
  *goal = (tiling_goal){is_wide, options->tile_rows, is_forced, traits->units};
  ilu->items = is_wide ? options->tile_rows : 1;

  if (options->precision == WEFT_F64 && !traits->has_f64)
    return ilu_refuse("%s has no f64: choose the precision f32", traits->info.spec);
  if (options->schedule > fastest)
    return ilu_refuse("on %s groups cannot safely wait for each other, which one launch a sweep needs",
                      traits->info.spec);
  if (is_wide && (options->tile_rows < 2 || options->tile_rows > most_items))
    return ilu_refuse("a wide tile on %s has 2 to %d rows, not %d", traits->info.spec, most_items, options->tile_rows);
  return true;
}

static int32_t half_length(const ordered_pattern *a, int32_t row, bool upper) {
  return upper ? a->ends[row] - 1 - a->diagonals[row] : a->diagonals[row] - a->starts[row];
}

/* The fixed slots are as many as leave a seventh of the matrix empty at most. Registers hold a few more. */
static void choose_width(layout *slots, const ordered_pattern *a, int block) {
  const int most = MIN(MAX(HELD_NUMBERS / (block * block), 3), MOST_HELD);
  int64_t halves[MOST_HELD + 2] = {0}, shorter = 0, empty = 0;
  for (int32_t row = 0; row < a->rows; row++)
    for (int upper = 0; upper < 2; upper++) halves[MIN(half_length(a, row, upper), most + 1)]++;
  slots->has_rest = halves[most + 1] > 0;
  for (slots->held = most; slots->held > 1 && !halves[slots->held];) slots->held--;
  for (slots->width = 0; slots->width < slots->held; slots->width++) {
    empty += shorter += halves[slots->width];
    /* A slot that most halves leave empty costs every step time, too. */
    if (7 * empty > a->starts[a->rows] || shorter > a->rows) break;
  }
  slots->is_regular = slots->width == slots->held && !slots->has_rest;
}

static bool lay_out(layout *slots, weft_ilu *ilu, const ordered_pattern *a, const tiling *plan) {
  slots->slice = ilu->items > 1 ? WIDE_SLICE : 1;
  if (ilu->items > 1) choose_width(slots, a, ilu->block);
  ilu->padded_rows = roundup(ilu->rows, slots->slice);
  const int32_t halves = 2 * ilu->padded_rows;
  if (!ilu_allocate(slots->rest, (size_t)halves + 1)) return false;
  int32_t *rest = slots->rest;
  for (int32_t position = 0; position < ilu->rows; position++) {
    rest[position] = half_length(a, plan->order[position], false);
    rest[halves - 1 - position] = half_length(a, plan->order[position], true);
  }
  int64_t next = slots->slice + (int64_t)halves * slots->width;
  for (int32_t half = 0; half <= halves; half++) {
    const int32_t more = MAX(rest[half] - slots->width, 0);
    rest[half] = (int32_t)next;
    next += more;
  }
  slots->slots = (size_t)roundup(next, slots->slice);
  return next < INT32_MAX - 2 * MOST_WIDE_TILE_ROWS || ilu_refuse("the factors would have more than 2^31 blocks");
}

static weft_type factor_type(const weft_ilu_options *options, bool is_diagonal) {
  const bool is_full = options->storage == WEFT_ILU_FULL || (options->storage == WEFT_ILU_MIXED && is_diagonal);
  return is_full ? options->precision : WEFT_F32;
}

static int count_kept(const weft_ilu *ilu, const layout *slots) {
  const size_t pair = 2 * (size_t)ilu->block * (size_t)ilu->block;
  const size_t bytes = (pair * weft_type_size(ilu->info.options.precision) + 2 * sizeof(int32_t)) * (ilu->items + 1U);
  const size_t room = weft_device_traits(ilu->device)->shared_bytes - SHARED_PADDING;
  const bool can_wait = weft_ilu_fastest_schedule(ilu->device) == WEFT_ILU_SINGLE;
  const int most_block = can_wait ? MOST_KEPT_BLOCK : MOST_KEPT_BLOCK_IF_LAUNCHED;
  return ilu->block > most_block ? 0 : MIN(slots->width, (int)MIN(KEPT_NUMBERS / pair, room / bytes));
}

static bool load_kernels(weft_ilu *ilu, const layout *slots) {
  const weft_ilu_options *options = &ilu->info.options;
  char defines[256];
  snprintf(defines, sizeof defines,
           "-DBLOCK=%d -DREAL_BITS=%zu -DFACTOR=%s -DINVERSE=%s -DITEMS=%d -DSLICE=%d -DWIDTH=%d -DHELD=%d "
           "-DHAS_REST=%d -DREGULAR=%d -DKEPT=%d -DWAITS=%d -DREORDERED=%d",
           ilu->block, 8 * weft_type_size(options->precision),
           factor_type(options, false) == WEFT_F64 ? "double" : "float",
           factor_type(options, true) == WEFT_F64 ? "double" : "float", ilu->items, slots->slice, slots->width,
           slots->held, slots->has_rest, slots->is_regular, count_kept(ilu, slots),
           options->schedule == WEFT_ILU_SINGLE, options->ordering != WEFT_ILU_NATURAL);
  ilu->module = weft_module_from_files(ilu->device, weft_ilu_kernels, "preconditioner.weft", defines);
  return ilu_made(ilu->factorise = weft_module_kernel(ilu->module, "factorise")) &&
         ilu_made(ilu->forward = weft_module_kernel(ilu->module, "forward")) &&
         ilu_made(ilu->backward = weft_module_kernel(ilu->module, "backward"));
}

/* Lists the rows that have ghosts, if `rows` is not NULL, and counts them. */
static size_t list_border(const weft_ilu_pattern *natural, const ordered_pattern *a, int32_t *rows) {
  size_t count = 0;
  for (int32_t row = 0; natural->ghosts && row < natural->rows; row++) {
    if (a->natural_ends[row] == natural->starts[row + 1]) continue;
    if (rows) rows[count] = row;
    count++;
  }
  return count;
}

/* Gives the time at which the arrays existed and their filling began. */
static bool make_arrays(weft_ilu *ilu, const weft_ilu_pattern *natural, const ordered_pattern *a, const tiling *plan,
                        const layout *slots, const int32_t *rows_by_position, const int32_t *border,
                        double *allocated_at) {
  const weft_ilu_options *options = &ilu->info.options;
  const size_t rows = (size_t)ilu->rows, entries = (size_t)ilu->entries, tiles = (size_t)plan->tile_count;
  const size_t area = (size_t)ilu->block * (size_t)ilu->block, padded = (size_t)ilu->padded_rows;
  const bool is_reordered = a->natural_rows, is_wide = ilu->items > 1, has_graph = options->schedule == WEFT_ILU_GRAPH;
  const struct {
    weft_type type;
    size_t count;
    const void *host;
  } arrays[ARRAY_COUNT] = {
      [STARTS] = {WEFT_I32, rows + 1, natural->starts},
      [COLUMNS] = {WEFT_I32, entries, natural->columns},
      [ENDS] = {WEFT_I32, ilu->ghosts ? rows : 0, a->natural_ends},
      [BORDER_ROWS] = {WEFT_I32, list_border(natural, a, NULL), border},
      [OUTGOING_ROWS] = {WEFT_I32, (size_t)natural->outgoing, natural->outgoing_rows},
      [ORDERED_STARTS] = {WEFT_I32, is_reordered * (rows + 1), a->starts},
      [ORDERED_COLUMNS] = {WEFT_I32, is_reordered * entries, a->columns},
      [ORDERED_ROWS] = {WEFT_I32, is_reordered * rows, plan->order},
      [SOURCES] = {WEFT_I32, is_reordered * entries, a->natural_entries},
      [ROWS] = {WEFT_I32, rows, rows_by_position},
      [DIAGONALS] = {WEFT_I32, rows, a->diagonals},
      [POSITIONS] = {WEFT_I32, rows, plan->positions},
      [STEPS] = {WEFT_U16, is_wide * rows, plan->steps},
      [TILES] = {weft_struct_type(sizeof(ilu_tile)), tiles, plan->tiles},
      [NEEDS] = {WEFT_I32, (size_t)plan->need_count, plan->needs},
      [REST] = {WEFT_I32, slots->is_regular ? 0 : 2 * padded + 1, slots->rest},
      [LINKS] = {WEFT_I32, slots->slots, NULL},
      [PARTNERS] = {WEFT_I32, (size_t)slots->rest[padded] - slots->is_regular * padded * (size_t)slots->width, NULL},
      [FACTORS] = {factor_type(options, false), slots->slots * area + OVERHANG, NULL},
      [INVERSES] = {factor_type(options, true), padded * area + OVERHANG, NULL},
      [TICKETS] = {WEFT_I32, 1, NULL},
      [SWEEP_FLAGS] = {WEFT_I32, tiles, NULL},
      [FACTOR_FLAGS] = {WEFT_I32, tiles, NULL},
      [SINGULAR_ROW] = {WEFT_I32, 1, NULL},
      [SPREADS] = {WEFT_I32, 1, NULL},
      [NEVER_STOP] = {WEFT_I32, 1, NULL},
      [HALFWAY] = {options->precision, (is_wide && options->schedule == WEFT_ILU_SINGLE) * ilu->length, NULL},
      [GRAPH_VECTOR] = {options->precision, has_graph * ilu->length, NULL},
  };
  for (int k = 0; k < ARRAY_COUNT; k++)
    if (!ilu_made(ilu->arrays[k] = weft_buffer_create(ilu->device, arrays[k].type, arrays[k].count))) return false;
  *allocated_at = now();
  for (int k = 0; k < ARRAY_COUNT; k++)
    if (arrays[k].host && arrays[k].count)
      weft_write_async(ilu->stream, ilu->arrays[k], arrays[k].host, arrays[k].count * weft_type_size(arrays[k].type));
  weft_ilu_rewind(ilu);
  weft_launch(ilu->stream, weft_module_kernel(ilu->module, "connect"), weft_range(tiles * (size_t)ilu->items),
              PATTERN_ARGUMENTS(ilu), options->method == WEFT_ILU_DILU, ilu->arrays[ROWS], ilu->arrays[LINKS],
              ilu->arrays[PARTNERS], ilu->arrays[SPREADS]);
  return ilu_ran(weft_stream_wait(ilu->stream));
}

static bool empty_array(weft_ilu *ilu, int which) {
  weft_buffer_destroy(ilu->arrays[which]);
  return ilu_made(ilu->arrays[which] = weft_buffer_create(ilu->device, WEFT_I32, 0));
}

/* Beside small blocks each index weighs. Only updates off the diagonal look up other rows than their own, and the
 * serial shape finds a row's diagonal from its slots. */
static bool trim_arrays(weft_ilu *ilu) {
  int32_t spreads;
  if (!ilu_ran(weft_read(ilu->stream, ilu->arrays[SPREADS], &spreads, sizeof spreads))) return false;
  return (spreads || empty_array(ilu, POSITIONS)) && ((spreads && ilu->items > 1) || empty_array(ilu, DIAGONALS));
}

static void count_bytes(weft_ilu *ilu) {
  weft_ilu_info *info = &ilu->info;
  info->matrix_bytes =
      (size_t)ilu->entries * (size_t)(ilu->block * ilu->block) * weft_type_size(info->options.precision);
  for (int k = 0; k < ARRAY_COUNT; k++)
    *(k < ORDERED_STARTS ? &info->matrix_bytes : &info->preconditioner_bytes) +=
        weft_buffer_count(ilu->arrays[k]) * weft_type_size(weft_buffer_type(ilu->arrays[k]));
}

static bool analyse(weft_ilu *ilu, const weft_ilu_pattern *pattern, tiling_goal goal) {
  const double start = now();
  ordered_pattern ordered;
  tiling plan = {0};
  layout slots = {0};
  int32_t *natural_order = NULL, *border = NULL;
  bool done = weft_ilu_order(&ordered, pattern, ilu->info.options.ordering) && weft_ilu_tile(&plan, &ordered, goal) &&
              lay_out(&slots, ilu, &ordered, &plan) && ilu_allocate(border, list_border(pattern, &ordered, NULL)) &&
              (!ordered.natural_rows || ilu_allocate(natural_order, (size_t)ilu->rows));
  for (int32_t position = 0; natural_order && position < ilu->rows; position++)
    natural_order[position] = ordered.natural_rows[plan.order[position]];
  if (done) list_border(pattern, &ordered, border);
  ilu->natural_rows = ordered.natural_rows;
  ilu->level_starts = plan.level_starts;
  ilu->info.row_levels = plan.row_levels;
  ilu->info.levels = plan.level_count;
  ilu->info.tiles = plan.tile_count;
  ilu->info.colours = ordered.colours;

  const double planned_at = now();
  double allocated_at = planned_at;
  done = done && load_kernels(ilu, &slots) &&
         make_arrays(ilu, pattern, &ordered, &plan, &slots, natural_order ? natural_order : plan.order, border,
                     &allocated_at);
  ilu->info.analysis_seconds = planned_at - start + now() - allocated_at;
  done = done && trim_arrays(ilu);
  if (done) count_bytes(ilu);

  ordered.natural_rows = plan.level_starts = NULL;
  weft_ilu_free_order(&ordered);
  weft_ilu_free_tiling(&plan);
  free(slots.rest);
  free(natural_order);
  free(border);
  return done;
}

/* A graph names its buffers, so this one has its own, and serves any pair of the caller's. */
static bool record_apply(weft_ilu *ilu) {
  if (ilu->info.options.schedule != WEFT_ILU_GRAPH) return true;
  weft_buffer *vector = ilu->arrays[GRAPH_VECTOR];
  if (!ilu_queued(ilu->stream, weft_record_begin(ilu->stream))) return false;
  weft_ilu_launch_sweeps(ilu, weft_whole(ilu->arrays[NEVER_STOP]), weft_slice(vector, 0, 0), weft_whole(vector));
  return ilu_made(ilu->apply_graph = weft_record_end(ilu->stream));
}

weft_ilu *weft_ilu_create(weft_stream *stream, const weft_ilu_pattern *pattern, const weft_ilu_options *options) {
  const weft_ilu_options chosen = options ? *options : (weft_ilu_options){0};
  weft_ilu *ilu;
  if (!ilu_ran(weft_stream_wait(stream)) || !check_arguments(pattern, &chosen) || !ilu_allocate(ilu, 1)) return NULL;
  *ilu = (weft_ilu){.stream = stream,
                    .device = weft_stream_device(stream),
                    .info.options = chosen,
                    .rows = pattern->rows,
                    .ghosts = pattern->ghosts,
                    .block = pattern->block,
                    .entries = pattern->starts[pattern->rows],
                    .length = (size_t)pattern->rows * (size_t)pattern->block,
                    .is_midway = true};
  tiling_goal goal;
  if (resolve_options(ilu, &goal) && analyse(ilu, pattern, goal) && record_apply(ilu) &&
      ilu_made(ilu->singular_row = weft_host_alloc(ilu->device, sizeof(int32_t))))
    return ilu;
  weft_ilu_destroy(ilu);
  return NULL;
}

void weft_ilu_destroy(weft_ilu *ilu) {
  if (!ilu) return;
  weft_ilu_free_space(ilu->space);
  weft_graph_destroy(ilu->apply_graph);
  weft_graph_destroy(ilu->factor_graph);
  for (int k = 0; k < ARRAY_COUNT; k++) weft_buffer_destroy(ilu->arrays[k]);
  weft_module_destroy(ilu->module);
  if (ilu->singular_row) weft_host_free(ilu->device, ilu->singular_row);
  free(ilu->level_starts);
  free(ilu->natural_rows);
  free(ilu);
}

const weft_ilu_info *weft_ilu_describe(const weft_ilu *ilu) { return ilu ? &ilu->info : NULL; }
