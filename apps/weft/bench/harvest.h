/* Turns what a program's --bench printed, and how it ended, into entries of a device's results. */
#ifndef TOOL_BENCH_HARVEST_H
#define TOOL_BENCH_HARVEST_H

#include "company.h"
#include "sheet.h"

/* What one process was asked to run. */
typedef struct {
  const char *program, *precision;
  benchmark_size size;
} portion;

/* Adds its results, and one for the process itself if they do not explain how it ended. */
void harvest(json_t *device, const portion *asked, const member *process);

/* Adds an entry for a process that was not started. */
void harvest_nothing(json_t *device, const portion *asked, const char *reason);

/* Whether it failed in a way that other processes can cause: they take memory, and some GPUs admit only one. */
bool may_have_been_crowded(const member *process);

#endif
