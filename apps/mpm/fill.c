/* Fills a scene's bodies from one lattice, a vertical line at a time. Where bodies overlap the later one has the
 * point, and the terrain cuts them all. The lattice is walked twice: to count, and then to place. */
#include <math.h>
#include <stdlib.h>

#include "common/ranks.h"
#include "particle_table.h"

typedef struct {
  const scene *scene;
  double pitch;
  int *owners;     /* along the line: 1 + a body's index, or 0 */
  long first, end; /* the stretch of the line that has owners */
  double *crossings;
  int *near, near_count; /* the bodies that the line's plane cuts */
  size_t *counts, total;
  table **tables;    /* by body, for those from a file */
  particle_set *set; /* NULL while counting */
} lattice;

/* The first point at or beyond a coordinate. */
static long point_from(const lattice *l, int axis, double at) {
  const scene *s = l->scene;
  return (long)ceil((fmin(fmax(at, s->low[axis]), s->high[axis]) - s->low[axis]) / l->pitch - 0.5 - 1e-7);
}

static double coordinate(const lattice *l, int axis, long point) {
  return l->scene->low[axis] + (point + 0.5) * l->pitch;
}

static int compare_reals(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* The heights at which the line enters and leaves a body, in order. Returns how many. */
static int cross(const scene *s, const body *b, const double *at, double *heights) {
  const int up = s->dimensions - 1;
  int count = 0;
  for (int a = 0; a < up; a++)
    if (at[a] < b->low[a] || at[a] >= b->high[a]) return 0;
  heights[0] = b->low[up], heights[1] = b->high[up];
  switch (b->shape) {
  case SHAPE_BOX: return 2;
  case SHAPE_SPHERE: {
    double square = pow((b->high[0] - b->low[0]) / 2, 2);
    for (int a = 0; a < up; a++) square -= pow(at[a] - (b->low[a] + b->high[a]) / 2, 2);
    for (int k = 0; k < 2; k++) heights[k] = (b->low[up] + b->high[up]) / 2 + (2 * k - 1) * sqrt(fmax(square, 0));
    return 2;
  }
  case SHAPE_POLYGON:
    for (int i = 0; i < b->vertex_count; i++) {
      const double *p = b->vertices[i], *q = b->vertices[(i + 1) % b->vertex_count];
      if ((p[0] <= at[0]) != (q[0] <= at[0])) heights[count++] = p[1] + (at[0] - p[0]) / (q[0] - p[0]) * (q[1] - p[1]);
    }
    qsort(heights, count, sizeof *heights, compare_reals);
    return count;
  case SHAPE_LAYER:
    if (b->bottom.heights) heights[0] = scene_height(s, &b->bottom, at);
    heights[1] = scene_height(s, &b->top, at);
    return heights[0] < heights[1] ? 2 : 0;
  default: return 0;
  }
}

static bool paint(lattice *l, const double *at) {
  const scene *s = l->scene;
  const int up = s->dimensions - 1;
  l->first = l->end = 0;
  for (int n = 0; n < l->near_count; n++) {
    const int i = l->near[n], count = cross(s, &s->bodies[i], at, l->crossings);
    for (int k = 0; k < count; k += 2) {
      const double bottom = fmax(l->crossings[k], scene_ground(s, at)), top = l->crossings[k + 1];
      if (top - bottom < 1e-6 * l->pitch) continue;
      if (bottom < s->low[up] - l->pitch / 2 || top > s->high[up] + l->pitch / 2)
        return refuse(s->bodies[i].source, NULL,
                      "the body is outside the grid: at x = %.9g it runs from the height %.9g to %.9g", at[0], bottom,
                      top);
      const long first = point_from(l, up, bottom), end = point_from(l, up, top);
      for (long point = first; point < end; point++) l->owners[point] = 1 + i;
      if (first < l->first || !l->end) l->first = first;
      if (end > l->end) l->end = end;
    }
  }
  return true;
}

/* The vertical stress bears what lies above, and the horizontal is k0 times that. A fluid's volume must agree. */
static void bear(const scene *s, particle *p, double pressure) {
  const material *m = &s->materials[p->material];
  for (int c = 0; c < 3; c++) p->stress[c] = -pressure * (c == s->dimensions - 1 ? 1 : m->at_rest);
  if (m->constants.model != MODEL_FLUID) return;
  p->dilation = pow(1 + 7 * pressure / m->constants.bulk, -1.0 / 7) - 1;
  p->mass /= 1 + p->dilation;
}

static bool holds_any(const particle_set *set, size_t first, size_t count) {
  return set && first < set->first_id + set->id_count && first + count > set->first_id;
}

/* From the top down, to weigh the column on the way. */
static void collect(lattice *l, const double *at) {
  const scene *s = l->scene;
  const int up = s->dimensions == 3 ? 2 : 1;
  const double volume = pow(l->pitch, s->dimensions), weight_to_pressure = -s->method.gravity[up] * l->pitch / volume;
  const bool is_wanted = holds_any(l->set, l->total, l->end - l->first);
  double pressure = 0;
  for (long point = l->end - 1; point >= l->first; l->owners[point--] = 0) {
    if (!l->owners[point]) {
      pressure = 0;
      continue;
    }
    const body *b = &s->bodies[l->owners[point] - 1];
    l->counts[b - s->bodies]++;
    const size_t id = l->total++;
    if (!is_wanted) continue;
    particle p = {.id = (int)id, .material = b->material, .mass = s->materials[b->material].density * volume};
    for (int a = 0; a <= up; a++) {
      p.position[a] = p.origin[a] = a < up ? at[a] : coordinate(l, up, point);
      p.velocity[a] = b->velocity[a];
    }
    if (s->geostatic) bear(s, &p, pressure + p.mass * weight_to_pressure / 2);
    pressure += p.mass * weight_to_pressure;
    particles_put(l->set, &p);
  }
}

static void find_near(lattice *l, double x) {
  const scene *s = l->scene;
  l->near_count = 0;
  for (const body *b = s->bodies; b < s->bodies + s->body_count; b++)
    if (!b->file && x >= b->low[0] && x < b->high[0]) l->near[l->near_count++] = (int)(b - s->bodies);
}

static bool walk(lattice *l, size_t most) {
  const scene *s = l->scene;
  long first[2] = {0, 0}, end[2] = {0, 1};
  for (int a = 0; a < s->dimensions - 1; a++) {
    double low = INFINITY, high = -INFINITY;
    for (const body *b = s->bodies; b < s->bodies + s->body_count; b++)
      if (!b->file) low = fmin(low, b->low[a]), high = fmax(high, b->high[a]);
    first[a] = point_from(l, a, low), end[a] = point_from(l, a, high);
  }
  l->total = 0;
  for (long i = first[0]; i < end[0] && l->total <= most; i++) {
    find_near(l, coordinate(l, 0, i));
    for (long j = first[1]; j < end[1] && l->near_count && l->total <= most; j++) {
      const double at[3] = {coordinate(l, 0, i), coordinate(l, 1, j)};
      if (!paint(l, at)) return false;
      collect(l, at);
    }
  }
  return true;
}

static bool count_particles(lattice *l, size_t most) {
  const scene *s = l->scene;
  if (!walk(l, most)) return false;
  for (int i = 0; i < s->body_count && l->total <= most; i++) {
    const body *b = &s->bodies[i];
    if (b->file) {
      if (!(l->tables[i] = particle_table_open(s, b))) return false;
      l->total += l->counts[i] = table_rows(l->tables[i]);
    }
    if (!l->counts[i])
      return refuse(b->source, NULL, "the body has no particles%s",
                    b->file ? "" : ": it is too thin, under the terrain, or within a later body");
  }
  return l->total <= most || refuse(settings_section(s->file.absent.file, "grid"), "spacing",
                                    "the scene is too large: there is memory for %zu particles, and it has more", most);
}

bool particles_fill(particle_set *set, const scene *s, weft_type precision, size_t most) {
  int vertices = 2;
  for (int i = 0; i < s->body_count; i++) vertices += s->bodies[i].vertex_count;
  lattice l = {.scene = s,
               .pitch = s->spacing / s->per_cell,
               .owners = allocate((size_t)s->grid.last[s->dimensions - 1] * s->per_cell, sizeof *l.owners),
               .crossings = allocate(vertices, sizeof *l.crossings),
               .near = allocate(s->body_count, sizeof *l.near),
               .counts = allocate(s->body_count, sizeof *l.counts),
               .tables = allocate(s->body_count, sizeof(table *))};
  bool done = l.owners && l.crossings && l.near && l.counts && l.tables && count_particles(&l, most) &&
              particles_create(set, s, precision, l.total);
  l.set = set;
  done = done && walk(&l, most);
  for (int i = 0; l.tables && i < s->body_count; i++) {
    if (!l.tables[i]) continue;
    done = done && particle_table_put(l.tables[i], &s->bodies[i], set, l.total);
    l.total += l.counts[i];
    table_free(l.tables[i]);
  }
  if (done) ranks_reduce(RANKS_MAX, WEFT_F64, &set->run.speed, 1);
  free(l.tables);
  free(l.counts);
  free(l.near);
  free(l.crossings);
  free(l.owners);
  return done;
}
