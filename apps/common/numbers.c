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

typedef unsigned __int128 wide;

/* Writes digits / 10^decimals without trailing zeros. */
static void print_fixed(char *text, uint64_t digits, int decimals) {
  for (; decimals > 0 && digits % 10 == 0; decimals--) digits /= 10;
  char backwards[24];
  int count = 0;
  for (; digits || count <= decimals; digits /= 10) backwards[count++] = (char)('0' + digits % 10);
  while (count--) {
    *text++ = backwards[count];
    if (count && count == decimals) *text++ = '.';
  }
  *text = '\0';
}

/* The text of show's loop in a tenth of its time, by exact integers, for most numbers that %g gives no exponent. */
static bool show_quickly(double value, bool single, char *text) {
  const double size = fabs(value);
  if (!(size >= 1e-4 && size < (single ? 1e5 : 1e14))) return false;
  int exponent;
  const uint64_t mantissa = (uint64_t)ldexp(frexp(size, &exponent), DBL_MANT_DIG);
  if (!(mantissa & (mantissa - 1))) return false; /* below a power of two the numbers lie closer */

  /* exact / 2^shift is the number times 10^decimals, with 17 digits, and gap / 2^shift the distance to its neighbours.
   */
  int decimals = 0, shift = DBL_MANT_DIG - exponent;
  wide exact = mantissa, gap = single ? 1 << (DBL_MANT_DIG - FLT_MANT_DIG) : 1;
  for (; exact >> shift < 10000000000000000; decimals++, shift--) exact *= 5, gap *= 5;
  for (uint64_t unit = single ? 100000000000 : 100, dropped = single ? 11 : 2; unit; unit /= 10, dropped--) {
    const uint64_t below = (uint64_t)(exact >> shift) / unit;
    const wide whole = (wide)unit << shift, rest = exact - below * whole;
    const wide distance = 2 * rest < whole ? rest : whole - rest;
    if (2 * distance > gap) continue;
    if (2 * distance == gap || 2 * distance == whole) return false; /* a tie */
    if (value < 0) *text++ = '-';
    print_fixed(text, below + (2 * rest > whole), decimals - (int)dropped);
    return true;
  }
  return false;
}

static number_text show(double value, bool single) {
  number_text shown = {"nan"}; /* printf would write the sign of a NaN, which differs between devices */
  if (isnan(value) || show_quickly(value, single, shown.text)) return shown;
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
