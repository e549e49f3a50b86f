/* Reads decimal numbers with strtod's result at several times its speed. */
#ifndef ILU_DECIMAL_H
#define ILU_DECIMAL_H

/* Reads the number at the start of a text, with E or Fortran's D before its exponent. Gives where it ends, or NULL if
 * there is none or it is beyond the range of f64. */
const char *scan_decimal(const char *text, double *value);

/* Writes a number as "%.16e" does, but perhaps for the last digit, so that it reads back exactly. Gives the length. */
enum { DECIMAL_BYTES = 32 };
int print_decimal(double value, char text[DECIMAL_BYTES]);

#endif
