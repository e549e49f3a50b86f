/* Splits statements, and converts their values and units strictly. */
#include "statement.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/numbers.h"
#include "common/text.h"

#define ELECTRON_VOLT 1.602176487e-19

/* A quantity's first unit is the default. No two of one quantity differ only in case. */
static const struct {
  quantity of;
  const char *name;
  double factor;
} units[] = {
    /* clang-format off */
    {LENGTH, "A", 1}, {LENGTH, "pm", 1e-2}, {LENGTH, "nm", 10}, {LENGTH, "um", 1e4}, {LENGTH, "mm", 1e7},
    {LENGTH, "cm", 1e8}, {LENGTH, "m", 1e10},
    {ENERGY, "J", 1}, {ENERGY, "zJ", 1e-21}, {ENERGY, "eV", ELECTRON_VOLT}, {ENERGY, "meV", 1e-3 * ELECTRON_VOLT},
    {ENERGY, "erg", 1e-7}, {ENERGY, "Ryd", 2.17987208e-18}, {ENERGY, "mRyd", 2.17987208e-21},
    {ENERGY, "Ht", 4.35974417e-18},
    {MOMENT, "J/T", 1}, {MOMENT, "muB", BOHR_MAGNETON}, {MOMENT, "Amm", 1}, {MOMENT, "erg/G", 1e-3},
    {MOMENT, "erg/Oe", 1e-3}, {MOMENT, "eV/T", ELECTRON_VOLT},
    {FIELD, "T", 1}, {FIELD, "mT", 1e-3}, {FIELD, "uT", 1e-6}, {FIELD, "Oe", 1e-4}, {FIELD, "kOe", 0.1},
    {TIME, "s", 1}, {TIME, "ms", 1e-3}, {TIME, "us", 1e-6}, {TIME, "ns", 1e-9}, {TIME, "ps", 1e-12},
    {TIME, "fs", 1e-15}, {TIME, "as", 1e-18}, {TIME, "zs", 1e-21},
    {TEMPERATURE, "K", 1}, {ANGLE, "degrees", 1},
    /* clang-format on */
};

void statement_say(bool fails, const statement *line, const char *format, ...) {
  char message[1024];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
  (fails ? report_failure : notify)("%s, line %d: %s %s", line->path, line->line, line->name, message);
}

/* ---- Splitting ---- */

static char *without(char *text, const char *characters) {
  char *to = text;
  for (const char *from = text; *from; from++)
    if (!strchr(characters, *from)) *to++ = *from;
  *to = 0;
  return text;
}

static char *without_spaces(char *text) { return without(text, " \t\v\f"); }

/* Lowers a name's case, and cuts "[n]" from its end. */
static bool split_name(char *name, int64_t *index) {
  for (char *at = name; *at; at++) *at = (char)tolower((unsigned char)*at);
  char *open = strchr(name, '['), *last = name + strlen(name) - 1;
  if (!open) return true;
  const bool closed = *last == ']';
  *open = *last = 0;
  return closed && parse_integer(open + 1, index) && *index >= 1 && *index <= MAX_MATERIALS;
}

static bool take_line(char *text, statement *line, bool (*take)(const statement *, void *), void *context) {
  enum { CATEGORY, KEYWORD, VALUE, UNIT, SURPLUS };
  char nothing[] = "", *pieces[] = {nothing, nothing, nothing, nothing, nothing};
  int count = 0;
  text[strcspn(text, "#")] = 0;
  without(text, "\"");
  for (char *piece; count <= SURPLUS && (piece = strsep(&text, ":=!"));)
    if (*(piece = trim(piece))) pieces[count++] = piece;
  if (count == 0) return true;
  if (count == 1)
    return complain("%s, line %d: \"%.80s\" is not of the form category:keyword = value", line->path, line->line,
                    pieces[CATEGORY]);
  line->category = without_spaces(pieces[CATEGORY]);
  line->keyword = without_spaces(pieces[KEYWORD]);
  snprintf(line->name, sizeof line->name, "%s:%s", line->category, line->keyword);
  if (!split_name(pieces[CATEGORY], &line->index[0]) || !split_name(pieces[KEYWORD], &line->index[1]))
    return statement_complain(line, "needs indices from [1] to [%d]", MAX_MATERIALS);
  if (count > SURPLUS) return statement_complain(line, "has more than a value and a unit; a comment starts with #");
  char *value = format_text("%s", pieces[VALUE]);
  if (!value) return false;
  line->text = pieces[VALUE];
  line->value = without_spaces(value);
  line->unit = without_spaces(pieces[UNIT]);
  const bool taken = take(line, context);
  free(value);
  return taken;
}

bool statements_read(const char *path, bool (*take)(const statement *line, void *context), void *context) {
  char *text = read_text(path, NULL);
  bool good = text;
  int number = 0;
  for (char *rest = text, *line; good && (line = next_line(&rest));)
    good = take_line(line, &(statement){.path = path, .line = ++number}, take, context);
  free(text);
  return good;
}

/* ---- Values ---- */

typedef struct {
  char text[256];
} name_list;

static void list_name(name_list *list, const char *name) {
  const size_t used = strlen(list->text);
  snprintf(list->text + used, sizeof list->text - used, "%s%s", used ? ", " : "", name);
}

static const char *default_unit(quantity of) {
  for (size_t i = 0; i < COUNT_OF(units); i++)
    if (units[i].of == of) return units[i].name;
  return "";
}

