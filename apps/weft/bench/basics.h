/* The tool's own cases for --bench: memory, arithmetic, launches and the algorithms. */
#ifndef TOOL_BENCH_BASICS_H
#define TOOL_BENCH_BASICS_H

#include "common/benchmark.h"

bool run_basics(benchmark *bench);

#define UNWRITTEN INFINITY /* what the output holds at first */
enum { SORTED_PART = 4 };  /* of the capacity */

/* The buffers that all cases share, and the present case. */
typedef struct {
  weft_stream *stream;
  weft_module *module;
  weft_type real;
  benchmark_size size;
  long capacity;                       /* elements in each buffer */
  weft_buffer *first, *second, *flags; /* as kernels/bench/inputs.h has them */
  weft_buffer *out, *words;
  void *pinned;
  weft_graph *graph;

  const struct basic_case *chosen;
  benchmark_case timed;
  char problem[64];
  long count; /* of the elements of `out` that it writes */
  long side;
  bool has_failed; /* for a `run` that waits, which clears the stream's failure */

  /* How far a check has come. */
  long next_compared, cursor, found;
  double sum, last_key;
  uint32_t last_value;
} workbench;

typedef struct basic_case {
  const char *name;
  void (*prepare)(workbench *on); /* sets the count, the problem and the work of one run */
  void (*run)(workbench *on);
  double (*expected)(workbench *on, long index); /* an element of `out`; it is called with rising indices */
  double tolerance;                              /* in units of the last place */
  void (*reset)(workbench *on);                  /* optional */
  bool (*check)(workbench *on);                  /* optional, in place of check_output */
  bool has_one_size;
} basic_case;

/* Each list ends with {0}. */
extern const basic_case kernel_cases[], runtime_cases[];

/* For `prepare`: takes that many elements, and counts `arrays` of them as read or written. */
void use_elements(workbench *on, long count, double arrays);

/* The first `count` elements of a buffer. */
static inline weft_span used(const workbench *on, weft_buffer *buffer) {
  return weft_slice(buffer, 0, (size_t)on->count);
}

static inline weft_kernel *kernel_of(const workbench *on, const char *name) {
  return weft_module_kernel(on->module, name);
}

/* Reads `out` in pieces, and `words` too if `with_words`. It stops at the first element that `accepts` does not. */
bool walk_output(workbench *on, bool with_words,
                 bool (*accepts)(workbench *on, long index, double value, uint32_t word));

/* Whether every element was written, and some thousands of them, evenly spread, are as `expected`. */
bool check_output(workbench *on);

#define FUNCTION static inline
#include "kernels/bench/inputs.h"

#endif
