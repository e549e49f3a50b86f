/* The readers of text files, and of the numbers and lists on their lines and on command lines. */
#include "common/text.h"

#include <string.h>

#include "common/numbers.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  char *text = read_text(fuzz_file("input.txt", data, size), &size);
  REQUIRE(!text || (strlen(text) == size && !strchr(text, '\r')));
  for (char *rest = text, *line; text && (line = next_line(&rest));) {
    double real, again, reals[8];
    int64_t whole, wholes[8];
    line = trim(line);
    if (parse_real(line, &real)) REQUIRE(parse_real(show_real(real).text, &again) && again == real);
    if (parse_integer(line, &whole)) REQUIRE(parse_real(line, &real) && real == (double)whole);
    REQUIRE(parse_even_reals(line, reals, 8) <= 8 && parse_integers(line, 'x', wholes, 8) <= 8);
  }
  free(text);
  return 0;
}
