/* Narrows and widens reals on their way to and from a device. */
#include "reals.h"

#include <stdlib.h>
#include <string.h>

#include "program.h"

bool write_reals(weft_stream *stream, weft_span to, const double *values) {
  if (weft_buffer_type(to.buffer) != WEFT_F32)
    return weft_write(stream, to, values, to.count * sizeof *values) == WEFT_OK || complain_weft();
  float *narrow = allocate(to.count, sizeof *narrow);
  if (!narrow) return false;
  for (size_t i = 0; i < to.count; i++) narrow[i] = (float)values[i];
  const bool written = weft_write(stream, to, narrow, to.count * sizeof *narrow) == WEFT_OK || complain_weft();
  free(narrow);
  return written;
}

bool read_reals(weft_stream *stream, weft_span from, double *values) {
  const bool single = weft_buffer_type(from.buffer) == WEFT_F32;
  if (weft_read(stream, from, values, from.count * (single ? sizeof(float) : sizeof(double))) != WEFT_OK)
    return complain_weft();
  /* Widened in place, from the end, where a double covers only floats that have been read. */
  for (size_t i = single ? from.count : 0; i-- > 0;) {
    float narrow;
    memcpy(&narrow, (const char *)values + i * sizeof narrow, sizeof narrow);
    values[i] = narrow;
  }
  return true;
}
