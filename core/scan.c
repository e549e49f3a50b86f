/* Scans and selection, which share one kernel. */
#include "algorithms.h"

enum { SELECT_ELEMENTS = 1, SELECT_INDICES };
enum { SUMS_PER_ITEM = 16 }; /* adding up so many tiles' sums costs a group less than a launch to scan them */
enum {
  SHORT_COUNT = 1 << 21
}; /* stays in a CPU's caches, so two passes over short tiles beat one over few long ones */

typedef struct {
  const operand *from, *to; /* the same, for a scan in place */
  size_t count;
  bool inclusive, wants_total;
  int select;
  const operand *elements, *selected;
} scan_job;

static weft_status run(weft_stream *stream, const scan_job *job, arena memory) {
  const weft_traits *traits = WEFT_TRAITS(stream);
  weft_device *device = stream->object.device;
  const weft_type wide = !job->select              ? weft_summing_type(job->to->at.type)
                         : job->count > UINT32_MAX ? WEFT_U64
                                                   : WEFT_U32;
  const bool staged = traits->info.is_gpu, is_wide = weft_type_size(wide) == 8;
  const int items = WEFT_MIN_OF(staged ? 256 : 64, traits->max_group_size);
  const bool is_short = !staged && job->count <= SHORT_COUNT;
  const int staged_depth = traits->shared_bytes < 32768 ? 7 : is_wide ? 15 : 31;
  const int depth = staged ? staged_depth : (is_short ? 128 : 512) >> is_wide;
  const int window = is_short || !traits->groups_can_wait ? 0 : staged ? items : 1;
  const weft_type_text result = weft_element_type(&job->to->at, &(job->elements ? job->elements : job->to)->at);
  char options[300];
  snprintf(options, sizeof options,
           "-DT=%s -DRESULT=%s -DWIDE=%s -DSELECT=%d -DCOUNTER=%s -DIN_PLACE=%d -DINCLUSIVE=%d -DSTAGED=%d -DITEMS=%d "
           "-DDEPTH=%d -DWINDOW=%d -DFEW_TILES=%d",
           dialect_name(job->from->at.type), result.text, dialect_name(wide), job->select,
           job->select ? dialect_name(job->selected->at.type) : "int", job->to == job->from, job->inclusive, staged,
           items, depth, window, SUMS_PER_ITEM * items);
  weft_kernel *kernel = weft_builtin_kernel(device, "scan.weft", options, "scan");

  const long tiles = WEFT_MAX_OF(weft_divide_up((long)job->count, (long)items * depth), 1);
  const size_t start = memory.used;
  const weft_span tickets = arena_take(&memory, WEFT_I32, 1);
  const weft_span earlier =
      window ? arena_take(&memory, WEFT_U64, 2 * (size_t)tiles) : arena_take(&memory, wide, (size_t)tiles);
  if (kernel && tiles > 1 && window)
    WEFT_TRY(weft_fill(stream, weft_slice(memory.buffer, start, memory.used - start), 0));
  if (kernel && tiles > 1 && !window) {
    WEFT_TRY(weft_launch(stream, weft_builtin_kernel(device, "scan.weft", options, "sum_tiles"),
                         weft_range(tiles * items), job->count, job->from->span, earlier));
    if (tiles > (long)SUMS_PER_ITEM * items) WEFT_TRY(weft_scan_in_place(stream, earlier, memory));
  }
  weft_arg args[8] = {WEFT_ARG(job->count), WEFT_ARG(job->wants_total), WEFT_ARG(tickets),
                      WEFT_ARG(earlier),    WEFT_ARG(job->from->span),  WEFT_ARG(job->to->span)};
  if (job->select) {
    args[6] =
        weft_arg_span(job->select == SELECT_ELEMENTS ? job->elements->span : arena_take(&memory, job->to->at.type, 0));
    args[7] = weft_arg_span(job->selected->span);
  }
  return weft_launch_args(stream, kernel, weft_range(tiles * items),
                          job->select            ? 8
                          : job->to == job->from ? 5
                                                 : 6,
                          args);
}

weft_status weft_scan_in_place(weft_stream *stream, weft_span span, arena memory) {
  operand values = {.span = span};
  WEFT_TRY(weft_resolve(NULL, span, &values.at));
  return run(stream, &(scan_job){.from = &values, .to = &values, .count = values.at.count}, memory);
}

