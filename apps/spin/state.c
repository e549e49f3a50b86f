/* The first state of a run, and checkpoints, which hold all that its future depends on. */
#include <stdlib.h>

#include "common/program.h"
#include "run.h"

#define CHECKPOINT_FORMAT "weft-spin", 1

bool state_start(run *it) {
  double *spins = initial_spins(&it->system->atoms, it->system->all);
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
static void absorb_bytes(uint64_t *hash, const void *data, size_t size) {
  for (const unsigned char *byte = data; size--; byte++) *hash = (*hash ^ *byte) * 0x100000001b3U;
}
#define ABSORB(hash, type, ...) absorb_bytes(hash, (type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__}))

/* The total number of steps is left out, so that a run can be made longer. */
static void find_fingerprints(const run *it, uint64_t *hashes) {
  const settings *all = it->system->all;
  const structure *atoms = &it->system->atoms;
  const exchange *table = &it->system->exchange;
  const run_settings *program = &all->run;
  for (int i = 0; i < FINGERPRINTS; i++) hashes[i] = 0xcbf29ce484222325U;
  absorb_bytes(&hashes[OF_ATOMS], atoms->species, (size_t)atoms->sites);
  absorb_bytes(&hashes[OF_ATOMS], atoms->material_of, sizeof atoms->material_of);
  ABSORB(&hashes[OF_ATOMS], int, atoms->cells[0], atoms->cells[1], atoms->cells[2], atoms->periodic[0],
         atoms->periodic[1], atoms->periodic[2]);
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

static bool move_replicas(run *it, checkpoint *file, bool saves) {
  const size_t bytes = 3 * sizeof(double) * it->system->atoms.atoms;
  double *spins = allocate(bytes, 1);
  walker *walkers = spins ? allocate((size_t)it->replicas, sizeof *walkers) : NULL;
  bool good = walkers && (!saves || engine_read_walkers(it->engine, walkers)) &&
              move(file, saves, "walkers", WEFT_U32, it->replicas * sizeof *walkers, walkers) &&
              (saves || engine_write_walkers(it->engine, walkers));
  for (int replica = 0; good && replica < it->replicas; replica++) {
    char name[32];
    snprintf(name, sizeof name, "spins %d", replica);
    good = (!saves || engine_read_spins(it->engine, replica, spins)) &&
           move(file, saves, name, WEFT_F64, bytes, spins) && (saves || engine_write_spins(it->engine, replica, spins));
  }
  free(spins);
  free(walkers);
  return good;
}

static bool move_state(run *it, checkpoint *file, bool saves, char *rows, size_t row_bytes) {
  return move(file, saves, "position", WEFT_I64, sizeof it->at, &it->at) &&
         move(file, saves, "tallies", WEFT_F64, it->replicas * tally_count(it->system) * sizeof(tally), it->tallies) &&
         move(file, saves, "curve", WEFT_F64, it->curve_count * sizeof *it->curve, it->curve) &&
         move(file, saves, "rows", WEFT_U8, row_bytes, rows) && move_replicas(it, file, saves);
}

bool state_save(run *it) {
  uint64_t hashes[FINGERPRINTS];
  find_fingerprints(it, hashes);
  if (fflush(it->history) != 0 || ferror(it->history)) return complain("out of memory");
  checkpoint *file = checkpoint_create(it->options->checkpoint, CHECKPOINT_FORMAT);
  checkpoint_put(file, "fingerprints", WEFT_U64, FINGERPRINTS, hashes);
  checkpoint_put(file, "replicas", WEFT_I32, 1, &it->replicas);
  if (move_state(it, file, true, it->history_text, it->history_size)) return checkpoint_commit(file);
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
  const bool good = rows && reserve(&it->curve, &it->curve_capacity, it->curve_count + 1, sizeof *it->curve) &&
                    move_state(it, file, false, rows, row_bytes);
  if (good) fwrite(rows, 1, row_bytes, it->history);
  free(rows);
  const stage now = stage_at(&it->system->all->run, it->at.stage);
  return good && (it->at.steps <= stage_steps(&now) || complain("%s is past sim:total-time-steps", path));
}

bool state_load(run *it) {
  checkpoint *file = checkpoint_open(it->options->resume, CHECKPOINT_FORMAT);
  const bool loaded = file && load(it, file);
  return file && checkpoint_close(file) && loaded;
}
