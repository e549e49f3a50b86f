/* Sums over the particles, and writes those sums as CSV. */
#include "history.h"

#include <math.h>

#include "common/output.h"
#include "common/ranks.h"
#include "common/table.h"

/* The energy that unloading would give back, per initial volume. A user's material counts as linear elastic. */
static double stored_energy(const material_constants *m, const particle *p) {
  const double volume = 1 + p->dilation, pressure = particle_pressure(p);
  if (m->model == MODEL_FLUID) return volume < 1 ? m->bulk / 7 * ((pow(volume, -6) - 1) / 6 + p->dilation) : 0;
  if (m->model == MODEL_NEO_HOOKEAN) {
    const double lambda = m->bulk - 2 * m->shear / 3, logarithm = log1p(p->dilation);
    return -1.5 * (volume * pressure + lambda * logarithm) - m->shear * logarithm + lambda * logarithm * logarithm / 2;
  }
  double j2 = 0;
  for (int c = 0; c < 3; c++) j2 += pow(p->stress[c] + pressure, 2) / 2 + pow(p->stress[3 + c], 2);
  return volume * (pressure * pressure / (2 * m->bulk) + j2 / (2 * m->shear));
}

totals totals_of(const particle_set *set) {
  const scene *s = set->scene;
  totals sum = {0};
  double *moment = sum.centroid; /* about the grid's corner, since map coordinates are large */
  for (size_t slot = 0; slot < set->count; slot++) {
    const particle p = particles_get(set, slot);
    const material_constants *m = &s->materials[p.material].constants;
    sum.mass += p.mass;
    sum.elastic += p.mass * m->inverse_density * stored_energy(m, &p);
    for (int a = 0; a < s->dimensions; a++) {
      sum.momentum[a] += p.mass * p.velocity[a];
      sum.kinetic += p.mass * p.velocity[a] * p.velocity[a] / 2;
      moment[a] += p.mass * (p.position[a] - s->low[a]);
    }
  }
  ranks_reduce(RANKS_SUM, WEFT_F64, &sum, REALS_IN(totals));
  sum.time = set->run.time;
  sum.steps = set->run.steps;
  for (int a = 0; a < s->dimensions; a++) {
    sum.potential -= s->method.gravity[a] * moment[a];
    sum.centroid[a] = s->low[a] + moment[a] / sum.mass;
  }
  return sum;
}

bool history_add(history *h, totals row) {
  if (!reserve(&h->rows, &h->capacity, h->count + 1, sizeof row)) return false;
  h->rows[h->count++] = row;
  return true;
}

bool history_write(const char *path, const history *h, int dimensions) {
  if (!rank_is_first()) return true;
  output *file = output_open(path);
  if (!file) return false;
  row_writer row = {.stream = output_stream(file)};
  fprintf(row.stream, "time,steps,mass,kinetic_energy,potential_energy,elastic_energy,%s\n",
          dimensions == 3 ? "momentum_x,momentum_y,momentum_z,centroid_x,centroid_y,centroid_z"
                          : "momentum_x,momentum_y,centroid_x,centroid_y");
  for (const totals *t = h->rows; t < h->rows + h->count; t++) {
    const double values[] = {t->time, t->steps, t->mass, t->kinetic, t->potential, t->elastic};
    for (size_t i = 0; i < COUNT_OF(values); i++) row_real(&row, values[i]);
    for (int a = 0; a < dimensions; a++) row_real(&row, t->momentum[a]);
    for (int a = 0; a < dimensions; a++) row_real(&row, t->centroid[a]);
    row_end(&row);
  }
  return output_commit(file);
}
