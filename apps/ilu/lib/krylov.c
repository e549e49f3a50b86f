/* BiCGSTAB and restarted GMRES. The device computes the scalars and decides when to stop; the host replays one
 * recorded iteration, and looks at the outcome of each while the next already runs.
 *
 * A solve is a series of cycles, each of which starts from the true residual. A cycle ends when the solver's estimate
 * is within the tolerance, at a restart of GMRES, or in a breakdown. Only a true residual ends the solve as converged.
 */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "handle.h"

enum { ITEMS = 256, IN_FLIGHT = 2 };

/* BiCGSTAB's vectors have their names from van der Vorst's paper. GMRES keeps its newest basis vector in SHADOW. */
enum { X, R, SHADOW, Z, T, P, V, BASIS, PARTIALS, SCALARS, SMALL, PROGRESS, BUFFER_COUNT };

struct krylov_space {
  weft_ilu *ilu;
  weft_ilu_solver solver;
  int restart, items;
  double tolerance;
  int64_t product_items;
  weft_module *vector_module, *product_module;
  weft_buffer *buffers[BUFFER_COUNT];
  weft_graph *iteration;
  ilu_progress *seen; /* pinned, IN_FLIGHT of them */
  weft_event *arrived[IN_FLIGHT];
};

void weft_ilu_forget_iteration(krylov_space *space) {
  if (!space) return;
  weft_graph_destroy(space->iteration);
  space->iteration = NULL;
}

void weft_ilu_free_space(krylov_space *space) {
  if (!space) return;
  weft_ilu_forget_iteration(space);
  for (int k = 0; k < BUFFER_COUNT; k++) weft_buffer_destroy(space->buffers[k]);
  for (int k = 0; k < IN_FLIGHT; k++) weft_event_destroy(space->arrived[k]);
  weft_module_destroy(space->vector_module);
  weft_module_destroy(space->product_module);
  if (space->seen) weft_host_free(space->ilu->device, space->seen);
  free(space);
}

static int64_t groups_for(const krylov_space *space, int64_t items) { return howmany(items, space->items); }

static bool furnish(krylov_space *space) {
  const weft_ilu *ilu = space->ilu;
  const weft_type real = ilu->info.options.precision;
  const int share = ilu->info.options.shape == WEFT_ILU_WIDE ? 1 : ilu->block;
  space->items = MIN(ITEMS, weft_device_traits(ilu->device)->max_group_size);
  space->product_items = (int64_t)ilu->length / share;

  char defines[128];
  const int common =
      snprintf(defines, sizeof defines, "-DREAL_BITS=%zu -DITEMS=%d", 8 * weft_type_size(real), space->items);
  if (!ilu_made(space->vector_module = weft_module_from_files(ilu->device, weft_ilu_kernels, "krylov.weft", defines)))
    return false;
  snprintf(defines + common, sizeof defines - (size_t)common, " -DBLOCK=%d -DSHARE=%d", ilu->block, share);
  if (!ilu_made(space->product_module = weft_module_from_files(ilu->device, weft_ilu_kernels, "product.weft", defines)))
    return false;

  const size_t n = ilu->length, restart = (size_t)space->restart, groups = (size_t)groups_for(space, (int64_t)n);
  const size_t counts[PROGRESS] = {[X] = n,
                                   [R] = n,
                                   [SHADOW] = n,
                                   [Z] = n,
                                   [T] = n,
                                   [P] = restart ? 0 : n,
                                   [V] = restart ? 0 : n,
                                   [BASIS] = restart * n,
                                   [PARTIALS] = MAX(restart, 2) * groups,
                                   [SCALARS] = ILU_SCALARS,
                                   [SMALL] = (ILU_HESSENBERG + restart) * (restart + 1)};
  for (int k = 0; k < PROGRESS; k++)
    if (!ilu_made(space->buffers[k] = weft_buffer_create(ilu->device, real, counts[k]))) return false;
  for (int k = 0; k < IN_FLIGHT; k++)
    if (!ilu_made(space->arrived[k] = weft_event_create(ilu->device))) return false;
  return ilu_made(space->buffers[PROGRESS] =
                      weft_buffer_create(ilu->device, weft_struct_type(sizeof(ilu_progress)), 1)) &&
         ilu_made(space->seen = weft_host_alloc(ilu->device, IN_FLIGHT * sizeof *space->seen));
}

