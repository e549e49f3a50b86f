/* Runs a function in a forked process. */
#include "isolate.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/program.h"

void *shared_allocate(size_t bytes) {
  void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  return memory != MAP_FAILED || complain("there is no memory for %zu bytes", bytes) ? memory : NULL;
}

void shared_free(void *memory, size_t bytes) {
  if (memory) munmap(memory, bytes);
}

child_ending isolate(bool (*work)(void *context), void *context) {
  fflush(stdout);
  const pid_t child = fork();
  if (child < 0) {
    report_failure("cannot start a process: %s", strerror(errno));
    return CHILD_FAILED;
  }
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    const bool done = work(context);
    fflush(stdout);
    _exit(done ? EXIT_DONE : EXIT_FAILED);
  }
  int status = W_EXITCODE(EXIT_FAILED, 0);
  waitpid(child, &status, 0);
  if (WIFSIGNALED(status)) return WTERMSIG(status) == SIGALRM ? CHILD_TIMED_OUT : CHILD_KILLED;
  return status == 0 ? CHILD_SUCCEEDED : CHILD_FAILED;
}
