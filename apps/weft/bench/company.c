/* A member's standard input is a socket. Before and after it times a case, it sends a byte and waits for one. */
#include "company.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/interrupt.h"
#include "common/program.h"

enum { POLL_MILLISECONDS = 50, NAP_MICROSECONDS = 1000, DYING_SECONDS = 5 };

static bool start(member *it) {
  int ends[2];
  if (!nameless_open(&it->output, "", 0) || !nameless_open(&it->errors, "", 0)) return false;
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
    return complain("cannot start %s: %s", it->words[0], strerror(errno));
  it->socket = ends[0];
  it->process = start_external("bench", it->words, ends[1], it->output.stream, it->errors.stream);
  close(ends[1]);
  if (!it->process) close(it->socket);
  return it->process;
}

static bool has_ended(member *it) { return waitpid(it->process, &it->status, WNOHANG) == it->process; }

static void dismiss(member *it) {
  close(it->socket);
  it->process = 0;
}

/* A process that is stuck in a driver may not even die, so this wait has a limit too. */
static void stop(member *it) {
  kill(it->process, SIGKILL);
  for (const double deadline = seconds_now() + DYING_SECONDS; !has_ended(it) && seconds_now() < deadline;)
    usleep(NAP_MICROSECONDS);
  it->timed_out = true;
  dismiss(it);
}

/* Until it waits or has ended. Its own children may keep the socket open, so the end of that tells nothing. */
static void await(member *it, double deadline) {
  while (it->process) {
    const bool is_ready = poll(&(struct pollfd){it->socket, POLLIN, 0}, 1, POLL_MILLISECONDS) > 0;
    if (is_ready && !interrupted() && read(it->socket, &(char){0}, 1) == 1) return;
    if (has_ended(it))
      dismiss(it);
    else if (seconds_now() > deadline || interrupted())
      stop(it);
    else if (is_ready)
      usleep(NAP_MICROSECONDS);
  }
}

static void resume(const member *it) {
  if (it->process) send(it->socket, "", 1, MSG_NOSIGNAL);
}

/* Gives whether any of them goes on. */
static bool play_round(member *members, const member *end, double timeout) {
  const double deadline = seconds_now() + timeout;
  bool goes_on = false;
  for (member *it = members; it < end; it++) await(it, deadline);
  for (member *it = members; it < end; it++) {
    resume(it);
    await(it, seconds_now() + timeout);
    goes_on |= it->process != 0;
  }
  for (const member *it = members; it < end; it++) resume(it);
  return goes_on;
}

bool company_run(member *members, size_t count, double timeout) {
  for (size_t i = 0; i < count; i++)
    if (!start(&members[i])) return false;
  while (play_round(members, members + count, timeout)) continue;
  return true;
}

void company_free(member *members, size_t count) {
  for (member *it = members; it < members + count; it++) {
    if (it->process) stop(it);
    nameless_close(&it->output);
    nameless_close(&it->errors);
  }
}