static bool find_factor(const statement *line, quantity of, double *factor) {
  name_list known = {""};
  *factor = 1;
  if (!*line->unit) return true;
  for (size_t i = 0; i < COUNT_OF(units); i++) {
    if (units[i].of != of) continue;
    *factor = units[i].factor;
    if (!strcasecmp(units[i].name, line->unit)) return true;
    list_name(&known, units[i].name);
  }
  if (of == NO_UNIT) return statement_complain(line, "takes no unit, but has !%s; a comment starts with #", line->unit);
  return statement_complain(line, "cannot be in \"%s\"; its units are %s", line->unit, known.text);
}

/* The slack lets a bound be met through another unit's factor. */
static bool check_range(const keyword *entry, const statement *line, double value) {
  const double slack = 1e-12 * fabs(value);
  if (value + slack >= entry->min && value - slack <= entry->max) return true;
  const char *unit = default_unit(entry->unit), *gap = *unit ? " " : "";
  return statement_complain(line, "is %g%s%s, but must be from %g to %g%s%s%s", value, gap, unit, entry->min,
                            entry->max, gap, unit,
                            entry->unit == MOMENT && !*line->unit ? "; for Bohr magnetons add !muB" : "");
}

/* Gives how many numbers the value has, or 0. Spaces count for nothing, as in "10 000"; but where a list is expected,
 * "3 3 3" is not meant as 333. */
static int parse_list(const statement *line, double *values, int most) {
  for (const char *at = line->text; most > 1 && *at; at++) {
    const size_t gap = strspn(at + 1, " \t");
    if (gap && isdigit((unsigned char)*at) && isdigit((unsigned char)at[1 + gap])) return 0;
  }
  return parse_reals(line->value, ',', values, most);
}

static bool apply_reals(const keyword *entry, const statement *line, double factor) {
  double values[3];
  const int wanted = entry->triple ? 3 : 1, count = parse_list(line, values, wanted);
  if (count != 1 && count != wanted)
    return statement_complain(line, "needs %s, not \"%s\"",
                              entry->triple ? "one number or three with commas between them" : "a number", line->text);
  for (int i = 0; i < wanted; i++) {
    const double value = values[i % count] * factor;
    if (!check_range(entry, line, value)) return false;
    (entry->triple ? entry->triple : entry->real)[i] = value + 0; /* never -0 */
  }
  return true;
}

static bool apply_integer(const keyword *entry, const statement *line) {
  if (!parse_integer(line->value, entry->integer))
    return statement_complain(line, "needs a whole number, not \"%s\"", line->text);
  return check_range(entry, line, (double)*entry->integer);
}

static int find_choice(const char *const *choices, const char *text) {
  for (int i = 0; choices[i]; i++)
    if (!strcasecmp(choices[i], text)) return i;
  return -1;
}

static bool apply_choice(const keyword *entry, const statement *line) {
  if ((*entry->choice = find_choice(entry->choices, line->value)) >= 0) return true;
  name_list known = {""};
  for (int i = 0; entry->choices[i]; i++) list_name(&known, entry->choices[i]);
  return statement_complain(line, "= %s is not supported; the choices are %s", line->text, known.text);
}

static bool apply_flag(const keyword *entry, const statement *line) {
  static const char *const words[] = {"", "true", "yes", "on", "1", "false", "no", "off", "0", NULL};
  const int word = find_choice(words, line->value);
  *entry->flag = word < find_choice(words, "false");
  return word >= 0 || statement_complain(line, "takes no value, or true or false, not \"%s\"", line->text);
}

static bool apply_direction(const keyword *entry, const statement *line) {
  const int kind = DIRECTION_RANDOM + find_choice((const char *[]){"random", "random-grain", NULL}, line->value);
  double *vector = entry->direction->vector;
  entry->direction->kind = kind;
  if (kind != DIRECTION_GIVEN && kind <= entry->max) return true;
  if (parse_list(line, vector, 3) != 3)
    return statement_complain(line, "needs three numbers with commas between them, not \"%s\"", line->text);
  const double length = hypot(hypot(vector[0], vector[1]), vector[2]);
  if (length < 1e-9 || isinf(length)) return statement_complain(line, "= %s has no direction", line->text);
  for (int d = 0; d < 3; d++) vector[d] /= length;
  return true;
}

static bool apply_text(const keyword *entry, const statement *line) {
  if (!*line->text) return statement_complain(line, "needs a file's name");
  free(*entry->text);
  return (*entry->text = format_text("%s", line->text)) != NULL;
}

const keyword *keyword_find(const keyword *table, const char *name) {
  for (; table->name; table++)
    if (!strcmp(table->name, name)) return table;
  return NULL;
}

bool keyword_apply(const keyword *entry, const statement *line) {
  double factor;
  if (!entry) return statement_complain(line, "is not a keyword that weft-spin supports");
  if (entry->label) return true;
  if (!find_factor(line, entry->unit, &factor)) return false;
  if (entry->given) *entry->given = true;
  if (entry->flag) return apply_flag(entry, line);
  if (entry->integer) return apply_integer(entry, line);
  if (entry->direction) return apply_direction(entry, line);
  if (entry->choice) return apply_choice(entry, line);
  if (entry->text) return apply_text(entry, line);
  return apply_reals(entry, line, factor);
}
