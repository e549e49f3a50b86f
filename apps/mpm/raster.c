/* Reads and samples ESRI ASCII grids. */
#include "raster.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/numbers.h"
#include "common/program.h"
#include "common/text.h"

enum { NCOLS, NROWS, XLLCORNER, YLLCORNER, XLLCENTER, YLLCENTER, DX, DY, CELLSIZE, NODATA, KEYS };
static const char *const keys[KEYS] = {"ncols",     "nrows", "xllcorner", "yllcorner", "xllcenter",
                                       "yllcenter", "dx",    "dy",        "cellsize",  "nodata_value"};

typedef struct {
  const char *path;
  char *rest, *words;
  long line;
} scanner;

static char *next_word(scanner *s) {
  for (;;) {
    char *word = strsep(&s->words, " \t");
    if (word && *word) return word;
    if (!word && !(s->words = next_line(&s->rest))) return NULL;
    s->line += !word;
  }
}

static bool is_nan(const char *word) { return strcasecmp(word + (*word == '-'), "nan") == 0; }

/* GIS programs write a decimal comma in some locales, and no comma has another meaning here. */
static bool read_number(const scanner *s, char *word, double *value) {
  if (!word) return complain("%s ends in its header", s->path);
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

bool raster_read(const char *path, raster *map) {
  *map = (raster){0};
  char *text = read_text(path, NULL), *word = NULL;
  scanner s = {.path = path, .rest = text};
  double no_data = 0;
  bool done = text && read_header(&s, &word, map, &no_data);
  const size_t wanted = map->size[0] * map->size[1];
  size_t count = 0, capacity = 0;
  for (double height; done && word; word = next_word(&s)) {
    if (count == wanted) done = complain("%s, line %ld: more than the header's %zu heights", path, s.line, wanted);
    done = done && read_number(&s, word, &height) && reserve(&map->heights, &capacity, count + 1, sizeof height);
    if (done) map->heights[count++] = (float)height == (float)no_data ? NAN : height;
  }
  free(text);
  return done && (count == wanted || complain("%s has %zu heights, but its header says %zu", path, count, wanted));
}

double raster_height(const raster *map, double x, double y) {
  const double slack = 1e-6;
  long index[2];
  double part[2];
  for (int a = 0; a < 2; a++) {
    const double at = ((a ? y : x) - map->first[a]) / map->spacing[a];
    if (!(at >= -0.5 - slack && at <= map->size[a] - 0.5 + slack)) return NAN;
    index[a] = (long)fmax(fmin(floor(at), map->size[a] - 2), 0);
    part[a] = map->size[a] > 1 ? at - index[a] : 0;
  }
  double height = 0;
  for (int corner = 0; corner < 4; corner++) {
    const int i = corner % 2, j = corner / 2;
    const double weight = (i ? part[0] : 1 - part[0]) * (j ? part[1] : 1 - part[1]);
    if (weight != 0) height += weight * map->heights[(map->size[1] - 1 - index[1] - j) * map->size[0] + index[0] + i];
  }
  return height;
}
