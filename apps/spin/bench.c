/* Times the kernels on a periodic box of bcc iron at 300 K, and checks them against plain loops on the host. */
#include "bench.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "directions.h"
#include "engine.h"

#define KELVIN 300.0
#define EXCHANGE 7e-21
#define ANISOTROPY 1e-24
#define MOMENT (2 * BOHR_MAGNETON)
#define TIME_STEP 1e-16
enum { CHECKED_ATOMS = 2000, NEIGHBOURS = 8 };

typedef struct {
  double x, y, z;
} vector;

typedef struct {
  benchmark *bench;
  weft_device *device;
  model system;
  engine *engine;
  int atoms, steps; /* in one run */
  vector *start, *end;
  double tolerance;
} trial;

static settings *iron(int cells) {
  settings *all = settings_create();
  if (!all) return NULL;
  all->structure.crystal = CRYSTAL_BCC;
  for (int d = 0; d < 3; d++) {
    all->structure.periodic[d] = true;
    all->structure.system_size[d] = cells * all->structure.cell_size[d];
    all->exchange[0][0][0][d] = EXCHANGE;
  }
  all->run.time_step = TIME_STEP;
  all->materials[0].moment = MOMENT;
  all->materials[0].uniaxial = ANISOTROPY;
  all->materials[0].initial_spin.kind = DIRECTION_RANDOM;
  return all;
}

/* ---- The physics again, with a damping of 1 ---- */

static vector plus(vector a, double factor, vector b) {
  return (vector){a.x + factor * b.x, a.y + factor * b.y, a.z + factor * b.z};
}

