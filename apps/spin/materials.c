/* The keywords of the `.mat` file. */
#include <math.h>
#include <string.h>

#include "statement.h"

#define ANY_ENERGY .unit = ENERGY, .min = -1e-17, .max = 1e-17

typedef struct {
  settings *all;
  int64_t count, highest; /* of the materials that are declared, and of those that are described */
} reading;

static const char *const shell_names[MAX_SHELLS] = {"-1st-nn", "-2nd-nn", "-3rd-nn", "-4th-nn", "-5th-nn",
                                                    "-6th-nn", "-7th-nn", "-8th-nn", "-9th-nn", "-10th-nn"};

/* The shell that a keyword sets, or -1. */
static int find_shell(const char *name) {
  static const char prefix[] = "exchange-matrix";
  if (strncmp(name, prefix, strlen(prefix)) != 0) return -1;
  name += strlen(prefix);
  for (int shell = 0; shell < MAX_SHELLS; shell++)
    if (!*name || !strcmp(name, shell_names[shell])) return shell;
  return -1;
}

static bool take_magnetism(const statement *line, material *to) {
  int choice = 0;
  if (*line->value &&
      !keyword_apply(&(keyword){.choice = &choice, .choices = (const char *[]){"remove", "keep", NULL}}, line))
    return false;
  to->magnetism = NON_MAGNETIC_REMOVED + choice;
  return true;
}

static bool take(const statement *line, void *context) {
  reading *state = context;
  const int64_t own = line->index[0] ? line->index[0] - 1 : 0, other = line->index[1] ? line->index[1] - 1 : 0;
  const int shell = find_shell(line->keyword);
  material *to = &state->all->materials[own];
  const bool is_material = !strcmp(line->category, "material") || !strcmp(line->category, "materials");
  if (!is_material || (line->index[1] && shell < 0)) return keyword_apply(NULL, line);
  if (own >= state->highest) state->highest = own + 1;
  if (shell >= 0)
    return keyword_apply(
        &(keyword){.triple = state->all->exchange[shell][own][other], .unit = ENERGY, .min = -1e-18, .max = 1e-18},
        line);
  if (!strcmp(line->keyword, "non-magnetic")) return take_magnetism(line, to);
  const keyword table[] = {
      {"num-materials", .integer = &state->count, .min = 1, .max = MAX_MATERIALS},
      {"material-name", .label = true},
      {"material-element", .label = true},
      {"damping-constant", .real = &to->damping, .max = 10},
      {"atomic-spin-moment", .real = &to->moment, .unit = MOMENT, .min = 9.2e-26, .max = 1e-15},
      {"relative-gamma", .real = &to->relative_gamma, .min = 0.01, .max = 100},
      {"uniaxial-anisotropy-constant", .real = &to->uniaxial, ANY_ENERGY},
      {"second-order-uniaxial-anisotropy-constant", .real = &to->uniaxial, ANY_ENERGY},
      {"fourth-order-uniaxial-anisotropy-constant", .real = &to->fourth_order, ANY_ENERGY},
      {"uniaxial-anisotropy-direction", .direction = &to->easy_axis, .max = DIRECTION_RANDOM_GRAIN},
      {"cubic-anisotropy-constant", .real = &to->cubic, ANY_ENERGY},
      {"fourth-order-cubic-anisotropy-constant", .real = &to->cubic, ANY_ENERGY},
      {"initial-spin-direction", .direction = &to->initial_spin, .max = DIRECTION_RANDOM},
      {"minimum-height", .real = &to->minimum_height, .max = 1, .given = &to->has_height},
      {"maximum-height", .real = &to->maximum_height, .max = 1, .given = &to->has_height},
      {"unit-cell-category", .integer = &to->category, .min = 1, .max = MAX_MATERIALS},
      {"core-shell-size", .real = &to->core_shell_size, .max = 1},
      {"temperature-rescaling-exponent", .real = &to->rescaling_exponent, .max = 10},
      {"temperature-rescaling-curie-temperature", .real = &to->rescaling_curie_temperature, .unit = TEMPERATURE,
       .max = 1e6},
      {0}};
  return keyword_apply(keyword_find(table, line->keyword), line);
}

/* The two directions of a pair must agree, and both become their mean, so that there is one Hamiltonian. */
static bool settle_pair(settings *all, int shell, int i, int j) {
  double *there = all->exchange[shell][i][j], *back = all->exchange[shell][j][i];
  const char *name = shell ? shell_names[shell] : "";
  for (int d = 0; d < 3; d++) {
    if (fabs(there[d] - back[d]) > 1e-5 * fmax(fabs(there[d]), fabs(back[d])))
      return complain("%s: material[%d]:exchange-matrix%s[%d] is %g J, but material[%d]:exchange-matrix%s[%d] is %g J",
                      all->material_path, i + 1, name, j + 1, there[d], j + 1, name, i + 1, back[d]);
    there[d] = back[d] = (there[d] + back[d]) / 2 * (all->structure.ab_initio ? 2 : 1);
  }
  return true;
}

bool materials_read(settings *all) {
  reading state = {.all = all, .count = 1};
  if (!statements_read(all->material_path, take, &state)) return false;
  if (!state.highest) return complain("%s describes no material", all->material_path);
  all->material_count = (int)state.count;
  if (state.highest > state.count)
    notify("%s describes material[%d], which is not used, as material:num-materials is %d", all->material_path,
           (int)state.highest, all->material_count);
  for (int i = 0; i < all->material_count; i++) {
    if (all->materials[i].minimum_height > all->materials[i].maximum_height)
      return complain("%s: material[%d]:minimum-height is above its maximum-height", all->material_path, i + 1);
    if (all->materials[i].rescaling_exponent != 1 && all->materials[i].rescaling_curie_temperature == 0)
      notify("%s: material[%d]:temperature-rescaling-exponent has no effect without its curie-temperature",
             all->material_path, i + 1);
    for (int shell = 0; shell < MAX_SHELLS; shell++)
      for (int j = i; j < all->material_count; j++)
        if (!settle_pair(all, shell, i, j)) return false;
  }
  return true;
}

bool shell_has_exchange(const settings *all, int shell) {
  for (int i = 0; i < all->material_count; i++)
    for (int j = 0; j < all->material_count; j++)
      for (int d = 0; d < 3; d++)
        if (all->exchange[shell][i][j][d] != 0) return true;
  return false;
}
