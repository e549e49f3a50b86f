/* Block ILU(0) and DILU on any Weft device, with BiCGSTAB and GMRES. Link with `pkg-config --libs weft-ilu`.
 *
 *   weft_ilu *ilu = weft_ilu_create(stream, &pattern, NULL);    once for a pattern
 *   weft_ilu_update(ilu, weft_whole(values));                   whenever the values change
 *   weft_ilu_solve(ilu, weft_whole(b), weft_whole(x), NULL, &result);    or weft_ilu_apply, in a solver of your own
 *
 * Values and vectors are device buffers in natural order; weft_buffer_wrap and weft_stream_wrap adopt a program's own.
 * All work goes into the stream that the handle was created with. One thread at a time may use a handle.
 *
 * Several processes can each hold some rows of one system: see weft_ilu_pattern and weft_ilu_peers. */
#ifndef WEFT_ILU_H
#define WEFT_ILU_H

#include <weft.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { WEFT_ILU_MAX_BLOCK = 6, WEFT_ILU_MAX_ROWS = 1 << 29, WEFT_ILU_MAX_RESTART = 1000 };

typedef struct weft_ilu weft_ilu;

/* ---- Errors ---- */

typedef enum {
  WEFT_ILU_OK,
  WEFT_ILU_INVALID,          /* the call's arguments are wrong */
  WEFT_ILU_RUNTIME_FAILED,   /* no memory, or a call of Weft failed */
  WEFT_ILU_MISSING_DIAGONAL, /* a row of the pattern has no diagonal block */
  WEFT_ILU_SINGULAR,         /* a diagonal block of the factors is singular or not finite */
  WEFT_ILU_BREAKDOWN,        /* the solver met a zero divisor or a value that is not finite */
  WEFT_ILU_NOT_CONVERGED,    /* the iterations ran out, or the true residual stopped falling */
  WEFT_ILU_PEER_FAILED       /* another process could not begin the solve */
} weft_ilu_status;

typedef struct {
  weft_ilu_status status;
  int32_t row; /* the block row at fault, from 0; or -1 */
  const char *text;
} weft_ilu_failure;

/* The calling thread's latest failure in this library. The text is valid until its next one. A call that is given the
 * NULL of a failed weft_ilu_create fails too and keeps the failure. A call that ran out of memory, or whose launch
 * failed, leaks nothing and can be made again. After weft_ilu_apply the stream has that failure too, until its next
 * wait. */
WEFT_API weft_ilu_failure weft_ilu_error(void);

/* ---- The preconditioner ---- */

/* Block CSR on the host, counted from 0. The columns of each row ascend and include the diagonal.
 *
 * A process that holds part of a system numbers its own rows first, and then its ghosts: the rows of others that its
 * columns name. Blocks in those columns belong to A but not to the preconditioner, which makes that block Jacobi. */
typedef struct {
  int32_t rows;           /* block rows, without ghosts; 0 is legal */
  int32_t block;          /* 1 to WEFT_ILU_MAX_BLOCK */
  const int32_t *starts;  /* rows + 1 */
  const int32_t *columns; /* starts[rows], each below rows + ghosts */
  int32_t ghosts;
  int32_t outgoing;             /* how many rows go to other processes in an exchange */
  const int32_t *outgoing_rows; /* those rows, in any order; one that goes to two processes is listed twice */
} weft_ilu_pattern;

typedef enum { WEFT_ILU_ILU0, WEFT_ILU_DILU } weft_ilu_method;
typedef enum { WEFT_ILU_NATURAL, WEFT_ILU_MULTICOLOUR } weft_ilu_ordering;

typedef enum {
  WEFT_ILU_FULL,  /* the factors have the precision of the values */
  WEFT_ILU_F32,   /* all are f32 */
  WEFT_ILU_MIXED, /* f32, but for the diagonal blocks */
} weft_ilu_storage;

typedef enum {
  WEFT_ILU_FASTEST, /* WEFT_ILU_SINGLE where the device allows it, else WEFT_ILU_GRAPH */
  WEFT_ILU_LEVELS,  /* a launch for each level */
  WEFT_ILU_GRAPH,   /* the same launches, replayed as a graph */
  WEFT_ILU_SINGLE   /* one launch a sweep; it needs the trait groups_can_wait */
} weft_ilu_schedule;

typedef enum {
  WEFT_ILU_FITTING, /* wide on a GPU, else serial */
  WEFT_ILU_SERIAL,  /* one item solves all rows of a tile */
  WEFT_ILU_WIDE     /* an item for each row */
} weft_ilu_shape;

/* Zero is each field's default. */
typedef struct {
  weft_ilu_method method;
  weft_ilu_ordering ordering;
  weft_ilu_storage storage;
  weft_ilu_schedule schedule;
  weft_type precision;  /* of values and vectors: WEFT_F64, the default, or WEFT_F32 */
  weft_ilu_shape shape; /* this and the next are for tuning, and change the results by rounding at most */
  int32_t tile_rows;    /* the most rows that one group solves */
} weft_ilu_options;

