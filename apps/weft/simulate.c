/* Runs kernels in Oclgrind, as the only OpenCL driver of this process and its children, and reads its log. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/text.h"
#include "external.h"
#include "findings.h"
#include "funnel.h"
#include "trial.h"

/* ---- The log ---- */

typedef struct {
  char place[512], group[64];
  bool is_atomic;
  bool is_blank; /* the simulator stores a vector in steps, and the first has lanes with no value */
} access_note;

/* One message: a heading, and one or two accesses. */
typedef struct {
  char heading[200];
  access_note accesses[2];
  int count;
} message;

static bool is_wefts(const access_note *it) {
  return strncmp(it->place, "backends/", 9) == 0 || strncmp(it->place, "include/dialect/", 16) == 0;
}

static bool has_finding_at(const findings *found, const char *place) {
  for (size_t i = 0; i < found->count; i++)
    if (strcmp(found->items[i].place, place) == 0) return true;
  return false;
}

static bool add_message(findings *found, const message *it) {
  if (!*it->heading) return true;
  if (strstr(it->heading, "suppressing further errors"))
    return complain("Oclgrind stopped looking after too many accesses to report; try a smaller problem");
  const char *memory = strstr(it->heading, "local memory")    ? "shared memory"
                       : strstr(it->heading, "global memory") ? "a buffer"
                                                              : "a variable";
  const int first = it->count > 1 && is_wefts(it->accesses);
  const access_note *one = &it->accesses[first], *other = &it->accesses[!first];
  char *text;
  if (strstr(it->heading, "data race")) {
    /* The simulator knows no atomic loads, and no order between groups. */
    const bool across = strcmp(one->group, other->group) != 0;
    if ((one->is_atomic && other->is_atomic) || (across && found->groups_talk)) return true;
    text = format_text("a race on %s %s, with %s", memory, across ? "between groups" : "within a phase", other->place);
  } else if (strncmp(it->heading, "Invalid ", 8) == 0) {
    text = format_text("a %s out of the bounds of %s", strstr(it->heading, "write") ? "write" : "read", memory);
  } else if (strstr(it->heading, "exceeds static array size")) {
    text = format_text("an index out of the bounds of an array");
  } else if (strstr(it->heading, "ninitialized")) {
    /* What lies out of bounds counts as unwritten too. */
    if (has_finding_at(found, one->place) || one->is_blank) return true;
    text = format_text("a value that nothing wrote is used: shared memory and variables start with none");
  } else {
    text = format_text("%s", it->heading);
  }
  return findings_add(found, format_text("%s", one->place), text);
}

/* An access is a line with its item and group, one with its instruction, and one with its place. */
static void read_detail(message *current, const char *line) {
  if (current->count == COUNT_OF(current->accesses)) return;
  access_note *it = &current->accesses[current->count];
  const char *group = strstr(line, " Group("), *of = strstr(line, ") of ");
  if (of && strncmp(line, "\tAt line ", 9) == 0) {
    snprintf(it->place, sizeof it->place, "%s%ld", of + 5, strtol(line + 9, NULL, 10));
    current->count++;
  } else if (group) {
    snprintf(it->group, sizeof it->group, "%s", group);
  } else {
    it->is_atomic |= strstr(line, " volatile ") || (strstr(line, " call ") && strstr(line, "atom"));
    it->is_blank |= strstr(line, " store <") && (strstr(line, " poison") || strstr(line, " undef"));
  }
}

static bool read_log(findings *found, FILE *log) {
  message current = {0};
  char *line = NULL;
  size_t room = 0;
  bool added = true;
  while (added && getline(&line, &room, log) > 0) {
    line[strcspn(line, "\n")] = 0;
    if (*line && *line != '\t') {
      added = add_message(found, &current);
      current = (message){0};
      snprintf(current.heading, sizeof current.heading, "%s", line);
    } else {
      read_detail(&current, line);
    }
  }
  free(line);
  return added && read_to_end(log) && add_message(found, &current);
}

