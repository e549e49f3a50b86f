/* Queues steps and samples as graphs, and moves the state between host and device. */
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "common/program.h"
#include "common/ranks.h"
#include "common/reals.h"
#include "device.h"

const engine_facts *engine_describe(const engine *it) { return &it->facts; }

weft_stream *engine_stream(const engine *it) { return it->stream; }

/* ---- State ---- */

bool engine_write_spins(engine *it, int replica, const double *spins) {
  return write_vectors(it, it->spins, replica, spins);
}

bool engine_read_spins(engine *it, int replica, double *spins) {
  const size_t slots = (size_t)it->plan.slots;
  double *plane = allocate(slots, sizeof *plane);
  bool good = plane;
  for (size_t d = 0; good && d < 3; d++) {
    good = read_reals(it->stream, weft_slice(it->spins, (3 * (size_t)replica + d) * slots, slots), plane);
    double *next = spins + d;
    for (atom_walk at = {0}; good && next_atom(&it->system->own, &at); next += 3)
      *next = plane[it->plan.slot_of[at.site]];
  }
  free(plane);
  return good;
}

bool engine_share_spins(engine *it) {
  return ghosts_start(it, &it->everything, it->spins) && ghosts_finish(it, &it->everything, it->spins);
}

bool engine_write_walkers(engine *it, const walker *walkers) {
  return weft_write(it->stream, it->walkers, walkers, it->facts.replicas * sizeof *walkers) == WEFT_OK ||
         complain_weft();
}

bool engine_read_walkers(engine *it, walker *walkers) {
  return weft_read(it->stream, it->walkers, walkers, it->facts.replicas * sizeof *walkers) == WEFT_OK ||
         complain_weft();
}

static void fill_thermal(const model *system, double temperature, double *values) {
  const int count = system->atoms.species_count;
  for (int species = 0; species < count; species++) {
    const material *it = material_of(system, species);
    const double curie = it->rescaling_curie_temperature;
    const double felt =
        temperature > 0 && temperature < curie ? curie * pow(temperature / curie, it->rescaling_exponent) : temperature;
    const double gamma = GYROMAGNETIC_RATIO * it->relative_gamma, energy = BOLTZMANN * felt;
    values[THERMAL_FIELD * count + species] =
        sqrt(2 * it->damping * energy / (gamma * it->moment * system->all->run.time_step));
    values[THERMAL_ENERGY * count + species] = energy / BOHR_MAGNETON;
    /* Hinzke and Nowak's cone, as VAMPIRE sizes it. */
    values[THERMAL_ANGLE * count + species] = felt < 1 ? 0.02 : 0.08 * pow(energy / BOHR_MAGNETON, 0.2);
  }
}

static void write_clock(engine *it) { weft_write(it->stream, it->clock, &it->now, sizeof it->now); }

bool engine_set_conditions(engine *it, int64_t step, int64_t since, const double *temperatures, double field) {
  const size_t count = weft_buffer_count(it->conditions), each = count / it->facts.replicas;
  double *values = allocate(count, sizeof *values);
  if (!values) return false;
  for (int replica = 0; replica < it->facts.replicas; replica++) {
    for (int d = 0; d < 3; d++) values[replica * each + d] = field * it->system->all->run.field_direction[d];
    fill_thermal(it->system, temperatures[replica], values + replica * each + 3);
  }
  it->now = (step_clock){(uint64_t)step, (uint64_t)since, 0, it->now.elapsed};
  write_clock(it);
  const bool good = write_reals(it->stream, weft_whole(it->conditions), values);
  free(values);
  return good;
}

/* ---- Launches ---- */

typedef struct {
  const device_schedule *list;
  size_t first, count;
} row_range;

static row_range rows_of(const pass *of, int role) {
  return (row_range){of->list, of->starts[role], of->starts[role + 1] - of->starts[role]};
}

typedef struct {
  weft_arg items[32];
  size_t count;
} argument_list;

static void add_arguments(argument_list *to, const weft_arg *more, size_t count) {
  memcpy(to->items + to->count, more, count * sizeof *more);
  to->count += count;
}
#define ADD(to, ...) add_arguments(to, (weft_arg[]){__VA_ARGS__}, COUNT_OF(((weft_arg[]){__VA_ARGS__})))

