/* Strict conversions between numbers and text. These print nothing: the caller knows the place to name. */
#ifndef COMMON_NUMBERS_H
#define COMMON_NUMBERS_H

#include <stdbool.h>
#include <stdint.h>

/* The whole text must be one finite decimal number: no spaces, units, hexadecimal, "nan" or "inf". */
bool parse_real(const char *text, double *value);

/* Likewise, and whole. "1e9" and "2.0" are whole. */
bool parse_integer(const char *text, int64_t *value);

/* Lists such as "6:20", "1,2,3" or "640x480". Each returns the count, or 0 if an item is bad or there are too many. */
int parse_reals(const char *text, char separator, double *values, int capacity);
int parse_integers(const char *text, char separator, int64_t *values, int capacity);

/* A list with commas, or "FIRST:LAST:COUNT" for at least two evenly spaced numbers, which spread_reals gives. */
int parse_even_reals(const char *text, double *values, int capacity);
void spread_reals(double first, double last, double *values, int count);

/* Short text that reads back as exactly the same number: printf("%s", show_real(x).text). */
typedef struct {
  char text[32];
} number_text;
number_text show_real(double value);
number_text show_float(float value);

#endif
