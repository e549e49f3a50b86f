/* Times weft-mpm's steps on a flow that it first develops, in any number of tunings. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/numbers.h"
#include "common/options.h"
#include "common/output.h"
#include "common/ranks.h"
#include "mpm/listing.h"
#include "mpm/restart.h"
#include "mpm/solver.h"
#include "plain.h"

enum { PLAIN_STEPS = 10 };

static bool advance(solver *it, double time) {
  bool done = it;
  while (done && solver_state(it).time < time) done = solver_advance(it, time);
  return done;
}

static bool run_to(weft_device *device, particle_set *set, double time) {
  const weft_traits *traits = weft_device_traits(device);
  solver *it = solver_create(device, set, tuning_for(traits, set->precision, traits->info.is_gpu));
  /* A last short batch leaves the particles freshly sorted. */
  const bool done = advance(it, time - set->scene->fixed_step) && advance(it, time) && solver_read(it, set);
  solver_destroy(it);
  return done;
}

static bool put_all(void *to, const particle *particles, size_t count) {
  for (size_t i = 0; i < count; i++) particles_put(to, &particles[i]);
  return true;
}

static bool convert(const particle_set *from, weft_type precision, particle_set *to) {
  if (rank_count() > 1) return complain("several ranks take only the precision of --precision, and no --dump");
  const bool done = particles_create(to, from->scene, precision, from->total) && particles_list(from, put_all, to);
  to->run = from->run;
  return done;
}

static bool dump(const char *path, weft_device *device, const particle_set *set) {
  const scene *s = set->scene;
  const material_constants *m = &s->materials[0].constants;
  const int *last = s->grid.last;
  const plain_header head = {
      PLAIN_VERSION, set->count,    {last[0] - FIRST_NODE, last[1] - FIRST_NODE, last[2] - FIRST_NODE},
      s->spacing,    s->fixed_step, s->method.gravity[2],
      m->bulk,       m->shear,      m->slope};
  output *file = output_open(path);
  if (!file) return false;
  fwrite(&head, sizeof head, 1, output_stream(file));
  for (size_t slot = 0; slot < set->count; slot++) {
    const particle p = particles_get(set, slot);
    plain_particle one = {.mass = p.mass, .volume = particle_volume(s, &p)};
    memcpy(one.position, p.position, sizeof one.position);
    memcpy(one.velocity, p.velocity, sizeof one.velocity);
    memcpy(one.stress, p.stress, sizeof one.stress);
    fwrite(&one, sizeof one, 1, output_stream(file));
  }
  particle_set later = {0};
  const bool done = output_commit(file) && convert(set, WEFT_F64, &later) &&
                    run_to(device, &later, set->run.time + PLAIN_STEPS * s->fixed_step);
  if (done) printf("kinetic energy %.9g J after %d steps\n", totals_of(&later).kinetic, PLAIN_STEPS);
  particles_free(&later);
  return done;
}

/* "f32 stretch=64 travel=0.4" */
static bool parse_tuning(const char *text, tuning *shape) {
  char word[32];
  for (int length; sscanf(text, "%31s%n", word, &length) == 1; text += length) {
    if (strcmp(word, "f32") == 0 || strcmp(word, "f64") == 0) continue;
    char *number = word;
    const char *name = strsep(&number, "=");
    double value;
    if (!number || !parse_real(number, &value)) return complain("the tuning %s needs a number, as NAME=VALUE", name);
    if (strcmp(name, "atomic") == 0)
      shape->atomic = value;
    else if (strcmp(name, "wide") == 0)
      shape->wide = value;
    else if (strcmp(name, "stretch") == 0)
      shape->stretch = (int)value;
    else if (strcmp(name, "turns") == 0)
      shape->turns = (int)value;
    else if (strcmp(name, "window") == 0)
      shape->window = (int)value;
    else if (strcmp(name, "tile") == 0)
      shape->tile = (int)value;
    else if (strcmp(name, "steps") == 0)
      shape->steps = (int)value;
    else if (strcmp(name, "travel") == 0)
      shape->travel = value;
    else
      return complain("there is no tuning %s; see --help", name);
  }
  return true;
}

typedef struct {
  double mean, best;
} step_time;

/* Whole batches, each with its sort, until there have been `steps` steps. */
static step_time time_steps(solver *it, int64_t steps) {
  const double first = solver_state(it).steps, start = seconds_now();
  double best = INFINITY;
  while (solver_state(it).steps < first + steps) {
    const double before = solver_state(it).steps, began = seconds_now();
    if (!solver_advance(it, 1e9)) return (step_time){NAN, NAN};
    best = fmin(best, (seconds_now() - began) / (solver_state(it).steps - before));
  }
  return (step_time){(seconds_now() - start) / (solver_state(it).steps - first), best};
}

