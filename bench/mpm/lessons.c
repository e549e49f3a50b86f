/* Checks and times each kernel of lessons.weft, on each device. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/options.h"

enum { ROWS = 64, NODES = 710733, MOST_DEVICES = 32, REPEATS = 5, ARRAYS = 4, SAMPLE_STRIDE = 997 };

typedef struct {
  size_t columns, count;
  double (*points)[3]; /* the nodes, then the particles */
  int64_t *indices;
  double *start, *found;
} problem;

typedef struct {
  weft_stream *stream;
  weft_buffer *points, *indices, *arrays[ARRAYS];
} residence;

/* The table of the method's paper, with a derivative by differences. */
static double weight(double d, double h, double l) {
  if (fabs(d) < l / 2) return 1 - (4 * d * d + l * l) / (4 * h * l);
  return fabs(d) < h - l / 2 ? 1 - fabs(d) / h : pow(fmax(h + l / 2 - fabs(d), 0), 2) / (2 * h * l);
}

static double expected_basis(const problem *p, size_t at, size_t particle, int array) {
  const double step = 1e-8;
  double product = 1;
  for (int a = 0; a < 3; a++) {
    const double d = p->points[NODES + particle][a] - p->points[p->indices[at]][a], h = 2 + a, l = 1 + a;
    product *= array == a + 1 ? (weight(d + step, h, l) - weight(d - step, h, l)) / (2 * step) : weight(d, h, l);
  }
  return product;
}

static double expected_update(double start, int array) {
  const double a = 2 * start - start * start, b = a + start - start * start;
  return (double[]){a, b, a + b - start * start}[array];
}

static bool measure(const problem *p, const residence *on, weft_kernel *kernel) {
  const char *name = weft_kernel_signature(kernel)->name;
  const bool is_basis = strstr(name, "basis"), is_pairs = strstr(name, "pairs");
  const weft_extent range = is_pairs ? weft_range(p->count) : weft_range(p->columns, strstr(name, "items") ? ROWS : 1);
  const size_t bytes = p->count * sizeof(double);
  weft_buffer *const *arrays = on->arrays;
  weft_event *start = weft_event_create(weft_stream_device(on->stream)),
             *end = weft_event_create(weft_stream_device(on->stream));
  double best = INFINITY, seconds = 0;
  for (int repeat = 0; repeat < REPEATS; repeat++) {
    for (int k = 0; k < 3; k++) weft_copy(on->stream, arrays[k], arrays[ARRAYS - 1]);
    weft_event_record(start, on->stream);
    if (is_basis)
      weft_launch(on->stream, kernel, range, weft_slice(on->points, NODES, p->columns),
                  weft_slice(on->points, 0, NODES), on->indices, arrays[0], arrays[1], arrays[2], arrays[3]);
    else
      weft_launch(on->stream, kernel, range, p->columns, arrays[0], arrays[1], arrays[2]);
    weft_event_record(end, on->stream);
    if (weft_event_elapsed(start, end, &seconds) != WEFT_OK) return complain_weft();
    best = fmin(best, seconds);
  }
  for (int k = 0; k < (is_basis ? ARRAYS : 3); k++) {
    if (weft_read(on->stream, arrays[k], p->found, bytes) != WEFT_OK) return complain_weft();
    for (size_t at = 0; at < p->count; at += SAMPLE_STRIDE) {
      const double wanted = is_basis ? expected_basis(p, at, is_pairs ? at / ROWS : at % p->columns, k)
                                     : expected_update(p->start[at], k);
      if (!(fabs(p->found[at] - wanted) < 1e-7))
        return complain("%s gives %g at %zu, not %g", name, p->found[at], at, wanted);
    }
  }
  if (is_basis) weft_write(on->stream, arrays[ARRAYS - 1], p->start, bytes);
  printf("  %-26s %9.3f ms %7.0f GB/s\n", name, 1e3 * best, (is_basis ? 5 : 6) * bytes / best / 1e9);
  return fflush(stdout) == 0;
}

static bool measure_device(const problem *p, const char *spec, const char *path) {
  weft_device *device = weft_device_open(spec);
  residence on = {.stream = weft_stream_create(device),
                  .points = weft_buffer_create(device, weft_struct_type(sizeof *p->points), NODES + p->columns),
                  .indices = weft_buffer_create(device, WEFT_I64, p->count)};
  for (int k = 0; k < ARRAYS; k++) on.arrays[k] = weft_buffer_create(device, WEFT_F64, p->count);
  weft_write(on.stream, on.points, p->points, (NODES + p->columns) * sizeof *p->points);
  weft_write(on.stream, on.indices, p->indices, p->count * sizeof *p->indices);
  weft_write(on.stream, on.arrays[ARRAYS - 1], p->start, p->count * sizeof *p->start);
  weft_module *module = weft_module_load(device, path, NULL);
  bool done = module || complain_weft();
  if (done) printf("%s: %s\n", spec, weft_device_traits(device)->info.name);
  for (size_t i = 0; done && weft_module_kernel_at(module, i); i++)
    done = measure(p, &on, weft_module_kernel_at(module, i));
  weft_device_close(device);
  return done;
}

int main(int argc, char **argv) {
  int64_t columns = 512000;
  const command_line line = parse_command(
      &(command_spec){
          .operands = "lessons.weft",
          .least = 1,
          .most = 1,
          .summary = "Times the basis kernel and the three-array update in each form, on each device.",
          .example = "bench/mpm/lessons ../bench/mpm/lessons.weft",
          .options =
              (option_spec[]){{"columns", "N", "particles, or columns", .integer = &columns, .positive = true}, {0}}},
      argc, argv);
  const size_t count = columns * ROWS;
  problem p = {columns,
               count,
               allocate(NODES + columns, sizeof *p.points),
               allocate(count, sizeof *p.indices),
               allocate(count, sizeof *p.start),
               allocate(count, sizeof *p.found)};
  bool done = p.points && p.indices && p.start && p.found;
  for (int64_t i = 0; done && i < NODES + columns; i++)
    for (int a = 0; a < 3; a++) p.points[i][a] = drand48();
  for (size_t i = 0; done && i < count; i++) p.indices[i] = lrand48() % NODES, p.start[i] = drand48();
  weft_device_info devices[MOST_DEVICES];
  const size_t listed = line.device ? 0 : weft_devices(devices, MOST_DEVICES);
  done = done && (!line.device || measure_device(&p, line.device, line.operands[0]));
  for (size_t i = 0; done && i < listed && i < MOST_DEVICES; i++)
    if (devices[i].available) done = measure_device(&p, devices[i].spec, line.operands[0]);
  free(p.found);
  free(p.start);
  free(p.indices);
  free(p.points);
  return finish(done);
}
