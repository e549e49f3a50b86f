/* Times a cube of soil that drifts through the grid while it contracts. Its lattice is turned against the grid, so that
 * cells hold uneven numbers of particles, as they do in a developed flow. */
#include "bench.h"

#include <math.h>
#include <stdlib.h>

#include "history.h"
#include "solver.h"

enum { BATCH_STEPS = 18 };                            /* as many as a collapse has between two sorts */
static const double STEP = 0.0125, TURN = 0.3;        /* s, radians */
static const double DRIFT = 0.5, CONTRACTION = 0.002; /* m/s along x, and 1/s along each axis */

typedef struct {
  scene scene;
  particle_set first, last;
  totals start;
  solver *solver;
  int edge, steps; /* cells, and of one run */
} cube;

static bool make_cube(cube *it, weft_device *device, weft_type precision, const char *locking) {
  const int edge = it->edge, margin = edge / 6 + 2, box = edge + 2 * margin, top = edge + margin;
  char *text = format_text("[grid]\nspacing = 1\nmin = 0 0 0\nmax = %d %d %d\n[time]\nend = 1\nstep = %g\n"
                           "[gravity]\nacceleration = 0 0 0\n[method]\nlocking = %s\n"
                           "[material]\nmodel = drucker-prager\ndensity = 1000\nyoungs_modulus = 1e6\n"
                           "poissons_ratio = 0.25\nfriction_angle = 30\ncohesion = 1e5\ntensile_strength = 1e5\n"
                           "[body]\nshape = box\nmin = %d %d %d\nmax = %d %d %d\n",
                           box, box, box, STEP, locking, margin, margin, margin, top, top, top);
  if (!scene_parse(&it->scene, "the benchmark's scene", text) ||
      !particles_fill(&it->first, &it->scene, precision, solver_capacity(device, &it->scene, precision)))
    return false;
  for (size_t slot = 0; slot < it->first.count; slot++) {
    particle p = particles_get(&it->first, slot);
    const double middle = box / 2.0, x = p.position[0] - middle, z = p.position[2] - middle;
    p.position[0] = middle + x * cos(TURN) - z * sin(TURN);
    p.position[2] = middle + x * sin(TURN) + z * cos(TURN);
    for (int a = 0; a < 3; a++) p.velocity[a] = (a ? 0 : DRIFT) - CONTRACTION * (p.position[a] - middle);
    particles_put(&it->first, &p);
  }
  it->start = totals_of(&it->first);
  const weft_traits *traits = weft_device_traits(device);
  it->solver = solver_create(device, &it->first, tuning_for(traits, precision, traits->info.is_gpu));
  return it->solver && particles_create(&it->last, &it->scene, precision, it->first.total);
}

/* One step puts the particles in order, as each batch finds them nearly so. */
static bool reset(void *context) {
  cube *it = context;
  return solver_write(it->solver, &it->first) && solver_advance(it->solver, STEP);
}

static bool run(void *context) {
  const cube *it = context;
  const double end = (1 + it->steps) * STEP;
  bool done = true;
  while (done && solver_state(it->solver).time < end) done = solver_advance(it->solver, end);
  return done;
}

static double contraction_energy(const totals *t) {
  return t->kinetic - t->momentum[0] * t->momentum[0] / (2 * t->mass);
}

/* At first the pressure is that of the contraction, but for a skin of about a cell. Later the waves from the faces
 * have mixed it, and what the motion has lost is in the stress. */
static bool check(void *context) {
  cube *it = context;
  if (!solver_read(it->solver, &it->last)) return false;
  const totals end = totals_of(&it->last);
  const double rounding = it->last.precision == WEFT_F32 ? 1e-5 : 1e-10, skin = fmin(2.5 / it->edge, 0.8);
  const double squeezed = 3 * it->scene.materials->constants.bulk * CONTRACTION * end.time;
  double pressure = 0;
  for (size_t slot = 0; slot < it->last.count; slot++) {
    const particle p = particles_get(&it->last, slot);
    pressure += particle_pressure(&p) / it->last.count;
  }
  return benchmark_near("the number of steps", end.steps, 1 + it->steps, 0) &&
         benchmark_near("the mean velocity", end.momentum[0] / end.mass, DRIFT, rounding) &&
         benchmark_near("the centroid", end.centroid[0], it->start.centroid[0] + DRIFT * end.time, rounding) &&
         (it->steps == 1
              ? benchmark_near("the mean pressure", pressure / squeezed, 1 - skin / 2, skin / 2)
              : benchmark_near("the energy", (contraction_energy(&end) + end.elastic) / contraction_energy(&it->start),
                               1, 0.1));
}

/* A step reads and writes the places, velocities, dilations, plastic strains and stresses, and reads the masses. */
static bool time_steps(benchmark *bench, cube *it, const char *name, int steps) {
  const double items = (double)it->first.total * steps, real_bytes = weft_type_size(bench->line.precision);
  weft_stream *stream = solver_stream(it->solver);
  const bool is_atomic = weft_device_traits(weft_stream_device(stream))->info.is_gpu;
  char *problem = format_text("%zu particles, a sort and %d step%s", it->first.total, steps, steps > 1 ? "s" : "");
  it->steps = steps;
  const bool done = problem && benchmark_time(bench, &(benchmark_case){.name = name,
                                                                       .problem = problem,
                                                                       .variant = is_atomic ? "atomic" : "tiled",
                                                                       .stream = stream,
                                                                       .bytes = items * (29 * real_bytes + 8),
                                                                       .items = items,
                                                                       .unit = "particle-steps",
                                                                       .run = run,
                                                                       .reset = reset,
                                                                       .check = check,
                                                                       .context = it});
  free(problem);
  return done;
}

static bool time_cube(benchmark *bench, weft_device *device, bool averages) {
  static const double edges[] = {[BENCHMARK_TINY] = 2, [BENCHMARK_SMALL] = 16, [BENCHMARK_LARGE] = 50};
  const char *name = averages ? "averaged" : "steps", *lack = "the device has no f64";
  if (!benchmark_includes(bench, name) && (averages || !benchmark_includes(bench, "sort"))) return true;
  if (bench->line.precision == WEFT_F64 && !weft_device_traits(device)->has_f64)
    return benchmark_skip(bench, name, lack) && (averages || benchmark_skip(bench, "sort", lack));
  /* In a batch of steps, a smaller cube loses more energy at its faces than the check allows. */
  const double least = bench->size == BENCHMARK_TINY ? 2 : 8;
  cube it = {.edge = (int)fmax(round(edges[bench->size] * cbrt(bench->scale)), least)};
  const bool done = make_cube(&it, device, bench->line.precision, averages ? "average" : "none") &&
                    time_steps(bench, &it, name, bench->size == BENCHMARK_TINY ? 1 : BATCH_STEPS) &&
                    (averages || time_steps(bench, &it, "sort", 1));
  solver_destroy(it.solver);
  particles_free(&it.last);
  particles_free(&it.first);
  scene_free(&it.scene);
  return done;
}

/* Averaging has kernels of its own, and the quick survey of small cases has no time to compile them. */
bool bench_cases(benchmark *bench) {
  weft_device *device = weft_device_open(bench->line.device);
  const bool done = (device || complain_weft()) && time_cube(bench, device, false) &&
                    (bench->size == BENCHMARK_SMALL || time_cube(bench, device, true));
  weft_device_close(device);
  return done;
}
