/* Draws particles as shaded balls, with a depth for each pixel. */
#include "picture.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/image.h"
#include "common/ranks.h"
#include "listing.h"

const char *const picture_quantities[] = {"displacement", "speed", "pressure", "plastic-strain", "material", NULL};

enum { WIDTH = 1200, TALLEST = 800, MARGIN = 20, BAR_HEIGHT = 10, SHADES = 256, SAMPLES = 20000 };

typedef struct {
  const scene *scene;
  double axes[3][3]; /* rightwards, upwards and towards the eye */
  double scale, shift[2];
  int height;
  uint8_t (*pixels)[3];
  float *depths;

  int quantity;
  double *range;
  size_t stride, sampled; /* the range comes from every so many particles: an odd number, since lattices are even */
  float *samples;
} canvas;

static double value_of(const particle *p, int quantity) {
  const double moved[3] = {p->position[0] - p->origin[0], p->position[1] - p->origin[1], p->position[2] - p->origin[2]};
  return (double[]){magnitude(moved), magnitude(p->velocity), particle_pressure(p), p->plastic_strain,
                    p->material}[quantity];
}

static int compare(const void *a, const void *b) {
  return (*(const float *)a > *(const float *)b) - (*(const float *)a < *(const float *)b);
}

static bool take_samples(void *context, const particle *particles, size_t count) {
  canvas *c = context;
  for (const particle *p = particles; p < particles + count; p++)
    if (p->id % c->stride == 0) c->samples[c->sampled++] = (float)value_of(p, c->quantity);
  return true;
}

/* From the first to the last percentile, so that a few flying particles do not take the whole bar. */
static void choose_range(canvas *c) {
  qsort(c->samples, c->sampled, sizeof *c->samples, compare);
  c->range[0] = c->quantity == SHOW_PRESSURE ? c->samples[c->sampled / 100] : 0;
  c->range[1] =
      c->quantity == SHOW_MATERIAL ? c->scene->material_count - 1.0 : c->samples[c->sampled - 1 - c->sampled / 100];
}

static double project(const canvas *c, int axis, const double *position) {
  double sum = 0;
  for (int a = 0; a < 3; a++) sum += c->axes[axis][a] * (position[a] - c->scene->low[a]);
  return sum;
}

/* The box's corner whose index has a bit set for each axis on which it is high. */
static void corner(const scene *s, int index, double *position) {
  for (int a = 0; a < 3; a++) position[a] = index >> a & 1 ? s->high[a] : s->low[a];
}