/* The vectors stay from solve to solve. */
static bool prepare_space(weft_ilu *ilu, const weft_ilu_settings *settings) {
  const int restart = settings->solver == WEFT_ILU_GMRES ? settings->restart : 0;
  if (!ilu->space || ilu->space->restart != restart) {
    weft_ilu_free_space(ilu->space);
    if (!ilu_allocate(ilu->space, 1)) return false;
    *ilu->space = (krylov_space){.ilu = ilu, .solver = settings->solver, .restart = restart};
    if (!furnish(ilu->space)) {
      weft_ilu_free_space(ilu->space);
      ilu->space = NULL;
      return false;
    }
  }
  if (ilu->space->tolerance != settings->tolerance) weft_ilu_forget_iteration(ilu->space);
  ilu->space->tolerance = settings->tolerance;
  return true;
}

/* ---- What is queued. The stream keeps the first failure, for the next wait. ---- */

#define ON_ITEMS(space, name, items, ...) \
  weft_launch((space)->ilu->stream, weft_module_kernel((space)->vector_module, name), weft_range(items), __VA_ARGS__)
#define ON_VECTORS(space, name, ...) ON_ITEMS(space, name, (space)->ilu->length, __VA_ARGS__)

static weft_span stop_flag(const krylov_space *space) { return weft_cast(space->buffers[PROGRESS], WEFT_I32); }
static weft_span never_stop(const krylov_space *space) { return weft_whole(space->ilu->arrays[NEVER_STOP]); }

/* `items` is the range of the launch that left the partial sums. */
static void advance(const krylov_space *space, int stage, int64_t items) {
  weft_buffer *const *at = space->buffers;
  ON_ITEMS(space, "advance", space->items, stage, groups_for(space, items), space->tolerance, space->restart,
           at[PARTIALS], at[PROGRESS], at[SCALARS], at[SMALL]);
}

static void multiply(const krylov_space *space, weft_span stop, int from, int other, int to) {
  const weft_ilu *ilu = space->ilu;
  weft_buffer *const *at = space->buffers;
  weft_launch(ilu->stream, weft_module_kernel(space->product_module, "multiply"), weft_range(space->product_items),
              stop, ilu->arrays[STARTS], ilu->arrays[COLUMNS], ilu->values, at[from], at[other], at[to], at[PARTIALS]);
}

static void precondition(const krylov_space *space, weft_span stop, int from) {
  weft_ilu_launch_sweeps(space->ilu, stop, weft_whole(space->buffers[from]), weft_whole(space->buffers[Z]));
}

static void queue_bicgstab(const krylov_space *space) {
  weft_buffer *const *at = space->buffers;
  const weft_span stop = stop_flag(space);
  ON_VECTORS(space, "redirect", stop, at[SCALARS], at[R], at[V], at[P]);
  for (int second = 0; second < 2; second++) {
    const int image = second ? T : V;
    precondition(space, stop, second ? R : P);
    multiply(space, stop, Z, second ? R : SHADOW, image);
    advance(space, second ? ILU_OMEGA : ILU_ALPHA, space->product_items);
    /* The first half has no use for r . shadow, and names a vector that it reads anyway. */
    ON_VECTORS(space, "descend", stop, weft_slice(at[SCALARS], second ? ILU_AT_OMEGA : ILU_AT_ALPHA, 1), at[Z],
               at[image], at[second ? SHADOW : image], at[X], at[R], at[PARTIALS]);
    advance(space, second ? ILU_WHOLE : ILU_HALF, (int64_t)space->ilu->length);
  }
}

