/* Reads a `.ucf` file, and checks that its bonds make a Hamiltonian. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cell.h"
#include "common/numbers.h"
#include "common/program.h"
#include "common/text.h"

enum { MAX_WORDS = 16, MAX_SHIFT = 1000000, MAX_ENTRIES = 100000000 };

typedef struct {
  const char *path;
  char *rest;
  int line, count; /* of the present line's words */
  char *words[MAX_WORDS];
} reader;

PRINTF_LIKE(3) static void say(bool fails, const reader *in, const char *format, ...) {
  char message[512];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
  (fails ? report_failure : notify)("%s, line %d: %s", in->path, in->line, message);
}
#define refuse(...) (say(true, __VA_ARGS__), always_false())

/* Moves to the next line that has words. */
static bool advance(reader *in) {
  in->count = 0;
  for (char *line; !in->count && (line = next_line(&in->rest)); in->line++) {
    line[strcspn(line, "#")] = 0;
    for (char *word; in->count < MAX_WORDS && (word = strsep(&line, " \t"));)
      if (*word) in->words[in->count++] = word;
  }
  return in->count;
}

static bool expect(reader *in, const char *what, int least, int most) {
  if (!advance(in)) return complain("%s ends where there should be %s", in->path, what);
  return (in->count >= least && in->count <= most) || refuse(in, "expected %s, but found %d words", what, in->count);
}

static bool get_real(const reader *in, int word, const char *what, double min, double max, double *value) {
  if (!parse_real(in->words[word], value)) return refuse(in, "%s is \"%s\", which is no number", what, in->words[word]);
  return (*value >= min && *value <= max) || refuse(in, "%s is %g, but must be from %g to %g", what, *value, min, max);
}

static bool get_integer(const reader *in, int word, const char *what, int min, int max, int *value) {
  int64_t whole;
  if (!parse_integer(in->words[word], &whole) || whole < min || whole > max)
    return refuse(in, "%s is \"%s\", but must be a whole number from %d to %d", what, in->words[word], min, max);
  *value = (int)whole;
  return true;
}

static bool read_geometry(reader *in, unit_cell *cell, const settings *all) {
  if (!expect(in, "the cell's three edges", 3, 3)) return false;
  for (int d = 0; d < 3; d++)
    if (!get_real(in, d, "an edge", 0.1, 1e7, &cell->edge[d])) return false;
  bool skewed = false;
  for (int row = 0; row < 3; row++) {
    if (!expect(in, "a cell vector of three numbers", 3, 3)) return false;
    for (int d = 0; d < 3; d++) {
      double value;
      if (!get_real(in, d, "a cell vector's component", -1e7, 1e7, &value)) return false;
      skewed |= d != row && value != 0;
    }
  }
  if (skewed && all->structure.shape != SHAPE_FULL)
    return refuse(in, "the cell vectors are not along the axes, so a sphere or cylinder would come out distorted");
  if (skewed) say(false, in, "the cell vectors are not along the axes; sizes and snapshots treat them as if they were");
  return true;
}

static bool read_sites(reader *in, unit_cell *cell, const settings *all) {
  int count;
  size_t capacity = 0;
  if (!expect(in, "the number of atoms", 1, MAX_WORDS) ||
      !get_integer(in, 0, "the number of atoms", 1, MAX_ENTRIES, &count))
    return false;
  while (cell->site_count < count) {
    cell_site site = {0};
    if (!expect(in, "an atom: id x y z [material [lc [hc]]]", 4, 7)) return false;
    for (int d = 0; d < 3; d++)
      if (!get_real(in, 1 + d, "a fractional coordinate", 0, 1, &site.fraction[d])) return false;
    if (in->count > 4 && !get_integer(in, 4, "the material", 0, all->material_count - 1, &site.category)) return false;
    if (!reserve(&cell->sites, &capacity, (size_t)cell->site_count + 1, sizeof site)) return false;
    cell->sites[cell->site_count++] = site;
  }
  return true;
}

/* Gives how many values a bond has, or 0. */
static int read_type(const reader *in, unit_cell *cell) {
  static const char prefix[] = "normalised-", *const names[] = {"isotropic", "vectorial", "tensorial"};
  const char *type = in->count > 1 ? in->words[1] : "";
  cell->absolute = strncasecmp(type, prefix, strlen(prefix)) != 0;
  for (int i = 0, width = 1; i < 3; i++, width *= 3)
    if (!strcasecmp(cell->absolute ? type : type + strlen(prefix), names[i])) return width;
  say(true, in,
      "the type is \"%s\", but must be isotropic, vectorial or tensorial, with or without normalised- before it", type);
  return 0;
}

