/* weft compare: one kernel on every device and with every combination of a sweep, each held against the CPU. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "commands.h"
#include "common/benchmark.h"
#include "common/json.h"
#include "devices.h"
#include "elements.h"
#include "isolate.h"
#include "trial.h"

typedef enum { REFERENCE, AGREES, DIFFERS, FAILED } verdict;
static const char *const VERDICTS[] = {"reference", "agrees", "differs", "failed"};

typedef struct {
  const weft_device_info *device;
  char defines[WEFT_SWEEP_BYTES];
  verdict result;
  double seconds, gap; /* NaN if it failed */
  char error[2048];
} row;

/* What the child processes write. */
typedef struct {
  weft_device_info devices[MOST_DEVICES];
  size_t device_count;
  size_t next;     /* the row that is being tried */
  bool is_settled; /* the reference has run, or cannot */
} ledger;

typedef struct {
  job work;
  double tolerance; /* NaN for each type's own */
  int64_t timeout;  /* seconds for a row, or 0 */
  char *sweep;
  trial reference;          /* the first combination that runs on the CPU */
  const row *reference_row; /* NULL until then */
  ledger *shared;
  row *rows; /* shared too */
  size_t count;
} comparison;

static double tolerance_for(const comparison *test, weft_type type) {
  if (!isnan(test->tolerance)) return test->tolerance;
  return type == WEFT_F32 ? 1e-5 : type == WEFT_F64 ? 1e-12 : 0;
}

typedef struct {
  char text[64 + WEFT_SWEEP_BYTES];
} row_name;

static row_name name_of(const row *it) {
  row_name name;
  snprintf(name.text, sizeof name.text, "%s%s%s", it->device->spec, *it->defines ? " with " : "", it->defines);
  return name;
}

