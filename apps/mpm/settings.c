/* Reads an INI file with inih, and gives its values with checks. */
#include "settings.h"

#include <ctype.h>
#include <ini.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/numbers.h"
#include "common/output.h"
#include "common/text.h"

enum { LONGEST_WORD = 64, MOST_BYTES = 1 << 20, MOST_SECTIONS = 10000 };
#define NO_BREAK_SPACE "\xc2\xa0" /* as text pasted from a web page has */

static bool say(settings *file, int line, const char *format, va_list arguments) {
  char message[COMPLAINT_BYTES];
  vsnprintf(message, sizeof message, format, arguments);
  if (!file->failed && line) report_failure("%s, line %d: %s", file->path, line, message);
  if (!file->failed && !line) report_failure("%s: %s", file->path, message);
  file->failed = true;
  return false;
}

PRINTF_LIKE(3) static bool refuse_line(settings *file, int line, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  say(file, line, format, arguments);
  va_end(arguments);
  return false;
}

bool refuse(section *from, const char *key, const char *format, ...) {
  const int line = key ? line_of(from, key) : 0;
  va_list arguments;
  va_start(arguments, format);
  say(from->file, line ? line : from->line, format, arguments);
  va_end(arguments);
  return false;
}

/* ---- Words ---- */

static char plain(char c) { return c == '-' || c == ' ' ? '_' : (char)tolower((unsigned char)c); }

/* Levenshtein's distance. */
static int distance(const char *a, int a_length, const char *b, int b_length) {
  int row[LONGEST_WORD + 1];
  if (b_length > LONGEST_WORD) return b_length;
  for (int j = 0; j <= b_length; j++) row[j] = j;
  for (int i = 0; i < a_length; i++) {
    int diagonal = row[0]++;
    for (int j = 0; j < b_length; j++) {
      const int replaced = diagonal + (plain(a[i]) != plain(b[j])),
                gap = 1 + (row[j] < row[j + 1] ? row[j] : row[j + 1]);
      diagonal = row[j + 1];
      row[j + 1] = replaced < gap ? replaced : gap;
    }
  }
  return row[b_length];
}

typedef struct {
  const char *text;
  int length, index, distance;
} match;

static match nearest_word(const char *words, const char *text, int length) {
  match best = {0};
  for (int index = 0; *words; index++) {
    const int size = (int)strcspn(words, " "), apart = distance(text, length, words, size);
    if (!best.text || apart < best.distance) best = (match){words, size, index, apart};
    words += size + (words[size] == ' ');
  }
  return best;
}

/* ---- Reading ---- */

typedef struct {
  settings *file;
  const section_rule *rules, *rule;
  char *rest;
  int line;
  bool after_header, unheard;
} reader;

/* inih tells neither lines nor empty sections, so this counts lines, and follows each header with a bare "=". */
static char *give_line(char *to, int size, void *state) {
  reader *r = state;
  if (r->after_header) {
    r->after_header = false;
    return strncpy(to, "=", size);
  }
  if (r->unheard) refuse_line(r->file, r->line, "expected \"key = value\" or \"[section]\"");
  char *line = r->file->failed ? NULL : next_line(&r->rest);
  if (!line) return NULL;
  r->line++;
  for (char *c = line; (c = strstr(c, NO_BREAK_SPACE));) c[0] = c[1] = ' ';
  for (char *c = line; *c; c++)
    if ((*c == '#' || *c == ';') && (c == line || isspace((unsigned char)c[-1]))) c[0] = '\0', c--;
  line = trim(line);
  r->after_header = *line == '[';
  r->unheard = *line != '\0';
  if (r->after_header && !strchr(line, ']')) refuse_line(r->file, r->line, "the section's header has no \"]\"");
  if (*line == '=' || *line == ':') refuse_line(r->file, r->line, "the value has no key");
  if (snprintf(to, size, "%s", line) >= size - 2)
    refuse_line(r->file, r->line, "the line is over %d characters long", size - 3);
  return r->file->failed ? NULL : to;
}

