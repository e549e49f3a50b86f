/* The few operations of MPI that ranks.c and halo.c stand on. They are called only in a job of several ranks. */
#ifndef COMMON_WIRE_H
#define COMMON_WIRE_H

#include "ranks.h"

typedef struct {
  int index, count;
  int node; /* the lowest rank on this one's node */
  int node_index, node_count;
} wire_place;

/* Starts MPI, after which finish() ends the job. It complains if the program was built without. */
bool wire_join(wire_place *place);

/* Whether messages can name the device's memory directly. */
bool wire_reaches(const weft_device *device);

/* Messages between two ranks arrive in order. Their memory is in use until wire_wait, which waits for them all. */
void wire_send(int rank, const void *data, size_t bytes);
void wire_receive(int rank, void *data, size_t bytes);
void wire_wait(void);

void wire_reduce(ranks_operation operation, weft_type type, void *values, size_t count);
void wire_broadcast(void *data, size_t bytes);
void wire_gather(bool within_node, const void *mine, size_t bytes, void *all);

/* counts[r] goes to rank r, and becomes what rank r had for this one. */
void wire_transpose(int64_t *counts);

/* For a failure that a call cannot return: ends the job with this rank's complaint. */
_Noreturn void wire_abandon(void);

#endif
