/* A scene as its INI file describes it, checked, in SI units. The last axis points up. */
#ifndef MPM_SCENE_H
#define MPM_SCENE_H

#include "raster.h"
#include "settings.h"

typedef double real; /* the host's; the solver converts for an f32 device */
#include "mpm/layout.h"
#define REALS_IN(type) (sizeof(type) / sizeof(real))

typedef struct {
  section *source;
  material_constants constants;
  double density;
  double at_rest;   /* horizontal over vertical geostatic stress */
  const char *file; /* of a user's stress update */
} material;

typedef enum { SHAPE_BOX, SHAPE_SPHERE, SHAPE_POLYGON, SHAPE_LAYER, SHAPE_PARTICLES } body_shape;

typedef struct {
  section *source;
  body_shape shape;
  int material;
  double velocity[3];
  double low[3], high[3]; /* a box that holds it */
  double (*vertices)[2];  /* along x and upwards */
  int vertex_count;
  raster top, bottom;
  const char *file;
} body;

typedef struct {
  settings file;
  int dimensions;
  double spacing, low[3], high[3];
  int per_cell; /* particles along each axis */
  grid_shape grid;
  step_constants method;
  bool averages_volume;

  double end, interval; /* between frames */
  double fixed_step, courant;
  double ramp;
  bool geostatic;

  raster terrain;
  double section_y; /* where a 2-D scene cuts its rasters; NaN for the middle */

  material *materials;
  int material_count, history; /* the most history variables of any material */
  body *bodies;
  int body_count;
} scene;

/* Free the scene whether or not it could be read. It must not be copied. */
bool scene_read(scene *s, const char *path);
void scene_free(scene *s);

/* The same from a text, which it takes over. */
bool scene_parse(scene *s, const char *path, char *text);

/* A raster's height under a point. */
double scene_height(const scene *s, const raster *map, const double *position);

/* The terrain's, or minus infinity. A point beyond the box counts as on its edge. */
double scene_ground(const scene *s, const double *position);

/* The terrain in one of the grid's columns: its height as a node index, and then its normal. */
void scene_survey(const scene *s, int column, double *ground);

/* The fastest sound in any body at rest. */
double scene_wave_speed(const scene *s);

/* For scene.c: each reads one section. */
void material_read(scene *s, section *from, material *m);
void body_read(scene *s, section *from, body *b);
bool get_raster(const scene *s, section *from, const char *key, raster *map);

#endif
