/* Reads a scene's grid, time, method, gravity and boundaries. */
#include "scene.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/numbers.h"
#include "common/text.h"

static const section_rule rules[] = {
    {"grid", "spacing min max particles_per_cell section_y", false},
    {"time", "end step cfl", false},
    {"method", "basis update flip damping locking", false},
    {"gravity", "acceleration ramp geostatic", false},
    {"boundary", "x_min x_max y_min y_max z_min z_max", false},
    {"terrain", "file surface", false},
    {"output", "interval", false},
    {"material",
     "model density youngs_modulus bulk_modulus poissons_ratio friction_angle dilation_angle cohesion tensile_strength "
     "residual_friction_angle residual_cohesion softening_strain viscosity k0 file parameters history",
     true},
    {"body", "material shape velocity min max centre center radius vertices extrude top bottom file", true},
    {0}};

/* The linear basis is uGIMP for a particle this narrow, in cells. At exactly 0, a particle on a node would be strained
 * by the nodes beside it without giving them any mass. */
#define POINT_WIDTH 1e-4

/* Each is far above what a device can run, and keeps the time to read and refuse a scene short. */
enum { MOST_CELLS = 1 << 20, MOST_COLUMNS = 1 << 26 };

static int bits_for(double count) { return (int)ceil(log2(count)); }

static void read_grid(scene *s, section *from) {
  double per_cell = 2, words = 1;
  require(from, "spacing"), require(from, "min"), require(from, "max");
  get_number(from, "spacing", "(0, inf)", &s->spacing);
  s->dimensions = get_numbers(from, "min", 2, 3, s->low);
  get_numbers(from, "max", s->dimensions, s->dimensions, s->high);
  if (get_number(from, "particles_per_cell", "[1, 8]", &per_cell) && per_cell != floor(per_cell))
    refuse(from, "particles_per_cell", "particles_per_cell counts along one axis, and must be whole");
  s->per_cell = (int)per_cell;
  if (s->dimensions == 2) get_number(from, "section_y", "(-inf, inf)", &s->section_y);
  for (int a = s->dimensions - 1; a >= 0 && !s->file.failed; a--) {
    const double cells = (s->high[a] - s->low[a]) / s->spacing, nodes = round(cells) + 1 + 2 * FIRST_NODE;
    if (cells <= 0) refuse(from, "max", "max must be above min along %c", "xyz"[a]);
    if (cells < 0.5 || fabs(cells - round(cells)) > 1e-4)
      refuse(from, "max", "the grid is %.9g cells along %c, and must be a whole number of them", cells, "xyz"[a]);
    if (cells > MOST_CELLS + 0.5)
      refuse(from, "spacing", "the grid is too large: it is %.9g cells along %c, and may be %d", cells, "xyz"[a],
             MOST_CELLS);
    if (words * nodes > UINT_MAX)
      refuse(from, "spacing",
             "the grid is too large: with all but x rounded up to powers of two, it has over 2^32 nodes");
    if (s->file.failed) return;
    s->grid.last[a] = FIRST_NODE + (int)round(cells);
    s->grid.shift[a] = bits_for(words);
    s->grid.mask[a] = a ? (1U << bits_for(nodes)) - 1 : UINT_MAX;
    words *= a ? exp2(bits_for(nodes)) : nodes;
  }
  if (!s->file.failed) s->grid.columns = (int)ldexp(words, -s->grid.shift[s->dimensions - 2]);
  if (s->grid.columns > MOST_COLUMNS)
    refuse(from, "spacing", "the grid is too large: with y rounded up to a power of two, it has over 2^26 columns");
}

static void read_time(scene *s, section *from) {
  require(from, "end");
  get_number(from, "end", "[0, inf)", &s->end);
  if (!get_number(from, "step", "(0, inf)", &s->fixed_step)) get_number(from, "cfl", "(0, 1]", &s->courant);
  s->interval = s->end > 0 ? s->end / 20 : 1;
  section *frames = settings_section(&s->file, "output");
  if (get_number(frames, "interval", "(0, inf)", &s->interval) && s->end / s->interval > 1e9)
    refuse(frames, "interval", "interval gives more than a billion frames");
}

