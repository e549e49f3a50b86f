/* Turns particles into the fields of a VTKHDF frame, in the order of their ids. */
#include "frames.h"

#include <stdlib.h>

#include "common/ranks.h"
#include "listing.h"

/* Positions are f64, since f32 resolves only half a metre of a map's coordinates. */
typedef struct {
  hdf_series *series;
  const scene *scene;
  double position[LISTED_AT_ONCE][3];
  float velocity[LISTED_AT_ONCE][3], displacement[LISTED_AT_ONCE][3], stress[LISTED_AT_ONCE][6];
  float pressure[LISTED_AT_ONCE], plastic_strain[LISTED_AT_ONCE], volume[LISTED_AT_ONCE];
  int32_t material[LISTED_AT_ONCE];
} frame_piece;

static bool write_piece(void *context, const particle *particles, size_t count) {
  frame_piece *to = context;
  for (size_t i = 0; i < count; i++) {
    const particle *p = &particles[i];
    for (int a = 0; a < 3; a++) {
      to->position[i][a] = p->position[a];
      to->velocity[i][a] = (float)p->velocity[a];
      to->displacement[i][a] = (float)(p->position[a] - p->origin[a]);
    }
    for (int c = 0; c < 6; c++) to->stress[i][c] = (float)p->stress[c];
    to->pressure[i] = (float)particle_pressure(p);
    to->plastic_strain[i] = (float)p->plastic_strain;
    to->volume[i] = (float)particle_volume(to->scene, p);
    to->material[i] = p->material;
  }
  const hdf_field fields[] = {{"velocity", WEFT_F32, 3, to->velocity},
                              {"displacement", WEFT_F32, 3, to->displacement},
                              {"stress", WEFT_F32, 6, to->stress},
                              {"pressure", WEFT_F32, 1, to->pressure},
                              {"plastic_strain", WEFT_F32, 1, to->plastic_strain},
                              {"volume", WEFT_F32, 1, to->volume},
                              {"material", WEFT_I32, 1, to->material},
                              {0}};
  return hdf_series_put(to->series, particles->id, count, WEFT_F64, to->position, fields);
}

static bool write_frame(hdf_series *series, const particle_set *set) {
  frame_piece *piece = allocate(1, sizeof *piece);
  if (!piece) return false;
  piece->series = series;
  piece->scene = set->scene;
  const bool done =
      particles_list(set, write_piece, piece) && (!rank_is_first() || hdf_series_end_frame(series, set->run.time));
  free(piece);
  return done;
}

static void *record(void *state) {
  recorder *r = state;
  if (!history_add(r->history, totals_of(r->set)) || (r->has_series && !write_frame(r->series, r->set)))
    r->failed = true;
  return NULL;
}

/* Only the main thread may talk to other ranks. */
bool recorder_start(recorder *r) {
  r->running = rank_count() == 1 && pthread_create(&r->thread, NULL, record, r) == 0;
  if (!r->running) record(r);
  return r->running || !r->failed;
}

bool recorder_wait(recorder *r) {
  if (r->running) pthread_join(r->thread, NULL);
  r->running = false;
  return !r->failed;
}
