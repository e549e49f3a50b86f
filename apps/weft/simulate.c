/* Runs a kernel in Oclgrind, as the only OpenCL driver of this process, and reads its log. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/text.h"
#include "external.h"
#include "findings.h"
#include "trial.h"

/* One message of the log: a heading, and the places of the one or two accesses. */
typedef struct {
  char heading[200], places[2][512], groups[2][64];
  int place_count, group_count;
} message;

static bool is_wefts(const char *place) {
  return strncmp(place, "backends/", 9) == 0 || strncmp(place, "include/dialect/", 16) == 0;
}

static bool add_message(findings *found, const message *it) {
  if (!*it->heading || strstr(it->heading, "suppressing further errors")) return true;
  const char *memory = strstr(it->heading, "local memory")    ? "shared memory"
                       : strstr(it->heading, "global memory") ? "a buffer"
                                                              : "a variable";
  const char *place = it->places[it->place_count > 1 && is_wefts(it->places[0])];
  char *text;
  if (strstr(it->heading, "data race")) {
    /* The simulator knows no atomic loads, and no order between groups. */
    const bool across = strcmp(it->groups[0], it->groups[1]) != 0;
    if (is_wefts(place) || (across && found->groups_talk)) return true;
    text = format_text("a race on %s %s, with %s", memory, across ? "between groups" : "within a phase",
                       it->places[place == it->places[0]]);
  } else if (strncmp(it->heading, "Invalid ", 8) == 0) {
    text = format_text("a %s out of the bounds of %s", strstr(it->heading, "write") ? "write" : "read", memory);
  } else if (strstr(it->heading, "ninitialized")) {
    text = format_text("a value that nothing wrote is used: shared memory and variables start with none");
  } else {
    text = format_text("%s", it->heading);
  }
  return findings_add(found, format_text("%s", place), text);
}

static bool read_log(findings *found, FILE *log) {
  message current = {0};
  char *line = NULL, file[480];
  size_t room = 0;
  bool added = true;
  for (int number; added && getline(&line, &room, log) > 0;) {
    line[strcspn(line, "\n")] = 0;
    const char *group = strstr(line, " Group("), *of = strstr(line, ") of ");
    if (*line && *line != '\t') {
      added = add_message(found, &current);
      current = (message){0};
      snprintf(current.heading, sizeof current.heading, "%s", line);
    } else if (group && current.group_count < 2) {
      snprintf(current.groups[current.group_count++], sizeof *current.groups, "%s", group);
    } else if (of && current.place_count < 2 && strncmp(line, "\tAt line ", 9) == 0) {
      number = (int)strtol(line + 9, NULL, 10);
      snprintf(file, sizeof file, "%s", of + 5);
      snprintf(current.places[current.place_count++], sizeof *current.places, "%s%d", file, number);
    }
  }
  free(line);
  return added && add_message(found, &current);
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

/* Makes Oclgrind the only driver of this process and its children. It lacks some of what its own optimiser makes,
 * such as an integer's magnitude or a division with its remainder, so only unoptimised code is sure to run. */
static bool choose_simulator(nameless_file *log, bool finds_unwritten, bool optimises) {
  const char *driver = getenv("WEFT_OCLGRIND");
  if (!driver || !*driver) driver = "/usr/lib/oclgrind/liboclgrind-rt-icd.so";
  if (access(driver, R_OK) != 0)
    return complain("check needs Oclgrind's driver, %s; WEFT_OCLGRIND can name another", driver);
  if (!nameless_open(log, "", 0)) return false;
    /* It cannot load `restrict`, nor what inlining leaves in unoptimised code. Its binaries are not for the cache. */
#define BUILD_OPTIONS "-D__restrict= -fno-caret-diagnostics"
  const char *const settings[][2] = {{"OCL_ICD_VENDORS", driver},
                                     {"OCLGRIND_LOG", log->path},
                                     {"OCLGRIND_DATA_RACES", "1"},
                                     {"OCLGRIND_UNIFORM_WRITES", "1"},
                                     {"OCLGRIND_UNINITIALIZED", finds_unwritten ? "1" : "0"},
                                     {"OCLGRIND_MAX_ERRORS", "100000"},
                                     {"OCLGRIND_BUILD_OPTIONS", optimises ? BUILD_OPTIONS
                                                                          : BUILD_OPTIONS
                                                                    " -cl-opt-disable -D__always_inline__=unused"},
                                     {"WEFT_CACHE", "/dev/null"},
                                     {"WEFT_DEVICE", "opencl"}};
  for (size_t i = 0; i < COUNT_OF(settings); i++) setenv(settings[i][0], settings[i][1], 1);
  unsetenv("OCL_ICD_FILENAMES");
  return true;
}

/* Closes the log. If the simulator gave up, what it found is void. */
static bool take_log(findings *found, FILE *log) {
  char *fatal = find_fatal_error(log);
  rewind(log);
  const bool done = fatal ? complain("Oclgrind cannot run it: %s", trim(fatal)) : read_log(found, log);
  free(fatal);
  fclose(log);
  return done;
}

bool simulate(findings *found, job *work) {
  nameless_file log;
  if (!choose_simulator(&log, true, false)) return false;
  trial outcome;
  const bool ran = trial_run(&outcome, work, "opencl") || (outcome.error && complain("%s", outcome.error));
  const bool done = take_log(found, log.stream) && ran && job_save(work, outcome.results);
  trial_free(&outcome, work);
  return done;
}

/* After a fill, or a write to a part of a buffer, the simulator would take the rest of it for unwritten. */
bool simulate_program(findings *found, const char *const *words, bool optimises) {
  nameless_file log;
  if (!choose_simulator(&log, false, optimises)) return false;
  const bool ran = run_external("check", words, stderr);
  return take_log(found, log.stream) && ran;
}
