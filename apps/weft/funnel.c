/* A named pipe, since only that tells whether it ever had a writer. It loses its name at once, so none is left behind,
 * and others open it through /proc. */
#include "funnel.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/program.h"

enum { NAP_MICROSECONDS = 5000 };

static int open_pipe(void) {
  const char *parent = getenv("TMPDIR");
  if (!parent || !*parent) parent = "/tmp";
  char folder[PATH_MAX], name[PATH_MAX + 8];
  snprintf(folder, sizeof folder, "%s/weft-XXXXXX", parent);
  const bool has_folder = mkdtemp(folder);
  snprintf(name, sizeof name, "%s/pipe", folder);
  const int pipe = has_folder && mkfifo(name, 0600) == 0 ? open(name, O_RDONLY | O_NONBLOCK | O_CLOEXEC) : -1;
  if (pipe < 0) report_failure("a pipe cannot be made in %s: %s", parent, strerror(errno));
  if (has_folder) {
    unlink(name);
    rmdir(folder);
  }
  return pipe;
}

bool funnel_open(funnel *it) {
  *it = (funnel){.pipe = open_pipe()};
  snprintf(it->path, sizeof it->path, "/proc/%d/fd/%d", getpid(), it->pipe);
  if (it->pipe >= 0 && nameless_open(&it->kept, "", 0)) return true;
  if (it->pipe >= 0) close(it->pipe);
  return false;
}

void funnel_close(funnel *it) {
  close(it->pipe);
  nameless_close(&it->kept);
}

bool funnel_run(funnel *it, const char *purpose, const char *const *words) {
  const pid_t child = start_external(purpose, words, STDIN_FILENO, stderr, stderr);
  if (!child) return false;
  int status = -1;
  for (bool has_ended = false; !has_ended; usleep(NAP_MICROSECONDS)) {
    has_ended = waitpid(child, &status, WNOHANG) != 0;
    char bytes[1 << 16];
    ssize_t count;
    while ((count = read(it->pipe, bytes, sizeof bytes)) > 0) fwrite(bytes, 1, (size_t)count, it->kept.stream);
    /* Either it has a writer now, or it tells of one that has left. */
    it->was_opened |= count < 0 || poll(&(struct pollfd){it->pipe, POLLIN, 0}, 1, 0) > 0;
  }
  const bool is_whole = fflush(it->kept.stream) == 0 && !ferror(it->kept.stream);
  return ended_well(words[0], status) && (is_whole || complain("there is no memory left"));
}
