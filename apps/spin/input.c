/* The keywords of the `input` file. */
#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "columns.h"
#include "programs.h"
#include "statement.h"

#define MAX_STEPS 1e15
#define MAX_SEED 4294967295.0
#define ANY_SIZE .unit = LENGTH, .min = 0.1, .max = 1e7
#define ANY_TEMPERATURE .unit = TEMPERATURE, .max = 1e6
#define ANY_FIELD .unit = FIELD, .min = -1e6, .max = 1e6

const char *const program_names[] = {"benchmark", "time-series", "curie-temperature", "hysteresis-loop", NULL};
const char *const method_names[] = {"llg-heun", "monte-carlo", NULL};

/* The settings so far, and what is resolved once all lines are in. */
typedef struct {
  settings *all;
  direction field_vector;
  double polar_angle, azimuth, minimum_field;
  bool by_angles, has_minimum_field, has_equilibration_temperature, late_ab_initio;
} reading;

static bool take_periodic_axes(const statement *line, bool *periodic) {
  const char *axes = *line->value ? line->value : "xyz";
  if (axes[strspn(axes, "xyzXYZ,")] || *line->unit) {
    if (!keyword_apply(&(keyword){.flag = periodic}, line)) return false;
    periodic[1] = periodic[2] = periodic[0];
    return true;
  }
  for (; *axes; axes++)
    if (*axes != ',') periodic[tolower(*axes) - 'x'] = true;
  return true;
}

static bool take_create(const statement *line, reading *state) {
  static const char *const shapes[] = {"full", "sphere", "cylinder"};
  structure_settings *to = &state->all->structure;
  if (!strcmp(line->keyword, "periodic-boundaries")) return take_periodic_axes(line, to->periodic);
  for (int shape = 0; shape < (int)COUNT_OF(shapes); shape++) {
    bool chosen = false;
    if (strcmp(line->keyword, shapes[shape]) != 0) continue;
    if (!keyword_apply(&(keyword){.flag = &chosen}, line)) return false;
    if (chosen || to->shape == shape) to->shape = chosen ? shape : SHAPE_FULL;
    return true;
  }
  const keyword table[] = {
      {"crystal-structure", .choice = &to->crystal, .choices = (const char *[]){"sc", "bcc", "fcc", NULL}},
      {"periodic-boundaries-x", .flag = &to->periodic[0]},
      {"periodic-boundaries-y", .flag = &to->periodic[1]},
      {"periodic-boundaries-z", .flag = &to->periodic[2]},
      {"crystal-sublattice-materials", .flag = &to->sublattice_materials},
      {"spin-initialisation-random-seed", .integer = &to->spin_seed, .max = MAX_SEED},
      {0}};
  return keyword_apply(keyword_find(table, line->keyword), line);
}

static bool take_dimensions(const statement *line, reading *state) {
  structure_settings *to = &state->all->structure;
  const keyword table[] = {{"unit-cell-size", .triple = to->cell_size, ANY_SIZE},
                           {"unit-cell-size-x", .real = &to->cell_size[0], ANY_SIZE},
                           {"unit-cell-size-y", .real = &to->cell_size[1], ANY_SIZE},
                           {"unit-cell-size-z", .real = &to->cell_size[2], ANY_SIZE},
                           {"system-size", .triple = to->system_size, ANY_SIZE},
                           {"system-size-x", .real = &to->system_size[0], ANY_SIZE},
                           {"system-size-y", .real = &to->system_size[1], ANY_SIZE},
                           {"system-size-z", .real = &to->system_size[2], ANY_SIZE},
                           {"particle-size", .real = &to->particle_size, ANY_SIZE},
                           {0}};
  return keyword_apply(keyword_find(table, line->keyword), line);
}

static bool take_material(const statement *line, reading *state) {
  const keyword table[] = {
      {"file", .text = &state->all->material_path}, {"unit-cell-file", .text = &state->all->cell_path}, {0}};
  return keyword_apply(keyword_find(table, line->keyword), line);
}

static bool take_exchange(const statement *line, reading *state) {
  structure_settings *to = &state->all->structure;
  const keyword table[] = {
      {"interaction-range", .real = &to->interaction_range, .min = 1, .max = 20},
      {"function", .choice = &to->by_shell, .choices = (const char *[]){"nearest-neighbour", "shell", NULL}},
      {"ab-initio", .flag = &to->ab_initio, .given = state->all->material_path ? &state->late_ab_initio : NULL},
      {0}};
  return keyword_apply(keyword_find(table, line->keyword), line);
}

