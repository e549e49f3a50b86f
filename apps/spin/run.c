/* Walks through a program's stages in slices, between which it writes rows and heeds signals. */
#include "run.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "common/interrupt.h"
#include "common/program.h"
#include "common/progress.h"
#include "common/ranks.h"

#define SLICE_SECONDS 0.2
#define PRECONDITIONING_CLOCK (INT64_C(1) << 62) /* far from the program's own random numbers */
enum { FIRST_SLICE = 100 };

bool run_open(run *it, weft_device *device, const model *system, const run_options *options) {
  const run_settings *program = &system->all->run;
  engine_request request = options->engine;
  *it = (run){.system = system, .options = options};
  request.replicas = 1;
  if (options->side_by_side) {
    const stage first = stage_at(program, FIRST_TEMPERATURE);
    request.replicas = (int)MIN(stage_count(program) - FIRST_TEMPERATURE, INT32_MAX);
    request.spacing = stage_steps(&first);
    if (options->resume && !(request.replicas = state_replicas(options->resume))) return false;
  }
  if (!(it->engine = engine_create(device, system, &request))) return false;
  it->replicas = engine_describe(it->engine)->replicas;
  if (!memory_open(&it->history)) return false;
  const bool ready = (it->tallies = allocate(it->replicas * tally_count(system), sizeof(tally))) &&
                     (options->resume ? state_load(it) : state_start(it)) && engine_share_spins(it->engine);
  return ready && !ranks_any(false) /* no rank is still on its way to a failure */ && records_open(it);
}

bool run_close(run *it) {
  const bool closed = records_close(it);
  memory_close(&it->history);
  engine_free(it->engine);
  free(it->tallies);
  free(it->curve);
  return closed;
}

/* ---- Stages ---- */

static int64_t following_stage(const run *it) { return it->at.stage + (it->at.stage ? it->replicas : 1); }

/* In the last round of temperatures, replicas that are left over repeat the last one. */
static stage stage_of(const run *it, int replica) {
  const run_settings *program = &it->system->all->run;
  return stage_at(program, it->at.stage ? MIN(it->at.stage + replica, stage_count(program) - 1) : 0);
}

static bool is_done(const position *at, const stage *now) {
  return at->steps >= stage_steps(now) && at->blocks >= now->blocks;
}

/* Moves to the next stage that has work, if this one has none. The position stays in the last stage when that ends, so
 * a finished time series can be made longer. */
static void find_work(run *it) {
  for (stage now = stage_of(it, 0); is_done(&it->at, &now);) {
    if ((it->finished = following_stage(it) >= stage_count(&it->system->all->run))) return;
    it->at = (position){.stage = following_stage(it), .rows = it->at.rows};
    now = stage_of(it, 0);
    if (now.resets) memset(it->tallies, 0, it->replicas * tally_count(it->system) * sizeof(tally));
  }
}

static bool set_conditions(run *it, const stage *now) {
  const int64_t start = now->preconditions ? PRECONDITIONING_CLOCK : now->start;
  double *temperatures = allocate((size_t)it->replicas, sizeof *temperatures);
  for (int replica = 0; temperatures && replica < it->replicas; replica++)
    temperatures[replica] = stage_of(it, replica).temperature;
  const bool set =
      temperatures && engine_set_conditions(it->engine, start + it->at.steps, start, temperatures, now->field);
  free(temperatures);
  return set;
}

/* ---- Slices ---- */

/* Queues at most `budget` steps of the stage. A snapshot ends the slice, as it needs the spins of that moment. */
static bool queue_slice(run *it, const stage *now, int64_t budget) {
  position *at = &it->at;
  for (int samples = 0; budget && !is_done(at, now) && samples < engine_describe(it->engine)->most_samples; samples++) {
    const bool has_block = at->blocks < now->blocks;
    const int64_t left = now->settle + (has_block ? (at->blocks + 1) * now->block_steps : 0) - at->steps;
    if (left > budget && samples) break;
    const int64_t steps = MIN(left, budget);
    const bool sampled = has_block && steps == left;
    if (!engine_advance(it->engine, now->method, steps, sampled)) return false;
    at->steps += steps;
    at->blocks += sampled;
    it->steps_taken += steps;
    budget -= steps;
    if (now->row_each_block && wants_snapshot(it, at->rows + samples)) break;
  }
  return true;
}

