/* Takes wire.c's place in a build without MPI. No job of several ranks forms, so only wire_join is ever called. */
#include <stdlib.h>

#include "program.h"
#include "wire.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters, readability-non-const-parameter) */

bool wire_join(wire_place *place) {
  return complain("this program was built without MPI, so it cannot run as several ranks; with WEFT_MPI=0 each process "
                  "does the whole work");
}

bool wire_reaches(const weft_device *device) { abort(); }
void wire_send(int rank, const void *data, size_t bytes) { abort(); }
void wire_receive(int rank, void *data, size_t bytes) { abort(); }
void wire_wait(void) { abort(); }
void wire_reduce(ranks_operation operation, weft_type type, void *values, size_t count) { abort(); }
void wire_broadcast(void *data, size_t bytes) { abort(); }
void wire_gather(bool within_node, const void *mine, size_t bytes, void *all) { abort(); }
void wire_transpose(int64_t *counts) { abort(); }
void wire_abandon(void) { abort(); }

/* NOLINTEND(misc-unused-parameters, readability-non-const-parameter) */