static bool measure(weft_device *device, const particle_set *set, const char *text, int64_t steps) {
  size_t free_before = 0, free_after = 0;
  weft_device_memory(device, &free_before, NULL);
  const weft_traits *traits = weft_device_traits(device);
  tuning shape = tuning_for(traits, set->precision, traits->info.is_gpu);
  solver *it = parse_tuning(text, &shape) ? solver_create(device, set, shape) : NULL;
  if (!advance(it, set->run.time + set->scene->fixed_step)) return solver_destroy(it), false;
  const double first = solver_state(it).steps;
  const solver_figures before = solver_measure(it);
  const step_time each = time_steps(it, steps);
  const solver_figures after = solver_measure(it);
  const double taken = solver_state(it).steps - first;
  double halo_bytes = (double)(after.halo_bytes - before.halo_bytes) / taken;
  ranks_reduce(RANKS_MAX, WEFT_F64, &halo_bytes, 1);
  weft_device_memory(device, &free_after, NULL);
  solver_destroy(it);
  if (isnan(each.mean) || !rank_is_first()) return !isnan(each.mean);
  printf("%-24s %7.2f M/s (best batch %7.2f); %.3f ms a step, a sort every %.0f", text, set->total / each.mean / 1e6,
         set->total / each.best / 1e6, 1e3 * each.mean, taken / (double)(after.batches - before.batches));
  if (rank_count() > 1)
    printf("; %d ranks, at most %.0f kB sent a step", rank_count(), halo_bytes / 1e3);
  else
    printf("; %.0f B a particle", (double)after.bytes / set->total);
  if (rank_count() == 1 && weft_device_traits(device)->info.is_gpu)
    printf(" (%.0f by the driver)", ((double)free_before - free_after) / set->total);
  puts("");
  return fflush(stdout) == 0;
}

int main(int argc, char **argv) {
  ranks_start(argc, argv);
  double develop = 0.15;
  int64_t steps = 200;
  const char *resume = NULL, *save = NULL, *plain = NULL;
  const command_line line = parse_command(
      &(command_spec){
          .operands = "SCENE.ini [TUNING...]",
          .least = 1,
          .most = -1,
          .has_precision = true,
          .summary = "Times the steps of a scene with a fixed step, sorting included.",
          .details = "A tuning is f32 or f64, and any of atomic, wide, stretch, turns, window, tile, travel and steps "
                     "as NAME=VALUE.",
          .example = "bench/mpm/steps flow-4m.ini f64 f32 'f64 stretch=64' --dump flow.bin",
          .options = (option_spec[]){{"develop", "SECONDS", "let the flow run to this time first", .real = &develop},
                                     {"resume", "FILE", "start from a checkpoint", .text = &resume},
                                     {"checkpoint", "FILE", "save the developed flow", .text = &save},
                                     {"steps", "N", "how many to time", .integer = &steps, .positive = true},
                                     {"dump", "FILE", "write the flow for the plain baselines", .text = &plain},
                                     {0}}},
      argc, argv);
  scene s;
  history none = {0};
  particle_set flow = {0}, other = {0};
  weft_device *device = ranks_open_device(line.device);
  bool done = scene_read(&s, line.operands[0]) && device && (s.fixed_step || complain("the scene needs a fixed step"));
  const size_t most = done ? solver_capacity(device, &s, line.precision) : 0;
  done = done &&
         (resume ? restart_read(resume, &s, line.precision, most, &flow, &none)
                 : particles_fill(&flow, &s, line.precision, most)) &&
         (flow.run.time >= develop || run_to(device, &flow, develop)) && (!save || restart_write(save, &flow, &none));
  if (done && rank_is_first())
    printf("%s, %d units: %zu particles at t = %g s, the fastest at %.2f m/s\n", weft_device_traits(device)->info.name,
           weft_device_traits(device)->units, flow.total, flow.run.time, flow.run.speed);
  done = done && (!plain || dump(plain, device, &flow));
  for (int i = 1; done && i < line.operand_count; i++) {
    const weft_type precision = strstr(line.operands[i], "f32") ? WEFT_F32 : WEFT_F64;
    done = (precision == flow.precision || other.count || convert(&flow, precision, &other)) &&
           measure(device, precision == flow.precision ? &flow : &other, line.operands[i], steps);
  }
  weft_device_close(device);
  particles_free(&other);
  particles_free(&flow);
  free(none.rows);
  scene_free(&s);
  return finish(done);
}
