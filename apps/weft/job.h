/* What `run` and `compare` are asked to do: a kernel, its range and its arguments, apart from any device. */
#ifndef TOOL_JOB_H
#define TOOL_JOB_H

#include "common/npy.h"
#include "source.h"

typedef struct {
  const char *text; /* NAME=VALUE */
  char *name;
  weft_access access;
  npy_array array; /* a buffer's first contents, or a struct */
  weft_arg value;  /* for a VALUE parameter */
} argument;

typedef struct {
  const char *path, *kernel;
  char *options;
  weft_extent range;
  int64_t seed, repeat;
  text_list saves; /* NAME=FILE */
  command_line line;
  bool uses_stdout;    /* for JSON or an array, so that all else must go to standard error */
  argument *arguments; /* in the order of the kernel's parameters; NULL until job_bind */
  size_t count;
  double array_bytes;
} job;

static inline bool is_written(const argument *given) {
  return given->access == WEFT_OUT || given->access == WEFT_INOUT;
}

/* Parses a command whose summary, example and own options are in `command`. `repeat` is the default of --repeat. Call
 * job_free whatever the result. */
bool job_parse(job *work, command_spec command, int64_t repeat, int argc, char **argv);

/* Matches the NAME=VALUE words to a kernel's parameters, and reads or makes their arrays. */
bool job_bind(job *work, const weft_signature *signature);

/* Writes the files that --save asks for. `results` has an array for each parameter that the kernel writes. */
bool job_save(const job *work, const npy_array *results);

/* What a launch moves if it touches each buffer once: an INOUT counts twice. */
double job_bytes(const job *work);

void job_free(job *work);

#endif
