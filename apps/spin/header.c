/* Prints the defines and tables that kernels/spin/ expects. Reals are hexadecimal, so that they arrive exactly. */
#include "header.h"

#include <stdlib.h>
#include <sys/param.h>

#include "common/program.h"
#include "common/ranks.h"
#include "directions.h"
#include "programs.h"

enum { MOST_TABLED_BASES = 1024 }; /* a GPU has 64 kB for constants */

/* Whether the kernels look an atom's species up in an array, and not by its basis site. */
static bool is_mapped(const layout *plan) {
  const structure *atoms = &plan->system->atoms;
  return atoms->species_count > 1 &&
         (atoms->mixed || plan->format != FORMAT_STENCIL || plan->bases > MOST_TABLED_BASES);
}

features features_choose(const layout *plan, const weft_traits *traits, weft_type precision) {
  const model *system = plan->system;
  const run_settings *run = &system->all->run;
  features chosen = {.real = precision,
                     .wide = traits->has_f64 ? WEFT_F64 : WEFT_F32,
                     /* Bytes would make a SIMD loop four times as wide as its registers allow. */
                     .species_index = plan->shape.staged ? WEFT_I32 : WEFT_U8,
                     .uses = {[METHOD_METROPOLIS] = run->preconditioning_steps},
                     .hot = program_is_hot(run),
                     .mapped = is_mapped(plan)};
  chosen.uses[run->method] |= program_steps(run) > 0;
  chosen.total_group = traits->info.is_gpu && plan->slots > 100000 ? MIN(256, traits->max_group_size) : 64;
  chosen.has_tiles = plan->listed || chosen.uses[METHOD_METROPOLIS];
  chosen.keeps_noise = chosen.uses[METHOD_HEUN] && chosen.hot && plan->shape.keep;
  for (int species = 0; species < system->atoms.species_count; species++) {
    chosen.has_axes |= material_of(system, species)->easy_axis.kind == DIRECTION_RANDOM;
    for (int basis = 0; basis < system->atoms.cell.site_count; basis++)
      chosen.has_self_bonds |= add_self_coupling(system, basis, species, (double[9]){0});
  }
  return chosen;
}

static const char *c_name(weft_type type) {
  return type == WEFT_F64 ? "double" : type == WEFT_F32 ? "float" : type == WEFT_I32 ? "int" : "uchar";
}

static void print_reals(FILE *out, const features *wanted, const double *values, size_t count) {
  for (size_t i = 0; i < count; i++)
    if (wanted->real == WEFT_F32)
      fprintf(out, "%aF, ", (float)values[i]);
    else
      fprintf(out, "%a, ", values[i]);
}

static void print_defines(FILE *out, const layout *plan, const features *wanted) {
  const model *system = plan->system;
  const structure *atoms = &system->atoms;
  const int *cells = system->own.window.cells;
  bool uniaxial = false, fourth_order = false, cubic = false, axis_is_z = true;
  for (int species = 0; species < atoms->species_count; species++) {
    uniaxial |= material_of(system, species)->uniaxial != 0;
    fourth_order |= material_of(system, species)->fourth_order != 0;
    const direction *axis = &material_of(system, species)->easy_axis;
    axis_is_z &= axis->kind == DIRECTION_GIVEN && axis->vector[0] == 0 && axis->vector[1] == 0;
    cubic |= material_of(system, species)->cubic != 0;
  }
  const struct {
    const char *name;
    int value;
  } defines[] = {
      /* clang-format off */
      {"TILE", plan->shape.tile}, {"TILES", plan->shape.tiles}, {"STAGED", plan->shape.staged},
      {"RUNS", plan->shape.run}, {"REVERSES", plan->shape.reverse}, {"AHEAD", plan->shape.ahead},
      {"MARCHES", plan->shape.march}, {"JOINED", plan->joined}, {"LISTED", plan->listed},
      {"FORMAT", plan->format}, {"CSR_ROWS", plan->format == FORMAT_CSR}, {"UNROLLED", plan->unrolled},
      {"CLASSED", has_classes(plan)}, {"LONGEST_ROW", plan->longest_row}, {"BATCH", plan->batch},
      {"WIDTH", system->exchange.width}, {"PAIRS", system->exchange.pairs},
      {"CELLS_X", cells[0]}, {"CELLS_Y", cells[1]}, {"CELLS_Z", cells[2]}, {"SPLIT", rank_count() > 1},
      {"CELL_SITES", atoms->cell.site_count}, {"PITCH_X", plan->pitch[0]}, {"PITCH_Y", plan->pitch[1]},
      {"BASES", plan->bases}, {"BASIS_SLOTS", plan->basis_slots}, {"MARGIN", plan->margin}, {"SLOTS", (int)plan->slots},
      {"WRAPPED_AXES", plan->wrapped_axes}, {"HAS_IMAGES", plan->has_images},
      {"HAS_TILES", wanted->has_tiles}, {"HAS_BONDS", !plan->unrolled}, {"TOTAL_GROUP", wanted->total_group},
      {"SPECIES", atoms->species_count}, {"MAPPED", wanted->mapped},
      {"HAS_UNIAXIAL", uniaxial}, {"HAS_FOURTH_ORDER", fourth_order}, {"HAS_CUBIC", cubic},
      {"AXIS_IS_Z", axis_is_z}, {"HAS_AXES", wanted->has_axes}, {"HAS_SELF_BONDS", wanted->has_self_bonds},
      {"USES_HEUN", wanted->uses[METHOD_HEUN]}, {"USES_METROPOLIS", wanted->uses[METHOD_METROPOLIS]},
      {"HOT", wanted->hot}, {"KEEPS_NOISE", wanted->keeps_noise}, {"MOVE", system->all->run.move},
      /* clang-format on */
  };
  for (size_t i = 0; i < COUNT_OF(defines); i++) fprintf(out, "#define %s %d\n", defines[i].name, defines[i].value);
  fprintf(out, "typedef %s real;\ntypedef %s wide;\ntypedef %s species_index;\n", c_name(wanted->real),
          c_name(wanted->wide), c_name(wanted->species_index));
}

