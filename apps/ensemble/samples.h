/* Writes every sample as its batch ends, so that a file can be larger than the memory. */
#ifndef ENSEMBLE_SAMPLES_H
#define ENSEMBLE_SAMPLES_H

#include "batch.h"
#include "common/output.h"

typedef struct {
  const char *results_path; /* .npy, or else CSV */
  const char *inputs_path;  /* .npy; each may be NULL */

  output *results_file, *inputs_file;   /* rank 0's */
  double *inputs, *results, *end_times; /* a batch's rows, one after another */
  int *outcomes;
} sample_writer;

bool samples_open(sample_writer *writer, const batch *part);
bool samples_add(sample_writer *writer, const batch *part);

/* Completes the files if `wanted`, and frees the writer. Gives whether they were written. */
bool samples_close(sample_writer *writer, bool wanted);

#endif
