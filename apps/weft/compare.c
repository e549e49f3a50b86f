/* weft compare: one kernel on every device, each held against the CPU. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "commands.h"
#include "common/json.h"
#include "devices.h"
#include "elements.h"
#include "trial.h"

typedef enum { REFERENCE, AGREES, DIFFERS, FAILED } verdict;
static const char *const VERDICTS[] = {"reference", "agrees", "differs", "failed"};

typedef struct {
  job work;
  double tolerance; /* NaN for each type's own */
  trial reference;
  FILE *table;  /* NULL with --json */
  json_t *rows; /* NULL without it */
  bool all_agree;
} comparison;

static double tolerance_for(const comparison *test, weft_type type) {
  if (!isnan(test->tolerance)) return test->tolerance;
  return type == WEFT_F32 ? 1e-5 : type == WEFT_F64 ? 1e-12 : 0;
}

static void explain(const comparison *test, const trial *other, size_t parameter, difference gap) {
  const char *name = test->work.arguments[parameter].name, *spec = other->device.spec;
  const npy_array *expected = &test->reference.results[parameter], *found = &other->results[parameter];
  if (is_struct(expected->type))
    notify("%s[%zu] has other bytes on %s than on cpu", name, gap.index, spec);
  else
    notify("%s[%zu] is %s on %s but %s on cpu: %.2g of the largest value, where %g is allowed", name, gap.index,
           show_element(found, gap.index).text, spec, show_element(expected, gap.index).text, gap.relative,
           tolerance_for(test, expected->type));
}

/* Says where each buffer is furthest out of tolerance, and gives the largest relative difference of all. */
static verdict judge(const comparison *test, const trial *other, double *largest) {
  verdict result = AGREES;
  for (size_t i = 0; i < test->work.count; i++) {
    if (!is_written(&test->work.arguments[i])) continue;
    const difference gap = largest_difference(&test->reference.results[i], &other->results[i]);
    *largest = fmax(*largest, gap.relative);
    if (gap.relative <= tolerance_for(test, other->results[i].type)) continue;
    explain(test, other, i, gap);
    result = DIFFERS;
  }
  return result;
}

static void add_row(comparison *test, const weft_device_info *device, const trial *outcome, verdict result,
                    double gap) {
  const double seconds = result == FAILED ? NAN : outcome->seconds, rate = 1e-9 * job_bytes(&test->work) / seconds;
  test->all_agree = test->all_agree && result <= AGREES;
  if (!test->table) {
    json_array_append_new(test->rows, json_pack("{s:s s:o s:s s:o s:o s:o s:o}", "spec", device->spec, "name",
                                                json_from_text(device->name), "status", VERDICTS[result], "seconds",
                                                json_from_real(seconds), "gb_per_second", json_from_real(rate),
                                                "difference", json_from_real(result == FAILED ? NAN : gap), "error",
                                                json_from_text(outcome->error)));
    return;
  }
  if (result == FAILED)
    fprintf(test->table, "%-10s %10s %9s %11s", device->spec, "-", "-", "-");
  else
    fprintf(test->table, "%-10s %10s %9.1f %11.2g", device->spec, show_time(seconds).text, rate, gap);
  fprintf(test->table, "  %-10s %s\n", VERDICTS[result], device->name);
  fflush(test->table);
}

static void try_device(comparison *test, const weft_device_info *device) {
  trial other;
  double gap = 0;
  const verdict result = trial_run(&other, &test->work, device->spec) ? judge(test, &other, &gap) : FAILED;
  add_row(test, device, &other, result, gap);
  if (other.error) notify("%s: %s", device->spec, other.error);
  trial_free(&other, &test->work);
}

/* Agreement on NaN is seldom what the user hopes for. */
static void warn_of_nan(const comparison *test) {
  for (size_t i = 0; i < test->work.count; i++) {
    const npy_array *result = &test->reference.results[i];
    const size_t count = is_real(result->type) ? summarise(result).not_finite : 0;
    if (count)
      notify("%zu of the %zu values of %s are not finite on cpu", count, npy_count(result),
             test->work.arguments[i].name);
  }
}

static bool compare_devices(comparison *test) {
  weft_traits only;
  if (test->work.line.device && !read_traits(test->work.line.device, &only)) return complain_weft();
  if (!trial_run(&test->reference, &test->work, "cpu"))
    return test->reference.error && complain("%s", test->reference.error);
  size_t count, compared = 0;
  weft_device_info *list = list_devices(&count);
  if (!list) return false;

  warn_of_nan(test);
  if (test->work.line.json) {
    test->rows = json_array();
  } else {
    test->table = test->work.uses_stdout ? stderr : stdout;
    fprintf(test->table, "%-10s %10s %9s %11s  %-10s %s\n", "device", "time", "GB/s", "difference", "result", "name");
  }
  add_row(test, &test->reference.device, &test->reference, REFERENCE, 0);
  for (const weft_device_info *device = list + 1; device < list + count; device++) {
    if (!device->available || (test->work.line.device && strcmp(device->spec, only.info.spec) != 0)) continue;
    try_device(test, device);
    compared++;
  }
  free(list);
  if (!compared && !test->work.line.device)
    notify("there is no device to compare with the CPU: 'weft devices' says why");
  const bool printed = test->table || print_json(json_pack("{s:s s:b s:o}", "kernel", test->work.kernel, "agree",
                                                           test->all_agree, "devices", test->rows));
  return printed && job_save(&test->work, test->reference.results) && test->all_agree;
}

int compare_command(int argc, char **argv) {
  comparison test = {.tolerance = NAN, .all_agree = true};
  const command_spec command = {
      .summary = "Runs a kernel on every device, or on the CPU and --device, and fails unless all agree with the CPU.",
      .example = "weft compare saxpy.weft saxpy --range 1e6 a=2.5 x=random:1e6 y=random:1e6",
      .options = (option_spec[]){{"tol", "X",
                                  "the difference allowed, as a part of a buffer's largest value (default 1e-5 in f32, "
                                  "1e-12 in f64, 0 for integers)",
                                  .real = &test.tolerance, .max = INFINITY},
                                 {0}}};
  const bool agreed = job_parse(&test.work, command, REPEAT_AS_FITS, argc, argv) && compare_devices(&test);
  trial_free(&test.reference, &test.work);
  job_free(&test.work);
  return finish(agreed);
}
