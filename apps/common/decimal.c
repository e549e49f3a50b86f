/* Where the digits and the power of ten are both exact, one rounded operation gives the right result (Clinger, 1990).
 * All else goes to strtod. */
#include "decimal.h"

#include <float.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { EXACT_DIGITS = 19, EXACT_POWER = 22, EXACT_LONG_POWER = 27 };

static const double powers[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11,
                                1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

static bool is_digit(char c) { return c >= '0' && c <= '9'; }

static const char *add_digits(const char *at, uint64_t *digits) {
  uint64_t sum = *digits;
  for (; is_digit(*at); at++) sum = sum * 10 + (uint64_t)(*at - '0');
  *digits = sum;
  return at;
}

static bool convert_quickly(uint64_t digits, long exponent, double *value) {
  const long size = labs(exponent);
  if (digits >> DBL_MANT_DIG == 0 && size <= EXACT_POWER) {
    *value = exponent < 0 ? (double)digits / powers[size] : (double)digits * powers[size];
    return true;
  }
  if (LDBL_MANT_DIG != 64 || size > EXACT_LONG_POWER) return false;
  /* With 64 bits the result is rounded twice, which is harmless unless the first rounding lands on a tie. */
  const long double power = (long double)powers[size / 2] * powers[size - size / 2];
  const long double wide = exponent < 0 ? (long double)digits / power : (long double)digits * power;
  *value = (double)wide;
  const long double mirrored = wide + (wide - *value);
  return wide == *value || (double)mirrored != mirrored;
}

static bool convert_slowly(const char *text, const char *end, double *value) {
  const char *mark = text + strspn(text, "+-.0123456789");
  const bool is_fortran = mark < end && (*mark | 0x20) == 'd';
  char *copy = is_fortran ? strndup(text, (size_t)(end - text)) : NULL;
  if (is_fortran && !copy) return false;
  if (copy) copy[mark - text] = 'e';
  *value = strtod(copy ? copy : text, NULL);
  free(copy);
  return isfinite(*value);
}

const char *scan_decimal(const char *text, double *value) {
  const char *first = text + (*text == '-' || *text == '+');
  uint64_t digits = 0;
  const char *at = add_digits(first, &digits);
  long count = at - first, exponent = 0;
  if (*at == '.') {
    const char *fraction = at + 1;
    at = add_digits(fraction, &digits);
    count += at - fraction;
    exponent = fraction - at;
  }
  if (count == 0) return NULL;
  for (const char *zero = first; count > EXACT_DIGITS && (*zero == '0' || *zero == '.'); zero++) count -= *zero == '0';
  bool is_plain = count <= EXACT_DIGITS;
  if ((*at | 0x20) == 'e' || (*at | 0x20) == 'd') {
    const bool is_negative = at[1] == '-';
    const char *start = at + 1 + (is_negative || at[1] == '+');
    uint64_t size = 0;
    if ((at = add_digits(start, &size)) == start) return NULL;
    is_plain &= at - start < 9;
    if (is_plain) exponent += is_negative ? -(long)size : (long)size;
  }
  if (!is_plain || !convert_quickly(digits, exponent, value)) return convert_slowly(text, at, value) ? at : NULL;
  *value = copysign(*value, *text == '-' ? -1 : 1);
  return at;
}
