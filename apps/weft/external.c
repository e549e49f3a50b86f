/* Runs another program on a nameless file. */
#include "external.h"

#include <errno.h>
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
  return file->stream || complain("a file cannot be made in memory: %s", strerror(errno));
}

bool run_external(const char *purpose, const char *const *words, FILE *output) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, fileno(output), STDOUT_FILENO);
  pid_t child;
  int outcome = 0;
  const int error = posix_spawnp(&child, words[0], &actions, NULL, (char *const *)words, environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error) return complain("%s needs %s: %s", purpose, words[0], strerror(error));
  return (waitpid(child, &outcome, 0) == child && outcome == 0) || complain("%s failed", words[0]);
}
