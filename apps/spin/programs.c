/* VAMPIRE's benchmark, time-series, curie-temperature and hysteresis-loop, as stages. */
#include "programs.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

static int64_t blocks_for(const run_settings *run, int64_t steps) { return howmany(MAX(steps, 0), run->block_steps); }

/* Fields are whole microtesla. */
static int64_t microtesla(double field) { return llabs(llround(1e6 * field)); }

static int64_t fields_each_way(const run_settings *run) {
  return 2 * microtesla(run->maximum_field) / microtesla(run->field_increment) + 1;
}

int64_t stage_count(const run_settings *run) {
  switch (run->program) {
  case PROGRAM_BENCHMARK: return 3;
  case PROGRAM_TIME_SERIES: return 4;
  case PROGRAM_HYSTERESIS: return 2 + 2 * fields_each_way(run);
  default:
    return 2 + (int64_t)((run->maximum_temperature - run->minimum_temperature) / run->temperature_increment + 1e-9);
  }
}

/* The first state's row, the equilibration of a time series, and the run itself. */
static void fill_series(stage *it, const run_settings *run, int64_t index) {
  const bool equilibrates = run->program == PROGRAM_TIME_SERIES, is_last = index == stage_count(run) - 1;
  const int64_t equilibration = equilibrates ? run->equilibration_steps : 0;
  it->row_each_block = true;
  it->resets = equilibrates && is_last;
  if (equilibrates && !is_last) it->temperature = run->equilibration_temperature;
  if (is_last) it->start = blocks_for(run, equilibration) * run->block_steps;
  it->blocks = index == 1 ? 1 : blocks_for(run, is_last ? equilibration + run->total_steps - it->start : equilibration);
  if (index == 1) it->block_steps = 0;
}

static void fill_hysteresis(stage *it, const run_settings *run, int64_t index) {
  if (index == 1) {
    it->field = fmax(run->maximum_field, run->equilibration_field);
    it->settle = run->equilibration_steps;
    it->blocks = 0;
    return;
  }
  const int64_t point = index - 2, each_way = fields_each_way(run);
  const int64_t falling = microtesla(run->maximum_field) - point % each_way * microtesla(run->field_increment);
  it->field = (double)(point < each_way ? falling : -falling) / 1e6;
  it->start = run->equilibration_steps + point * stage_steps(it);
}

stage stage_at(const run_settings *run, int64_t index) {
  if (index == 0)
    return (stage){METHOD_METROPOLIS, run->equilibration_temperature, run->field, .settle = run->preconditioning_steps,
                   .preconditions = true};
  stage it = {run->method,
              run->temperature,
              run->field,
              .blocks = blocks_for(run, run->loop_steps),
              .block_steps = run->block_steps,
              .resets = true};
  if (run->program == PROGRAM_CURIE) {
    it.temperature = run->minimum_temperature + (double)(index - FIRST_TEMPERATURE) * run->temperature_increment;
    it.settle = run->equilibration_steps;
    it.start = (index - FIRST_TEMPERATURE) * stage_steps(&it);
  } else if (run->program == PROGRAM_HYSTERESIS) {
    fill_hysteresis(&it, run, index);
  } else {
    fill_series(&it, run, index);
  }
  return it;
}

int64_t program_steps(const run_settings *run) {
  const stage last = stage_at(run, stage_count(run) - 1);
  return last.start + stage_steps(&last);
}

bool program_is_finite(const run_settings *run) {
  return (double)stage_count(run) * (double)(run->equilibration_steps + run->loop_steps + run->block_steps) <= 1e18;
}

bool program_is_hot(const run_settings *run) {
  if (run->program == PROGRAM_TIME_SERIES && run->equilibration_steps && run->equilibration_temperature > 0)
    return true;
  return stage_at(run, stage_count(run) - 1).temperature > 0;
}
