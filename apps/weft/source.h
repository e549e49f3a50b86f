/* The options that say how a file of kernels is compiled. */
#ifndef TOOL_SOURCE_H
#define TOOL_SOURCE_H

#include "common/options.h"

typedef struct {
  text_list defines, folders;
  bool fast_math;
  option_spec table[4];
} source_options;

/* The table that fills `source`, to include in a command's own. */
const option_spec *source_table(source_options *source);

/* What was parsed, as weft_module_load takes it. It frees the lists, and the caller frees the result. */
char *source_finish(source_options *source);

#endif
