/* The host's copy of the particles, laid out as on the device. */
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
  size_t count;
  void *arrays[ARRAYS];
  double (*origins)[3]; /* the initial positions, by id */
  run_state run;
} particle_set;

array_format particles_format(const scene *s, weft_type precision, int array);

/* The elements of an array, which holds whole chunks. */
size_t particles_length(const particle_set *set, int array);

/* What all the arrays take for one particle. */
size_t particles_bytes_each(const scene *s, weft_type precision);

/* Free the set whether or not it could be made. */
bool particles_create(particle_set *set, const scene *s, weft_type precision, size_t count);
void particles_free(particle_set *set);

/* `slot` is a place in the arrays; sorting changes it, and leaves the id. The position must be in the grid's box. */
void particles_put(particle_set *set, size_t slot, const particle *p);
particle particles_get(const particle_set *set, size_t slot);

double particle_volume(const scene *s, const particle *p);
double particle_pressure(const particle *p);

/* The length of a vector of three. */
double magnitude(const double *v);

/* Fills the scene's bodies, in fill.c. More than `most` particles is an error. */
bool particles_fill(particle_set *set, const scene *s, weft_type precision, size_t most);

#endif
