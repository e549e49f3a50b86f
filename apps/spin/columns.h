/* The columns of the `output` file, and their format. */
#ifndef SPIN_COLUMNS_H
#define SPIN_COLUMNS_H

#include <stdio.h>

#include "statistics.h"

typedef struct {
  int64_t step;
  double temperature, field;
  const tally *tallies;
} row;

/* The column that an `output:` keyword names, or -1. */
int column_find(const char *keyword);

/* Prints a line of values, or if `values` is NULL of names. An empty list prints nothing. */
void columns_print(FILE *out, const model *system, const column_list *list, const row *values);

#endif
