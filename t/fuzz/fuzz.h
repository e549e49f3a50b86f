/* What the fuzzers share. Each is one file for libFuzzer, with seeds in seeds/NAME/; docs/developing.md has the rest.
 */
#ifndef FUZZ_H
#define FUZZ_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* A property that must hold for every input. */
#define REQUIRE(condition) ((condition) ? (void)0 : abort())

/* Writes a file in the fuzzer's working folder, which is its own, and returns the name. */
static inline const char *fuzz_file(const char *name, const uint8_t *data, size_t size) {
  FILE *file = fopen(name, "we");
  REQUIRE(file && fwrite(data, 1, size, file) == size && fclose(file) == 0);
  return name;
}

#endif
