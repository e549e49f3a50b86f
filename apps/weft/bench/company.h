/* Runs several programs' --bench at once. They start, compile, set up and check side by side, and each times its cases
 * while all the others wait. */
#ifndef TOOL_BENCH_COMPANY_H
#define TOOL_BENCH_COMPANY_H

#include "../external.h"

typedef struct {
  const char *words[24]; /* the command, which has --turns; it ends with NULL */
  nameless_file output, errors;
  bool timed_out; /* or was stopped by an interrupt of this process */
  int status;     /* as from waitpid */

  pid_t process; /* 0 once it has ended */
  int socket;
} member;

/* Each member starts as zeros and its words. One that neither ends nor reaches its next turn within `timeout` seconds
 * is killed. This fails only if a program does not start. Either way, company_free follows. */
bool company_run(member *members, size_t count, double timeout);
void company_free(member *members, size_t count);

#endif