static bool read_bond(reader *in, const unit_cell *cell, int width, cell_bond *bond) {
  char what[80];
  snprintf(what, sizeof what, "interaction %zu: id i j dx dy dz and %d value%s", cell->bond_count + 1, width,
           width > 1 ? "s" : "");
  if (!expect(in, what, 6 + width, 6 + width) || !get_integer(in, 1, "atom i", 0, cell->site_count - 1, &bond->from) ||
      !get_integer(in, 2, "atom j", 0, cell->site_count - 1, &bond->to))
    return false;
  for (int d = 0; d < 3; d++)
    if (!get_integer(in, 3 + d, "a cell offset", -MAX_SHIFT, MAX_SHIFT, &bond->shift[d])) return false;
  const double limit = cell->absolute ? 1e-17 : 1e6;
  for (int k = 0; k < 9; k += width == 9 ? 1 : 4)
    if (!get_real(in, 6 + (width == 9 ? k : k / 4 % width), cell->absolute ? "the exchange in joules" : "a factor",
                  -limit, limit, &bond->tensor[k]))
      return false;
  bond->shell = in->line; /* until the bonds are checked */
  return true;
}

static int compare_bonds(const void *first, const void *second) {
  const cell_bond *a = first, *b = second;
  if (a->from != b->from) return a->from - b->from;
  if (a->to != b->to) return a->to - b->to;
  for (int d = 2; d >= 0; d--)
    if (a->shift[d] != b->shift[d]) return a->shift[d] - b->shift[d];
  return 0;
}

/* A bond that is listed again adds to itself. */
static void sort_and_merge(unit_cell *cell) {
  size_t kept = 0;
  qsort(cell->bonds, cell->bond_count, sizeof *cell->bonds, compare_bonds);
  for (const cell_bond *bond = cell->bonds; bond < cell->bonds + cell->bond_count; bond++)
    if (!kept || compare_bonds(bond, &cell->bonds[kept - 1]))
      cell->bonds[kept++] = *bond;
    else
      for (int k = 0; k < 9; k++) cell->bonds[kept - 1].tensor[k] += bond->tensor[k];
  cell->bond_count = kept;
}

/* The reverse bond must be the transpose to the digits that files have. Both then become their mean. */
static bool pair_with_reverse(reader *in, unit_cell *cell, cell_bond *bond) {
  const cell_bond key = {
      .from = bond->to, .to = bond->from, .shift = {-bond->shift[0], -bond->shift[1], -bond->shift[2]}};
  cell_bond *back = bsearch(&key, cell->bonds, cell->bond_count, sizeof key, compare_bonds);
  in->line = bond->shell;
  if (!back)
    return refuse(in, "the reverse of this interaction, %d %d %d %d %d, is missing", key.from, key.to, key.shift[0],
                  key.shift[1], key.shift[2]);
  double size = 0;
  for (int k = 0; k < 9; k++) size = fmax(size, fabs(bond->tensor[k]));
  for (int k = 0; k < 9; k++) {
    double *there = &bond->tensor[k], *transposed = &back->tensor[k % 3 * 3 + k / 3];
    if (fabs(*there - *transposed) > 1e-5 * size)
      return refuse(in, "the reverse of this interaction, on line %d, is not its transpose: %g against %g", back->shell,
                    *transposed, *there);
    *there = *transposed = (*there + *transposed) / 2;
  }
  return true;
}

static bool read_bonds(reader *in, unit_cell *cell) {
  int count;
  size_t capacity = 0;
  if (!expect(in, "the number of interactions and their type", 1, 2) ||
      !get_integer(in, 0, "the number of interactions", 0, MAX_ENTRIES, &count))
    return false;
  const int width = count ? read_type(in, cell) : 1;
  if (!width || !reserve(&cell->bonds, &capacity, 1, sizeof *cell->bonds)) return false;
  cell->absolute |= !count;
  while (cell->bond_count < (size_t)count) {
    cell_bond bond = {0};
    if (!read_bond(in, cell, width, &bond) || !reserve(&cell->bonds, &capacity, cell->bond_count + 1, sizeof bond))
      return false;
    cell->bonds[cell->bond_count++] = bond;
  }
  while (advance(in)) {
    if (in->count > 2) return refuse(in, "there are more interactions than the %d that were announced", count);
    if (strcmp(in->words[0], "0") != 0) return refuse(in, "a second list, of biquadratic exchange, is not supported");
  }
  sort_and_merge(cell);
  for (size_t k = 0; k < cell->bond_count; k++)
    if (!pair_with_reverse(in, cell, &cell->bonds[k])) return false;
  for (size_t k = 0; k < cell->bond_count; k++) cell->bonds[k].shell = 0;
  return true;
}

bool ucf_read(unit_cell *cell, const settings *all) {
  char *text = read_text(all->cell_path, NULL);
  reader in = {.path = all->cell_path, .rest = text};
  const bool good = text && read_geometry(&in, cell, all) && read_sites(&in, cell, all) && read_bonds(&in, cell);
  free(text);
  return good;
}