static bool add_section(reader *r, const char *header) {
  settings *file = r->file;
  header += strspn(header, " \t");
  const int length = (int)strcspn(header, " \t");
  match best = {0};
  for (const section_rule *rule = r->rules; rule->kind; rule++) {
    const match found = nearest_word(rule->kind, header, length);
    if (!best.text || found.distance < best.distance) best = found, r->rule = rule;
  }
  if (best.distance) return refuse_line(file, r->line, "unknown section [%s]; the nearest is [%s]", header, best.text);
  if (file->count == MOST_SECTIONS)
    return refuse_line(file, r->line, "there may be %d sections at most", MOST_SECTIONS);
  if (!reserve(&file->sections, &file->capacity, file->count + 1, sizeof *file->sections)) return false;
  section *added = &file->sections[file->count++];
  *added = (section){file, format_text("%s", best.text), format_text("%s", header + length), .line = r->line};
  if (!added->kind || !added->name) return false;
  const char *name = trim(added->name);
  memmove(added->name, name, strlen(name) + 1);
  if (*added->name && !r->rule->is_named) return refuse(added, NULL, "[%s] takes no name", added->kind);
  for (const section *other = file->sections; other < added; other++)
    if (strcmp(other->kind, added->kind) == 0 && strcasecmp(other->name, added->name) == 0)
      return refuse(added, NULL, "[%s] is already on line %d", header, other->line);
  return true;
}

static setting *find(const section *from, const char *key) {
  for (size_t i = 0; i < from->count; i++)
    if (strcmp(from->items[i].key, key) == 0) return &from->items[i];
  return NULL;
}

static bool unknown_key(const reader *r, const char *key, match best) {
  for (const section_rule *rule = r->rules; rule->kind; rule++)
    if (nearest_word(rule->keys, key, (int)strlen(key)).distance == 0)
      return refuse_line(r->file, r->line, "\"%s\" belongs in [%s], not in [%s]", key, rule->kind, r->rule->kind);
  return refuse_line(r->file, r->line, "unknown key \"%s\" in [%s]; the nearest is \"%.*s\"", key, r->rule->kind,
                     best.length, best.text);
}

/* A list that ends with a comma goes on where its key is given again. */
static bool add_setting(reader *r, const char *key, const char *value) {
  if (!r->rule) return refuse_line(r->file, r->line, "\"%s\" comes before any [section]", key);
  section *to = &r->file->sections[r->file->count - 1];
  const match best = nearest_word(r->rule->keys, key, (int)strlen(key));
  if (best.distance) return unknown_key(r, key, best);
  int length = (int)strlen(value);
  if (length >= 2 && strchr("\"'", *value) && value[length - 1] == *value) value++, length -= 2;
  if (!length) return refuse_line(r->file, r->line, "%s has no value", key);
  if (!reserve(&to->items, &to->capacity, to->count + 1, sizeof *to->items)) return false;
  setting *added = &to->items[to->count++];
  *added = (setting){format_text("%.*s", best.length, best.text), format_text("%.*s", length, value), .line = r->line};
  if (!added->key || !added->value) return false;
  setting *first = find(to, added->key);
  if (first == added) return true;
  if (first->value[strlen(first->value) - 1] != ',')
    return refuse_line(r->file, r->line, "%s is already on line %d", key, first->line);
  char *joined = format_text("%s %s", first->value, added->value);
  free(first->value);
  first->value = joined;
  added->used = true;
  return joined;
}

static int take(void *state, const char *header, const char *key, const char *value) {
  reader *r = state;
  r->unheard = false;
  if (!(*key ? add_setting(r, key, value) : add_section(r, header))) r->file->failed = true;
  return true;
}

bool settings_parse(settings *file, const char *path, char *text, const section_rule *rules) {
  *file = (settings){.path = path, .absent.file = file};
  file->failed = !text;
  reader r = {.file = file, .rules = rules, .rest = text};
  if (text && strlen(text) > MOST_BYTES) refuse_line(file, 0, "the file is over %d bytes long", MOST_BYTES);
  if (!file->failed) ini_parse_stream(give_line, &r, take, &r);
  free(text);
  return !file->failed;
}

void settings_free(settings *file) {
  for (size_t i = 0; i < file->count; i++) {
    const section *each = &file->sections[i];
    for (size_t k = 0; k < each->count; k++)
      free(each->items[k].key), free(each->items[k].value), free(each->items[k].path);
    free(each->items);
    free(each->kind);
    free(each->name);
  }
  free(file->sections);
}

