/* The only file that calls MPI. No call blocks, so that rank 0 hears of another's failure wherever it waits. */
#include "wire.h"

#include <dlfcn.h>
#include <errno.h>
#include <mpi.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "interrupt.h"
#include "program.h"

enum { DATA_TAG, FAILURE_TAG, MOST_BYTES = 1 << 30 /* MPI counts in int */ };

/* A wait spins, then yields to the ranks that may share its core, then sleeps. */
static const double SPIN_SECONDS = 10e-6, YIELD_SECONDS = 5e-3;

/* A failed rank speaks for itself if rank 0 has not listened for this long; each a little later than the one before. */
static const double PATIENCE_SECONDS = 10, TURN_SECONDS = 0.05;

typedef struct {
  int status;
  char text[COMPLAINT_BYTES];
} failure;

static struct {
  int index;
  MPI_Comm node;
  MPI_Request *requests;
  size_t count, capacity;
  MPI_Request listener; /* rank 0's, for `heard` */
  failure heard;
} job;

static _Noreturn void abort_job(int status, int rank, const char *text) {
  if (text) fprintf(stderr, "%s: rank %d: %s\n", program_invocation_short_name, rank, text);
  scratch_remove_all();
  fflush(stdout);
  usleep(100000); /* a launcher drops the output that it has not passed on yet */
  MPI_Abort(MPI_COMM_WORLD, status);
  _exit(status);
}

static _Noreturn void fail_job(int status) {
  if (job.index == 0) abort_job(status, 0, NULL);
  failure mine = {.status = status};
  snprintf(mine.text, sizeof mine.text, "%s", first_complaint() ? first_complaint() : "failed");
  MPI_Request request;
  MPI_Isend(&mine, sizeof mine, MPI_BYTE, 0, FAILURE_TAG, MPI_COMM_WORLD, &request);
  const double until = seconds_now() + PATIENCE_SECONDS + TURN_SECONDS * job.index;
  for (int sent; seconds_now() < until; usleep(1000)) MPI_Test(&request, &sent, MPI_STATUS_IGNORE);
  abort_job(status, job.index, mine.text);
}

void wire_abandon(void) { fail_job(EXIT_FAILED); }

/* A rank that has failed may have skipped a call, so its next one would meet the wrong partner. */
static MPI_Request *new_request(void) {
  if (first_complaint() || !reserve(&job.requests, &job.capacity, job.count + 1, sizeof(MPI_Request))) wire_abandon();
  return &job.requests[job.count++];
}

static void listen_for_failure(void) {
  int has_failed = 0;
  MPI_Status source;
  if (job.index == 0) MPI_Test(&job.listener, &has_failed, &source);
  if (has_failed) abort_job(job.heard.status, source.MPI_SOURCE, first_complaint() ? NULL : job.heard.text);
}

void wire_wait(void) {
  const double start = seconds_now();
  for (size_t next = 0; next < job.count;) {
    int done;
    MPI_Test(&job.requests[next], &done, MPI_STATUS_IGNORE);
    next += done != 0;
    const double waited = done ? 0 : seconds_now() - start;
    if (waited < SPIN_SECONDS) continue;
    listen_for_failure();
    if (waited < YIELD_SECONDS)
      sched_yield();
    else
      usleep(50);
  }
  job.count = 0;
}

static void end_job(int status) {
  if (status != EXIT_DONE) fail_job(status);
  MPI_Ibarrier(MPI_COMM_WORLD, new_request());
  wire_wait();
  if (job.index == 0) MPI_Cancel(&job.listener);
  if (job.index == 0) MPI_Wait(&job.listener, MPI_STATUS_IGNORE);
  MPI_Comm_free(&job.node);
  MPI_Finalize();
  free(job.requests);
}

