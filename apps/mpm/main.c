/* weft-mpm: reads a scene, fills it with particles, runs it frame by frame, and writes what was asked for. */
#include <math.h>
#include <stdlib.h>

#include "bench.h"
#include "common/interrupt.h"
#include "common/options.h"
#include "common/output.h"
#include "common/progress.h"
#include "common/ranks.h"
#include "frames.h"
#include "particle_table.h"
#include "picture.h"
#include "restart.h"
#include "summary.h"

enum { SCATTER_AUTO, SCATTER_ATOMIC, SCATTER_TILED };

typedef struct {
  command_line line;
  const char *series, *final, *picture, *history, *checkpoint, *resume;
  double end, checkpoint_seconds;
  int quantity, scatter;
} request;

typedef struct {
  request asked;
  scene scene;
  weft_device *device;
  particle_set particles;
  history history;
  solver *solver;
  recorder recorder;
  double first_steps, seconds;
  bool all_stopped; /* early, for a reason that rank 0 gives */
} job;

/* A run may replace the checkpoint that it resumed from. */
static void check_paths(const request *r) {
  const char *json = r->line.json ? "-" : NULL;
  check_files(PATHS(r->series, r->final, r->picture, r->history, r->checkpoint, json), PATHS(r->line.operands[0]));
  check_files(PATHS(r->series, r->final, r->picture, r->history), PATHS(r->resume));
}

static request parse(int argc, char **argv) {
  request r = {.end = NAN, .checkpoint_seconds = 600};
  const option_spec options[] = {
      {"output", "FILE", "write each frame to a VTKHDF time series, for ParaView", .text = &r.series, .letter = 'o'},
      {"final", "FILE", "write the final particles as CSV", .text = &r.final},
      {"picture", "FILE", "draw the final particles as a PNG", .text = &r.picture},
      {"colour", NULL, "what the picture's colours show", .choice = &r.quantity, .choices = picture_quantities},
      {"history", "FILE", "write each frame's energy and momentum as CSV", .text = &r.history},
      {"checkpoint", "FILE", "save the state now and then, at the end, and on Ctrl-C", .text = &r.checkpoint},
      {"checkpoint-every", "SECONDS", "how often, by the wall clock", .real = &r.checkpoint_seconds, .max = INFINITY},
      {"resume", "FILE", "go on from a checkpoint, and add to the time series", .text = &r.resume},
      {"end", "SECONDS", "stop at this time, in place of the scene's", .real = &r.end, .max = INFINITY},
      {"scatter", NULL, "how particles are added to the grid: atomic suits a GPU, and tiled a CPU",
       .choice = &r.scatter, .choices = (const char *const[]){"auto", "atomic", "tiled", NULL}},
      {0}};
  r.line = parse_command(
      &(command_spec){.operands = "SCENE.ini",
                      .least = 1,
                      .most = 1,
                      .has_precision = true,
                      .options = options,
                      .summary = "Simulates soil, solids and fluids by the material point method.",
                      .example = "weft-mpm examples/mpm/collapse-2d.ini --output run.vtkhdf --picture run.png\n"
                                 "mpirun -n 4 weft-mpm slope.ini --checkpoint state.h5\n"
                                 "weft-mpm --bench small"},
      argc, argv);
  check_paths(&r);
  return r;
}

static bool outputs_possible(const request *r, scene *s) {
  const char *const paths[] = {r->series, r->final, r->picture, r->history, r->checkpoint};
  for (size_t i = 0; rank_is_first() && i < COUNT_OF(paths); i++)
    if (!settings_spare_inputs(&s->file, paths[i]) || !output_possible(paths[i])) return false;
  return true;
}

static bool prepare(job *j) {
  const request *r = &j->asked;
  const weft_type precision = r->line.precision;
  if (!scene_read(&j->scene, r->line.operands[0]) || !outputs_possible(r, &j->scene)) return false;
  if (!isnan(r->end)) j->scene.end = r->end;
  j->device = ranks_open_device(r->line.device);
  if (!j->device) return false;
  const weft_traits *traits = weft_device_traits(j->device);
  if (precision == WEFT_F64 && !traits->has_f64)
    return complain("%s has no f64: use --precision f32", traits->info.name);
  const size_t most = solver_capacity(j->device, &j->scene, precision);
  if (!(r->resume ? restart_read(r->resume, &j->scene, precision, most, &j->particles, &j->history)
                  : particles_fill(&j->particles, &j->scene, precision, most)))
    return false;
  const run_state start = j->particles.run;
  if (start.time > j->scene.end)
    return complain("%s is at t = %.9g s, past the end; give a later --end", r->resume, start.time);
  const bool atomic = r->scatter == SCATTER_AUTO ? traits->info.is_gpu : r->scatter == SCATTER_ATOMIC;
  j->solver = solver_create(j->device, &j->particles, tuning_for(traits, precision, atomic));
  j->first_steps = start.steps;
  j->recorder = (recorder){.has_series = r->series, .history = &j->history, .set = &j->particles};
  if (ranks_any(!j->solver)) return false; /* so an older series is replaced only once every rank is ready */
  if (!r->series || !rank_is_first()) return true;
  j->recorder.series = r->resume ? hdf_series_continue(r->series, j->particles.total, start.time)
                                 : hdf_series_create(r->series, j->particles.total);
  return j->recorder.series;
}

