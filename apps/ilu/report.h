/* What a run says about a system: as JSON, and from that as text. */
#ifndef ILU_REPORT_H
#define ILU_REPORT_H

#include <stdio.h>

#include "common/json.h"
#include "problem.h"

json_t *report_result(const weft_ilu_result *result);

/* All ranks call it, since sizes are those of the whole system. `ilu`, `error` and `times` may be NULL. */
json_t *report_system(const problem *system, const weft_ilu *ilu, const weft_ilu_result *result, const char *error,
                      json_t *times);

void report_print(FILE *stream, const json_t *report, const request *asked, const weft_device *device);

#endif
