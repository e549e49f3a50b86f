/* Reads and writes the columns of a table of particles. */
#include "particle_table.h"

#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

#include "common/numbers.h"
#include "common/output.h"
#include "common/ranks.h"
#include "listing.h"

enum { X, VELOCITY = X + 3, STRESS = VELOCITY + 3, MASS = STRESS + 6, VOLUME, PLASTIC, ORIGIN, COLUMNS = ORIGIN + 3 };
static const char *const names[COLUMNS] = {"x",         "y",         "z",         "vx",        "vy",
                                           "vz",        "stress_xx", "stress_yy", "stress_zz", "stress_xy",
                                           "stress_yz", "stress_xz", "mass",      "volume",    "plastic_strain",
                                           "x0",        "y0",        "z0"};

static bool has_column(const scene *s, int column) {
  return s->dimensions == 3 || !(column == X + 2 || column == VELOCITY + 2 || column == ORIGIN + 2 ||
                                 column == STRESS + 4 || column == STRESS + 5);
}

/* ---- Reading ---- */

/* A misspelt column would otherwise leave its field at 0 without a word. */
static void mention_unread(const table *rows, const scene *s, const body *b) {
  for (int column = 0; column < (int)table_columns(rows); column++) {
    bool is_known =
        !*table_name(rows, column) || column == table_find(rows, "id") || column == table_find(rows, "material");
    for (int c = 0; c < COLUMNS; c++) is_known = is_known || (has_column(s, c) && column == table_find(rows, names[c]));
    if (!is_known) notify("%s: the column \"%s\" is not read", b->file, table_name(rows, column));
  }
}

static bool find_columns(const table *rows, const scene *s, int *columns) {
  for (int c = 0; c < COLUMNS; c++) {
    columns[c] = has_column(s, c) ? table_find(rows, names[c]) : -1;
    if (columns[c] >= 0 && table_find_once(rows, names[c]) < 0) return false;
  }
  return true;
}

table *particle_table_open(const scene *s, const body *b) {
  table *rows = table_scan(b->file, (const char *[]){"x", "y", s->dimensions == 3 ? "z" : NULL, NULL});
  if (!rows) {
    refuse(b->source, "file", "the particles in %s were named here", b->file);
  } else if (s->dimensions == 2 && table_find(rows, "z") >= 0) {
    refuse(b->source, "file", "%s has a column z, but the scene is 2-D, with y upwards", b->file);
  } else if (find_columns(rows, s, (int[COLUMNS]){0})) {
    mention_unread(rows, s, b);
    return rows;
  }
  table_free(rows);
  return NULL;
}

/* Without a mass a particle is undeformed; with neither mass nor volume it is as large as those of the other bodies. */
static bool make_particle(const table *rows, size_t row, const int *columns, const scene *s, particle *p) {
  double values[COLUMNS] = {0};
  for (int c = 0; c < COLUMNS; c++) {
    if (columns[c] < 0) continue;
    if (!table_number(rows, row, columns[c], &values[c])) return false;
    if (fabs(values[c]) > 1e18) return table_complain(rows, row, names[c], "%g is too large", values[c]);
    if ((c == MASS || c == VOLUME) && values[c] <= 0) return table_complain(rows, row, names[c], "it must be above 0");
  }
  for (int a = 0; a < s->dimensions; a++) {
    const double at = values[X + a], slack = 1e-6 * s->spacing;
    if (at < s->low[a] - slack || at > s->high[a] + slack)
      return table_complain(rows, row, names[X + a], "%.9g is outside the grid, which runs from %.9g to %.9g", at,
                            s->low[a], s->high[a]);
    p->position[a] = at;
    p->origin[a] = columns[ORIGIN + a] >= 0 ? values[ORIGIN + a] : at;
    p->velocity[a] += values[VELOCITY + a];
  }
  for (int c = 0; c < 6; c++) p->stress[c] = values[STRESS + c];
  const double density = s->materials[p->material].density;
  const double volume = values[VOLUME] ? values[VOLUME]
                        : values[MASS] ? values[MASS] / density
                                       : pow(s->spacing / s->per_cell, s->dimensions);
  p->mass = values[MASS] ? values[MASS] : density * volume;
  p->dilation = values[MASS] && values[VOLUME] ? volume * density / p->mass - 1 : 0;
  p->plastic_strain = values[PLASTIC];
  return true;
}