static weft_status start(weft_stream *stream, const scan_job *job) {
  return run(stream, job, (arena){weft_scratch(stream, weft_scan_bytes(job->count)), 0});
}

static weft_status scan(weft_stream *stream, bool inclusive, operand to, operand from) {
  const char *call = inclusive ? "weft_inclusive_scan" : "weft_exclusive_scan";
  WEFT_TRY(weft_check_operands(stream, call, 0, (operand *[]){&to, &from, NULL}));
  WEFT_TRY(weft_check_widening(call, &to, &from));
  const bool wants_total = !inclusive && to.at.count == from.at.count + 1;
  const bool in_place =
      to.at.type == from.at.type && memcmp(&to.at.address, &from.at.address, sizeof to.at.address) == 0;
  if (to.at.count != from.at.count && !wants_total)
    return weft_fail(WEFT_INVALID, "%s: to has %zu elements, and from has %zu", call, to.at.count, from.at.count);
  if (!in_place && weft_overlap(&to.at, &from.at))
    return weft_fail(WEFT_INVALID, "%s: to and from overlap, and are not the same", call);
  return start(stream, &(scan_job){.from = in_place ? &to : &from,
                                   .to = &to,
                                   .count = from.at.count,
                                   .inclusive = inclusive,
                                   .wants_total = wants_total});
}

weft_status(weft_inclusive_scan)(weft_stream *stream, weft_span to, weft_span from) {
  WEFT_TRY(weft_enter(stream));
  return weft_leave(stream,
                    scan(stream, true, (operand){.name = "to", .span = to}, (operand){.name = "from", .span = from}));
}

weft_status(weft_exclusive_scan)(weft_stream *stream, weft_span to, weft_span from) {
  WEFT_TRY(weft_enter(stream));
  return weft_leave(stream,
                    scan(stream, false, (operand){.name = "to", .span = to}, (operand){.name = "from", .span = from}));
}

static weft_status check_counts_to(const char *call, const operand *it, size_t count) {
  const weft_type type = it->at.type;
  if (type < WEFT_F32 && count >> (8 * weft_type_size(type) - is_signed(type) - 1) >> 1 == 0) return WEFT_OK;
  return weft_fail(WEFT_INVALID, "%s: %s is %s, which cannot count to %zu", call, it->name,
                   weft_describe_type(type).text, count);
}

/* `from` is NULL for indices. */
static weft_status select_by(weft_stream *stream, weft_span to_span, weft_span count_span, operand *from,
                             weft_span flag_span) {
  const char *call = from ? "weft_select" : "weft_select_indices";
  operand to = {.name = "to", .span = to_span}, count = {.name = "count", .span = count_span},
          flags = {.name = "flags", .span = flag_span};
  WEFT_TRY(weft_check_operands(stream, call, 2, (operand *[]){&to, &count, &flags, from, NULL}));
  WEFT_TRY(weft_check_widening(call, &flags, &flags));
  WEFT_TRY(check_counts_to(call, &count, flags.at.count));
  if (!from) WEFT_TRY(check_counts_to(call, &to, flags.at.count));
  if (from && (from->at.type != to.at.type || from->at.count != flags.at.count))
    return weft_fail(WEFT_INVALID, "%s: from needs the type of to and the length of flags", call);
  if (count.at.count != 1 || to.at.count < flags.at.count)
    return weft_fail(WEFT_INVALID, "%s: count needs one element, and to at least the %zu of flags", call,
                     flags.at.count);
  return start(stream, &(scan_job){&flags, &to, flags.at.count, false, true, from ? SELECT_ELEMENTS : SELECT_INDICES,
                                   from, &count});
}

weft_status(weft_select)(weft_stream *stream, weft_span to, weft_span count, weft_span from, weft_span flags) {
  WEFT_TRY(weft_enter(stream));
  return weft_leave(stream, select_by(stream, to, count, &(operand){.name = "from", .span = from}, flags));
}

weft_status(weft_select_indices)(weft_stream *stream, weft_span to, weft_span count, weft_span flags) {
  WEFT_TRY(weft_enter(stream));
  return weft_leave(stream, select_by(stream, to, count, NULL, flags));
}
