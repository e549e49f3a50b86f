/* Owns the device's buffers, and queues the sort and the passes of each step. */
#include "solver.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "border.h"
#include "common/ranks.h"
#include "common/reals.h"
#include "migration.h"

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
  run_state run;
  batch_clock clock;         /* as last read */
  bool has_fault, is_sorted; /* the particles have been, since they were written */

  residents particles;
  weft_buffer *starts, *bases, *counts, *firsts, *terrain; /* for each column */
  weft_buffer *nodes[NODE_ARRAYS];
  weft_buffer *materials, *device_clock, *watch;
  size_t node_count, node_capacity, planes, batches;
  size_t node_range; /* of the passes over the nodes; those past the count have no mass */

  /* These serve only several ranks. */
  split cuts;
  migration migrants;
  border *border;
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

static void narrow(float *to, const void *reals, size_t count) {
  for (size_t i = 0; i < count; i++) to[i] = (float)((const double *)reals)[i];
}

static weft_arg method_of(const solver *it) {
  return it->precision == WEFT_F32 ? weft_struct(&it->narrow_method) : weft_struct(&it->scene->method);
}

/* ---- Memory ---- */

static weft_buffer *make(const solver *it, weft_type type, size_t count) {
  return weft_buffer_create(weft_stream_device(it->stream), type, count);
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
  const double host_bytes = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE) / ranks_on_node();
  const double on_gpu = (free_bytes - columns) / on_device,
               on_cpu = ((double)free_bytes / ranks_on_node() - columns) / (on_device + on_host);
  double fits = fmin(weft_device_traits(device)->info.is_gpu ? on_gpu : on_cpu, host_bytes / on_host);
  ranks_reduce(RANKS_MIN, WEFT_F64, &fits, 1);
  return (size_t)fmax(fmin(fits * rank_count(), INT_MAX - CHUNK), 0);
}

/* With room to spare, since a spreading flow needs more at most sorts. */
static bool make_room_for_nodes(solver *it, size_t nodes) {
  it->node_count = it->node_range = nodes;
  if (it->nodes[NODE_SUMS] && nodes <= it->node_capacity) return true;
  for (int i = 0; i < NODE_ARRAYS; i++) weft_buffer_destroy(it->nodes[i]), it->nodes[i] = NULL;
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
  narrow(it->narrow_method, &s->method, COUNT_OF(it->narrow_method));
  it->materials = make(it, it->precision, each * s->material_count);
  for (int i = 0; i < s->material_count; i++)
    if (!write_reals(it->stream, weft_slice(it->materials, i * each, each), (const double *)&s->materials[i].constants))
      return false;
  return upload_terrain(it);
}

static bool make_tables(solver *it) {
  const size_t columns = it->grid.columns;
  it->starts = make(it, WEFT_I32, columns + 1);
  it->bases = make(it, WEFT_I32, columns + 1); /* a gather looks one column further ahead */
  it->counts = make(it, WEFT_I32, columns);
  it->firsts = make(it, WEFT_I64, columns + 1);
  it->device_clock = make(it, it->precision, REALS_IN(batch_clock));
  it->watch = make(it, WEFT_I32, WATCH_SIZE);
  return (it->starts && it->bases && it->counts && it->firsts && it->device_clock && it->watch) || complain_weft();
}

enum { OWN_BUFFERS = 8 + NODE_ARRAYS };

