/* Collects what a command and all its descendants write to one path, however often they open it. */
#ifndef TOOL_FUNNEL_H
#define TOOL_FUNNEL_H

#include "external.h"

typedef struct {
  char path[48];
  nameless_file kept; /* all that was written */
  bool was_opened;
  int pipe;
} funnel;

bool funnel_open(funnel *it);
void funnel_close(funnel *it);

/* As run_external, with the command's standard output on standard error. */
bool funnel_run(funnel *it, const char *purpose, const char *const *words);

#endif
