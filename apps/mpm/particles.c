/* Converts particles between SI units and the device's layout. */
#include "particles.h"

#include <math.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "common/ranks.h"

static int fields_of(const scene *s, int array) {
  if (array == ARRAY_STATE) return HISTORY_FIELD(s->dimensions) + s->history + s->averages_volume;
  return array == ARRAY_OFFSETS ? s->dimensions : 1;
}

array_format particles_format(const scene *s, weft_type precision, int array) {
  static const char *const names[ARRAYS] = {"state", "offsets", "cells", "ids", "materials"};
  const weft_type types[ARRAYS] = {precision, precision, WEFT_U32, WEFT_I32, WEFT_I32};
  return (array_format){names[array], types[array], fields_of(s, array)};
}

size_t particles_length(array_format format, size_t count) {
  return (count + CHUNK - 1) / CHUNK * CHUNK * format.fields;
}

size_t particles_bytes_each(const scene *s, weft_type precision) {
  size_t bytes = 0;
  for (int array = 0; array < ARRAYS; array++) {
    const array_format format = particles_format(s, precision, array);
    bytes += format.fields * weft_type_size(format.type);
  }
  return bytes;
}

/* Filling gigabytes costs more in page faults than in arithmetic, unless the pages are large. */
static void *allocate_large(size_t count, size_t size) {
  const size_t page = 2 << 20;
  char *memory = allocate(count, size);
  if (memory && count * size >= 2 * page)
    madvise(memory + -(uintptr_t)memory % page, (count * size / page - 1) * page, MADV_HUGEPAGE);
  return memory;
}

bool particles_resize(particle_set *set, size_t count) {
  set->count = count;
  if (set->arrays[0] && count <= set->capacity) return true;
  set->capacity = set->arrays[0] ? count + count / 16 : count;
  for (int array = 0; array < ARRAYS; array++) {
    const array_format format = particles_format(set->scene, set->precision, array);
    free(set->arrays[array]);
    set->arrays[array] = allocate_large(particles_length(format, set->capacity), weft_type_size(format.type));
    if (!set->arrays[array]) return false;
  }
  return true;
}

bool particles_create(particle_set *set, const scene *s, weft_type precision, size_t total) {
  *set = (particle_set){.scene = s, .precision = precision, .total = total, .run.wave_speed = scene_wave_speed(s)};
  set->first_id = split_start((int64_t)total, rank_count(), rank_index());
  set->id_count = split_start((int64_t)total, rank_count(), rank_index() + 1) - set->first_id;
  set->origins = allocate_large(set->id_count, sizeof *set->origins);
  return set->origins && particles_resize(set, set->id_count);
}

void particles_free(particle_set *set) {
  for (int array = 0; array < ARRAYS; array++) free(set->arrays[array]);
  free(set->origins);
  *set = (particle_set){0};
}

static void put_fields(particle_set *set, int array, size_t slot, int count, const double *values) {
  const long first = FIELD_INDEX(slot, 0, fields_of(set->scene, array));
  for (int f = 0; f < count; f++) {
    if (set->precision == WEFT_F32)
      ((float *)set->arrays[array])[first + f * CHUNK] = (float)values[f];
    else
      ((double *)set->arrays[array])[first + f * CHUNK] = values[f];
  }
}

static void get_fields(const particle_set *set, int array, size_t slot, int count, double *values) {
  const long first = FIELD_INDEX(slot, 0, fields_of(set->scene, array));
  for (int f = 0; f < count; f++)
    values[f] = set->precision == WEFT_F32 ? ((const float *)set->arrays[array])[first + f * CHUNK]
                                           : ((const double *)set->arrays[array])[first + f * CHUNK];
}

static double cell_volume(const scene *s) { return s->spacing * s->spacing * (s->dimensions == 3 ? s->spacing : 1); }