static bool take_sample(run *it, int replica, int64_t block, const double *sums) {
  const run_settings *program = &it->system->all->run;
  const stage own = stage_of(it, replica);
  tally *tallies = it->tallies + replica * tally_count(it->system);
  const row values = {own.start + own.settle + (block + 1) * own.block_steps, own.temperature, own.field, tallies};
  if (it->at.stage + replica >= stage_count(program)) return true;
  if (!tallies_add(tallies, it->system, sums, own.field) && rank_is_first())
    return complain("the spins are no longer finite at step %lld; try a shorter sim:time-step", (long long)values.step);
  if (!own.row_each_block && block + 1 < own.blocks) return true;
  return records_add(it, replica, &values, values.step == program_steps(program));
}

static bool run_slice(run *it, const stage *now, int64_t budget) {
  const int64_t first_block = it->at.blocks;
  const double start = seconds_now();
  const double *sums = queue_slice(it, now, budget) ? engine_collect(it->engine) : NULL;
  it->seconds += seconds_now() - start;
  if (!sums) return false;
  for (int64_t block = first_block; block < it->at.blocks; block++)
    for (int replica = 0; replica < it->replicas; replica++, sums += it->system->atoms.species_count * SUMS)
      if (!take_sample(it, replica, block, sums)) return false;
  return records_flush(it);
}

/* Whole graphs where the time allows, so that few different ones are recorded. */
static int64_t next_budget(int64_t budget, int64_t steps, double seconds) {
  if (steps < budget / 2 && seconds < SLICE_SECONDS) return budget;
  const int64_t fitting = (int64_t)MIN(SLICE_SECONDS * (double)steps / seconds, 16.0 * (double)budget) + 1;
  return fitting > FIRST_SLICE ? fitting / FIRST_SLICE * FIRST_SLICE : fitting;
}

/* What the ranks could see differently, and must act on alike. */
typedef struct {
  double slice_seconds, unsaved_seconds, interrupted;
} news;

static news share_news(double slice_start, double saved_at) {
  news latest = {seconds_now() - slice_start, seconds_now() - saved_at, interrupted()};
  ranks_reduce(RANKS_MAX, WEFT_F64, &latest, sizeof latest / sizeof(double));
  return latest;
}

static bool run_slices(run *it) {
  const run_options *options = it->options;
  int64_t conditions_of = -1, budget = it->system->atoms.atoms / rank_count() > 1000000 ? 10 : FIRST_SLICE;
  double saved_at = seconds_now();
  for (find_work(it); !it->finished && it->steps_taken < options->stop_after;) {
    const stage now = stage_of(it, 0);
    const int64_t steps_before = it->steps_taken;
    const double start = seconds_now();
    if ((conditions_of != it->at.stage && !set_conditions(it, &now)) ||
        !run_slice(it, &now, MIN(budget, options->stop_after - it->steps_taken)))
      return false;
    const news latest = share_news(start, saved_at);
    conditions_of = it->at.stage;
    budget = next_budget(budget, it->steps_taken - steps_before, latest.slice_seconds);
    if (!now.preconditions) progress_update((double)(now.start + it->at.steps * it->replicas));
    find_work(it);
    if (latest.interrupted) break;
    if (!options->checkpoint || latest.unsaved_seconds < options->checkpoint_seconds) continue;
    if (!state_save(it)) return false;
    saved_at = seconds_now();
  }
  return true;
}

bool run_program(run *it) {
  interrupt_defer();
  progress_begin(program_names[it->system->all->run.program], (double)program_steps(&it->system->all->run));
  const bool good = run_slices(it);
  progress_erase();
  return good && (!it->options->checkpoint || state_save(it));
}
