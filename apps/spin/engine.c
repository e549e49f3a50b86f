/* Queues steps and samples as graphs, and moves the state between host and device. */
#include <math.h>
#include <stdlib.h>

#include "common/program.h"
#include "device.h"

const engine_facts *engine_describe(const engine *it) { return &it->facts; }

/* ---- State ---- */

bool engine_write_spins(engine *it, int replica, const double *spins) {
  return write_vectors(it, it->spins, replica, spins);
}

bool engine_read_spins(engine *it, int replica, double *spins) {
  const size_t slots = (size_t)it->plan.slots;
  double *plane = allocate(slots, sizeof *plane);
  bool good = plane;
  for (size_t d = 0; good && d < 3; d++) {
    good = read_reals(it, it->spins, (3 * (size_t)replica + d) * slots, plane, slots);
    size_t next = d;
    for (int site = 0; good && site < it->system->atoms.sites; site++) {
      if (it->plan.slot_of[site] < 0) continue;
      spins[next] = plane[it->plan.slot_of[site]];
      next += 3;
    }
  }
  free(plane);
  return good;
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
  it->now = (step_clock){(uint64_t)step, (uint64_t)since, 0};
  write_clock(it);
  const bool good = write_reals(it, it->conditions, 0, values, count);
  free(values);
  return good;
}

/* ---- Launches ---- */

/* Launches a kernel that starts with SYSTEM_PARAMETERS on so many groups of a schedule. */
#define LAUNCH_ON_ATOMS(it, name, list, groups, ...)                                                               \
  weft_launch((it)->stream, weft_module_kernel((it)->module, name),                                                \
              weft_range((int64_t)(groups) * (it)->plan.shape.tile, (it)->plan.shape.tiles, (it)->facts.replicas), \
              (list).tiles, (list).image_rows, (list).images, (it)->rows, (it)->neighbours, (it)->classes,         \
              (it)->couplings, (it)->species, (it)->numbers, (it)->axes, (it)->conditions, (it)->clock, __VA_ARGS__)

static size_t group_count(const engine *it) { return it->all_atoms.rows / (it->plan.joined ? it->plan.bases : 1); }

static void launch_heun(engine *it, int steps_ahead) {
  const run_settings *run = &it->system->all->run;
  for (int corrects = 0; corrects < 2; corrects++)
    LAUNCH_ON_ATOMS(it, corrects ? "correct" : "predict", it->whole, group_count(it), run->seed, it->request.spacing,
                    steps_ahead, GYROMAGNETIC_RATIO * run->time_step, corrects ? it->predicted : it->spins,
                    corrects ? it->spins : it->predicted, it->noise);
}

static void launch_sweep(engine *it, int steps_ahead) {
  const run_settings *run = &it->system->all->run;
  for (const int *first = it->colour_rows; first < it->colour_rows + it->facts.colours; first++)
    LAUNCH_ON_ATOMS(it, "try_colour", it->by_colour, first[1] - first[0], run->seed, it->request.spacing, steps_ahead,
                    first[0], it->self_couplings, it->spins, it->walkers);
  if (run->move == MOVE_ADAPTIVE)
    weft_launch(it->stream, weft_module_kernel(it->module, "adapt"), weft_range(it->facts.replicas), it->clock,
                steps_ahead, it->system->atoms.atoms, it->walkers);
}

static void launch_sample(engine *it) {
  weft_kernel *total = weft_module_kernel(it->module, "total");
  LAUNCH_ON_ATOMS(it, "measure", it->whole, it->all_atoms.rows, it->all_atoms.rows, it->spins, it->partials);
  weft_launch(it->stream, total, weft_range(TOTAL_GROUP, sample_size(it)), it->clock, it->all_atoms.rows, it->partials,
              it->samples);
}

/* The steps take their numbers from a clock on the device, so a graph is replayed unchanged. */
static void replay(engine *it, int method, int steps, bool sample) {
  weft_graph **graph = &it->graphs[method][steps][sample];
  if (!*graph && weft_record_begin(it->stream) == WEFT_OK) {
    for (int step = 0; step < steps; step++) (method == METHOD_HEUN ? launch_heun : launch_sweep)(it, step);
    weft_launch(it->stream, weft_module_kernel(it->module, "tick"), weft_range(1), steps, (int)sample, it->clock);
    if (sample) launch_sample(it);
    *graph = weft_record_end(it->stream);
  }
  weft_replay(it->stream, *graph);
  it->now.step += (uint64_t)steps;
  it->now.samples += sample;
}

void engine_advance(engine *it, int method, int64_t steps, bool sample) {
  for (; steps > LONGEST_GRAPH; steps -= LONGEST_GRAPH) replay(it, method, LONGEST_GRAPH, false);
  replay(it, method, (int)steps, sample);
}

const double *engine_collect(engine *it) {
  const size_t count = it->now.samples * sample_size(it);
  it->now.samples = 0;
  if (count) write_clock(it);
  return read_reals(it, it->samples, 0, it->collected, count) ? it->collected : NULL;
}
