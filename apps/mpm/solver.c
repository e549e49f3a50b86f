/* Owns the device's buffers, and queues the sort and the passes of each step. */
#include "solver.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/stepper.h"

enum { NODE_SUMS, NODE_MOTIONS, NODE_VELOCITIES, NODE_CELLS, NODE_ARRAYS };
enum { SORT_BYTES = 16, COLUMN_BYTES = 20, FEWEST_QUEUED = 2 };

struct solver {
  const scene *scene;
  weft_type precision;
  tuning shape;
  grid_shape grid;
  float narrow_method[REALS_IN(step_constants)];
  weft_stream *stream;
  kernel_set kernels;
  size_t count;
  run_state run;
  batch_clock clock; /* as last read */

  /* The particles. Each step moves cells and offsets to the spare buffers, and each sort the others and the offsets. */
  weft_buffer *now[ARRAYS], *spare[ARRAYS], *order;
  weft_buffer *starts, *bases, *counts, *firsts, *terrain; /* for each column */
  weft_buffer *nodes[NODE_ARRAYS];
  weft_buffer *materials, *device_clock, *watch;
  size_t node_capacity;

  solver_figures figures;
  double lap; /* when the last timed pass ended; 0 unless profiling */
};

/* ---- Structs of reals, in the device's precision ---- */

static weft_type struct_of(const solver *it, size_t reals) {
  return weft_struct_type(reals * weft_type_size(it->precision));
}

static weft_span as_structs(const solver *it, weft_buffer *buffer, size_t reals) {
  return weft_cast(buffer, struct_of(it, reals));
}

static weft_span clock_of(const solver *it) { return as_structs(it, it->device_clock, REALS_IN(batch_clock)); }

static weft_span materials_of(const solver *it) { return as_structs(it, it->materials, REALS_IN(material_constants)); }

static weft_arg method_of(const solver *it) {
  return it->precision == WEFT_F32 ? weft_struct(&it->narrow_method) : weft_struct(&it->scene->method);
}

static bool read_clock(solver *it) {
  return read_reals(it->stream, weft_whole(it->device_clock), (double *)&it->clock);
}

/* ---- Memory ---- */

static weft_buffer *make(solver *it, weft_type type, size_t count) {
  it->figures.bytes += count * weft_type_size(type);
  return weft_buffer_create(weft_stream_device(it->stream), type, count);
}

static void drop(solver *it, weft_buffer *buffer) {
  if (buffer) it->figures.bytes -= weft_buffer_count(buffer) * weft_type_size(weft_buffer_type(buffer));
  weft_buffer_destroy(buffer);
}

static size_t motion_size(const scene *s) { return s->dimensions == 3 ? 8 : 4; }

size_t solver_capacity(weft_device *device, const scene *s, weft_type precision) {
  size_t free_bytes = 0;
  weft_device_memory(device, &free_bytes, NULL);
  const double real_bytes = weft_type_size(precision), copy = particles_bytes_each(s, precision);
  const double node_bytes = (12 + motion_size(s)) * real_bytes + sizeof(uint32_t);
  const double on_device = 2 * copy + SORT_BYTES + 2 * node_bytes / pow(s->per_cell, s->dimensions),
               on_host = copy + 3 * sizeof(double);
  const double columns = s->grid.columns * (COLUMN_BYTES + (s->terrain.heights ? 4 * real_bytes : 0));
  const double host_bytes = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
  const double fits = (free_bytes - columns) / (on_device + (weft_device_traits(device)->info.is_gpu ? 0 : on_host));
  return (size_t)fmax(fmin(fmin(fits, host_bytes / on_host), INT_MAX - CHUNK), 0);
}

