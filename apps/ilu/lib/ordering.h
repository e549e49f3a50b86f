/* A checked pattern, without its ghosts, in the order in which its rows are eliminated. */
#ifndef ILU_ORDERING_H
#define ILU_ORDERING_H

#include "failure.h"

typedef struct {
  int32_t rows, colours;
  const int32_t *starts, *columns;
  const int32_t *ends;   /* of each row's entries: starts + 1, unless the row has ghosts */
  int32_t *diagonals;    /* each row's diagonal entry */
  int32_t *natural_ends; /* NULL without ghosts */
  /* These are NULL in natural order, where `starts` and `columns` are the caller's. */
  int32_t *natural_rows, *natural_entries, *own_starts, *own_columns;
} ordered_pattern;

/* Free the result after a failure too. */
bool weft_ilu_order(ordered_pattern *ordered, const weft_ilu_pattern *pattern, weft_ilu_ordering ordering);
void weft_ilu_free_order(ordered_pattern *ordered);

/* A stable counting sort: `sorted` gets the numbers 0 to count - 1 by their keys, and starts[key] where each key's
 * begin. `starts` has key_count + 2 elements, all zero. */
void weft_ilu_sort_by_key(int32_t count, const int32_t *keys, int32_t key_count, int32_t *starts, int32_t *sorted);

#endif
