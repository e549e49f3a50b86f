/* One run of a program: where it stands, what it has gathered, and the files that it writes. Every rank walks
 * through the program and has the statistics. */
#ifndef SPIN_RUN_H
#define SPIN_RUN_H

#include "common/checkpoint.h"
#include "common/memory.h"
#include "common/output.h"
#include "common/series.h"
#include "curve.h"
#include "engine.h"
#include "programs.h"

/* A path that is NULL is not wanted. */
typedef struct {
  const char *input, *output, *plot, *snapshots, *checkpoint, *resume;
  int64_t snapshot_rate; /* rows */
  int64_t stop_after;    /* steps */
  double checkpoint_seconds;
  bool side_by_side;
  FILE *screen;
  engine_request engine;
} run_options;

typedef struct {
  int64_t stage;         /* with several replicas, that of the first */
  int64_t steps, blocks; /* done in the stage */
  int64_t rows;          /* so far, with those that output-rate leaves out */
} position;

typedef struct {
  const model *system;
  const run_options *options;
  engine *engine;
  int replicas;
  position at;
  tally *tallies; /* for each replica */
  curve_point *curve;
  size_t curve_count, curve_capacity;

  FILE *table;         /* the output file */
  output *special;     /* its owner, if it is no plain file */
  memory_file history; /* its rows: all of them if there are checkpoints, and else those that wait to be written */
  size_t written;      /* bytes of those that it has */
  hdf_series *snapshots;

  int64_t steps_taken; /* by this process */
  double seconds;      /* that those took */
  bool finished;
} run;

/* ---- run.c ---- */

/* Does all that can fail before the first step, and only then replaces older files. Call run_close in any case. */
bool run_open(run *it, weft_device *device, const model *system, const run_options *options);

/* Runs to the end, or until a signal or `stop_after`. */
bool run_program(run *it);
bool run_close(run *it);

/* ---- records.c: the output file, the screen, the curve and the snapshots ---- */

bool records_open(run *it);
bool records_add(run *it, int replica, const row *values, bool is_last);
bool records_flush(run *it);
bool records_close(run *it);

static inline bool wants_snapshot(const run *it, int64_t row_number) {
  return it->options->snapshots && row_number % it->options->snapshot_rate == 0;
}

/* ---- snapshot.c ---- */

/* Rank 0 alone opens the file, and all ranks add to it. */
bool snapshots_open(run *it);
bool snapshot_add(run *it, int replica, int64_t step);

/* ---- state.c: the spins at the start, and checkpoints ---- */

bool state_start(run *it);
bool state_save(run *it);
bool state_load(run *it);

/* How many replicas the checkpoint has, or 0 on failure. */
int state_replicas(const char *path);

#endif