static double dot(vector a, vector b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
static vector unit(vector a) { return plus((vector){0}, 1 / sqrt(dot(a, a)), a); }
static vector cross(vector a, vector b) {
  return (vector){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

static int neighbour(const trial *it, int atom, int corner) {
  const lattice *box = &it->system.atoms.box;
  place at = place_of(box, atom);
  for (int d = 0; d < 3; d++) at.cell[d] = shifted(box, d, at.cell[d], (corner >> d & 1) + at.basis - 1);
  at.basis = !at.basis;
  return site_of_place(box, at);
}

static vector sum_around(const trial *it, const vector *spins, int atom) {
  vector sum = {0};
  for (int corner = 0; corner < NEIGHBOURS; corner++) sum = plus(sum, 1, spins[neighbour(it, atom, corner)]);
  return sum;
}

static vector change_in_step(vector spin, vector around) {
  const vector torque = cross(spin, plus((vector){0, 0, 2 * ANISOTROPY * spin.z / MOMENT}, EXCHANGE / MOMENT, around));
  return plus((vector){0}, -GYROMAGNETIC_RATIO * TIME_STEP / 2, plus(torque, 1, cross(spin, torque)));
}

static vector predicted(const trial *it, int atom) {
  return unit(plus(it->start[atom], 1, change_in_step(it->start[atom], sum_around(it, it->start, atom))));
}

static vector corrected(const trial *it, int atom) {
  vector around = {0};
  for (int corner = 0; corner < NEIGHBOURS; corner++)
    around = plus(around, 1, predicted(it, neighbour(it, atom, corner)));
  const vector first = change_in_step(it->start[atom], sum_around(it, it->start, atom));
  return unit(plus(it->start[atom], 0.5, plus(first, 1, change_in_step(predicted(it, atom), around))));
}

/* ---- The checks. Each leaves a hot system for the timing. ---- */

static bool start_from(trial *it, const vector *spins, double kelvin) {
  return engine_collect(it->engine) && engine_write_spins(it->engine, 0, (const double *)spins) &&
         engine_write_walkers(it->engine, &(walker){.width = WIDEST_MOVE}) &&
         engine_set_conditions(it->engine, 0, 0, &kelvin, 0);
}

static bool step_once(trial *it, int method, const vector *spins, double kelvin) {
  return start_from(it, spins, kelvin) && engine_advance(it->engine, method, 1, false) &&
         engine_read_spins(it->engine, 0, (double *)it->end);
}

static int check_stride(const trial *it) { return it->atoms / CHECKED_ATOMS | 1; }

/* From the ground state, one step's noise has a known variance. The exchange takes 3% off it. */
static bool noise_is_right(trial *it) {
  for (int atom = 0; atom < it->atoms; atom++) it->end[atom] = (vector){0, 0, 1};
  if (!step_once(it, METHOD_HEUN, it->end, KELVIN)) return false;
  double across = 0;
  for (int atom = 0; atom < it->atoms; atom++) across += pow(it->end[atom].x, 2) + pow(it->end[atom].y, 2);
  const double expected = 2 * BOLTZMANN * KELVIN * GYROMAGNETIC_RATIO * TIME_STEP / MOMENT;
  return benchmark_near("the noise's share of its variance", across / it->atoms / expected, 0.97,
                        0.01 + 5 / sqrt(it->atoms));
}

static bool heun_is_right(void *context) {
  trial *it = context;
  bool right = step_once(it, METHOD_HEUN, it->start, 0);
  for (int atom = 0; right && atom < it->atoms; atom += check_stride(it)) {
    const vector error = plus(it->end[atom], -1, corrected(it, atom));
    right = benchmark_near("a spin's error", sqrt(dot(error, error)), 0, it->tolerance);
  }
  return right && noise_is_right(it);
}

/* At 0 K no move may cost energy, and on the sublattice that moves first, among random spins, half of the trials gain
 * some. */
static bool sweep_is_right(void *context) {
  trial *it = context;
  bool right = step_once(it, METHOD_METROPOLIS, it->start, 0);
  double checked = 0, moved = 0;
  for (int atom = 0; right && atom < it->atoms; atom += check_stride(it)) {
    const vector before = it->start[atom], after = it->end[atom], change = plus(after, -1, before);
    const double cost = -dot(change, sum_around(it, atom % 2 ? it->end : it->start, atom)) -
                        ANISOTROPY / EXCHANGE * (after.z * after.z - before.z * before.z);
    right = benchmark_near("a move's cost", MAX(cost, 0), 0, 10 * it->tolerance) &&
            benchmark_near("a spin's length", dot(after, after), 1, it->tolerance);
    moved += atom % 2 == 0 && dot(change, change) > it->tolerance;
    checked += atom % 2 == 0;
  }
  return right && benchmark_near("the share of accepted moves", moved / checked, 0.5, 2.5 / sqrt(checked)) &&
         start_from(it, it->start, KELVIN);
}

static bool sums_are_right(void *context) {
  trial *it = context;
  const double *found = engine_collect(it->engine);
  double sums[SUMS] = {0};
  for (int atom = 0; atom < it->atoms; atom++) {
    const vector spin = it->start[atom];
    const double bonds = atom % 2 ? dot(spin, sum_around(it, it->start, atom)) : 0;
    const double terms[] = {spin.x, spin.y, spin.z, -EXCHANGE * bonds / BOHR_MAGNETON,
                            -ANISOTROPY * spin.z * spin.z / BOHR_MAGNETON};
    for (int k = 0; k < SUMS; k++) sums[k] += terms[k];
  }
  bool right = found;
  for (int k = 0; right && k < SUMS; k++) {
    const double size = k == SUM_EXCHANGE ? EXCHANGE / BOHR_MAGNETON : 1;
    right = benchmark_near("a sum", found[k], sums[k], it->tolerance * (size * sqrt(it->atoms) + fabs(sums[k])) * 10);
  }
  return right;
}

/* ---- The cases ---- */

static bool run_heun(void *context) {
  const trial *it = context;
  return engine_advance(it->engine, METHOD_HEUN, it->steps, false);
}

static bool run_sweeps(void *context) {
  const trial *it = context;
  return engine_advance(it->engine, METHOD_METROPOLIS, it->steps, false);
}

static bool run_sample(void *context) { return engine_advance(((trial *)context)->engine, METHOD_HEUN, 0, true); }
static bool drop_sample(void *context) { return engine_collect(((trial *)context)->engine); }

/* The traffic and the arithmetic are for one atom and step; the noise is not counted. */
static const struct spin_case {
  const char *name;
  int format, reals, indices, operations;
  bool (*run)(void *), (*check)(void *), (*reset)(void *);
} cases[] = {{"heun", FORMAT_STENCIL, 15, 0, 215, run_heun, heun_is_right, NULL},
             {"metropolis", FORMAT_STENCIL, 9, 0, 85, run_sweeps, sweep_is_right, NULL},
             {"sums", FORMAT_STENCIL, 3, 0, 62, run_sample, sums_are_right, drop_sample},
             {"heun-ell", FORMAT_ELL, 15, 2 * NEIGHBOURS + 1, 215, run_heun, heun_is_right, NULL}};

static bool time_case(trial *it, const struct spin_case *next) {
  const weft_type real = it->bench->line.precision;
  if (!it->engine || engine_describe(it->engine)->format != next->format) {
    engine_free(it->engine);
    it->system.all->run.preconditioning_steps = next->format == FORMAT_STENCIL; /* which adds Monte Carlo's kernels */
    it->engine = engine_create(it->device, &it->system, &(engine_request){real, next->format, .replicas = 1});
  }
  if (!it->engine || !start_from(it, it->start, KELVIN)) return false;
  const int steps = next->run == run_sample ? 1 : it->steps;
  const double items = (double)it->atoms * steps;
  char problem[64];
  snprintf(problem, sizeof problem, steps > 1 ? "%d atoms, %d steps" : "%d atoms", it->atoms, steps);
  return benchmark_time(
      it->bench, &(benchmark_case){.name = next->name,
                                   .problem = problem,
                                   .stream = engine_stream(it->engine),
                                   .bytes = items * (next->reals * (double)weft_type_size(real) + 4 * next->indices),
                                   .operations = items * next->operations,
                                   .items = items,
                                   .unit = next->run == run_sample ? "atoms" : "atom-steps",
                                   .run = next->run,
                                   .reset = next->reset,
                                   .check = next->check,
                                   .context = it});
}

bool bench_cases(benchmark *bench) {
  static const int cells[] = {3, 25, 100}, steps[] = {1, 50, 10};
  const bool is_double = bench->line.precision == WEFT_F64;
  trial it = {bench, weft_device_open(bench->line.device), .steps = steps[bench->size],
              .tolerance = is_double ? 1e-13 : 2e-6};
  bool good = (it.device || complain_weft()) &&
              model_build(&it.system, iron((int)fmax(3, round(cells[bench->size] * cbrt(bench->scale))))) &&
              (it.start = (vector *)initial_spins(&it.system)) &&
              (it.end = allocate((size_t)(it.atoms = it.system.own.atoms), sizeof *it.end));
  for (const struct spin_case *next = cases; good && next < cases + COUNT_OF(cases); next++) {
    if (!benchmark_includes(bench, next->name)) continue;
    good = is_double && !weft_device_traits(it.device)->has_f64
               ? benchmark_skip(bench, next->name, "the device has no f64")
               : time_case(&it, next);
  }
  free(it.start);
  free(it.end);
  engine_free(it.engine);
  model_free(&it.system);
  weft_device_close(it.device);
  return good;
}