/* With room to spare, since a spreading flow needs more at most sorts. */
static bool make_room_for_nodes(solver *it, size_t nodes) {
  it->figures.nodes = nodes;
  if (nodes <= it->node_capacity) return true;
  for (int i = 0; i < NODE_ARRAYS; i++) drop(it, it->nodes[i]), it->nodes[i] = NULL;
  it->node_capacity = nodes + nodes / 8;
  it->grid.sum_stride = it->shape.atomic ? 1 : 2;
  it->grid.force_offset = it->shape.atomic ? (int)it->node_capacity : 1;
  if (nodes < INT_MAX / BASE_UNIT) {
    it->nodes[NODE_SUMS] = make(it, struct_of(it, 4), 2 * it->node_capacity);
    it->nodes[NODE_MOTIONS] = make(it, struct_of(it, motion_size(it->scene)), it->node_capacity);
    it->nodes[NODE_VELOCITIES] = make(it, struct_of(it, 4), it->node_capacity);
    it->nodes[NODE_CELLS] = make(it, WEFT_U32, it->node_capacity);
  }
  for (int i = 0; i < NODE_ARRAYS; i++)
    if (!it->nodes[i])
      return complain("at t = %.9g s the material covers %zu nodes, more than the device can hold", it->run.time,
                      nodes);
  return true;
}

static bool upload_terrain(solver *it) {
  const scene *s = it->scene;
  const size_t columns = s->terrain.heights ? s->grid.columns : 0, each = 1 + s->dimensions;
  double *all = allocate(columns, each * sizeof *all);
  for (size_t column = 0; all && column < columns; column++) scene_survey(s, (int)column, all + column * each);
  it->terrain = make(it, it->precision, columns * each);
  const bool done = all && write_reals(it->stream, weft_whole(it->terrain), all);
  free(all);
  return done;
}

static bool upload_constants(solver *it) {
  const scene *s = it->scene;
  const size_t each = REALS_IN(material_constants);
  for (size_t i = 0; i < COUNT_OF(it->narrow_method); i++)
    it->narrow_method[i] = (float)((const double *)&s->method)[i];
  it->materials = make(it, it->precision, each * s->material_count);
  for (int i = 0; i < s->material_count; i++)
    if (!write_reals(it->stream, weft_slice(it->materials, i * each, each), (const double *)&s->materials[i].constants))
      return false;
  return upload_terrain(it);
}

static bool upload(solver *it, const particle_set *set) {
  const scene *s = it->scene;
  bool made = true;
  for (int array = 0; array < ARRAYS; array++) {
    const weft_type type = particles_format(s, it->precision, array).type;
    const size_t length = particles_length(set, array);
    it->now[array] = make(it, type, length);
    made = (it->spare[array] = make(it, type, length)) && made;
    weft_write(it->stream, it->now[array], set->arrays[array], length * weft_type_size(type));
  }
  it->order = make(it, WEFT_I32, it->count);
  it->starts = make(it, WEFT_I32, s->grid.columns + 1L);
  it->bases = make(it, WEFT_I32, s->grid.columns + 1L); /* a gather looks one column further ahead */
  it->counts = make(it, WEFT_I32, s->grid.columns);
  it->firsts = make(it, WEFT_I64, s->grid.columns + 1L);
  it->device_clock = make(it, it->precision, REALS_IN(batch_clock));
  it->watch = make(it, WEFT_I32, WATCH_SIZE);
  weft_fill(it->stream, it->watch, NO_FAULT);
  return ((weft_stream_wait(it->stream) == WEFT_OK && made) || complain_weft()) && upload_constants(it);
}

/* ---- The time step ---- */

/* The limits that do not change during a run: viscosity's, and that a step's fall from rest is a fraction of a cell. */
static double longest_step(const scene *s) {
  double step = fmin(sqrt(0.05 * s->spacing / magnitude(s->method.gravity)), 1e30);
  for (int i = 0; i < s->body_count; i++) {
    const material *m = &s->materials[s->bodies[i].material];
    step = fmin(step, s->courant * m->density * s->spacing * s->spacing / (4 * m->constants.viscosity));
  }
  return step;
}

