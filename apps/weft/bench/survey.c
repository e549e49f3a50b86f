/* One process for each device, program, precision and size, so that a crash or a hang loses nothing else. */
#include "survey.h"

#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "../external.h"
#include "common/interrupt.h"
#include "common/json.h"
#include "common/numbers.h"
#include "common/progress.h"

const char *const bench_programs[] = {"weft", "weft-ensemble", "weft-geodesic", "weft-ilu", "weft-mpm", "weft-spin",
                                      NULL};
enum { PROGRAMS = COUNT_OF(bench_programs) - 1, MOST_TASKS = 4 * PROGRAMS + 2, REASON_BYTES = 600 };

typedef struct {
  int program;
  const char *precision;
  benchmark_size size;
  bool only_roofline;
} task;

typedef struct {
  const weft_device_info *info;
  task tasks[MOST_TASKS];
  size_t count;
} agenda;

typedef struct {
  const survey_plan *plan;
  char *paths[PROGRAMS]; /* NULL for one that is not installed */
  size_t tasks_done;
} surveyor;

/* ---- What to run ---- */

static bool is_chosen(const survey_plan *plan, int program) {
  for (size_t i = 0; i < plan->programs.count; i++)
    if (strcmp(plan->programs.items[i], bench_programs[program]) == 0) return true;
  return !plan->programs.count;
}

static bool find_programs(surveyor *it) {
  if (!(it->paths[0] = realpath("/proc/self/exe", NULL))) return complain("cannot find this program's folder");
  const int folder = (int)(strrchr(it->paths[0], '/') - it->paths[0]);
  for (int i = 1; i < PROGRAMS; i++) {
    if (!is_chosen(it->plan, i)) continue;
    if (!(it->paths[i] = format_text("%.*s/%s", folder, it->paths[0], bench_programs[i]))) return false;
    if (access(it->paths[i], X_OK) == 0) continue;
    if (it->plan->programs.count) return complain("%s is not installed", it->paths[i]);
    notify("%s is not installed, and is left out", it->paths[i]);
    free(it->paths[i]);
    it->paths[i] = NULL;
  }
  return true;
}

/* Unless asked, what takes minutes is left out: the applications' large cases, and on a CPU behind a driver all but
 * the tool's small ones. */
static bool is_wanted(const survey_plan *plan, const weft_device_info *info, int program, benchmark_size size) {
  const bool is_slow = !info->is_gpu && strcmp(info->backend, "cpu") != 0 && !plan->full && !plan->devices;
  if (!is_chosen(plan, program)) return false;
  if (program && is_slow && !plan->programs.count) return false;
  if (plan->size >= 0) return (int)size == plan->size;
  return size == BENCHMARK_SMALL || (size == BENCHMARK_LARGE && (program ? plan->full : !is_slow));
}

static void list_tasks(agenda *list, const surveyor *it) {
  const survey_plan *plan = it->plan;
  for (int program = 0; program < PROGRAMS; program++)
    for (benchmark_size size = 0; it->paths[program] && size <= BENCHMARK_LARGE; size++) {
      const bool wanted = is_wanted(plan, list->info, program, size);
      const bool has_roofline = !program && size == BENCHMARK_LARGE && plan->size != BENCHMARK_TINY;
      for (int precision = 0; (wanted || has_roofline) && precision < 2; precision++)
        if (plan->precision < 0 || plan->precision == precision)
          list->tasks[list->count++] = (task){program, precision ? "f64" : "f32", size, !wanted};
    }
}

/* "cuda" is the first of its backend, as for weft_device_open. */
static const weft_device_info *find_device(const weft_device_info *list, size_t count, const char *spec) {
  for (const weft_device_info *info = list; info < list + count; info++) {
    if (strcmp(spec, info->spec) != 0 && strcmp(spec, info->backend) != 0) continue;
    return info->available || complain("%s is unavailable: %s", spec, info->problem) ? info : NULL;
  }
  notify("there is no device '%s'; 'weft devices' lists them", spec);
  return NULL;
}

static bool choose_devices(agenda *agendas, size_t *chosen, const weft_device_info *list, size_t count,
                           const char *specs) {
  for (size_t i = 0; !specs && i < count && *chosen < MOST_DEVICES; i++)
    if (list[i].available) agendas[(*chosen)++].info = &list[i];
  char *copy = format_text("%s", specs ? specs : "");
  bool found = copy;
  for (char *rest = specs ? copy : NULL; found && rest && *chosen < MOST_DEVICES;)
    found = (agendas[(*chosen)++].info = find_device(list, count, strsep(&rest, ",")));
  free(copy);
  return found;
}

/* ---- One process ---- */

/* The end of what it said on standard error. */
static json_t *read_reason(FILE *errors, const char *cause) {
  char text[REASON_BYTES + 128];
  if (fseek(errors, -REASON_BYTES, SEEK_END) != 0) rewind(errors);
  size_t length = fread(text, 1, REASON_BYTES, errors);
  while (length && text[length - 1] == '\n') length--;
  snprintf(text + length, sizeof text - length, "%s%s", length && *cause ? "; " : "", cause);
  return json_from_text(text);
}

