/* The residuals of the systems that a run solves: as a progress bar, a CSV file and a plot. */
#ifndef ILU_HISTORY_H
#define ILU_HISTORY_H

#include <stdbool.h>
#include <stddef.h>

typedef struct {
  char *name;
  size_t count, capacities[2];
  double *iterations, *residuals;
  bool is_incomplete; /* memory ran out */
} history;

/* The monitor of weft_ilu_settings; its context is a history. The bar's unit is a factor of ten in the residual. */
void history_note(void *context, double iterations, double residual);

/* Either path may be NULL. A function that fails has said why. */
bool history_save(const history *systems, size_t count, const char *table_path, const char *plot_path);
void history_free(history *systems, size_t count);

#endif
