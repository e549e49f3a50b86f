/* Loads a kernel on a device, launches it once for its results, and again for its time. */
#include "trial.h"

#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/progress.h"
#include "elements.h"

enum { MOST_REPEATS = 20 };
static const double REPEAT_SECONDS = 0.3;

/* The device owns the handles. */
typedef struct {
  weft_stream *stream;
  weft_kernel *kernel;
  weft_event *start, *end;
  weft_buffer **buffers;
  weft_arg *args;
} launcher;

/* ---- While a kernel runs in this process ---- */

static const int CRASHES[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL};
static char crash_message[256];

static void on_crash(int number) {
  (void)number;
  (void)!write(STDERR_FILENO, crash_message, strlen(crash_message));
  _exit(EXIT_FAILED);
}

typedef struct {
  struct sigaction handlers[COUNT_OF(CRASHES)];
  int standard_output;
} surroundings;

/* Gives a crash a message, and keeps the kernel's printf out of JSON or an array. */
static surroundings surround(const job *work, const char *spec) {
  surroundings before = {.standard_output = work->uses_stdout ? dup(STDOUT_FILENO) : -1};
  fflush(stdout);
  if (before.standard_output >= 0) dup2(STDERR_FILENO, STDOUT_FILENO);
  snprintf(
      crash_message, sizeof crash_message,
      "weft: %.64s crashed on %s: is a buffer too small for the range, an index wrong, or an integer divided by 0?\n",
      work->kernel, spec);
  for (size_t i = 0; i < COUNT_OF(CRASHES); i++)
    sigaction(CRASHES[i], &(struct sigaction){.sa_handler = on_crash}, &before.handlers[i]);
  return before;
}

static void restore(const surroundings *before) {
  for (size_t i = 0; i < COUNT_OF(CRASHES); i++) sigaction(CRASHES[i], &before->handlers[i], NULL);
  fflush(stdout);
  if (before->standard_output < 0) return;
  dup2(before->standard_output, STDOUT_FILENO);
  close(before->standard_output);
}

/* ---- Launches ---- */

static bool library_failed(trial *outcome) {
  outcome->error = format_text("%s", weft_error());
  return false;
}

/* Every launch starts from the same contents, so each does the same work. */
static bool launch(const launcher *on, const job *work, bool first, double *seconds) {
  for (size_t i = 0; i < work->count; i++) {
    const argument *given = &work->arguments[i];
    if (is_written(given) || (first && given->access == WEFT_IN))
      weft_write(on->stream, weft_whole(on->buffers[i]), given->array.data, bytes_of(&given->array));
  }
  weft_event_record(on->start, on->stream);
  weft_launch_args(on->stream, on->kernel, work->range, work->count, on->args);
  weft_event_record(on->end, on->stream);
  return weft_stream_wait(on->stream) == WEFT_OK && weft_event_elapsed(on->start, on->end, seconds) == WEFT_OK;
}

static bool read_results(trial *outcome, const launcher *on, const job *work) {
  for (size_t i = 0; i < work->count; i++) {
    if (!is_written(&work->arguments[i])) continue;
    npy_array *result = &outcome->results[i];
    *result = work->arguments[i].array;
    result->data = allocate(bytes_of(result), 1);
    if (!result->data) return false;
    if (weft_read(on->stream, weft_whole(on->buffers[i]), result->data, bytes_of(result)) != WEFT_OK)
      return library_failed(outcome);
  }
  return true;
}

static bool time_repeats(trial *outcome, const launcher *on, const job *work) {
  const bool as_fits = work->repeat == REPEAT_AS_FITS;
  const int64_t count = as_fits ? MOST_REPEATS : work->repeat;
  const double deadline = as_fits ? seconds_now() + REPEAT_SECONDS : INFINITY;
  progress_begin("timing", as_fits ? 0 : (double)count);
  for (int64_t done = 0; done < count && (!done || seconds_now() < deadline); done++) {
    double seconds;
    if (!launch(on, work, false, &seconds)) return library_failed(outcome);
    outcome->seconds = fmin(outcome->seconds, seconds);
    progress_update((double)done + 1);
  }
  progress_erase();
  return true;
}

static bool run_kernel(trial *outcome, launcher *on, const job *work, weft_device *device) {
  for (size_t i = 0; i < work->count; i++) {
    const argument *given = &work->arguments[i];
    on->args[i] = given->value;
    if (given->access == WEFT_VALUE) continue;
    on->buffers[i] = weft_buffer_create(device, given->array.type, npy_count(&given->array));
    if (!on->buffers[i]) return library_failed(outcome);
    on->args[i] = weft_arg_buffer(on->buffers[i]);
  }
  const surroundings before = surround(work, outcome->device.spec);
  const bool done = (launch(on, work, true, &outcome->seconds) || library_failed(outcome)) &&
                    read_results(outcome, on, work) && time_repeats(outcome, on, work);
  restore(&before);
  return done;
}

bool trial_run(trial *outcome, job *work, const char *spec) {
  *outcome = (trial){0};
  weft_device *device = weft_device_open(spec);
  if (!device) return library_failed(outcome);
  outcome->device = weft_device_traits(device)->info;
  launcher on = {
      .stream = weft_stream_create(device), .start = weft_event_create(device), .end = weft_event_create(device)};
  on.kernel = weft_module_kernel(weft_module_load(device, work->path, work->options), work->kernel);
  bool done = (on.kernel && on.stream && on.start && on.end) || library_failed(outcome);
  done = done && (work->arguments || job_bind(work, weft_kernel_signature(on.kernel)));
  if (done) {
    on.buffers = allocate(work->count, sizeof *on.buffers);
    on.args = allocate(work->count, sizeof *on.args);
    outcome->results = allocate(work->count, sizeof *outcome->results);
    done = on.buffers && on.args && outcome->results && run_kernel(outcome, &on, work, device);
  }
  weft_device_close(device);
  free(on.buffers);
  free(on.args);
  return done;
}

void trial_free(trial *outcome, const job *work) {
  for (size_t i = 0; outcome->results && i < work->count; i++) free(outcome->results[i].data);
  free(outcome->results);
  free(outcome->error);
}
