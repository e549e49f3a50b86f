/* Runs another program on a nameless file. */
#ifndef TOOL_EXTERNAL_H
#define TOOL_EXTERNAL_H

#include <stdbool.h>
#include <stdio.h>

/* A file in memory, which this process and its children can open by `path`. */
typedef struct {
  FILE *stream;
  char path[32];
} nameless_file;

/* Holds the bytes at first. The caller closes the stream. */
bool nameless_open(nameless_file *file, const void *bytes, size_t size);

/* Runs a NULL-ended command with its standard output in `output`, and waits. `purpose` is what needs it. */
bool run_external(const char *purpose, const char *const *words, FILE *output);

typedef struct {
  bool timed_out; /* or was stopped by an interrupt of this process */
  int status;     /* as from waitpid */
} ending;

/* The same with a limit on its time, after which it is killed. It fails only if the program does not start. */
bool run_limited(const char *purpose, const char *const *words, FILE *output, FILE *errors, double seconds,
                 ending *end);

#endif
