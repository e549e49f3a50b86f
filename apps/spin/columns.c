/* Computes and prints each column as VAMPIRE does, under its names. */
#include "columns.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "common/program.h"

typedef enum { STEPS, REAL_TIME, KELVIN, TESLA, FIELD_VECTOR, NOW, MEAN, SUSCEPTIBILITY, SPECIFIC_HEAT, BINDER } form;

/* A statistic, which is any form from NOW on, also exists with "material-" before its keyword. */
static const struct column {
  const char *keyword;
  form form;
  int observable;
  const char *name, *suffixes; /* one suffix for each value, if there are several */
} columns[] = {
    {"time-steps", STEPS, 0, "Time_steps", ""},
    {"real-time", REAL_TIME, 0, "Real_time", ""},
    {"temperature", KELVIN, 0, "Temperature", ""},
    {"applied-field-strength", TESLA, 0, "B_applied", ""},
    {"applied-field-unit-vector", FIELD_VECTOR, 0, "B_vector_", "xyz"},
    {"magnetisation", NOW, M_DIRECTION, "M_norm_", "xyzl"},
    {"magnetisation-length", NOW, M_LENGTH, "M_norm_l", ""},
    {"mean-magnetisation", MEAN, M_DIRECTION, "M_norm_mean_", "xyzl"},
    {"mean-magnetisation-length", MEAN, M_LENGTH, "M_norm_mean_l", ""},
    {"applied-field-alignment", NOW, M_ALONG_FIELD, "M_norm_dot_B", ""},
    {"total-energy", NOW, E_TOTAL, "_E0_Energy", ""},
    {"exchange-energy", NOW, E_EXCHANGE, "_E1_Energy", ""},
    {"anisotropy-energy", NOW, E_ANISOTROPY, "_E2_Energy", ""},
    {"applied-field-energy", NOW, E_FIELD, "_E3_Energy", ""},
    {"mean-total-energy", MEAN, E_TOTAL, "_E0_Energy", ""},
    {"mean-exchange-energy", MEAN, E_EXCHANGE, "_E1_Energy", ""},
    {"mean-anisotropy-energy", MEAN, E_ANISOTROPY, "_E2_Energy", ""},
    {"mean-applied-field-energy", MEAN, E_FIELD, "_E3_Energy", ""},
    {"mean-susceptibility", SUSCEPTIBILITY, M_REDUCED, "_sus_", "xyzm"},
    {"mean-specific-heat", SPECIFIC_HEAT, E_TOTAL, "_spec_heat", ""},
    {"binder-cumulant", BINDER, M_FOURTH, "_bc", ""},
};

int column_find(const char *keyword) {
  static const char prefix[] = "material-";
  const bool by_material = !strncmp(keyword, prefix, strlen(prefix));
  for (int i = 0; i < (int)COUNT_OF(columns); i++)
    if (!strcmp(columns[i].keyword, keyword + (by_material ? strlen(prefix) : 0)))
      return by_material && columns[i].form < NOW ? -1 : 2 * i + by_material;
  return -1;
}

static double value_of(const struct column *it, int part, const run_settings *run, const row *at, const tally *of) {
  const double thermal = BOLTZMANN * at->temperature;
  switch (it->form) {
  case REAL_TIME: return (double)at->step * run->time_step;
  case KELVIN: return at->temperature;
  case TESLA: return at->field;
  case FIELD_VECTOR: return run->field_direction[part];
  case NOW: return of->now[it->observable + part];
  case MEAN: return of->mean[it->observable + part];
  case SUSCEPTIBILITY:
    return thermal ? of->saturation / thermal * tally_variance(of, part < 3 ? M_REDUCED + part : M_LENGTH) : 0;
  case SPECIFIC_HEAT:
    return thermal && of->atoms ? tally_variance(of, E_TOTAL) / (of->atoms * thermal * at->temperature * BOHR_MAGNETON)
                                : 0;
  default: return of->mean[M_SQUARED] ? 1 - of->mean[M_FOURTH] / (3 * of->mean[M_SQUARED] * of->mean[M_SQUARED]) : 0;
  }
}

/* `index` is the material's, or -1 for the whole system. */
static const tally *tally_for(const model *system, const row *at, int index) {
  static const tally nothing;
  for (int species = 0; species < system->atoms.species_count; species++)
    if (system->atoms.material_of[species] == index) return &at->tallies[1 + species];
  return index < 0 ? at->tallies : &nothing;
}

static void print_cell(FILE *out, const model *system, const struct column *it, int part, int index, const row *at) {
  const row_format *format = &system->all->format;
  const int digits = format->precision ? (int)format->precision : 6;
  int width = format->fixed_width ? MAX(it->form == STEPS ? digits : digits + 7, 14) : 11;
  char text[400], owner[16] = "";
  const char *letters = it->form == BINDER ? (index < 0 ? "bc" : "mbc") : index < 0 ? "s" : "m";
  if (it->form >= NOW) snprintf(owner, sizeof owner, "%s%d", letters, MAX(index, 0));
  if (!at) {
    snprintf(text, sizeof text, "%s%s%.1s", owner, it->name, it->suffixes + part);
  } else if (it->form == STEPS) {
    snprintf(text, sizeof text, "%" PRId64, at->step);
  } else {
    const double value = value_of(it, part, &system->all->run, at, tally_for(system, at, index)) + 0; /* never -0 */
    const bool is_fixed = it->form >= NOW && format->fixed_width && format->precision;
    const bool is_energy = it->form <= MEAN && it->observable >= E_TOTAL;
    snprintf(text, sizeof text, !is_fixed ? "%.*g" : is_energy ? "%.*e" : "%.*f", it->form >= NOW ? digits : 6, value);
  }
  if (it->form == SPECIFIC_HEAT) width = 0;
  fprintf(out, "%-*s\t", width, text);
}

void columns_print(FILE *out, const model *system, const column_list *list, const row *values) {
  for (size_t i = 0; i < list->count; i++) {
    const struct column *it = &columns[list->items[i] / 2];
    const bool by_material = list->items[i] % 2;
    for (int index = by_material ? 0 : -1; index < (by_material ? system->all->material_count : 0); index++)
      for (int part = 0; part < MAX((int)strlen(it->suffixes), 1); part++)
        print_cell(out, system, it, part, index, values);
  }
  if (list->count) fputc('\n', out);
}
