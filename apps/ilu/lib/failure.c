/* Each thread's latest failure, and host memory that reports its own. */
#include "failure.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { PAGE = 4096, HUGE_BYTES = 2 << 20 };

static _Thread_local weft_ilu_failure latest = {WEFT_ILU_OK, NO_ROW, ""};
static _Thread_local char latest_text[2048];

weft_ilu_failure weft_ilu_error(void) { return latest; }

void weft_ilu_record(weft_ilu_status status, int32_t row, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(latest_text, sizeof latest_text, format, arguments);
  va_end(arguments);
  latest = (weft_ilu_failure){status, row, latest_text};
}

void *weft_ilu_allocate(size_t count, size_t size, bool cleared) {
  char *memory = cleared ? calloc(count + 1, size) : reallocarray(NULL, count + 1, size);
  if (!memory) weft_ilu_record(WEFT_ILU_RUNTIME_FAILED, NO_ROW, "the host has no memory left");
  /* Faults on small pages would take as long as the analysis itself. */
  if (memory && cleared && count * size >= HUGE_BYTES)
    madvise(memory + -(uintptr_t)memory % PAGE, (count * size - PAGE) / PAGE * PAGE, MADV_HUGEPAGE);
  return memory;
}
