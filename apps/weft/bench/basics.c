/* Sets up the buffers of the tool's own cases, runs each, and checks what it wrote. */
#include "basics.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

extern const weft_file bench_kernels[];

enum { PIECE = 1 << 18, COMPARED = 1 << 14 };

/* Two large buffers exceed all but the very largest caches. */
static const double BUFFER_BYTES[] = {
    [BENCHMARK_TINY] = 0x1p15, [BENCHMARK_SMALL] = 0x1p19, [BENCHMARK_LARGE] = 0x1p28};
static const long LEAST_CAPACITY = 4096;

void use_elements(workbench *on, long count, double arrays) {
  on->count = count;
  on->timed.bytes = arrays * (double)count * (double)weft_type_size(on->real);
  snprintf(on->problem, sizeof on->problem, "%ld elements", count);
}

bool walk_output(workbench *on, bool with_words, bool (*accepts)(workbench *, long, double, uint32_t)) {
  void *reals = allocate(PIECE, sizeof(double));
  uint32_t *words = allocate(PIECE, sizeof *words);
  bool right = reals && words;
  for (long first = 0; right && first < on->count; first += PIECE) {
    const size_t count = (size_t)(on->count - first < PIECE ? on->count - first : PIECE);
    if (with_words) weft_read_async(on->stream, weft_slice(on->words, first, count), words, count * sizeof *words);
    right =
        weft_read(on->stream, weft_slice(on->out, first, count), reals, count * weft_type_size(on->real)) == WEFT_OK ||
        complain_weft();
    for (size_t i = 0; right && i < count; i++)
      right = accepts(on, first + (long)i, on->real == WEFT_F32 ? ((float *)reals)[i] : ((double *)reals)[i], words[i]);
  }
  free(reals);
  free(words);
  return right;
}

static bool is_expected(workbench *on, long index, double value, uint32_t word) {
  (void)word;
  if (index < on->next_compared && isfinite(value)) return true;
  on->next_compared = index + (on->count / COMPARED | 1);
  const double expected = on->chosen->expected(on, index);
  const double unit = (on->real == WEFT_F32 ? FLT_EPSILON : DBL_EPSILON) * (1 + fabs(expected));
  return value == expected || fabs(value - expected) <= on->chosen->tolerance * unit ||
         complain("element %ld is %.17g, not %.17g", index, value, expected);
}

bool check_output(workbench *on) { return walk_output(on, false, is_expected); }

static bool run(void *context) {
  workbench *on = context;
  on->chosen->run(on);
  return !on->has_failed || complain_weft();
}

static bool reset(void *context) {
  workbench *on = context;
  on->chosen->reset(on);
  return true;
}

static bool check(void *context) {
  workbench *on = context;
  return on->chosen->check ? on->chosen->check(on) : check_output(on);
}

/* `fresh` is a copy, so that no case sees what another left. */
static bool time_case(benchmark *bench, workbench fresh, const basic_case *chosen) {
  if (!benchmark_includes(bench, chosen->name) || (chosen->has_one_size && bench->size == BENCHMARK_LARGE)) return true;
  fresh.chosen = chosen;
  fresh.timed = (benchmark_case){.name = chosen->name,
                                 .problem = fresh.problem,
                                 .stream = fresh.stream,
                                 .run = run,
                                 .reset = chosen->reset ? reset : NULL,
                                 .check = check,
                                 .context = &fresh};
  weft_fill(fresh.stream, fresh.out, UNWRITTEN);
  chosen->prepare(&fresh);
  const bool done = benchmark_time(bench, &fresh.timed);
  weft_graph_destroy(fresh.graph);
  weft_host_free(weft_stream_device(fresh.stream), fresh.pinned);
  return done;
}

static bool open_workbench(workbench *on, const benchmark *bench, weft_device *device) {
  const weft_type real = bench->line.precision;
  const long capacity =
      lround(fmax(bench->scale * BUFFER_BYTES[bench->size] / (double)weft_type_size(real), LEAST_CAPACITY));
  *on = (workbench){.stream = weft_stream_create(device),
                    .module = weft_module_from_files(device, bench_kernels, "kernels.weft",
                                                     real == WEFT_F32 ? "-Dreal=float" : "-Dreal=double"),
                    .real = real,
                    .size = bench->size,
                    .capacity = capacity,
                    .first = weft_buffer_create(device, real, capacity),
                    .second = weft_buffer_create(device, real, capacity),
                    .flags = weft_buffer_create(device, WEFT_U32, capacity),
                    .out = weft_buffer_create(device, real, capacity),
                    .words = weft_buffer_create(device, WEFT_U32, capacity / SORTED_PART)};
  weft_launch(on->stream, kernel_of(on, "make_inputs"), weft_range(capacity), on->first, on->second, on->flags);
  return (on->out && on->words && weft_stream_wait(on->stream) == WEFT_OK) || complain_weft();
}

bool run_basics(benchmark *bench) {
  weft_device *device = weft_device_open(bench->line.device);
  if (!device) return complain_weft();
  const bool can_run = bench->line.precision == WEFT_F32 || weft_device_traits(device)->has_f64;
  const basic_case *const lists[] = {kernel_cases, runtime_cases};
  workbench on;
  bool done = !can_run || open_workbench(&on, bench, device);
  for (size_t i = 0; i < COUNT_OF(lists); i++)
    for (const basic_case *it = lists[i]; done && it->name; it++)
      done = can_run ? time_case(bench, on, it) : benchmark_skip(bench, it->name, "the device has no f64");
  weft_device_close(device);
  return done;
}
