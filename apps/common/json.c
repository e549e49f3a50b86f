/* Builds and prints JSON documents. */
#include "json.h"

#include <math.h>
#include <stdlib.h>

#include "program.h"
#include "progress.h"

static void *allocate_for_json(size_t size) { return allocate(1, size); }

__attribute__((constructor)) static void watch_allocations(void) { json_set_alloc_funcs(allocate_for_json, free); }

bool json_is_whole(const json_t *document) {
  return !memory_ran_short() && (document || complain("cannot build the JSON document"));
}

json_t *json_from_real(double value) { return isfinite(value) ? json_real(value) : json_null(); }

json_t *json_from_reals(const double *values, size_t count) {
  json_t *array = json_array();
  for (size_t i = 0; i < count; i++) json_array_append_new(array, json_from_real(values[i]));
  return array;
}

json_t *json_from_text(const char *text) {
  if (!text) return json_null();
  json_t *string = json_string(text);
  if (string) return string;
  char *plain = format_text("%s", text);
  for (char *c = plain; c && *c; c++)
    if (*c & 0x80) *c = '?';
  string = json_string(plain);
  free(plain);
  return string;
}

bool print_json(json_t *document) {
  progress_erase();
  const bool printed = json_is_whole(document) &&
                       (is_silent() || (json_dumpf(document, stdout, JSON_INDENT(2)) == 0 && putchar('\n') != EOF) ||
                        complain("cannot write the JSON document"));
  json_decref(document);
  return printed;
}
