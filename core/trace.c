/* The process's timeline for WEFT_TRACE, in the Trace Event format. It is written as it grows, and viewers accept it
 * without its last bracket, so a run that is killed leaves what it had. */
#include <errno.h>
#include <unistd.h>

#include "core.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static FILE *file;
static pid_t owner;

static bool is_open(void) { return owner == getpid() && file; }

/* A "%p" in the name becomes the process's number. */
static weft_status open_file(const char *pattern) {
  const char *mark = strstr(pattern, "%p");
  char *path =
      mark ? weft_format("%.*s%d%s", (int)(mark - pattern), pattern, getpid(), mark + 2) : weft_format("%s", pattern);
  if (!path) return WEFT_NO_MEMORY;
  if ((file = fopen(path, "we"))) {
    owner = getpid();
    fputs("[{\"name\":\"trace_version\",\"ph\":\"M\",\"pid\":0,\"args\":{\"version\":1}}", file);
    fflush(file);
  } else {
    weft_fail(WEFT_UNAVAILABLE, "%s, which WEFT_TRACE names, cannot be written: %s", path, strerror(errno));
  }
  free(path);
  return file ? WEFT_OK : WEFT_UNAVAILABLE;
}

weft_status weft_trace_open(const char *pattern) {
  /* A forked child leaves its parent's file alone. */
  if (owner && owner != getpid() && !strstr(pattern, "%p")) return WEFT_OK;
  pthread_mutex_lock(&lock);
  const weft_status status = is_open() ? WEFT_OK : open_file(pattern);
  pthread_mutex_unlock(&lock);
  return status;
}

void weft_trace_close(void) {
  if (!is_open()) return;
  fputs("]\n", file);
  fclose(file);
  file = NULL;
}

static void write_text(const char *text) {
  fputc('"', file);
  for (const unsigned char *c = (const unsigned char *)text; *c; c++)
    fprintf(file, *c < ' ' || *c == '"' || *c == '\\' ? "\\u%04x" : "%c", *c);
  fputc('"', file);
}

/* Perfetto wants a thread's number to be no other thread's and no process's, and takes 0 for the process itself. */
static long thread_number(int device, int track) { return 1000000L * device + WEFT_MAX_OF(track, 0); }

void weft_trace_name(int device, int track, const char *name) {
  if (!is_open()) return;
  pthread_mutex_lock(&lock);
  fprintf(file, ",\n{\"ph\":\"M\",\"name\":\"%s_name\",\"pid\":%d,\"tid\":%ld,\"args\":{\"name\":",
          track < 0 ? "process" : "thread", device, thread_number(device, track));
  write_text(name);
  fputs("}}", file);
  fflush(file);
  pthread_mutex_unlock(&lock);
}

void weft_trace_spans(int device, const weft_timed *spans, size_t count) {
  if (!is_open()) return;
  pthread_mutex_lock(&lock);
  for (const weft_timed *span = spans; span < spans + count; span++) {
    /* Microseconds, written so that the locale's decimal mark cannot get in. */
    fprintf(file, ",\n{\"ph\":\"X\",\"cat\":\"%s\",\"pid\":%d,\"tid\":%ld,\"ts\":%ld.%03ld,\"dur\":%ld.%03ld,\"name\":",
            span->category, device, thread_number(device, span->track), span->start / 1000, span->start % 1000,
            span->duration / 1000, span->duration % 1000);
    write_text(span->name);
    fprintf(file, ",\"args\":{\"%s\":%zu}}", span->unit, span->size);
  }
  fflush(file);
  pthread_mutex_unlock(&lock);
}