static void read_method(scene *s, section *from) {
  int basis = 0, is_usl = 0, locking = 0;
  get_word(from, "basis", "ugimp linear quadratic", &basis, NULL);
  get_word(from, "update", "musl usl", &is_usl, NULL);
  get_word(from, "locking", "none average", &locking, NULL);
  get_number(from, "flip", "[0, 1]", &s->method.flip);
  get_number(from, "damping", "[0, 1)", &s->method.damping);
  const double width = (double[]){1.0 / s->per_cell, POINT_WIDTH, 1}[basis];
  s->method.inverse_spacing = 1 / s->spacing;
  s->method.half_width = width / 2;
  s->method.inverse_width = 1 / width;
  s->averages_volume = locking;
  for (int i = 0; is_usl && !s->file.failed && i < s->body_count; i++)
    s->method.light_mass = fmin(i ? s->method.light_mass : INFINITY,
                                s->materials[s->bodies[i].material].density / pow(s->per_cell, s->dimensions));
}

static void read_gravity(scene *s, section *from) {
  double *gravity = s->method.gravity;
  gravity[s->dimensions - 1] = -9.81;
  get_numbers(from, "acceleration", s->dimensions, s->dimensions, gravity);
  get_number(from, "ramp", "[0, inf)", &s->ramp);
  get_switch(from, "geostatic", &s->geostatic);
  if (s->geostatic && s->ramp > 0)
    refuse(from, "ramp", "a geostatic start bears the whole weight, so it takes no ramp");
  if (s->geostatic && gravity[s->dimensions - 1] >= 0)
    refuse(from, "geostatic", "a geostatic start needs gravity to point down");
}

static void read_boundary(scene *s, section *from, const char *key, int face) {
  const char *rest = "";
  int *kind = &s->grid.boundary[face];
  double *friction = &s->method.friction[face];
  if (!get_word(from, key, face == TERRAIN_FACE ? "fixed roller friction" : "fixed roller friction open", kind, &rest))
    return;
  if (*kind != BOUNDARY_FRICTION && *rest) refuse(from, key, "%s: only friction takes a number", key);
  if (*kind == BOUNDARY_FRICTION && !(parse_real(rest, friction) && *friction >= 0))
    refuse(from, key, "%s: friction needs its coefficient, 0 or more, as in \"friction 0.4\"", key);
}

static double northing(const scene *s, const double *position) {
  return s->dimensions == 3 ? position[1] : s->section_y;
}

bool get_raster(const scene *s, section *from, const char *key, raster *map) {
  const double low[2] = {s->low[0], northing(s, s->low)}, high[2] = {s->high[0], northing(s, s->high)};
  const char *path;
  return get_path(from, key, &path) &&
         (raster_read(path, low, high, map) || refuse(from, key, "the raster %s was named here", path));
}

static void read_boundaries(scene *s) {
  static const char *const faces[] = {"x_min", "x_max", "y_min", "y_max", "z_min", "z_max"};
  const int floor_face = 2 * s->dimensions - 2;
  for (int face = 0; face < 2 * s->dimensions; face++) {
    /* A roller holds in both directions, so what touched such a lid would hang from it. */
    s->grid.boundary[face] = face < floor_face    ? BOUNDARY_ROLLER
                             : face == floor_face ? BOUNDARY_FIXED
                                                  : BOUNDARY_FRICTION;
    read_boundary(s, settings_section(&s->file, "boundary"), faces[face], face);
  }
  section *from = settings_section(&s->file, "terrain");
  s->grid.boundary[TERRAIN_FACE] = from->line ? BOUNDARY_FIXED : BOUNDARY_OPEN;
  if (!from->line || !require(from, "file") || !get_raster(s, from, "file", &s->terrain)) return;
  read_boundary(s, from, "surface", TERRAIN_FACE);
  for (int i = 0; i < s->grid.last[0]; i++) {
    for (int j = 0; j < (s->dimensions == 3 ? s->grid.last[1] : 1); j++) {
      const double at[3] = {s->low[0] + i * s->spacing, s->low[1] + j * s->spacing};
      if (!isnan(scene_ground(s, at))) continue;
      refuse(from, "file", "the terrain must cover the grid, and has no height at x = %.9g, y = %.9g", at[0],
             northing(s, at));
      return;
    }
  }
}

