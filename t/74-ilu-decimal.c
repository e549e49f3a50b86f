/* The fast reader of numbers gives strtod's bits. */
#include "common/decimal.h"
#include "harness.h"

static void check_text(const char *text) {
  double got;
  char *end;
  const double wanted = strtod(text, &end);
  if (scan_decimal(text, &got) != end || got != wanted || signbit(got) != signbit(wanted))
    FAIL("%s is %a, not %a", text, got, wanted);
}

static void numbers_of_every_length_and_size(void) {
  char text[80];
  for (int turn = 0; turn < 400000; turn++) {
    const double value = random_between(-1, 1) * pow(10, (double)random_below(60) - 30);
    snprintf(text, sizeof text, turn % 4 ? "%.*e" : "%.*f", (int)random_below(23), value);
    check_text(text);
  }
}

/* Rounding twice goes wrong only here. */
static void numbers_next_to_a_tie(void) {
  char text[80];
  for (int turn = 0; turn < 200000; turn++) {
    const double low = turn % 8 ? random_between(1e-3, 1e3) : nextafter(ldexp(1, (int)random_below(60) - 20), 0);
    snprintf(text, sizeof text, "%.18Le", ((long double)low + nextafter(low, INFINITY)) / 2);
    check_text(text);
  }
}

static void the_edges(void) {
  const char *texts[] = {"0",
                         "-0.0",
                         "5.",
                         ".5",
                         "+1",
                         "9007199254740993",
                         "18446744073709551617",
                         "4.9e-324",
                         "1e-999",
                         "0e99999999999999999999",
                         "1.7976931348623157e308",
                         "1e23",
                         "0.000000000000000000000012345"};
  for (size_t k = 0; k < LENGTH(texts); k++) check_text(texts[k]);
  double value;
  CHECK(scan_decimal("1.5D+02", &value) && value == 150);
  CHECK(scan_decimal("-1.5d-200", &value) && value == -1.5e-200);
  const char *wrong[] = {"", ".", "-", "e5", "1e", "1e+", "nan", "inf", "1e309", "1e18446744073709551617"};
  for (size_t k = 0; k < LENGTH(wrong); k++) CHECK(!scan_decimal(wrong[k], &value));
}

TEST_MAIN(TEST_ON("cpu", numbers_of_every_length_and_size), TEST_ON("cpu", numbers_next_to_a_tie),
          TEST_ON("cpu", the_edges))
