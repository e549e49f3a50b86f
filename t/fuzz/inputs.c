/* weft-ensemble's reader of NAME=SOURCE, for words like those of a command line or a model's DEFAULTS. */
#include <math.h>
#include <string.h>

#include "ensemble/model.h"
#include "fuzz.h"

static void check_settled(const model *system, int64_t samples) {
  REQUIRE(samples >= 1 && samples <= 1e15);
  for (const source *from = system->sources; from < system->sources + system->names.count; from++) {
    REQUIRE(isfinite(from->numbers[0]) && isfinite(from->numbers[1]));
    if (from->kind == SOURCE_SWEEP) REQUIRE(from->count >= 1 && from->stride >= 1);
    if (from->kind == SOURCE_COLUMN) REQUIRE(from->count >= samples);
  }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static const char columns[] = "a,b\n1,2\n3,4\n";
  char declared[] = "a, b, c", *text = strndup((const char *)data, size);
  model system = {.name = "fuzzed"};
  fuzz_file("t", (const uint8_t *)columns, strlen(columns));
  REQUIRE(text && parse_names(declared, &system.names) && (system.sources = calloc(3, sizeof *system.sources)));
  /* Columns come from the fuzzer's own folder alone. */
  bool taken = !strchr(text, '/') && !strcasestr(text, "csv:-");
  for (char *rest = text; taken && rest;) taken = model_assign(&system, strsep(&rest, " "));
  int64_t samples = 0;
  if (taken && model_settle(&system, &samples)) check_settled(&system, samples);
  model_free(&system);
  free(text);
  return 0;
}
