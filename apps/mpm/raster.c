/* Reads and samples ESRI ASCII grids. */
#include "raster.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/lines.h"
#include "common/numbers.h"
#include "common/program.h"

enum { MOST_KEPT = 1 << 28 };
enum { NCOLS, NROWS, XLLCORNER, YLLCORNER, XLLCENTER, YLLCENTER, DX, DY, CELLSIZE, NODATA, KEYS };
static const char *const keys[KEYS] = {"ncols",     "nrows", "xllcorner", "yllcorner", "xllcenter",
                                       "yllcenter", "dx",    "dy",        "cellsize",  "nodata_value"};

typedef struct {
  const char *path;
  line_reader lines;
  char *words;
  long line;
} scanner;

static char *next_word(scanner *s) {
  for (;;) {
    char *word = strsep(&s->words, " \t");
    if (word && *word) return word;
    if (!word && !(s->words = lines_next(&s->lines))) return NULL;
    s->line += !word;
  }
}

static bool is_nan(const char *word) { return strcasecmp(word + (*word == '-'), "nan") == 0; }

/* GIS programs write a decimal comma in some locales, and no comma has another meaning here. */
static bool read_number(const scanner *s, char *word, double *value) {
  if (!word) return !s->lines.failed && complain("%s ends in its header", s->path);
  char *comma = strchr(word, ',');
  if (comma) *comma = '.';
  *value = NAN;
  if (is_nan(word) || parse_real(word, value)) return true;
  if (comma) *comma = ',';
  return complain("%s, line %ld: \"%.40s\" is not a number", s->path, s->line, word);
}

/* Leaves `word` at the first height. */
static bool read_header(scanner *s, char **word, raster *map, double *no_data) {
  double values[KEYS];
  for (int k = 0; k < KEYS; k++) values[k] = NAN;
  while ((*word = next_word(s)) && isalpha((unsigned char)**word) && !is_nan(*word)) {
    int k = 0;
    while (k < KEYS && strcasecmp(*word, keys[k]) != 0) k++;
    if (k == KEYS) return complain("%s, line %ld: \"%.40s\" is no key of an ESRI ASCII grid", s->path, s->line, *word);
    if (!read_number(s, next_word(s), &values[k])) return false;
  }
  if (s->lines.failed) return false;
  for (int a = 0; a < 2; a++) {
    const double size = values[NCOLS + a], spacing = isnan(values[DX + a]) ? values[CELLSIZE] : values[DX + a];
    if (!(size >= 1 && size < 1e9 && size == floor(size)))
      return complain("%s: the header needs %s, a whole number above 0", s->path, keys[NCOLS + a]);
    if (!(spacing > 0)) return complain("%s: the header needs a cellsize above 0", s->path);
    map->size[a] = (long)size;
    map->spacing[a] = spacing;
    map->first[a] = isnan(values[XLLCENTER + a]) ? values[XLLCORNER + a] + spacing / 2 : values[XLLCENTER + a];
    if (isnan(map->first[a]))
      return complain("%s: the header needs %s or %s", s->path, keys[XLLCORNER + a], keys[XLLCENTER + a]);
  }
  *no_data = isnan(values[NODATA]) ? -9999 : values[NODATA];
  return true;
}

/* In cells from the first one's centre. */
static double place_of(const raster *map, int axis, double at) {
  return axis && isnan(at) ? (map->size[axis] - 1) / 2.0 : (at - map->first[axis]) / map->spacing[axis];
}

/* The lower of the two cells that give the height at a place. */
static long cell_before(const raster *map, int axis, double place) {
  return (long)fmax(fmin(floor(place), map->size[axis] - 2), 0);
}

static bool choose_window(const char *path, const double *low, const double *high, raster *map) {
  for (int a = 0; a < 2; a++) {
    map->low[a] = cell_before(map, a, place_of(map, a, low[a]));
    map->kept[a] = cell_before(map, a, place_of(map, a, high[a])) + (map->size[a] > 1 ? 2 : 1) - map->low[a];
  }
  return map->kept[0] * map->kept[1] <= MOST_KEPT ||
         complain("%s has %ld x %ld cells under the grid, and may have 2^28: resample it to the grid's spacing", path,
                  map->kept[0], map->kept[1]);
}

static bool is_kept(const raster *map, int axis, long cell) {
  return cell >= map->low[axis] && cell < map->low[axis] + map->kept[axis];
}

bool raster_read(const char *path, const double low[2], const double high[2], raster *map) {
  *map = (raster){0};
  char *word = NULL;
  scanner s = {.path = path};
  double no_data = 0;
  bool done =
      lines_open(&s.lines, path) && read_header(&s, &word, map, &no_data) && choose_window(path, low, high, map);
  const long wanted = map->size[0] * map->size[1];
  long count = 0;
  size_t kept = 0, capacity = 0;
  for (double height; done && word; count++, word = done ? next_word(&s) : NULL) {
    if (count == wanted) done = complain("%s, line %ld: more than the header's %ld heights", path, s.line, wanted);
    done = done && read_number(&s, word, &height);
    if (!done || !is_kept(map, 0, count % map->size[0]) || !is_kept(map, 1, map->size[1] - 1 - count / map->size[0]))
      continue;
    done = reserve(&map->heights, &capacity, kept + 1, sizeof height);
    if (done) map->heights[kept++] = (float)height == (float)no_data ? NAN : height;
  }
  done = done && !s.lines.failed;
  lines_close(&s.lines);
  return done && (count == wanted || complain("%s has %ld heights, but its header says %ld", path, count, wanted));
}

double raster_height(const raster *map, double x, double y) {
  const double slack = 1e-6;
  long index[2];
  double part[2];
  for (int a = 0; a < 2; a++) {
    const double at = place_of(map, a, a ? y : x);
    if (!(at >= -0.5 - slack && at <= map->size[a] - 0.5 + slack)) return NAN;
    const long cell = cell_before(map, a, at);
    if (!is_kept(map, a, cell) || !is_kept(map, a, cell + (map->size[a] > 1))) return NAN;
    index[a] = cell - map->low[a];
    part[a] = map->size[a] > 1 ? at - cell : 0;
  }
  double height = 0;
  for (int corner = 0; corner < 4; corner++) {
    const int i = corner % 2, j = corner / 2;
    const double weight = (i ? part[0] : 1 - part[0]) * (j ? part[1] : 1 - part[1]);
    if (weight != 0) height += weight * map->heights[(map->kept[1] - 1 - index[1] - j) * map->kept[0] + index[0] + i];
  }
  return height;
}
