/* The buffers that weft-ensemble's host code and its kernels share.
 *
 * A batch's inputs and results are rows of `capacity` samples: a row for each initial value and then each parameter,
 * and a row for each state at each time. */
#ifndef ENSEMBLE_LAYOUT_H
#define ENSEMBLE_LAYOUT_H

/* A sample's outcome is status + STATUS_CODES * steps. */
enum { STATUS_CODES = 8 };

/* A row is summarised in segments of this many samples, which the host combines in their order. Ranks take turns at the
 * segments. */
enum { SEGMENT = 4096 };

/* What a segment gives: how many finite values, a value near their mean, and the sums of the differences from that. */
enum { MOMENT_COUNT, MOMENT_CENTRE, MOMENT_FIRST, MOMENT_SECOND, MOMENT_FIELDS };

/* Its tally is a count for each status, and then its steps. */
enum { TALLY_STEPS = STATUS_CODES, TALLY_FIELDS };

#endif
