/* Lists what a checkpoint holds, once for writing and reading. */
#include "restart.h"

#include "common/checkpoint.h"

#define FORMAT "weft-mpm"
enum { FORMAT_VERSION = 1 };

/* What gives the stored numbers their meaning. */
typedef struct {
  double count, precision, materials, history_fields, averages_volume;
  double dimensions, spacing, low[3], high[3];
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
                 {s->high[0], s->high[1], s->high[2]}};
}

static bool put(checkpoint *file, const char *name, weft_type type, size_t count, void *data) {
  return checkpoint_put(file, name, type, count, data);
}

static void transfer(checkpoint *file, bool (*copy)(checkpoint *, const char *, weft_type, size_t, void *),
                     particle_set *set, const history *h) {
  for (int array = 0; array < ARRAYS; array++) {
    const array_format format = particles_format(set->scene, set->precision, array);
    copy(file, format.name, format.type, particles_length(set, array), set->arrays[array]);
  }
  copy(file, "origins", WEFT_F64, 3 * set->count, set->origins);
  copy(file, "run", WEFT_F64, REALS_IN(run_state), &set->run);
  copy(file, "history", WEFT_F64, h->count * REALS_IN(totals), h->rows);
}

bool restart_write(const char *path, const particle_set *set, const history *h) {
  const label mine = label_of(set->scene, set->precision, set->count);
  particle_set view = *set;
  checkpoint *file = checkpoint_create(path, FORMAT, FORMAT_VERSION);
  checkpoint_put(file, "label", WEFT_F64, REALS_IN(label), &mine);
  transfer(file, put, &view, h);
  return checkpoint_commit(file);
}

static bool fits(const char *path, label found, label mine) {
  bool same_grid = found.dimensions == mine.dimensions && found.spacing == mine.spacing;
  for (int a = 0; a < 3; a++) same_grid = same_grid && found.low[a] == mine.low[a] && found.high[a] == mine.high[a];
  if (!same_grid) return complain("%s is of a scene with another [grid]", path);
  if (found.precision != mine.precision)
    return complain("%s needs --precision %s", path, weft_type_name((weft_type)found.precision));
  if (found.materials != mine.materials || found.history_fields != mine.history_fields)
    return complain("%s is of a scene with %g materials and %g history variables", path, found.materials,
                    found.history_fields);
  if (found.averages_volume != mine.averages_volume)
    return complain("%s is of a scene with another treatment of locking", path);
  return found.count <= mine.count ||
         complain("%s has %.0f particles, and there is memory for %.0f", path, found.count, mine.count);
}

bool restart_read(const char *path, const scene *s, weft_type precision, size_t most, particle_set *set, history *h) {
  label found = {0};
  checkpoint *file = checkpoint_open(path, FORMAT, FORMAT_VERSION);
  h->count = checkpoint_count(file, "history") / REALS_IN(totals);
  const bool ready = checkpoint_get(file, "label", WEFT_F64, REALS_IN(label), &found) &&
                     fits(path, found, label_of(s, precision, most)) &&
                     particles_create(set, s, precision, (size_t)found.count) &&
                     reserve(&h->rows, &h->capacity, h->count + 1, sizeof *h->rows);
  if (ready) transfer(file, checkpoint_get, set, h);
  return checkpoint_close(file) && ready;
}
