/* Reads the JSON of `weft bench`, lines up its results by case, and finds each device's roofline. */
#include "sheet.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/text.h"

static const char FORMAT[] = "weft-bench";
const char *const outcome_names[] = {"right", "wrong", "failed", "crashed", "hung", "skipped", NULL};
/* Not the sum, whose one buffer fits a large server's cache. */
const char *const roofline_cases[] = {"multiply-add", "copy", "triad", NULL};

static bool same(const char *a, const char *b) { return strcmp(a, b) == 0; }

/* "" if there is none. Control characters, which could drive a terminal, become spaces. */
static const char *text_at(json_t *object, const char *key) {
  json_t *value = json_object_get(object, key);
  char *plain = json_is_string(value) ? format_text("%s", json_string_value(value)) : NULL;
  if (!plain) return "";
  for (unsigned char *c = (unsigned char *)plain; *c; c++) {
    if (c[0] == 0xc2 && c[1] < 0xa0) c[0] = c[1] = ' ';
    if (*c < ' ' || *c == 0x7f) *c = ' ';
  }
  const bool is_plain = same(plain, json_string_value(value)) || json_string_set(value, plain) == 0;
  free(plain);
  return is_plain ? json_string_value(value) : "";
}

/* What is absent or null is 0. The bounds keep every ratio of two figures finite. */
static bool read_amount(json_t *object, const char *key, double *amount) {
  const json_t *value = json_object_get(object, key);
  *amount = json_number_value(value);
  return (!value || json_is_null(value) || json_is_number(value)) &&
         (*amount == 0 || (*amount > 1e-30 && *amount < 1e30));
}

const char *result_parse(result *to, json_t *entry) {
  *to = (result){text_at(entry, "program"), text_at(entry, "name"),    text_at(entry, "precision"),
                 text_at(entry, "size"),    text_at(entry, "problem"), text_at(entry, "variant"),
                 text_at(entry, "unit"),    text_at(entry, "reason"),  .status = RIGHT};
  while (outcome_names[to->status] && !same(outcome_names[to->status], text_at(entry, "status"))) to->status++;
  if (!outcome_names[to->status]) return "has no known status";
  if (!*to->program || !*to->name) return "has no program or no name";
  if (!read_amount(entry, "seconds", &to->seconds) || !read_amount(entry, "spread", &to->spread) ||
      !read_amount(entry, "bytes", &to->bytes) || !read_amount(entry, "operations", &to->operations) ||
      !read_amount(entry, "items", &to->items))
    return "has a figure that is negative, out of range or no number";
  if (to->status != RIGHT || to->seconds == 0) to->seconds = NAN;
  return NULL;
}

/* ---- Rows ---- */

/* A case that never ran has no problem, and stands with any. */
static bool is_same_case(const result *a, const result *b) {
  return same(a->name, b->name) && same(a->program, b->program) && same(a->precision, b->precision) &&
         same(a->size, b->size) && (!*a->problem || !*b->problem || same(a->problem, b->problem));
}

const sheet_row *sheet_find(const sheet *all, const result *like) {
  for (size_t i = 0; i < all->row_count; i++)
    if (is_same_case(all->rows[i].key, like)) return &all->rows[i];
  return NULL;
}

/* After the last row of the same case, or else of the same program, or else of all. */
static size_t place_for(const sheet *all, const result *it) {
  size_t after_program = all->row_count, after_case = 0;
  for (size_t i = 0; i < all->row_count; i++) {
    if (!same(all->rows[i].key->program, it->program)) continue;
    after_program = i + 1;
    if (same(all->rows[i].key->name, it->name)) after_case = i + 1;
  }
  return after_case ? after_case : after_program;
}

static bool enter(sheet *all, const result *it, const char *origin) {
  sheet_row *row = (sheet_row *)sheet_find(all, it);
  if (!row) {
    if (all->row_count == MOST_CASES) return complain("%s: there are more than %d cases", origin, MOST_CASES);
    if (!reserve(&all->rows, &all->row_capacity, all->row_count + 1, sizeof *row)) return false;
    const size_t place = place_for(all, it);
    row = &all->rows[place];
    memmove(row + 1, row, (all->row_count++ - place) * sizeof *row);
    *row = (sheet_row){.key = it};
  }
  const result **cell = &row->cells[all->column_count - 1];
  if (*cell) return complain("%s: a device has two results for %s of %s", origin, it->name, it->program);
  if (!*row->key->problem) row->key = it;
  *cell = it;
  return true;
}

