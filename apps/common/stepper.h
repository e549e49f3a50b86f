/* The host's side of <weft/ode.weft>: its options, and its shape on a device. */
#ifndef COMMON_STEPPER_H
#define COMMON_STEPPER_H

#include <jansson.h>

#include "kernels/lib/ode_codes.weft"
#include "options.h"
#include "reals.h"

enum { METHOD_AUTO, METHOD_RKN8, METHOD_VERN7, METHOD_TSIT5 };

typedef struct {
  /* Set by stepper_options, and then by the command line. */
  int method;       /* automatic until stepper_settle_method */
  double tolerance; /* NaN until stepper_open gives it a default */
  double step;      /* NaN for adaptive steps */
  int64_t max_steps;
  option_spec options[5];

  weft_type precision;
  weft_device *device;
  weft_stream *stream;
  weft_buffer *counter;
} stepper;

/* Clears a stepper, and gives the table of --method, --tolerance, --step and --max-steps. */
const option_spec *stepper_options(stepper *engine, int64_t max_steps);

/* Opens the device. The default tolerances are for f32 and for f64. Close it with weft_device_close. */
bool stepper_open(stepper *engine, const command_line *line, double default_f32, double default_f64);

/* Names the method that the kernel takes for equations with or without ODE_POSITIONS. Without, it refuses rkn8, which
 * it says is for `suited`. */
bool stepper_settle_method(stepper *engine, bool second_order, const char *suited);

/* Compiles `name` from two tables, with real, ODE_GROUP and the stepper's choices defined. */
weft_module *stepper_module(const stepper *engine, const weft_file *files, const weft_file *extra, const char *name,
                            const char *defines);

/* Queues clearing the counter, and gives the range for a kernel that calls ODE_SOLVE. */
weft_extent stepper_prepare(const stepper *engine, const weft_kernel *kernel, size_t jobs);

/* How many jobs the next launch should have, after `jobs` took `seconds`: enough to fill the device, and few enough for
 * the progress bar to move and for a display's watchdog. Give 0 jobs for the first launch. */
size_t stepper_pace(const stepper *engine, size_t jobs, double seconds);

/* "done", "event", "step_too_small", "too_many_steps" or "not_finite". */
const char *stepper_status_name(int status);

/* The device, precision, method and tolerance or step, as a new JSON object. */
json_t *stepper_json(const stepper *engine);

/* The "seconds" of the slowest rank, and the "ranks" with each one's `amount` and its `steps`, unless those are
 * negative, as a new JSON object. Every rank calls it. */
json_t *stepper_work_json(const stepper *engine, double seconds, const char *unit, int64_t amount, int64_t steps);

#endif
