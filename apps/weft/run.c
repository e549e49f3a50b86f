/* weft run: one kernel on one device, and a summary of what it wrote. */
#include "commands.h"
#include "common/benchmark.h"
#include "common/json.h"
#include "elements.h"
#include "trial.h"

enum { SHOWN_AT_START = 6, SHOWN_AT_END = 2 };

static void print_array(FILE *stream, const char *name, const npy_array *array) {
  const size_t count = npy_count(array);
  fprintf(stream, "%s: %zu %s", name, count, weft_type_name(array->type));
  if (count && !is_struct(array->type)) {
    const summary values = summarise(array);
    if (values.not_finite < count) fprintf(stream, ", min %g, max %g, mean %g", values.min, values.max, values.mean);
    if (values.not_finite) fprintf(stream, ", %zu not finite", values.not_finite);
    fputs("\n ", stream);
    for (size_t i = 0; i < count; i++) {
      if (i == SHOWN_AT_START && count > SHOWN_AT_START + SHOWN_AT_END) {
        fputs(" ...", stream);
        i = count - SHOWN_AT_END;
      }
      fprintf(stream, " %s", show_element(array, i).text);
    }
  }
  fputc('\n', stream);
}

static bool print_summary(const job *work, const trial *outcome) {
  FILE *stream = work->uses_stdout ? stderr : stdout;
  fprintf(stream, "%s on %s: %s", work->kernel, outcome->device.spec, show_time(outcome->seconds).text);
  if (work->repeat)
    fprintf(stream, ", %.1f GB/s\n", 1e-9 * job_bytes(work) / outcome->seconds);
  else
    fputs(" for the first launch\n", stream);
  for (size_t i = 0; i < work->count; i++)
    if (is_written(&work->arguments[i])) print_array(stream, work->arguments[i].name, &outcome->results[i]);
  return true;
}

static json_t *array_json(const npy_array *array) {
  json_t *entry = json_pack("{s:s s:I}", "type", weft_type_name(array->type), "count", (json_int_t)npy_count(array));
  if (is_struct(array->type)) return entry;
  const summary values = summarise(array);
  json_object_update_new(entry, json_pack("{s:o s:o s:o s:I}", "min", json_from_real(values.min), "max",
                                          json_from_real(values.max), "mean", json_from_real(values.mean), "not_finite",
                                          (json_int_t)values.not_finite));
  return entry;
}

static json_t *summary_json(const job *work, const trial *outcome) {
  json_t *outputs = json_object();
  for (size_t i = 0; i < work->count; i++)
    if (is_written(&work->arguments[i]))
      json_object_set_new(outputs, work->arguments[i].name, array_json(&outcome->results[i]));
  return json_pack("{s:s s:s s:f s:o s:o}", "kernel", work->kernel, "device", outcome->device.spec, "seconds",
                   outcome->seconds, "gb_per_second", json_from_real(1e-9 * job_bytes(work) / outcome->seconds),
                   "outputs", outputs);
}

int run_command(int argc, char **argv) {
  const command_spec command = {
      .summary = "Runs a kernel, and summarises the buffers that it writes.",
      .example = "weft run saxpy.weft saxpy --range 1000 a=2.5 x=input.npy y=zeros:1000 --save y=out.npy"};
  job work;
  trial outcome = {0};
  const bool done = job_parse(&work, command, 0, argc, argv) && trial_run(&outcome, &work, work.line.device) &&
                    job_save(&work, outcome.results) &&
                    (work.line.json ? print_json(summary_json(&work, &outcome)) : print_summary(&work, &outcome));
  if (outcome.error) notify("%s", outcome.error);
  trial_free(&outcome, &work);
  job_free(&work);
  return finish(done);
}
