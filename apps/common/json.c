/* Builds and prints JSON documents. */
#include "json.h"

#include <math.h>
#include <string.h>

#include "program.h"
#include "progress.h"

json_t *json_from_real(double value) { return isfinite(value) ? json_real(value) : json_null(); }

json_t *json_from_reals(const double *values, size_t count) {
  json_t *array = json_array();
  for (size_t i = 0; i < count; i++) {
    if (json_array_append_new(array, json_from_real(values[i])) == 0) continue;
    json_decref(array);
    return NULL;
  }
  return array;
}

json_t *json_from_text(const char *text) {
  if (!text) return json_null();
  json_t *string = json_string(text);
  if (string) return string;
  char *plain = strdup(text);
  for (char *c = plain; c && *c; c++)
    if (*c & 0x80) *c = '?';
  string = json_string(plain);
  free(plain);
  return string;
}

bool print_json(json_t *document) {
  if (!document) return complain("cannot build the JSON document");
  progress_erase();
  const bool printed = is_silent() || (json_dumpf(document, stdout, JSON_INDENT(2)) == 0 && putchar('\n') != EOF);
  json_decref(document);
  return printed || complain("cannot write the JSON document");
}
