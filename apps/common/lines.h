/* The lines of a text file, as read_text makes them, in memory that does not grow with the file. */
#ifndef COMMON_LINES_H
#define COMMON_LINES_H

#include <stdbool.h>
#include <stdio.h>

typedef struct {
  const char *path;
  bool failed;

  /* The rest is lines.c's. */
  FILE *file;
  const char *mark; /* of the encoding, once the first piece has been read */
  char *text;
  size_t start, size, capacity; /* the lines from `start` on have yet to be given */
} line_reader;

/* The path "-" is standard input. Close the reader whether or not it could be opened. */
bool lines_open(line_reader *it, const char *path);
void lines_close(line_reader *it);

/* The next line without its end, which the caller may change until the next call. NULL after the last, or a failure. */
char *lines_next(line_reader *it);

#endif
