/* The reader of the names in a model's STATES and PARAMETERS. */
#include "common/names.h"

#include <string.h>

#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  char *text = strndup((const char *)data, size);
  name_list names = {0};
  parse_names(text, &names);
  REQUIRE(names.count <= MOST_NAMES);
  for (size_t i = 0; i < names.count; i++) {
    char *assignment;
    REQUIRE(asprintf(&assignment, "%s=1", names.items[i]) > 0 && find_assigned(&names, assignment, "it") == (int)i);
    free(assignment);
  }
  free_names(&names);
  free(text);
  return 0;
}
