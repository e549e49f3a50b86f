/* A program as one of a job's ranks, under mpirun or srun. Started without those it is a job of one rank, where the
 * same calls work and MPI is never started.
 *
 * Every rank makes the same calls in the same order, from the main thread, unless a call says otherwise. Rank 0 writes
 * the files and standard output; on the others notify, print_json and the progress bar print nothing.
 *
 * A rank that fails complains and goes on to finish(false). That, or its next call here, ends the whole job with one
 * message, so these calls return only if they succeeded. A failure that all ranks know of, and that should leave rank 0
 * time to write, is rank 0's alone to report: the others call finish(true). Stop on ranks_any(interrupted()). */
#ifndef COMMON_RANKS_H
#define COMMON_RANKS_H

#include <jansson.h>
#include <weft.h>

/* The first call of main. It ends the process if the job cannot be formed. */
void ranks_start(int argc, char **argv);

/* Any rank may ask these at any time. */
int rank_index(void);
int rank_count(void);
int ranks_on_node(void); /* that share this one's memory, itself included */
static inline bool rank_is_first(void) { return rank_index() == 0; }

/* weft_device_open, but a spec without a number gives each of a node's ranks its own device while there are enough, and
 * CPU ranks divide the cores that they share. It complains if it fails. */
weft_device *ranks_open_device(const char *spec);

/* How the work was split, for the "ranks" of --json: an array with each rank's node, device, threads and `amount`,
 * under the name `unit` ("atoms", "rays"). Only rank 0's is complete. */
json_t *ranks_json(const weft_device *device, const char *unit, int64_t amount);

/* ---- The split: `total` things in `parts` runs whose lengths differ by at most one. No call is shared. ---- */

/* Where a part starts; for part == parts that is `total`. */
int64_t split_start(int64_t total, int parts, int part);
int split_owner(int64_t total, int parts, int64_t thing);

/* Fills starts[0..parts] so that the runs weigh about the same. A run may be empty. */
void split_by_weight(const double *weights, int64_t total, int parts, int64_t *starts);

/* ---- Host data ---- */

typedef enum { RANKS_SUM, RANKS_MIN, RANKS_MAX } ranks_operation;

/* Element by element and in place; every rank gets the result. The type is any number's. */
void ranks_reduce(ranks_operation operation, weft_type type, void *values, size_t count);
bool ranks_any(bool mine);

/* The sum over the lower ranks. `total`, unless NULL, gets the sum over all. */
int64_t ranks_sum_before(int64_t mine, int64_t *total);

/* Rank 0's bytes to all. */
void ranks_broadcast(void *data, size_t bytes);

/* Every rank gets each rank's few bytes, in order. */
void ranks_gather(const void *mine, size_t bytes, void *all);

/* Moves records of `size` bytes. The first counts[0] go to rank 0, the next counts[1] to rank 1, and so on. Returns
 * those that came, in the order of their senders, for the caller to free, and leaves in `counts` how many came from
 * each. It complains and returns NULL for want of memory. */
void *ranks_deal(const void *records, size_t size, int64_t *counts);

/* Output without a rank that holds it all: on rank 0, `take` gets every rank's records in order, a few megabytes at a
 * time. The result is false, on rank 0, once `take` has failed. */
bool ranks_funnel(const void *records, size_t size, size_t count,
                  bool (*take)(void *context, const void *records, size_t count), void *context);

#endif