bool wire_join(wire_place *place) {
  int threading;
  MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &threading);
  MPI_Comm_rank(MPI_COMM_WORLD, &place->index);
  MPI_Comm_size(MPI_COMM_WORLD, &place->count);
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, place->index, MPI_INFO_NULL, &job.node);
  MPI_Comm_rank(job.node, &place->node_index);
  MPI_Comm_size(job.node, &place->node_count);
  MPI_Allreduce(&place->index, &place->node, 1, MPI_INT, MPI_MIN, job.node);
  job.index = place->index;
  if (job.index == 0)
    MPI_Irecv(&job.heard, sizeof job.heard, MPI_BYTE, MPI_ANY_SOURCE, FAILURE_TAG, MPI_COMM_WORLD, &job.listener);
  become_rank(job.index, end_job);
  return threading >= MPI_THREAD_FUNNELED || complain("this MPI does not allow a program to have threads");
}

/* Open MPI and MPICH each have a query for the kinds of device that they know. Before version 5, Open MPI's tells only
 * how it was built, and not whether the support is switched on. */
bool wire_reaches(const weft_device *device) {
#if defined OMPI_MAJOR_VERSION && OMPI_MAJOR_VERSION < 5
  (void)device;
  return false;
#else
  const char *kind = weft_device_traits(device)->info.backend;
#ifdef OMPI_MAJOR_VERSION
  if (strcmp(kind, "hip") == 0) kind = "rocm"; /* the one query that is not named as the backend is */
#endif
  char name[64];
  snprintf(name, sizeof name, "MPIX_Query_%s_support", kind);
  int (*query)(void) = (int (*)(void))dlsym(RTLD_DEFAULT, name);
  return query && query();
#endif
}

static int piece_of(size_t bytes, size_t done) { return bytes - done < MOST_BYTES ? (int)(bytes - done) : MOST_BYTES; }

void wire_send(int rank, const void *data, size_t bytes) {
  for (size_t at = 0; at < bytes; at += MOST_BYTES)
    MPI_Isend((const char *)data + at, piece_of(bytes, at), MPI_BYTE, rank, DATA_TAG, MPI_COMM_WORLD, new_request());
}

void wire_receive(int rank, void *data, size_t bytes) {
  for (size_t at = 0; at < bytes; at += MOST_BYTES)
    MPI_Irecv((char *)data + at, piece_of(bytes, at), MPI_BYTE, rank, DATA_TAG, MPI_COMM_WORLD, new_request());
}

void wire_reduce(ranks_operation operation, weft_type type, void *values, size_t count) {
  const MPI_Op operations[] = {[RANKS_SUM] = MPI_SUM, [RANKS_MIN] = MPI_MIN, [RANKS_MAX] = MPI_MAX};
  const MPI_Datatype types[] = {
      [WEFT_I8] = MPI_INT8_T,   [WEFT_U8] = MPI_UINT8_T,   [WEFT_I16] = MPI_INT16_T, [WEFT_U16] = MPI_UINT16_T,
      [WEFT_I32] = MPI_INT32_T, [WEFT_U32] = MPI_UINT32_T, [WEFT_I64] = MPI_INT64_T, [WEFT_U64] = MPI_UINT64_T,
      [WEFT_F32] = MPI_FLOAT,   [WEFT_F64] = MPI_DOUBLE};
  const size_t size = weft_type_size(type), bytes = count * size;
  for (size_t at = 0; at < bytes; at += MOST_BYTES)
    MPI_Iallreduce(MPI_IN_PLACE, (char *)values + at, piece_of(bytes, at) / (int)size, types[type],
                   operations[operation], MPI_COMM_WORLD, new_request());
  wire_wait();
}

void wire_broadcast(void *data, size_t bytes) {
  for (size_t at = 0; at < bytes; at += MOST_BYTES)
    MPI_Ibcast((char *)data + at, piece_of(bytes, at), MPI_BYTE, 0, MPI_COMM_WORLD, new_request());
  wire_wait();
}

void wire_gather(bool within_node, const void *mine, size_t bytes, void *all) {
  MPI_Iallgather(mine, (int)bytes, MPI_BYTE, all, (int)bytes, MPI_BYTE, within_node ? job.node : MPI_COMM_WORLD,
                 new_request());
  wire_wait();
}

void wire_transpose(int64_t *counts) {
  MPI_Ialltoall(MPI_IN_PLACE, 1, MPI_INT64_T, counts, 1, MPI_INT64_T, MPI_COMM_WORLD, new_request());
  wire_wait();
}