static void print_species(FILE *out, const layout *plan, const features *wanted) {
  const model *system = plan->system;
  fputs("CONSTANT real properties[] = {", out);
  for (int species = 0; species < system->atoms.species_count; species++) {
    const material *it = material_of(system, species);
    double values[PROPERTIES] = {[MOMENT_OF] = it->moment / BOHR_MAGNETON,
                                 [INVERSE_MOMENT_OF] = BOHR_MAGNETON / it->moment,
                                 [RATE_OF] = -it->relative_gamma / (1 + it->damping * it->damping),
                                 [DAMPING_OF] = it->damping,
                                 [UNIAXIAL_OF] = it->uniaxial / BOHR_MAGNETON,
                                 [FOURTH_ORDER_OF] = it->fourth_order / BOHR_MAGNETON,
                                 [CUBIC_OF] = it->cubic / BOHR_MAGNETON};
    common_easy_axis(system, species, &values[AXIS_OF]);
    print_reals(out, wanted, values, PROPERTIES);
  }
  fputs("};\nCONSTANT uchar basis_species[] = {", out);
  for (int basis = 0; basis < MIN(plan->bases, MOST_TABLED_BASES); basis++)
    fprintf(out, "%d, ", system->atoms.basis_species[basis] % VACANT);
  fputs("};\n", out);
}

/* Of the bond that reaches furthest in the direction of the work. */
static int leading_offset(const layout *plan, int basis) {
  const exchange *table = &plan->system->exchange;
  const bond *best = &(bond){.to = basis};
  for (const bond *link = table->bonds + table->first[basis]; link < table->bonds + table->first[basis + 1]; link++)
    if (bond_offset(plan, link->to, link) >= bond_offset(plan, best->to, best)) best = link;
  return bond_offset(plan, basis, best);
}

static void print_stencil(FILE *out, const layout *plan, const features *wanted) {
  const exchange *table = &plan->system->exchange;
  fputs("#define EACH_BASIS(f, ...)", out);
  for (int basis = 0; basis < plan->bases; basis++) fprintf(out, " f(%d, __VA_ARGS__)", basis);
  fputs("\nCONSTANT int leading_offsets[] = {", out);
  for (int basis = 0; basis < plan->bases; basis++) fprintf(out, "%d, ", leading_offset(plan, basis));
  fputs("};\nCONSTANT int stencil_rows[] = {", out);
  for (int basis = 0; basis <= plan->bases; basis++) fprintf(out, "%d, ", table->first[basis]);
  fputs("};\ntypedef struct { int offset, coupling, x, y, z; } stencil_bond;\nCONSTANT stencil_bond stencil[] = {",
        out);
  for (int basis = 0; basis < plan->bases; basis++)
    for (const bond *link = table->bonds + table->first[basis]; link < table->bonds + table->first[basis + 1]; link++)
      fprintf(out, "{%d, %d, %d, %d, %d}, ", bond_offset(plan, basis, link), link->coupling, link->shift[0],
              link->shift[1], link->shift[2]);
  fputs("{0, 0, 0, 0, 0}};\nCONSTANT real stencil_couplings[] = {", out);
  print_reals(out, wanted, table->values, (size_t)table->couplings * table->pairs * table->width);
  fputs("};\n", out);
}

void header_print(FILE *out, const layout *plan, const features *wanted) {
  fputs("#pragma once\n", out);
  print_defines(out, plan, wanted);
  print_species(out, plan, wanted);
  if (plan->unrolled) print_stencil(out, plan, wanted);
}
