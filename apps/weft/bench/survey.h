/* Runs the --bench of each installed program on this machine's devices. */
#ifndef TOOL_BENCH_SURVEY_H
#define TOOL_BENCH_SURVEY_H

#include "sheet.h"

extern const char *const bench_programs[]; /* "weft", "weft-spin" and so on, and NULL */

typedef struct {
  const char *devices; /* specs with commas between them, or NULL for all */
  const char *machine;
  text_list programs; /* none for all */
  int size;           /* a benchmark_size, or -1 for the usual ones */
  int precision;      /* 0 for f32, 1 for f64, or -1 for both */
  bool full, portable;
  double scale;
  double seconds, timeout; /* for a case, and for a process to reach its next one */
  int64_t jobs;            /* processes at once, or 0 for as many as the cores and the memory allow */
} survey_plan;

/* Adds a column for each device. What goes wrong on a device is a result, and no failure of this call. After an
 * interrupt it adds what it has. */
bool survey_run(sheet *all, const survey_plan *plan);

#endif
