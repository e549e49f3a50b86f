/* The first state of a run, and checkpoints, which hold all that its future depends on. */
#include <stdlib.h>

#include "common/program.h"
#include "common/ranks.h"
#include "directions.h"
#include "run.h"

#define CHECKPOINT_FORMAT "weft-spin", 1

bool state_start(run *it) {
  double *spins = initial_spins(it->system);
  walker *walkers = spins ? allocate((size_t)it->replicas, sizeof *walkers) : NULL;
  bool good = walkers;
  for (int replica = 0; good && replica < it->replicas; replica++) {
    walkers[replica].width = WIDEST_MOVE;
    good = engine_write_spins(it->engine, replica, spins);
  }
  good = good && engine_write_walkers(it->engine, walkers);
  free(spins);
  free(walkers);
  return good;
}

/* ---- What a checkpoint belongs to ---- */

enum { OF_ATOMS, OF_MATERIALS, OF_PROGRAM, OF_COLUMNS, FINGERPRINTS };

/* FNV-1a. */
#define FIRST_HASH 0xcbf29ce484222325U
static void absorb_bytes(uint64_t *hash, const void *data, size_t size) {
  for (const unsigned char *byte = data; size--; byte++) *hash = (*hash ^ *byte) * 0x100000001b3U;
}
#define ABSORB(hash, type, ...) absorb_bytes(hash, (type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__}))

/* A sum over the lines, so that it does not matter which rank has which. */
static uint64_t digest_species(const model *system) {
  const domain *own = &system->own;
  uint64_t sum = 0;
  for (int site = 0; site < own->sites && own->atoms; site += line_sites(&own->window)) {
    const place at = place_in_box(own, &system->atoms, site);
    const int64_t line = (int64_t)at.cell[2] * system->atoms.box.cells[1] + at.cell[1];
    if (role_of(own, site) == LINE_GHOST || !system->atoms.line_atoms[line]) continue;
    uint64_t hash = FIRST_HASH * (2 * (uint64_t)line + 1);
    absorb_bytes(&hash, own->species + site, (size_t)line_sites(&own->window));
    sum += hash;
  }
  ranks_reduce(RANKS_SUM, WEFT_U64, &sum, 1);
  return sum;
}

/* The total number of steps is left out, so that a run can be made longer. */
static void find_fingerprints(const run *it, uint64_t *hashes) {
  const settings *all = it->system->all;
  const structure *atoms = &it->system->atoms;
  const exchange *table = &it->system->exchange;
  const run_settings *program = &all->run;
  for (int i = 0; i < FINGERPRINTS; i++) hashes[i] = FIRST_HASH;
  ABSORB(&hashes[OF_ATOMS], uint64_t, digest_species(it->system));
  absorb_bytes(&hashes[OF_ATOMS], atoms->material_of, sizeof atoms->material_of);
  ABSORB(&hashes[OF_ATOMS], int, atoms->box.cells[0], atoms->box.cells[1], atoms->box.cells[2], atoms->box.periodic[0],
         atoms->box.periodic[1], atoms->box.periodic[2]);
  absorb_bytes(&hashes[OF_MATERIALS], table->bonds, basis_bond_count(it->system) * sizeof *table->bonds);
  absorb_bytes(&hashes[OF_MATERIALS], table->values, sizeof(double) * table->couplings * table->pairs * table->width);
  for (const material *m = all->materials; m < all->materials + all->material_count; m++)
    ABSORB(&hashes[OF_MATERIALS], double, m->damping, m->moment, m->relative_gamma, m->uniaxial, m->fourth_order,
           m->cubic, m->easy_axis.vector[0], m->easy_axis.vector[1], m->easy_axis.vector[2], m->easy_axis.kind,
           m->rescaling_exponent, m->rescaling_curie_temperature, m->magnetism);
  ABSORB(&hashes[OF_PROGRAM], int64_t, program->program, program->method, program->move, program->equilibration_steps,
         program->loop_steps, program->block_steps, program->preconditioning_steps, program->seed,
         all->structure.spin_seed, it->options->side_by_side);
  ABSORB(&hashes[OF_PROGRAM], double, program->time_step, program->temperature, program->equilibration_temperature,
         program->minimum_temperature, program->maximum_temperature, program->temperature_increment, program->field,
         program->maximum_field, program->field_increment, program->equilibration_field, program->field_direction[0],
         program->field_direction[1], program->field_direction[2]);
  absorb_bytes(&hashes[OF_COLUMNS], all->file_columns.items, all->file_columns.count * sizeof(int));
  ABSORB(&hashes[OF_COLUMNS], int64_t, all->format.precision, all->format.rate, all->format.fixed_width);
}

static bool check_fingerprints(const run *it, checkpoint *file) {
  static const char *const parts[FINGERPRINTS] = {"other atoms", "other materials or exchange",
                                                  "other sim: settings, seeds or --side-by-side",
                                                  "other output: lines"};
  uint64_t own[FINGERPRINTS], saved[FINGERPRINTS];
  find_fingerprints(it, own);
  if (!checkpoint_get(file, "fingerprints", WEFT_U64, FINGERPRINTS, saved)) return false;
  for (int i = 0; i < FINGERPRINTS; i++)
    if (own[i] != saved[i]) return complain("%s comes from a run with %s", it->options->resume, parts[i]);
  return true;
}

