/* The nodes that several ranks store. After a scatter each has a part of their sums, and all need the whole. */
#ifndef MPM_BORDER_H
#define MPM_BORDER_H

#include "kernels.h"
#include "split.h"

typedef struct border border;

/* The kernels and the split must outlive it. */
border *border_create(weft_stream *stream, const kernel_set *k, const split *cuts, weft_type precision,
                      int most_values);
void border_destroy(border *it);

/* Finds the nodes anew, after a sort. The buffers have each column's first node, and its base. */
bool border_plan(border *it, weft_buffer *firsts, weft_buffer *bases);

/* Sends the components that a scatter added to: the first `values` of the momentum's, and `forces` of the force's. */
bool border_send(border *it, const grid_shape *grid, weft_span sums, int values, int forces);

/* Adds the others' parts. Every rank adds in the same order, so that all decide alike whether a node sticks. */
bool border_add(border *it, const grid_shape *grid, weft_span sums, int values, int forces);

size_t border_bytes_sent(const border *it);

#endif