/* ---- The roofline ---- */

static void raise_roofline(column *device, const result *it) {
  if (!is_timed(it) || !same(it->program, "weft") || !same(it->size, "large")) return;
  double *peak = same(it->precision, "f32") ? &device->peak_f32 : &device->peak_f64;
  if (same(it->name, roofline_cases[0])) *peak = it->operations / it->seconds;
  for (int i = 1; roofline_cases[i]; i++)
    if (same(it->name, roofline_cases[i])) device->bandwidth = fmax(device->bandwidth, it->bytes / it->seconds);
}

static double memory_seconds(const column *device, const result *it) {
  return it->bytes ? it->bytes / device->bandwidth : 0;
}

static double arithmetic_seconds(const column *device, const result *it) {
  return it->operations ? it->operations / (same(it->precision, "f32") ? device->peak_f32 : device->peak_f64) : 0;
}

double roofline_share(const column *device, const result *it) {
  const double least = fmax(memory_seconds(device, it), arithmetic_seconds(device, it));
  return least > 0 && isfinite(least) ? least / it->seconds : NAN;
}

figure_text show_main_rate(const column *device, const result *it) {
  if (it->items) return show_rate(it->items / it->seconds, it->unit);
  if (arithmetic_seconds(device, it) > memory_seconds(device, it))
    return show_rate(it->operations / it->seconds, "FLOP");
  return it->bytes ? show_rate(it->bytes / it->seconds, "B") : (figure_text){""};
}

/* ---- Sheets ---- */

bool sheet_add(sheet *all, json_t *device, const char *origin) {
  if (!all->devices) all->devices = json_array();
  if (json_array_append_new(all->devices, device) != 0) return complain("there is no memory left");
  if (all->column_count == MOST_DEVICES) return complain("%s: there are more than %d devices", origin, MOST_DEVICES);
  json_t *results = json_object_get(device, "results");
  column *added = &all->columns[all->column_count++];
  *added = (column){text_at(device, "machine"),
                    text_at(device, "date"),
                    text_at(device, "spec"),
                    text_at(device, "name"),
                    .units = (int)json_integer_value(json_object_get(device, "units")),
                    .portable = json_is_true(json_object_get(device, "portable"))};
  if (!*added->spec || !json_is_array(results)) return complain("%s: a device has no spec or no results", origin);
  if (!(added->results = allocate(json_array_size(results), sizeof *added->results))) return false;
  while (added->count < json_array_size(results)) {
    result *it = &added->results[added->count];
    const char *fault = result_parse(it, json_array_get(results, added->count++));
    if (fault) return complain("%s: result %zu of %s %s", origin, added->count, added->spec, fault);
    if (!enter(all, it, origin)) return false;
    raise_roofline(added, it);
  }
  return true;
}

static bool add_document(sheet *all, json_t *document, const char *path) {
  json_t *devices = json_object_get(document, "devices");
  const json_int_t version = json_integer_value(json_object_get(document, "version"));
  if (!same(text_at(document, "format"), FORMAT)) return complain("%s does not hold results of 'weft bench'", path);
  if (version != BENCHMARK_VERSION)
    return complain("%s has version %lld of the format, and this program reads %d", path, version, BENCHMARK_VERSION);
  if (!json_array_size(devices)) return complain("%s has no devices", path);
  for (size_t i = 0; i < json_array_size(devices); i++)
    if (!sheet_add(all, json_incref(json_array_get(devices, i)), path)) return false;
  return true;
}

bool sheet_read(sheet *all, const char *path) {
  char *text = read_text(path, NULL);
  if (!text) return false;
  json_error_t error;
  json_t *document = json_loads(text, 0, &error);
  const bool done =
      document ? add_document(all, document, path) : complain("%s, line %d: %s", path, error.line, error.text);
  json_decref(document);
  free(text);
  return done;
}

json_t *sheet_json(const sheet *all) {
  return json_pack("{s:s s:i s:O}", "format", FORMAT, "version", BENCHMARK_VERSION, "devices", all->devices);
}

bool sheet_all_right(const sheet *all) {
  for (const column *device = all->columns; device < all->columns + all->column_count; device++)
    for (size_t i = 0; i < device->count; i++)
      if (device->results[i].status != RIGHT && device->results[i].status != SKIPPED) return false;
  return true;
}

void sheet_free(sheet *all) {
  for (size_t i = 0; i < all->column_count; i++) free(all->columns[i].results);
  free(all->rows);
  json_decref(all->devices);
}
