/* Reads and writes numbers. No program calls setlocale, so the decimal mark is always a point. */
#include "numbers.h"

#include <errno.h>
#include <fenv.h>
#include <float.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "decimal.h"

static bool looks_decimal(const char *text) { return *text && text[strspn(text, "0123456789+-.eE")] == '\0'; }

bool parse_real(const char *text, double *value) {
  double number;
  const char *end = scan_decimal(text, &number);
  if (!end || *end || !looks_decimal(text)) return false;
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
  feclearexcept(FE_INEXACT); /* a whole number is exact, and a fraction must not round to one */
  const long double number = strtold(text, &end);
  if (*end || errno || fetestexcept(FE_INEXACT) || number != truncl(number) || fabsl(number) >= 0x1p63L) return false;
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

/* 10^k is mantissa * 2^(exponent - 124), where the mantissa has 124 bits and an error in its last ten. */
enum { LEAST_POWER = -292, POWERS = 325 - LEAST_POWER };
typedef struct {
  wide mantissa;
  int exponent;
} power;
static power powers_of_ten[POWERS];

static power normalised(power it) {
  while (it.mantissa >> 124) it.mantissa >>= 1, it.exponent++;
  return it;
}

static void make_powers(void) {
  power *one = powers_of_ten - LEAST_POWER;
  *one = (power){(wide)1 << 123, 1};
  for (power *p = one; p + 1 < powers_of_ten + POWERS; p++) p[1] = normalised((power){p->mantissa * 10, p->exponent});
  for (power *p = one; p > powers_of_ten; p--) p[-1] = normalised((power){(p->mantissa << 4) / 10, p->exponent - 4});
}

/* As %g writes a number that has `count` digits, of which the first stands for 10^exponent. */
static void print_digits(char *text, uint64_t digits, int count, int exponent) {
  char room[20], *end = room + sizeof room, *first = end;
  for (; first > end - count; digits /= 100) {
    *--first = (char)('0' + digits % 100 % 10);
    *--first = (char)('0' + digits % 100 / 10);
  }
  first = end - count;
  const bool has_exponent = exponent < -4 || exponent >= count;
  const int whole = has_exponent ? 1 : exponent + 1;
  if (whole > 0)
    text = mempcpy(text, first, whole), first += whole;
  else
    *text++ = '0';
  while (end > first && end[-1] == '0') end--;
  if (end > first) text = mempcpy(mempcpy(text, ".000", whole < 0 ? 1 - whole : 1), first, end - first);
  if (has_exponent) {
    text = mempcpy(text, exponent < 0 ? "e-" : "e+", 2);
    if (abs(exponent) >= 100) *text++ = (char)('0' + abs(exponent) / 100);
    *text++ = (char)('0' + abs(exponent) / 10 % 10);
    *text++ = (char)('0' + abs(exponent) % 10);
  }
  *text = '\0';
}

/* Far above the error of the numbers that show_quickly compares. */
static bool is_close(wide a, wide b) { return a - b + (1 << 24) < 2 << 24; }

/* The text of show's loop in a thirtieth of its time. It gives false for a near tie, which only exact sums can decide.
 */
static bool show_quickly(double value, bool single, char *text) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  if (signbit(value)) *text++ = '-';
  if (value == 0) return strcpy(text, "0");
  if (single ? !isnormal((float)value) : !isnormal(value)) return false;
  pthread_once(&once, make_powers);
  int binary;
  const uint64_t mantissa = (uint64_t)(int64_t)(frexp(fabs(value), &binary) * 0x1p53);

  /* With 64 bits behind the point: the number scaled to 17 or 18 digits, and the distance to its upper neighbour. */
  const int least_exponent = (int)floor((binary - 1) * (M_LN2 / M_LN10));
  const power scale = powers_of_ten[16 - least_exponent - LEAST_POWER];
  const int shift = 124 + DBL_MANT_DIG - 64 - binary - scale.exponent;
  const wide scaled =
      ((scale.mantissa >> 64) * mantissa << (64 - shift)) + ((wide)(uint64_t)scale.mantissa * mantissa >> shift);
  const wide gap = scale.mantissa >> shift << (single ? DBL_MANT_DIG - FLT_MANT_DIG : 0);

  const bool is_longer = scaled >> 64 >= 100000000000000000;
  uint64_t unit = (single ? 100000000000 : 100) * (is_longer ? 10 : 1), limit = single ? 1000000 : 1000000000000000;
  for (int count = single ? FLT_DIG : DBL_DIG; unit; count++, unit /= 10, limit *= 10) {
    const uint64_t below = (uint64_t)(scaled >> 64) / unit;
    const wide whole = (wide)unit << 64, rest = scaled - below * whole;
    const bool rounds_up = 2 * rest > whole;
    /* Below a power of two the numbers lie twice as close. */
    const wide needed = rounds_up ? 2 * (whole - rest) : (mantissa & (mantissa - 1) ? 2 : 4) * rest;
    if (is_close(needed, gap) || (is_close(2 * rest, whole) && whole < 2 * gap)) return false;
    if (needed > gap) continue;
    const bool carries = below + rounds_up == limit;
    print_digits(text, carries ? limit / 10 : below + rounds_up, count, least_exponent + is_longer + carries);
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
