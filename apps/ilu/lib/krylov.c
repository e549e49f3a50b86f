/* BiCGSTAB and restarted GMRES. The device computes the scalars and decides when to stop; the host replays one
 * recorded iteration, and looks at the outcome of each while the next already runs.
 *
 * A solve is a series of cycles, each of which starts from the true residual. A cycle ends when the solver's estimate
 * is within the tolerance, at a restart of GMRES, or in a breakdown. Only a true residual ends the solve as converged.
 */
#include <math.h>
#include <sys/param.h>

#include "steps.h"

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

/* Iterates until the device stops or `count` iterations are done. Queueing ahead keeps a GPU busy,
 * unless the host must wait for it anyway, to talk to peers. */
static bool run_cycle(krylov_space *space, const weft_ilu_settings *settings, int64_t count, ilu_progress *progress) {
  weft_stream *stream = space->ilu->stream;
  const int ahead = weft_device_traits(space->ilu->device)->info.is_gpu && !space->peers ? IN_FLIGHT : 1;
  const int stride = space->solver == WEFT_ILU_GMRES ? 2 : 1;
  for (int64_t queued = 0, done = 0; done < count && progress->stop == ILU_RUNNING; done++) {
    for (; queued < MIN(count, done + ahead); queued++) {
      if (!weft_ilu_queue_iteration(space, (int)MIN(queued, space->restart))) return false;
      weft_read_async(stream, space->buffers[PROGRESS], &space->seen[queued % IN_FLIGHT], sizeof *progress);
      if (!ilu_queued(stream, weft_event_record(space->arrived[queued % IN_FLIGHT], stream))) return false;
    }
    if (!ilu_queued(stream, weft_event_wait(space->arrived[done % IN_FLIGHT]))) return false;
    const int64_t before = progress->halves;
    *progress = space->seen[done % IN_FLIGHT];
    for (int64_t halves = before + stride; settings->monitor && halves <= progress->halves; halves += stride)
      settings->monitor(settings->context, 0.5 * (double)halves, residual_after(space, progress, halves));
  }
  weft_ilu_queue_cycle_end(space);
  return true;
}

/* Only the process that holds it sees a part of x that is not finite. */
static bool share_breakdown(const weft_ilu_peers *peers, ilu_progress *progress) {
  double broken = progress->stop == ILU_BROKEN;
  if (!weft_ilu_sum(peers, &broken, 1)) return false;
  if (broken != 0) progress->stop = ILU_BROKEN;
  return true;
}

static bool iterate(krylov_space *space, weft_span b, weft_span x, const weft_ilu_settings *settings,
                    weft_ilu_result *result) {
  ilu_progress progress;
  weft_ilu_rewind(space->ilu);
  space->ilu->is_midway = true;
  if (!weft_ilu_queue_entry(space, b, x)) return false;
  bool broke = false;
  int64_t left;
  /* A breakdown, or an estimate that proved too low, is worth a new start as long as those make headway. */
  for (double previous = INFINITY;;) {
    if (!weft_ilu_queue_cycle_start(space, b) || !read_progress(space, &progress)) return false;
    result->iterations = 0.5 * (double)progress.halves;
    result->residual = residual_after(space, &progress, progress.halves);
    if (settings->monitor && previous == INFINITY) settings->monitor(settings->context, 0, result->residual);
    left = settings->max_iterations - (progress.halves + 1) / 2;
    if (progress.stop != ILU_RUNNING || left <= 0 || result->residual >= previous) break;
    if (!run_cycle(space, settings, space->restart ? MIN(left, space->restart) : left, &progress)) return false;
    broke = progress.stop == ILU_BROKEN;
    previous = result->residual;
  }
  weft_ilu_queue_exit(space, x);
  if (!read_progress(space, &progress) || !share_breakdown(space->peers, &progress)) return false;
  space->ilu->is_midway = false;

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
  return settings->peers || !ilu->ghosts || ilu_refuse("the pattern has ghosts, so the settings need peers");
}

/* A process that cannot begin tells the others, which would wait for it for ever. */
static bool are_all_ready(const weft_ilu_peers *peers, bool is_ready) {
  double unready = !is_ready;
  return weft_ilu_sum(peers, &unready, 1) && is_ready &&
         (unready == 0 ||
          ilu_fail(WEFT_ILU_PEER_FAILED, NO_ROW, "%g of the other processes could not begin the solve", unready));
}

weft_ilu_status weft_ilu_solve(weft_ilu *ilu, weft_span b, weft_span x, const weft_ilu_settings *settings,
                               weft_ilu_result *result) {
  weft_ilu_settings chosen = settings ? *settings : (weft_ilu_settings){0};
  weft_ilu_result outcome = {.residual = NAN};
  if (result) *result = outcome;
  if (chosen.peers && (!chosen.peers->exchange || !chosen.peers->sum))
    return ilu_status(ilu_refuse("peers need the hooks `exchange` and `sum`"));
  const bool is_ready = weft_ilu_is_ready(ilu, true) && weft_ilu_check_span(ilu, b, ilu->length, "b") &&
                        weft_ilu_check_span(ilu, x, ilu->length, "x") && resolve_settings(ilu, &chosen) &&
                        weft_ilu_prepare_space(ilu, &chosen) && weft_ilu_record_steps(ilu->space);
  const bool converged = are_all_ready(chosen.peers, is_ready) && iterate(ilu->space, b, x, &chosen, &outcome);
  if (result) *result = outcome;
  return ilu_status(converged);
}