static bool is_stable(const scene *s, run_state run) {
  const double stable =
      fmin(fmin(s->spacing / (run.wave_speed + run.speed), LONGEST_MOVE * s->spacing / run.speed), 2 * longest_step(s));
  return run.steps > 0 || s->fixed_step <= stable ||
         refuse(settings_section(s->file.absent.file, "time"), "step",
                "the step is above the stable one, %.4g s; leave it out to follow the CFL limit", stable);
}

solver *solver_create(weft_device *device, const particle_set *set, tuning shape) {
  solver *it = is_stable(set->scene, set->run) ? allocate(1, sizeof *it) : NULL;
  if (!it) return NULL;
  *it = (solver){.scene = set->scene,
                 .precision = set->precision,
                 .shape = shape,
                 .grid = set->scene->grid,
                 .count = set->count,
                 .run = set->run};
  it->stream = weft_stream_create(device);
  if ((it->stream || complain_weft()) && kernels_load(&it->kernels, device, it->scene, it->precision, shape) &&
      upload(it, set))
    return it;
  solver_destroy(it);
  return NULL;
}

void solver_destroy(solver *it) {
  if (!it) return;
  weft_buffer *const others[] = {it->order,   it->starts,    it->bases,        it->counts, it->firsts,
                                 it->terrain, it->materials, it->device_clock, it->watch};
  for (size_t i = 0; i < COUNT_OF(others); i++) drop(it, others[i]);
  for (int i = 0; i < ARRAYS; i++) drop(it, it->now[i]), drop(it, it->spare[i]);
  for (int i = 0; i < NODE_ARRAYS; i++) drop(it, it->nodes[i]);
  kernels_free(&it->kernels);
  weft_stream_destroy(it->stream);
  free(it);
}

/* ---- A batch ---- */

static void book(solver *it, int pass) {
  if (!it->lap) return;
  read_clock(it);
  const double now = seconds_now();
  it->figures.seconds[pass] += now - it->lap;
  it->lap = now;
}

static void exchange(solver *it, int array) {
  weft_buffer *old = it->now[array];
  it->now[array] = it->spare[array];
  it->spare[array] = old;
}

static weft_span as_reals(const solver *it, int nodes) { return weft_cast(it->nodes[nodes], it->precision); }

static bool sort(solver *it) {
  const grid_shape *grid = &it->scene->grid;
  const kernel_set *k = &it->kernels;
  weft_stream *stream = it->stream;
  weft_buffer *const *now = it->now, *const *spare = it->spare, *cells = now[ARRAY_CELLS];
  const weft_order order = {.bits = grid->shift[0] + (int)ceil(log2(grid->last[0] + 1))};
  weft_launch(stream, k->number, weft_range(it->count), it->order);
  weft_sort_pairs(stream, weft_slice(cells, 0, it->count), it->order, &order);
  weft_launch(stream, k->find_starts, weft_range(grid->columns + 1L), weft_struct(grid), it->count, cells, it->starts);
  weft_launch(stream, k->find_stretches, weft_range(grid->columns), weft_struct(grid), cells, it->starts, it->bases,
              it->counts);
  weft_exclusive_scan(stream, it->firsts, it->counts);
  int64_t nodes = 0;
  if (weft_read(stream, weft_slice(it->firsts, grid->columns, 1), &nodes, sizeof nodes) != WEFT_OK)
    return complain_weft();
  if (!make_room_for_nodes(it, nodes)) return false;
  weft_launch(stream, k->place_nodes, weft_range(grid->columns), weft_struct(grid), it->firsts, it->bases,
              it->nodes[NODE_CELLS]);
  weft_launch(stream, k->reorder, weft_range(it->count), particles_format(it->scene, it->precision, ARRAY_STATE).fields,
              it->order, now[ARRAY_STATE], now[ARRAY_OFFSETS], now[ARRAY_IDS], now[ARRAY_KINDS], spare[ARRAY_STATE],
              spare[ARRAY_OFFSETS], spare[ARRAY_IDS], spare[ARRAY_KINDS]);
  for (int array = 0; array < ARRAYS; array++)
    if (array != ARRAY_CELLS) exchange(it, array);
  /* The passes leave the sums clear, unless a batch was cut short after its last scatter. */
  if (it->clock.is_over && !it->clock.is_last) weft_fill(stream, as_reals(it, NODE_SUMS), 0);
  return true;
}

