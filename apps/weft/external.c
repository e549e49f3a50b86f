/* Runs another program on a nameless file. */
#include "external.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/interrupt.h"
#include "common/program.h"

enum { POLL_MICROSECONDS = 20000, DYING_SECONDS = 5 };

bool nameless_open(nameless_file *file, const void *bytes, size_t size) {
  const int descriptor = memfd_create("weft", 0);
  snprintf(file->path, sizeof file->path, "/proc/self/fd/%d", descriptor);
  file->stream = descriptor >= 0 && write(descriptor, bytes, size) == (ssize_t)size ? fdopen(descriptor, "r+") : NULL;
  if (file->stream) return true;
  notify("a file cannot be made in memory: %s", strerror(errno));
  if (descriptor >= 0) close(descriptor);
  return false;
}

static bool start(const char *purpose, const char *const *words, FILE *output, FILE *errors, pid_t *child) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, fileno(output), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, fileno(errors), STDERR_FILENO);
  const int error = posix_spawnp(child, words[0], &actions, NULL, (char *const *)words, environ);
  posix_spawn_file_actions_destroy(&actions);
  return !error || complain("%s needs %s: %s", purpose, words[0], strerror(error));
}

bool run_external(const char *purpose, const char *const *words, FILE *output) {
  pid_t child;
  int outcome = 0;
  if (!start(purpose, words, output, stderr, &child)) return false;
  const bool ended = waitpid(child, &outcome, 0) == child;
  /* A reader such as `head` has seen enough, which is nothing to complain of. */
  if (ended && WIFSIGNALED(outcome) && WTERMSIG(outcome) == SIGPIPE) raise(SIGPIPE);
  return (ended && outcome == 0) || complain("%s failed", words[0]);
}

static bool ends_within(pid_t child, double seconds, bool heeds_interrupt, int *status) {
  for (const double deadline = seconds_now() + seconds; waitpid(child, status, WNOHANG) != child;
       usleep(POLL_MICROSECONDS))
    if (seconds_now() > deadline || (heeds_interrupt && interrupted())) return false;
  return true;
}

bool run_limited(const char *purpose, const char *const *words, FILE *output, FILE *errors, double seconds,
                 ending *end) {
  pid_t child;
  *end = (ending){0};
  if (!start(purpose, words, output, errors, &child)) return false;
  end->timed_out = !ends_within(child, seconds, true, &end->status);
  /* A process that is stuck in a driver may not even die, so the second wait has a limit too. */
  if (end->timed_out && kill(child, SIGKILL) == 0) ends_within(child, DYING_SECONDS, false, &end->status);
  return true;
}
