/* weft-ilu's fast reader of numbers, against strtod. */
#include "common/decimal.h"

#include <string.h>

#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  char *text = strndup((const char *)data, size);
  double value;
  const char *end = text ? scan_decimal(text, &value) : NULL;
  if (end) {
    text[end - text] = '\0';
    char *mark = strpbrk(text, "dD");
    if (mark) *mark = 'e';
    REQUIRE(value == strtod(text, NULL));
  }
  free(text);
  return 0;
}