/* ---- Saving and loading, as one list of what there is to move ---- */

static bool move(checkpoint *file, bool saves, const char *name, weft_type type, size_t bytes, void *data) {
  const size_t count = bytes / weft_type_size(type);
  return saves ? checkpoint_put(file, name, type, count, data) : checkpoint_get(file, name, type, count, data);
}

static bool move_walkers(run *it, checkpoint *file, bool saves) {
  walker *walkers = allocate((size_t)it->replicas, sizeof *walkers);
  const bool good = walkers && (!saves || engine_read_walkers(it->engine, walkers)) &&
                    move(file, saves, "walkers", WEFT_U32, it->replicas * sizeof *walkers, walkers) &&
                    (saves || engine_write_walkers(it->engine, walkers));
  free(walkers);
  return good;
}

/* What all ranks have alike. */
static bool move_common(run *it, checkpoint *file, bool saves, char *rows, size_t row_bytes) {
  return move(file, saves, "position", WEFT_I64, sizeof it->at, &it->at) &&
         move(file, saves, "tallies", WEFT_F64, it->replicas * tally_count(it->system) * sizeof(tally), it->tallies) &&
         move(file, saves, "curve", WEFT_F64, it->curve_count * sizeof *it->curve, it->curve) &&
         move(file, saves, "rows", WEFT_U8, row_bytes, rows) && move_walkers(it, file, saves);
}

/* One replica's spins, in the whole system's order. */
typedef struct {
  checkpoint *file;
  char name[32];
  size_t total, done; /* values */
} spin_array;

static bool put_spins(void *context, const void *spins, size_t count) {
  spin_array *to = context;
  to->done += 3 * count;
  return checkpoint_put_part(to->file, to->name, WEFT_F64, to->total, to->done - 3 * count, 3 * count, spins);
}

static bool get_spins(const spin_array *from, const domain *own, double *spins) {
  for (const atom_run *next = own->runs; next < own->runs + own->run_count; spins += 3 * next++->count)
    if (next->count && !checkpoint_get_part(from->file, from->name, WEFT_F64, from->total, 3 * (size_t)next->first,
                                            3 * (size_t)next->count, spins))
      return false;
  return true;
}

static bool move_spins(run *it, checkpoint *file, bool saves) {
  const domain *own = &it->system->own;
  double *spins = allocate((size_t)own->atoms, 3 * sizeof *spins);
  bool good = spins;
  for (int replica = 0; good && replica < it->replicas; replica++) {
    spin_array array = {file, .total = 3 * (size_t)it->system->atoms.atoms};
    snprintf(array.name, sizeof array.name, "spins %d", replica);
    good = saves ? engine_read_spins(it->engine, replica, spins) &&
                       domain_funnel(own, spins, 3 * sizeof *spins, put_spins, &array)
                 : get_spins(&array, own, spins) && engine_write_spins(it->engine, replica, spins);
  }
  free(spins);
  return good;
}

bool state_save(run *it) {
  uint64_t hashes[FINGERPRINTS];
  find_fingerprints(it, hashes);
  if (!rank_is_first()) return move_spins(it, NULL, true);
  checkpoint *file = checkpoint_create(it->options->checkpoint, CHECKPOINT_FORMAT);
  checkpoint_put(file, "fingerprints", WEFT_U64, FINGERPRINTS, hashes);
  checkpoint_put(file, "replicas", WEFT_I32, 1, &it->replicas);
  if (move_common(it, file, true, it->history.text, it->history.size) && move_spins(it, file, true))
    return checkpoint_commit(file);
  checkpoint_close(file);
  return false;
}

int state_replicas(const char *path) {
  int replicas = 0;
  checkpoint *file = checkpoint_open(path, CHECKPOINT_FORMAT);
  checkpoint_get(file, "replicas", WEFT_I32, 1, &replicas);
  return file && checkpoint_close(file) ? replicas : 0;
}

static bool load(run *it, checkpoint *file) {
  const char *path = it->options->resume;
  int replicas;
  if (!check_fingerprints(it, file) || !checkpoint_get(file, "replicas", WEFT_I32, 1, &replicas)) return false;
  if (replicas != it->replicas)
    return complain("%s has %d temperatures side by side, but the device has room for %d", path, replicas,
                    it->replicas);
  const size_t row_bytes = checkpoint_count(file, "rows");
  char *rows = allocate(row_bytes, 1);
  it->curve_count = checkpoint_count(file, "curve") * sizeof(double) / sizeof *it->curve;
  bool good = rows && reserve(&it->curve, &it->curve_capacity, it->curve_count + 1, sizeof *it->curve) &&
              move_common(it, file, false, rows, row_bytes) && move_spins(it, file, false);
  good = good && fwrite(rows, 1, row_bytes, it->history.stream) == row_bytes && memory_flush(&it->history);
  free(rows);
  const stage now = stage_at(&it->system->all->run, it->at.stage);
  return good && (it->at.steps <= stage_steps(&now) || complain("%s is past sim:total-time-steps", path));
}

bool state_load(run *it) {
  checkpoint *file = checkpoint_open(it->options->resume, CHECKPOINT_FORMAT);
  const bool loaded = file && load(it, file);
  return file && checkpoint_close(file) && loaded;
}