static bool take_sim(const statement *line, reading *state) {
  run_settings *to = &state->all->run;
  const keyword table[] = {
      {"program", .choice = &to->program, .choices = program_names},
      {"integrator", .choice = &to->method, .choices = method_names},
      {"integrator-random-seed", .integer = &to->seed, .max = MAX_SEED},
      {"time-step", .real = &to->time_step, .unit = TIME, .min = 1e-20, .max = 1e-6},
      {"total-time-steps", .integer = &to->total_steps, .max = MAX_STEPS},
      {"equilibration-time-steps", .integer = &to->equilibration_steps, .max = MAX_STEPS},
      {"loop-time-steps", .integer = &to->loop_steps, .max = MAX_STEPS},
      {"time-steps-increment", .integer = &to->block_steps, .min = 1, .max = MAX_STEPS},
      {"preconditioning-steps", .integer = &to->preconditioning_steps, .max = MAX_STEPS},
      {"temperature", .real = &to->temperature, ANY_TEMPERATURE},
      {"equilibration-temperature", .real = &to->equilibration_temperature, ANY_TEMPERATURE,
       .given = &state->has_equilibration_temperature},
      {"minimum-temperature", .real = &to->minimum_temperature, ANY_TEMPERATURE},
      {"maximum-temperature", .real = &to->maximum_temperature, ANY_TEMPERATURE},
      {"temperature-increment", .real = &to->temperature_increment, ANY_TEMPERATURE},
      {"applied-field-strength", .real = &to->field, ANY_FIELD},
      {"minimum-applied-field-strength", .real = &state->minimum_field, ANY_FIELD, .given = &state->has_minimum_field},
      {"maximum-applied-field-strength", .real = &to->maximum_field, ANY_FIELD},
      {"applied-field-strength-increment", .real = &to->field_increment, ANY_FIELD},
      {"equilibration-applied-field-strength", .real = &to->equilibration_field, ANY_FIELD},
      {"applied-field-unit-vector", .direction = &state->field_vector},
      {"applied-field-angle-phi", .real = &state->polar_angle, .unit = ANGLE, .min = -360, .max = 360,
       .given = &state->by_angles},
      {"applied-field-angle-theta", .real = &state->azimuth, .unit = ANGLE, .min = -360, .max = 360,
       .given = &state->by_angles},
      {0}};
  const keyword *entry = keyword_find(table, line->keyword);
  if (entry && entry->direction) state->by_angles = false;
  if (!entry && strstr(line->keyword, "checkpoint"))
    return statement_complain(line, "is not supported; use the options --checkpoint and --resume");
  return keyword_apply(entry, line);
}

static bool take_montecarlo(const statement *line, reading *state) {
  static const char *const moves[] = {"adaptive", "angle", "uniform", "spin-flip", "hinzke-nowak", NULL};
  const keyword table[] = {{"algorithm", .choice = &state->all->run.move, .choices = moves}, {0}};
  return keyword_apply(keyword_find(table, line->keyword), line);
}

static bool take_column(const statement *line, column_list *list) {
  const int column = column_find(line->keyword);
  bool wanted = false;
  if (!keyword_apply(column < 0 ? NULL : &(keyword){.flag = &wanted}, line) ||
      !reserve(&list->items, &list->capacity, list->count + 1, sizeof *list->items))
    return false;
  if (wanted) list->items[list->count++] = column;
  return true;
}

static bool take_output(const statement *line, reading *state) {
  row_format *to = &state->all->format;
  const keyword table[] = {{"precision", .integer = &to->precision, .min = 4, .max = 17},
                           {"output-rate", .integer = &to->rate, .min = 1, .max = MAX_STEPS},
                           {"column-headers", .flag = &to->headers},
                           {"fixed-width", .flag = &to->fixed_width},
                           {0}};
  const keyword *entry = keyword_find(table, line->keyword);
  return entry ? keyword_apply(entry, line) : take_column(line, &state->all->file_columns);
}

static bool pass_over(const statement *line, reading *state) {
  (void)state;
  statement_notify(line, "has no effect here, and none on the physics");
  return true;
}

static bool take_screen(const statement *line, reading *state) {
  return column_find(line->keyword) < 0 ? pass_over(line, state) : take_column(line, &state->all->screen_columns);
}

static bool take_config(const statement *line, reading *state) {
  const keyword table[] = {{"atoms-output-rate", .integer = &state->all->snapshot_rate, .min = 1, .max = MAX_STEPS},
                           {"atoms", .flag = &state->all->snapshots},
                           {0}};
  const keyword *entry = keyword_find(table, line->keyword);
  const bool at_end = !strcasecmp(line->value, "end");
  if (entry && entry->flag && (at_end || !strcasecmp(line->value, "continuous"))) {
    if (at_end) state->all->snapshot_rate = INT64_MAX;
    state->all->snapshots = true;
    return true;
  }
  return entry ? keyword_apply(entry, line) : pass_over(line, state);
}

static bool take(const statement *line, void *state) {
  static const struct {
    const char *name;
    bool (*take)(const statement *line, reading *state);
  } categories[] = {{"create", take_create},     {"dimensions", take_dimensions},
                    {"material", take_material}, {"exchange", take_exchange},
                    {"sim", take_sim},           {"montecarlo", take_montecarlo},
                    {"output", take_output},     {"screen", take_screen},
                    {"config", take_config},     {"gpu", pass_over}};
  for (size_t i = 0; i < COUNT_OF(categories) && !line->index[0] && !line->index[1]; i++)
    if (!strcmp(categories[i].name, line->category)) return categories[i].take(line, state);
  return keyword_apply(NULL, line);
}