/* Brings the host's particles up to date, once the last frame is done with them. */
static bool fetch(job *j) {
  return recorder_wait(&j->recorder) &&
         (j->particles.run.steps == solver_state(j->solver).steps || solver_read(j->solver, &j->particles));
}

static bool record_frame(job *j) {
  if (!j->asked.series && !j->asked.history) return true;
  return fetch(j) && recorder_start(&j->recorder);
}

static bool save_history(job *j) {
  recorder_wait(&j->recorder);
  return !j->asked.history || history_write(j->asked.history, &j->history, j->scene.dimensions);
}

static bool save_checkpoint(job *j) {
  return !j->asked.checkpoint || (fetch(j) && restart_write(j->asked.checkpoint, &j->particles, &j->history));
}

/* The steps meet each frame's time whether or not it is written, so that the outputs do not change the result. */
static double next_frame(const scene *s, double time) {
  const double slack = 1e-9, next = (floor(time / s->interval + slack) + 1) * s->interval;
  return next < s->end - slack * s->interval ? next : s->end;
}

static bool run(job *j) {
  const double first = j->particles.run.time, began = seconds_now();
  double time = first, frame = next_frame(&j->scene, time), saved = began;
  bool done = j->asked.resume || record_frame(j);
  interrupt_defer();
  progress_begin("Stepping", j->scene.end - first);
  while (done && time < j->scene.end && !ranks_any(interrupted())) {
    done = solver_advance(j->solver, frame);
    time = solver_state(j->solver).time;
    if (done && time == frame) done = record_frame(j), frame = next_frame(&j->scene, time);
    if (done && j->asked.checkpoint && ranks_any(seconds_now() - saved >= j->asked.checkpoint_seconds))
      done = save_checkpoint(j) && save_history(j), saved = seconds_now();
    progress_update(time - first);
  }
  progress_erase();
  j->seconds = seconds_now() - began;
  done = save_history(j) && done && save_checkpoint(j);
  j->all_stopped = solver_has_fault(j->solver) || (done && time < j->scene.end);
  if (!done || time >= j->scene.end) return done;
  return rank_is_first() &&
         complain("stopped at t = %.9g s%s", time, j->asked.checkpoint ? "; --resume goes on from the checkpoint" : "");
}

static bool write_results(job *j) {
  const request *r = &j->asked;
  run_summary summary = {.device = j->device,
                         .set = &j->particles,
                         .steps = solver_state(j->solver).steps - j->first_steps,
                         .seconds = j->seconds,
                         .figures = solver_measure(j->solver)};
  double range[2] = {0};
  if (!fetch(j) || (r->final && !particle_table_write(r->final, &j->particles)) ||
      (r->picture && !picture_write(r->picture, &j->particles, r->quantity, range)))
    return false;
  if (r->line.json) return summary_print_json(&summary);
  const bool is_piped = output_is_stdout(r->final) || output_is_stdout(r->history) || output_is_stdout(r->picture) ||
                        output_is_stdout(r->checkpoint);
  FILE *to = is_piped ? stderr : stdout;
  summary_print(&summary, to);
  if (r->picture && rank_is_first())
    fprintf(to, "%s shows %s from %.3g (dark) to %.3g (light)\n", r->picture, picture_quantities[r->quantity], range[0],
            range[1]);
  return true;
}

int main(int argc, char **argv) {
  if (benchmark_wanted(argc, argv)) return benchmark_main(bench_cases, NULL, NULL, argc, argv);
  ranks_start(argc, argv);
  job j = {.asked = parse(argc, argv)};
  bool done = prepare(&j) && run(&j) && write_results(&j);
  done = hdf_series_close(j.recorder.series) && done;
  solver_destroy(j.solver);
  weft_device_close(j.device);
  particles_free(&j.particles);
  free(j.history.rows);
  scene_free(&j.scene);
  return finish(done || (j.all_stopped && !rank_is_first()));
}
