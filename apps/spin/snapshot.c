/* Writes the spins of all ranks as one frame for ParaView. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "common/program.h"
#include "common/ranks.h"
#include "run.h"

enum { PIECE = 1 << 16 };

typedef struct {
  double spin[3];
  float position[3];
  uint32_t material;
} point;

typedef struct {
  hdf_series *series;
  size_t done;
  double spins[PIECE][3];
  float positions[PIECE][3];
  uint8_t materials[PIECE];
} frame_writer;

static bool put_points(void *context, const void *records, size_t count) {
  frame_writer *to = context;
  const hdf_field fields[] = {{"spin", WEFT_F64, 3, to->spins}, {"material", WEFT_U8, 1, to->materials}, {0}};
  for (const point *next = records; count > 0;) {
    const size_t length = MIN(count, PIECE);
    for (size_t i = 0; i < length; i++, next++) {
      memcpy(to->spins[i], next->spin, sizeof next->spin);
      memcpy(to->positions[i], next->position, sizeof next->position);
      to->materials[i] = (uint8_t)next->material;
    }
    if (!hdf_series_put(to->series, to->done, length, WEFT_F32, hdf_series_frames(to->series) ? NULL : to->positions,
                        fields))
      return false;
    to->done += length;
    count -= length;
  }
  return true;
}

static point *own_points(run *it, int replica) {
  const structure *atoms = &it->system->atoms;
  const domain *own = &it->system->own;
  double *spins = allocate((size_t)own->atoms, 3 * sizeof *spins);
  point *points =
      spins && engine_read_spins(it->engine, replica, spins) ? allocate((size_t)own->atoms, sizeof *points) : NULL;
  size_t atom = 0;
  for (atom_walk at = {0}; points && next_atom(own, &at); atom++) {
    const place where = place_in_box(own, atoms, at.site);
    for (int d = 0; d < 3; d++) {
      points[atom].spin[d] = spins[3 * atom + d];
      points[atom].position[d] = (float)position_of(atoms, &where, d);
    }
    points[atom].material = (uint32_t)atoms->material_of[own->species[at.site]] + 1;
  }
  free(spins);
  return points;
}

bool snapshot_add(run *it, int replica, int64_t step) {
  point *points = own_points(it, replica);
  frame_writer *writer = points ? allocate(1, sizeof *writer) : NULL;
  if (writer) writer->series = it->snapshots;
  const bool good = writer && domain_funnel(&it->system->own, points, sizeof *points, put_points, writer) &&
                    (!rank_is_first() || hdf_series_end_frame(it->snapshots, time_at(&it->system->all->run, step)));
  free(writer);
  free(points);
  return good;
}

bool snapshots_open(run *it) {
  const char *path = it->options->snapshots;
  const run_settings *program = &it->system->all->run;
  const size_t atoms = (size_t)it->system->atoms.atoms;
  const stage now = stage_at(program, it->at.stage);
  /* Replicas side by side have written their frames only once their stages are complete. */
  const int64_t steps = it->at.steps * (it->at.steps == stage_steps(&now) ? it->replicas : 1);
  it->snapshots = it->at.rows ? hdf_series_continue(path, atoms, time_at(program, now.start + steps))
                              : hdf_series_create(path, atoms);
  return it->snapshots;
}