/* What WEFT_ILU_FASTEST stands for. The device allows that schedule and those listed before it. */
WEFT_API weft_ilu_schedule weft_ilu_fastest_schedule(const weft_device *device);

/* Analyses a pattern, whose arrays are the caller's again on return. `options` may be NULL. Gives NULL on failure. */
WEFT_API weft_ilu *weft_ilu_create(weft_stream *stream, const weft_ilu_pattern *pattern,
                                   const weft_ilu_options *options);

/* Call it before the stream is destroyed or the device closed. NULL does nothing. */
WEFT_API void weft_ilu_destroy(weft_ilu *ilu);

/* Factorises a matrix, and waits for that. `values` holds the blocks in the pattern's order, each by rows. They are not
 * copied: weft_ilu_solve reads them again, while weft_ilu_apply does not. After a failure those two calls are refused
 * until an update succeeds. */
WEFT_API weft_ilu_status weft_ilu_update(weft_ilu *ilu, weft_span values);

/* Queues z = M^-1 r, for vectors that do not overlap. It does not wait, and can be recorded in a graph. */
WEFT_API weft_ilu_status weft_ilu_apply(weft_ilu *ilu, weft_span r, weft_span z);

typedef struct {
  weft_ilu_options options;    /* with the defaults resolved */
  int32_t row_levels;          /* the longest chain of rows that depend on each other */
  int32_t levels, tiles;       /* what the schedules work with */
  int32_t colours;             /* 0 in natural order */
  size_t matrix_bytes;         /* on the device: the caller's values, and their pattern, which the handle holds */
  size_t preconditioner_bytes; /* all else that the handle holds there, but for a solver's vectors */
  double analysis_seconds;     /* of weft_ilu_create, less the loading of kernels and allocation on the device */
} weft_ilu_info;

/* Valid while the handle is. */
WEFT_API const weft_ilu_info *weft_ilu_describe(const weft_ilu *ilu);

/* ---- Solvers ---- */

typedef enum { WEFT_ILU_BICGSTAB, WEFT_ILU_GMRES } weft_ilu_solver;

#define WEFT_ILU_TOLERANCE 1e-8
#define WEFT_ILU_F32_TOLERANCE 1e-5
enum { WEFT_ILU_ITERATIONS = 1000, WEFT_ILU_RESTART = 30 };

/* How a solve reaches the other processes, through the caller's MPI or anything else. All processes get the same calls
 * in the same order, on the thread of weft_ilu_solve. A hook gives false if it failed. */
typedef struct {
  /* `outgoing` will hold a vector's outgoing_rows once the handle's stream gets there. The hook sends them, and fills
   * `ghosts` with what the others sent; it may leave that queued in the stream. Both are whole buffers, and may be
   * empty. */
  bool (*exchange)(void *context, weft_span outgoing, weft_span ghosts);
  /* NULL, or the second half of `exchange`. Between the two the library queues the work that needs no ghosts. */
  bool (*finish_exchange)(void *context, weft_span outgoing, weft_span ghosts);
  /* Replaces numbers by their sums over all processes, with the same bits in each. */
  bool (*sum)(void *context, double *numbers, int count);
  void *context;
} weft_ilu_peers;

/* Zero stands for the defaults above. */
typedef struct {
  weft_ilu_solver solver;
  double tolerance; /* for |b - A x| / |b| */
  int32_t max_iterations;
  int32_t restart; /* of GMRES */
  /* Called for the first guess and after each step, with the solver's own estimate of the relative residual. */
  void (*monitor)(void *context, double iterations, double residual);
  void *context;
  const weft_ilu_peers *peers; /* NULL if this process holds the whole system */
} weft_ilu_settings;

typedef struct {
  bool converged;    /* the residual below is within the tolerance */
  double iterations; /* BiCGSTAB can end after half of one */
  double residual;   /* |b - A x| / |b|, computed from the x that is returned; 0 if b is 0 */
} weft_ilu_result;

/* Solves A x = b, starting from x, and waits for that. After a breakdown or without convergence x is the last iterate,
 * and `result` is filled in too. `settings` and `result` may be NULL. The same call gives the same bits.
 *
 * With peers, b and x are this process's rows. All processes make the call, with the same settings and precision, and
 * get the same result. One whose create or update failed makes it too, and the others get WEFT_ILU_PEER_FAILED. Only a
 * hook or a device that fails during the solve ends it in one process alone, which must then end the job. */
WEFT_API weft_ilu_status weft_ilu_solve(weft_ilu *ilu, weft_span b, weft_span x, const weft_ilu_settings *settings,
                                        weft_ilu_result *result);

#ifdef __cplusplus
}
#endif

#endif
