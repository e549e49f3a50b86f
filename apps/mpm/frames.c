/* Turns particles into the fields of a VTKHDF frame, in the order of their ids. */
#include "frames.h"

#include <stdlib.h>

enum { VELOCITY, DISPLACEMENT, STRESS, PRESSURE, PLASTIC_STRAIN, VOLUME, MATERIAL, FIELDS };

static void store(void *const *arrays, const scene *s, const particle *p) {
  float *const *reals = (float *const *)arrays;
  const size_t id = p->id;
  for (int a = 0; a < 3; a++) {
    reals[VELOCITY][3 * id + a] = (float)p->velocity[a];
    reals[DISPLACEMENT][3 * id + a] = (float)(p->position[a] - p->origin[a]);
  }
  for (int c = 0; c < 6; c++) reals[STRESS][6 * id + c] = (float)p->stress[c];
  reals[PRESSURE][id] = (float)particle_pressure(p);
  reals[PLASTIC_STRAIN][id] = (float)p->plastic_strain;
  reals[VOLUME][id] = (float)particle_volume(s, p);
  ((int32_t *)arrays[MATERIAL])[id] = p->material;
}

/* Positions are f64, since f32 resolves only half a metre of a map's coordinates. */
static bool write_frame(hdf_series *series, const particle_set *set) {
  hdf_field fields[FIELDS + 1] = {{"velocity", WEFT_F32, 3, NULL},       {"displacement", WEFT_F32, 3, NULL},
                                  {"stress", WEFT_F32, 6, NULL},         {"pressure", WEFT_F32, 1, NULL},
                                  {"plastic_strain", WEFT_F32, 1, NULL}, {"volume", WEFT_F32, 1, NULL},
                                  {"material", WEFT_I32, 1, NULL}};
  void *arrays[FIELDS] = {0};
  double(*positions)[3] = allocate(set->count, sizeof *positions);
  bool done = positions;
  for (int f = 0; f < FIELDS && done; f++)
    done = (fields[f].data = arrays[f] = allocate(set->count * fields[f].components, weft_type_size(fields[f].type)));
  for (size_t slot = 0; slot < set->count && done; slot++) {
    const particle p = particles_get(set, slot);
    for (int a = 0; a < 3; a++) positions[p.id][a] = p.position[a];
    store(arrays, set->scene, &p);
  }
  done = done && hdf_series_put(series, 0, set->count, WEFT_F64, positions, fields) &&
         hdf_series_end_frame(series, set->run.time);
  for (int f = 0; f < FIELDS; f++) free(arrays[f]);
  free(positions);
  return done;
}

static void *record(void *state) {
  recorder *r = state;
  if (!history_add(r->history, totals_of(r->set)) || (r->series && !write_frame(r->series, r->set))) r->failed = true;
  return NULL;
}

void recorder_start(recorder *r) {
  r->running = pthread_create(&r->thread, NULL, record, r) == 0;
  if (!r->running) record(r);
}

bool recorder_wait(recorder *r) {
  if (r->running) pthread_join(r->thread, NULL);
  r->running = false;
  return !r->failed;
}
