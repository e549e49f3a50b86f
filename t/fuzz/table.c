/* The reader of CSV files. */
#include "common/table.h"

#include <math.h>

#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  table *read = table_read(fuzz_file("input.csv", data, size), (const char *[]){"x", NULL});
  if (!read) return 0;
  REQUIRE(table_find(read, "x") >= 0);
  for (size_t row = 0; row < table_rows(read); row++)
    for (size_t column = 0; column < table_columns(read); column++) REQUIRE(table_cell(read, row, column));
  double *numbers = table_numbers(read, "x");
  for (size_t row = 0; numbers && row < table_rows(read); row++) REQUIRE(isfinite(numbers[row]));
  free(numbers);
  table_free(read);
  return 0;
}
