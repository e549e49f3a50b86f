/* Reads the JSON and the last words of a program's --bench. */
#include "harvest.h"

#include <string.h>
#include <sys/wait.h>

#include "common/json.h"

enum { REASON_BYTES = 600 };

/* The end of what it said on standard error. */
static json_t *read_reason(FILE *errors, const char *cause) {
  char text[REASON_BYTES + 128];
  if (fseek(errors, -REASON_BYTES, SEEK_END) != 0) rewind(errors);
  size_t length = fread(text, 1, REASON_BYTES, errors);
  while (length && text[length - 1] == '\n') length--;
  snprintf(text + length, sizeof text - length, "%s%s", length && *cause ? "; " : "", cause);
  return json_from_text(text);
}

static void add_entry(json_t *device, const portion *asked, outcome status, json_t *reason) {
  json_array_append_new(json_object_get(device, "results"),
                        json_pack("{s:s s:s s:s s:s s:s s:o}", "program", asked->program, "name", "(process)",
                                  "precision", asked->precision, "size", benchmark_sizes[asked->size], "status",
                                  outcome_names[status], "reason", reason));
}

/* Takes the results that are in order. Gives whether one of them explains a failure. */
static bool take_results(json_t *device, json_t *document, const portion *asked, FILE *errors) {
  json_t *list = json_object_get(document, "results"), *units = json_object_get(document, "units");
  if (json_integer_value(units)) json_object_set(device, "units", units);
  bool explains = false;
  for (size_t i = 0; i < json_array_size(list); i++) {
    json_t *entry = json_array_get(list, i);
    json_object_set_new(entry, "program", json_string(asked->program));
    result parsed;
    if (result_parse(&parsed, entry))
      json_object_set_new(entry, "status", json_string(outcome_names[parsed.status = FAILED]));
    if (parsed.status == WRONG || parsed.status == FAILED) {
      json_object_set_new(entry, "reason", read_reason(errors, ""));
      explains = true;
    }
    json_array_append(json_object_get(device, "results"), entry);
  }
  return explains;
}

static json_t *read_document(const member *process) {
  rewind(process->output.stream);
  return json_loadf(process->output.stream, 0, NULL);
}

void harvest(json_t *device, const portion *asked, const member *process) {
  json_t *document = read_document(process);
  const bool is_known = json_integer_value(json_object_get(document, "version")) == BENCHMARK_VERSION;
  const bool explained = is_known && take_results(device, document, asked, process->errors.stream);
  const outcome status = process->timed_out                             ? HUNG
                         : WIFSIGNALED(process->status)                 ? CRASHED
                         : (process->status && !explained) || !is_known ? FAILED
                                                                        : RIGHT;
  const char *cause = status == HUNG      ? "it was stopped at the --timeout"
                      : status == CRASHED ? strsignal(WTERMSIG(process->status))
                      : process->status   ? ""
                                          : "it printed no results of this version";
  if (status != RIGHT) add_entry(device, asked, status, read_reason(process->errors.stream, cause));
  json_decref(document);
}

void harvest_nothing(json_t *device, const portion *asked, const char *reason) {
  add_entry(device, asked, SKIPPED, json_string(reason));
}

bool may_have_been_crowded(const member *process) {
  if (process->timed_out || !WIFEXITED(process->status) || WEXITSTATUS(process->status) != EXIT_FAILED) return false;
  json_t *document = read_document(process), *list = json_object_get(document, "results");
  bool any_wrong = false;
  result parsed;
  for (size_t i = 0; i < json_array_size(list); i++)
    any_wrong |= !result_parse(&parsed, json_array_get(list, i)) && parsed.status == WRONG;
  json_decref(document);
  return !any_wrong;
}
