/* Plans a run. Each device, program, precision and size has a process, so that a crash or a
 * hang loses nothing else. */
#include "survey.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "common/interrupt.h"
#include "common/json.h"
#include "common/numbers.h"
#include "common/progress.h"
#include "harvest.h"

const char *const bench_programs[] = {"weft", "weft-ensemble", "weft-geodesic", "weft-ilu", "weft-mpm", "weft-spin",
                                      NULL};
enum { PROGRAMS = COUNT_OF(bench_programs) - 1, MOST_TASKS = 4 * PROGRAMS + 2 };

/* The most that a program needs: for itself and its compiler, and for a large problem. */
static const double PROCESS_BYTES = 0.5e9, LARGE_BYTES = 1.5e9;

typedef struct {
  int program;
  portion asked;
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
  number_text seconds, scale;
  size_t cores, free_bytes; /* of the host */
  size_t tasks_done;

  /* The present device. */
  const char *spec;
  json_t *device;
  bool hangs[PROGRAMS];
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
  for (benchmark_size size = 0; size <= BENCHMARK_LARGE; size++)
    for (int program = 0; program < PROGRAMS; program++) {
      if (!it->paths[program]) continue;
      const bool wanted = is_wanted(plan, list->info, program, size);
      const bool has_roofline = !program && size == BENCHMARK_LARGE && plan->size != BENCHMARK_TINY;
      for (int precision = 0; (wanted || has_roofline) && precision < 2; precision++)
        if (plan->precision < 0 || plan->precision == precision)
          list->tasks[list->count++] =
              (task){program, {bench_programs[program], precision ? "f64" : "f32", size}, !wanted};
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

/* ---- Processes ---- */

static void describe_process(member *process, const surveyor *it, const task *job) {
  *process = (member){.words = {it->paths[job->program], "--bench", benchmark_sizes[job->asked.size], "--device",
                                it->spec, "--precision", job->asked.precision, "--seconds", it->seconds.text, "--scale",
                                job->only_roofline ? "1" : it->scale.text, "--json", "--turns"}};
  const char **word = process->words;
  while (*word) word++;
  if (it->plan->portable) *word++ = "--portable";
  for (size_t i = 0; job->only_roofline && roofline_cases[i]; i++) {
    *word++ = "--only";
    *word++ = roofline_cases[i];
  }
}

/* Runs the tasks together, and leaves in the list those that must run again alone. */
static bool run_tasks(surveyor *it, const task **jobs, size_t *count) {
  member processes[MOST_TASKS];
  const size_t members = *count;
  for (size_t i = 0; i < members; i++) describe_process(&processes[i], it, jobs[i]);
  const bool done = company_run(processes, members, it->plan->timeout);
  *count = 0;
  for (size_t i = 0; done && i < members && !interrupted(); i++) {
    it->hangs[jobs[i]->program] |= processes[i].timed_out;
    if (members > 1 && may_have_been_crowded(&processes[i]))
      jobs[(*count)++] = jobs[i];
    else
      harvest(it->device, &jobs[i]->asked, &processes[i]);
  }
  company_free(processes, members);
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

/* Tasks of one size, so that the large ones find what the small ones compiled. */
static const task *end_of_company(const surveyor *it, const task *first, const task *last) {
  const double each =
      PROCESS_BYTES + (first->asked.size == BENCHMARK_LARGE ? LARGE_BYTES * fmax(it->plan->scale, 1) : 0);
  const double most = it->plan->jobs ? (double)it->plan->jobs : fmin((double)it->cores, (double)it->free_bytes / each);
  const task *end = first + 1;
  while (end < last && end->asked.size == first->asked.size && (double)(end - first + 1) <= most) end++;
  return end;
}

/* A program that hangs is not tried again, and if that is the tool itself, nor is the device. */
static bool survey_company(surveyor *it, const task *first, const task *end) {
  const task *jobs[MOST_TASKS];
  size_t count = 0;
  for (const task *job = first; job < end; job++) {
    if (it->hangs[0] || it->hangs[job->program])
      harvest_nothing(it->device, &job->asked, "an earlier process hung");
    else
      jobs[count++] = job;
  }
  bool done = run_tasks(it, jobs, &count);
  for (size_t i = 0; done && i < count && !interrupted(); i++) done = run_tasks(it, &jobs[i], &(size_t){1});
  progress_update((double)(it->tasks_done += (size_t)(end - first)));
  return done;
}

static bool survey_device(surveyor *it, sheet *all, const agenda *list) {
  it->spec = list->info->spec;
  it->device = describe_device(it->plan, list->info);
  memset(it->hangs, 0, sizeof it->hangs);
  bool done = true;
  for (const task *job = list->tasks, *last = job + list->count, *end; done && job < last && !interrupted(); job = end)
    done = survey_company(it, job, end = end_of_company(it, job, last));
  return sheet_add(all, it->device, "this run") && done;
}

static bool measure_host(surveyor *it) {
  weft_device *host = weft_device_open("cpu");
  const bool done = weft_device_memory(host, &it->free_bytes, NULL) == WEFT_OK || complain_weft();
  if (done) it->cores = (size_t)weft_device_traits(host)->units;
  weft_device_close(host);
  return done;
}

bool survey_run(sheet *all, const survey_plan *plan) {
  surveyor it = {.plan = plan, .seconds = show_real(plan->seconds), .scale = show_real(plan->scale)};
  size_t count, chosen = 0, tasks = 0;
  weft_device_info *list = list_devices(&count);
  agenda *agendas = allocate(MOST_DEVICES, sizeof *agendas);
  bool done = list && agendas && choose_devices(agendas, &chosen, list, count, plan->devices) && find_programs(&it) &&
              measure_host(&it);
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
