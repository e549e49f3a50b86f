/* The statistics of a finished run, as text, CSV, JSON and a plot. */
#ifndef ENSEMBLE_REPORT_H
#define ENSEMBLE_REPORT_H

#include <stdio.h>

#include "statistics.h"

/* A table of the times from `first_time` on. */
void report_text(FILE *stream, const ensemble *run, const statistics *found, size_t first_time);
bool report_csv(const char *path, const ensemble *run, const statistics *found);
bool report_json(const ensemble *run, const statistics *found, const batch *part); /* on every rank */

/* The mean and the band between the outermost quantiles, or of one deviation; of one state, or of all for -1. */
bool report_plot(const char *path, const ensemble *run, const statistics *found, int state);

/* Whether no sample failed. If some did it says how. */
bool report_failures(const ensemble *run, const statistics *found);

#endif
