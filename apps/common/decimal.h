/* Reads decimal numbers with strtod's result at several times its speed. */
#ifndef COMMON_DECIMAL_H
#define COMMON_DECIMAL_H

/* Reads the number at the start of a text, with E or Fortran's D before its exponent. Gives where it ends, or NULL if
 * there is none or it is beyond the range of f64. */
const char *scan_decimal(const char *text, double *value);

#endif
