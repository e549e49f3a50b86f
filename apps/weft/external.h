/* Runs another program on a nameless file. */
#ifndef TOOL_EXTERNAL_H
#define TOOL_EXTERNAL_H

#include <stdbool.h>
#include <stdio.h>
#include <sys/types.h>

/* A file in memory, which this process and its children can open by `path`. */
typedef struct {
  FILE *stream;
  char path[32];
} nameless_file;

/* Holds the bytes at first. One that failed to open, or is zeros, may be closed too. */
bool nameless_open(nameless_file *file, const void *bytes, size_t size);
void nameless_close(nameless_file *file);

/* After getline has failed on one: complains unless that was its end. */
bool read_to_end(FILE *stream);

/* Runs a NULL-ended command with its standard output in `output`, and waits. `purpose` is what needs it. */
bool run_external(const char *purpose, const char *const *words, FILE *output);

/* Only starts it, with the descriptor `input` as its standard input. Gives its process, or 0. */
pid_t start_external(const char *purpose, const char *const *words, int input, FILE *output, FILE *errors);

/* Complains unless a status from waitpid is that of success. */
bool ended_well(const char *program, int status);

#endif
