/* Reads a [body] section, and checks that the body lies in the grid. */
#include <math.h>
#include <string.h>

#include "scene.h"

static void read_material_name(const scene *s, section *from, body *b) {
  const char *name = "";
  if (!s->material_count) refuse(from, NULL, "the scene has no [material]");
  if (s->material_count > 1) require(from, "material");
  if (!get_text(from, "material", &name)) return;
  while (b->material < s->material_count && strcasecmp(s->materials[b->material].source->name, name) != 0)
    b->material++;
  if (b->material == s->material_count) refuse(from, "material", "the scene has no [material %s]", name);
}

static void read_box(const scene *s, section *from, body *b) {
  require(from, "min"), require(from, "max");
  get_numbers(from, "min", s->dimensions, s->dimensions, b->low);
  get_numbers(from, "max", s->dimensions, s->dimensions, b->high);
  for (int a = 0; a < s->dimensions; a++)
    if (b->high[a] <= b->low[a]) refuse(from, "max", "max must be above min along %c", "xyz"[a]);
}

static void read_sphere(const scene *s, section *from, body *b) {
  const char *key = line_of(from, "center") ? "center" : "centre";
  double centre[3] = {0}, radius = 0;
  require(from, key), require(from, "radius");
  get_numbers(from, key, s->dimensions, s->dimensions, centre);
  get_number(from, "radius", "(0, inf)", &radius);
  for (int a = 0; a < s->dimensions; a++) b->low[a] = centre[a] - radius, b->high[a] = centre[a] + radius;
}

static void read_polygon(const scene *s, section *from, body *b) {
  const char *text = "";
  if (!require(from, "vertices") || !get_text(from, "vertices", &text)) return;
  const int room = (int)strlen(text);
  b->vertices = allocate(room, sizeof *b->vertices);
  if (!b->vertices) {
    from->file->failed = true;
    return;
  }
  const int numbers = get_numbers(from, "vertices", 0, 2 * room, (double *)b->vertices);
  if (numbers < 6 || numbers % 2) refuse(from, "vertices", "vertices needs three or more pairs of x and height");
  b->vertex_count = numbers / 2;
  for (int k = 0; k < 2; k++) {
    const int a = k ? s->dimensions - 1 : 0;
    b->low[a] = INFINITY, b->high[a] = -INFINITY;
    for (int i = 0; i < b->vertex_count; i++)
      b->low[a] = fmin(b->low[a], b->vertices[i][k]), b->high[a] = fmax(b->high[a], b->vertices[i][k]);
  }
  double across[2];
  if (s->dimensions == 2 || !get_numbers(from, "extrude", 2, 2, across)) return;
  b->low[1] = fmin(across[0], across[1]);
  b->high[1] = fmax(across[0], across[1]);
}

static bool is_outside(const scene *s, const body *b, int axis) {
  const double slack = 1e-6 * s->spacing;
  return b->low[axis] < s->low[axis] - slack || b->high[axis] > s->high[axis] + slack;
}

void body_read(scene *s, section *from, body *b) {
  int shape = 0;
  b->source = from;
  memcpy(b->low, s->low, sizeof b->low);
  memcpy(b->high, s->high, sizeof b->high);
  read_material_name(s, from, b);
  require(from, "shape");
  get_word(from, "shape", "box sphere polygon layer particles", &shape, NULL);
  get_numbers(from, "velocity", s->dimensions, s->dimensions, b->velocity);
  b->shape = shape;
  switch (b->shape) {
  case SHAPE_BOX: read_box(s, from, b); break;
  case SHAPE_SPHERE: read_sphere(s, from, b); break;
  case SHAPE_POLYGON: read_polygon(s, from, b); break;
  case SHAPE_LAYER:
    if (require(from, "top")) get_raster(s, from, "top", &b->top);
    get_raster(s, from, "bottom", &b->bottom);
    break;
  case SHAPE_PARTICLES:
    if (require(from, "file")) get_path(from, "file", &b->file);
    if (s->geostatic)
      refuse(from, "shape", "a geostatic start cannot weigh particles from a file: give their stress there");
    break;
  }
  for (int a = 0; a < s->dimensions; a++)
    if (is_outside(s, b, a))
      refuse(from, NULL,
             "the body is outside the grid: along %c it runs from %.9g to %.9g, and the grid from %.9g to %.9g",
             'x' + a, b->low[a], b->high[a], s->low[a], s->high[a]);
}
