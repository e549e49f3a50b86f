/* Error messages, checked allocation and the exit status. */
#include "program.h"

#include <errno.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "interrupt.h"
#include "progress.h"

void notify(const char *format, ...) {
  progress_erase();
  va_list values;
  va_start(values, format);
  fprintf(stderr, "%s: ", program_invocation_short_name);
  vfprintf(stderr, format, values);
  fputc('\n', stderr);
  va_end(values);
}

void *allocate(size_t count, size_t size) {
  void *memory = count && size ? calloc(count, size) : calloc(1, 1);
  if (!memory) notify("there is no memory for %zu elements of %zu bytes", count, size);
  return memory;
}

bool reserve(void *array, size_t *capacity, size_t count, size_t size) {
  if (count <= *capacity) return true;
  const size_t larger = *capacity < SIZE_MAX / 2 && 2 * *capacity > count ? 2 * *capacity : count;
  void *memory;
  memcpy(&memory, array, sizeof memory);
  memory = reallocarray(memory, larger, size);
  if (!memory) return complain("there is no memory for %zu elements of %zu bytes", larger, size);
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
  notify("there is no memory left");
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
  interrupt_deliver();
  return succeeded ? EXIT_DONE : EXIT_FAILED;
}