static void add_buffers(argument_list *to, weft_buffer *const *buffers, size_t count) {
  for (size_t i = 0; i < count; i++) to->items[to->count++] = weft_arg_buffer(buffers[i]);
}
#define ADD_BUFFERS(to, ...) add_buffers(to, (weft_buffer *[]){__VA_ARGS__}, COUNT_OF(((weft_buffer *[]){__VA_ARGS__})))

/* The kernels' SYSTEM_PARAMETERS. */
static void add_system(argument_list *to, const engine *it, row_range span) {
  const size_t tiles = (size_t)it->plan.shape.tiles;
  if (it->built.has_tiles) ADD(to, weft_arg_span(weft_slice(span.list->tiles, span.first * tiles, span.count * tiles)));
  if (it->plan.has_images)
    ADD(to, weft_arg_span(weft_slice(span.list->image_rows, span.first, span.count + 1)),
        weft_arg_buffer(span.list->images));
  if (!it->plan.unrolled) ADD_BUFFERS(to, it->rows, it->neighbours, it->classes, it->couplings, it->numbers);
  if (it->built.mapped) ADD_BUFFERS(to, it->species);
  if (it->built.has_axes) ADD_BUFFERS(to, it->axes);
  ADD(to, weft_arg_buffer(it->conditions), weft_struct(&it->corner));
}

static void launch_groups(engine *it, const char *name, size_t groups, int repeats, const argument_list *arguments) {
  weft_launch_args(it->stream, weft_module_kernel(it->module, name),
                   weft_range(groups * it->plan.shape.tile, it->plan.shape.tiles, repeats * it->facts.replicas),
                   arguments->count, arguments->items);
}

/* Their NOISE_PARAMETERS. */
static void add_noise(argument_list *to, const engine *it, int steps_ahead) {
  ADD(to, weft_arg_buffer(it->clock), weft_arg_int(it->system->all->run.seed), weft_arg_int(it->request.spacing),
      weft_arg_int(steps_ahead));
}

static void add_heun(argument_list *to, const engine *it) {
  if (it->built.keeps_noise) ADD_BUFFERS(to, it->noise);
  ADD(to, weft_arg_real(GYROMAGNETIC_RATIO * it->system->all->run.time_step));
}

static void launch_march(engine *it, int steps) {
  const row_range all = rows_of(&it->everything, LINE_INNER);
  argument_list list = {0};
  add_system(&list, it, all);
  add_noise(&list, it, 0);
  add_heun(&list, it);
  ADD(&list, weft_arg_int(it->facts.replicas), weft_arg_int(it->reach));
  ADD_BUFFERS(&list, it->spins, it->predicted, it->tickets, it->progress);
  launch_groups(it, "march", all.count, 2 * steps, &list);
}

typedef enum { PREDICT, CORRECT, TRY_COLOUR } update;

static void launch_update(engine *it, update kind, row_range span, int steps_ahead) {
  static const char *const names[] = {"predict", "correct", "try_colour"};
  if (!span.count) return;
  argument_list list = {0};
  add_system(&list, it, span);
  add_noise(&list, it, steps_ahead);
  if (kind == TRY_COLOUR) {
    if (it->built.has_self_bonds) ADD_BUFFERS(&list, it->self_couplings);
    ADD_BUFFERS(&list, it->spins, it->walkers);
  } else {
    add_heun(&list, it);
    ADD_BUFFERS(&list, kind == PREDICT ? it->spins : it->predicted, kind == PREDICT ? it->predicted : it->spins);
  }
  launch_groups(it, names[kind], span.count / (kind != TRY_COLOUR && it->plan.joined ? it->plan.bases : 1), 1, &list);
}

/* The edge goes first, and its new spins travel while the inner atoms are worked on. */
static bool run_pass(engine *it, update kind, const pass *over, int steps_ahead) {
  weft_buffer *changed = kind == PREDICT ? it->predicted : it->spins;
  launch_update(it, kind, rows_of(over, LINE_EDGE), steps_ahead);
  if (!ghosts_start(it, over, changed)) return false;
  launch_update(it, kind, rows_of(over, LINE_INNER), steps_ahead);
  return ghosts_finish(it, over, changed);
}

