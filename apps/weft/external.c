/* Runs another program on a nameless file. */
#include "external.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/program.h"

bool nameless_open(nameless_file *file, const void *bytes, size_t size) {
  const int descriptor = memfd_create("weft", 0);
  snprintf(file->path, sizeof file->path, "/proc/self/fd/%d", descriptor);
  file->stream = descriptor >= 0 && write(descriptor, bytes, size) == (ssize_t)size ? fdopen(descriptor, "r+") : NULL;
  if (file->stream) return true;
  notify("a file cannot be made in memory: %s", strerror(errno));
  if (descriptor >= 0) close(descriptor);
  return false;
}

void nameless_close(nameless_file *file) {
  if (file->stream) fclose(file->stream);
}

bool read_to_end(FILE *stream) { return feof(stream) || complain("there is no memory left"); }

pid_t start_external(const char *purpose, const char *const *words, int input, FILE *output, FILE *errors) {
  const int streams[] = {input, fileno(output), fileno(errors)};
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  pid_t child = 0;
  int error = 0;
  for (int i = 0; !error && i < 3; i++)
    if (streams[i] != i) error = posix_spawn_file_actions_adddup2(&actions, streams[i], i);
  if (!error) error = posix_spawnp(&child, words[0], &actions, NULL, (char *const *)words, environ);
  posix_spawn_file_actions_destroy(&actions);
  return !error || complain("%s needs %s: %s", purpose, words[0], strerror(error)) ? child : 0;
}

bool ended_well(const char *program, int status) {
  /* A reader such as `head` has seen enough, which is nothing to complain of. */
  if (WIFSIGNALED(status) && WTERMSIG(status) == SIGPIPE) raise(SIGPIPE);
  return status == 0 || complain("%s failed", program);
}

bool run_external(const char *purpose, const char *const *words, FILE *output) {
  const pid_t child = start_external(purpose, words, STDIN_FILENO, output, stderr);
  int status = -1;
  if (child) waitpid(child, &status, 0);
  return child && ended_well(words[0], status);
}