/* The simulator's own reason for giving up on a kernel, which the caller frees; or NULL. */
static char *find_fatal_error(FILE *log) {
  char *line = NULL;
  size_t room = 0;
  bool is_next = false;
  for (rewind(log); getline(&line, &room, log) > 0; is_next = strstr(line, "OCLGRIND FATAL ERROR"))
    if (is_next) return line;
  free(line);
  return NULL;
}

/* ---- Runs ---- */

/* Oclgrind cannot load `restrict`. Only the dialect's atomic loads and stores stay volatile, which marks them in the
 * log. Its built-in functions get no lines of their own, so what goes wrong in one has the caller's. */
#define ANY_BUILD \
  "-fno-caret-diagnostics -D__restrict= -Dvolatile= -D__overloadable__=__overloadable__,always_inline,nodebug"

/* It cannot load all that inlining leaves in unoptimised code. */
static const char PLAIN_BUILD[] = ANY_BUILD " -cl-opt-disable -D__always_inline__=unused";

/* This stops before the optimiser's last passes, which make instructions that it cannot follow. */
static const char OPTIMISED_BUILD[] = ANY_BUILD " -flto=thin";

static bool choose_simulator(const char *log_path, bool optimises) {
  const char *driver = getenv("WEFT_OCLGRIND");
  if (!driver || !*driver) driver = "/usr/lib/oclgrind/liboclgrind-rt-icd.so";
  if (access(driver, R_OK) != 0)
    return complain("check needs Oclgrind's driver, %s; WEFT_OCLGRIND can name another", driver);
  /* A third word marks what the user may set. */
  const char *const settings[][3] = {
      {"OCL_ICD_VENDORS", driver},
      {"OCLGRIND_LOG", log_path},
      {"OCLGRIND_DATA_RACES", "1"},
      {"OCLGRIND_UNIFORM_WRITES", "1"},
      {"OCLGRIND_UNINITIALIZED", "1"},
      {"OCLGRIND_BUILD_OPTIONS", optimises ? OPTIMISED_BUILD : PLAIN_BUILD},
      {"OCLGRIND_MAX_ERRORS", "100000", "default"},
      {"OCLGRIND_LOCAL_MEM_SIZE", "73792", "default"}, /* a GPU's 64 KiB, and what the dialect takes */
      {"WEFT_CACHE", "/dev/null"},                     /* its binaries are not for the cache */
      {"WEFT_DEVICE", "opencl"}};
  for (size_t i = 0; i < COUNT_OF(settings); i++)
    if (setenv(settings[i][0], settings[i][1], !settings[i][2]) != 0) return complain("there is no memory left");
  unsetenv("OCL_ICD_FILENAMES");
  return true;
}

/* If the simulator gave up, what it found is void. */
static bool take_log(findings *found, FILE *log) {
  char *fatal = find_fatal_error(log);
  bool done = fatal ? complain("Oclgrind cannot run it: %s", trim(fatal)) : read_to_end(log);
  rewind(log);
  free(fatal);
  return done && read_log(found, log);
}

bool simulate(findings *found, job *work, bool optimises) {
  nameless_file log;
  if (!nameless_open(&log, "", 0)) return false;
  trial outcome = {0};
  const bool ran = choose_simulator(log.path, optimises) && trial_run(&outcome, work, "opencl");
  if (outcome.error) report_failure("%s", outcome.error);
  const bool done = take_log(found, log.stream) && ran && job_save(work, outcome.results);
  trial_free(&outcome, work);
  nameless_close(&log);
  return done;
}

/* Each context opens the log anew, which would empty a file, and a launcher may close what it inherits. */
bool simulate_program(findings *found, const char *const *words, bool optimises) {
  funnel log;
  if (!funnel_open(&log)) return false;
  const bool ran = choose_simulator(log.path, optimises) && funnel_run(&log, "check", words);
  const bool done =
      take_log(found, log.kept.stream) && ran &&
      (log.was_opened || complain("%s did not open the default device, so nothing was checked", words[0]));
  funnel_close(&log);
  return done;
}