void particles_put(particle_set *set, const particle *p) {
  const size_t slot = p->id - set->first_id;
  if (slot >= set->id_count) return;
  const scene *s = set->scene;
  const int dimensions = s->dimensions;
  double state[HISTORY_FIELD(3)], offsets[3];
  uint32_t cell = 0;
  for (int a = 0; a < dimensions; a++) {
    const double at = fmin(fmax((p->position[a] - s->low[a]) / s->spacing, 0), s->grid.last[a] - FIRST_NODE);
    offsets[a] = at - rint(at);
    cell += ((uint32_t)rint(at) + FIRST_NODE) << s->grid.shift[a];
    state[VELOCITY_FIELD + a] = p->velocity[a];
    set->origins[slot][a] = p->origin[a];
  }
  state[MASS_FIELD] = p->mass / cell_volume(s);
  state[DILATION_FIELD(dimensions)] = p->dilation;
  state[PLASTIC_FIELD(dimensions)] = p->plastic_strain;
  for (int c = 0; c < STRESSES(dimensions); c++) state[STRESS_FIELD(dimensions) + c] = p->stress[c];
  put_fields(set, ARRAY_STATE, slot, HISTORY_FIELD(dimensions), state);
  put_fields(set, ARRAY_OFFSETS, slot, dimensions, offsets);
  ((uint32_t *)set->arrays[ARRAY_CELLS])[slot] = cell;
  ((int32_t *)set->arrays[ARRAY_IDS])[slot] = p->id;
  ((int32_t *)set->arrays[ARRAY_KINDS])[slot] = p->material;
  set->run.speed = fmax(set->run.speed, magnitude(p->velocity));
}

particle particles_get(const particle_set *set, size_t slot) {
  const scene *s = set->scene;
  const int dimensions = s->dimensions;
  const uint32_t cell = ((const uint32_t *)set->arrays[ARRAY_CELLS])[slot];
  double state[HISTORY_FIELD(3)] = {0}, offsets[3] = {0};
  get_fields(set, ARRAY_STATE, slot, HISTORY_FIELD(dimensions), state);
  get_fields(set, ARRAY_OFFSETS, slot, dimensions, offsets);
  particle p = {.id = ((const int32_t *)set->arrays[ARRAY_IDS])[slot],
                .material = ((const int32_t *)set->arrays[ARRAY_KINDS])[slot],
                .mass = state[MASS_FIELD] * cell_volume(s),
                .dilation = state[DILATION_FIELD(dimensions)],
                .plastic_strain = state[PLASTIC_FIELD(dimensions)]};
  for (int a = 0; a < dimensions; a++) {
    p.position[a] = s->low[a] + ((cell >> s->grid.shift[a] & s->grid.mask[a]) - FIRST_NODE + offsets[a]) * s->spacing;
    p.velocity[a] = state[VELOCITY_FIELD + a];
  }
  for (int c = 0; c < STRESSES(dimensions); c++) p.stress[c] = state[STRESS_FIELD(dimensions) + c];
  return p;
}

bool particles_is_sound(const particle_set *set, size_t slot) {
  const scene *s = set->scene;
  const uint32_t cell = ((const uint32_t *)set->arrays[ARRAY_CELLS])[slot];
  double offsets[3] = {0};
  get_fields(set, ARRAY_OFFSETS, slot, s->dimensions, offsets);
  for (int a = 0; a < s->dimensions; a++) {
    const double at = (cell >> s->grid.shift[a] & s->grid.mask[a]) + offsets[a];
    if (!(fabs(offsets[a]) <= 0.5 && at >= FIRST_NODE && at <= s->grid.last[a])) return false;
  }
  return ((const uint32_t *)set->arrays[ARRAY_IDS])[slot] < set->total &&
         ((const uint32_t *)set->arrays[ARRAY_KINDS])[slot] < (uint32_t)s->material_count;
}

double particle_volume(const scene *s, const particle *p) {
  return p->mass / s->materials[p->material].density * (1 + p->dilation);
}

double particle_pressure(const particle *p) { return -(p->stress[0] + p->stress[1] + p->stress[2]) / 3; }

double magnitude(const double *v) { return sqrt(v[0] * v[0] + v[1] * v[1] + v[2] * v[2]); }