section *settings_section(settings *file, const char *kind) {
  for (size_t i = 0; i < file->count; i++)
    if (strcmp(file->sections[i].kind, kind) == 0) return &file->sections[i];
  file->absent.kind = (char *)kind;
  return &file->absent;
}

bool settings_all_used(settings *file) {
  for (size_t i = 0; i < file->count; i++) {
    section *each = &file->sections[i];
    for (size_t k = 0; k < each->count; k++)
      if (!each->items[k].used)
        refuse(each, each->items[k].key, "%s has no effect with the other settings of this [%s]", each->items[k].key,
               each->kind);
  }
  return !file->failed;
}

bool settings_spare_inputs(settings *file, const char *path) {
  for (section *each = file->sections; each < file->sections + file->count; each++)
    for (const setting *item = each->items; item < each->items + each->count; item++)
      if (output_is_file(path, item->path))
        return refuse(each, item->key, "the output %s would replace this input", path);
  return true;
}

/* ---- Values ---- */

int line_of(const section *from, const char *key) {
  const setting *found = find(from, key);
  return found ? found->line : 0;
}

bool require(section *from, const char *key) {
  return find(from, key) || refuse(from, NULL, "[%s] needs the key %s", from->kind, key);
}

bool get_text(section *from, const char *key, const char **text) {
  setting *found = from->file->failed ? NULL : find(from, key);
  if (found) found->used = true, *text = found->value;
  return found;
}

bool get_path(section *from, const char *key, const char **path) {
  const char *name, *base = from->file->path, *slash = strrchr(base, '/');
  if (!get_text(from, key, &name)) return false;
  *path = find(from, key)->path =
      format_text("%.*s%s", slash && *name != '/' ? (int)(slash + 1 - base) : 0, base, name);
  from->file->failed = !*path;
  return *path;
}

int get_numbers(section *from, const char *key, int least, int most, double *values) {
  const char *text;
  if (!get_text(from, key, &text)) return 0;
  int count = 0;
  for (const char *at = text; *(at += strspn(at, ", \t")); count++) {
    char word[LONGEST_WORD];
    double value;
    const int length = (int)strcspn(at, ", \t");
    if (snprintf(word, sizeof word, "%.*s", length, at) != length || length >= LONGEST_WORD ||
        !parse_real(word, &value))
      return refuse(from, key, "%s = %s: \"%.*s\" is not a number (write SI values with no unit)", key, text, length,
                    at);
    if (count < most) values[count] = value;
    at += length;
  }
  if (count >= least && count <= most) return count;
  if (most == 1) return refuse(from, key, "%s = %s: expected one number, with a point for decimals", key, text);
  if (least == most) return refuse(from, key, "%s = %s: expected %d numbers", key, text, most);
  return refuse(from, key, "%s = %s: expected from %d to %d numbers", key, text, least, most);
}

bool get_number(section *from, const char *key, const char *range, double *value) {
  double found = 0;
  if (!get_numbers(from, key, 1, 1, &found)) return false;
  char *end;
  const double low = strtod(range + 1, &end), high = strtod(end + 1, &end);
  if (*range == '(' ? found <= low : found < low)
    return refuse(from, key, "%s is %g, and must be %s %g", key, found, *range == '(' ? "above" : "at least", low);
  if (*end == ')' ? found >= high : found > high)
    return refuse(from, key, "%s is %g, and must be %s %g", key, found, *end == ')' ? "below" : "at most", high);
  *value = found;
  return true;
}

bool get_word(section *from, const char *key, const char *words, int *index, const char **rest) {
  const char *text;
  if (!get_text(from, key, &text)) return false;
  const int length = (int)strcspn(text, rest ? " \t" : "");
  const match best = nearest_word(words, text, length);
  if (best.distance) return refuse(from, key, "%s = %s: expected one of: %s", key, text, words);
  if (rest) *rest = text + length + strspn(text + length, " \t");
  *index = best.index;
  return true;
}

bool get_switch(section *from, const char *key, bool *on) {
  int index = 0;
  if (!get_word(from, key, "no yes false true off on 0 1", &index, NULL)) return false;
  *on = index % 2;
  return true;
}
