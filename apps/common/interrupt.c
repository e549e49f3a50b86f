/* The signal handler, and the list of temporary files that it removes. */
#include "interrupt.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "program.h"

/* timeout(1) signals a process and then its group, so two signals this close together are one request. */
enum { SAME_REQUEST_MS = 250 };

static scratch *_Atomic listed;
static atomic_bool deferring;
static atomic_int pending;
static atomic_long first_request_ms;

static void remove_files(const scratch *entry) {
  unlink(entry->file);
  rmdir(entry->folder);
}

void scratch_remove_all(void) {
  for (const scratch *entry = listed; entry; entry = entry->next) remove_files(entry);
}

static void die_by(int number) {
  scratch_remove_all();
  signal(number, SIG_DFL);
  raise(number);
}

static void on_signal(int number) {
  const long now_ms = (long)(1e3 * seconds_now());
  long none = 0;
  atomic_compare_exchange_strong(&first_request_ms, &none, now_ms);
  if (deferring && number != SIGPIPE && now_ms - first_request_ms < SAME_REQUEST_MS)
    pending = number;
  else
    die_by(number);
}

static void install_handler(void) {
  static atomic_flag installed = ATOMIC_FLAG_INIT;
  if (atomic_flag_test_and_set(&installed)) return;
  const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE};
  for (size_t i = 0; i < COUNT_OF(numbers); i++) {
    struct sigaction before;
    sigaction(numbers[i], NULL, &before);
    if (before.sa_handler == SIG_IGN) continue; /* as under nohup */
    sigaction(numbers[i], &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_RESTART}, NULL);
  }
  signal(SIGXFSZ, SIG_IGN); /* a file over its size limit becomes an ordinary error of write() */
  atexit(scratch_remove_all);
}

void interrupt_defer(void) {
  deferring = true;
  install_handler();
}

bool interrupted(void) { return pending != 0; }

void interrupt_deliver(void) {
  if (pending) die_by(pending);
}

void scratch_list(scratch *entry) {
  install_handler();
  entry->next = listed;
  listed = entry;
}

void scratch_remove(scratch *entry) {
  remove_files(entry);
  if (listed == entry) listed = entry->next;
  for (scratch *before = listed; before; before = before->next)
    if (before->next == entry) before->next = entry->next;
}
