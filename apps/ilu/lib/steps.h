/* Queues the parts of a solve. The stream keeps the failure of a launch for the next wait. With peers these calls also
 * wait for the device and call the hooks, and give false if that fails. */
#ifndef ILU_STEPS_H
#define ILU_STEPS_H

#include "space.h"

/* Records what the schedule replays, unless that was done before. */
bool weft_ilu_record_steps(krylov_space *space);

/* From the caller's x to the solver's scaled one, and back. */
bool weft_ilu_queue_entry(const krylov_space *space, weft_span b, weft_span x);
void weft_ilu_queue_exit(const krylov_space *space, weft_span x);

/* A cycle starts with the true residual. `column` counts GMRES's earlier iterations in it. */
bool weft_ilu_queue_cycle_start(const krylov_space *space, weft_span b);
bool weft_ilu_queue_iteration(const krylov_space *space, int column);
void weft_ilu_queue_cycle_end(const krylov_space *space);

/* The peers' hook. Without peers the numbers are their own sums. */
bool weft_ilu_sum(const weft_ilu_peers *peers, double *numbers, int count);

#endif
