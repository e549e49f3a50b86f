/* Records the library's failures for weft_ilu_error. Each function here that fails gives false or NULL. */
#ifndef ILU_FAILURE_H
#define ILU_FAILURE_H

#include "../weft-ilu.h"

enum { NO_ROW = -1 };

__attribute__((format(printf, 3, 4))) void weft_ilu_record(weft_ilu_status status, int32_t row, const char *format,
                                                           ...);
#define ilu_fail(...) (weft_ilu_record(__VA_ARGS__), ilu_false())
#define ilu_refuse(...) ilu_fail(WEFT_ILU_INVALID, NO_ROW, __VA_ARGS__)
static inline bool ilu_false(void) { return false; }

/* Pass on the failure of one of Weft's calls. */
static inline bool ilu_ran(weft_status status) {
  return status == WEFT_OK ||
         ilu_fail(status == WEFT_INVALID ? WEFT_ILU_INVALID : WEFT_ILU_RUNTIME_FAILED, NO_ROW, "%s", weft_error());
}
/* The same in a call that waits, and so must not leave the failure in the stream. */
static inline bool ilu_queued(weft_stream *stream, weft_status status) {
  if (ilu_ran(status)) return true;
  weft_stream_wait(stream);
  return false;
}
static inline bool ilu_made(const void *handle) { return handle || (ilu_ran(weft_error_status()) && ilu_false()); }

/* What a public call returns. */
static inline weft_ilu_status ilu_status(bool succeeded) { return succeeded ? WEFT_ILU_OK : weft_ilu_error().status; }

/* Host memory, for free(). ilu_allocate clears it; ilu_reserve is for room of which little may be used. */
void *weft_ilu_allocate(size_t count, size_t size, bool cleared);
#define ilu_allocate(pointer, count) (((pointer) = weft_ilu_allocate(count, sizeof *(pointer), true)) != NULL)
#define ilu_reserve(pointer, count) (((pointer) = weft_ilu_allocate(count, sizeof *(pointer), false)) != NULL)

#endif
