/* The reader of .npy files: what it accepts must come back the same after it is written. */
#include "common/npy.h"

#include <string.h>

#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  const char *path = fuzz_file("input.npy", data, size);
  const weft_type types[] = {WEFT_U8, WEFT_I16, WEFT_F32, WEFT_F64, weft_struct_type(16)};
  for (size_t i = 0; i < sizeof types / sizeof *types; i++) {
    npy_array array, again;
    if (!npy_read(path, types[i], "x", &array)) continue;
    const size_t bytes = npy_count(&array) * weft_type_size(types[i]);
    FILE *copy = fopen("copy.npy", "we");
    REQUIRE(copy && bytes < size);
    npy_write_header(copy, &array);
    REQUIRE(fwrite(array.data, 1, bytes, copy) == bytes && fclose(copy) == 0);
    REQUIRE(npy_read("copy.npy", types[i], "x", &again) && again.rank == array.rank);
    REQUIRE(memcmp(again.shape, array.shape, (size_t)array.rank * sizeof *array.shape) == 0);
    REQUIRE(memcmp(again.data, array.data, bytes) == 0);
    free(array.data);
    free(again.data);
  }
  return 0;
}