static void queue_gmres(const krylov_space *space) {
  weft_buffer *const *at = space->buffers;
  const int64_t length = (int64_t)space->ilu->length;
  ON_VECTORS(space, "extend", at[PROGRESS], at[SCALARS], at[R], at[BASIS], at[SHADOW]);
  precondition(space, stop_flag(space), SHADOW);
  multiply(space, stop_flag(space), Z, Z, R);
  for (int pass = 0; pass < 3; pass++) {
    ON_VECTORS(space, "orthogonalise", pass, at[PROGRESS], at[SMALL], at[BASIS], at[R], at[PARTIALS]);
    if (pass < 2)
      ON_ITEMS(space, "project", space->restart * space->items, pass, groups_for(space, length), space->restart,
               at[PROGRESS], at[PARTIALS], at[SMALL]);
  }
  advance(space, ILU_ARNOLDI, length);
}

static void queue_iteration(const krylov_space *space) {
  if (space->iteration)
    weft_replay(space->ilu->stream, space->iteration);
  else if (space->solver == WEFT_ILU_GMRES)
    queue_gmres(space);
  else
    queue_bicgstab(space);
}

static bool record_iteration(krylov_space *space) {
  if (space->iteration || space->ilu->info.options.schedule == WEFT_ILU_LEVELS) return true;
  if (!ilu_ran(weft_record_begin(space->ilu->stream))) return false;
  queue_iteration(space);
  return ilu_made(space->iteration = weft_record_end(space->ilu->stream));
}

static void finish_gmres_cycle(const krylov_space *space) {
  weft_buffer *const *at = space->buffers;
  advance(space, ILU_COMBINE, 0);
  ON_VECTORS(space, "combine", at[PROGRESS], at[SMALL], at[BASIS], at[SHADOW]);
  precondition(space, never_stop(space), SHADOW);
  ON_VECTORS(space, "correct", at[Z], at[X]);
}

/* ---- The host's part ---- */

static double residual_after(const krylov_space *space, const ilu_progress *progress, int64_t halves) {
  const uint64_t bits = progress->residuals[halves & 1];
  const union {
    uint64_t bits;
    double value;
  } wide = {bits};
  const union {
    uint32_t bits;
    float value;
  } narrow = {(uint32_t)bits};
  return space->ilu->info.options.precision == WEFT_F64 ? wide.value : narrow.value;
}

static bool read_progress(const krylov_space *space, ilu_progress *progress) {
  const weft_status status = weft_read(space->ilu->stream, space->buffers[PROGRESS], space->seen, sizeof *progress);
  *progress = *space->seen;
  return ilu_ran(status);
}

static bool start_cycle(const krylov_space *space, weft_span b, ilu_progress *progress) {
  weft_buffer *const *at = space->buffers;
  multiply(space, never_stop(space), X, X, T);
  ON_VECTORS(space, "residual", at[SCALARS], b, at[T], at[R], at[SHADOW], at[PARTIALS]);
  advance(space, ILU_START, (int64_t)space->ilu->length);
  return read_progress(space, progress);
}

/* Iterates until the device stops or `count` iterations are done. Queueing ahead keeps a GPU busy. */
static bool run_cycle(const krylov_space *space, const weft_ilu_settings *settings, int64_t count,
                      ilu_progress *progress) {
  weft_stream *stream = space->ilu->stream;
  const int ahead = weft_device_traits(space->ilu->device)->info.is_gpu ? IN_FLIGHT : 1;
  const int stride = space->solver == WEFT_ILU_GMRES ? 2 : 1;
  for (int64_t queued = 0, done = 0; done < count && progress->stop == ILU_RUNNING; done++) {
    for (; queued < MIN(count, done + ahead); queued++) {
      queue_iteration(space);
      weft_read_async(stream, space->buffers[PROGRESS], &space->seen[queued % IN_FLIGHT], sizeof *progress);
      if (weft_event_record(space->arrived[queued % IN_FLIGHT], stream) != WEFT_OK)
        return ilu_ran(weft_stream_wait(stream)) && ilu_made(NULL);
    }
    if (!ilu_ran(weft_event_wait(space->arrived[done % IN_FLIGHT]))) return false;
    const int64_t before = progress->halves;
    *progress = space->seen[done % IN_FLIGHT];
    for (int64_t halves = before + stride; settings->monitor && halves <= progress->halves; halves += stride)
      settings->monitor(settings->context, 0.5 * (double)halves, residual_after(space, progress, halves));
  }
  if (space->solver == WEFT_ILU_GMRES) finish_gmres_cycle(space);
  return true;
}