static void set_field_direction(const reading *state, double *vector) {
  const double polar = state->polar_angle * M_PI / 180, azimuth = state->azimuth * M_PI / 180;
  const double from_angles[3] = {sin(polar) * cos(azimuth), sin(polar) * sin(azimuth), cos(polar)};
  memcpy(vector, state->by_angles ? from_angles : state->field_vector.vector, sizeof from_angles);
}

static bool check_sweep(const char *path, const reading *state) {
  const run_settings *run = &state->all->run;
  if (run->loop_steps == 0) return complain("%s: sim:loop-time-steps is 0, which leaves nothing to average", path);
  if (run->program == PROGRAM_CURIE) {
    if (run->minimum_temperature > run->maximum_temperature)
      return complain("%s: sim:minimum-temperature (%g K) is above sim:maximum-temperature (%g K)", path,
                      run->minimum_temperature, run->maximum_temperature);
    return run->temperature_increment >= 1e-6 || complain("%s: sim:temperature-increment is below 1e-6 K", path);
  }
  if (run->maximum_field < 0) return complain("%s: sim:maximum-applied-field-strength is negative", path);
  if (llround(1e6 * run->field_increment) == 0)
    return complain("%s: sim:applied-field-strength-increment is below 1 uT", path);
  if (state->has_minimum_field && llround(1e6 * state->minimum_field) != -llround(1e6 * run->maximum_field))
    return complain("%s: sim:minimum-applied-field-strength is %g T, but a loop runs between %g T and %g T; "
                    "remove the line or make the two agree",
                    path, state->minimum_field, run->maximum_field, -run->maximum_field);
  return true;
}

static bool check(const char *path, const reading *state) {
  const settings *all = state->all;
  const run_settings *run = &all->run;
  if (!all->material_path) return complain("%s has no material:file line", path);
  if ((run->program == PROGRAM_CURIE || run->program == PROGRAM_HYSTERESIS) && !check_sweep(path, state)) return false;
  if (!program_is_finite(run)) return complain("%s: the program has more than 1e18 steps", path);
  if (state->late_ab_initio && all->structure.ab_initio)
    notify("%s: exchange:ab-initio doubles the exchange; VAMPIRE would pass over it, as it follows material:file",
           path);
  const bool equilibrates =
      run->preconditioning_steps || (run->program == PROGRAM_TIME_SERIES && run->equilibration_steps);
  if (equilibrates && !state->has_equilibration_temperature && run->temperature != run->equilibration_temperature)
    notify("%s: equilibration is at %g K, as there is no sim:equilibration-temperature", path,
           run->equilibration_temperature);
  if (run->program == PROGRAM_BENCHMARK && run->equilibration_steps)
    notify("%s: the benchmark program has no equilibration, so sim:equilibration-time-steps is not used", path);
  if (!all->file_columns.count) notify("%s has no output: lines, so the output file gets no rows", path);
  return true;
}

settings *settings_create(void) {
  settings *all = allocate(1, sizeof *all);
  if (!all) return NULL;
  structure_settings *box = &all->structure;
  for (int d = 0; d < 3; d++) {
    box->cell_size[d] = 3.54;
    box->system_size[d] = 100;
  }
  box->particle_size = 50;
  box->interaction_range = 1;
  box->spin_seed = 123456;
  run_settings *run = &all->run;
  run->time_step = 1e-15;
  run->total_steps = run->loop_steps = 10000;
  run->block_steps = 1000;
  run->seed = 2137082040;
  run->temperature = run->equilibration_temperature = run->maximum_temperature = 300;
  run->temperature_increment = 10;
  run->maximum_field = 1;
  run->field_increment = 0.1;
  all->format.rate = 1;
  all->snapshot_rate = 1000;
  all->material_count = 1;
  for (material *it = all->materials; it < all->materials + MAX_MATERIALS; it++) {
    it->damping = it->relative_gamma = it->maximum_height = it->core_shell_size = it->rescaling_exponent = 1;
    it->easy_axis.vector[2] = it->initial_spin.vector[2] = 1;
    it->moment = 1.72 * BOHR_MAGNETON;
  }
  return all;
}

settings *settings_read(const char *path) {
  settings *all = settings_create();
  if (!all) return NULL;
  reading state = {.all = all, .field_vector = {{0, 0, 1}, DIRECTION_GIVEN}};
  if (!statements_read(path, take, &state) || !check(path, &state) || !materials_read(all)) {
    settings_free(all);
    return NULL;
  }
  set_field_direction(&state, all->run.field_direction);
  return all;
}

void settings_free(settings *all) {
  if (!all) return;
  free(all->file_columns.items);
  free(all->screen_columns.items);
  free(all->material_path);
  free(all->cell_path);
  free(all);
}