/* Tiles take turns by colour: neighbours along x, and in 3-D along y, differ. */
static int colours(const solver *it) { return it->shape.atomic ? 1 : 2 * (it->scene->dimensions - 1); }

static weft_extent pass_range(const solver *it) {
  const int *last = it->scene->grid.last, pair = 2 * it->shape.tile;
  if (it->shape.atomic) return weft_range(it->count);
  return weft_range((int64_t)it->shape.items * (it->scene->dimensions == 3 ? last[1] / pair + 1 : 1),
                    last[0] / pair + 1);
}

#define LAUNCH_PASS(it, kernel, ...)                                                                        \
  for (int colour = 0; colour < colours(it); colour++)                                                      \
  weft_launch(it->stream, kernel, pass_range(it), weft_struct(&it->grid), method_of(it), it->count, colour, \
              clock_of(it), it->starts, it->bases, __VA_ARGS__)
#define LAUNCH_NODES(it, kernel, ...)                                                                                 \
  weft_launch(it->stream, kernel, weft_range(it->figures.nodes), weft_struct(&it->grid), method_of(it), clock_of(it), \
              it->nodes[NODE_CELLS], as_structs(it, it->terrain, 1 + it->scene->dimensions), it->nodes[NODE_SUMS],    \
              __VA_ARGS__)

static void queue_deform(solver *it, bool after_sort) {
  weft_buffer *const *now = it->now, *const *old = it->spare;
  LAUNCH_PASS(it, it->kernels.deform, after_sort, it->scene->material_count, it->nodes[NODE_VELOCITIES],
              it->nodes[NODE_MOTIONS], old[ARRAY_CELLS], old[ARRAY_OFFSETS], now[ARRAY_CELLS], now[ARRAY_OFFSETS],
              now[ARRAY_IDS], now[ARRAY_KINDS], materials_of(it), now[ARRAY_STATE], as_reals(it, NODE_SUMS), it->watch);
  book(it, after_sort ? PASS_SORT : PASS_DEFORM);
}

static void queue_tick(solver *it, bool begin) {
  weft_launch(it->stream, it->kernels.tick, weft_range(1), it->scene->method.inverse_spacing, begin, clock_of(it),
              it->watch);
}

static void exchange_places(solver *it) {
  exchange(it, ARRAY_CELLS);
  exchange(it, ARRAY_OFFSETS);
}

static void queue_step(solver *it) {
  const kernel_set *k = &it->kernels;
  weft_buffer *const *now = it->now, *const *spare = it->spare, *const *nodes = it->nodes;
  queue_tick(it, true);
  LAUNCH_NODES(it, k->accelerate, nodes[NODE_MOTIONS], nodes[NODE_VELOCITIES]);
  book(it, PASS_GRID);
  LAUNCH_PASS(it, k->move, nodes[NODE_MOTIONS], now[ARRAY_CELLS], now[ARRAY_OFFSETS], now[ARRAY_IDS],
              spare[ARRAY_CELLS], spare[ARRAY_OFFSETS], now[ARRAY_STATE], as_reals(it, NODE_SUMS), it->watch);
  book(it, PASS_MOVE);
  if (!it->scene->method.light_mass) LAUNCH_NODES(it, k->remap, nodes[NODE_VELOCITIES]);
  book(it, PASS_GRID);
  if (k->dilate) {
    LAUNCH_PASS(it, k->dilate, nodes[NODE_VELOCITIES], now[ARRAY_CELLS], now[ARRAY_OFFSETS], now[ARRAY_STATE],
                now[ARRAY_KINDS], materials_of(it), as_reals(it, NODE_SUMS));
    LAUNCH_NODES(it, k->average, nodes[NODE_MOTIONS]);
    book(it, PASS_DILATE);
  }
  exchange_places(it);
  queue_deform(it, false);
}

