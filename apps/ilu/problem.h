/* One linear system, on the host and on the device. A function that fails has said why. */
#ifndef ILU_PROBLEM_H
#define ILU_PROBLEM_H

#include "matrix.h"
#include "request.h"

typedef struct {
  weft_stream *stream;
  char *name;
  block_matrix a;
  bool has_new_pattern;
  double read_seconds;
  weft_buffer *values, *b, *x;
} problem;

/* Replaces the system by the request's next one, and keeps the buffers if the pattern stays. */
bool problem_load(problem *system, const request *asked, size_t index);

/* NULL after a failure, which weft_ilu_error has and nobody has printed. */
weft_ilu *problem_analyse(const problem *system, const weft_ilu_options *options);

/* Solves from x = 0. */
weft_ilu_status problem_solve(const problem *system, weft_ilu *ilu, const weft_ilu_settings *settings,
                              weft_ilu_result *result);

bool problem_save(const problem *system, const char *path);

/* The library's latest failure, with rows counted as in a file. The caller frees it. */
char *problem_explain(const problem *system);

/* Frees the host's part; the rest goes with the device. */
void problem_free(problem *system);

#endif