static bool iterate(const krylov_space *space, weft_span b, weft_span x, const weft_ilu_settings *settings,
                    weft_ilu_result *result) {
  weft_buffer *const *at = space->buffers;
  ilu_progress progress;
  ON_VECTORS(space, "weigh", b, at[PARTIALS]);
  advance(space, ILU_SCALE, (int64_t)space->ilu->length);
  ON_VECTORS(space, "rescale", 0, at[SCALARS], x, at[X], stop_flag(space));
  bool broke = false;
  int64_t left;
  /* A breakdown, or an estimate that proved too low, is worth a new start as long as those make headway. */
  for (double previous = INFINITY;;) {
    if (!start_cycle(space, b, &progress)) return false;
    result->iterations = 0.5 * (double)progress.halves;
    result->residual = residual_after(space, &progress, progress.halves);
    if (settings->monitor && previous == INFINITY) settings->monitor(settings->context, 0, result->residual);
    left = settings->max_iterations - (progress.halves + 1) / 2;
    if (progress.stop != ILU_RUNNING || left <= 0 || result->residual >= previous) break;
    if (!run_cycle(space, settings, space->restart ? MIN(left, space->restart) : left, &progress)) return false;
    broke = progress.stop == ILU_BROKEN;
    previous = result->residual;
  }
  ON_VECTORS(space, "rescale", 1, at[SCALARS], at[X], x, stop_flag(space));
  if (!read_progress(space, &progress)) return false;

  if ((result->converged = progress.stop == ILU_CONVERGED)) return true;
  if (progress.stop == ILU_BROKEN || broke)
    return ilu_fail(WEFT_ILU_BREAKDOWN, NO_ROW, "breakdown after %g iterations: %s", result->iterations,
                    progress.stop == ILU_BROKEN ? "a value is not finite" : "a divisor is zero or not finite");
  return ilu_fail(WEFT_ILU_NOT_CONVERGED, NO_ROW, "no convergence in %g iterations: the residual %s %.3g, above %g",
                  result->iterations, left > 0 ? "has stopped falling at" : "is", result->residual,
                  settings->tolerance);
}

static bool resolve_settings(const weft_ilu *ilu, weft_ilu_settings *settings) {
  if (settings->tolerance == 0)
    settings->tolerance = ilu->info.options.precision == WEFT_F64 ? WEFT_ILU_TOLERANCE : WEFT_ILU_F32_TOLERANCE;
  if (!settings->max_iterations) settings->max_iterations = WEFT_ILU_ITERATIONS;
  if (!settings->restart) settings->restart = WEFT_ILU_RESTART;
  if ((unsigned)settings->solver > WEFT_ILU_GMRES) return ilu_refuse("there is no solver %d", (int)settings->solver);
  if (!(settings->tolerance > 0) || isinf(settings->tolerance))
    return ilu_refuse("the tolerance is a positive number, not %g", settings->tolerance);
  if (settings->max_iterations < 0) return ilu_refuse("the limit on iterations is negative");
  if (settings->restart < 0 || settings->restart > WEFT_ILU_MAX_RESTART)
    return ilu_refuse("GMRES restarts after 1 to %d iterations, not %d", WEFT_ILU_MAX_RESTART, settings->restart);
  return true;
}

weft_ilu_status weft_ilu_solve(weft_ilu *ilu, weft_span b, weft_span x, const weft_ilu_settings *settings,
                               weft_ilu_result *result) {
  weft_ilu_settings chosen = settings ? *settings : (weft_ilu_settings){0};
  weft_ilu_result outcome = {.residual = NAN};
  const bool converged = weft_ilu_is_ready(ilu, true) && weft_ilu_check_span(ilu, b, ilu->length, "b") &&
                         weft_ilu_check_span(ilu, x, ilu->length, "x") && resolve_settings(ilu, &chosen) &&
                         prepare_space(ilu, &chosen) && record_iteration(ilu->space) &&
                         iterate(ilu->space, b, x, &chosen, &outcome);
  if (result) *result = outcome;
  return ilu_status(converged);
}