static bool start_clock(solver *it, double time) {
  const scene *s = it->scene;
  it->clock = (batch_clock){.fixed_step = s->fixed_step,
                            .longest_step = longest_step(s),
                            .courant_length = s->courant * s->spacing,
                            .remaining = time - it->run.time,
                            .most_steps = it->shape.steps,
                            .most_travel = it->shape.travel,
                            .ramp_start = it->run.time < s->ramp ? it->run.time / s->ramp : 1,
                            .ramp_rate = it->run.time < s->ramp ? 1 / s->ramp : 0,
                            .speed = it->run.speed,
                            .wave_speed = it->run.wave_speed};
  return write_reals(it->stream, weft_whole(it->device_clock), (const double *)&it->clock);
}

/* A guess at the steps that the batch has left. The device alone decides, so this changes no result. */
static int steps_to_queue(const solver *it) {
  const batch_clock *c = &it->clock;
  const double dt =
      c->fixed_step ? c->fixed_step : fmin(c->longest_step, c->courant_length / (c->wave_speed + c->speed));
  const double until_sort = (c->most_travel - c->travel) * it->scene->spacing / (c->speed * dt);
  return (int)fmax(ceil(fmin(fmin(c->remaining / dt, until_sort), c->most_steps - c->steps)), FEWEST_QUEUED);
}

static bool check_faults(solver *it) {
  static const char *const causes[WATCH_SIZE] = {
      [FAULT_NOT_FINITE] = "has a velocity that is not finite; try a shorter step",
      [FAULT_TOO_FAST] = "moved too far in one step; try a shorter step",
      [FAULT_LEFT] = "left the grid; make the grid larger, or close that face",
      [FAULT_STRESS] = "has a stress that is not finite, or has turned inside out; try a shorter step"};
  int32_t watch[WATCH_SIZE];
  if (weft_read(it->stream, it->watch, watch, sizeof watch) != WEFT_OK) return complain_weft();
  for (int fault = FAULT_NOT_FINITE; fault < WATCH_SIZE; fault++)
    if (watch[fault] != NO_FAULT)
      return complain("at t = %.9g s, in step %.0f, particle %d %s", it->run.time, it->run.steps, watch[fault],
                      causes[fault]);
  return true;
}

bool solver_advance(solver *it, double time) {
  if (!sort(it) || !start_clock(it, time)) return false;
  queue_deform(it, true);
  long queued = 0;
  while (!it->clock.is_over) {
    for (int left = steps_to_queue(it); left > 0; left--, queued++) queue_step(it);
    queue_tick(it, false);
    if (!read_clock(it)) return false;
  }
  if ((queued - (long)it->clock.steps) % 2) exchange_places(it);
  const double before = it->run.time;
  it->run = (run_state){.time = it->clock.remaining > 0 ? fmin(before + it->clock.elapsed, time) : time,
                        .steps = it->run.steps + it->clock.steps,
                        .speed = it->clock.speed,
                        .wave_speed = it->clock.wave_speed};
  it->figures.batches++;
  return check_faults(it) &&
         (it->run.time > before || complain("at t = %.9g s the stable step has shrunk to nothing", before));
}

run_state solver_state(const solver *it) { return it->run; }

bool solver_read(solver *it, particle_set *set) {
  set->run = it->run;
  for (int array = 0; array < ARRAYS; array++) {
    const size_t bytes = particles_length(set, array) * weft_type_size(weft_buffer_type(it->now[array]));
    if (weft_read(it->stream, it->now[array], set->arrays[array], bytes) != WEFT_OK) return complain_weft();
  }
  return true;
}

solver_figures solver_measure(const solver *it) { return it->figures; }

void solver_profile(solver *it) { it->lap = seconds_now(); }