static weft_buffer *own_buffer(const solver *it, int index) {
  weft_buffer *const tables[OWN_BUFFERS - NODE_ARRAYS] = {it->starts,  it->bases,     it->counts,       it->firsts,
                                                          it->terrain, it->materials, it->device_clock, it->watch};
  return index < NODE_ARRAYS ? it->nodes[index] : tables[index - NODE_ARRAYS];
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

/* A resumed run is held only to the limit at rest, since an unbroken one would have gone on. */
static bool is_stable(const scene *s, run_state run) {
  if (run.steps > 0) run = (run_state){.wave_speed = scene_wave_speed(s)};
  const double stable =
      fmin(fmin(s->spacing / (run.wave_speed + run.speed), LONGEST_MOVE * s->spacing / run.speed), 2 * longest_step(s));
  return s->fixed_step <= stable ||
         refuse(settings_section(s->file.absent.file, "time"), "step",
                "the step is above the stable one, %.4g s; leave it out to follow the CFL limit", stable);
}

static bool join_ranks(solver *it) {
  if (rank_count() == 1) return true;
  if (!split_create(&it->cuts, it->scene)) return false;
  it->border = border_create(it->stream, &it->kernels, &it->cuts, it->precision, 4 + it->scene->dimensions);
  return it->border;
}

solver *solver_create(weft_device *device, const particle_set *set, tuning shape) {
  solver *it = is_stable(set->scene, set->run) ? allocate(1, sizeof *it) : NULL;
  if (!it) return NULL;
  *it = (solver){.scene = set->scene, .precision = set->precision, .shape = shape, .grid = set->scene->grid};
  it->stream = weft_stream_create(device);
  it->particles = (residents){.scene = it->scene, .precision = it->precision, .stream = it->stream};
  if ((it->stream || complain_weft()) && kernels_load(&it->kernels, device, it->scene, it->precision, shape) &&
      make_tables(it) && upload_constants(it) && join_ranks(it) && solver_write(it, set))
    return it;
  solver_destroy(it);
  return NULL;
}

void solver_destroy(solver *it) {
  if (!it) return;
  border_destroy(it->border);
  migration_free(&it->migrants);
  free(it->cuts.areas);
  for (int i = 0; i < OWN_BUFFERS; i++) weft_buffer_destroy(own_buffer(it, i));
  residents_free(&it->particles);
  kernels_free(&it->kernels);
  weft_stream_destroy(it->stream);
  free(it);
}

bool solver_write(solver *it, const particle_set *set) {
  it->run = set->run;
  it->is_sorted = false;
  weft_fill(it->stream, it->watch, NO_FAULT);
  return residents_write(&it->particles, set);
}

/* ---- The sort ---- */

static weft_span as_reals(const solver *it, int nodes) { return weft_cast(it->nodes[nodes], it->precision); }

/* Sorts the first `slots`, of which the vacant ones come last and are dropped. A migration has used the order. */
static void order_particles(solver *it, size_t slots) {
  const grid_shape *grid = &it->grid;
  const kernel_set *k = &it->kernels;
  residents *all = &it->particles;
  weft_buffer *const *now = all->now, *const *spare = all->spare;
  const weft_order order = {.bits = grid->shift[0] + (int)ceil(log2(grid->last[0] + 1))};
  if (!it->is_sorted || it->border) weft_launch(it->stream, k->number, weft_range(slots), all->order);
  weft_sort_pairs(it->stream, weft_slice(now[ARRAY_CELLS], 0, slots), weft_slice(all->order, 0, slots), &order);
  weft_launch(it->stream, k->find_starts, weft_range(grid->columns + 1L), weft_struct(grid), all->count,
              now[ARRAY_CELLS], it->starts);
  weft_launch(it->stream, k->reorder, weft_range(all->count),
              particles_format(it->scene, it->precision, ARRAY_STATE).fields, all->order, now[ARRAY_STATE],
              now[ARRAY_OFFSETS], now[ARRAY_IDS], now[ARRAY_KINDS], spare[ARRAY_STATE], spare[ARRAY_OFFSETS],
              spare[ARRAY_IDS], spare[ARRAY_KINDS]);
  for (int array = 0; array < ARRAYS; array++)
    if (array != ARRAY_CELLS) residents_swap(all, array);
  it->is_sorted = true;
}

/* The cuts follow the particles as they lay at the last sort, which is less than a cell ago. */
static bool share_particles(solver *it, size_t *slots) {
  if (!it->is_sorted) {
    split_forget(&it->cuts);
    order_particles(it, it->particles.count);
  }
  return split_balance(&it->cuts, it->stream, it->starts) &&
         migrate(&it->migrants, &it->kernels, &it->cuts, &it->particles, slots);
}

/* Also finds the planes that have particles, since tiles beyond them would only unbalance the threads. */
static bool count_nodes(solver *it) {
  grid_shape *grid = &it->grid;
  weft_buffer *cells = it->particles.now[ARRAY_CELLS];
  uint32_t ends[2] = {0};
  int64_t nodes = 0;
  for (size_t end = 0; end < 2 && it->particles.count && !it->shape.atomic; end++)
    weft_read_async(it->stream, weft_slice(cells, end * (it->particles.count - 1), 1), &ends[end], sizeof *ends);
  if (weft_read(it->stream, weft_slice(it->firsts, grid->columns, 1), &nodes, sizeof nodes) != WEFT_OK)
    return complain_weft();
  grid->first_plane = (int)(ends[0] >> grid->shift[0]);
  it->planes = (ends[1] >> grid->shift[0]) + 1 - grid->first_plane;
  return make_room_for_nodes(it, nodes);
}

/* To guess their number from the last batch's spares a wait for the device. */
static bool choose_nodes(solver *it, bool guesses) {
  const grid_shape *grid = &it->grid;
  weft_launch(it->stream, it->kernels.find_stretches, weft_range(grid->columns), weft_struct(grid),
              it->particles.now[ARRAY_CELLS], it->starts, it->bases, it->counts);
  weft_exclusive_scan(it->stream, it->firsts, it->counts);
  if (guesses) it->node_range = (size_t)fmin(1.0625 * it->node_count, it->node_capacity);
  if (!guesses && !count_nodes(it)) return false;
  weft_launch(it->stream, it->kernels.place_nodes, weft_range(grid->columns), weft_struct(grid), it->node_range,
              it->firsts, it->bases, it->nodes[NODE_CELLS]);
  /* The passes leave the sums clear, unless a batch was cut short after its last scatter. */
  if (it->clock.is_over && !it->clock.is_last) weft_fill(it->stream, as_reals(it, NODE_SUMS), 0);
  return !it->border || border_plan(it->border, it->firsts, it->bases);
}

static bool sort(solver *it) {
  size_t slots = it->particles.count;
  if (it->border && !share_particles(it, &slots)) return false;
  order_particles(it, slots);
  return true;
}

/* ---- A step ---- */

/* Tiles take turns by colour: neighbours along x, and in 3-D along y, differ. */
static int colours(const solver *it) { return it->shape.atomic ? 1 : 2 * (it->scene->dimensions - 1); }

static weft_extent pass_range(const solver *it, int colour) {
  const int tile = it->shape.tile, rows = it->scene->dimensions == 3 ? it->grid.last[1] + 1 : 1;
  const int64_t stretch = it->shape.stretch, items = stretch / it->shape.turns;
  if (it->shape.atomic) return weft_range(items * ((it->particles.count + stretch - 1) / stretch));
  const int64_t along = (it->planes + tile - 1) / tile, across = (rows + tile - 1) / tile;
  return weft_range(items * ((across + 1 - colour / 2) / 2), (along + 1 - colour % 2) / 2);
}

#define LAUNCH_PASS(it, kernel, ...)                                                                                  \
  for (int colour = 0; colour < colours(it); colour++)                                                                \
  weft_launch(it->stream, kernel, pass_range(it, colour), weft_struct(&it->grid), method_of(it), it->particles.count, \
              colour, clock_of(it), it->starts, it->bases, __VA_ARGS__)
#define LAUNCH_NODES(it, kernel, ...)                                                                              \
  weft_launch(it->stream, kernel, weft_range(it->node_range), weft_struct(&it->grid), method_of(it), clock_of(it), \
              it->nodes[NODE_CELLS], as_structs(it, it->terrain, 1 + it->scene->dimensions), it->nodes[NODE_SUMS], \
              __VA_ARGS__)

/* Every rank needs the greatest speeds, to take the same step, and the first of each fault. */
static bool share_watch(solver *it) {
  int32_t watch[WATCH_SIZE];
  if (weft_read(it->stream, it->watch, watch, sizeof watch) != WEFT_OK) return complain_weft();
  for (int fault = FAULT_NOT_FINITE; fault < WATCH_SIZE; fault++) watch[fault] = -watch[fault];
  ranks_reduce(RANKS_MAX, WEFT_I32, watch, WATCH_SIZE);
  for (int fault = FAULT_NOT_FINITE; fault < WATCH_SIZE; fault++) watch[fault] = -watch[fault];
  weft_write(it->stream, it->watch, watch, sizeof watch);
  return true;
}

/* Completes what a pass has scattered. The one that scatters forces ends a step. */
static bool share_sums(solver *it, int values, int forces) {
  const weft_span sums = as_reals(it, NODE_SUMS);
  return !it->border || (border_send(it->border, &it->grid, sums, values, forces) && (!forces || share_watch(it)) &&
                         border_add(it->border, &it->grid, sums, values, forces));
}

static bool queue_deform(solver *it, bool after_sort) {
  weft_buffer *const *now = it->particles.now, *const *old = it->particles.spare;
  LAUNCH_PASS(it, it->kernels.deform, after_sort, it->nodes[NODE_VELOCITIES], it->nodes[NODE_MOTIONS], old[ARRAY_CELLS],
              old[ARRAY_OFFSETS], now[ARRAY_CELLS], now[ARRAY_OFFSETS], now[ARRAY_IDS], now[ARRAY_KINDS],
              materials_of(it), now[ARRAY_STATE], as_reals(it, NODE_SUMS), it->watch);
  return share_sums(it, 4, it->scene->dimensions);
}

/* A launch brings the first clock along, where a write would wait for the device. */
static void queue_tick(solver *it, bool is_first) {
  float narrow_clock[REALS_IN(batch_clock)];
  narrow(narrow_clock, &it->clock, COUNT_OF(narrow_clock));
  weft_launch(it->stream, it->kernels.tick, weft_range(1), it->scene->method.inverse_spacing, is_first,
              it->precision == WEFT_F32 ? weft_struct(&narrow_clock) : weft_struct(&it->clock), it->node_range,
              weft_slice(it->firsts, it->grid.columns, 1), clock_of(it), it->watch);
}

static void swap_places(solver *it) {
  residents_swap(&it->particles, ARRAY_CELLS);
  residents_swap(&it->particles, ARRAY_OFFSETS);
}

static bool queue_step(solver *it) {
  const kernel_set *k = &it->kernels;
  weft_buffer *const *now = it->particles.now, *const *spare = it->particles.spare, *const *nodes = it->nodes;
  LAUNCH_NODES(it, k->accelerate, nodes[NODE_MOTIONS], nodes[NODE_VELOCITIES]);
  LAUNCH_PASS(it, k->move, nodes[NODE_MOTIONS], now[ARRAY_CELLS], now[ARRAY_OFFSETS], now[ARRAY_IDS],
              spare[ARRAY_CELLS], spare[ARRAY_OFFSETS], now[ARRAY_STATE], as_reals(it, NODE_SUMS), it->watch);
  if (!it->scene->method.light_mass) {
    if (!share_sums(it, it->scene->dimensions, 0)) return false;
    LAUNCH_NODES(it, k->remap, nodes[NODE_VELOCITIES]);
  }
  if (k->dilate) {
    LAUNCH_PASS(it, k->dilate, nodes[NODE_VELOCITIES], now[ARRAY_CELLS], now[ARRAY_OFFSETS], now[ARRAY_STATE],
                now[ARRAY_KINDS], materials_of(it), as_reals(it, NODE_SUMS));
    if (!share_sums(it, 3, 0)) return false;
    LAUNCH_NODES(it, k->average, nodes[NODE_MOTIONS]);
  }
  swap_places(it);
  if (!queue_deform(it, false)) return false;
  queue_tick(it, false);
  return true;
}

/* ---- A batch ---- */

static void start_clock(solver *it, double time) {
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
  queue_tick(it, true);
}

/* Unlike devices can differ in a clock's last bit, so rank 0's decides what all do next. */
static bool read_clock(solver *it) {
  batch_clock own;
  if (!read_reals(it->stream, weft_whole(it->device_clock), (double *)&own)) return false;
  it->clock = own;
  ranks_broadcast(&it->clock, sizeof it->clock);
  return (own.steps == it->clock.steps && own.is_last == it->clock.is_last && own.is_over == it->clock.is_over) ||
         complain("at t = %.9g s its device rounds the time otherwise than rank 0's; use devices of one kind",
                  it->run.time);
}

/* A guess at the steps that the batch has left. The device alone decides, so this changes no result. */
static int steps_to_queue(const solver *it) {
  const batch_clock *c = &it->clock;
  const double dt =
      c->fixed_step ? c->fixed_step : fmin(c->longest_step, c->courant_length / (c->wave_speed + c->speed));
  const double until_sort = (c->most_travel - c->travel) * it->scene->spacing / (c->speed * dt);
  const double until_end = fmin(c->remaining / dt - SLIVER, c->most_steps - c->steps);
  return c->is_last ? 1 : (int)fmax(ceil(fmin(until_end, fmax(until_sort, FEWEST_QUEUED))), 1);
}

static bool check_faults(solver *it, double before) {
  static const char *const causes[WATCH_SIZE] = {
      [FAULT_NOT_FINITE] = "has a velocity that is not finite; try a shorter step",
      [FAULT_TOO_FAST] = "moved too far in one step; try a shorter step",
      [FAULT_LEFT] = "left the grid; make the grid larger, or close that face",
      [FAULT_STRESS] = "has a stress that is not finite, or has turned inside out; try a shorter step"};
  it->has_fault = it->clock.has_fault || !(it->run.time > before);
  if (!it->has_fault || !rank_is_first()) return !it->has_fault;
  if (!it->clock.has_fault) return complain("at t = %.9g s the stable step has shrunk to nothing", before);
  int32_t watch[WATCH_SIZE];
  if (weft_read(it->stream, it->watch, watch, sizeof watch) != WEFT_OK) return complain_weft();
  int fault = FAULT_NOT_FINITE;
  while (fault < FAULT_STRESS && watch[fault] == NO_FAULT) fault++;
  return complain("at t = %.9g s, in step %.0f, particle %d %s", it->run.time, it->run.steps, watch[fault],
                  causes[fault]);
}

static bool run_batch(solver *it, double time, bool guesses) {
  if (!choose_nodes(it, guesses)) return false;
  start_clock(it, time);
  if (!queue_deform(it, true)) return false;
  long queued = 0;
  while (!it->clock.is_over) {
    for (int left = steps_to_queue(it); left > 0; left--, queued++)
      if (!queue_step(it)) return false;
    if (!read_clock(it)) return false;
  }
  if ((queued - (long)it->clock.steps) % 2) swap_places(it);
  if (guesses) it->node_count = (size_t)it->clock.nodes;
  return true;
}

/* Tiles need the planes from the device, and ranks its stretches, so those wait in any case. */
bool solver_advance(solver *it, double time) {
  const bool guesses = it->shape.atomic && !it->border && it->node_count;
  if (!sort(it) || !run_batch(it, time, guesses) || (it->clock.lacks_nodes && !run_batch(it, time, false)))
    return false;
  const double before = it->run.time;
  it->run = (run_state){.time = it->clock.remaining > 0 ? fmin(before + it->clock.elapsed, time) : time,
                        .steps = it->run.steps + it->clock.steps,
                        .speed = it->clock.speed,
                        .wave_speed = it->clock.wave_speed};
  it->batches++;
  return check_faults(it, before);
}

bool solver_has_fault(const solver *it) { return it->has_fault; }

run_state solver_state(const solver *it) { return it->run; }

weft_stream *solver_stream(const solver *it) { return it->stream; }

bool solver_read(solver *it, particle_set *set) {
  set->run = it->run;
  return residents_read(&it->particles, set);
}

solver_figures solver_measure(const solver *it) {
  solver_figures figures = {.nodes = it->node_count,
                            .bytes = residents_bytes(&it->particles),
                            .batches = it->batches,
                            .cuts = it->cuts.moves,
                            .migrants = it->migrants.sent,
                            .halo_bytes = it->border ? border_bytes_sent(it->border) : 0};
  for (int i = 0; i < OWN_BUFFERS; i++)
    figures.bytes += weft_buffer_count(own_buffer(it, i)) * weft_type_size(weft_buffer_type(own_buffer(it, i)));
  return figures;
}
