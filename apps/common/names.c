/* Fetches the text of a user's declarations from a module, and makes a list of names of it. */
#include "names.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "numbers.h"
#include "program.h"
#include "text.h"

enum { TEXT_BYTES = 1 << 14 };

char *read_kernel_text(weft_stream *stream, weft_module *module, const char *kernel) {
  char *text = allocate(TEXT_BYTES + 1, 1);
  if (!text) return NULL;
  weft_buffer *buffer = weft_buffer_create(weft_stream_device(stream), WEFT_U8, TEXT_BYTES);
  weft_launch(stream, weft_module_kernel(module, kernel), weft_range(TEXT_BYTES), buffer);
  const bool read = (weft_read(stream, buffer, text, TEXT_BYTES) == WEFT_OK || complain_weft()) &&
                    (!text[TEXT_BYTES - 1] || complain("a list of names is longer than %d bytes", TEXT_BYTES - 1));
  weft_buffer_destroy(buffer);
  if (read) return text;
  free(text);
  return NULL;
}

/* Takes the name over. */
static bool add_name(name_list *names, char *name) {
  bool added = name &&
               (names->count < MOST_NAMES || complain("%s: a file can name at most %d quantities", name, MOST_NAMES)) &&
               reserve(&names->items, &names->capacity, names->count + 1, sizeof *names->items);
  for (size_t i = 0; added && i < names->count; i++)
    if (strcmp(names->items[i], name) == 0) added = complain("two quantities have the name %s", name);
  if (added)
    names->items[names->count++] = name;
  else
    free(name);
  return added;
}

static bool add_declared(name_list *names, char *declared) {
  char *rest = declared;
  const char *name = trim(strsep(&rest, "["));
  if (!*name || strpbrk(name, "*()= ")) return complain("'%s' is not a plain name", name);
  if (!rest) return add_name(names, format_text("%s", name));
  const char *length = trim(strsep(&rest, "]"));
  int64_t count;
  /* After a 0 the compiler would read it as octal. */
  if (!rest || *trim(rest) || *length == '0' || !parse_integer(length, &count))
    return complain("the array %s needs one length, written as a decimal number", name);
  for (int64_t i = 0; i < count; i++)
    if (!add_name(names, format_text("%s%ld", name, (long)i))) return false;
  return true;
}

bool parse_names(char *text, name_list *names) {
  while (text && *text)
    if (!add_declared(names, strsep(&text, ","))) return false;
  return true;
}

bool read_names(weft_stream *stream, weft_module *module, const char *kernel, name_list *names) {
  char *text = read_kernel_text(stream, module, kernel);
  const bool read = text && parse_names(text, names);
  free(text);
  return read;
}

void free_names(name_list *names) {
  for (size_t i = 0; i < names->count; i++) free(names->items[i]);
  free(names->items);
  *names = (name_list){0};
}

int find_assigned(const name_list *names, const char *assignment, const char *owner) {
  const size_t length = strcspn(assignment, "=");
  char known[400] = "";
  for (size_t i = 0; i < names->count; i++) {
    if (assignment[length] && strlen(names->items[i]) == length && !strncmp(names->items[i], assignment, length))
      return (int)i;
    snprintf(known + strlen(known), sizeof known - strlen(known), "%s%s", i ? ", " : "", names->items[i]);
  }
  if (assignment[length])
    report_failure("%s: %s has no %.*s; it has %s", assignment, owner, (int)length, assignment,
                   *known ? known : "no parameters");
  else
    report_failure("%s: expected NAME=VALUE", assignment);
  return -1;
}