static void explain(const comparison *test, const trial *other, size_t parameter, difference gap) {
  const char *name = test->work.arguments[parameter].name;
  const row_name here = name_of(&test->rows[test->shared->next]), there = name_of(test->reference_row);
  const npy_array *expected = &test->reference.results[parameter], *found = &other->results[parameter];
  if (is_struct(expected->type))
    notify("%s[%zu] has other bytes on %s than on %s", name, gap.index, here.text, there.text);
  else
    notify("%s[%zu] is %s on %s but %s on %s: %.2g of the largest value, where %g is allowed", name, gap.index,
           show_element(found, gap.index).text, here.text, show_element(expected, gap.index).text, there.text,
           gap.relative, tolerance_for(test, expected->type));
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

static void note_failure(row *it, const char *error) {
  snprintf(it->error, sizeof it->error, "%s", error);
  notify("%s: %s", name_of(it).text, error);
}

/* Fills in the next row. It fails only for what is wrong with the command, and not with a device or a combination. */
static bool try_next(comparison *test) {
  row *it = &test->rows[test->shared->next];
  char *common = test->work.options, *options = format_text("%s %s", common, it->defines);
  if (!options) return false;
  trial outcome;
  test->work.options = options;
  alarm((unsigned)test->timeout);
  const bool ran = trial_run(&outcome, &test->work, it->device->spec);
  alarm(0);
  test->work.options = common;
  free(options);
  if (ran) {
    it->seconds = outcome.seconds;
    it->gap = 0;
    it->result = test->reference_row ? judge(test, &outcome, &it->gap) : REFERENCE;
  }
  if (outcome.error) note_failure(it, outcome.error);
  if (it->result == REFERENCE) {
    test->reference = outcome;
    test->reference_row = it;
  } else {
    trial_free(&outcome, &test->work);
  }
  if (!ran && !*it->error) return false;
  test->shared->next++;
  return true;
}

/* A fault leaves a GPU useless to this process, so after a failure another one takes over. */
static bool try_until_failure(void *context) {
  comparison *test = context;
  while (test->shared->next < test->count) {
    if (!try_next(test)) return false;
    if (test->rows[test->shared->next - 1].result == FAILED && weft_error_status() != WEFT_COMPILE_FAILED) break;
  }
  return true;
}

static bool is_cpu_next(const comparison *test) {
  return test->shared->next < test->count && test->rows[test->shared->next].device == test->rows->device;
}

static void note_ending(comparison *test, child_ending end) {
  row *it = &test->rows[test->shared->next++];
  it->result = FAILED;
  note_failure(it, end == CHILD_TIMED_OUT ? "it was stopped at the --timeout" : "its process crashed or gave up");
}

/* By device, and within each the right ones first, the fastest at the top. */
static int by_rank(const void *a, const void *b) {
  const row *first = a, *second = b;
  if (first->device != second->device) return first->device < second->device ? -1 : 1;
  if (first->result != second->result && (first->result > AGREES || second->result > AGREES))
    return (int)first->result - (int)second->result;
  return (first->seconds > second->seconds) - (first->seconds < second->seconds);
}

static bool print_rows(const comparison *test, bool all_agree) {
  FILE *table = test->work.uses_stdout ? stderr : stdout;
  json_t *rows = test->work.line.json ? json_array() : NULL;
  if (!rows)
    fprintf(table, "%-10s %10s %9s %11s  %-10s %s\n", "device", "time", "GB/s", "difference", "result",
            *test->sweep ? "defines" : "name");
  for (const row *it = test->rows; it < test->rows + test->count; it++) {
    const double rate = 1e-9 * job_bytes(&test->work) / it->seconds;
    if (rows) {
      json_array_append_new(rows,
                            json_pack("{s:s s:o s:o s:s s:o s:o s:o s:o}", "spec", it->device->spec, "name",
                                      json_from_text(it->device->name), "defines", json_from_text(it->defines),
                                      "status", VERDICTS[it->result], "seconds", json_from_real(it->seconds),
                                      "gb_per_second", json_from_real(rate), "difference", json_from_real(it->gap),
                                      "error", json_from_text(*it->error ? it->error : NULL)));
      continue;
    }
    if (it->result == FAILED)
      fprintf(table, "%-10s %10s %9s %11s", it->device->spec, "-", "-", "-");
    else
      fprintf(table, "%-10s %10s %9.1f %11.2g", it->device->spec, show_time(it->seconds).text, rate, it->gap);
    fprintf(table, "  %-10s %s\n", VERDICTS[it->result], *test->sweep ? it->defines : it->device->name);
  }
  return !rows ||
         print_json(json_pack("{s:s s:b s:o}", "kernel", test->work.kernel, "agree", all_agree, "devices", rows));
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

static bool add_device(ledger *shared, const char *spec) {
  weft_traits traits;
  if (!read_traits(spec, &traits)) return complain_weft();
  if (!shared->device_count || strcmp(traits.info.spec, shared->devices->spec) != 0)
    shared->devices[shared->device_count++] = traits.info;
  return true;
}

/* The CPU, and then --device or all others. */
static bool choose_devices(void *context) {
  const comparison *test = context;
  if (test->work.line.device)
    return add_device(test->shared, "cpu") && add_device(test->shared, test->work.line.device);
  size_t count;
  weft_device_info *list = list_devices(&count);
  for (size_t i = 0; list && i < count && test->shared->device_count < MOST_DEVICES; i++)
    if (!i || list[i].available) test->shared->devices[test->shared->device_count++] = list[i];
  free(list);
  return test->shared->device_count;
}

static bool list_rows(comparison *test) {
  const size_t combinations = weft_sweep(test->sweep, 0, NULL, 0);
  if (!combinations) usage_error("%s", weft_error());
  if (!(test->shared = shared_allocate(sizeof *test->shared))) return false;
  if (isolate(choose_devices, test) != CHILD_SUCCEEDED) return complain("the devices could not be listed");
  test->count = test->shared->device_count * combinations;
  if (!(test->rows = shared_allocate(test->count * sizeof *test->rows))) return false;
  for (size_t i = 0; i < test->count; i++) {
    row *it = &test->rows[i];
    *it = (row){.device = &test->shared->devices[i / combinations], .result = FAILED, .seconds = NAN, .gap = NAN};
    if (!weft_sweep(test->sweep, i % combinations, it->defines, sizeof it->defines)) return complain_weft();
  }
  return true;
}

static bool conclude(comparison *test) {
  warn_of_nan(test);
  if (test->count == 1 && !test->work.line.device)
    notify("there is no device to compare with the CPU: 'weft devices' says why");
  bool all_agree = true;
  for (size_t i = 0; i < test->count; i++) all_agree &= test->rows[i].result <= AGREES;
  qsort(test->rows, test->count, sizeof *test->rows, by_rank);
  return print_rows(test, all_agree) && job_save(&test->work, test->reference.results) && all_agree;
}

/* This process keeps the reference, and loads no driver. All later rows run where a crash costs only one. */
static bool lead(void *context) {
  comparison *test = context;
  bool done = true;
  while (done && !test->reference_row) done = is_cpu_next(test) && try_next(test);
  test->shared->is_settled = true;
  while (done && test->shared->next < test->count) {
    const child_ending end = isolate(try_until_failure, test);
    if (end != CHILD_SUCCEEDED && test->shared->next < test->count) note_ending(test, end);
  }
  done = done && conclude(test);
  trial_free(&test->reference, &test->work);
  return finish(done) == EXIT_DONE;
}

/* If the CPU's first combinations crash, the next one becomes the reference. */
static bool find_leader(comparison *test) {
  while (is_cpu_next(test)) {
    const child_ending end = isolate(lead, test);
    if (test->shared->is_settled)
      return end == CHILD_KILLED ? complain("the comparison was killed") : end == CHILD_SUCCEEDED;
    note_ending(test, end);
  }
  return false;
}

static char *join(const text_list *words) {
  char *joined = format_text("%s", "");
  for (size_t i = 0; joined && i < words->count; i++) {
    char *longer = format_text("%s %s", joined, words->items[i]);
    free(joined);
    joined = longer;
  }
  return joined;
}

int compare_command(int argc, char **argv) {
  comparison test = {.tolerance = NAN};
  text_list sweeps = {0};
  const command_spec command = {
      .summary = "Runs a kernel on every device, or on the CPU and --device, and fails unless all agree with the CPU.",
      .example = "weft compare saxpy.weft saxpy --range 1e6 a=2.5 x=random:1e6 y=random:1e6",
      .options = (option_spec[]){
          {"tol", "X",
           "the difference allowed, as a part of a buffer's largest value (default 1e-5 in f32, "
           "1e-12 in f64, 0 for integers)",
           .real = &test.tolerance, .max = INFINITY},
          {"timeout", "S", "fail a device or a combination that takes longer, compiling included",
           .integer = &test.timeout, .min = 1, .max = 1e9},
          {"sweep", "NAME=A,B...",
           "try each of these values of a define, in every combination with other sweeps, and rank them",
           .texts = &sweeps},
          {0}}};
  const bool agreed = job_parse(&test.work, command, REPEAT_AS_FITS, argc, argv) && (test.sweep = join(&sweeps)) &&
                      list_rows(&test) && find_leader(&test);
  shared_free(test.rows, test.count * sizeof *test.rows);
  shared_free(test.shared, sizeof *test.shared);
  free(test.sweep);
  free(sweeps.items);
  job_free(&test.work);
  return finish(agreed);
}
