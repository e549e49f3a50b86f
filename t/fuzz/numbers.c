/* The numbers, lists, shapes and sweeps of command lines. */
#include "common/numbers.h"

#include <math.h>
#include <string.h>
#include <weft.h>

#include "fuzz.h"

enum { CAPACITY = 8 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  char *text = strndup((const char *)data, size), options[WEFT_SWEEP_BYTES];
  double real, again, reals[CAPACITY];
  int64_t integers[CAPACITY];
  REQUIRE(text);
  if (parse_real(text, &real)) REQUIRE(parse_real(show_real(real).text, &again) && again == real);
  if (parse_integer(text, integers)) REQUIRE(parse_real(text, &real) && real == (double)integers[0]);
  REQUIRE(parse_integers(text, 'x', integers, CAPACITY) <= CAPACITY);
  for (int i = parse_even_reals(text, reals, CAPACITY); i-- > 0;) REQUIRE(isfinite(reals[i]));
  const size_t combinations = weft_sweep(text, 0, NULL, 0);
  if (combinations && weft_sweep(text, combinations - 1, options, sizeof options))
    REQUIRE(strlen(options) < sizeof options);
  free(text);
  return 0;
}
