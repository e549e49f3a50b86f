/* The runtime's readers: a module's options and sweep on the first line, then a kernel file with its #include lines. */
#include "core/core.h"
#include "fuzz.h"

static void read_sweep(const char *text) {
  char options[WEFT_SWEEP_BYTES];
  const size_t count = weft_sweep(text, 0, NULL, 0);
  const size_t again = count ? weft_sweep(text, count - 1, options, sizeof options) : 0;
  REQUIRE(again == count || again == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  char *options = strndup((const char *)data, size), *text = options;
  strsep(&text, "\n");
  read_sweep(options);
  /* No name may lead out of the fuzzer's folder. */
  if (text && !strchr(options, '/') && !strstr(options, "..") && !strstr(text, "..") && !strstr(text, "\"/") &&
      !strstr(text, "</")) {
    static const weft_prelude prelude;
    const weft_target target = {.backend = &weft_cpu_backend};
    const weft_file files[] = {{"a", text, NULL}, {"b", "#pragma once\n#include \"a\"\n", NULL}, {0}};
    weft_source source;
    if (weft_source_create(&target, &prelude, files, files, options, &source) == WEFT_OK)
      for (weft_lines at = {.next = source.text, .file = ""}; weft_next_line(&at);) REQUIRE(at.length >= 0);
    free((void *)source.text);
  }
  free(options);
  return 0;
}
