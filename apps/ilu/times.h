/* The table of times for each schedule. */
#ifndef ILU_TIMES_H
#define ILU_TIMES_H

#include <stdio.h>

#include "common/json.h"
#include "problem.h"

/* An array with an object for each schedule that was asked for and that the device allows. NULL after a failure, which
 * it has printed. It overwrites x. */
json_t *times_measure(const problem *system, const request *asked);

void times_print(FILE *stream, const json_t *times);

#endif
