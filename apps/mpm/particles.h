/* The host's copy of a rank's particles, laid out as on the device. */
#ifndef MPM_PARTICLES_H
#define MPM_PARTICLES_H

#include <weft.h>

#include "scene.h"

/* One particle in SI units; in 2-D its mass and volume are per metre of depth. */
typedef struct {
  int id, material;
  double position[3], velocity[3], origin[3];
  double mass, dilation, plastic_strain;
  double stress[6]; /* xx, yy, zz, xy, yz, xz */
} particle;

enum { ARRAY_STATE, ARRAY_OFFSETS, ARRAY_CELLS, ARRAY_IDS, ARRAY_KINDS, ARRAYS };

typedef struct {
  const char *name;
  weft_type type;
  int fields;
} array_format;

/* How far a run has come. With the particles, this is all that decides what follows. */
typedef struct {
  double time, steps;
  double speed, wave_speed; /* the greatest */
} run_state;

typedef struct {
  const scene *scene;
  weft_type precision;
  size_t count, capacity, total; /* the last is of all ranks */
  void *arrays[ARRAYS];
  /* Only the outputs need the initial positions, so those stay with the rank that made the particles. */
  size_t first_id, id_count;
  double (*origins)[3];
  run_state run;
} particle_set;

array_format particles_format(const scene *s, weft_type precision, int array);

/* The elements of an array, which holds whole chunks. */
size_t particles_length(array_format format, size_t count);

/* What all the arrays take for one particle. */
size_t particles_bytes_each(const scene *s, weft_type precision);

/* Makes room for this rank's share of the ids. Free the set whether or not it could be made. */
bool particles_create(particle_set *set, const scene *s, weft_type precision, size_t total);
void particles_free(particle_set *set);

/* For another number of particles, which the caller then fills in. */
bool particles_resize(particle_set *set, size_t count);

/* Keeps a particle if its id is among this rank's. The position must be in the grid's box. */
void particles_put(particle_set *set, const particle *p);

/* `slot` is a place in the arrays; sorting changes it, and leaves the id. The result has no origin: see listing.h. */
particle particles_get(const particle_set *set, size_t slot);

/* Whether its cell, offsets, id and material are safe to index with. */
bool particles_is_sound(const particle_set *set, size_t slot);

double particle_volume(const scene *s, const particle *p);
double particle_pressure(const particle *p);

/* The length of a vector of three. */
double magnitude(const double *v);

/* Fills the scene's bodies, in fill.c. More than `most` particles on all ranks together is an error. */
bool particles_fill(particle_set *set, const scene *s, weft_type precision, size_t most);

#endif
