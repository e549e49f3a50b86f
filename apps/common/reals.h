/* Copies between the host's doubles and a span of either real type. */
#ifndef COMMON_REALS_H
#define COMMON_REALS_H

#include <weft.h>

bool write_reals(weft_stream *stream, weft_span to, const double *values);
bool read_reals(weft_stream *stream, weft_span from, double *values);

#endif
