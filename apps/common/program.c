/* Error messages, checked allocation and the exit status. */
#include "program.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "interrupt.h"
#include "progress.h"

static int own_rank;
static void (*end_job)(int status);
static const char *_Atomic complaint;

void become_rank(int rank, void (*end)(int status)) {
  own_rank = rank;
  end_job = end;
}

bool is_silent(void) { return own_rank != 0; }

const char *first_complaint(void) { return complaint; }

static void print_message(const char *format, va_list values) {
  if (is_silent()) return;
  progress_erase();
  fprintf(stderr, "%s: ", program_invocation_short_name);
  vfprintf(stderr, format, values);
  fputc('\n', stderr);
}

void notify(const char *format, ...) {
  va_list values;
  va_start(values, format);
  print_message(format, values);
  va_end(values);
}

void report_failure(const char *format, ...) {
  static atomic_flag taken = ATOMIC_FLAG_INIT;
  static char text[COMPLAINT_BYTES];
  va_list values;
  va_start(values, format);
  print_message(format, values);
  va_end(values);
  if (atomic_flag_test_and_set(&taken)) return;
  va_start(values, format);
  vsnprintf(text, sizeof text, format, values);
  va_end(values);
  complaint = text;
}

static atomic_bool ran_short;

bool memory_ran_short(void) { return ran_short; }

static void report_shortage(size_t count, size_t size) {
  ran_short = true;
  report_failure("there is no memory for %zu elements of %zu bytes", count, size);
}

void *allocate(size_t count, size_t size) {
  void *memory = count && size ? calloc(count, size) : calloc(1, 1);
  if (!memory) report_shortage(count, size);
  return memory;
}

bool reserve(void *array, size_t *capacity, size_t count, size_t size) {
  if (count <= *capacity) return true;
  const size_t larger = *capacity < SIZE_MAX / 2 && 2 * *capacity > count ? 2 * *capacity : count;
  void *memory;
  memcpy(&memory, array, sizeof memory);
  memory = reallocarray(memory, larger, size);
  if (!memory) {
    report_shortage(larger, size);
    return false;
  }
  memcpy(array, &memory, sizeof memory);
  *capacity = larger;
  return true;
}

char *format_text(const char *format, ...) {
  char *text;
  va_list values;
  va_start(values, format);
  const int length = vasprintf(&text, format, values);
  va_end(values);
  if (length >= 0) return text;
  ran_short = true;
  report_failure("there is no memory left");
  return NULL;
}

double seconds_now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

int finish(bool succeeded) {
  progress_erase();
  if (fflush(stdout) != 0 || ferror(stdout)) succeeded = complain("cannot write standard output: %s", strerror(errno));
  return finish_with(succeeded && !complaint ? EXIT_DONE : EXIT_FAILED);
}

int finish_with(int status) {
  if (end_job) end_job(status);
  interrupt_deliver();
  return status;
}
