/* What `weft check` has found, and its two ways of looking. */
#ifndef TOOL_FINDINGS_H
#define TOOL_FINDINGS_H

#include "job.h"

typedef struct {
  char *place; /* file:line */
  char *text;
} finding;

typedef struct {
  finding *items;
  size_t count, capacity;
  bool may_hang;    /* running the kernel is not safe */
  bool groups_talk; /* the module uses load_acquire */
} findings;

/* Takes over both strings, and drops a finding that is known already. */
bool findings_add(findings *found, char *place, char *text);

/* Reads the syntax tree of all the file's kernels, for what is not portable. */
bool inspect_source(findings *found, const char *path, const char *options);

/* Runs one kernel in a simulator, which watches its memory. */
bool simulate(findings *found, job *work, bool optimises);

/* The same for every kernel that a command launches. Its output goes to standard error. */
bool simulate_program(findings *found, const char *const *words, bool optimises);

#endif
