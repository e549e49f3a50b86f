/* The reader of CSV files. */
#include "common/table.h"

#include <math.h>
#include <string.h>

#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  const char *path = fuzz_file("input.csv", data, size), *const names[] = {"x", NULL};
  table *read = table_read(path, names), *scanned = table_scan(path, names);
  REQUIRE(!read == !scanned);
  if (!read) return 0;
  REQUIRE(table_find(read, "x") >= 0 && table_rows(scanned) == table_rows(read));
  for (size_t row = 0; row < table_rows(read); row++) {
    REQUIRE(table_seek(scanned, row));
    for (size_t column = 0; column < table_columns(read); column++)
      REQUIRE(strcmp(table_cell(read, row, column), table_cell(scanned, row, column)) == 0);
  }
  table_free(scanned);
  double *numbers = table_numbers(read, "x");
  for (size_t row = 0; numbers && row < table_rows(read); row++) REQUIRE(isfinite(numbers[row]));
  free(numbers);
  table_free(read);
  return 0;
}
