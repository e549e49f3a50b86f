/* One rank's part of a linear system, on the host and on the device. All ranks make each call. A function that fails
 * has said why. */
#ifndef ILU_PROBLEM_H
#define ILU_PROBLEM_H

#include "neighbours.h"
#include "request.h"

typedef struct {
  weft_stream *stream;
  char *name;
  block_matrix a;
  neighbours others;
  bool has_new_pattern;
  double read_seconds;
  weft_buffer *values, *b, *x;
} problem;

/* Replaces the system by the request's next one, and keeps the buffers if the pattern stays. */
bool problem_load(problem *system, const request *asked, size_t index);

/* Once a system is loaded, only its pattern is needed on the host. */
void problem_free_host_values(problem *system);

/* NULL after a failure, which weft_ilu_error has and nobody has printed. */
weft_ilu *problem_analyse(const problem *system, const weft_ilu_options *options);

/* Solves from x = 0. */
weft_ilu_status problem_solve(const problem *system, weft_ilu *ilu, const weft_ilu_settings *settings,
                              weft_ilu_result *result);

bool problem_save(const problem *system, const char *path);

/* The outcome of the library's latest call on all ranks together, given this rank's. After a failure `error` gets its
 * cause, with rows counted as in a file, for the caller to free. It is false, and has complained, only if no later
 * system could be solved either. */
bool problem_agree(const problem *system, weft_ilu_status mine, char **error);

/* Call it before the device is closed, which frees the buffers. */
void problem_free(problem *system);

#endif