static void add_entry(json_t *results, const task *job, outcome status, json_t *reason) {
  json_array_append_new(results, json_pack("{s:s s:s s:s s:s s:s s:o}", "program", bench_programs[job->program], "name",
                                           "(process)", "precision", job->precision, "size", benchmark_sizes[job->size],
                                           "status", outcome_names[status], "reason", reason));
}

/* Takes the results that are in order. Gives whether one of them explains a failure. */
static bool take_results(json_t *device, json_t *document, const task *job, FILE *errors) {
  json_t *list = json_object_get(document, "results"), *units = json_object_get(document, "units");
  if (json_integer_value(units)) json_object_set(device, "units", units);
  bool explains = false;
  for (size_t i = 0; i < json_array_size(list); i++) {
    json_t *entry = json_array_get(list, i);
    json_object_set_new(entry, "program", json_string(bench_programs[job->program]));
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

static outcome collect(json_t *device, const task *job, ending end, FILE *output, FILE *errors) {
  rewind(output);
  json_t *document = json_loadf(output, 0, NULL);
  const bool is_known = json_integer_value(json_object_get(document, "version")) == BENCHMARK_VERSION;
  const bool explained = is_known && take_results(device, document, job, errors);
  json_decref(document);
  const outcome status = end.timed_out                             ? HUNG
                         : WIFSIGNALED(end.status)                 ? CRASHED
                         : (end.status && !explained) || !is_known ? FAILED
                                                                   : RIGHT;
  const char *cause = status == HUNG      ? "it was stopped at the --timeout"
                      : status == CRASHED ? strsignal(WTERMSIG(end.status))
                      : end.status        ? ""
                                          : "it printed no results of this version";
  if (status != RIGHT) add_entry(json_object_get(device, "results"), job, status, read_reason(errors, cause));
  return status;
}

static bool run_task(const surveyor *it, json_t *device, const char *spec, const task *job, outcome *status) {
  const number_text seconds = show_real(it->plan->seconds);
  const char *words[24] = {it->paths[job->program],
                           "--bench",
                           benchmark_sizes[job->size],
                           "--device",
                           spec,
                           "--precision",
                           job->precision,
                           "--seconds",
                           seconds.text,
                           "--json"};
  size_t count = 0;
  while (words[count]) count++;
  if (it->plan->portable) words[count++] = "--portable";
  for (size_t i = 0; job->only_roofline && roofline_cases[i]; i++) {
    words[count++] = "--only";
    words[count++] = roofline_cases[i];
  }
  nameless_file output = {0}, errors = {0};
  ending end;
  const bool done = nameless_open(&output, "", 0) && nameless_open(&errors, "", 0) &&
                    run_limited("bench", words, output.stream, errors.stream, it->plan->timeout, &end);
  if (done && !interrupted()) *status = collect(device, job, end, output.stream, errors.stream);
  if (output.stream) fclose(output.stream);
  if (errors.stream) fclose(errors.stream);
  return done;
}

/* ---- One device ---- */

static json_t *describe_device(const survey_plan *plan, const weft_device_info *info) {
  char host[256] = "", date[32];
  gethostname(host, sizeof host - 1);
  strftime(date, sizeof date, "%Y-%m-%dT%H:%M:%SZ", gmtime(&(time_t){time(NULL)}));
  return json_pack("{s:o s:s s:s s:s s:o s:b s:[]}", "machine", json_from_text(plan->machine ? plan->machine : host),
                   "date", date, "weft", weft_version(), "spec", info->spec, "name", json_from_text(info->name),
                   "portable", plan->portable, "results");
}

/* A program that hangs is not tried again, and if that is the tool itself, nor is the device. */
static bool survey_device(surveyor *it, sheet *all, const agenda *list) {
  json_t *device = describe_device(it->plan, list->info);
  bool done = true;
  bool hangs[PROGRAMS] = {false};
  for (const task *job = list->tasks; done && job < list->tasks + list->count && !interrupted(); job++) {
    outcome status = RIGHT;
    if (hangs[0] || hangs[job->program])
      add_entry(json_object_get(device, "results"), job, SKIPPED, json_string("an earlier process hung"));
    else
      done = run_task(it, device, list->info->spec, job, &status);
    hangs[job->program] |= status == HUNG;
    progress_update((double)++it->tasks_done);
  }
  return sheet_add(all, device, "this run") && done;
}

bool survey_run(sheet *all, const survey_plan *plan) {
  surveyor it = {.plan = plan};
  size_t count, chosen = 0, tasks = 0;
  weft_device_info *list = list_devices(&count);
  agenda *agendas = allocate(MOST_DEVICES, sizeof *agendas);
  bool done = list && agendas && choose_devices(agendas, &chosen, list, count, plan->devices) && find_programs(&it);
  for (size_t i = 0; done && i < chosen; tasks += agendas[i++].count) list_tasks(&agendas[i], &it);
  interrupt_defer();
  progress_begin("Measuring", (double)tasks);
  for (size_t i = 0; done && i < chosen && !interrupted(); i++) done = survey_device(&it, all, &agendas[i]);
  progress_erase();
  for (int i = 0; i < PROGRAMS; i++) free(it.paths[i]);
  free(agendas);
  free(list);
  return done;
}