static void read_parts(scene *s) {
  section *const first = s->file.sections, *const end = first + s->file.count;
  s->materials = allocate(s->file.count, sizeof *s->materials);
  s->bodies = allocate(s->file.count, sizeof *s->bodies);
  if (!s->materials || !s->bodies) s->file.failed = true;
  for (section *from = first; from < end && !s->file.failed; from++)
    if (strcmp(from->kind, "material") == 0) material_read(s, from, &s->materials[s->material_count++]);
  for (section *from = first; from < end && !s->file.failed; from++)
    if (strcmp(from->kind, "body") == 0) body_read(s, from, &s->bodies[s->body_count++]);
  if (!s->body_count) refuse(&s->file.absent, NULL, "the scene has no [body]");
}

bool scene_read(scene *s, const char *path) { return scene_parse(s, path, read_text(path, NULL)); }

bool scene_parse(scene *s, const char *path, char *text) {
  *s = (scene){.courant = 0.5, .method.flip = 1, .section_y = NAN};
  if (!settings_parse(&s->file, path, text, rules)) return false;
  read_grid(s, settings_section(&s->file, "grid"));
  if (s->file.failed) return false;
  read_time(s, settings_section(&s->file, "time"));
  read_gravity(s, settings_section(&s->file, "gravity"));
  read_boundaries(s);
  read_parts(s);
  read_method(s, settings_section(&s->file, "method"));
  return settings_all_used(&s->file);
}

void scene_free(scene *s) {
  for (int i = 0; i < s->body_count; i++) {
    const body *b = &s->bodies[i];
    free(b->vertices);
    free(b->top.heights);
    free(b->bottom.heights);
  }
  free(s->materials);
  free(s->bodies);
  free(s->terrain.heights);
  settings_free(&s->file);
}

double scene_height(const scene *s, const raster *map, const double *position) {
  return raster_height(map, position[0], northing(s, position));
}

double scene_ground(const scene *s, const double *position) {
  double inside[2];
  for (int a = 0; a < 2; a++) inside[a] = fmin(fmax(position[a], s->low[a]), s->high[a]);
  return s->terrain.heights ? scene_height(s, &s->terrain, inside) : -INFINITY;
}

void scene_survey(const scene *s, int column, double *ground) {
  const double skin = 1e-3; /* cells, so that a node on the surface is held whatever the rounding */
  const int up = s->dimensions == 3 ? 2 : 1, stride = 1 << (s->grid.shift[0] - s->grid.shift[up - 1]);
  const int index[2] = {column / stride, column % stride};
  double at[3] = {0}, normal[3] = {0};
  for (int a = 0; a < up; a++)
    at[a] = fmin(fmax(s->low[a] + (index[a] - FIRST_NODE) * s->spacing, s->low[a]), s->high[a]);
  normal[up] = 1;
  for (int a = 0; a < up; a++) {
    double before[3] = {at[0], at[1]}, after[3] = {at[0], at[1]};
    before[a] = fmax(at[a] - s->spacing, s->low[a]);
    after[a] = fmin(at[a] + s->spacing, s->high[a]);
    normal[a] = (scene_ground(s, before) - scene_ground(s, after)) / (after[a] - before[a]);
  }
  ground[0] = (scene_ground(s, at) - s->low[up]) / s->spacing + FIRST_NODE + skin;
  for (int a = 0; a <= up; a++) ground[1 + a] = normal[a] / hypot(hypot(normal[0], normal[1]), normal[2]);
}

double scene_wave_speed(const scene *s) {
  double square = 0;
  for (int i = 0; i < s->body_count; i++) {
    const material_constants *m = &s->materials[s->bodies[i].material].constants;
    square = fmax(square, (m->bulk + 4 * m->shear / 3) * m->inverse_density);
  }
  return sqrt(square);
}
