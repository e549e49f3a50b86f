/* Sets up the stepper for a device. */
#include "stepper.h"

#include <math.h>
#include <stdlib.h>

#include "json.h"
#include "ranks.h"

static const char *const METHODS[] = {"auto", "rkn8", "vern7", "tsit5", NULL};
static const double LAUNCH_SECONDS = 0.25;
enum { GROUPS_PER_GPU_UNIT = 32 };

const option_spec *stepper_options(stepper *engine, int64_t max_steps) {
  *engine =
      (stepper){.tolerance = NAN,
                .step = NAN,
                .max_steps = max_steps,
                .options = {{"method", NULL, "the Runge-Kutta pair", .choice = &engine->method, .choices = METHODS},
                            {"tolerance", "X", "the error allowed in a step; the default suits the precision",
                             .real = &engine->tolerance, .positive = true, .min = 0, .max = 0.1},
                            {"step", "H", "fixed steps of this length, with no error control", .real = &engine->step,
                             .positive = true},
                            {"max-steps", "N", "give a trajectory up after so many steps",
                             .integer = &engine->max_steps, .min = 1, .max = 2e8}}};
  return engine->options;
}

bool stepper_open(stepper *engine, const command_line *line, double default_f32, double default_f64) {
  const bool single = line->precision == WEFT_F32;
  const double least = single ? 1e-7 : 1e-15;
  if (!isnan(engine->step) && !isnan(engine->tolerance)) usage_error("--step leaves no use for --tolerance");
  if (engine->tolerance < least)
    usage_error("--tolerance %g is finer than %s can meet; the least is %g", engine->tolerance,
                weft_type_name(line->precision), least);
  if (isnan(engine->tolerance)) engine->tolerance = single ? default_f32 : default_f64;
  engine->precision = line->precision;
  if (!(engine->device = ranks_open_device(line->device))) return false;
  engine->stream = weft_stream_create(engine->device);
  engine->counter = weft_buffer_create(engine->device, WEFT_I32, 1);
  if (!engine->stream || !engine->counter) return complain_weft();
  const weft_traits *traits = weft_device_traits(engine->device);
  return single || traits->has_f64 || complain("%s has no f64; use --precision f32", traits->info.name);
}

bool stepper_settle_method(stepper *engine, bool second_order, const char *suited) {
  if (engine->method == METHOD_AUTO) engine->method = second_order ? METHOD_RKN8 : METHOD_VERN7;
  return second_order || engine->method != METHOD_RKN8 || complain("--method rkn8 is for %s", suited);
}

/* One wave on a GPU, which needs no barriers. Four vectors on the CPU, whose chains then overlap. A CPU behind a driver
 * pays for each phase and gains nothing, so there each trajectory is alone. */
static int group_size(const weft_traits *traits) {
  return traits->info.is_gpu ? traits->lanes : traits->host_memory ? 4 * traits->lanes : 1;
}

static size_t count_files(const weft_file *files) {
  size_t count = 0;
  while (files && files[count].name) count++;
  return count;
}

weft_module *stepper_module(const stepper *engine, const weft_file *files, const weft_file *extra, const char *name,
                            const char *defines) {
  const size_t own = count_files(files), more = count_files(extra);
  weft_file *all = allocate(own + more + 1, sizeof *all);
  /* Left alone, the kernel takes rkn8 wherever that is possible. */
  const char *method = engine->method == METHOD_TSIT5   ? "-DODE_METHOD=ODE_TSIT5"
                       : engine->method == METHOD_VERN7 ? "-DODE_METHOD=ODE_VERN7"
                                                        : "";
  char *options = format_text("-Dreal=%s -DODE_GROUP=%d %s -DODE_FIXED_STEP=%d %s",
                              engine->precision == WEFT_F32 ? "float" : "double",
                              group_size(weft_device_traits(engine->device)), method, !isnan(engine->step), defines);
  weft_module *module = NULL;
  if (all && options) {
    for (size_t i = 0; i < own + more; i++) all[i] = i < own ? files[i] : extra[i - own];
    module = weft_module_from_files(engine->device, all, name, options);
    if (!module) report_failure("%s", weft_error());
  }
  free(options);
  free(all);
  return module;
}

weft_extent stepper_prepare(const stepper *engine, const weft_kernel *kernel, size_t jobs) {
  const weft_traits *traits = weft_device_traits(engine->device);
  const size_t group = kernel ? weft_kernel_signature(kernel)->group[0] : 0;
  const size_t filled = group * traits->units * (traits->info.is_gpu ? GROUPS_PER_GPU_UNIT : 1);
  weft_fill(engine->stream, engine->counter, 0);
  return weft_range(jobs < filled ? jobs : filled);
}

size_t stepper_pace(const stepper *engine, size_t jobs, double seconds) {
  const weft_traits *traits = weft_device_traits(engine->device);
  const double least = traits->units * (traits->info.is_gpu ? 8192.0 : 2048.0);
  return (size_t)fmax(least, jobs ? fmin(jobs * LAUNCH_SECONDS / seconds, 1 << 30) : 0);
}

const char *stepper_status_name(int status) {
  static const char *const names[ODE_STATUSES] = {[ODE_DONE] = "done",
                                                  [ODE_EVENT] = "event",
                                                  [ODE_STEP_TOO_SMALL] = "step_too_small",
                                                  [ODE_TOO_MANY_STEPS] = "too_many_steps",
                                                  [ODE_NOT_FINITE] = "not_finite"};
  return names[status];
}

json_t *stepper_json(const stepper *engine) {
  const bool fixed = !isnan(engine->step);
  return json_pack("{s:s s:s s:s s:f}", "device", weft_device_traits(engine->device)->info.spec, "precision",
                   weft_type_name(engine->precision), "method", METHODS[engine->method], fixed ? "step" : "tolerance",
                   fixed ? engine->step : engine->tolerance);
}

json_t *stepper_work_json(const stepper *engine, double seconds, const char *unit, int64_t amount, int64_t steps) {
  int64_t *all = allocate((size_t)rank_count(), sizeof *all);
  if (!all) return NULL;
  json_t *ranks = ranks_json(engine->device, unit, amount);
  ranks_gather(&steps, sizeof steps, all);
  ranks_reduce(RANKS_MAX, WEFT_F64, &seconds, 1);
  for (int rank = 0; steps >= 0 && rank < rank_count(); rank++)
    json_object_set_new(json_array_get(ranks, (size_t)rank), "steps", json_integer(all[rank]));
  free(all);
  return json_pack("{s:f s:o}", "seconds", seconds, "ranks", ranks);
}