static bool queue_heun(engine *it, int steps_ahead) {
  return run_pass(it, PREDICT, &it->everything, steps_ahead) && run_pass(it, CORRECT, &it->everything, steps_ahead);
}

/* Gives every rank the whole system's rejections, in units of so many. */
static bool share_rejections(engine *it, int64_t unit) {
  const size_t replicas = (size_t)it->facts.replicas;
  walker *walkers = allocate(replicas, sizeof *walkers);
  int64_t *counts = walkers ? allocate(replicas, sizeof *counts) : NULL;
  bool good = counts && engine_read_walkers(it, walkers);
  if (good) {
    for (size_t i = 0; i < replicas; i++) counts[i] = walkers[i].rejected;
    ranks_reduce(RANKS_SUM, WEFT_I64, counts, replicas);
    for (size_t i = 0; i < replicas; i++) walkers[i].rejected = (int)(counts[i] / unit);
    good = engine_write_walkers(it, walkers);
  }
  free(counts);
  free(walkers);
  return good;
}

static bool queue_sweep(engine *it, int steps_ahead) {
  const int64_t atoms = it->system->atoms.atoms, unit = howmany(atoms, INT_MAX);
  for (int colour = 0; colour < it->facts.colours; colour++)
    if (!run_pass(it, TRY_COLOUR, &it->colours[colour], steps_ahead)) return false;
  if (it->system->all->run.move != MOVE_ADAPTIVE) return true;
  if (rank_count() > 1 && !share_rejections(it, unit)) return false;
  weft_launch(it->stream, weft_module_kernel(it->module, "adapt"), weft_range(it->facts.replicas), it->clock,
              steps_ahead, atoms / unit, it->walkers);
  return true;
}

static void queue_sample(engine *it, int steps) {
  const row_range all = {&it->whole, 0, it->all_atoms.rows};
  argument_list list = {0};
  add_system(&list, it, all);
  ADD(&list, weft_arg_int(steps), weft_arg_buffer(it->clock), weft_arg_uint(all.count), weft_arg_buffer(it->spins),
      weft_arg_buffer(it->partials));
  launch_groups(it, "measure", all.count, 1, &list);
  weft_launch(it->stream, weft_module_kernel(it->module, "total"), weft_range(it->built.total_group, sample_size(it)),
              it->clock, all.count, it->partials, it->samples);
}

static bool queue_steps(engine *it, int method, int steps, bool sample) {
  const bool marches = method == METHOD_HEUN && it->plan.shape.march;
  if (marches) launch_march(it, steps);
  for (int step = 0; !marches && step < steps; step++)
    if (!(method == METHOD_HEUN ? queue_heun : queue_sweep)(it, step)) return false;
  if (!sample || !it->all_atoms.rows)
    weft_launch(it->stream, weft_module_kernel(it->module, "tick"), weft_range(1), steps, (int)sample, it->clock);
  if (sample) queue_sample(it, steps);
  return true;
}

/* The steps take their numbers from a clock on the device, so a graph is replayed unchanged. It cannot hold messages to
 * other ranks. */
static bool take_steps(engine *it, int method, int steps, bool sample) {
  weft_graph **graph = &it->graphs[method][steps][sample];
  it->now.step += (uint64_t)steps;
  it->now.elapsed += (uint64_t)steps;
  it->now.samples += sample;
  if (rank_count() > 1) return queue_steps(it, method, steps, sample);
  if (!*graph && weft_record_begin(it->stream) == WEFT_OK) {
    queue_steps(it, method, steps, sample);
    *graph = weft_record_end(it->stream);
  }
  return weft_replay(it->stream, *graph) == WEFT_OK || complain_weft();
}

bool engine_advance(engine *it, int method, int64_t steps, bool sample) {
  for (; steps > LONGEST_GRAPH; steps -= LONGEST_GRAPH)
    if (!take_steps(it, method, LONGEST_GRAPH, false)) return false;
  return take_steps(it, method, (int)steps, sample);
}

const double *engine_collect(engine *it) {
  const size_t count = it->now.samples * sample_size(it);
  it->now.samples = 0;
  if (count) write_clock(it);
  if (!read_reals(it->stream, weft_slice(it->samples, 0, count), it->collected)) return NULL;
  ranks_reduce(RANKS_SUM, WEFT_F64, it->collected, count);
  return it->collected;
}
