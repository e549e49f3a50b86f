/* What the command line asks for. */
#ifndef ILU_REQUEST_H
#define ILU_REQUEST_H

#include "common/options.h"
#include "weft-ilu.h"

typedef struct {
  command_line line;
  size_t count; /* of systems: the operands, or the one grid */
  int64_t grid[3], block;
  text_list rhs, outputs;
  const char *history, *plot;
  bool times;
  bool uses_stdout; /* for a file, so that the summary goes to standard error */
  weft_ilu_options options;
  weft_ilu_settings settings;
} request;

/* Indexed by the library's enumerations. */
extern const char *const method_names[], *const schedule_names[], *const solver_names[];

/* Exits after wrong usage. False if an output could not be written. Free the request either way. */
bool request_parse(request *asked, int argc, char **argv);
void request_free(request *asked);

#endif
