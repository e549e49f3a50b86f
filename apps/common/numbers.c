/* Reads and writes numbers. No program calls setlocale, so the decimal mark is always a point. */
#include "numbers.h"

#include <errno.h>
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool looks_decimal(const char *text) { return *text && text[strspn(text, "0123456789+-.eE")] == '\0'; }

bool parse_real(const char *text, double *value) {
  if (!looks_decimal(text)) return false;
  char *end;
  const double number = strtod(text, &end);
  if (*end || !isfinite(number)) return false;
  *value = number;
  return true;
}

bool parse_integer(const char *text, int64_t *value) {
  if (!looks_decimal(text)) return false;
  char *end;
  errno = 0;
  const long long exact = strtoll(text, &end, 10);
  if (!*end) {
    if (errno == 0) *value = exact;
    return errno == 0;
  }
  const long double number = strtold(text, &end);
  if (*end || errno || number != truncl(number) || fabsl(number) >= 0x1p63L) return false;
  *value = (int64_t)number;
  return true;
}

/* One of `reals` and `integers` is NULL. */
static int parse_list(const char *text, char separator, double *reals, int64_t *integers, int capacity) {
  for (int count = 0; count < capacity; count++) {
    const char *end = strchrnul(text, separator);
    char item[128];
    if (snprintf(item, sizeof item, "%.*s", (int)(end - text), text) >= (int)sizeof item) return 0;
    if ((reals && !parse_real(item, &reals[count])) || (integers && !parse_integer(item, &integers[count]))) return 0;
    if (!*end) return count + 1;
    text = end + 1 + strspn(end + 1, " ");
  }
  return 0;
}

int parse_reals(const char *text, char separator, double *values, int capacity) {
  return parse_list(text, separator, values, NULL, capacity);
}

int parse_integers(const char *text, char separator, int64_t *values, int capacity) {
  return parse_list(text, separator, NULL, values, capacity);
}

static number_text show(double value, bool single) {
  number_text shown = {"nan"}; /* printf would write the sign of a NaN, which differs between devices */
  if (isnan(value)) return shown;
  for (int digits = single ? FLT_DIG : DBL_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
    snprintf(shown.text, sizeof shown.text, "%.*g", digits, value);
    if (digits == DBL_DECIMAL_DIG || (single ? strtof(shown.text, NULL) : strtod(shown.text, NULL)) == value) break;
  }
  return shown;
}

number_text show_real(double value) { return show(value, false); }

number_text show_float(float value) { return show(value, true); }

void spread_reals(double first, double last, double *values, int count) {
  for (int i = 0; i < count; i++) values[i] = i + 1 == count ? last : first + (last - first) * i / (count - 1);
}

int parse_even_reals(const char *text, double *values, int capacity) {
  double span[3];
  if (parse_reals(text, ':', span, 3) != 3) return parse_reals(text, ',', values, capacity);
  if (span[2] < 2 || span[2] > capacity || span[2] != (int)span[2]) return 0;
  spread_reals(span[0], span[1], values, (int)span[2]);
  return (int)span[2];
}
