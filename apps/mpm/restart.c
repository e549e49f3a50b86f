/* Stores each field as one array, with the ranks' particles one after another. Any number of ranks can so read it. */
#include "restart.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/checkpoint.h"
#include "common/ranks.h"

#define FORMAT "weft-mpm"
enum { FORMAT_VERSION = 1 };

/* What gives the stored numbers their meaning. */
typedef struct {
  double count, precision, materials, history_fields, averages_volume;
  double dimensions, spacing, low[3], high[3];
  double wave_speed; /* of the materials at rest */
} label;

static label label_of(const scene *s, weft_type precision, size_t count) {
  return (label){count,
                 precision,
                 s->material_count,
                 s->history,
                 s->averages_volume,
                 s->dimensions,
                 s->spacing,
                 {s->low[0], s->low[1], s->low[2]},
                 {s->high[0], s->high[1], s->high[2]},
                 scene_wave_speed(s)};
}

/* One of the file's arrays, with `width` elements for each particle. */
typedef struct {
  checkpoint *file;
  char name[32];
  weft_type type;
  size_t width, total, written;
} stored_array;

static bool put_part(void *context, const void *values, size_t count) {
  stored_array *to = context;
  to->written += count;
  return checkpoint_put_part(to->file, to->name, to->type, to->total * to->width, (to->written - count) * to->width,
                             count * to->width, values);
}

/* Moves this rank's values to the file, or from it. */
static bool transfer(stored_array array, bool saves, const particle_set *set, size_t count, void *values) {
  const size_t width = array.width;
  return saves ? ranks_funnel(values, width * weft_type_size(array.type), count, put_part, &array)
               : checkpoint_get_part(array.file, array.name, array.type, set->total * width, set->first_id * width,
                                     count * width, values);
}

/* Copies a field between its chunks and a plain row. */
static void copy_field(const particle_set *set, int array, int field, bool to_row, char *row) {
  const array_format format = particles_format(set->scene, set->precision, array);
  const size_t size = weft_type_size(format.type);
  for (size_t first = 0; first < set->count; first += CHUNK, row += CHUNK * size) {
    char *chunk = (char *)set->arrays[array] + FIELD_INDEX(first, field, format.fields) * size;
    memcpy(to_row ? row : chunk, to_row ? chunk : row, CHUNK * size);
  }
}

static bool transfer_particles(checkpoint *file, bool saves, const particle_set *set) {
  char *row = allocate(set->count + CHUNK, sizeof(double));
  bool done = row;
  for (int array = 0; array < ARRAYS; array++) {
    const array_format format = particles_format(set->scene, set->precision, array);
    for (int field = 0; done && field < format.fields; field++) {
      stored_array stored = {file, "", format.type, 1, set->total, 0};
      snprintf(stored.name, sizeof stored.name, "%s %d", format.name, field);
      if (saves) copy_field(set, array, field, true, row);
      done = transfer(stored, saves, set, set->count, row);
      if (!saves) copy_field(set, array, field, false, row);
    }
  }
  free(row);
  return done &&
         transfer((stored_array){file, "origins", WEFT_F64, 3, set->total, 0}, saves, set, set->id_count, set->origins);
}

bool restart_write(const char *path, const particle_set *set, const history *h) {
  if (!rank_is_first()) return transfer_particles(NULL, true, set);
  const label mine = label_of(set->scene, set->precision, set->total);
  checkpoint *file = checkpoint_create(path, FORMAT, FORMAT_VERSION);
  checkpoint_put(file, "label", WEFT_F64, REALS_IN(label), &mine);
  checkpoint_put(file, "run", WEFT_F64, REALS_IN(run_state), &set->run);
  if (checkpoint_put(file, "history", WEFT_F64, h->count * REALS_IN(totals), h->rows) &&
      transfer_particles(file, true, set))
    return checkpoint_commit(file);
  checkpoint_close(file);
  return false;
}

static bool fits(const char *path, label found, label mine) {
  bool same_grid = found.dimensions == mine.dimensions && found.spacing == mine.spacing;
  for (int a = 0; a < 3; a++) same_grid = same_grid && found.low[a] == mine.low[a] && found.high[a] == mine.high[a];
  if (!same_grid) return complain("%s is of a scene with another [grid]", path);
  if (found.precision != mine.precision)
    return complain("%s needs --precision %s", path, found.precision == WEFT_F32 ? "f32" : "f64");
  if (found.materials != mine.materials || found.history_fields != mine.history_fields)
    return complain("%s is of a scene with %g materials and %g history variables", path, found.materials,
                    found.history_fields);
  if (found.averages_volume != mine.averages_volume)
    return complain("%s is of a scene with another treatment of locking", path);
  if (!(found.count >= 1)) return complain("%s is damaged: it has no particles", path);
  return found.count <= mine.count ||
         complain("%s has %.0f particles, and there is memory for %.0f", path, found.count, mine.count);
}

/* A file that was edited has good checksums, and the kernels index with what it holds. */
static bool is_sound(const char *path, const particle_set *set) {
  for (size_t slot = 0; slot < set->count; slot++)
    if (!particles_is_sound(set, slot))
      return complain("%s is damaged: particle %zu has an impossible place, id or material", path,
                      set->first_id + slot);
  const run_state *run = &set->run;
  return (run->time >= 0 && run->steps >= 0 && run->speed >= 0 && run->wave_speed >= 0) ||
         complain("%s is damaged: its time or its speeds are impossible", path);
}

bool restart_read(const char *path, const scene *s, weft_type precision, size_t most, particle_set *set, history *h) {
  label found = {0};
  checkpoint *file = checkpoint_open(path, FORMAT, FORMAT_VERSION);
  h->count = checkpoint_count(file, "history") / REALS_IN(totals);
  const bool done = checkpoint_get(file, "label", WEFT_F64, REALS_IN(label), &found) &&
                    fits(path, found, label_of(s, precision, most)) &&
                    particles_create(set, s, precision, (size_t)found.count) &&
                    reserve(&h->rows, &h->capacity, h->count + 1, sizeof *h->rows) &&
                    checkpoint_get(file, "run", WEFT_F64, REALS_IN(run_state), &set->run) &&
                    checkpoint_get(file, "history", WEFT_F64, h->count * REALS_IN(totals), h->rows) &&
                    transfer_particles(file, false, set) && is_sound(path, set);
  /* The first step must suit materials that the scene has made stiffer. */
  if (done) set->run.wave_speed *= fmax(scene_wave_speed(s) / found.wave_speed, 1);
  return checkpoint_close(file) && done;
}