bool particle_table_put(table *rows, const body *b, particle_set *set, size_t first) {
  int columns[COLUMNS];
  if (!find_columns(rows, set->scene, columns)) return false;
  for (size_t id = first > set->first_id ? first : set->first_id;
       id < first + table_rows(rows) && id < set->first_id + set->id_count; id++) {
    particle p = {.id = (int)id, .material = b->material, .velocity = {b->velocity[0], b->velocity[1], b->velocity[2]}};
    if (!table_seek(rows, id - first) || !make_particle(rows, id - first, columns, set->scene, &p)) return false;
    particles_put(set, &p);
  }
  return true;
}

/* ---- Writing. Making the numbers' texts is most of the work, so threads share that. ---- */

enum { MOST_THREADS = 16, BLOCK_ROWS = 1024, ROW_BYTES = (COLUMNS + 2) * sizeof(number_text) };

typedef struct {
  const scene *scene;
  const particle *particles;
  size_t count, length;
  pthread_t thread;
  bool has_thread;
  char text[BLOCK_ROWS * ROW_BYTES];
} block;

typedef struct {
  FILE *stream;
  block *blocks;
  int threads;
} table_writer;

static char *put_cell(char *to, double value, char after) {
  to = stpcpy(to, show_real(value).text);
  *to = after;
  return to + 1;
}

static void *fill_block(void *context) {
  block *it = context;
  char *end = it->text;
  for (const particle *p = it->particles; p < it->particles + it->count; p++) {
    double values[COLUMNS] = {
        [MASS] = p->mass, [VOLUME] = particle_volume(it->scene, p), [PLASTIC] = p->plastic_strain};
    for (int a = 0; a < 3; a++)
      values[X + a] = p->position[a], values[VELOCITY + a] = p->velocity[a], values[ORIGIN + a] = p->origin[a];
    for (int c = 0; c < 6; c++) values[STRESS + c] = p->stress[c];
    for (int c = 0; c < COLUMNS; c++)
      if (has_column(it->scene, c)) end = put_cell(end, values[c], ',');
    end = put_cell(put_cell(end, p->material, ','), p->id, '\n');
  }
  it->length = end - it->text;
  return NULL;
}

/* A block is written while the later ones are made. A failed stream ends the listing, and the commit says why. */
static bool write_rows(void *context, const particle *particles, size_t count) {
  const table_writer *to = context;
  while (count) {
    block *end = to->blocks;
    for (; count && end < to->blocks + to->threads; particles += end->count, count -= end++->count) {
      end->particles = particles;
      end->count = count < BLOCK_ROWS ? count : BLOCK_ROWS;
      end->has_thread = pthread_create(&end->thread, NULL, fill_block, end) == 0;
    }
    for (block *it = to->blocks; it < end; it++) {
      if (it->has_thread)
        pthread_join(it->thread, NULL);
      else
        fill_block(it);
      fwrite(it->text, 1, it->length, to->stream);
    }
  }
  return !ferror(to->stream);
}

static int count_threads(void) {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 && CPU_COUNT(&cores) < MOST_THREADS ? CPU_COUNT(&cores)
                                                                                             : MOST_THREADS;
}

static bool write_table(FILE *stream, const particle_set *set) {
  table_writer to = {.stream = stream, .threads = count_threads()};
  if (!(to.blocks = allocate(to.threads, sizeof *to.blocks))) return false;
  for (int i = 0; i < to.threads; i++) to.blocks[i].scene = set->scene;
  for (int c = 0; c < COLUMNS; c++)
    if (has_column(set->scene, c)) fprintf(stream, "%s,", names[c]);
  fputs("material,id\n", stream);
  const bool done = particles_list(set, write_rows, &to);
  free(to.blocks);
  return done;
}

bool particle_table_write(const char *path, const particle_set *set) {
  if (!rank_is_first()) return particles_list(set, NULL, NULL);
  output *file = output_open(path);
  if (file && (write_table(output_stream(file), set) || ferror(output_stream(file)))) return output_commit(file);
  output_discard(file);
  return false;
}
