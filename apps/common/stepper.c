/* Sets up the stepper for a device, and moves reals and names between it and the host. */
#include "stepper.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "json.h"
#include "numbers.h"
#include "text.h"

static const char *const METHODS[] = {"vern7", "tsit5", NULL};
static const double LAUNCH_SECONDS = 0.25;
enum { GROUPS_PER_GPU_UNIT = 32, TEXT_BYTES = 1 << 14 };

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
  engine->device = weft_device_open(line->device);
  engine->stream = weft_stream_create(engine->device);
  engine->counter = weft_buffer_create(engine->device, WEFT_I32, 1);
  if (!engine->stream || !engine->counter) return complain_weft();
  const weft_traits *traits = weft_device_traits(engine->device);
  return single || traits->has_f64 || complain("%s has no f64; use --precision f32", traits->info.name);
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
  char *options =
      format_text("-Dreal=%s -DODE_GROUP=%d -DODE_METHOD=%d -DODE_FIXED_STEP=%d %s",
                  engine->precision == WEFT_F32 ? "float" : "double", group_size(weft_device_traits(engine->device)),
                  engine->method ? ODE_TSIT5 : ODE_VERN7, !isnan(engine->step), defines);
  weft_module *module = NULL;
  if (all && options) {
    for (size_t i = 0; i < own + more; i++) all[i] = i < own ? files[i] : extra[i - own];
    module = weft_module_from_files(engine->device, all, name, options);
    if (!module) notify("%s", weft_error());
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
  return (size_t)fmax(least, fmin(jobs * LAUNCH_SECONDS / seconds, 1 << 30));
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

bool write_reals(weft_stream *stream, weft_span to, const double *values) {
  if (weft_buffer_type(to.buffer) != WEFT_F32)
    return weft_write(stream, to, values, to.count * sizeof *values) == WEFT_OK || complain_weft();
  float *narrow = allocate(to.count, sizeof *narrow);
  if (!narrow) return false;
  for (size_t i = 0; i < to.count; i++) narrow[i] = (float)values[i];
  const bool written = weft_write(stream, to, narrow, to.count * sizeof *narrow) == WEFT_OK || complain_weft();
  free(narrow);
  return written;
}

bool read_reals(weft_stream *stream, weft_span from, double *values) {
  const bool single = weft_buffer_type(from.buffer) == WEFT_F32;
  if (weft_read(stream, from, values, from.count * (single ? sizeof(float) : sizeof(double))) != WEFT_OK)
    return complain_weft();
  /* Widened in place, from the end, where a double covers only floats that have been read. */
  for (size_t i = single ? from.count : 0; i-- > 0;) {
    float narrow;
    memcpy(&narrow, (const char *)values + i * sizeof narrow, sizeof narrow);
    values[i] = narrow;
  }
  return true;
}

char *read_kernel_text(weft_stream *stream, weft_module *module, const char *kernel) {
  char *text = allocate(TEXT_BYTES + 1, 1);
  if (!text) return NULL;
  weft_buffer *buffer = weft_buffer_create(weft_stream_device(stream), WEFT_U8, TEXT_BYTES);
  weft_launch(stream, weft_module_kernel(module, kernel), weft_range(TEXT_BYTES), buffer);
  const bool read = (weft_read(stream, buffer, text, TEXT_BYTES) == WEFT_OK || complain_weft()) &&
                    (!text[TEXT_BYTES - 1] || complain("a list of names is longer than %d bytes", TEXT_BYTES - 1));
  weft_buffer_destroy(buffer);
  if (read) return text;
  free(text);
  return NULL;
}

/* Takes the name over. */
static bool add_name(name_list *names, char *name) {
  bool added = name && reserve(&names->items, &names->capacity, names->count + 1, sizeof *names->items);
  for (size_t i = 0; added && i < names->count; i++)
    if (strcmp(names->items[i], name) == 0) added = complain("two quantities have the name %s", name);
  if (added)
    names->items[names->count++] = name;
  else
    free(name);
  return added;
}

static bool add_declared(name_list *names, char *declared) {
  char *size = strchr(declared, '[');
  if (!size) return add_name(names, format_text("%s", trim(declared)));
  *size++ = 0;
  char *end = strchr(size, ']');
  int64_t count;
  if (end) *end++ = 0;
  if (!end || *trim(end) || !parse_integer(trim(size), &count))
    return complain("the array %s needs one length, written as a number", trim(declared));
  for (int64_t i = 0; i < count; i++)
    if (!add_name(names, format_text("%s%ld", trim(declared), (long)i))) return false;
  return true;
}

bool read_names(weft_stream *stream, weft_module *module, const char *kernel, name_list *names) {
  char *text = read_kernel_text(stream, module, kernel);
  bool read = text;
  for (char *rest = text; read && rest && *rest;) read = add_declared(names, strsep(&rest, ","));
  free(text);
  return read;
}

void free_names(name_list *names) {
  for (size_t i = 0; i < names->count; i++) free(names->items[i]);
  free(names->items);
  *names = (name_list){0};
}

int find_assigned(const name_list *names, const char *assignment, const char *owner) {
  const size_t length = strcspn(assignment, "=");
  char known[400] = "";
  for (size_t i = 0; i < names->count; i++) {
    if (assignment[length] && strlen(names->items[i]) == length && !strncmp(names->items[i], assignment, length))
      return (int)i;
    snprintf(known + strlen(known), sizeof known - strlen(known), "%s%s", i ? ", " : "", names->items[i]);
  }
  if (assignment[length])
    notify("%s: %s has no %.*s; it has %s", assignment, owner, (int)length, assignment,
           *known ? known : "no parameters");
  else
    notify("%s: expected NAME=VALUE", assignment);
  return -1;
}