static void aim(canvas *c) {
  const double turn = 0.5, tilt = 0.45;
  const double flat[3][3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
  const double oblique[3][3] = {{cos(turn), sin(turn), 0},
                                {-sin(turn) * sin(tilt), cos(turn) * sin(tilt), cos(tilt)},
                                {sin(turn) * cos(tilt), -cos(turn) * cos(tilt), sin(tilt)}};
  memcpy(c->axes, c->scene->dimensions == 3 ? oblique : flat, sizeof flat);
  double low[2] = {0}, high[2] = {0}, at[3];
  for (int index = 0; index < 8; index++) {
    corner(c->scene, index, at);
    for (int k = 0; k < 2; k++) low[k] = fmin(low[k], project(c, k, at)), high[k] = fmax(high[k], project(c, k, at));
  }
  c->scale = fmin((WIDTH - 2 * MARGIN) / (high[0] - low[0]), TALLEST / (high[1] - low[1]));
  c->height = (int)ceil(c->scale * (high[1] - low[1])) + 3 * MARGIN + BAR_HEIGHT;
  c->shift[0] = (WIDTH - c->scale * (low[0] + high[0])) / 2;
  c->shift[1] = MARGIN + c->scale * high[1];
}

/* The radius is in pixels. A ball is darker at its rim by `relief`. */
static void draw_ball(canvas *c, const double *position, double radius, const uint8_t *colour, double relief) {
  const double x = c->shift[0] + c->scale * project(c, 0, position),
               y = c->shift[1] - c->scale * project(c, 1, position);
  const double depth = c->scale * project(c, 2, position);
  for (int j = (int)fmax(y - radius, 0); j <= (int)fmin(y + radius, c->height - 1); j++) {
    for (int i = (int)fmax(x - radius, 0); i <= (int)fmin(x + radius, WIDTH - 1); i++) {
      const double rise = 1 - (pow(i + 0.5 - x, 2) + pow(j + 0.5 - y, 2)) / (radius * radius);
      if (rise < 0 || depth + radius * sqrt(rise) < c->depths[j * WIDTH + i]) continue;
      c->depths[j * WIDTH + i] = (float)(depth + radius * sqrt(rise));
      for (int k = 0; k < 3; k++) c->pixels[j * WIDTH + i][k] = (uint8_t)(colour[k] * (1 - relief * (1 - sqrt(rise))));
    }
  }
}

static void draw_box(canvas *c) {
  for (int index = 0; index < 8; index++) {
    for (int a = 0; a < c->scene->dimensions; a++) {
      double at[3];
      corner(c->scene, index, at);
      const int dots = index >> a & 1 ? 0 : (int)(c->scale * (c->scene->high[a] - c->scene->low[a]));
      for (int dot = 0; dot < dots; dot++) {
        at[a] = c->scene->low[a] + dot / c->scale;
        draw_ball(c, at, 0.75, (uint8_t[]){190, 190, 190}, 0);
      }
    }
  }
}

/* Lit from the west. The sides that face the eye are filled down to the box's floor. */
static void draw_ground(canvas *c) {
  const scene *s = c->scene;
  const int up = s->dimensions - 1;
  const double pixel = 1 / c->scale;
  const int columns = (int)(c->scale * (s->high[0] - s->low[0])),
            rows = up == 2 ? (int)(c->scale * (s->high[1] - s->low[1])) : 0;
  for (int j = 0; j <= rows; j++) {
    for (int i = 0; i <= columns; i++) {
      double at[3] = {s->low[0] + i * pixel, s->low[1] + j * pixel};
      const double height = fmin(fmax(scene_ground(s, at), s->low[up]), s->high[up]);
      const double slope = (scene_ground(s, (double[]){at[0] + pixel, at[1]}) - scene_ground(s, at)) / pixel;
      const uint8_t light = up == 2 && isfinite(slope) ? (uint8_t)(215 + 35 * tanh(1.5 * slope)) : 215;
      const int dots = j == 0 || i == columns ? (int)((height - s->low[up]) * c->scale) : 0;
      for (int dot = 0; dot <= dots; dot++) {
        const uint8_t grey = dot && up == 2 ? 165 : light;
        at[up] = height - (dot + 1) * pixel;
        draw_ball(c, at, 1.2, (uint8_t[]){grey, grey - 4, grey - 14}, 0);
      }
    }
  }
}

static void shade(int index, uint8_t *colour) { colour_at(COLOURS_HEAT, 0.2 + 0.72 * index / (SHADES - 1), colour); }

static bool draw_particles(void *context, const particle *particles, size_t count) {
  canvas *c = context;
  const scene *s = c->scene;
  uint8_t colours[SHADES][3];
  for (int i = 0; i < SHADES; i++) shade(i, colours[i]);
  for (const particle *p = particles; p < particles + count; p++) {
    const double part = fmin(fmax((value_of(p, c->quantity) - c->range[0]) / (c->range[1] - c->range[0]), 0), 1);
    const double size = pow(p->mass / s->materials[p->material].density, 1.0 / s->dimensions);
    draw_ball(c, p->position, fmax(0.75 * c->scale * size, 0.75), colours[(int)(part * (SHADES - 1))],
              s->dimensions == 3 ? 0.4 : 0);
  }
  return true;
}

static void draw_background(canvas *c) {
  memset(c->pixels, UINT8_MAX, (size_t)WIDTH * c->height * sizeof *c->pixels);
  for (int i = 0; i < WIDTH * c->height; i++) c->depths[i] = -INFINITY;
  draw_ground(c);
  draw_box(c);
}

static void draw_bar(canvas *c) {
  for (int j = c->height - MARGIN - BAR_HEIGHT; j < c->height - MARGIN; j++)
    for (int i = 0; i < SHADES; i++) shade(i, c->pixels[j * WIDTH + (WIDTH - SHADES) / 2 + i]);
}

/* The particles are listed twice: to choose the colours, and to be drawn. */
bool picture_write(const char *path, const particle_set *set, int quantity, double range[2]) {
  if (!rank_is_first()) {
    const bool is_sampled = particles_list(set, NULL, NULL);
    return is_sampled && particles_list(set, NULL, NULL);
  }
  canvas c = {.scene = set->scene, .quantity = quantity, .stride = (set->total / SAMPLES + 1) | 1};
  c.range = range;
  aim(&c);
  c.pixels = allocate((size_t)WIDTH * c.height, sizeof *c.pixels);
  c.depths = allocate((size_t)WIDTH * c.height, sizeof *c.depths);
  c.samples = allocate(SAMPLES, sizeof *c.samples);
  bool done = c.pixels && c.depths && c.samples && particles_list(set, take_samples, &c);
  if (done) {
    choose_range(&c);
    draw_background(&c);
    done = particles_list(set, draw_particles, &c);
    draw_bar(&c);
  }
  done = done && image_write_rgb(path, *c.pixels, WIDTH, c.height);
  free(c.samples);
  free(c.depths);
  free(c.pixels);
  return done;
}
